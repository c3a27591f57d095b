"""An unblinded study's figures case by case. They are stored with its results, so that no page reads every rating."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, with_config

from ..core.reading import cells
from ..core.records import WHEN_USED
from ..core.results.case_values import CaseValues
from ..core.results.evidence import Evidence
from ..core.rubrics.scoring import answer_words
from ..core.stats.slices import Column, by_quartile, by_value
from ..models import StoredCases, Study
from . import evidence

Part = TypeVar("Part")
MOST_NUMBERS_APART = 5
MANY_VALUES, LONGEST_VALUE = 50, 100
INDEX, WRITTEN = "the index", "what raters wrote"
"""The other parts go by their outcome's key."""


@with_config(WHEN_USED)
@dataclass(frozen=True)
class CaseIndex:
    ids: list[str]
    """In order. A case's number is its place here."""
    rows: list[int]
    """Of each, the id of its `StudyCase`."""
    columns: dict[str, Column]
    """Those that put cases into groups, and so not free text."""
    commented: list[int]


_INDEX, _VALUES = TypeAdapter(CaseIndex), TypeAdapter(CaseValues)
_WRITTEN = TypeAdapter(dict[int, str], config=WHEN_USED)


def _part(study: Study, name: str, form: TypeAdapter[Part]) -> Part:
    return form.validate_json(StoredCases.objects.values_list("text", flat=True).get(study=study, part=name))


def case_index(study: Study) -> CaseIndex:
    return _part(study, INDEX, _INDEX)


def case_values(study: Study, outcome: str) -> CaseValues:
    return _part(study, outcome, _VALUES)


def written(study: Study) -> dict[int, str]:
    """Each case's comments and written answers, in one letter case."""
    return _part(study, WRITTEN, _WRITTEN)


def case_cells(study: Study, ids: Sequence[str]) -> dict[str, list[str]]:
    """Every column of the cases, with a cell for each of the ids."""
    numbers = {case_id: number for number, case_id in enumerate(ids)}
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * len(ids))
    rows = study.own_cases.values_list("case__case_id", "case__domain", "case__provenance", "case__extra")
    for case_id, domain, provenance, extra in rows.iterator(evidence.CHUNK):
        for name, cell in (("domain", domain), ("provenance", provenance), *sorted(extra.items())):
            if cell:
                columns[name][numbers[case_id]] = cell
    return dict(sorted(columns.items()))


def cut(column: Sequence[str]) -> Column:
    """By its values, or at the quartiles of many numbers."""
    distinct = set(column)
    try:
        number = cells.numbers(distinct, "cell")
        if len({number(cell) for cell in distinct} - {None}) > MOST_NUMBERS_APART:
            return by_quartile([number(cell) for cell in column])
    except cells.BadCell:
        pass
    return by_value(column)


def _groups(column: Column, cases: int) -> bool:
    few = len(column) < cases and len(column) <= max(MANY_VALUES, cases / 2)
    return len(column) > 1 and few and max(map(len, column)) <= LONGEST_VALUE


def _written(study: Study, read: Evidence) -> Iterator[tuple[str, str]]:
    """Each with its case's id."""
    commented = evidence.study_ratings(study).exclude(comment="")
    yield from commented.values_list("assignment__unit__case__case__case_id", "comment").iterator(
        evidence.CHUNK
    )
    rubric = read.ratings.rubric.of_each
    keys = [question.key for question in rubric.asked if not question.outcomes()]
    ratings = read.ratings.of_outputs
    for rating in ratings.standing if keys else ():
        words = answer_words(ratings.rubric_about(rating.unit), rating.answers)
        yield from ((ratings.units[rating.unit].case_id, words[key]) for key in keys if key in words)


def case_parts(study: Study, read: Evidence) -> list[StoredCases]:
    """Unsaved."""
    from ..core.results.tabulating import tabulated  # Loads numpy and scipy.

    rows = dict(sorted(study.own_cases.values_list("case__case_id", "pk")))
    ids, numbers = list(rows), {case_id: number for number, case_id in enumerate(rows)}
    columns = {name: cut(column) for name, column in case_cells(study, ids).items()}
    said: dict[int, str] = defaultdict(str)
    for case_id, text in _written(study, read):
        said[numbers[case_id]] += f"{text.casefold()}\n"
    grouping = {name: column for name, column in columns.items() if _groups(column, len(ids))}
    parts = {key: _VALUES.dump_json(values) for key, values in tabulated(read, numbers)}
    parts[INDEX] = _INDEX.dump_json(CaseIndex(ids, list(rows.values()), grouping, sorted(said)))
    parts[WRITTEN] = _WRITTEN.dump_json(said)
    return [StoredCases(study=study, part=name, text=data.decode()) for name, data in parts.items()]
