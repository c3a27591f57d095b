"""What `study launch` does first where a judge is to help. It is the one step of a study that spends."""

import sys

import click

from evaluations.core.errors import Refused, overridden
from evaluations.models import Person, Study
from runs.jobs.batches import Spending
from runs.judging import estimating, passes
from runs.judging.access import judge_named
from runs.judging.status import status_of
from runs.models import Judge
from runs.studies.assistance import basis_of, helping, judge_warnings
from runs.studies.withholding import draft_for

from .base import note, reply
from .progress import note_failures, wait_with_bar


def _basis(study: Study, by: Person) -> str:
    draft = draft_for(study, by)
    overridden(draft.blockers())
    return basis_of(draft)


def _named_judge(study: Study, by: Person) -> Judge:
    assert study.blind_settings.judge_assist
    return judge_named(by, study.blind_settings.judge_assist.judge)


def _at_a_terminal() -> bool:
    return sys.stdin.isatty()


def show_estimate(study: Study, by: Person, as_json: bool, money: dict[str, float]) -> None:
    spending = Spending.of(None, **money)
    if judging := helping(study, _basis(study, by)):
        nothing = estimating.estimate((), spending)
        begun = (
            f"{judging.judge} has been started on this draft, as {judging}. A launch starts no more calls."
        )
        return reply(as_json, nothing.model_dump(), begun)
    estimate = estimating.estimate_pass(_named_judge(study, by), study, spending)
    return reply(as_json, estimate.model_dump(), str(estimate))


def judge_draft(study: Study, by: Person, money: dict[str, float], *, yes: bool) -> None:
    """Has the judge score the draft, unless it has begun to, and waits for the end."""
    basis, asking = _basis(study, by), not yes and _at_a_terminal()
    if not (judging := helping(study, basis)):
        chosen, spending = _named_judge(study, by), Spending.of(None, **money)
        note(f"{chosen} scores every case first: {estimating.estimate_pass(chosen, study, spending)}")
        if asking and not click.confirm("Make these calls?", err=True):
            raise Refused("No model was called, and the study is still a draft.")
        judging = passes.start(chosen, study, by=by, spending=spending)
    elif money:
        note(
            f"{judging} keeps the prices and budgets that it has. `blindeval judge retry {judging}` takes others."
        )
    retry = f"blindeval judge retry {judging}"
    if judging.batch.busy:
        ended = wait_with_bar(judging.batch, str(judging.judge), resume=retry)
        now = status_of(judging, by)
        note_failures(((each.cause, each.count) for each in now.failures), now.stopped)
        if ended.cancelled or not ended.done:
            note(f"The study is still a draft. `{retry}` does the rest, and then you can launch.")
            sys.exit(1)
    note(*(warnings := judge_warnings(study, basis)))
    if warnings and asking and not click.confirm("Launch without those scores?", err=True):
        note(f"The study is still a draft. `{retry}` tries them again.")
        sys.exit(1)
