"""Results are computed once and stored, and everything that shows a figure reads them."""

import io
import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from evalsite.cli import main
from evaluations.accounts import owner
from evaluations.analysis.results import results_json, results_of, stored_results
from evaluations.core.errors import Conflict
from evaluations.core.results import computing
from evaluations.core.results.results import VERSION, Results
from evaluations.models import StoredResults
from runs.publishing.bundles.replicating import replicate
from runs.publishing.reports.declaring import declare
from runs.studies.launch import launch
from tests.api_client import Api
from tests.builders import PAIRWISE, RUBRIC, finished_study, make_study
from tests.bundling import bundled, failures, finish, unpacked


def plant(study, difference):
    """Stores a difference that the ratings do not give, so that a surface which shows it has read the store."""
    results = results_of(study)
    (pair,) = results.main.pairs
    results.comparison.dimensions[results.primary] = replace(
        results.main, pairs=(replace(pair, difference=difference),)
    )
    StoredResults.objects.update(text=results.dumps())


def difference_in(published):
    return published["dimensions"][published["primary"]]["pairs"][0]["difference"]


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE])
@pytest.mark.slow
def test_every_surface_shows_the_stored_figures_and_computes_none(
    coordinator, by, monkeypatch, transactional_db, rubric
):
    study = finished_study(rubric=rubric, baseline="old")
    plant(study, 0.4321)
    for function in ("compute_results", "outcome_agreement"):
        monkeypatch.delattr(computing, function)

    address = f"/studies/{study.slug}"
    for page in ("/results", "/report/document"):
        assert "+0.43" in coordinator.get(address + page).text
    for page in ("", "/agreement", "/report", "/export/agreement.csv"):
        assert coordinator.get(address + page).status_code == 200
    assert b",0.4321," in coordinator.get(f"{address}/export/comparison.csv").getvalue()

    from_api = Api(by).get(f"{address}/results")
    printed = CliRunner().invoke(main, ["study", "results", study.slug, "--json"], catch_exceptions=False)
    files = unpacked(bundled(study))
    assert difference_in(from_api) == 0.4321
    assert from_api == json.loads(printed.stdout) == json.loads(files["results.json"])
    assert b"+0.43" in files["report.html"]


def test_the_verifier_does_not_trust_what_was_stored(by):
    study = finished_study(baseline="old")
    assert failures(bundled(study)) == {}
    plant(study, 0.4321)
    assert "is 0.4321, but the ratings give" in str(failures(bundled(study)))


def test_missing_results_and_those_of_another_version_are_computed_and_stored(by):
    study = finished_study()
    expected = results_of(study)
    StoredResults.objects.all().delete()
    assert stored_results(study) is None
    assert results_of(study) == stored_results(study) == expected

    StoredResults.objects.update(version=VERSION + 1, text='{"of": "another shape"}')
    assert stored_results(study) is None
    assert results_of(study) == stored_results(study) == expected
    assert StoredResults.objects.count() == 1


def test_a_blind_study_has_no_results_and_stores_none(by):
    study, _ = make_study()
    with pytest.raises(Conflict, match="no results until it is unblinded"):
        results_of(study)
    assert not StoredResults.objects.exists()


def test_a_fact_declared_after_unblinding_leaves_the_stored_results_true(by):
    study = finished_study()
    results_of(study)
    declare(study, "new", {"model": "new-2025-01-31"}, by=by)
    assert failures(bundled(study)) == {}


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE])
def test_storing_loses_no_figure(by, monkeypatch, rubric):
    computed, dumps = [], Results.dumps
    monkeypatch.setattr(Results, "dumps", lambda results: computed.append(results) or dumps(results))
    study = finished_study(cases=6, rubric=rubric, guesses={"descriptions": {"old": "Older", "new": "Newer"}})
    assert json.dumps(results_of(study).as_json()) == json.dumps(computed[0].as_json())


def test_stored_results_are_read_without_numpy_or_scipy(by):
    results = results_of(finished_study())
    code = (
        "import sys; from evaluations.core.results.results import Results; "
        "print(Results.loads(input()).as_json()['headline'], {'numpy', 'scipy'} & {*sys.modules})"
    )
    printed = subprocess.check_output(
        [sys.executable, "-Xutf8", "-c", code], input=results.dumps(), encoding="utf-8"
    )
    assert printed == f"{results.headline} set()\n"


@pytest.mark.parametrize(
    ("choices", "pair", "sign"), [({}, ("new", "old"), "+"), ({"baseline": "new"}, ("old", "new"), "−")]
)
@pytest.mark.slow
def test_with_no_baseline_every_table_has_the_headlines_sign(
    coordinator, transactional_db, choices, pair, sign
):
    """The system ahead comes first in the alphabet."""
    original = finished_study(cases=6, **choices)
    study = replicate(io.BytesIO(bundled(original)), "original.zip", slug="again", by=owner()).study
    launch(study, by=owner())
    finish(study)
    published = results_json(study)
    assert published["headline"].startswith("new scored higher than old")
    assert difference_in(published) < 0
    difference = f"{sign}{abs(difference_in(published)):.2f}"

    for page in ("results", "report/document"):
        shown = coordinator.get(f"/studies/again/{page}").text
        assert set(re.findall(r">(\w+) against (\w+)<", shown)) == {pair}
        # The replication's table has it twice, and the study's own once.
        assert shown.count(f">{difference}</td>") == 3
        assert f">{sign}1.50<" in shown  # The measure.
        assert (">6, 0, 0<" in shown) == (sign == "+")
    printed = CliRunner().invoke(main, ["study", "results", "again"], catch_exceptions=False).stdout
    totals = re.findall(r"^total +(\w+) − (\w+) +(-?)\d", printed, re.MULTILINE)
    assert totals == [(*pair, "" if sign == "+" else "-")] * 2
    assert failures(bundled(study)) == {}
