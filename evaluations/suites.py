"""Storing cases as immutable, hashed suite versions."""

from collections.abc import Container, Sequence
from dataclasses import fields, replace
from operator import attrgetter
from pathlib import PurePath

from django.db import transaction
from django.db.models import Max
from django.utils.text import slugify

from . import media
from .bulk import insert
from .core.canonical import content_hash
from .core.content.stored import files_in
from .core.protocol import format_v1
from .core.reading.problems import quoted
from .core.records import CaseRow
from .core.rubrics.rubric import Rubric
from .core.wording import listed
from .models import Case, Suite

SHOWN_CASES = 20
_FIELDS = [field.name for field in fields(CaseRow)]
_values = attrgetter(*_FIELDS)


def suite_hash(cases: Sequence[CaseRow]) -> str:
    return content_hash([format_v1.case(case) for case in sorted(cases, key=lambda case: case.case_id)])


@transaction.atomic
def store_suite(file_name: str, cases: Sequence[CaseRow]) -> Suite:
    """The same cases under the same name give the stored version back; changed ones make the next."""
    name = slugify(PurePath(file_name).stem, allow_unicode=True)[:200] or "cases"
    # Unrelated suites are often all called "cases". An earlier version is one that shares a prompt.
    sample = [case.prompt for case in cases[:: len(cases) // 50 + 1]]
    earlier = Suite.objects.filter(name=name, cases__prompt__in=sample)
    latest = earlier.aggregate(latest=Max("version"))["latest"] or 0
    suite, created = Suite.objects.get_or_create(
        name=name, content_hash=suite_hash(cases), defaults={"version": latest + 1}
    )
    if created:
        insert(Case, ["suite", *_FIELDS], ((suite.pk, *_values(case)) for case in cases))
        media.hold(suite, files_in([(c.parts, c.columns) for c in cases if c.parts or c.columns]))
    return suite


def case_row(case: Case) -> CaseRow:
    return replace(CaseRow(*_values(case)), messages=tuple(case.messages))


def unfit_cases(rubric: Rubric, suite: Suite, used: Container[str] | None = None) -> str:
    """Which of the used cases lack what the rubric reads of them, and why. Empty if none does."""
    if not rubric.reads_case:
        return ""
    by_cause: dict[str, list[str]] = {}
    for case_id, extra in suite.cases.values_list("case_id", "extra").iterator():
        for cause in rubric.case_problems(extra) if used is None or case_id in used else ():
            by_cause.setdefault(cause, []).append(quoted(case_id))
    causes = [
        f"Case {ids[0]}: {cause}"
        if len(ids) == 1
        else f"Each of the cases {listed(ids, SHOWN_CASES)}: {cause}"
        for cause, ids in by_cause.items()
    ]
    reads = f"The rubric reads each case's {listed(map(quoted, rubric.reads_case))} column."
    return " ".join([reads, *causes[:SHOWN_CASES]]) if causes else ""


def cases_of(suite: Suite) -> list[CaseRow]:
    return [case_row(case) for case in suite.cases.all()]
