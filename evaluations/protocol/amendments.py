"""Logged changes to a running study's plan. Cases move whole, and nobody rates a unit twice.

A moved case keeps the order and sides that the secret gave it, so no amendment needs to know a system.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from heapq import nsmallest
from itertools import chain, groupby, zip_longest
from operator import attrgetter

from django.db.models import Q

from ..core.canonical import Keyed
from ..core.errors import Refused
from ..core.limits import is_storable
from ..core.protocol import events
from ..core.protocol.routing import lacking
from ..core.protocol.units import seat_name
from ..core.wording import counted
from ..models import (
    BLIND,
    OPEN,
    Assignment,
    Exclusion,
    Person,
    Seat,
    State,
    Study,
)
from .lifecycle import reopen
from .log import holding, record, written_reason
from .looks import call_for_look
from .queues import Holding, give, holders_by_case, holding_plan, holdings_of, release, up_to
from .seats import rater_name, seat_named, take_out
from .tags import in_words, known_tags, set_tags

# In one step. It cannot be undone, so a slip of the finger must not plan thousands.
MOST_MORE_RATINGS = 20


def add_rater(study: Study, *, by: Person, name: str = "", tags: Sequence[str] = ()) -> Seat:
    """A new seat takes over cases that others have not begun, until the loads are even in each of its groups."""
    name, tags = rater_name(name), known_tags(study, tags, needed=True)
    with holding_plan(study, to="take another rater") as plan:
        others = {other: plan[other] for other in study.seats.filter(retired=False)}
        seat = _new_seat(study, tags, by, name)
        groups: Sequence[str | None] = tags or [None]
        taken = [held for tag in groups for held in _a_share_of(others, tag)]
        moves = give(study, {seat: taken})
        release(taken, Exclusion.REPLACED)
        record(study, events.RaterAdded(rater=seat.pseudonym, moves=moves), by=by)
        seat.refresh_from_db()
        return seat


def _a_share_of(others: Mapping[Seat, list[Holding]], tag: str | None) -> list[Holding]:
    loads, taken = Counter[Seat](), dict[str, Holding]()
    spare: dict[Seat, list[Holding]] = {}
    for other, holdings in others.items():
        loads[other] = sum(held.counts and held.tag == tag for held in holdings)
        # A rater's first unbegun case may be on their screen, so it stays.
        unbegun = [held for held in holdings if not held.rated][other.invited :]
        spare[other] = _looks_in_turn([held for held in unbegun if held.tag == tag])
    while donors := [o for o in others if spare[o] and loads[o] > len(taken) + 1]:
        donor = max(donors, key=loads.__getitem__)
        held = spare[donor].pop()
        if held.case_key not in taken:
            taken[held.case_key] = held
            loads[donor] -= 1
    return list(taken.values())


def reassign(
    study: Study, rater: str, *, by: Person | None, to: str = "", reason: str = "", split: bool = False
) -> Seat:
    """Hand a rater's unfinished cases to the seat `to`, or to a new one. Their finished cases stay theirs.

    With `split`, each tag's cases get a new seat, and the first is returned.
    """
    with holding(study, *OPEN, to="hand work on"):
        quitter = seat_named(study, rater)
        unfinished = [held for held in holdings_of(quitter) if held.rated < len(held.tasks)]
        if not unfinished and by:
            raise Refused(f"{rater} has no unfinished case to hand on.")
        reason = written_reason(reason)
        return _hand_on(
            study, quitter, unfinished, Exclusion.REPLACED, by=by, to=to, reason=reason, split=split
        )


def exclude_rater(
    study: Study, rater: str, *, by: Person, reason: str, to: str = "", split: bool = False
) -> Seat:
    """Leave a rater's ratings out of the figures, and have all their cases rated afresh. Nothing is deleted."""
    reason = written_reason(reason, "excluding a rater")
    with holding(study, *BLIND, to="exclude a rater"):
        seat = seat_named(study, rater)
        held = [held for held in holdings_of(seat) if held.counts]
        if seat.excluded or not any(h.rated for h in held):
            raise Refused(f"{rater} has no ratings in the figures. To replace a rater, hand their work on.")
        if Study.objects.filter(pk=study.pk, state=State.CLOSED).exists():
            reopen(study, by=by, reason=f"To rate the work of {rater} afresh.")
        Seat.objects.filter(pk=seat.pk).update(excluded=True)
        return _hand_on(study, seat, held, Exclusion.RATER, by=by, to=to, reason=reason, split=split)


