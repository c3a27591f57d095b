"""Advice from a pilot, against a worked example: 148 cases with one rating each, or 110 with two."""

import json

import pytest
from click.testing import CliRunner

from evalsite.cli import main
from evaluations.accounts import add_person
from evaluations.core.records import OutputRow
from evaluations.models import Assignment
from runs.studies.drafts import settings_of
from runs.studies.launch import launch
from runs.studies.review import Draft
from tests.api_client import Api
from tests.builders import PAIRWISE, finished_study, make_draft
from tests.fewer_ratings import pilot, scale

pytestmark = pytest.mark.django_db
SIZE = ("cases", "ratings_per_output", "ratings")


def draft(cases=200, **choices):
    return make_draft(slug="main", cases=cases, **{"rubric": scale(3), "baseline": "old"} | choices)


def advice(by, query="like=pilot&difference=0.3"):
    return Api(by).get(f"/studies/main/plan?{query}")["advice"]


def size(plan):
    return [plan[name] for name in SIZE]


@pytest.mark.slow
def test_the_cheapest_plan_is_given_in_ratings_and_hours_and_launches_as_advised(by):
    pilot()
    study, advised = draft(), advice(by)
    assert size(advised) == [148, 1, 2 * (148 + 30)] and advised["hours"] == 3.56
    assert advised["sentences"][:2] == [
        "To find a difference of 0.30 points, the cheapest plan is 148 cases with 1 rating each and a second for 30 of "
        "them: 356 ratings (about 3.6 hours).",
        "The draft now plans 1,200 ratings (about 12.0 hours).",
    ]
    assert size(advised["with_stopping"]) == [171, 1, 2 * (171 + 30)]
    Api(by).patch("/studies/main/settings", advised["settings"])
    again = advice(by)
    assert (size(again), again["settings"]) == (size(advised), None)
    launch(study, by=by)
    assert Assignment.objects.filter(seat__study=study).count() == 356 and study.seats.count() == 3


def test_a_small_file_gets_more_ratings_each_or_is_told_that_it_will_not_do(by):
    pilot()
    draft(130)
    advised = advice(by)
    assert size(advised) == [110, 2, 440] and advised["settings"]["overlap"] is None
    assert "With a larger file, 148 cases with 1 rating each" in " ".join(advised["sentences"])
    beyond = advice(by, "like=pilot&difference=0.1")
    assert (beyond["available"], beyond["settings"]) == (False, None)
    assert "there are only 130. Add cases" in beyond["sentences"][0]


def test_the_command_applies_the_plan_that_stops_early(by, monkeypatch):
    monkeypatch.setattr("evalsite.cli.acting.prepare_database", lambda: None)
    pilot()
    study, command = draft(), "study plan main --like pilot --difference 0.3 --json"
    ran = CliRunner().invoke(main, f"{command} --apply --stop-early")
    assert size(json.loads(ran.stdout)["advice"]) == [148, 1, 356]
    chosen = settings_of(study)
    assert (chosen.sample, chosen.ratings_per_output, chosen.overlap, chosen.stopping) == (
        171,
        1,
        30,
        "early",
    )
    again = json.loads(CliRunner().invoke(main, command).stdout)["advice"]
    assert (size(again), again["stopping"], again["with_stopping"]) == ([171, 1, 402], True, None)
    wider = CliRunner().invoke(main, "study plan main --like pilot --difference 0.4 --apply").stdout
    assert wider.startswith(
        "main now has 97 cases with 1 rating each and a second for 30 of them: at most 254"
    )
    assert "now plans" not in wider
    refused = CliRunner().invoke(main, "study plan main --like pilot --difference 0.05 --apply")
    assert refused.exit_code == 2 and "There is no plan to apply" in refused.stderr


def test_without_a_pilot_it_keeps_three_ratings_and_a_margin_sets_the_size(by):
    draft(rubric=scale(5), margin=0.3, ratings_per_output=1)
    assert size(advice(by, "sd=1")) == [135, 3, 810]


def test_with_no_difference_named_it_is_for_what_the_draft_finds_now(by):
    pilot()
    draft(110, ratings_per_output=2)
    assert size(advised := advice(by, "like=pilot")) == [110, 2, 440]
    assert advised["sentences"][0].startswith("To find a difference of 0.30 points")


def test_the_sample_allows_for_cases_that_are_dropped(by):
    pilot()
    rows = [
        OutputRow(f"TC-{n:03d}", s, f"Text {n} {s}") for n in range(1, 401) for s in ("old", "new")[n % 2 :]
    ]
    study = draft(400, rows=rows, missing_outputs="drop")
    assert advice(by)["settings"]["sample"] == 2 * 148 and len(Draft(study).slots) == 200


def test_no_look_is_advised_where_none_could_be_taken_and_a_judge_keeps_its_cases(by):
    pilot()
    draft(judge_assist={"judge": "critic", "cases": 60})
    advised = advice(by)
    assert advised["with_stopping"] is None and advised["settings"]["sample"] is None
    assert advised["settings"]["judge_assist"] == {"judge": "critic", "cases": 148}


def test_a_pilot_must_be_ones_own_of_the_same_outcome_and_vary(by):
    pilot(((1, 1), (1, 1)))
    finished_study(slug="votes", rubric=PAIRWISE, cases=2, ratings_per_output=1)
    make_draft(slug="theirs", by=add_person("other", by=by))
    draft(4)
    for query, cause in (
        ("like=pilot", "does not vary from case to case"),
        ("like=votes", "did not measure “Total”"),
        ("like=theirs", 'no study "theirs"'),
    ):
        assert cause in Api(by).get(f"/studies/main/plan?{query}", status=400)["detail"]
