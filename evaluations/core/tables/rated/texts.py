"""The cases and outputs that were rated: from files of their own, or from the columns beside the ratings."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...content.words import same_column
from ...protocol.units import Slot
from ...reading import cells
from ...reading.problems import Problems, quoted
from ...reading.source import Table
from ...records import CaseRow
from ...wording import listed
from ..bookkeeping import is_time_or_place
from ..grid import UNNAMED
from ..layout import EXTRA, IGNORE
from ..names import is_known
from ..study import StudyTables
from .columns import DOMAIN
from .sheets import RatingsFile

Output = tuple[str, Slot]
_OF_AN_EXPORT = ("revision", "flag", "place", "rubric_version", "simulated", "rated_elsewhere")


class Beside:
    """What the rows of the ratings say of their cases and outputs."""

    def __init__(self, files: Sequence[RatingsFile]) -> None:
        self.name, self.first = files[0].table.name, files[0].table
        self.rows: dict[Output, dict[str, str]] = {}
        self.numbers: dict[Output, int] = {}
        self.cases: dict[str, dict[str, str]] = {}
        self.roles: dict[str, dict[str, str]] = {}
        """By file, for the columns that had none."""
        problems = Problems()
        for file in files:
            self._take(file, problems)
        problems.refuse()

    def _take(self, file: RatingsFile, problems: Problems) -> None:
        table, layout = file.table, file.columns.layout
        prompts, domain = layout.positions("prompt"), layout.position(DOMAIN)
        of_cases, of_outputs = _other_columns(file)
        kept = [table.columns[position] for position in (*of_cases, *of_outputs)]
        self.roles[table.name] = dict.fromkeys(layout.free, IGNORE) | dict.fromkeys(kept, EXTRA)
        for index, case_id, slots, texts in dict.fromkeys(
            (s.row, s.case_id, s.slots, s.texts) for s in file.said
        ):
            row, case = table.rows[index], self.cases.setdefault(case_id, {})
            prompt = "\n\n".join(row[i] for i in prompts if row[i].strip())
            if not _agrees(case, "prompt", prompt):
                problems.add(
                    f"{table.place(index)}: case {quoted(case_id)} has another prompt above. Give each its own id."
                )
            try:
                if domain is not None and DOMAIN not in case and row[domain].strip():
                    case[DOMAIN] = cells.name(row[domain], DOMAIN)
                for name, cell in ((table.columns[position], row[position]) for position in of_cases):
                    _agrees(case, name, cells.text(cell, f"{quoted(name)} cell"))
            except cells.BadCell as problem:
                problems.add(f"{table.place(index)}: {problem}")
            for slot, text in zip(slots, texts, strict=True):
                output = self.rows.setdefault((case_id, slot), {})
                self.numbers.setdefault((case_id, slot), table.numbers[index])
                if text is not None and not _agrees(output, "output", row[text]):
                    problems.add(
                        f"{table.place(index)}: {quoted(slot.system)} has another output for case {quoted(case_id)} above. "
                        "Tell the two apart in a system or a trial column."
                    )
                output |= {table.columns[position]: row[position] for position in of_outputs}

    @property
    def has_prompts(self) -> bool:
        return any("prompt" in case for case in self.cases.values())

    @property
    def of_cases(self) -> list[str]:
        """The further columns."""
        return list(
            {name: None for case in self.cases.values() for name in case if name not in ("prompt", DOMAIN)}
        )

    def bare_cases(self) -> list[CaseRow]:
        extra = self.of_cases
        return [
            CaseRow(
                case_id,
                "",
                domain=case.get(DOMAIN, "").strip(),
                extra={name: case.get(name, "") for name in extra},
            )
            for case_id, case in self.cases.items()
        ]

    def outputs_table(self, *, with_cases: bool, ids: dict[str, str]) -> Table:
        """As an outputs file would have them. `ids` renames the cases."""
        rows = [
            {
                "case_id": ids.get(case_id, case_id),
                "system": slot.system,
                "trial": str(slot.trial),
                "output": "",
            }
            | (self.cases[case_id] if with_cases else {})
            | own
            for (case_id, slot), own in self.rows.items()
        ]
        columns = tuple({name: None for row in rows for name in row})
        filled = [tuple(row.get(name, "") for name in columns) for row in rows]
        roles = {name: EXTRA for name in columns if name in self.of_cases}
        numbers = list(self.numbers.values())
        return Table(
            self.name,
            columns,
            filled,
            numbers,
            [],
            self.first.row_word,
            roles=roles,
            folder=self.first.folder,
        )


def _agrees(known: dict[str, str], name: str, cell: str) -> bool:
    """A later row may leave the cell empty."""
    return (
        not cell.strip() or (first := known.setdefault(name, cell)) == cell or first.split() == cell.split()
    )


def _other_columns(file: RatingsFile) -> tuple[list[int], list[int]]:
    """Those to keep with each case, and with each output. One that follows the rater describes a person."""
    table, layout = file.table, file.columns.layout
    rows = list({said.row: said for said in file.said}.values())
    single = len({(said.row, said.case_id, said.slots) for said in file.said}) == len(rows)
    of_cases, of_outputs = [], []
    for position, column in enumerate(table.columns):
        role = layout.roles.get(column)
        passed_over = column.startswith("_") or column in _OF_AN_EXPORT or UNNAMED.fullmatch(column)
        if role != EXTRA and (role or passed_over or table.questions or is_time_or_place(column)):
            continue
        own = [table.rows[said.row][position] for said in rows]
        if any(same_column(column, name) for name in ("case_id", "prompt", "system", "output", "trial")):
            continue
        if role != EXTRA and not table.tool and _follows(own, (said.rater for said in rows)):
            continue
        if _follows(own, (said.case_id for said in rows)):
            of_cases.append(position)
        elif single and not is_known(column) and _follows(own, ((s.case_id, s.slots) for s in rows)):
            of_outputs += [position] if layout.kind == "ratings" else []
    return of_cases, of_outputs


def _follows(own: Sequence[str], groups: Iterator[object]) -> bool:
    seen: dict[object, str] = {}
    return all(seen.setdefault(g, cell) == cell for cell, g in zip(own, groups, strict=True) if cell.strip())


def case_ids(files: Sequence[RatingsFile], beside: Beside, cases: Sequence[CaseRow] | None) -> dict[str, str]:
    """For the cases that the ratings call otherwise: the id that their prompt has among `cases`, or else a number."""
    if cases is None:
        by_prompt = (file for file in files if not file.columns.layout.has("case_id", "case"))
        named = dict.fromkeys(said.case_id for file in by_prompt for said in file.said)
        return {name: f"TC-{number:03}" for number, name in enumerate(named, 1)}
    prompts = Counter(" ".join(case.prompt.split()) for case in cases)
    ids = {prompt: case.case_id for case in cases if prompts[prompt := " ".join(case.prompt.split())] == 1}
    known = {case.case_id for case in cases}
    asked = ((name, " ".join(case.get("prompt", "").split())) for name, case in beside.cases.items())
    return {name: ids[prompt] for name, prompt in asked if name not in known and prompt and prompt in ids}


def check_rated(tables: StudyTables, files: Sequence[RatingsFile], ids: dict[str, str]) -> None:
    """Refuses ratings of what the files lack."""
    known = {(row.case_id, Slot(row.system, row.trial)) for row in tables.outputs}
    systems, problems = {row.system for row in tables.outputs}, Problems()
    for file in files:
        for said in file.said:
            for output in ((ids.get(said.case_id, said.case_id), slot) for slot in said.slots):
                if output not in known:
                    known.add(output)
                    problems.add(f"{file.table.place(said.row)}: {_lacking(output, systems)}")
    problems.refuse()


def _lacking(output: Output, systems: set[str]) -> str:
    case_id, (system, trial) = output
    if system not in systems:
        names = listed(map(quoted, sorted(systems)))
        return f"{quoted(system)} is not one of the outputs' systems, {names}. Spell it alike."
    trial_words = f", trial {trial}," if trial > 1 else ""
    return f"there is no output of {quoted(system)}{trial_words} for case {quoted(case_id)}. Add it, or remove the row."
