"""The study's lock and its hash-chained protocol log."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from ..compiled import write
from ..core.errors import Conflict, Refused
from ..core.limits import is_printable
from ..core.protocol.chain import event_hash, first_break
from ..core.protocol.events import LogEvent
from ..core.wording import listed
from ..models import Event, Member, Person, Role, Seat, Study
from ..transactions import writing

PRODUCT = "blindeval"
MAX_REASON = 2000
Actor = Person | Seat | Member | None


@contextmanager
def holding(study: Study, *states: str, to: str, also: Iterable[Study] = ()) -> Iterator[None]:
    """Open a transaction in which nobody else changes the study, provided that it is in one of `states`.

    `to` ends the refusal's sentence, as in "to be closed". `also` are other studies that it will change.
    """
    with writing():
        if also:
            lock_in_order([study, *also])
        # Reading the state instead would let PostgreSQL accept a rating after close.
        among = ", ".join(["%s"] * len(states))
        sql = f"UPDATE evaluations_study SET seq = seq + 1 WHERE id = %s AND state IN ({among})"
        if not write(sql, study.pk, *map(str, states)):
            state = Study.objects.filter(pk=study.pk).values_list("state", flat=True).first() or "deleted"
            wanted = listed(states, last="or")
            raise Conflict(f'Study "{study.slug}" is in the state {state}. It must be in {wanted} to {to}.')
        yield


def lock_in_order(studies: Iterable[Study]) -> None:
    """On PostgreSQL, two steps that each took their own study's lock first would wait for each other."""
    rows = Study.objects.filter(pk__in=[study.pk for study in studies]).order_by("pk")
    list(rows.select_for_update(no_key=True).values_list("pk"))


def move(study: Study, state: str) -> None:
    study.state = state
    study.save(update_fields=["state"])


def record(study: Study, happened: LogEvent, *, by: Actor) -> Event:
    """Append to the log, inside `holding`."""
    last = study.events.last()
    event = Event(
        study=study,
        number=last.number + 1 if last else 1,
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        kind=happened.kind,
        actor=_pseudonym(study, by),
        data=happened.as_json(),
        previous=last.hash if last else "",
    )
    event.hash = event_hash(event.as_json())
    event.save()
    return event


def _pseudonym(study: Study, actor: Actor) -> str:
    if isinstance(actor, Person):
        roles = {member.role: member for member in study.members.filter(person=actor)}
        actor = next((roles[role] for role in Role if role in roles), None)
    return actor.pseudonym if actor else PRODUCT


def written_reason(text: str, needed_for: str = "") -> str:
    """A reason as it goes into the log. With `needed_for`, it may not be empty."""
    text = text.strip()
    if needed_for and not text:
        raise Refused(f"Give a reason for {needed_for}. It goes into the protocol log.")
    if len(text) > MAX_REASON or not is_printable("".join(text.split())):
        raise Refused(f"A reason takes at most {MAX_REASON:,} printable characters.")
    return text


def broken_at(study: Study) -> int | None:
    return first_break(event.as_json() for event in study.events.all())
