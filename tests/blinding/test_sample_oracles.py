"""A clone of one blind study could read cases that only another one rates. All is simulated."""

import pytest

from evaluations.core.protocol.stopping import first_cases
from evaluations.core.records import CaseRow
from evaluations.protocol.amendments import withdraw_case
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import expose
from runs.generation.lifecycle import READING, start_run
from runs.jobs.waiting import wait
from runs.studies.drafts import clone, create_draft, delete
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.colleagues import HELPED, beside_the_baseline
from tests.builders import RUBRIC, answers
from tests.judging import judged, make_judge, says

pytestmark = pytest.mark.django_db(transaction=True)
IDS = [f"TC-{n}" for n in range(5)]
FIRST = sorted(first_cases(IDS, 0, 2))


def run_of(name, suite, by):
    system = System(name=name, version="1", model=name, stages=[{"id": "a", "prompt": "{{ case.prompt }}"}])
    wait((run := start_run(store_system(system, by=by), suite, by=by)).batch)
    return run


def test_a_clone_does_not_take_the_cases_that_only_the_other_study_has(by, colleague, model):
    """The filler writes one word, so the reading time would be that of the shared system's texts."""
    words = {"shared": 900, "filler": 1, "rival": 100}
    model.answer = lambda body: f"{body['model']} " * words[body["model"]] + body["messages"][-1]["content"]
    suite = store_suite("cases.csv", [CaseRow(case_id, f"Question {case_id}?") for case_id in IDS])
    shared, filler, rival = (run_of(name, suite, by) for name in words)
    choices, rubric = StudySettings(title="A study", sample=2, seed=0), store_rubric(RUBRIC, by=by)
    blind = create_draft("blind", choices, rubric, [shared, rival], by=by)
    add_member(blind, colleague, "coordinator", by=by)
    launch(pilot := create_draft("pilot", choices, rubric, [shared, filler], by=colleague), by=colleague)
    for case_id in FIRST:
        withdraw_case(pilot, case_id, by=colleague)
        earlier, pilot = pilot, clone(pilot, by=colleague)
        launch(pilot, by=colleague)
        delete(earlier)
    expose(by, [shared, rival], READING)
    launch(blind, by=by)
    take_seat(blind, colleague)

    api = Api(colleague)
    clone(pilot, by=colleague, slug="same")
    assert api.get("/studies/same/plan")["loads"]
    clone(pilot, by=colleague, slug="back", all_cases=True)
    assert "differs from it" in api.get("/studies/back/plan", status=400)["detail"]
    withdraw_case(pilot, pilot.cases.first().key, by=colleague)
    clone(pilot, by=colleague, slug="next")
    assert "differs from it" in api.get("/studies/next/plan", status=400)["detail"]


def test_nor_does_its_judges_estimate(by, colleague, model):
    model.answer = lambda body: says(answers())
    judge, ours = make_judge(), beside_the_baseline("new", **HELPED)
    judged(judge, ours)
    launch(ours, by=by)
    add_member(ours, colleague, "coordinator", by=by)
    make_judge(by=colleague)
    clone(ours, by=colleague, slug="copy")
    api, order = Api(colleague), {"judge": "critic", "study": "copy"}
    assert api.post("/judges/estimate", order)["input_tokens"]
    launch(beside_the_baseline("tried", cases=31), by=by)
    assert "differs from it" in api.post("/judges/estimate", order, status=400)["detail"]
