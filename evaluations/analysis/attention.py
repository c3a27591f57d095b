"""What waits for a coordinator, across all their studies. It takes the same few queries however many there are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max

from ..core.protocol import events
from ..core.wording import counted, listed
from ..models import BLIND, OPEN, Assignment, Event, Person, Seat, State, Study
from .pace import Pace, Schedule, day_in_words, with_start

QUIET = timedelta(days=3)
MOST_NAMED = 4
KINDS = {
    "late": ("study-raters", "See the raters"),
    "invite": ("study", "Get the links"),
    "no_link": ("study-raters", "See the raters"),
    "quiet": ("study-raters", "Remind them"),
    "flags": ("study-flags", "See the flags"),
    "close": ("study", "Go on to close it"),
    "unblind": ("study", "Go on to unblind it"),
    "launch": ("study-setup", "Go on to launch it"),
}
"""The most pressing first, each with the page that deals with it and the words of its link."""


@dataclass(frozen=True)
class Matter:
    study: Study
    kind: str
    message: str

    @property
    def route(self) -> str:
        return KINDS[self.kind][0]

    @property
    def action(self) -> str:
        return KINDS[self.kind][1]


def matters_for(person: Person) -> list[Matter]:
    """A study's stand together, and the study with the most pressing one comes first."""
    own = Study.objects.visible_to(person)
    studies = own.filter(state__in=BLIND) | own.filter(state=State.DRAFT, deadline__isnull=False)
    rated = own.filter(state__in=OPEN).values("pk")
    seats = defaultdict(list)
    for seat, started in with_start(Seat.objects.filter(study__in=rated)):
        seats[seat.study_id].append((seat, started))
    flagged = Assignment.objects.filter(
        seat__study__in=rated, flagged=True, excluded="", unit__reference__isnull=True
    )
    flags = dict(flagged.values_list("seat__study").annotate(Count("pk")))
    asking = [events.Launched.kind, events.Invited.kind, events.LinkReissued.kind]
    asked = dict(
        Event.objects.filter(study__in=rated, kind__in=asking).values_list("study").annotate(Max("at"))
    )
    of_each = [
        list(_matters(Schedule(study, seats[study.pk]), flags.get(study.pk, 0), asked.get(study.pk)))
        for study in studies.order_by("-pk")
    ]
    pressing = sorted(filter(None, of_each), key=lambda matters: list(KINDS).index(matters[0].kind))
    return [matter for matters in pressing for matter in matters]


def _matters(schedule: Schedule, flags: int, last_asked: str | None) -> Iterator[Matter]:
    study = schedule.study
    if study.is_draft and study.deadline:
        yield Matter(study, "launch", f"It is due on {day_in_words(study.deadline)}, and is not launched.")
        return
    if study.state == State.CLOSED:
        yield Matter(study, "unblind", "It is closed, and nobody has seen the result yet.")
        return
    if schedule.late:
        yield Matter(study, "late", schedule.sentence)
    yield from _of_raters(schedule, datetime.fromisoformat(last_asked) if last_asked else schedule.now)
    if flags:
        yield Matter(study, "flags", f"Raters flagged {counted(flags, 'item')} that they could not rate.")
    elif not schedule.working:
        yield Matter(study, "close", "Every rating is in.")


def _of_raters(schedule: Schedule, last_asked: datetime) -> Iterator[Matter]:
    study = schedule.study
    free = [pace for pace in schedule.working if not pace.seat.invited]
    if free and not study.settings.get("crowd"):
        yield Matter(study, "invite", f"{_have(free)} work, and no link yet.")
    elif free and not study.open_link_hash:
        yield Matter(study, "invite", "The crowd has no link yet.")
    # An open link hands a crowd's idle seats on by itself.
    invited = [pace for pace in schedule.working if pace.seat.invited and not pace.seat.from_crowd]
    if revoked := [pace for pace in invited if not pace.seat.token_hash]:
        yield Matter(study, "no_link", f"{_have(revoked)} work left, and a revoked link.")
    quiet = [p for p in invited if p.seat.token_hash and schedule.now - (p.last_seen or last_asked) >= QUIET]
    if quiet:
        yield Matter(study, "quiet", f"{_have(quiet)} rated nothing for {QUIET.days} days or more.")


def _have(paces: Sequence[Pace]) -> str:
    names = listed((pace.seat.name or pace.seat.pseudonym for pace in paces), MOST_NAMED)
    return f"{names} {'has' if len(paces) == 1 else 'have'}"
