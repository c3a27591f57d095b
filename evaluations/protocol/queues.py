"""The seats' queues: reading them case by case, adding to them, and taking from them."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from sys import intern

from django.db.models import F

from ..bulk import insert
from ..core.protocol import events
from ..core.protocol.designs import design_for
from ..core.protocol.plan import queued, turned
from ..core.protocol.units import Task
from ..core.stages import PLANNING, STORING, stage
from ..models import (
    OPEN,
    TURNS_A_LOOK,
    Assignment,
    Exclusion,
    Rating,
    Seat,
    Study,
    Unit,
)
from .log import holding
from .seats import take_out
from .snapshots import snapshot

BATCH = 500


@dataclass(slots=True)
class Holding:
    """One seat's assignments on one case, in the plan's order."""

    seat: Seat
    case_key: str
    case_id: str
    look: int
    tag: str | None
    tasks: list[Task] = field(default_factory=list)
    assignments: list[int] = field(default_factory=list)
    rated: int = 0
    counts: bool = True


def _random_keys() -> Iterator[str]:
    """Of twelve bytes. To ask the system for each would take longer than making the rest of its row."""
    while True:
        yield from secrets.token_bytes(12 * 100).hex(" ", 12).split()


def assign(
    queues: Iterable[tuple[Seat, Iterable[Task], int]], units: Mapping[str, int], looks: Mapping[str, int]
) -> None:
    """Give each seat its tasks, in the places after the given one. Both maps are by unit."""
    keys = _random_keys()

    def rows() -> Iterator[tuple[object, ...]]:
        for seat, tasks, after in queues:
            look = 0
            for position, (unit, order) in enumerate(tasks, after + 1):
                look = looks.get(unit, look)  # An attention check goes with the task before it.
                yield next(keys), seat.pk, units[unit], order, position, look * TURNS_A_LOOK + position

    insert(Assignment, ["key", "seat", "unit", "order", "position", "turn"], rows())


@contextmanager
def holding_plan(study: Study, *, to: str) -> Iterator[dict[Seat, list[Holding]]]:
    """As `holding`, with every seat's cases, which are read before raters have to wait.

    `rated` then tells only whether a case is begun. After a stop, the cases beyond it are left out.
    """
    before = snapshot(study, *OPEN, to=to)
    stage(PLANNING)
    plan = {seat: holdings_of(seat) for seat in study.seats.all()}
    stage(STORING)
    with holding(study, *OPEN, to=to):
        if before.amended():
            plan = {seat: holdings_of(seat) for seat in study.seats.all()}
        late = Rating.objects.filter(pk__gt=before.rating, assignment__seat__study=study)
        begun = set(late.values_list("assignment__seat", "assignment__unit__case__key"))
        stop = study.stopped_at
        for seat, holdings in plan.items():
            holdings[:] = up_to(stop, holdings)
            for held in holdings:
                held.rated += (seat.pk, held.case_key) in begun
        yield plan


def up_to(stop: int, holdings: Iterable[Holding]) -> list[Holding]:
    return [held for held in holdings if not stop or held.look <= stop]


def holdings_of(seat: Seat) -> list[Holding]:
    by_case: dict[str, Holding] = {}
    rows = seat.assignments.filter(unit__case__case__isnull=False).order_by("position")
    for pk, unit, order, turn, revision, excluded, key, case_id, tag in rows.values_list(
        *("pk", "unit__key", "order", "turn", "revision", "excluded"),
        *("unit__case__key", "unit__case__case__case_id", "unit__case__tag"),
    ):
        if (held := by_case.get(key)) is None:
            held = Holding(seat, intern(key), intern(case_id), turn // TURNS_A_LOOK, tag, counts=not excluded)
            by_case[key] = held
        held.tasks.append(Task(intern(unit), intern(order)))
        held.assignments.append(pk)
        held.rated += revision > 0
    return sorted(by_case.values(), key=attrgetter("look"))


def holders_by_case(plan: Mapping[Seat, list[Holding]]) -> dict[str, list[Holding]]:
    holders = defaultdict(list)
    for held in chain.from_iterable(plan.values()):
        holders[held.case_key].append(held)
    return holders


def give(study: Study, given: Mapping[Seat, Sequence[Holding]], *, copied: bool = False) -> list[events.Move]:
    """Append cases to seats' queues, each to its look's part, and describe the moves for the log."""
    units, settings = Unit.objects.filter(case__study=study), study.blind_settings
    checks = design_for(study.rubric, settings).checks(len(settings.attention_checks))
    queues, moves = [], []
    for seat, cases in given.items():
        last = seat.last_turn()
        tasks = {h.case_id: turned(h.tasks) if copied else h.tasks for h in cases}
        of_cases = {held.case_id: held.look for held in cases if held.look}
        order = queued(settings.seed, seat.pseudonym, tasks, [] if last else checks, of_cases)
        queues.append((seat, order, last))
        Seat.objects.filter(pk=seat.pk).update(total=F("total") + len(order))
        sources = dict(sorted((held.case_key, held.seat.pseudonym) for held in cases))
        moves.append(events.Move(to=seat.pseudonym, after=last, copied=copied, cases=sources))
    keys = list({task.unit for _, order, _ in queues for task in order})
    # An open link hands on a few cases at a time, while raters wait.
    needed = units.filter(key__in=keys) if len(keys) <= BATCH else units
    with_looks = (held for held in chain.from_iterable(given.values()) if held.look)
    looks = {task.unit: held.look for held in with_looks for task in held.tasks}
    assign(queues, dict(needed.values_list("key", "pk")), looks)
    return moves


def release(cases: Sequence[Holding], why: Exclusion) -> None:
    ids = [pk for held in cases for pk in held.assignments]
    for start in range(0, len(ids), BATCH):
        take_out(Assignment.objects.filter(pk__in=ids[start : start + BATCH]), why)
