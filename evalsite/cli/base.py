"""What all commands share: their options, and how they print."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import click

from evaluations.core.errors import Refused, unwritable

Command = Callable[..., None]
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
PATH = click.Path(path_type=Path)


def _mapping(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    if any("=" not in entry for entry in given):
        raise click.BadParameter("write the column, an equals sign and its role, as in question=prompt")
    return {column: role for column, _, role in (entry.rpartition("=") for entry in given)}


columns_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=ROLE",
    callback=_mapping,
    help="What a column holds, where its name is not recognised. May be repeated.",
)


def spending_options(command: Command) -> Command:
    for name, kind, text in (
        ("--cost-budget", float, "Stop at this cost. It needs the prices."),
        ("--token-budget", int, "Stop at this many tokens."),
        ("--output-price", float, "The price of a million output tokens."),
        ("--input-price", float, "The price of a million input tokens."),
    ):
        command = click.option(name, type=kind, help=text)(command)
    return command


def reply(as_json: bool, data: Mapping[str, Any], text: str | Iterable[str]) -> None:
    if as_json:
        click.echo(json.dumps(data, allow_nan=False))
    else:
        click.echo(_harmless(text if isinstance(text, str) else "\n".join(text)))


def reply_rows(as_json: bool, name: str, fields: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """These fields of each row, as a table or as a list under `name`."""
    kept = [{field: row.get(field) for field in fields} for row in rows]
    reply(as_json, {name: kept}, table(fields, (list(row.values()) for row in kept)))


def confirm_deleting(name: str, content: str) -> None:
    loss = f"{name} holds {content}, which would be lost."
    if not (sys.stdin.isatty() and click.confirm(f"{loss} Delete it?", err=True)):
        raise Refused(f"{loss} To delete it all the same, add --yes.")


def note(*messages: str) -> None:
    for message in filter(None, messages):
        click.echo(_harmless(message), err=True)


def _harmless(text: str) -> str:
    """A name from a user's file must not be able to steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else "\ufffd" for c in text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    try:
        if not path.is_file():
            raise Refused(f"{path}: there is no such file. Give the path of a bundle, a zip file.")
        file = path.open("rb")
    except OSError as error:
        raise Refused(
            f"{path}: cannot be read: {error.strerror}. Check the path and its permissions."
        ) from None
    with file:
        yield file


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` at the end, so that no file is left half written."""
    scratch = path.parent / f".{path.name}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None


def write_text(path: Path, pieces: Iterable[str]) -> None:
    with writing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


lower_option = click.option(
    "--lower-is-better",
    metavar="KEY",
    multiple=True,
    help="A dimension on which the lower value wins. Repeat it for more. A study's exports need none.",
)


def interval_cell(low: float | None, high: float | None) -> str | None:
    return None if low is None else f"{low:.3f} to {high:.3f}"
