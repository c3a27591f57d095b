"""The commands, run in the test's own process and database."""

import json

import pytest
from click.testing import CliRunner
from django.conf import settings

from evalsite.cli import main
from evaluations.models import Study
from tests.builders import make_study
from tests.stopping import early_study, mixed, rate_up_to

pytestmark = pytest.mark.django_db


def run(*args, status=0):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(*args):
    return json.loads(run(*args, "--json").stdout)


@pytest.mark.parametrize(
    ("folder", "counts"), [("demo", (18, 2, 36)), ("finished", (12, 3, 36)), ("pairwise", (8, 2, 16))]
)
def test_each_example_study_is_created_and_launched(folder, counts):
    created = as_json("study", "create", settings.EXAMPLES_DIR / folder / "study.yaml")
    assert (created["cases"], created["systems"], created["outputs"]) == counts
    assert "four times in five" in run("study", "plan", created["slug"]).stdout
    assert "Commitment: " in run("study", "launch", created["slug"]).stdout


def test_links_that_others_cannot_open_come_with_the_remedy(settings):
    study, _ = make_study()
    assert "BLINDEVAL_URL" in run("study", "invite", study.slug, "--reissue", "r01").stderr
    settings.PUBLIC_URL = "https://eval.example.org"
    result = run("study", "invite", study.slug, "--reissue", "r01")
    assert (result.stderr, "https://eval.example.org/join/" in result.stdout) == ("", True)


def test_a_study_is_repaired_closed_and_read_by_command(tmp_path):
    study, raters = make_study(cases=8)
    slug = study.slug
    raters[0].rate(3)
    assert as_json("study", "reassign", slug, "r01") == {"rater": "r04", "done": 0, "total": 16}
    assert as_json("study", "add-rater", slug)["rater"] == "r05"
    assert [rater["rater"] for rater in as_json("study", "invite", slug)["raters"]] == ["r04", "r05"]
    run("study", "withdraw", slug, "TC-001", "--reason", "Garbled")
    run("study", "raise-ratings", slug, 4)
    for rater in raters[1:]:
        rater.rate()
    assert as_json("study", "status", slug)["ratings_planned"] == 7 * 2 * 4
    assert "r02" in run("study", "raters", slug).stdout
    first = as_json("study", "close", slug)["receipt"]
    run("study", "exclude", slug, "r02", "--reason", "Careless")
    assert as_json("study", "close", slug)["receipt"] != first
    assert "written reason" in run("study", "unblind", slug, status=2).stderr
    assert "new scored" in run("study", "unblind", slug, "--override", "One rater is left").stdout
    assert "Reason: Garbled" in run("study", "log", slug).stdout
    assert (tmp_path / "scores.csv").as_posix() in as_json("study", "export", slug, "--out", tmp_path)[
        "files"
    ]


def test_a_flag_is_a_missing_rating_until_it_is_sent_out_again():
    study, (rater, *others) = make_study(cases=1)
    rater.put(rater.next().json()["assignment"], flag="Garbled")
    for each in (rater, *others):
        each.rate()
    assert "Closed with 1 rating not given" in run("study", "close", study.slug).stderr
    run("study", "reopen", study.slug)
    assert "went to r04. Invite someone to r04." in run("study", "resend", study.slug).stdout


def test_an_export_does_not_overwrite_a_studys_own_files(tmp_path):
    study, _ = make_study()
    (tmp_path / "ratings.csv").write_text("mine")
    assert "is not from an export" in run("study", "export", study.slug, "--out", tmp_path, status=2).stderr
    assert (tmp_path / "ratings.csv").read_text() == "mine"


def test_a_blind_export_does_not_open_the_way_to_overwriting_the_originals(tmp_path, by):
    study, _ = make_study()
    (tmp_path / "outputs.csv").write_text("mine")
    run("study", "export", study.slug, "--out", tmp_path)
    run("study", "close", study.slug)
    run("study", "unblind", study.slug, "--override", "A test")
    run("study", "export", study.slug, "--out", tmp_path, status=2)
    assert (tmp_path / "outputs.csv").read_text() == "mine"


def test_deleting_ratings_takes_a_yes():
    study, (rater, *_) = make_study()
    rater.rate(1)
    assert "add --yes" in run("study", "delete", study.slug, status=2).stderr
    run("study", "delete", study.slug, "--yes")
    assert not Study.objects.exists()


def test_another_person_acts_only_on_their_own_studies():
    study, _ = make_study()
    run("person", "add", "colleague")
    assert as_json("study", "list", "--as", "colleague") == {"studies": []}
    assert "coordinates no study" in run("study", "status", study.slug, "--as", "colleague", status=2).stderr
    assert "Nobody here is called" in run("token", "--as", "stranger", status=2).stderr
    run("study", "add-member", study.slug, "colleague")
    assert as_json("study", "clone", study.slug, "--slug", "again", "--as", "colleague")["state"] == "draft"


def test_an_altered_log_exits_1():
    study, _ = make_study()
    study.events.filter(number=1).update(actor="c9")
    assert "altered at step 1" in run("study", "log", study.slug, status=1).stderr


@pytest.mark.parametrize(("baseline", "status"), [("good", 1), ("poor", 0)])
def test_compare_fails_only_when_a_system_is_clearly_worse(tmp_path, baseline, status):
    rows = [
        f"c{n},{system},r1,q,{score}"
        for n in range(8)
        for system, score in (("good", 4 + n % 2), ("poor", 1 + n % 3))
    ]
    (tmp_path / "r.csv").write_text("\n".join(["case_id,system,rater,dimension,value", *rows]))
    result = run("compare", tmp_path / "r.csv", "--baseline", baseline, "--fail-if-worse", status=status)
    assert ("poor is clearly worse than good on q" in result.stderr) == bool(status)


def test_compare_on_a_blind_export_says_why_it_cannot(tmp_path):
    study, (rater, *_) = make_study()
    rater.rate()
    run("study", "export", study.slug, "--out", tmp_path)
    assert "names no systems" in run("compare", tmp_path / "ratings.csv", status=2).stderr


def test_a_look_names_the_raters_that_it_waits_for_in_the_order_of_their_seats():
    study, (first, _) = early_study(raters=2, ratings_per_output=2)
    study.seats.filter(pseudonym="r02").update(name="Bo")
    first.rate(1)
    for command in ("look", "status"):
        assert "and waits for r01 and r02 (Bo).\n" in run("study", command, study.slug).stdout
    behind = as_json("study", "look", study.slug)["next"]["waiting_for"]
    assert behind == [{"rater": "r02", "ratings": 20}, {"rater": "r01", "ratings": 19}]


def test_a_look_goes_on_then_stops_and_says_so_again_once_the_study_is_closed():
    study, raters = early_study(ratings_per_output=1)
    assert as_json("study", "look", study.slug).items() >= {"decision": "continue", "looks": 0}.items()
    rate_up_to(20, raters, mixed)
    assert run("study", "look", study.slug).stdout == (
        "Look 1 of 4, at 20 cases, said go on. Look 2 has 20 of its 30 cases, and waits for r01.\n"
    )
    raters[0].rate(10)
    stopped = as_json("study", "look", study.slug)
    assert (stopped["decision"], stopped["looks"]) == ("stop", 2)
    assert "is closed" in (status := run("study", "status", study.slug).stdout) and "said stop" in status
    assert as_json("study", "look", study.slug) == stopped
