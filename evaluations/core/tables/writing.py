"""CSV that is safe to open in a spreadsheet, and that our reader turns back into the same values."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Number

# Apostrophes in front count too. Else the text '=1 could not be told from the guarded form of =1.
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠]|'*[\t\r]")
# Semicolons and tabs are quoted because a spreadsheet in another locale starts a new cell at them.
_NEEDS_QUOTES = '",;\t\r\n'


@dataclass(slots=True)
class Fan:
    """Rows that start and end alike. Each middle is from `csv_cells`."""

    head: Sequence[Hashable]
    middles: Sequence[str]
    tail: Sequence[Hashable]


def csv_lines(columns: Sequence[str], rows: Iterable[Sequence[object] | Fan]) -> Iterator[str]:
    """One string for each row or fan, the header first. Its byte-order mark tells Excel that this is UTF-8."""
    yield f"\ufeff{csv_cells(columns)}\n"
    for row in rows:
        if isinstance(row, Fan):
            head, tail = f"{repeating_cells(row.head)},", f",{repeating_cells(row.tail)}\n"
            yield head + (tail + head).join(row.middles) + tail if row.middles else ""
        else:
            yield csv_cells(row) + "\n"


def csv_cells(values: Iterable[object]) -> str:
    return ",".join(map(_cell, values))


def repeating_cells(values: Iterable[Hashable]) -> str:
    """The same, faster where most values were among the last thousand."""
    return ",".join(map(_remembered_cell, values))


def unguarded(cell: str) -> str:
    """Takes off the apostrophe that `csv_lines` put before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _cell(value: object) -> str:
    if isinstance(value, str):
        return _short_text(value) if len(value) < 80 else _text(value)
    if type(value) is int:
        return str(value)
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | float | Number) else _text(str(value))


def _text(text: str) -> str:
    if _FORMULA.match(text):
        text = "'" + text
    quoted = any(map(text.__contains__, _NEEDS_QUOTES)) or text[:1].isspace() or text.startswith("\ufeff")
    return '"' + text.replace('"', '""') + '"' if quoted else text


_short_text = lru_cache(1024)(_text)
_remembered_cell = lru_cache(1024, typed=True)(_cell)
