"""Launching a draft."""

import click

from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.wording import counted
from evaluations.models import Person, State, Study
from evaluations.protocol.seats import free_seats, rater_names
from evaluations.rubrics import newer_version_note
from runs.steps.launching import Launch

from .acting import on_study, take
from .base import note, reply, spending_options, table


@click.command()
@click.option("--dry-run", is_flag=True, help="With a judge's help: show the estimate, and do nothing.")
@click.option("--yes", is_flag=True, help="With a judge's help: do not ask before calling it.")
@spending_options
@on_study
def launch(study: Study, by: Person, as_json: bool, dry_run: bool, yes: bool, **prices: float | None) -> None:
    """Freeze the plan, and print its commitment.

    A judge that is to help scores the cases first. The prices and budgets are for its calls.
    """
    money = {name: value for name, value in prices.items() if value is not None}
    if study.state == State.DRAFT and study.blind_settings.judge_assist:
        from . import helping_judge  # Loads all that calls a model, which other studies do without.

        if dry_run:
            return helping_judge.show_estimate(study, by, as_json, money)
        helping_judge.judge_draft(study, by, money, yes=yes)
    elif dry_run or money:
        raise Refused(
            f"--dry-run, prices and budgets are for a draft with a judge's help, and {study.slug} is not one. "
            "`study plan` shows what a launch would ask of raters."
        )
    launched = take(Launch(study=study), by)
    if newer := newer_version_note(study.rubric_version, by):
        note(newer)
    for tell in launched.tells:
        note(f"Launched with a tell: {tell['kind']}, in {counted(tell['outputs'], 'output')}.")
    names = rater_names(study)
    rows = ([rater, items, names.get(rater, "")] for rater, items in launched.loads.items())
    lines = [f"Commitment: {launched.commitment}", *table(["rater", "items", "name" if names else ""], rows)]
    if kept := study.last(events.LinksKept):
        lines.append(f"{counted(len(kept.raters), 'rater')} can find it under the link that they have.")
    step = "invite" if not kept or free_seats(study).exists() else "wait"
    return reply(as_json, launched.model_dump(), [*lines, f"Next: blindeval study {step} {study.slug}"])