def raise_ratings(study: Study, ratings: int, *, by: Person) -> list[Seat]:
    """Have every output rated more often, by seats that have not seen its case. Returns the seats added."""
    with holding_plan(study, to="take more ratings") as plan:
        study.refresh_from_db(fields=["ratings_per_output"])
        now = study.ratings_per_output
        if not now < ratings <= now + MOST_MORE_RATINGS:
            raise Refused(
                f"Each output has {counted(now, 'rating')} planned. Give {now + 1} to {now + MOST_MORE_RATINGS}."
            )
        takers, given = _Takers(study, by), defaultdict[Seat, list[Holding]](list)
        cases = Keyed.from_seed(study.blind_settings.seed).shuffled(
            holders_by_case(plan).values(), "raise/v1", name=lambda h: h[0].case_id
        )
        for holdings in cases:
            counting = [held for held in holdings if held.counts]
            for extra, seat in enumerate(takers.of(holdings, ratings - len(counting) if counting else 0)):
                given[seat].append(counting[-1 - extra % len(counting)])
        moves = give(study, given, copied=True)
        study.ratings_per_output = ratings
        study.save(update_fields=["ratings_per_output"])
        record(study, events.RatingsRaised(ratings_per_output=ratings, moves=moves), by=by)
        return takers.added


def resend_flagged(study: Study, *, by: Person, case_id: str = "", reason: str = "") -> list[Seat]:
    """Give each flagged case, or just the one named, to another rater in its flagger's place. Returns who got one."""
    with holding_plan(study, to="send flagged items out again") as plan:
        flags = Assignment.objects.filter(seat__study=study, flagged=True, excluded="")
        flagged = set(flags.values_list("seat", "unit__case__key"))
        takers, given = _Takers(study, by), defaultdict[Seat, list[Holding]](list)
        for key, holdings in sorted(holders_by_case(plan).items()):
            again = [h for h in holdings if (h.seat.pk, key) in flagged and case_id in ("", h.case_id)]
            for held, seat in zip(again, takers.of(holdings, len(again)), strict=True):
                given[seat].append(held)
        if not given:
            where = f' in the case "{case_id}"' if case_id else ""
            raise Refused(f"No flag{where} stands in a rating's place, so there is nothing to send out.")
        moves = give(study, given)
        release(list(chain.from_iterable(given.values())), Exclusion.REPLACED)
        record(study, events.FlagsResent(moves=moves, reason=written_reason(reason)), by=by)
        return list(study.seats.filter(pseudonym__in=[move.to for move in moves]))


def withdraw_case(study: Study, case_id: str, *, by: Person, reason: str = "") -> None:
    """Take a broken case out of the plan and the figures. Its ratings are kept."""
    with holding(study, *OPEN, to="withdraw a case"):
        live = study.own_cases.filter(withdrawn=False)
        named = Q(case__case_id=case_id) | Q(key=case_id)
        case = live.filter(named).first() if is_storable(case_id) else None
        if case is None:
            raise Refused(f'The study has no case "{case_id}", or it is already withdrawn.')
        if live.count() == 1:
            raise Refused("This is the study's last case. Abandon the study instead.")
        live.filter(pk=case.pk).update(withdrawn=True)
        take_out(Assignment.objects.filter(unit__case=case), Exclusion.WITHDRAWN)
        record(study, events.CaseWithdrawn(case=case.key, reason=written_reason(reason)), by=by)
        if study.has_looks:
            call_for_look(study)


