"""Loading what a rubric's questions need to know of a launched study's units."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from ..compiled import Compiled, given
from ..core.protocol.units import Order, check_key, straight
from ..core.rubrics.rubric import Rubric
from ..core.rubrics.sheet import Sheet
from ..core.rubrics.subject import Subject
from ..models import Place, Study, Unit

CHUNK = 2000


def _rows(units: QuerySet[Unit], reads_case: bool, reads_text: bool) -> QuerySet[Unit, tuple[Any, ...]]:
    """One for each place."""
    read = (["case__case__extra"] if reads_case else []) + (["places__item__text"] if reads_text else [])
    return units.order_by("case", "pk", "places__number").values_list("key", "places__number", *read)


@cache
def _rows_of_one(reads_case: bool, reads_text: bool) -> Compiled[tuple[Any, ...]]:
    return Compiled(lambda: _rows(Unit.objects.filter(pk=given("unit")), reads_case, reads_text))


def _subjects(study: Study, rows: Iterable[tuple[Any, ...]]) -> dict[str, Subject]:
    rubric, subjects = study.rubric, {}
    columns: dict[str, str] = {}
    for key, of_one in groupby(rows, itemgetter(0)):
        places = list(of_one)
        if rubric.reads_case:
            own = rubric.columns_of(_cells_of_check(study, key) if places[0][2] is None else places[0][2])
            columns = columns if own == columns else own  # A case's units share one copy.
        subjects[key] = Subject(tuple(place[-1] if rubric.reads_text else "" for place in places), columns)
    return subjects


def _cells_of_check(study: Study, key: str) -> dict[str, str]:
    checks = enumerate(study.blind_settings.attention_checks, 1)
    return next(check.columns for number, check in checks if check_key(number) == key)


def sheet_of(study: Study, unit: int, order: Order = "") -> Sheet:
    """What is asked of one unit: in a rater's order, or else in its own."""
    rubric, order = study.rubric, order or straight(Place.objects.filter(unit=unit).count())
    if not (rubric.reads_text or rubric.reads_case):
        return Sheet(rubric, Subject.counting(len(order)))
    return Sheet(rubric, _subject_of(study, unit).at(*map(int, order)))


def _subject_of(study: Study, unit: int) -> Subject:
    rows = _rows_of_one(bool(study.rubric.reads_case), study.rubric.reads_text)(unit=unit)
    (subject,) = _subjects(study, rows).values()
    return subject


def subjects_of(study: Study, **only: object) -> dict[str, Subject]:
    """By unit, with the outputs in its own order. None, and no query, unless the rubric reads them.

    `only` narrows the units, as `filter` does.
    """
    rubric = study.rubric
    if not rubric.reads_subject:
        return {}
    rows = _rows(Unit.objects.filter(case__study=study, **only), bool(rubric.reads_case), rubric.reads_text)
    return _subjects(study, rows.iterator(CHUNK))


def rubric_about(study: Study, unit: int, order: Order = "") -> Rubric:
    """The study's rubric as it is asked of one unit: in a rater's order, or else in its own."""
    rubric = study.rubric
    if not rubric.reads_subject:
        return rubric
    subject = _subject_of(study, unit)
    return rubric.about(subject.at(*map(int, order)) if order else subject)
