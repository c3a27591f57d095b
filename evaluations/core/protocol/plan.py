"""Who rates what, in which order.

The seed decides all that is not secret: which seat rates which cases, and their order. The secret decides the
ids, which output takes which of a case's places, and on which side it stands.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from heapq import heappop, heappush
from itertools import chain, groupby, islice
from operator import attrgetter

from ..canonical import Keyed
from .designs import Cases, Design, Tasks, Units, has_trials
from .routing import Routing
from .settings import BlindSettings
from .stopping import committed_order, first_cases, first_looks
from .units import PlannedUnit, Task, is_even, rotated, seat_name

# A seat finishes a block of cases before it starts the next, so that a quitter leaves few cases half done.
BLOCK = 8
FORMATS = (1, 2)
"""Of a plan. 2 balances sides within each pair, keeps uneven cases apart, lets no order recur, and takes linear time.

1 is kept to verify older bundles.
"""
# Each place but a case's first goes to the best of this many units. To weigh them all takes quadratic time.
CHOICE = 32


@dataclass(frozen=True)
class Plan:
    units: Units
    orders: dict[str, list[Task]]
    """Each seat's queue."""
    looks: Mapping[str, int] = field(default_factory=dict)
    """Where the study may stop early: the first look of each case."""


def commitment(secret: Keyed, plan_document: Mapping[str, object] | bytes) -> str:
    """The document may be given as its canonical JSON."""
    return secret("commit/v1", plan_document)


def format_for(cases: Cases, design: Design) -> int:
    """The lowest format that gives today's plan, so that a verifier of that format can still derive it."""
    first, *others = {frozenset(slots) for slots in cases.values()}
    units, systems = design.count([*first]), {slot.system for slot in first}
    has_rounds = units > 2 and len(cases) >= len(systems)
    uneven = others or not is_even(first)
    return 2 if uneven or len(first) > len(systems) or units > CHOICE or has_rounds else design.format


def make_plan(
    cases: Cases,
    design: Design,
    *,
    secret: Keyed,
    seed: int,
    seats: int,
    ratings: int,
    overlap: int = 0,
    checks: int = 0,
    looks: bool = False,
    crowd: bool = False,
    routing: Routing | None = None,
    format: int = FORMATS[-1],
) -> Plan:
    if routing:
        design = replace(design, groups=routing.groups)
    units = design.cut(cases, secret, format)
    places = _Places(design, secret, cases, units, format)
    dealt = deal(units, seed=seed, seats=seats, ratings=ratings, overlap=overlap, routing=routing)
    first = first_looks(units, seed) if looks else {}
    if looks and crowd:
        dealt = in_waves(dealt, first, seed)
    # Places and sides are balanced over the whole plan. To do it for each look would give a rater more equations.
    tasks = {seat: places.fill(seat, {c: units[c] for c in own}) for seat, own in dealt.items()}
    if format > 1 and routing:
        _balance_each_group(design, tasks, units, secret)
    elif format > 1:
        design.balance(tasks, units, secret)
    orders = {seat: queued(seed, seat, own, design.checks(checks), first) for seat, own in tasks.items()}
    return Plan(units, orders, first)


def _balance_each_group(design: Design, tasks: Tasks, units: Units, secret: Keyed) -> None:
    """Each under a key of its own. Under one, groups of the same size would put the same system first."""
    groups: dict[str, dict[str, dict[str, list[Task]]]] = defaultdict(lambda: defaultdict(dict))
    for seat, own in tasks.items():
        for case in own:
            groups[design.groups[case]][seat][case] = own[case]
    for tag, seats in groups.items():
        cases = {case: units[case] for own in seats.values() for case in own}
        design.balance(seats, cases, Keyed(bytes.fromhex(secret("group/v1", tag))))


def ratings_planned(units: Mapping[str, int], settings: BlindSettings) -> int:
    """From each case's number of units, without the attention checks."""
    again = first_cases(units, settings.seed, settings.overlap)
    return sum(units.values()) * settings.ratings_per_output + sum(map(units.__getitem__, again))


