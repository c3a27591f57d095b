"""An unblinded study's cases as a list that can be filtered, and as slices."""

from collections.abc import Sequence
from typing import NamedTuple

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase

from ..analysis.case_choice import CaseFilter, Cases
from ..analysis.results import results_of
from ..core.results.results import Results
from ..core.stats.slices import Slice, slice_name
from ..models import Study, StudyCase
from ..presenters import cases_download
from .access import coordinating, paged
from .outcome_rows import distinct_rows
from .plots import Axis
from .reading import Reader, reading

OFFERED_VALUES = 50
MOST_SYSTEMS_SHOWN = 6


class Row(NamedTuple):
    case: StudyCase
    difference: float | None
    means: list[float | None]
    disputed: bool
    commented: bool


def asked_cases(request: HttpRequest, study: Study, results: Results) -> tuple[Cases, list[str]]:
    """As the address has them. What the study lacks is left out, and told."""
    given = request.GET.dict()
    asked = CaseFilter(
        **{name: given.get(name, "") for name in ("system", "question", "answer", "where", "search")},
        disagreement=bool(given.get("disagreement")),
        comments=bool(given.get("comments")),
        order="best" if given.get("order") == "best" else "id" if given.get("order") == "id" else "worst",
    )
    cases = Cases(study, results, asked)
    # The form sends the last question's answer along with another question.
    return cases, [problem for name, problem in cases.drop_unknown().items() if name != "answer"]


def case_rows(cases: Cases, numbers: Sequence[int], systems: Sequence[str] = ()) -> list[Row]:
    rows, means = cases.index.rows, cases.values.means
    stored = StudyCase.objects.select_related("case").in_bulk([rows[number] for number in numbers])
    disputed, commented = set(cases.values.disputed), set(cases.index.commented)
    return [
        Row(
            stored[rows[number]],
            cases.differences.get(number),
            [means[system][number] if system in means else None for system in systems],
            number in disputed,
            number in commented,
        )
        for number in numbers
    ]


def _choices(cases: Cases, problems: list[str]) -> dict[str, object]:
    """What both pages' forms offer."""
    rows = distinct_rows(cases.study.rubric, cases.results.primary)
    questions = {key: row.outcome.name for key, row in rows.items()}
    questions.setdefault(cases.outcome.key, cases.outcome.name)
    return {
        "cases": cases,
        "problems": problems,
        "question": questions[cases.outcome.key],
        "questions": list(questions.items()),
    }


@reading
def case_list(request: HttpRequest, reader: Reader, results: Results) -> HttpResponse:
    cases, problems = asked_cases(request, reader.study, results)
    page = paged(request, cases.numbers)
    systems = [cases.system, *(name for name in cases.systems if name != cases.system)]
    if len(systems) > MOST_SYSTEMS_SHOWN:
        systems = [cases.system, *cases.others(cases.system)][:MOST_SYSTEMS_SHOWN]
    columns = {
        name: [
            (slice_name(name, value), value)
            for place, value in enumerate(column)
            if place < OFFERED_VALUES or slice_name(name, value) == cases.asked.where
        ]
        for name, column in cases.index.columns.items()
    }
    context = {"page": page, "rows": case_rows(cases, list(page), systems), "systems": systems}
    return reader.page(
        request,
        "results/cases.html",
        _choices(cases, problems)
        | context
        | {"columns": list(columns.items()), "answers": list(cases.values.answers)},
    )


@reading
def slice_list(request: HttpRequest, reader: Reader, results: Results) -> HttpResponse:
    cases, problems = asked_cases(request, reader.study, results)
    every = cases.slices()
    columns = list(cases.index.columns)
    column = request.GET.get("by", "")
    shown: list[Slice] = [each for each in every if each.column == column or column not in columns]
    page = paged(request, shown)
    axis = Axis.around(each.difference for each in page).facing("higher" if cases.sign > 0 else "lower")
    context = {"page": page, "columns": columns, "column": column, "axis": axis}
    return reader.page(request, "results/slices.html", _choices(cases, problems) | context)


@coordinating
def download(request: HttpRequest, study: Study) -> HttpResponseBase:
    """It has every column, also those that no page shows."""
    if not study.is_unblinded:
        raise Http404
    return cases_download(asked_cases(request, study, results_of(study))[0])
