"""A retry has a model repeat a blind text in the run of a study that has ended. Nothing may then say whose it is."""

from contextlib import suppress

import pytest

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.core.errors import Conflict
from evaluations.core.records import CaseRow
from evaluations.protocol.members import remove_member
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import expose, exposures, studies_blind_to
from runs.generation.lifecycle import READING, accept, retry, start_run
from runs.jobs.waiting import wait
from runs.studies.drafts import create_draft
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from runs.studies.sharing import link_to, share
from runs.studies.unblinding import unblind
from tests.api_client import Api
from tests.blinding.colleagues import generated_runs
from tests.builders import RUBRIC, answers
from tests.judging import judged, make_judge, says
from tests.mock_model import error

pytestmark = pytest.mark.django_db(transaction=True)
EITHER_SYSTEM = pytest.mark.parametrize("system", ["prod", "v2"])


@pytest.fixture
def suite():
    return store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])


def run_of(name, suite, model, by, second=None):
    """Its answer to the first case names it."""
    model.answer = lambda body: (
        f"First by {name}."
        if "Question 0" in str(body)
        else f"Second by {name}."
        if second is None
        else second
    )
    return generated_runs([name], suite, by)[0]


def lacking_the_first(suite, model, by, second="Unrelated."):
    system = run_of("parrot", suite, model, by).system
    model.answer = lambda body: error(400, "Not now.") if "Question 0" in str(body) else second
    wait((run := start_run(system, suite, by=by)).batch)
    return run


def draft_of(slug, runs, by, **choices):
    settings = StudySettings.model_validate({"title": "A study", "missing_outputs": "drop", **choices})
    return create_draft(slug, settings, store_rubric(RUBRIC, by=by), runs, by=by)


def retried(system, parrot, model):
    """Whether its author could have it repeat the system's first answer."""
    model.answer = lambda body: f"First by {system}."
    with suppress(Conflict):
        retry(parrot, by=parrot.author)
    return wait(parrot.batch).done == 2


@EITHER_SYSTEM
def test_a_text_that_is_repeated_in_last_weeks_run_is_not_told_from_the_baselines_unlogged(
    system, suite, model, by, colleague, client
):
    baseline, candidate, third = (run_of(name, suite, model, by) for name in ("prod", "v2", "v3"))
    parrot, series = lacking_the_first(suite, model, colleague), {"series": "bot", "baseline": "prod"}
    handed = draft_of("handed", [parrot, run_of("filler", suite, model, colleague)], colleague)
    add_member(handed, by, "coordinator", by=colleague)
    remove_member(handed, "c1", by=colleague)
    launch(first := draft_of("week-1", [baseline, parrot], by, **series), by=by)
    model.answer = lambda body: says(answers())
    judged(make_judge(), first)
    close(first, by=by)
    unblind(first, by=by, override="A test.")
    share(first, by=by)
    launch(second := draft_of("week-2", [baseline, candidate], by, **series), by=by)
    launch(draft_of("aside", [candidate, third], by), by=by)
    add_member(second, colleague, "coordinator", by=by)

    retried(system, parrot, model)
    api = Api(colleague)
    api.post("/studies/week-2/clone", {"slug": "copy"}, status=201)
    warned = "in an unblinded study" in str(api.get("/studies/copy/draft")["warnings"])
    hidden = (
        "What model judges said" not in client.get(f"{link_to(first)}/cases/{first.cases.get().key}").text
    )
    assert exposures(colleague, second) == []
    assert (warned, hidden) == (False, False)

    expose(colleague, [parrot], READING)
    assert retried(system, parrot, model)
    assert not studies_blind_to(colleague).filter(pk=second.pk).exists()


@EITHER_SYSTEM
@pytest.mark.usefixtures("author_unlogged")
def test_a_newcomer_to_an_abandoned_study_does_not_say_whether_theirs_has_a_repeated_text(
    system, suite, model, by, colleague
):
    """An empty output is no text in common, and so must not pass for a shared system."""
    baseline = run_of("prod", suite, model, by, second="")
    accept(baseline, by=by)
    expose(by, [baseline], READING)
    launch(rated := draft_of("rated", [baseline, run_of("v2", suite, model, by)], by), by=by)
    launch(theirs := draft_of("theirs", [baseline, run_of("v3", suite, model, by)], by), by=by)
    add_member(theirs, add_person("newcomer", by=by), "coordinator", by=by)
    parrot = lacking_the_first(suite, model, colleague, second="")
    accept(parrot, by=colleague)
    launch(draft_of("own", [parrot, run_of("filler", suite, model, colleague)], colleague), by=colleague)
    api = Api(colleague)
    api.post("/studies/own/abandon", {})

    assert retried(system, parrot, model)
    added = api.post("/studies/own/members", {"username": "newcomer"}, status=201)
    assert exposures(colleague, rated) == []
    assert added["exposures"] == []
