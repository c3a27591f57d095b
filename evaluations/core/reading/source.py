"""A file as it was handed to us, and the table that it holds."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from .. import limits
from ..errors import Refused
from .folders import DiskFolder, Folder


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes = field(repr=False)
    folder: Folder | None = field(default=None, compare=False, repr=False)
    """Where the paths that it holds start from."""

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> Self:
        file = Path(path)
        try:
            check_size(file.name, file.stat().st_size)
            with file.open("rb") as stream:
                # A pipe reports no size, so the reading itself is bounded.
                data = stream.read() if file.is_file() else stream.read(limits.MAX_FILE_BYTES + 1)
        except FileNotFoundError:
            raise Refused(f"{file}: there is no such file. Check the path.") from None
        except IsADirectoryError:
            raise Refused(f"{file}: this is a folder. Name a file in it.") from None
        except OSError as error:
            raise Refused(f"{file}: cannot be read ({error.strerror}). Check the path and rights.") from None
        except ValueError:
            raise Refused(f"{str(file)!r} cannot be a file's name. Check the path.") from None
        check_size(file.name, len(data))
        return cls(file.name, data, DiskFolder(file.parent))


def check_size(name: str, size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise Refused(
            f"{name}: larger than the limit of {limits.megabytes(limits.MAX_FILE_BYTES)}. Split the file."
        )


def row_too_long(place: str) -> Refused:
    return Refused(
        f"{place}: longer than the limit of {limits.MAX_ROW_CHARACTERS:,} characters for one row. "
        "Shorten it, or close its quotation mark."
    )


def check_extent(name: str, rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, limits.MAX_ROWS, "rows"),
        (columns, limits.MAX_COLUMNS, "columns"),
        (rows * columns, limits.MAX_CELLS, "cells"),
    ):
        if count > most:
            raise Refused(f"{name}: more than the limit of {most:,} {what}. Split the file.")


@dataclass(frozen=True)
class Table:
    """Every cell is text, as typed; every row has one cell for each column."""

    name: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]] = field(repr=False)
    numbers: Sequence[int] = field(repr=False)
    """Each row's number as the user's editor shows it."""
    notes: list[str] = field(default_factory=list)
    row_word: str = "row"
    """What `numbers` count: rows of a sheet, lines of JSON Lines, entries of a JSON list."""

    tool: str = ""
    """The kind of file, where another tool wrote it and the columns are our rendering of it."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """What the tool's own column names mean, where they are not ours."""
    questions: tuple[str, ...] = ()
    """The columns that are a survey's questions."""
    sheet: str = ""
    """The sheet's name, where a workbook has several."""
    exact_rows: list[tuple[str, ...]] | None = field(default=None, repr=False)
    folder: Folder | None = field(default=None, compare=False, repr=False)

    @property
    def values(self) -> list[tuple[str, ...]]:
        """The rows to take numbers from: where a sheet shows 26%, they hold its 0.256."""
        return self.exact_rows or self.rows

    def place(self, index: int) -> str:
        return f"{self.name}, {self.row(index)}"

    def row(self, index: int) -> str:
        return f"{self.row_word} {self.numbers[index]}"

    def entries(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number, and its cells by their columns."""
        for number, row in zip(self.numbers, self.rows, strict=True):
            yield number, dict(zip(self.columns, row, strict=True))

    def column(self, name: str) -> list[str]:
        position = self.columns.index(name)
        return [row[position] for row in self.rows]
