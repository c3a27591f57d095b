"""From the cells of a sheet or a CSV file to a table: the header, and what lies around it."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from .. import limits
from ..errors import Refused
from ..limits import is_storable
from ..reading.problems import Problems, quoted
from ..reading.source import Table, check_extent
from ..wording import counted, listed
from .names import is_known

HEADER_SEARCH = 40
UNNAMED = re.compile(r"\(column \d+\)|Unnamed: \d+")
_SHARED_LENGTH, _SHARED_CELLS = 40, 200_000

Record = tuple[int, Sequence[str]]


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def known_names(cells: Sequence[str]) -> int:
    return sum(map(is_known, set(cells[: limits.MAX_COLUMNS])))


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The index of the header among a file's first rows, which may start with a title."""
    widths = [filled(row) for row in rows]
    usual = max(Counter(widths).items(), key=lambda pair: (pair[1], pair[0]))[0]
    passed_a_full_row = False
    for index, (row, width) in enumerate(zip(rows, widths, strict=True)):
        known = known_names(row)
        if passed_a_full_row:
            if known >= 2 and known * 2 > width:
                return index
        elif known >= 2 or (known and width >= usual) or (known == width == 1 and index == 0 and usual < 2):
            return index
        passed_a_full_row |= width >= max(usual, 2)
    return next(index for index, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2)))


def table_from(name: str, records: Iterable[Record], notes: list[str]) -> Table:
    rest = (record for record in records if any(map(str.strip, record[1])))
    first = list(islice(rest, HEADER_SEARCH))
    if not first:
        raise Refused(f"{name}: the file is empty. It needs a row of column names and rows below it.")
    start = find_header([cells for _, cells in first])
    header_number, header = first[start]
    if start:
        notes.append(f"{name}: row {header_number} was taken as the header; what is above it was left out.")
    width = max(position for position, cell in enumerate(header, 1) if cell.strip())
    check_extent(name, 0, width)
    names = tuple(header[:width])
    repeatable = known_names(names) >= 2

    rows: list[tuple[str, ...]] = []
    numbers, problems, shared, short = array("L"), Problems(), SharedCells(), array("L")
    most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // width)
    for number, cells in chain(first[start + 1 :], rest):
        if len(cells) > width:
            if extra := next((cell for cell in cells[width:] if cell.strip()), None):
                problems.add(
                    f"{name}, row {number}: {quoted(extra)} stands beyond the last named column. "
                    "Put quotes around a cell that holds the separator, or name the column."
                )
                continue
            cells = cells[:width]
        elif len(cells) < width:
            short.append(number)
            cells = [*cells, *[""] * (width - len(cells))]
        row = tuple(map(shared.__getitem__, cells))
        if repeatable and row[-1] == names[-1] and (row[0].lstrip("\ufeff"), *row[1:]) == names:
            notes.append(f"{name}, row {number}: repeats the header and was left out.")
            continue
        rows.append(row)
        numbers.append(number)
        if len(rows) > most_rows:
            check_extent(name, len(rows), width)
    problems.refuse()
    if short:
        notes.append(
            f"{name}: the last cells are missing in {counted(len(short), 'row')} "
            f"({listed(map(str, short), 5)}) and were taken as empty."
        )

    used = [i for i, cell in enumerate(names) if cell.strip() or any(row[i].strip() for row in rows)]
    if len(used) < width:
        rows = [tuple(row[i] for i in used) for row in rows]
    columns = tuple(names[i] if names[i].strip() else f"(column {i + 1})" for i in used)
    check_columns(f"{name}, row {header_number}", columns)
    return Table(name, columns, rows, numbers, notes)


def check_columns(place: str, columns: Sequence[str]) -> None:
    problems = Problems()
    for column, times in Counter(column.strip() for column in columns).items():
        if times > 1:
            problems.add(f"{place}: {times} columns are named {quoted(column)}. Rename or remove one.")
        if not is_storable(column):
            problems.add(f"{place}: the column name {quoted(column)} holds a broken character. Retype it.")
    problems.refuse()


class SharedCells(dict[str, str]):
    """One object for all equal short cells: a million ratings repeat a few hundred names."""

    def __missing__(self, cell: str) -> str:
        if len(cell) <= _SHARED_LENGTH and len(self) < _SHARED_CELLS:
            self[cell] = cell
        return cell