def _looks_in_turn(holdings: Sequence[Holding]) -> list[Holding]:
    """So that whoever takes them from the end helps with the next look as much as with the last."""
    by_look = [list(of_look)[::-1] for _, of_look in groupby(holdings, attrgetter("look"))]
    return [held for row in zip_longest(*by_look) for held in row if held][::-1]


def _hand_on(
    study: Study,
    seat: Seat,
    cases: list[Holding],
    why: Exclusion,
    *,
    by: Person | None,
    to: str,
    reason: str,
    split: bool,
) -> Seat:
    if split and (to or not study.route_by):
        raise Refused(
            "Work is split by tag into new seats, and only where cases go to raters by tag. Name no rater to take it."
        )
    due = up_to(study.stopped_at, cases)
    tags = sorted({held.tag for held in due if held.tag})
    inherited = seat.tags if study.route_by else []
    if split and tags:
        given = {_new_seat(study, [tag], by): [held for held in due if held.tag == tag] for tag in tags}
    else:
        given = {_successor(study, seat, cases, to, tags) if to else _new_seat(study, inherited, by): due}
    moves = give(study, given)
    Seat.objects.filter(pk=seat.pk).update(retired=True, token_hash=None)
    take_out(seat.assignments.filter(revision=0), why)
    release(cases, why)
    event = events.RaterExcluded if why == Exclusion.RATER else events.Reassigned
    takers = ", ".join(move.to for move in moves)
    record(study, event(rater=seat.pseudonym, to=takers, reason=reason, moves=moves), by=by)
    return study.seats.get(pseudonym=moves[0].to)


def _successor(study: Study, seat: Seat, cases: Sequence[Holding], to: str, tags: Sequence[str]) -> Seat:
    target = seat_named(study, to)
    if target.retired or target == seat:
        raise Refused(f"{to} cannot take this work. Name another rater, or none for a new seat.")
    if lacked := lacking(target.tags, tags):
        raise Refused(
            f"Some of these cases are for raters with {in_words(lacked)}, which {to} lacks. Add it to their "
            "tags, hand the work to a new seat, or split it by tag."
        )
    if shared := {held.case_key for held in cases} & {held.case_key for held in holdings_of(target)}:
        raise Refused(
            f"{to} already has {len(shared)} of these {counted(len(cases), 'case')}, and nobody rates an "
            "output twice. Hand the work to a new seat instead."
        )
    return target


class _Takers:
    """Finds more raters for a case: the least loaded seats that have its tag and have not seen it, then new ones."""

    def __init__(self, study: Study, by: Person) -> None:
        self.study, self.by, self.added = study, by, list[Seat]()
        self.may_get = cache(lambda seat, tag: not lacking(seat.tags, [tag]))
        # A crowd participant has been paid and has gone.
        self.loads = {seat: seat.total for seat in study.seats.filter(retired=False, from_crowd=False)}

    def of(self, holdings: Sequence[Holding], count: int) -> list[Seat]:
        seen, tag = {held.seat for held in holdings}, holdings[0].tag
        able = (seat for seat in self.loads if seat not in seen and (not tag or self.may_get(seat, tag)))
        # The seats stand in the order of their ids, so the first of the least loaded is chosen.
        seats = nsmallest(count, able, key=self.loads.__getitem__)
        new = [_new_seat(self.study, [tag] if tag else [], self.by) for _ in range(count - len(seats))]
        self.added += new
        for seat in seats + new:
            self.loads[seat] = self.loads.get(seat, 0) + max(len(held.tasks) for held in holdings)
        return seats + new


def _new_seat(study: Study, tags: Sequence[str], by: Person | None, name: str = "") -> Seat:
    seat = study.seats.create(
        pseudonym=seat_name(study.seats.count() + 1),
        name=name,
        tags=[] if name else None,
        calibrated=study.blind_settings.calibration is None,
    )
    if tags:
        set_tags(study, seat, tags, by)
    return seat
