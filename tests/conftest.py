import os
import threading

import pytest
from _pytest.runner import runtestprotocol
from django.core.cache import cache
from django.db import connection
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from evaluations.accounts import owner
from tests.copying import _first_study_may_be_a_copy  # noqa: F401
from tests.database import django_db_setup  # noqa: F401
from tests.machine import Installation, program
from tests.stack import make_room_below

make_room_below(runtestprotocol)
make_room_below(threading.Thread.run)

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

DATABASE_FIXTURES = {"django_db_setup", "db", "transactional_db", "live_server"}
SLOW_FIXTURES = {"browser", "installation"}
SLOW_PATHS = (
    "tests/benchmarks/",
    "tests/blinding/",
    "tests/evalsite/backups/",
    "tests/evalsite/cli/test_judges.py",
    "tests/evalsite/test_database.py",
    "tests/evalsite/test_schedule.py",
    "tests/evaluations/rating/test_races.py",
    "tests/fixtures/",
    "tests/runs/api/test_on_a_real_server.py",
    "tests/runs/generation/test_commands.py",
    "tests/runs/jobs/",
    "tests/runs/judging/audits/test_auditing.py",
    "tests/runs/judging/test_build.py",
    "tests/runs/judging/test_passes.py",
    "tests/runs/pages/reports/",
    "tests/runs/publishing/bundles/test_amended_studies.py",
    "tests/runs/publishing/bundles/test_replicating.py",
    "tests/runs/test_steps.py",
    "tests/test_kinds.py",
)
# Of these, only the tests marked `database` run on PostgreSQL too.
ONE_DATABASE_PATHS = (
    # They send the same queries over and over.
    "tests/blinding/test_canary.py",
    "tests/blinding/test_independence.py",
    "tests/blinding/test_looks.py",
    "tests/blinding/test_permissions.py",
    "tests/blinding/test_permutation.py",
    "tests/blinding/test_sets.py",
    "tests/runs/publishing/bundles/test_amended_studies.py",
    "tests/runs/studies/test_series.py",
    "tests/test_stopping_early.py",
    # They are about arithmetic on a study that is stored as any other.
    "tests/blinding/test_equations.py",
    "tests/blinding/test_shared_systems.py",
    "tests/evaluations/analysis/test_figures.py",
    "tests/evaluations/core/",
    # It is about the browser.
    "tests/evaluations/pages/rater/test_firefox.py",
    # They are about forms and wording. The steps behind them have tests of their own, and the walks open each page.
    "tests/evalsite/test_study_commands.py",
    "tests/evaluations/pages/rubrics/test_editor.py",
    "tests/evaluations/pages/test_missing_ratings.py",
    "tests/runs/pages/generation/",
    "tests/runs/pages/judging/",
    "tests/runs/pages/test_draft_pages.py",
    "tests/runs/pages/test_goals.py",
    "tests/runs/pages/test_reference_items.py",
    "tests/runs/publishing/reports/",
)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    if connection.vendor == "sqlite":
        items[:] = [item for item in items if not item.get_closest_marker("two_writers")]
    with_a_quick_case = set()
    for item in items:
        stores = item.get_closest_marker("django_db") or DATABASE_FIXTURES.intersection(item.fixturenames)
        # A browser's tests are about the page. What its routes store has tests of its own.
        if stores and "browser" not in item.fixturenames and not item.nodeid.startswith(ONE_DATABASE_PATHS):
            item.add_marker("database")
        function = item.nodeid.partition("[")[0]
        if function in with_a_quick_case or (any(slowness(item)) and not item.get_closest_marker("quick")):
            item.add_marker("slow")
        elif stores:
            with_a_quick_case.add(function)
    yield
    # The longest first, so that no core is left with one at the end.
    items.sort(key=slowness, reverse=True)


def slowness(item):
    """Whether it lies in a slow path, and else whether it needs a slow fixture."""
    in_path = item.nodeid.startswith(SLOW_PATHS)
    return in_path, not in_path and not SLOW_FIXTURES.isdisjoint(item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip is a failure. The public data is no part of a checkout."""
    report = yield
    if (
        report.skipped
        and os.environ.get("BLINDEVAL_NO_SKIPS")
        and "public data set" not in str(report.longrepr)
    ):
        report.outcome, report.longrepr = "failed", f"skipped, which CI does not allow: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _fresh_cache():
    cache.clear()


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One for all the processes of a test run."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture
def by(db):
    """The installation's owner, who coordinates what tests build."""
    return owner()


@pytest.fixture
def coordinator(by, client):
    """A Django test client, signed in as the owner."""
    client.force_login(by)
    return client


@pytest.fixture
def store(settings, tmp_path):
    """An empty folder for media. Other tests share one, which keeps the files of rows that were rolled back."""
    settings.MEDIA_DIR = folder = tmp_path / "store"
    ours = settings.STORAGES["media"] | {"OPTIONS": {"location": folder}}
    settings.STORAGES = settings.STORAGES | {"media": ours}
    return folder


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path / "home")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    # The shell draws no window around a page, and so opens one for a quarter of the work.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    path = program(*names, variable="BLINDEVAL_TEST_CHROMIUM")
    quiet = [
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
    ]
    # Pages here live for a second, which pays back neither a further process nor the optimising compiler.
    lean = [
        "--in-process-gpu",
        "--disable-site-isolation-trials",
        "--js-flags=--no-turbofan --single-threaded-gc",
    ]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=quiet + lean)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Opens pages, each with cookies of its own. A script error or a breach of the security policy fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
        context.set_default_timeout(30_000)
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and errors.append(line.text)
        )
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(live_server, settings, new_page):
    """A page on a live server that shares the test's database. Links point at it."""
    settings.PUBLIC_URL = live_server.url
    return new_page(base_url=live_server.url)
