"""Seats, and the links that let raters into them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from operator import not_

from django.db import connection
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field

from ..accounts import clean_name, hashed, new_token, public_url
from ..bulk import erase
from ..compiled import Compiled, given, write
from ..core.errors import Refused
from ..core.protocol import events
from ..core.protocol.routing import folded, lacking
from ..core.wording import counted, listed
from ..models import BLIND, OPEN, Assignment, Exclusion, Member, Person, Seat, State, Study
from .log import holding, record


class Invitation(BaseModel):
    model_config = ConfigDict(defer_build=True)
    rater: str
    name: str
    tags: list[str] = Field(default=[], exclude_if=not_, description="Present where the seat has any.")
    url: str
    token: str = Field(description="Shown only once. It is the rater's bearer token too.")


@Compiled
def _holders() -> QuerySet[Seat]:
    """A seat that a coordinator took is theirs only while they are one, and their account is enabled."""
    member = Member.objects.filter(
        study=OuterRef("study"), person=OuterRef("person"), active=True, person__is_active=True
    )
    seats = Seat.objects.select_related("study__rubric_version")
    seats = seats.filter(Q(person=None) | Exists(member), token_hash=given("token_hash"))
    unread = (
        "settings",
        "series",
        "deadline",
        "created_at",
        "rubric_version__definition",
        "rubric_version__created_at",
    )
    return seats.defer("tags", *(f"study__{name}" for name in unread)).order_by()


def seats_held(token: str) -> list[Seat]:
    """One in the study that gave the link out, and one in each of its repeats. The newest comes first."""
    seats = _holders(token_hash=hashed(token))
    return sorted(seats, key=lambda seat: -seat.pk) if len(seats) > 1 else seats


def seat_holder(token: str, slug: str = "") -> Seat | None:
    """In that study, or else in the newest."""
    return next((seat for seat in seats_held(token) if slug in ("", seat.study.slug)), None)


def rater_name(given: str) -> str:
    return clean_name(given, "A rater's name", 200)


def seat_named(study: Study, rater: str) -> Seat:
    seats = {seat.pseudonym: seat for seat in study.seats.all()}
    if rater not in seats:
        raise Refused(f'Study "{study.slug}" has no rater "{rater}". Its raters are {listed(seats)}.')
    return seats[rater]


def rater_names(study: Study) -> dict[str, str]:
    """By pseudonym, of the seats that have one. They are for coordinators alone."""
    return dict(study.seats.exclude(name="").values_list("pseudonym", "name"))


def free_seats(study: Study) -> QuerySet[Seat]:
    return study.seats.filter(invited=False, retired=False, total__gt=0)


def hand_out(seat: Seat) -> Invitation:
    """Inside `holding`: give the seat a new link, which ends the old one."""
    token = new_token()
    seat.token_hash, seat.invited = hashed(token), True
    seat.save(update_fields=["token_hash", "invited", "name", "person", "from_crowd", "active_at"])
    url = public_url("join", token)
    return Invitation(rater=seat.pseudonym, name=seat.name, tags=seat.tags or [], url=url, token=token)


def seats_for(study: Study, names: Sequence[str]) -> list[Seat]:
    """For each name, the free seat that was made for that person, or else the next that is for anyone."""
    names, free = [rater_name(name) for name in names], list(free_seats(study))
    reserved = {folded(seat.name): seat for seat in free if seat.name and seat.tags is not None}
    unclaimed = [seat for seat in free if not seat.name or seat.tags is None]
    strangers = [name for name in names if folded(name) not in reserved]
    if reserved and len(strangers) > len(unclaimed):
        raise Refused(
            f"No free seat is for {listed(strangers)}. Give one of the names "
            f"{listed((seat.name for seat in reserved.values()), 20, 'or')}, or add a rater first."
        )
    if len(names) > len(free):
        raise Refused(
            f"The study has {counted(len(free), 'free seat')} for {counted(len(names), 'name')}. Add a rater first."
        )
    if strangers and len({frozenset(seat.tags or ()) for seat in unclaimed}) > 1:
        raise Refused(
            f"The free seats have different tags, so it matters which goes to {listed(strangers)}. "
            "Give each seat its rater's name first, or get the links without names."
        )
    waiting, seats = iter(unclaimed), []
    for name in names:
        if not (seat := reserved.get(folded(name))):
            seat = next(waiting)
            seat.name = name
        seats.append(seat)
    return list(dict.fromkeys(seats))


def invite(
    study: Study, *, by: Person, names: Sequence[str] = (), most: int | None = None
) -> list[Invitation]:
    """A link for each free seat, or with `names`, for one seat each."""
    with holding(study, *OPEN, to="invite raters"):
        seats = seats_for(study, names) if names else list(free_seats(study)[:most])
        if seats:
            record(study, events.Invited(raters=[seat.pseudonym for seat in seats]), by=by)
        return [hand_out(seat) for seat in seats]


def returning(study: Study) -> QuerySet[Seat]:
    """The seats whose links open its repeats.

    Not a crowd's, which consents to each study, nor those of people with an account, whose exposure is checked.
    """
    return study.seats.filter(token_hash__isnull=False, person=None, from_crowd=False, excluded=False)


def keep_links(study: Study, earlier: Study, *, by: Person) -> None:
    """Inside `holding`: seat the earlier study's raters, by name where the seats have names."""
    waiting, seated = list(returning(earlier)), list[Seat]()
    fits: tuple[Callable[[Seat, Seat], bool], ...] = (
        lambda seat, held: seat.name == held.name if seat.name else seat.pseudonym == held.pseudonym,
        lambda seat, held: not seat.name,
    )
    for fit, seat in product(fits, list(free_seats(study)) if waiting else ()):
        able = (held for held in waiting if seat.name or not lacking(held.tags, seat.tags or ()))
        if not seat.invited and (held := next((held for held in able if fit(seat, held)), None)):
            waiting.remove(held)
            seat.token_hash, seat.name, seat.invited = held.token_hash, held.name, True
            seated.append(seat)
    if seated:
        Seat.objects.bulk_update(seated, ["token_hash", "name", "invited"], batch_size=500)
        record(study, events.LinksKept(raters=sorted(seat.pseudonym for seat in seated)), by=by)


