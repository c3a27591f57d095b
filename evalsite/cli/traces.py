"""Commands for trace files. They need no database."""

import sys
from pathlib import Path

import click

from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from runs.generation.traces.comparing import compare_traces
from runs.generation.traces.reading import read_trace
from runs.schemas import schema_text

from .base import PATH, json_option, reply, table


@click.group()
def trace() -> None:
    """Validate and compare traces, ours or another program's."""


@trace.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)
@json_option
def validate(files: tuple[Path, ...], as_json: bool) -> None:
    """Check traces against the shipped schema. Exits 1 where one is not valid."""
    results, lines = [], []
    for path in files:
        source, problems = Source(str(path), Source.from_path(path).data), []
        try:
            read_trace(source)
        except Refused as refusal:
            problems = list(refusal.problems)
        results.append({"file": str(path), "valid": not problems, "problems": problems})
        lines += problems or [f"{path}: valid"]
    valid = all(result["valid"] for result in results)
    reply(as_json, {"valid": valid, "files": results}, lines)
    sys.exit(0 if valid else 1)


@trace.command()
@click.argument("a", metavar="A.json", type=PATH)
@click.argument("b", metavar="B.json", type=PATH)
@json_option
def compare(a: Path, b: Path, as_json: bool) -> None:
    """Compare two traces. Exits 1 where their structure or a gate differs."""
    comparison = compare_traces(
        *(read_trace(Source(str(path), Source.from_path(path).data)) for path in (a, b))
    )
    steps = [
        [*(e and f"{e['persona_id']} ({e['phase']})" for e in (s.a, s.b)), s.similarity, s.word_similarity]
        for s in comparison.steps
    ]
    lines = [
        f"Structure: {'MATCH' if comparison.structure_match else 'DIFFER'}",
        *(f"Gate {rule}: {verdict}" for rule, verdict in comparison.gates.items()),
        "",
        *table(
            ["A", "B", "similarity", "by words"],
            [*steps, ["mean", "", comparison.similarity, comparison.word_similarity]],
        ),
    ]
    reply(as_json, comparison.as_json(), lines)
    sys.exit(1 if comparison.differs else 0)


@trace.command()
@click.argument(
    "name", default="trace", type=click.Choice(["trace", "registry", "persona", "cross-reference"])
)
def schema(name: str) -> None:
    """Print a shipped JSON Schema."""
    click.echo(schema_text(name), nl=False)