def deal(
    case_ids: Iterable[str],
    *,
    seed: int,
    seats: int,
    ratings: int,
    overlap: int = 0,
    routing: Routing | None = None,
) -> dict[str, list[str]]:
    """Give each case to `ratings` different seats, from one shuffled deck of seats after another.

    The first `overlap` cases go to one seat more. They come first, so that a study which stops early has them.
    With `routing`, each group has decks of its own, of the seats that have its tag.
    """
    seeded = Keyed.from_seed(seed)
    dealt: dict[str, list[str]] = {seat_name(number): [] for number in range(1, seats + 1)}
    decks: dict[str, list[str]] = defaultdict(list)
    for index, case in enumerate(committed_order(case_ids, seed)):
        size, tag = ratings + (index < overlap), routing.groups[case] if routing else ""
        hand, decks[tag] = decks[tag][:size], decks[tag][size:]
        if len(hand) < size:
            able = routing.seats_with(tag) if routing else dealt
            fresh = seeded.shuffled(able, "seats/v1", index) if len(able) > size else list(able)
            hand += (drawn := [seat for seat in fresh if seat not in hand][: size - len(hand)])
            decks[tag] = [seat for seat in fresh if seat not in drawn]
        for seat in hand:
            dealt[seat].append(case)
    return dealt


def in_waves(dealt: Mapping[str, Sequence[str]], looks: Mapping[str, int], seed: int) -> dict[str, list[str]]:
    """The same loads, with the first looks' cases on the first seats.

    A crowd takes its seats one after another. If each had cases of the first look, that would wait for them all.
    """
    seeded, raters = Keyed.from_seed(seed), Counter(chain.from_iterable(dealt.values()))
    later, most = deque(dealt), max(map(len, dealt.values()))
    redealt: dict[str, list[str]] = {seat: [] for seat in dealt}
    seated: list[tuple[int, str, str]] = []  # The seat with the most room comes first.
    room, left = 0, len(looks)

    def seat_with_room(seat: str) -> int:
        if free := len(dealt[seat]) - len(redealt[seat]):
            heappush(seated, (-free, seeded("wave/v1", seat, free), seat))
        return free

    for _, of_look in groupby(looks, looks.__getitem__):
        cases = list(of_look)
        room -= sum(raters[case] for case in cases)
        for case in cases:
            # Near the end every seat takes part, or the last could not be filled.
            while later and (room < 0 or len(seated) < raters[case] or left <= most):
                room += seat_with_room(later.popleft())
            for *_, seat in [heappop(seated) for _ in range(raters[case])]:
                redealt[seat].append(case)
                seat_with_room(seat)
            left -= 1
    return redealt


def queued(
    seed: int,
    seat: str,
    tasks: Mapping[str, Sequence[Task]],
    checks: Sequence[Task],
    looks: Mapping[str, int],
) -> list[Task]:
    """A seat's order: one look's cases before the next's. Checks go to the first looks, since a later one may not come."""
    if not (looks and tasks):
        return spread(seed, seat, tasks, checks)
    by_look = groupby(sorted(tasks, key=looks.__getitem__), looks.__getitem__)
    shares = [{case: tasks[case] for case in cases} for _, cases in by_look]
    return [
        task for n, share in enumerate(shares) for task in spread(seed, seat, share, checks[n :: len(shares)])
    ]


