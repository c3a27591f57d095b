"""Reopening and abandoning a study, its deadline and its receipt."""

from datetime import date

from django.db.models import Q

from ..core.protocol import events
from ..models import BLIND, Assignment, Exclusion, Person, State, Study
from .log import holding, move, record, written_reason
from .looks import beyond, call_for_look
from .seats import take_out


def receipt(study: Study) -> str:
    """Empty unless the study was closed here."""
    if study.rated_elsewhere:
        return ""
    recorded = study.events.filter(kind=events.AgreementRecorded.kind)
    return recorded.latest("number").hash if study.state in (State.CLOSED, State.UNBLINDED) else ""


def logged_tells(study: Study) -> dict[str, int]:
    """By kind, as far as the log has told them."""
    told = (study.last(events.Unblinded), study.last(events.Launched))
    return next((dict(sorted(event.tells.items())) for event in told if event and event.tells), {})


def reopen(study: Study, *, by: Person, reason: str = "") -> None:
    with holding(study, State.CLOSED, to="be reopened"):
        move(study, State.RATING)
        record(study, events.Reopened(reason=written_reason(reason)), by=by)
        if stop := study.stopped_at:
            _drop_the_rest(study, stop, by)
        elif study.has_looks:
            call_for_look(study)


def _drop_the_rest(study: Study, stop: int, by: Person) -> None:
    """The stop stands. Its cases can be repaired, and no others are added."""
    unrated, checks = (
        Assignment.objects.filter(seat__study=study, revision=0),
        Q(unit__reference__isnull=False),
    )
    rest = unrated.filter(~checks, turn__gte=beyond(stop)).count()
    take_out(unrated.filter(checks | Q(turn__gte=beyond(stop))), Exclusion.WITHDRAWN)
    if rest:
        record(study, events.RestDropped(ratings=rest), by=by)


def move_deadline(study: Study, deadline: date | None) -> None:
    with holding(study, State.DRAFT, *BLIND, to="have its deadline moved"):
        study.deadline = deadline
        study.save(update_fields=["deadline"])


def abandon(study: Study, *, by: Person, reason: str = "") -> None:
    """End a study for good. It is never unblinded."""
    with holding(study, State.DRAFT, *BLIND, to="be abandoned"):
        move(study, State.ABANDONED)
        record(study, events.Abandoned(reason=written_reason(reason)), by=by)
