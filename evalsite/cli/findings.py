"""The study commands that follow unblinding: results, cases and share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from evaluations.accounts import link_warning
from evaluations.analysis.case_choice import CaseFilter, Cases
from evaluations.analysis.case_tables import chosen_cases, results_by
from evaluations.analysis.evidence import baseline
from evaluations.analysis.results import caveats, results_of
from evaluations.core.errors import Refused
from evaluations.core.tables.writing import csv_lines
from evaluations.core.wording import counted
from evaluations.models import Person, Study
from evaluations.protocol.members import coordinated_study
from runs.steps.studies import RevokeShare, Share

from .acting import on_results, on_study, take
from .base import PATH, Command, note, reply, table, write_text
from .summaries import comparison_lines, exit_if_worse, gate_option

LISTED = 10


@click.command()
@gate_option
@click.option("--by", "columns", multiple=True, metavar="COLUMN", help="Also slice by this case column.")
@on_results
def results(study: Study, by: Person, as_json: bool, fail_if_worse: bool, columns: Sequence[str]) -> None:
    """Print an unblinded study's comparison again."""
    published = results_by(study, columns, by)
    if fail_if_worse and not baseline(study):
        raise Refused(
            f'--fail-if-worse needs a baseline, and study "{study.slug}" has none. Use compare on its export.'
        )
    reply(as_json, published, [*comparison_lines(published), *_slice_lines(published)])
    if fail_if_worse:
        exit_if_worse(results_of(study).comparison, study.blind_settings.margin)


def _slice_lines(published: Mapping[str, Any]) -> Iterator[str]:
    figures = ("cases", "difference", "contribution", "stands_out")
    for column, values in published.get("by", {}).items():
        rows = (
            [value or "(empty)", f"{pair['b']} − {pair['a']}", *map(pair.get, figures)]
            for value, own in values.items()
            for pair in own["pairs"]
        )
        yield from [
            "",
            *table([column, "pair", "cases", "difference", "part of the whole", "stands out"], rows),
        ]


def _filter(name: str, **more: Any) -> Callable[[Command], Command]:
    return click.option(f"--{name}", help=CaseFilter.model_fields[name].description, **more)


@click.command()
@_filter("system", default="", metavar="NAME")
@_filter("question", default="", metavar="KEY")
@_filter("answer", default="")
@_filter("where", default="", metavar="COLUMN=VALUE")
@_filter("search", default="")
@_filter("disagreement", is_flag=True)
@_filter("comments", is_flag=True)
@click.option("--order", type=click.Choice(["worst", "best", "id"]), default="worst", show_default=True)
@click.option("--out", type=PATH, metavar="FILE.csv", help="Also write these cases as a cases file.")
@on_results
def cases(study: Study, by: Person, as_json: bool, out: Path | None, **filters: Any) -> None:
    """List an unblinded study's cases, with where a system lost most first."""
    chosen = Cases(study, results_of(study), CaseFilter(**filters))
    listing = chosen.listing()
    if out:
        coordinated_study(by, study.slug)
        write_text(out, csv_lines(*chosen_cases(chosen)))
        note(f"Wrote {counted(len(chosen.numbers), 'case')} to {out}.")
    rows = ([row.case_id, row.system, row.difference] for row in listing[:LISTED])
    more = f"The first {LISTED} of {len(listing):,}; --json has all. " if len(listing) > LISTED else ""
    lines = [*caveats(study), *table(["case", "system", "difference"], rows)]
    reply(
        as_json,
        {"cases": [row.model_dump() for row in listing]},
        [*lines, f"\n{more}Single cases are examples, and no evidence."],
    )


@click.command()
@click.option("--revoke", is_flag=True, help="End the link. Sharing again makes a new one.")
@on_study
def share(study: Study, by: Person, as_json: bool, revoke: bool) -> None:
    """Print a link to an unblinded study's results and cases, for people with no account."""
    step = RevokeShare(study=study) if revoke else Share(study=study)
    link = take(step, by)
    note(link.warning, link_warning() if link.url else "")
    reply(as_json, link.model_dump(), link.url or step.sentence(link))
