"""What is hidden of a judging or a run stays so on every way to it. The model is a mock."""

import pytest
from click.testing import CliRunner

from evalsite.cli import main
from evaluations.protocol.lifecycle import abandon
from runs.exposure import exposures
from runs.generation.lifecycle import delete, start_run
from runs.jobs.batches import Spending
from runs.jobs.waiting import wait
from runs.judging import passes
from runs.models import Batch
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.colleagues import HELPED, KNOWN, beside_the_baseline, generated_runs
from tests.builders import answers
from tests.judging import audited, judged, make_judge, says
from tests.mock_model import error

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def refusing(model):
    """It fails on one of the baseline's texts, which a rater knows."""
    model.answer = lambda body: error(400, "This was flagged.") if KNOWN in str(body) else says(answers())


def test_abandoning_a_draft_does_not_bring_its_judging_to_light(by, colleague, refusing):
    draft, api = beside_the_baseline("tried", **HELPED), Api(colleague)
    path = f"/judgings/{judged(make_judge(), draft, spending=Spending(token_budget=1))}"
    launch(blind := beside_the_baseline("new", cases=8), by=by)
    for each in (blind, draft):
        add_member(each, colleague, "coordinator", by=by)
    api.get(path, status=404)
    api.post(f"/studies/{draft.slug}/abandon", {})
    assert (api.all("/judgings"), exposures(colleague, blind)) == ([], [])
    api.get(path, status=404)
    abandon(blind, by=by)
    assert api.get(path)["total"] == 62


def spending_on(work, owner):
    [row] = (row for row in Api(owner).all("/spending") if row["id"] == work.key)
    return row["done"], row["tokens"]


def test_an_owner_who_rates_gets_no_counts_of_a_judge_of_another_study_with_the_same_baseline(
    by, colleague, refusing
):
    launch(blind := beside_the_baseline("new", cases=8, by=colleague), by=colleague)
    add_member(blind, by, "coordinator", by=colleague)
    launch(other := beside_the_baseline("tried", cases=8, by=colleague), by=colleague)
    judging = judged(make_judge(by=colleague), other)
    Batch.objects.update(input_tokens=1234, output_tokens=567)
    assert (spending_on(judging, by), exposures(by, blind)) == ((None, None), [])
    abandon(blind, by=colleague)
    assert spending_on(judging, by) == (15, 1801)


def test_the_owners_list_rounds_a_helping_judges_tokens_as_its_page_does(by, colleague, refusing):
    study = beside_the_baseline("new", by=colleague, **HELPED)
    judging = judged(make_judge(by=colleague), study)
    launch(study, by=colleague)
    add_member(study, by, "coordinator", by=colleague)
    Batch.objects.update(input_tokens=1234, output_tokens=567)
    assert Api(by).get(f"/judgings/{judging}")["tokens"] == 1600
    assert spending_on(judging, by) == (61, 1600)


def test_deleting_a_run_does_not_bring_the_tokens_of_its_audit_to_light(runs, by, colleague, model):
    model.answer = lambda body: "Answer 1 in both"
    [own] = generated_runs(["own"], runs[0].suite, colleague)
    model.answer = lambda body: says(answers())
    judged(make_judge(by=colleague), own, public=True)
    audit = audited(colleague)
    launch(blind := beside_the_baseline("new", by=colleague), by=colleague)
    assert spending_on(audit, by) == (None, None)
    delete(own, by=colleague)
    assert spending_on(audit, by) == (None, None)
    abandon(blind, by=colleague)
    assert spending_on(audit, by)[1] == audit.batch.input_tokens + audit.batch.output_tokens > 0


def test_a_refusal_to_delete_a_run_does_not_say_that_a_hidden_judging_still_reads_it(
    study, runs, by, colleague
):
    launch(study, by=by)

    def refusal():
        return Api(by).delete(f"/runs/{runs[0]}", status=409)

    before = refusal()
    passes.start(make_judge(by=colleague), runs[0], by=colleague)
    assert (refusal(), Api(by).all("/judgings"), exposures(by, study)) == (before, [], [])


@pytest.mark.parametrize("status", [400, 404])
def test_a_command_that_waits_for_a_run_does_not_quote_its_provider_to_the_unexposed(
    runs, by, colleague, model, status
):
    """The first trial is a blind study's text. The second has the same answer, and its check fails or stops the run."""
    steps = [
        {"id": "answer", "prompt": "{{ case.prompt }}"},
        {"id": "check", "prompt": "Check trial {{ trial }} of {{ case.id }}."},
    ]
    system = System(name="checked", version="1", model="checked", stages=steps, output="answer")
    refusal = error(status, "This was flagged: Answer 1 in both")
    model.answer = lambda body: refusal if "trial 2 of TC-1" in str(body) else "Answer 1 in both"
    run = start_run(store_system(system, by=by), runs[0].suite, by=by, trials=2)
    wait(run.batch)
    launch(blind := beside_the_baseline("new", by=colleague), by=colleague)

    def told():
        return CliRunner().invoke(main, ["runs", "retry", run.key]).output

    said = told()
    assert "The provider" in said and "Answer 1 in both" not in said and exposures(by, blind) == []
    Api(by).post(f"/runs/{run}/expose", status=204)
    assert "Answer 1 in both" in told()
