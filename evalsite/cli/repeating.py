"""`blindeval study repeat` and `wait`: the next study of a series, from a script."""

import sys
import time
from pathlib import Path

import click

from evaluations.analysis.agreement import progress
from evaluations.core.errors import Conflict
from evaluations.core.wording import counted
from evaluations.models import Person, State, Study
from evaluations.protocol.lifecycle import receipt
from evaluations.protocol.seats import free_seats
from evaluations.rating.guesses import still_guessing
from evaluations.steps.attachments import FromPaths
from evaluations.steps.lifecycle import Close
from runs.steps.looks import TakeLooks
from runs.steps.repeating import RepeatOptions, RepeatStudy

from .acting import on_study, take
from .base import PATH, columns_option, note, reply

LONGEST_PAUSE = 30
"""Seconds. The first are shorter, for raters that are scripts."""


@click.command()
@click.option("--slug", "new_slug", default="", metavar="NEW", help="By default, SLUG counted up.")
@click.option("--outputs", multiple=True, type=PATH, metavar="FILE", help="The new outputs. May be repeated.")
@click.option("--run", "runs", multiple=True, metavar="RUN", help="A run on the same cases. May be repeated.")
@click.option("--title", default="", help="By default, the study's.")
@click.option("--series", default="", metavar="NAME", help="By default, the study's series, or else SLUG.")
@click.option("--baseline", default="", metavar="SYSTEM", help="Keep this system's outputs as the baseline.")
@click.option(
    "--missing-outputs", type=click.Choice(["refuse", "drop", "keep"]), help="By default, as before."
)
@click.option("--new-raters", is_flag=True, help="Leave the seats free, for others than the study's raters.")
@click.option("--keep-team", is_flag=True, help="The study's coordinators coordinate the repeat too.")
@columns_option
@on_study
def repeat(
    study: Study, by: Person, as_json: bool, new_slug: str, outputs: tuple[Path, ...], **options: object
) -> None:
    """Make a draft with the same cases, rubric, settings and baseline, and new outputs."""
    chosen = RepeatOptions.of(slug=new_slug, **options)
    made = take(RepeatStudy(source=study.pk, options=chosen, files=FromPaths(outputs=outputs)), by)
    note(*made.notes)
    lines = [
        f"Created {made.slug}, in the series {made.series}.",
        f"Next: blindeval study launch {made.slug}",
    ]
    reply(as_json, made.model_dump(), lines)


def _still_to_come(study: Study, by: Person) -> str:
    """Empty once the raters have nothing left to do."""
    study.refresh_from_db()
    if study.has_looks and study.state == State.RATING:
        take(TakeLooks(study=study), by)
    if study.state in (State.DRAFT, State.ABANDONED):
        raise Conflict(f'Study "{study}" is in the state {study.state}, so nobody rates it.')
    if study.is_open and (ratings := progress(study).open):
        free = free_seats(study).count()
        return counted(ratings, "rating") + (f" (nobody holds {counted(free, 'seat')})" if free else "")
    guessing = still_guessing(study)
    return f"the guesses of {counted(guessing, 'rater')}" if guessing else ""


@click.command()
@click.option("--minutes", type=click.FloatRange(0), help="Give up after so long. By default, never.")
@click.option("--close", is_flag=True, help="Then close the study, unless a look has.")
@on_study
def wait(study: Study, by: Person, as_json: bool, minutes: float | None, close: bool) -> None:
    """Wait until the raters have finished. Exits 1 if the time runs out."""
    end, pause, told = time.monotonic() + 60 * (float("inf") if minutes is None else minutes), 0.5, ""
    while (rest := _still_to_come(study, by)) and (left := end - time.monotonic()) > 0:
        if rest != told:
            note(f"Waiting for {(told := rest)}.")
        time.sleep(min(pause, left))
        pause = min(LONGEST_PAUSE, 1.5 * pause)
    if close and not rest and study.is_open:
        take(Close(study=study), by)
        study.refresh_from_db()
    bound = receipt(study)
    lines = [f"The time ran out, with {rest} still to come." if rest else "The raters have finished."]
    outcome = {"finished": not rest, "state": study.state, "receipt": bound or None}
    reply(as_json, outcome, lines + ([f"Receipt: {bound}"] if bound else []))
    if rest:
        sys.exit(1)
