"""What paid work says to a colleague who then rates. All is simulated."""

from itertools import product

import pytest

from evaluations.accounts import add_person
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow
from evaluations.protocol.lifecycle import abandon
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import exposures
from runs.generation.lifecycle import start_run
from runs.jobs.batches import Spending
from runs.jobs.waiting import wait
from runs.judging import passes
from runs.models import Batch
from runs.same_texts import runs_of
from runs.studies.drafts import clone, create_draft, replace_outputs, settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.colleagues import generated_runs
from tests.builders import RUBRIC, answers, make_draft
from tests.judging import audited, judged, make_judge, says
from tests.mock_model import Reply, error

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_retrys_budget_does_not_find_the_exact_tokens_of_a_run(by, colleague, model):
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


def test_a_judging_of_a_draft_with_only_a_blind_studys_baseline_is_not_shown(by, colleague, model):
    """A text that fails there, and that a rater knows from the blind study, is the baseline's."""

    def study(other, **choices):
        def text(case, system):
            return f"Answer {case} in {other if system else 'both'}"

        return make_draft(cases=31, systems=("old", other), text=text, **choices)

    judge, draft = make_judge(), study("tried", judge_assist={"judge": "critic", "cases": 30})
    refusal = error(400, "This was flagged: Answer 7 in both")
    model.answer = lambda body: refusal if "Answer 7 in both" in str(body) else says(answers())
    path, api = f"/judgings/{judged(judge, draft)}", Api(colleague)
    launch(blind := study("new"), by=by)
    for each in (blind, draft):
        add_member(each, colleague, "coordinator", by=by)
    assert "Answer 7 in both" in str(Api(by).get(path))
    api.get(path, status=404)
    assert "failure" not in str(api.get(f"/studies/{draft.slug}/draft"))

    # Its own study answers for all its texts at once, so there the counts are shown.
    whole = clone(draft, by=colleague)
    own = f"/judgings/{judged(judge, whole)}"
    Batch.objects.update(input_tokens=1234, output_tokens=567)
    abandon(blind, by=by)
    launch(whole, by=by)
    add_member(whole, later := add_person("later", by=by), "coordinator", by=by)
    told = Api(later).get(own)
    assert (told["failed"], told["tokens"], exposures(later, whole)) == (1, 1600, [])
    assert "refuses this request" in told["failures"][0]["cause"] and "Answer 7 in both" not in str(told)


def test_other_files_for_such_a_draft_do_not_bring_its_judging_to_light(by, colleague, model):
    model.answer = lambda body: "No verdict."
    draft = make_draft(
        cases=31,
        text=lambda case, second: f"Answer {case} {second}",
        judge_assist={"judge": "critic", "cases": 30},
    )
    judging = judged(make_judge(), draft, spending=Spending(token_budget=1))
    launch(blind := make_draft(text=lambda case, second: "Other." * second or f"Answer {case} 0"), by=by)
    add_member(draft, colleague, "coordinator", by=by)

    def replace(text):
        return replace_outputs(
            draft, runs_of(make_draft(cases=31, text=text)).get(), baseline="", by=colleague
        )

    assert replace(lambda case, second: f"Answer {case} {2 * second}") == []
    assert Api(by).get(f"/judgings/{judging}")
    assert replace(lambda case, second: f"Unrelated {second}") == []
    assert Api(by).get(f"/judgings/{judging}")
    assert (Api(colleague).all("/judgings"), exposures(colleague, blind)) == ([], [])


def test_an_owner_who_rates_sees_and_cancels_paid_work_without_the_figures_that_name_a_run(
    study, by, colleague, model, client
):
    model.answer = lambda body: says(answers())
    [own] = generated_runs(["own"], study.suite, colleague)
    ours = create_draft(
        "theirs", settings_of(study), study.rubric_version, [own, runs_of(study)[0]], by=colleague
    )
    judge = make_judge(by=colleague)
    judging, audit = judged(judge, own, public=True), audited(colleague)
    launch(ours, by=colleague)
    waiting = passes.start(judge, own, by=colleague)
    Batch.objects.update(input_tokens=1234, output_tokens=567, input_price=1e6, output_price=1e6)
    api = Api(by)

    def told(*works):
        rows = {
            row["id"]: [row[key] for key in ("state", "done", "tokens", "cost")]
            for row in api.all("/spending")
        }
        return [rows[work.key] for work in works]

    assert told(own) == [["done", 2, 1600, 1600]]
    assert told(judging, audit, waiting) == [
        [state, None, None, None] for state in ("ended", "ended", "running")
    ]
    client.force_login(by)
    page = client.get("/people/spending").text
    assert "Some figures are hidden" in page and f"{waiting}/cancel" in page
    assert api.post(f"/spending/{waiting}/cancel")["tokens"] is None and not waiting.batch.busy
    assert exposures(by, ours) == []
    abandon(ours, by=colleague)
    assert told(own, judging, audit) == [["done", 2, 1801, 1801]] * 3
