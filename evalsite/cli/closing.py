"""Ending a study."""

import click

from evaluations.core.wording import counted
from evaluations.models import Person, State, Study
from evaluations.protocol.lifecycle import receipt
from evaluations.protocol.seats import rater_names
from evaluations.steps.lifecycle import Close
from runs.steps.looks import TakeLooks
from runs.steps.studies import Unblind

from .acting import on_study, take
from .base import note, reply
from .summaries import comparison_lines


@click.command()
@on_study
def look(study: Study, by: Person, as_json: bool) -> None:
    """Take each look that is due, as a worker also does. A stop closes the study."""
    looks = take(TakeLooks(study=study), by)
    closed = [f"Receipt: {receipt(study)}", f"Next: blindeval study unblind {study.slug}"]
    said = looks.in_words(rater_names(study))
    reply(as_json, looks.model_dump(), [said, *closed * (study.state == State.CLOSED)])


@click.command()
@on_study
def close(study: Study, by: Person, as_json: bool) -> None:
    """Stop the rating, record agreement, and print the receipt."""
    closed = take(Close(study=study), by)
    if closed.still_guessing:
        raters = counted(closed.still_guessing, "rater")
        note(f"Closed before {raters} had finished guessing. `study reopen` lets them go on.")
    if closed.ratings_missing:
        ratings = counted(closed.ratings_missing, "rating")
        note(f"Closed with {ratings} not given. `study reopen` lets raters go on.")
    reply(
        as_json,
        {"receipt": closed.receipt},
        f"Receipt: {closed.receipt}\nNext: blindeval study unblind {study.slug}",
    )


@click.command()
@click.option(
    "--override", default="", metavar="REASON", help="Why to go ahead though the gate is not passed."
)
@on_study
def unblind(study: Study, by: Person, as_json: bool, override: str) -> None:
    """Reveal the systems, for good, and print the comparison."""
    results = take(Unblind(study=study, override=override), by).model_dump()
    reply(as_json, results, comparison_lines(results))
