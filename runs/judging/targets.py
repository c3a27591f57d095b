"""What a judge is set to, a study or a run: whether it can be, and what it is asked there."""

from collections.abc import Iterator
from typing import Any, TypeGuard

from django.db.models import Q, QuerySet

from evaluations.core.errors import Conflict, Refused
from evaluations.core.rubrics.rubric import Rubric
from evaluations.models import Case, Item, State, Study, Unit
from evaluations.suites import unfit_cases

from ..models import Judge, Output, Run
from ..same_texts import outputs_as_criteria
from .access import blind_holders
from .askings import Asking, askings_of
from .drafts import DraftWork, work_on
from .media import refuse_sound


def fits(judge: Judge, study: Study) -> bool:
    """Whether it answers what the raters do. Pairwise questions are named after their file, so names aside."""
    ours, theirs = judge.rubric_version.rubric, study.rubric
    if theirs.pairwise:
        return (ours.asked, ours.examples) == (theirs.asked, theirs.examples)
    return judge.rubric_version.content_hash == study.rubric_version.content_hash


def subjects_of(target: Study | Run) -> QuerySet[Any]:
    """A study's units are what its raters see, cleaned as for them."""
    if isinstance(target, Study):
        units = Unit.objects.filter(case__study=target, case__withdrawn=False, reference__isnull=True)
        return units.select_related("case").prefetch_related("places__item").order_by("pk")
    usable = target.outputs.filter(Q(accepted=True) | (Q(problem="") & ~Q(text="")))
    return usable.select_related("case").defer("trace").order_by("pk")


def _case_of(subject: Unit | Output) -> Case:
    case = subject.case if isinstance(subject, Output) else subject.case.case
    assert case
    return case


def askings_about(subject: Unit | Output, target: Study | Run, rubric: Rubric) -> Iterator[Asking]:
    told = target.settings.get("instructions", "") if isinstance(target, Study) else ""
    rows = [subject] if isinstance(subject, Output) else subject.items
    return askings_of(subject.case, rows, rubric, told, _case_of(subject).extra if rubric.reads_case else {})


def _check_fit(judge: Judge, study: Study) -> None:
    if not fits(judge, study):
        raise Refused(
            f'{judge} answers "{judge.rubric_version}", but the raters of "{study}" answer '
            f'"{study.rubric_version}". Give the judge that rubric on its page, or write `study: {study}` in its file.'
        )


def is_draft(target: Study | Run) -> TypeGuard[Study]:
    return isinstance(target, Study) and target.is_draft


def work_on_draft(judge: Judge, study: Study) -> DraftWork:
    if study.blind_settings.judge_assist:
        _check_fit(judge, study)
    return work_on(study, judge)


def check_target(judge: Judge, target: Study | Run) -> None:
    if isinstance(target, Study):
        if target.state in (State.DRAFT, State.ABANDONED):
            raise Conflict(f'Study "{target}" is in the state {target.state}. Judge one that is launched.')
        _check_fit(judge, target)
        if target.rated_elsewhere and not Item.objects.filter(case__study=target).exclude(text="").exists():
            raise Refused(
                f'Study "{target}" was imported without its outputs, so a judge has nothing to read.'
            )
    elif not judge.rubric_version.rubric.of_each.asked:
        raise Refused(f"{judge} compares pairs or sets, and a run has none. Use it on a study of those.")
    elif target.busy:
        raise Conflict(f"{target} is still generating. Judge it when it has ended.")
    elif copied := outputs_as_criteria(judge.rubric_version.rubric, target.suite, [target]):
        raise Refused(copied)
    elif unfit := unfit_cases(judge.rubric_version.rubric, target.suite):
        raise Refused(unfit)
    refuse_sound(target)
    if not subjects_of(target).exists():
        raise Refused(f"{target} has no usable output to judge.")


def exposes(target: Study | Run) -> TypeGuard[Run]:
    """Hiding the scores is not enough: a judge can be told to fail on one text, and its failures are counted."""
    return isinstance(target, Run) and blind_holders([target]).exists()
