"""The columns that a draft could show, and whether each belongs to the case or to the output."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from evaluations.core.canonical import text_hash
from evaluations.core.content.panes import Cell, ShownColumn
from evaluations.core.content.stored import StoredPane, stored_panes
from evaluations.core.content.words import same_column
from evaluations.core.errors import Misfit
from evaluations.core.reading.problems import quoted
from evaluations.core.records import Columns, OutputRow
from evaluations.core.tables.bookkeeping import is_for_raters
from evaluations.core.tables.names import FACTS
from evaluations.core.wording import listed
from evaluations.models import Study, Suite

from ..models import Run

DETAILS = ("domain", "rationale", "provenance")


def packed_columns(outputs: Sequence[OutputRow]) -> Iterator[Columns | None]:
    """As they are stored. A case's first output has every column, and a later one only the cells that differ."""
    blank: Columns = {name: "" for output in outputs for name in output.columns or ()}
    firsts: dict[str, Columns] = {}
    for output in outputs:
        if not blank:
            yield None
            continue
        cells = blank | (output.columns or {})
        first = firsts.setdefault(output.case_id, cells)
        yield cells if first is cells else {n: cell for n, cell in cells.items() if cell != first[n]} or None


def output_columns(run: Run) -> list[str]:
    return list(run.outputs.order_by("pk").values_list("columns", flat=True).first() or ())


def unpacked_columns(run: Run) -> Iterator[tuple[int, str, Columns]]:
    """Each output that has a text, with its case's id and all its cells."""
    rows = run.outputs.order_by("case", "pk").values_list("pk", "case__case_id", "text_hash", "columns")
    latest, first, empty = None, Columns(), text_hash("")
    for pk, case_id, digest, cells in rows.iterator(2000):
        if case_id != latest:
            latest, first = case_id, cells or {}
        if digest != empty:
            yield pk, case_id, first | (cells or {})


def available_columns(suite: Suite, runs: Iterable[Run]) -> list[str]:
    """Those without a role. The cases of one file all have the same."""
    extras = suite.cases.values_list("extra", flat=True)
    names = [*(extras.first() or ()), *(extras.last() or ())]
    return list(dict.fromkeys([*names, *(name for run in runs for name in output_columns(run))]))


def is_among(column: str, names: Iterable[str]) -> bool:
    return any(same_column(column, name) for name in names)


def unknown_columns(shown: Sequence[ShownColumn], suite: Suite, runs: Iterable[Run]) -> dict[str, Misfit]:
    """The shown columns that the files do not have, each with its refusal."""
    available, unknown = available_columns(suite, runs) if shown else [], {}
    for name in (entry.column for entry in shown if not is_among(entry.column, available)):
        if any(
            same_column(name, detail) and suite.cases.exclude(**{detail: ""}).exists() for detail in DETAILS
        ):
            continue
        if is_among(name, ("system", *FACTS)):
            cause = (
                f"{quoted(name)} says how an output was made, which would give its system away. Leave it out."
            )
        elif available:
            cause = f"there is no column {quoted(name)} to show. Choose from {listed(map(quoted, available), 20)}."
        else:
            cause = f"there is no column {quoted(name)} to show. Add it to the cases or the outputs."
        unknown[name] = Misfit("show", "Columns that raters see", cause)
    return unknown


def hidden_columns(study: Study, runs: Iterable[Run]) -> list[str]:
    """Those that raters see neither in a pane nor as questions, and that have no other use."""
    seen = [*study.blind_settings.shown, *study.rubric.reads_case, *filter(None, [study.route_by])]
    return [name for name in available_columns(study.suite, runs) if not is_among(name, seen)]


def hiding_note(columns: Sequence[str], *, on_page: bool = False) -> list[str]:
    if not columns:
        return []
    one, example = len(columns) == 1, next(filter(is_for_raters, columns), columns[0])
    way = "tick it in the settings" if on_page else f"name it under show, as in show: [{example}]"
    return [
        f"Raters will not see the {'column' if one else 'columns'} {listed(map(quoted, columns), 20)}. "
        f"To put {'it' if one else 'one'} beside the output, {way}."
    ]


def _same(a: Cell, b: Cell) -> bool:
    return a == b or (isinstance(a, str) and isinstance(b, str) and a.split() == b.split())


class ShownCells:
    """The cells of the shown columns. One that differs between any case's outputs is the output's in every case."""

    def __init__(self, shown: Sequence[ShownColumn], suite: Suite, runs: Sequence[Run]) -> None:
        self.shown = shown
        self.of_case: dict[str, list[Cell]] = {}
        self.of_output: dict[int, list[Cell]] = {}
        self.differing: dict[str, str] = {}
        """Each column that belongs to the output, with a case in which it differs."""
        if not shown:
            return
        for case_id, extra, rich, *details in suite.cases.values_list(
            "case_id", "extra", "columns", *DETAILS
        ):
            cells = dict(zip(DETAILS, details, strict=True)) | extra | (rich or {})
            self.of_case[case_id] = [column.cell_in(cells) for column in shown]
        if any(map(output_columns, runs)):
            self._read_outputs(runs)

    def _read_outputs(self, runs: Sequence[Run]) -> None:
        firsts: dict[str, list[Cell]] = {}
        for pk, case_id, cells in (row for run in runs for row in unpacked_columns(run)):
            own = [
                c.cell_in(cells) or cell for c, cell in zip(self.shown, self.of_case[case_id], strict=True)
            ]
            self.of_output[pk], first = own, firsts.setdefault(case_id, own)
            for column, cell, other in zip(self.shown, own, first, strict=True):
                if column.column not in self.differing and not _same(cell, other):
                    self.differing[column.column] = case_id
        # The case's own cell, where it says the same. An output's has the blanks of the first system that answered.
        for case_id, first in firsts.items():
            pairs = zip(self.of_case[case_id], first, strict=True)
            self.of_case[case_id] = [given if _same(given, cell) else cell for given, cell in pairs]

    @property
    def of_cases(self) -> bool:
        """Whether any column belongs to the case."""
        return len(self.differing) < len(self.shown)

    @property
    def own(self) -> list[ShownColumn]:
        """The columns that belong to the output, in the order of its panes."""
        return [column for column in self.shown if column.column in self.differing]

    def written(self, output: int, panes: Iterable[StoredPane]) -> Columns:
        """The cells from which an output's own panes were made."""
        cells = dict(
            zip((entry.column for entry in self.shown), self.of_output.get(output, ()), strict=False)
        )
        return {pane["name"]: cells.get(pane["name"], "") for pane in panes}

    def _panes(
        self, cells: Sequence[Cell], own: bool, clean: Callable[[str], str]
    ) -> list[StoredPane] | None:
        pairs = zip(self.shown, cells, strict=True)
        return (
            stored_panes(c.pane(cell, clean) for c, cell in pairs if (c.column in self.differing) == own)
            or None
        )

    def case_panes(self, case_id: str) -> list[StoredPane] | None:
        return self._panes(self.of_case[case_id], False, str) if self.shown else None

    def output_panes(self, output: int, clean: Callable[[str], str]) -> list[StoredPane] | None:
        return (
            self._panes(self.of_output.get(output) or [""] * len(self.shown), True, clean)
            if self.differing
            else None
        )
