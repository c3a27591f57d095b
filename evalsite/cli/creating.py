"""Making a draft from files."""

from pathlib import Path

import click

from evaluations.core.wording import counted
from evaluations.models import Person, Study
from evaluations.steps.attachments import FromPaths, OnDisk
from runs.steps.uploads import CreateFromFile, ReplaceFiles

from .acting import acting, on_study, take
from .base import PATH, columns_option, note, reply


@click.command()
@click.argument("file", type=PATH)
@columns_option
@acting
def create(by: Person, as_json: bool, file: Path, columns: dict[str, str]) -> None:
    """Make a draft from a study file."""
    created = take(CreateFromFile(files=OnDisk(file), columns=columns), by)
    note(*created.notes)
    size = f"{counted(created.cases, 'case')}, {counted(created.systems, 'system')}, {counted(created.outputs, 'output')}"
    reply(
        as_json,
        created.model_dump(),
        f"Created {created.slug}: {size}.\nNext: blindeval study launch {created.slug}",
    )


@click.command("replace-files")
@click.option("--cases", type=PATH, metavar="FILE", help="Other cases too.")
@click.option("--baseline", metavar="SYSTEM", help="By default, the draft's.")
@click.option(
    "--media",
    multiple=True,
    metavar="COLUMN",
    help="It holds paths of images or sound. By default, the draft's do.",
)
@columns_option
@on_study
@click.argument("outputs", nargs=-1, required=True, type=PATH)
def replace_files(
    study: Study,
    by: Person,
    as_json: bool,
    outputs: tuple[Path, ...],
    cases: Path | None,
    baseline: str | None,
    media: tuple[str, ...],
    columns: dict[str, str],
) -> None:
    """Give a draft other outputs, and keep its settings."""
    files = FromPaths(outputs=outputs, cases=[cases] if cases else [])
    step = ReplaceFiles(draft=study.pk, baseline=baseline, columns=columns, media=media or None, files=files)
    replaced = take(step, by)
    reply(as_json, replaced.model_dump(), step.sentence(replaced))