def spread(
    seed: int, seat: str, tasks: Mapping[str, Sequence[Task]], checks: Sequence[Task] = ()
) -> list[Task]:
    """Interleave the cases' tasks, keeping each case's own order and holding its tasks apart."""
    seeded = Keyed.from_seed(seed)
    cases = seeded.shuffled(tasks, "order/v1", seat)
    blocks = max(1, len(cases) // BLOCK)
    order: list[Task] = []
    round_of = cache(partial(seeded.shuffler, "round/v1", seat))
    for number in range(blocks):
        block = cases[number * len(cases) // blocks : (number + 1) * len(cases) // blocks]
        for place in range(max((len(tasks[case]) for case in block), default=0)):
            # Shuffling each half apart varies the rounds, yet leaves half a block between a case's tasks.
            for half in (block[: len(block) // 2], block[len(block) // 2 :]):
                turn = round_of(place)(half) if place else half
                order += [tasks[case][place] for case in turn if place < len(tasks[case])]
    for check in checks if order else ():
        order.insert(1 + int(seeded("check/v1", seat, check.unit), 16) % len(order), check)
    return order


def turned(tasks: Sequence[Task]) -> list[Task]:
    """A case's tasks for one more rater: another comes first, and so does another item of each."""
    return [Task(task.unit, rotated(task.order)) for task in (*tasks[1:], *tasks[:1])]


def _kinds(cases: Cases, units: Units, groups: Mapping[str, str], format: int) -> dict[str, int]:
    """For each unit, a number that it shares with those that count as the same when places are dealt.

    To give a system with fewer outputs as many early places as the others would show a rater which are its. So
    cases that have the same outputs are balanced among themselves, and by output where trials are uneven.
    So are the cases of one tag.
    """
    numbers: dict[object, int] = {}
    kinds = {}
    for case, of_case in units.items():
        outputs = frozenset(cases[case] if format > 1 else ())
        group, even = numbers.setdefault((groups.get(case), outputs), len(numbers)), is_even(outputs)
        for unit in of_case:
            kind = frozenset(slot.system if even else slot for slot in unit.slots)
            kinds[unit.key] = numbers.setdefault((group, kind), len(numbers))
    return kinds


class _Places:
    """Orders each case's units so that every system takes each balanced place, and each side, equally often."""

    def __init__(self, design: Design, secret: Keyed, cases: Cases, units: Units, format: int) -> None:
        self.design, self.secret = design, secret
        self.choice = None if format == 1 else CHOICE if design.balances_every_place(cases) else 1
        self.redraws = format > 1 and has_trials(cases)
        self.overall: dict[object, int] = defaultdict(int)
        self.kinds, self.format = _kinds(cases, units, design.groups, format), format
        self.task = cache(Task)
        """One object for all the raters of a unit."""

    def _in_whole_rounds(self, cases: Iterable[str], units: Mapping[str, Sequence[PlannedUnit]]) -> set[str]:
        """In a round each kind comes first once, so only the cases that are left over need even out the study.

        If the study's counts broke every tie, what earlier seats left over would give each round the same orders, and
        one recognised output would tell whose the others are. Two units have no order beyond which comes first.
        """
        alike = defaultdict(list)
        for case in cases if self.format > 1 else ():
            if len(units[case]) > 2:
                alike[frozenset(self.kinds[unit.key] for unit in units[case])].append(case)
        return {case for kinds, own in alike.items() for case in own[: len(own) - len(own) % len(kinds)]}

    def fill(self, seat: str, units: Mapping[str, Sequence[PlannedUnit]]) -> dict[str, list[Task]]:
        own: dict[object, int] = defaultdict(int)
        overall, kinds = self.overall, self.kinds

        def take_rarest(alternatives: Iterable[object]) -> int:
            fewest = None
            for index, each in enumerate(alternatives):
                uses = own[each], overall[each] if left_over else 0
                if fewest is None or uses < fewest:
                    fewest, chosen, rarest = uses, index, each
                    if uses == (0, 0):
                        break
            own[rarest] += 1
            overall[rarest] += 1
            return chosen

        tasks: dict[str, list[Task]] = {}
        shuffled = self.secret.shuffler("place/v1", seat, name=attrgetter("key"))
        # In an order of the secret's: in the order shown, one recognised output would give away the next.
        cases = self.secret.shuffled(units, "fill/v1", seat)
        in_rounds = self._in_whole_rounds(cases, units)
        for case in cases:
            left_over = case not in in_rounds
            waiting = deque(shuffled(units[case]) if len(units[case]) > 1 else units[case])
            tasks[case] = placed = []
            for place in range(len(waiting)):
                weighed = islice(waiting, self.choice if place else None)
                index = take_rarest([(place, kinds[unit.key]) for unit in weighed])
                unit = waiting[index]
                del waiting[index]
                if index and self.redraws:
                    # Those that were passed over are another system's, which would too often come second.
                    waiting = deque(self.secret.shuffled(waiting, "rest/v1", seat, name=attrgetter("key")))
                placed.append(self.task(unit.key, self.design.order_of(unit, take_rarest)))
        return tasks
