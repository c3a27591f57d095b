"""Who coordinates, adjudicates and views a study. Until it is unblinded, its coordinators coordinate its copies too."""

from django.db.models import QuerySet

from ..core.errors import Refused
from ..core.protocol import events
from ..core.wording import listed
from ..models import BLIND, Member, Person, Role, State, Study
from .log import holding, record
from .seats import revoke


def coordinated_study(person: Person, slug: str, *roles: str) -> Study:
    """Or one in which they have one of the `roles`."""
    study = Study.objects.visible_to(person, *roles).filter(slug=slug).first() if slug.isprintable() else None
    if study is None:
        raise Refused(f'{person} coordinates no study "{slug}". `blindeval study list` shows the studies.')
    return study


def enrol(study: Study, person: Person, role: str) -> Member:
    """Inside `holding`. Callers check exposure, which only the app that knows the systems can."""
    pseudonym = f"{role[0]}{study.members.filter(role=role).count() + 1}"
    return study.members.update_or_create(
        person=person, role=role, defaults={"active": True}, create_defaults={"pseudonym": pseudonym}
    )[0]


def coordinators(study: Study) -> QuerySet[Member]:
    return study.members.filter(role=Role.COORDINATOR, active=True).select_related("person").order_by("pk")


def bound_copies(study: Study) -> list[Study]:
    """Those whose coordinators follow the study's."""
    copies = study.copies.exclude(state=State.UNBLINDED).order_by("pk")
    return [] if study.is_unblinded else list(copies)


def share(copy: Study, person: Person) -> bool:
    """Make a coordinator of its source a coordinator of the copy. Returns whether they are new to it."""
    with holding(copy, *State.values, to="take another coordinator"):
        if coordinators(copy).filter(person=person).exists():
            return False
        member = enrol(copy, person, Role.COORDINATOR)
        record(copy, events.MemberAdded(member=member.pseudonym, role=member.role), by=None)
        return True


def remove_member(study: Study, pseudonym: str, *, by: Person | None) -> None:
    with holding(study, *State.values, to="lose a member"):
        members = study.members.filter(active=True)
        member = next((member for member in members if member.pseudonym == pseudonym), None)
        if member is None:
            known = listed(f"{member.pseudonym} ({member.person})" for member in members.order_by("pk"))
            raise Refused(f'Study "{study.slug}" has no member "{pseudonym}". Choose from {known}.')
        if member.role != Role.COORDINATOR:
            _remove(study, member, by=by)
            return
        sources = study.sources.visible_to(member.person).exclude(state=State.UNBLINDED).order_by("pk")
        if not study.is_unblinded and (binding := [f'"{source}"' for source in sources]):
            raise Refused(f"This study is a copy of {listed(binding)}. Remove {pseudonym} there.")
        _remove(study, member, by=by)
        for copy in bound_copies(study):
            with holding(copy, *State.values, to="lose a member"):
                for same in coordinators(copy).filter(person=member.person):
                    _remove(copy, same, by=None)


def _remove(study: Study, member: Member, *, by: Person | None) -> None:
    if member.role == Role.COORDINATOR and coordinators(study).count() == 1:
        raise Refused("A study needs a coordinator. Add another before you remove this one.")
    study.members.filter(pk=member.pk).update(active=False)
    record(study, events.MemberRemoved(member=member.pseudonym), by=by)
    for seat in study.seats.filter(person=member.person, token_hash__isnull=False, study__state__in=BLIND):
        revoke(study, seat.pseudonym, by=None)
