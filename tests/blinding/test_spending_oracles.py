"""What paid work from before a launch says to a colleague who then rates. All is simulated."""

from itertools import product

import pytest

from evaluations.core.protocol import events
from evaluations.core.records import CaseRow
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import exposures
from runs.generation.lifecycle import start_run
from runs.jobs.waiting import wait
from runs.studies.drafts import create_draft
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.test_oracles import colleague  # noqa: F401
from tests.builders import RUBRIC, answers, make_draft
from tests.judging import judged, make_judge, says
from tests.mock_model import Reply, error

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_retrys_budget_does_not_find_the_exact_tokens_of_a_run(by, colleague, model):  # noqa: F811
    """A budget is used up or it is not. The blind study has the run's texts from a file."""
    words = {"one": (51, 52), "other": (53, 56)}

    def answer(body):
        if (case := int(body["messages"][-1]["content"][-2])) == 2:
            return error(400, "Not now.")
        return Reply("word " * (count := words[body["model"]][case]), usage=(10, count))

    model.answer = answer
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in range(3)])
    steps = [{"id": "answer", "prompt": "{{ case.prompt }}"}]
    systems = (System(name=name, version="1", model=name, stages=steps) for name in words)
    runs = [start_run(store_system(system, by=by), suite, by=by) for system in systems]
    assert [wait(run.batch).done for run in runs] == [2, 2]
    first = create_draft("first", StudySettings(title="First"), store_rubric(RUBRIC, by=by), runs, by=by)
    add_member(first, colleague, "coordinator", by=by)
    lengths = list(zip(*words.values(), strict=True))
    launch(blind := make_draft(cases=2, text=lambda case, system: "word " * lengths[case - 1][system]), by=by)
    api, path = Api(colleague), f"/runs/{runs[1]}"

    def used_up(tokens):
        budget = {"input_price": 0, "output_price": 1e6, "cost_budget": tokens - 0.5}
        api.client.post(f"/api/v1{path}/retry", budget, "application/json")
        wait(runs[1].batch)
        return "used up" in (api.get(path)["stopped"] or "")

    def fitting():
        return [own for own in product(*lengths) if used_up(sum(own)) and not used_up(sum(own) + 1)]

    assert api.get(path)["tokens"]["output"] == 100
    assert (fitting(), exposures(colleague, blind)) == ([], [])
    assert api.post(f"{path}/retry", {}, status=409)["code"] == "exposure"
    api.post(f"{path}/expose", status=204)
    assert blind.last(events.ExposedOutside) and used_up(sum(words["other"]))


def test_a_provider_that_quotes_a_drafts_text_is_not_quoted_in_turn(by, colleague, model):  # noqa: F811
    """The draft shares only its baseline with the blind study, so a quoted text that is in both is the baseline's."""

    def study(other, **choices):
        def text(case, system):
            return f"Answer {case} in {other if system else 'both'}"

        return make_draft(cases=31, systems=("old", other), text=text, **choices)

    judge, draft = make_judge(), study("tried", judge_assist={"judge": "critic", "cases": 30})
    refusal = error(400, "This was flagged: Answer 7 in both")
    model.answer = lambda body: refusal if "Answer 7 in both" in str(body) else says(answers())
    judging = judged(judge, draft)
    launch(blind := study("new"), by=by)
    for each in (blind, draft):
        add_member(each, colleague, "coordinator", by=by)
    assert "Answer 7 in both" in str(Api(by).get(f"/judgings/{judging}"))
    told = Api(colleague).get(f"/judgings/{judging}")
    assert exposures(colleague, blind) == []
    assert "refuses this request" in told["failures"][0]["cause"] and "Answer 7 in both" not in str(told)
