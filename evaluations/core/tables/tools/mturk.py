"""The results of a batch on Mechanical Turk: a row for each assignment, with `Input.` and `Answer.` columns."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...errors import Refused
from ...reading.jsontext import as_text, value_in
from ...reading.source import Table
from ...wording import counted
from ..bookkeeping import is_time_or_place
from ..json_rows import table_of
from ..names import plain
from .label_studio import SECONDS, TASK
from .results import at

TOOL = "Mechanical Turk"
INPUT, ANSWER = "Input.", "Answer."
_WORKER, _FORM = "WorkerId", "Answer.taskAnswers"
_REMARKS = ("comment", "comments", "feedback")
_OWN = {plain(name): name for name in ("HITId", _WORKER, "AssignmentStatus", "WorkTimeInSeconds", _FORM)}
_PREFIXED = re.compile(r"(input|answer)[._ ]\s*(.+)", re.IGNORECASE)


def _spelt(column: str) -> str:
    """As Mechanical Turk writes it, whatever a spreadsheet or a script made of its case and spaces."""
    prefixed = _PREFIXED.fullmatch(column.strip())
    return _OWN.get(plain(column)) or (f"{prefixed[1].capitalize()}.{prefixed[2]}" if prefixed else column)


def is_batch(table: Table) -> bool:
    columns = list(map(_spelt, table.columns))
    is_its_own = "HITId" in columns or any(column.startswith(ANSWER) for column in table.columns)
    return is_its_own and _WORKER in columns and any(column.startswith(ANSWER) for column in columns)


def assignments(table: Table) -> Table:
    """Without the rejected ones and Mechanical Turk's own columns, and with the others under their bare names."""
    table = replace(table, columns=tuple(map(_spelt, table.columns)))
    rows = [
        (n, dict(zip(table.columns, row, strict=True)))
        for n, row in zip(table.numbers, table.values, strict=True)
    ]
    kept = [
        (n, row, _ticked(dict(_answers(row))))
        for n, row in rows
        if plain(row.get("AssignmentStatus", "")) != "rejected"
    ]
    inputs = {column.removeprefix(INPUT): column for column in table.columns if column.startswith(INPUT)}
    names = {key: f"{key} (answer)" if key in inputs else key for *_, answers in kept for key in answers}
    several = {key for *_, answers in kept for key, chosen in answers.items() if len(chosen) > 1}

    def row_of(row: Mapping[str, str], answers: Mapping[str, list[str]]) -> dict[str, str]:
        return (
            {TASK: row.get("HITId", ""), _WORKER: row[_WORKER], SECONDS: row.get("WorkTimeInSeconds", "")}
            | {name: row[column] for name, column in inputs.items()}
            | {
                names[k]: json.dumps(chosen) if k in several else "".join(chosen)
                for k, chosen in answers.items()
            }
        )

    # Each row of such a file ends before the columns Approve and Reject.
    notes = [
        f"{table.name} was read as results from {TOOL}.",
        *(n for n in table.notes if "last cells" not in n),
    ]
    if rejected := len(rows) - len(kept):
        notes.append(f"{table.name}: left out {counted(rejected, 'rejected assignment')}.")
    if not kept:
        raise Refused(f"{table.name}: holds no assignment that was not rejected. Choose another file.")
    roles = {
        name: "comment"
        if plain(name) in _REMARKS
        else "ignore"
        if is_time_or_place(name)
        else f"dimension:{name}"
        for name in names.values()
    }
    read = table_of(
        table.name, ((n, row_of(row, answers)) for n, row, answers in kept), table.row_word, notes
    )
    roles |= {TASK: "ignore", _WORKER: "rater", SECONDS: "seconds"}
    return replace(read, tool=TOOL, roles=roles, folder=table.folder)


def _answers(row: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A crowd form's answers are one cell of JSON, or columns named by their path in it."""
    for column, cell in row.items():
        if column == _FORM and isinstance(form := at(value_in(cell), 0), dict):
            for key, given in form.items():
                parts = given if isinstance(given, dict) else {"": given}
                yield from ((f"{key}.{part}".rstrip("."), as_text(each)) for part, each in parts.items())
        elif column.startswith(ANSWER) and column != _FORM:
            yield column.removeprefix(ANSWER), "" if cell == "{}" else cell


def _ticked(answers: Mapping[str, str]) -> dict[str, list[str]]:
    """A group of buttons comes as true or false for each, and is one answer."""
    chosen: dict[str, list[str]] = defaultdict(list)
    for key, cell in answers.items():
        question, dot, option = key.partition(".")
        if dot and option.lower() != "on" and cell.lower() in ("true", "false"):
            chosen[question] += [option] if cell.lower() == "true" else []
        elif cell:
            chosen[question if option.lower() in ("on", "label", "labels") else key].append(cell)
    return chosen
