"""What in a draft's panes would give a system or an attention check away."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from evaluations.core.content.panes import ShownColumn
from evaluations.core.content.parts import messages_in, plain_text
from evaluations.core.content.stored import identity, loaded_panes, stored
from evaluations.core.errors import Blocker
from evaluations.core.protocol.settings import BlindSettings
from evaluations.core.protocol.units import Slot
from evaluations.core.reading.problems import quoted
from evaluations.core.records import OutputRow
from evaluations.core.rubrics.example import Example
from evaluations.core.tables.answers import UNREAD, has_providers_fields
from evaluations.core.wording import listed

from .material import Material


def pane_rows(material: Material, number: int) -> list[OutputRow]:
    """One of the columns that belong to the output, as if its cells were the outputs."""
    return [
        OutputRow(case_id, slot.system, plain_text(pane.parts), slot.trial, parts=stored(pane.parts))
        for case_id, outputs in material.cases.items()
        for slot, output in outputs.items()
        for pane in loaded_panes((output.panes or [])[number : number + 1])
    ]


def _giveaway(column: ShownColumn, rows: Sequence[OutputRow]) -> str:
    """Where one system always has the same cell, and another mostly has not."""
    cells: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        cells[row.system][identity(row.text, row.parts) if row.text else ""] += 1
    for system, (cell, *others) in sorted(cells.items()):
        several = len({row.case_id for row in rows if row.system == system}) > 1
        if others or all(2 * own[cell] >= own.total() for own in cells.values()) or (cell and not several):
            continue
        lead = f"Raters could pick out {quoted(system)} by the column {quoted(column.column)}, which"
        if cell:
            return f"{lead} is the same in all its outputs, and not in the others'. Do not show that column."
        return (
            f"{lead} it always leaves empty. Do not show that column; or, if it belongs to the case, "
            "fill it in on every row or move it to the cases file."
        )
    return ""


def _unread(material: Material) -> Iterator[str]:
    """The columns of the output whose cells would be shown with a provider's fields."""
    for outputs in material.cases.values() if material.cells.differing else ():
        for output in outputs.values():
            cells = material.cells.written(output.output, output.panes or ())
            for pane in loaded_panes(output.panes):
                cell = cells[pane.name]
                if isinstance(cell, str) and not messages_in(pane.parts) and has_providers_fields(cell):
                    yield pane.name


def giveaways(material: Material, *, by_system: bool = True) -> list[str]:
    """How the outputs' own panes would name their systems. Without `by_system`, it reads no label."""
    compared = material.cells.own if by_system else []
    picked = (_giveaway(own, pane_rows(material, n)) for n, own in enumerate(compared))
    unread = (
        f"The column {quoted(name)} {UNREAD}, or do not show it." for name in sorted(set(_unread(material)))
    )
    return [*filter(None, picked), *unread]


def uneven_case_blockers(material: Material, rated: Mapping[str, Sequence[Slot]]) -> Iterator[Blocker]:
    """Where a case's own pane is empty or not by which systems it lacks, as when only one system's rows fill it in."""
    filled: dict[str, dict[frozenset[str], set[bool]]] = defaultdict(lambda: defaultdict(set))
    for case_id, slots in rated.items() if material.gaps and material.cells.of_cases else ():
        lacked = frozenset(material.systems).difference(slot.system for slot in slots)
        for pane in material.cells.case_panes(case_id) or ():
            filled[pane["name"]][lacked].add(bool(pane["parts"]))
    for name, by_lacked in filled.items():
        uneven = {state for lacked, states in by_lacked.items() if lacked for state in states}
        if len(uneven) > 1 and all(len(states) == 1 for states in by_lacked.values()):
            yield Blocker(
                "show",
                f"Raters could tell which systems a case lacks by whether its column {quoted(name)} is empty. "
                "Fill it in on every row, do not show it, or leave out the cases that lack an output.",
            )


def _lacking(items: Sequence[Example], material: Material) -> Iterator[str]:
    """For each shown column, the items that have no cell in it."""
    cells, numbers = material.cells, defaultdict[str, dict[str, None]](dict)
    for number, item in enumerate(items, 1):
        for pane in item.panes(cells.shown, cells.differing).every():
            if not pane.parts:
                numbers[pane.name][str(number)] = None
    return (
        f"{listed(own)} {'has' if len(own) == 1 else 'have'} no {quoted(name)}"
        for name, own in numbers.items()
    )


def _way_to_add(on_page: bool, tab: str) -> str:
    return f"Add it under {tab}." if on_page else 'Give each item its cells under "columns".'


def pane_blockers(
    material: Material, settings: BlindSettings, on_page: bool, *, by_system: bool = True
) -> list[Blocker]:
    blockers = [Blocker("show", message) for message in giveaways(material, by_system=by_system)]
    if lacking := "; ".join(_lacking(settings.attention_checks, material)):
        message = f"An attention check must look like the other items, but check {lacking}. "
        blockers.append(Blocker("check_columns", message + _way_to_add(on_page, "Attention checks")))
    return blockers


def pane_warnings(material: Material, settings: BlindSettings, on_page: bool) -> list[str]:
    warnings = [
        f"The column {quoted(name)} differs between the outputs of a case, such as {quoted(case_id)}. "
        "So each output is shown with its own, which is cleaned and searched for tells like the output."
        for name, case_id in material.cells.differing.items()
    ]
    if settings.calibration and (lacking := "; ".join(_lacking(settings.calibration.items, material))):
        warnings.append(
            f"Calibration item {lacking}, and so an empty pane. {_way_to_add(on_page, 'Calibration')}"
        )
    return warnings
