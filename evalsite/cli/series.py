"""`blindeval series`: studies around one baseline."""

import click

from evaluations.analysis.series import Point, Series, caveats_of, studies_of
from evaluations.core.errors import Refused
from evaluations.core.wording import listed
from evaluations.models import READERS, Person, Study

from .acting import acting
from .base import interval_cell, reply, table


@click.group()
def series() -> None:
    """Follow the studies that share a baseline."""


def _row(point: Point) -> list[object]:
    change = point.change
    since = [change.difference, interval_cell(change.low, change.high)] if change else [None, None]
    return [point.slug, point.system, point.difference, interval_cell(point.low, point.high), *since]


@series.command()
@click.argument("name")
@acting
def show(by: Person, as_json: bool, name: str) -> None:
    """Print each study's differences to the baseline, oldest first."""
    if not (studies := list(studies_of(name, by))):
        names = set(
            Study.objects.visible_to(by, *READERS).exclude(series="").values_list("series", flat=True)
        )
        way_out = (
            f"Choose {listed(sorted(names), 20, 'or')}" if names else "`blindeval study repeat` starts one"
        )
        raise Refused(f'{by} has no study in a series "{name[:200]}". {way_out}.')
    shown, lines = Series(name, studies), list[str]()
    for rounds in shown.stretches():
        points, outcome = [point for round_ in rounds for point in round_.points], rounds[0].results.outcome
        lines += filter(None, [rounds[0].breaks])
        lines.append(
            f"Difference to {rounds[-1].baseline} on {outcome.key}, where {outcome.better} is better:"
        )
        lines += [
            *table(
                ["study", "system", "difference", "95% interval", "change", "95% interval"], map(_row, points)
            ),
            "",
        ]
    for sentence, slugs in caveats_of(shown.rounds).items():
        lines.append(f"{listed(slugs)}: {sentence}")
    if shown.pending:
        lines.append(f"Not shown: {listed((f'{study} ({study.state})' for study in shown.pending), 20)}.")
    reply(as_json, shown.reply().model_dump(), "\n".join(lines).strip())
