"""The question of which columns raters see, as New study, Replace the files and Settings ask it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evaluations.core.content.panes import Cell, ShownColumn, cell_content, label_for
from evaluations.core.content.parts import plain_text
from evaluations.core.content.words import same_column
from evaluations.core.tables.bookkeeping import is_for_raters
from evaluations.core.tables.study import StudyTables

TICK, HEADING = "show:", "heading:"
SAMPLED_ROWS = 50


class Offer(NamedTuple):
    column: str
    heading: str
    ticked: bool
    sample: str = ""


def answered(fields: Mapping[str, str]) -> list[Offer]:
    """Every offered column sends its heading, ticked or not."""
    columns = (name.removeprefix(HEADING) for name in fields if name.startswith(HEADING))
    return [
        Offer(column, fields[HEADING + column].strip(), bool(fields.get(TICK + column))) for column in columns
    ]


def shown_in(fields: Mapping[str, str]) -> dict[str, str] | None:
    """The setting `show`. None where the form did not ask."""
    given = answered(fields)
    return {offer.column: offer.heading for offer in given if offer.ticked} if given else None


def as_chosen(shown: Sequence[ShownColumn], columns: Iterable[str]) -> list[Offer]:
    """The shown columns in their order, and then the others."""
    others = (name for name in columns if not any(same_column(name, entry.column) for entry in shown))
    return [
        *(Offer(entry.column, entry.label, True) for entry in shown),
        *(Offer(name, label_for(name), False) for name in others),
    ]


def offers(samples: Mapping[str, Cell], earlier: Sequence[Offer] = ()) -> list[Offer]:
    """A column keeps its `earlier` answer. Any other is ticked if raters are likely to need it."""

    def offer(column: str, cell: Cell) -> Offer:
        sample = plain_text(cell_content(cell))[:200]
        # A "source" of a word or two says where the case came from.
        is_origin = (
            same_column(column, "source")
            and 0 < len(sample) < 30
            and len(sample.split()) < 3
            and sample.isascii()
        )
        likely = not isinstance(cell, str) or (is_for_raters(column) and not is_origin)
        known = (each for each in earlier if same_column(each.column, column))
        return next(known, Offer(column, label_for(column), likely))._replace(column=column, sample=sample)

    return [offer(column, cell) for column, cell in samples.items()]


def samples_in(tables: StudyTables) -> dict[str, Cell]:
    """Each column that has no role, with its first cell that holds something."""
    rows = [case.extra | (case.columns or {}) for case in tables.cases[:SAMPLED_ROWS]]
    rows += {output.system: output.columns or {} for output in reversed(tables.outputs)}.values()
    rows += (output.columns or {} for output in tables.outputs[:SAMPLED_ROWS])
    samples: dict[str, Cell] = {}
    for row in rows:
        samples |= {name: cell for name, cell in row.items() if not samples.get(name)}
    return samples
