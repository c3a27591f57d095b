"""Commands for the library of rubrics."""

from collections.abc import Iterator
from pathlib import Path

import click

from evaluations.core.reading.documents import load_yaml
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.changes import changes_between, total_range
from evaluations.core.rubrics.checks import checked_rubric
from evaluations.core.rubrics.differences import Change
from evaluations.core.rubrics.rubric import TOTAL
from evaluations.core.rubrics.writing import as_yaml
from evaluations.gallery import gallery, gallery_entry
from evaluations.models import Person, RubricVersion
from evaluations.rubrics import named_version, store_rubric, visible_rubrics

from .acting import acting
from .base import PATH, note, reply, table


def _facts(version: RubricVersion) -> dict[str, object]:
    total = version.rubric.outcomes.get(TOTAL)
    return {
        "name": version.name,
        "version": version.version,
        "hash": version.content_hash,
        "frozen": version.frozen,
        "dimensions": [dimension.key for dimension in version.rubric.dimensions],
        "total": {"low": total.low, "high": total.high} if total else None,
    }


@click.group()
def rubric() -> None:
    """Add, list, show and compare rubric versions, and see the gallery."""


@rubric.command()
@click.argument("file", type=PATH)
@acting
def add(by: Person, as_json: bool, file: Path) -> None:
    """Store the rubric in a YAML file. No stored version is overwritten."""
    source = Source.from_path(file)
    given = checked_rubric(load_yaml(source.data, source.name), source.name)
    version = store_rubric(given, by=by)
    if version.version != given.version:
        note(f"The label {given.version} is taken, so this is version {version.version}.")
    reply(as_json, _facts(version), f"{version}  {version.content_hash}")


@rubric.command("list")
@acting
def list_rubrics(by: Person, as_json: bool) -> None:
    """List the versions that you can use, newest first under each name."""
    versions = list(visible_rubrics(by))
    rows = (
        (v.name, v.version, total_range(v.rubric) or None, "yes" if v.frozen else "no", v.content_hash[:12])
        for v in versions
    )
    header = ("name", "version", "total", "frozen", "hash")
    reply(as_json, {"rubrics": [_facts(version) for version in versions]}, table(header, rows))


@rubric.command()
@click.argument("name")
@click.option("--version", "label", metavar="LABEL", help="The newest, unless given.")
@acting
def show(by: Person, as_json: bool, name: str, label: str | None) -> None:
    """Print a version as YAML that reads back to the same hash."""
    version = named_version(by, name, label)
    if as_json:
        reply(as_json, _facts(version) | {"rubric": version.rubric.as_json()}, "")
    else:
        note(f"{version}, {'frozen' if version.frozen else 'not frozen'}, hash {version.content_hash}")
        # YAML escapes control characters itself, and `reply` would alter others, such as a no-break space.
        click.echo(as_yaml(version.rubric).encode(), nl=False)


@rubric.command("gallery")
@click.argument("name", required=False)
@acting
def show_gallery(by: Person, as_json: bool, name: str | None) -> None:
    """List the rubrics that ship, or print one as YAML to edit. A study's file takes `rubric: {gallery: NAME}`."""
    if name is None:
        entries = gallery().values()
        lines = [f"{e.name}: {e.asks}\n  {e.use_when} {e.needs}".rstrip() for e in entries]
        reply(as_json, {"gallery": [entry.as_json() for entry in entries]}, lines)
    elif as_json:
        reply(as_json, gallery_entry(name).as_json() | {"rubric": gallery_entry(name).rubric.as_json()}, "")
    else:
        click.echo(as_yaml(gallery_entry(name).rubric).encode(), nl=False)


@rubric.command("diff")
@click.argument("name")
@click.argument("a")
@click.argument("b")
@acting
def show_changes(by: Person, as_json: bool, name: str, a: str, b: str) -> None:
    """Say what changed from version A to version B, and whether their scores can be compared."""
    diff = changes_between(named_version(by, name, a).rubric, named_version(by, name, b).rubric)
    lines = [f"{name}, from {a} to {b}. {diff.verdict}", *(s for c in diff.changes for s in _lines(c))]
    reply(as_json, {"name": name, "a": a, "b": b, **diff.as_json()}, lines)


def _lines(change: Change) -> Iterator[str]:
    yield f"\n{change.text}" + (f" [{change.effect_words}]" if change.effect_words else "")
    for sign, text in (("-", change.before), ("+", change.after)):
        yield from (f"  {sign} {line}" for line in text.splitlines())