def _same_link(study: Study, rater: str) -> QuerySet[Seat]:
    """The seats in other studies that this rater's link opens."""
    link = study.seats.filter(pseudonym=rater).values("token_hash") if rater.isprintable() else []
    return Seat.objects.filter(token_hash__in=link).exclude(study=study).select_related("study")


def _relink(seats: Iterable[Seat], token_hash: str | None, by: Person | None) -> None:
    """A link ends in every study at once. The new one opens only those that its giver coordinates."""
    for seat in seats:
        theirs = bool(by and Study.objects.visible_to(by).filter(pk=seat.study_id).exists())
        new = token_hash if theirs else None
        with holding(seat.study, *State.values, to="change a link"):
            Seat.objects.filter(pk=seat.pk).update(token_hash=new)
            if Study.objects.filter(pk=seat.study_id, state__in=BLIND).exists():
                event = events.LinkReissued if new else events.LinkRevoked
                record(seat.study, event(rater=seat.pseudonym), by=by if theirs else None)


def reissue(study: Study, rater: str, *, by: Person) -> Invitation:
    with holding(study, *BLIND, to="reissue a link", also=[s.study for s in _same_link(study, rater)]):
        seat = seat_named(study, rater)
        if seat.retired:
            raise Refused(
                f"The work of {rater} was handed on, so there is nothing to open. Add a rater instead."
            )
        if seat.person_id:
            raise Refused(f"{rater} belongs to someone with an account, who opens it from the Raters page.")
        record(study, events.LinkReissued(rater=rater), by=by)
        others, invitation = list(_same_link(study, rater)), hand_out(seat)
        _relink(others, seat.token_hash, by)
        return invitation


def revoke(study: Study, rater: str, *, by: Person | None) -> None:
    with holding(study, *BLIND, to="revoke a link", also=[s.study for s in _same_link(study, rater)]):
        seat = seat_named(study, rater)
        if seat.token_hash is None:
            raise Refused(f"{rater} has no link to revoke.")
        _relink(_same_link(study, rater), None, by)
        Seat.objects.filter(pk=seat.pk).update(token_hash=None)
        record(study, events.LinkRevoked(rater=rater), by=by)


def rename(study: Study, rater: str, name: str) -> None:
    seat = seat_named(study, rater)
    if seat.from_crowd:
        raise Refused(f"{rater} is known by their participant id, which cannot be changed.")
    Seat.objects.filter(pk=seat.pk).update(name=rater_name(name))


def touch(seat: Seat, *, newly_done: int = 0) -> None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    write(
        "UPDATE evaluations_seat SET active_at = %s, done = done + %s WHERE id = %s", now, newly_done, seat.pk
    )
    seat.done += newly_done


def take_out(assignments: QuerySet[Assignment], why: Exclusion) -> None:
    """The unrated go, the rated are left out of the figures, and their seats' counts follow."""
    live = assignments.filter(excluded="").values_list("seat")
    for seat, total, done in live.annotate(Count("pk"), rated=Count("pk", filter=Q(revision__gt=0))):
        Seat.objects.filter(pk=seat).update(total=F("total") - total, done=F("done") - done)
    erase(assignments.filter(revision=0))
    assignments.update(excluded=why)
