"""The columns that raters see beside a prompt or an output, and what a cell of one becomes."""

import ast
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, NamedTuple, cast

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from ..reading.cells import BadCell, speaker
from ..reading.documents import Document, Line
from ..reading.jsontext import as_text, list_in
from ..reading.problems import quoted
from ..records import Parts
from .conversations import read_conversation
from .parts import Content, Pane, TextPart, for_raters
from .shapes import Entry, are_entries
from .stored import loaded
from .words import same_column

MOST_PANES = 12
Cell = str | Parts


class ShownColumn(Document):
    column: Line
    label: Line

    def cell_in(self, cells: Mapping[str, Cell], suffix: str = "") -> Cell:
        if (wanted := self.column + suffix) in cells:
            return cells[wanted]
        return next((cell for name, cell in cells.items() if same_column(name, wanted)), "")

    def pane(self, cell: Cell, clean: Callable[[str], str] = str) -> Pane:
        return Pane(self.column, self.label, cell_content(cell, clean))


def label_for(column: str) -> str:
    words = column.replace("_", " ").strip() or column
    return words[:1].upper() + words[1:]


def _spelt_out(value: object) -> object:
    """A mapping is stored as a list, since PostgreSQL does not keep the order of keys."""
    if isinstance(value, dict):
        return [{"column": name, "label": label or label_for(str(name))} for name, label in value.items()]
    if isinstance(entries := [value] if isinstance(value, str) else value, list | tuple):
        return [{"column": e, "label": label_for(str(e))} if isinstance(e, str | int) else e for e in entries]
    return value


def _each_once(shown: tuple[ShownColumn, ...]) -> tuple[ShownColumn, ...]:
    for number, entry in enumerate(shown):
        if any(same_column(entry.column, other.column) for other in shown[:number]):
            raise ValueError(f"names the column {quoted(entry.column)} twice. Name it once")
    return shown


_NAME = {"type": "string"}
_ENTRY = {"type": "object", "properties": {"column": _NAME, "label": _NAME}, "required": ["column", "label"]}
_LIST = {"type": "array", "items": {"anyOf": [_NAME, _ENTRY]}, "maxItems": MOST_PANES}
Show = Annotated[
    tuple[ShownColumn, ...],
    Field(max_length=MOST_PANES),
    BeforeValidator(_spelt_out),
    AfterValidator(_each_once),
    WithJsonSchema({"anyOf": [_LIST, _NAME, {"type": "object", "additionalProperties": _NAME}]}),
]


_STRING = re.compile("|".join(rf"{q}(?:[^{q}\\\n]|\\[\\{q}ntrxuU])*+{q}" for q in "'\""))
_PYTHON_LIST = re.compile(rf"\s*\[\s*(?:(?:{_STRING.pattern})[,\s]*+)++\]\s*")


def _entries(cell: str) -> list[object]:
    """Of a list in JSON, or of texts as pandas writes them to a CSV file."""
    if not (entries := list_in(cell)) and _PYTHON_LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError):
            return [ast.literal_eval(string) for string in _STRING.findall(cell)]
    return entries


def _entry_text(entry: object) -> str:
    fields = entry.items() if isinstance(entry, dict) else ()
    text = "\n".join(f"{key}: {as_text(value)}" for key, value in fields) or as_text(entry)
    # An escape can stand for what no database stores.
    return text.replace("\0", "\ufffd").encode(errors="replace").decode().strip()


def _numbered(texts: list[str]) -> Content:
    """A bare number at the end would show where a rule has struck. Earlier ones stay, since an output may cite the rest."""
    while texts and not texts[-1]:
        texts.pop()
    return tuple(TextPart(f"{number}. {text}") for number, text in enumerate(texts, 1))


def cell_content(cell: Cell, clean: Callable[[str], str] = str) -> Content:
    """A list is numbered, with a part for each entry, unless it is of numbers or of messages. An empty cell has none."""
    if not isinstance(cell, str):
        return for_raters(loaded("", cell), clean)
    entries = _entries(cell)
    if are_entries(entries) and any(map(speaker, cast(list[Entry], entries))):
        with suppress(BadCell):
            if turns := read_conversation(cast(list[Entry], entries)).content:
                return for_raters(turns, clean)
    if any(isinstance(entry, dict) or type(entry) is str for entry in entries):
        with suppress(RecursionError):
            return _numbered([clean(_entry_text(entry)) for entry in entries])
    return (TextPart(text),) if (text := clean(cell)).strip() not in ("", "[]") else ()


class Panes(NamedTuple):
    """Those of one screen."""

    of_case: Sequence[Pane] = ()
    of_outputs: Sequence[Sequence[Pane]] = ()
    """For each output in its place, or for none."""

    def of_output(self, place: int) -> Sequence[Pane]:
        return self.of_outputs[place] if self.of_outputs else ()

    def every(self) -> Iterable[Pane]:
        return [*self.of_case, *(pane for panes in self.of_outputs for pane in panes)]


NO_PANES = Panes()
