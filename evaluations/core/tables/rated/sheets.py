"""One file of ratings: what each rater said of each output, pair or ranking, still as cells."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ...errors import Refused
from ...protocol.units import Slot
from ...reading import cells
from ...reading.source import Source, Table
from ...rubrics.rubric import Rubric
from ..judgements import AnswerColumn, Reader, cell_of
from ..layout import split_group
from ..reading import read_table
from ..tools import label_studio, mqm, mturk, qualtrics
from .columns import ANSWER, COMMENT, OUTPUT, RANK, SECONDS, SIDES, Columns

ONE_SYSTEM = "one system"
Form = Literal["value", "vote", "rank"]
_TOOLS = (
    (label_studio.is_export, label_studio.annotations),
    (mturk.is_batch, mturk.assignments),
    (mqm.is_errors, mqm.ratings),
    (qualtrics.is_survey, qualtrics.responses),
)


class Said(NamedTuple):
    """One cell of answers."""

    row: int
    """Its index in the table."""
    case_id: str
    slots: tuple[Slot, ...]
    """Two for a vote, as they stood."""
    rater: str
    dimension: str
    form: Form
    cell: str
    texts: tuple[int | None, ...]
    """The position of each output's text in the row."""


@dataclass(frozen=True)
class RatingsFile:
    columns: Columns
    said: list[Said]
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> Table:
        return self.columns.layout.table

    def remarks(self, index: int) -> tuple[str, float | None]:
        """A row's comment, and the seconds that it took."""
        layout, row = self.columns.layout, self.table.values[index]
        said = {layout.table.columns[i]: row[i].strip() for i in layout.positions(COMMENT) if row[i].strip()}
        comment = "\n".join(f"{name}: {text}" if len(said) > 1 else text for name, text in said.items())
        took = row[at] if (at := layout.position(SECONDS)) is not None else ""
        is_time = took.replace(".", "", 1).isdecimal() and len(took) < 30
        return cells.text(comment, "comment"), float(took) if is_time else None


def ratings_table(source: Source) -> Table:
    """With another tool's layout turned into rows and columns of answers."""
    table = read_table(source, kind="judgements")
    if not table.rows:
        raise Refused(
            f"{table.name}: there are no ratings below the header. Add some, or choose another file."
        )
    for fits, convert in _TOOLS:
        if fits(table):
            return convert(table)
    if {"dimension", "criterion", "points", "answer"} <= set(table.columns):
        return _criteria(table)
    return table


def _criteria(table: Table) -> Table:
    """Our criteria.csv, as a long table of the questions' parts."""
    kept = [name for name in ("case_id", "system", "trial", "rater", "excluded") if name in table.columns]
    rows = (row for _, row in table.entries())
    return replace(
        table,
        columns=(*kept, "dimension", "value"),
        rows=[(*map(r.__getitem__, kept), f"{r['dimension']}.{r['criterion']}", r["answer"]) for r in rows],
        exact_rows=None,
    )


def read_said(columns: Columns, rubric: Rubric | None) -> RatingsFile:
    layout, table = columns.layout, columns.layout.table
    if rubric and "rubric_version" in table.columns and not layout.has(ANSWER):
        raise Refused(
            f"{table.name} holds points, and a rubric needs the answers. Give ratings.csv, or no rubric."
        )
    reader = Reader(layout, columns.meanings, needs_raters=False)
    said = (
        _votes(reader) if layout.kind == "preferences" else _values(reader, columns.roles, raw=bool(rubric))
    )
    if not said:
        why = "every row is excluded or has no answer" if table.rows else "there are no rows below the header"
        raise Refused(f"{table.name}: holds no ratings, as {why}. Add some, or choose another file.")
    return RatingsFile(columns, said, [*table.notes, *layout.notes, *reader.notes()])


def _slot(system: str, unit: str) -> Slot:
    return Slot(system or ONE_SYSTEM, int(unit.rpartition("#")[2]))


def _votes(reader: Reader) -> list[Said]:
    vote_in, texts = reader.vote_reader(), tuple(map(reader.layout.position, SIDES))

    def said(index: int, column: AnswerColumn) -> Said | None:
        if (vote := vote_in(index, column)) is None:
            return None
        slots = _slot(vote.system_a, vote.unit_a), _slot(vote.system_b, vote.unit_b)
        cell = vote.winner if vote.grade is None else json.dumps(vote.grade)
        return Said(index, vote.case_id, slots, vote.rater, vote.dimension, "vote", cell, texts)

    return reader.read(said)


def _values(reader: Reader, roles: Mapping[str, str], *, raw: bool) -> list[Said]:
    """Where an export has both, a rubric takes the `raw` answer, and a study without one takes its value."""
    layout, table = reader.layout, reader.table
    answer = layout.position(ANSWER) if raw else None
    names: Sequence[str] = table.columns
    texts = {c.position: (_text_beside(reader, c),) for c in reader.columns}

    def said(index: int, column: AnswerColumn) -> Said | None:
        row = table.rows[index]
        cell = (answer is not None and row[answer].strip()) or table.values[index][column.position].strip()
        if not cell:
            return None
        case_id = reader.case_of(cell_of(row, column.case))
        dimension = reader.name_of(cell_of(row, column.dimension), "dimension")
        system, trial = cell_of(row, column.system), cell_of(row, column.trial)
        slot = _slot(*reader.output(case_id, system, "", trial, named=column.system != ""))
        reader.meanings.note_row(dimension, row, reader.level)
        form: Form = "rank" if roles.get(names[column.position]) == RANK else "value"
        rater, cell = reader.rater(row, column), cells.text(cell, "answer")
        return Said(index, case_id, (slot,), rater, dimension, form, cell, texts[column.position])

    return reader.read(said)


def _text_beside(reader: Reader, column: AnswerColumn) -> int | None:
    layout = reader.layout
    group = split_group(layout.roles[layout.table.columns[column.position]])[1]
    return layout.position(f"{OUTPUT}#{group}" if group else OUTPUT)
