"""Making a finished study from ratings that were given elsewhere."""

from pathlib import Path

import click

from evaluations.models import Person
from evaluations.steps.attachments import OnDisk
from runs.steps.imports import ImportFromFile

from .acting import acting, take
from .base import PATH, columns_option, lower_option, note, reply
from .summaries import comparison_lines


@click.command("import")
@click.argument("file", type=PATH)
@click.option(
    "--ratings", multiple=True, type=PATH, metavar="FILE", help="As they were given. May be repeated."
)
@columns_option
@lower_option
@acting
def import_ratings(
    by: Person,
    as_json: bool,
    file: Path,
    ratings: tuple[Path, ...],
    columns: dict[str, str],
    lower_is_better: tuple[str, ...],
) -> None:
    """Make a finished study from ratings that were given elsewhere, and print its comparison."""
    step = ImportFromFile(
        files=OnDisk(file, ratings=ratings), columns=columns, lower_is_better=lower_is_better
    )
    results = take(step, by).model_dump()
    note(*results["notes"])
    reply(as_json, results, [f"Imported {results['slug']}.", *comparison_lines(results)])
