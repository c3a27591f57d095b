"""A colleague who coordinates and may rate, and the generated runs of a study that they share."""

import re

import pytest

from evaluations.accounts import add_person, change_person
from evaluations.core.records import CaseRow
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.generation.lifecycle import start_run
from runs.jobs.waiting import wait
from runs.studies.drafts import create_draft, settings_of
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.builders import RUBRIC, make_draft
from tests.mock_model import Reply, error

WORDS = {"short": (11, 40), "long": (333, 777)}
SHOWN = {"plain": "One answer. " * 20 + "Done.", "eager": "Another answer. " * 20 + "Done.", "brief": "Yes."}
HELPED = {"cases": 31, "judge_assist": {"judge": "critic", "cases": 30}}
KNOWN = "Answer 7 in both"


def beside_the_baseline(other, **choices):
    def text(case, system):
        return f"Answer {case} in {other if system else 'both'}"

    return make_draft(systems=("old", other), text=text, **choices)


@pytest.fixture
def colleague(by):
    person = add_person("colleague", by=by)
    change_person(person, by=by, may_spend=True, active=True)
    person.refresh_from_db()
    return person


def generated_runs(names, suite, by):
    steps = [{"id": "answer", "prompt": "{{ case.prompt }}"}]
    systems = (System.model_validate({"name": n, "version": "1", "model": n, "stages": steps}) for n in names)
    started = [start_run(store_system(system, by=by), suite, by=by) for system in systems]
    assert [wait(run.batch).done for run in started] == [2] * len(names)
    return started


@pytest.fixture
def runs(model, by):
    """The long system's answer to the second case is cut off."""

    def answer(body):
        words = WORDS[body["model"]][int(re.search(r"Question (\d)", body["messages"][-1]["content"])[1])]
        return Reply("word " * words, finish_reason="length" if words == 777 else "stop")

    model.answer = answer
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])
    return generated_runs(WORDS, suite, by)


@pytest.fixture
def study(runs, by, colleague):
    choices = StudySettings.model_validate({"title": "A study", "accept_incomplete": True})
    draft = create_draft("ours", choices, store_rubric(RUBRIC, by=by), runs, by=by)
    add_member(draft, colleague, "coordinator", by=by)
    return draft


def unfinished_parrot(slug, study, by, model):
    """A draft of one's own, and its run that still lacks the first case's output."""
    model.answer = lambda body: "Unrelated."
    [filler] = generated_runs([f"filler-{slug}"], study.suite, by)
    model.answer = lambda body: error(400, "Not now.") if "Question 0" in str(body) else "Unrelated."
    parrot = start_run(filler.system, study.suite, by=by)
    wait(parrot.batch)
    choices = settings_of(study).model_copy(update={"missing_outputs": "drop"})
    return create_draft(slug, choices, study.rubric_version, [parrot, filler], by=by), parrot
