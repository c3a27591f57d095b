"""Giving people with accounts a part in a study. Whoever has seen the labels needs a written override."""

from evaluations.core.errors import Blocker, Refused, overridden
from evaluations.core.protocol import events
from evaluations.core.wording import listed
from evaluations.models import BLIND, OPEN, Member, Person, Role, Seat, State, Study
from evaluations.protocol.log import holding, record, written_reason
from evaluations.protocol.members import bound_copies, enrol, share
from evaluations.protocol.seats import Invitation, free_seats, hand_out, seats_for

from ..exposure import expose, exposures, log_earlier_exposures, logging_with
from ..same_texts import runs_of


def exposure_blockers(study: Study, person: Person) -> list[Blocker]:
    ways = exposures(person, study)
    message = f"{person} {listed(ways)}, and so may recognise where an output came from."
    return [Blocker("exposed", message, overridable=True)] if ways else []


def _check_exposure(study: Study, person: Person, who: str, *, by: Person, override: str) -> None:
    if any(event.who == who for event in study.every(events.ExposureOverridden)):
        return
    override = written_reason(override)
    if overridden(exposure_blockers(study, person), override):
        record(study, events.ExposureOverridden(who=who, reason=override), by=by)


def add_member(study: Study, person: Person, role: str, *, by: Person, override: str = "") -> Member:
    adjudicator = role == Role.ADJUDICATOR
    states = BLIND if adjudicator else State.values
    with holding(study, *states, to=f"take another {role}", also=logging_with(study, *BLIND)):
        if study.members.filter(person=person, role=role, active=True).exists():
            raise Refused(f"{person} already has the role of {role} here.")
        if adjudicator and study.blind_settings.adjudication is None:
            raise Refused("This study declared no adjudication before its launch.")
        if adjudicator and study.seats.filter(person=person).exists():
            raise Refused(f"{person} rates in this study, and would be ruling on their own ratings.")
        member = enrol(study, person, role)
        record(study, events.MemberAdded(member=member.pseudonym, role=role), by=by)
        if adjudicator:
            _check_exposure(study, person, member.pseudonym, by=by, override=override)
        elif Study.objects.filter(pk=study.pk, state=State.UNBLINDED).exists():
            expose(person, runs_of(study), "saw an unblinded study of them")
        elif role == Role.COORDINATOR:
            shared = [copy for copy in bound_copies(study) if share(copy, person)]
            log_earlier_exposures(person, [study, *shared])
        return member


def _free_seat(study: Study, person: Person, rater: str) -> Seat | None:
    free = free_seats(study)
    if rater:
        return free.filter(pseudonym=rater).first()
    return (
        seats_for(study, [person.username])[0] if free.filter(tags__isnull=False).exists() else free.first()
    )


def take_seat(study: Study, person: Person, *, override: str = "", rater: str = "") -> Invitation:
    """A coordinator rates too. Coming back, they get the same seat. `rater` chooses among the free ones."""
    with holding(study, *OPEN, to="take raters"):
        if study.members.filter(person=person, role=Role.ADJUDICATOR).exists():
            raise Refused(
                "You adjudicate this study and have seen others' answers, so you cannot rate in it."
            )
        seat = study.seats.filter(person=person).first() or _free_seat(study, person, rater)
        if seat and seat.retired:
            raise Refused(
                f"Your work as {seat} was handed on. Another seat could show you the same outputs again."
            )
        if seat is None:
            raise Refused("There is no free seat for you. Add a rater first, or ask somebody else to rate.")
        if seat.person_id is None:
            seat.person, seat.name = person, (seat.tags is not None and seat.name) or person.username
            record(study, events.SeatTaken(rater=seat.pseudonym), by=person)
        _check_exposure(study, person, seat.pseudonym, by=person, override=override)
        return hand_out(seat)
