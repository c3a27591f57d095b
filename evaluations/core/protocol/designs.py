"""A design cuts each case into units, and balances the order in which their items are shown."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import chain, combinations
from typing import ClassVar, Literal

from ..canonical import Keyed
from ..rubrics.rubric import Rubric
from .settings import BlindSettings, DesignName, designs_for
from .sides import Showing, left_systems
from .squares import balanced_orders
from .units import (
    ALONE,
    MOST_ITEMS,
    STRAIGHT,
    SWAPPED,
    Order,
    PlannedUnit,
    Slot,
    Task,
    check_key,
    is_even,
    item_key,
    straight,
)

Cases = Mapping[str, Sequence[Slot]]
Pair = tuple[Slot, Slot]
Units = dict[str, list[PlannedUnit]]
"""By case id."""
Tasks = Mapping[str, Mapping[str, list[Task]]]
"""By seat and case id."""
TakeRarest = Callable[[Iterable[object]], int]
"""Gives the index of the alternative that the seat, and then the study, has had least, and counts it."""


def has_trials(cases: Cases) -> bool:
    """Whether a system has several outputs in some case."""
    return any(len(slots) > len({slot.system for slot in slots}) for slots in cases.values())


@dataclass(frozen=True)
class Design(ABC):
    pairs: Literal["all", "baseline"] | int = "all"
    baseline: str = ""
    check_sizes: tuple[int, ...] = ()
    """How many outputs each attention check has."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """By case id, its tag, where cases go to raters by one."""

    sizes: ClassVar[range]
    """How many items a unit may have."""
    format: ClassVar[int] = 1
    """The format of the plan since which it is dealt as it is today."""

    @abstractmethod
    def usable(self, slots: Sequence[Slot]) -> list[Slot]:
        """Those of a case's outputs that can stand in a unit."""

    @abstractmethod
    def count(self, slots: Sequence[Slot]) -> int:
        """How many units a case has, without making them."""

    @abstractmethod
    def cut(self, cases: Cases, secret: Keyed, format: int = 2) -> Units: ...

    @abstractmethod
    def order_of(self, unit: PlannedUnit, take_rarest: TakeRarest) -> Order: ...

    def balance(self, tasks: Tasks, units: Units, secret: Keyed) -> None:  # noqa: B027
        """Change the tasks' orders, in place, now that every seat has its own."""

    def balances_every_place(self, cases: Cases) -> bool:
        """Of a case's units. If not, only which of them comes first is balanced.

        Not with trials. A rater may see which are alike, and by that pattern find the case that evens this one out.
        """
        return not has_trials(cases)

    def choices(self, slots: Sequence[Slot]) -> int:
        """How many units a case's own are chosen from."""
        return self.count(slots)

    def unlinked(self, cases: Cases) -> list[list[str]]:
        """The groups of systems that could not be compared with each other. Empty when all can be."""
        return []

    def checks(self, count: int) -> list[Task]:
        """An attention check is shown as it was written."""
        sizes = self.check_sizes or [self.sizes[0]] * count
        return [Task(check_key(number), straight(size)) for number, size in enumerate(sizes, 1)]


class OneAtATime(Design):
    sizes = range(1, 2)

    def usable(self, slots: Sequence[Slot]) -> list[Slot]:
        return list(slots)

    def count(self, slots: Sequence[Slot]) -> int:
        return len(slots)

    def cut(self, cases: Cases, secret: Keyed, format: int = 2) -> Units:
        return {
            case: [PlannedUnit(item_key(secret, case, slot), (slot,)) for slot in slots]
            for case, slots in cases.items()
        }

    def order_of(self, unit: PlannedUnit, take_rarest: TakeRarest) -> Order:
        return ALONE


class Pairwise(Design):
    """Trial 1 meets trial 1, and so on: crossing them would multiply the work and add little."""

    sizes, format = range(2, 3), 2

    def usable(self, slots: Sequence[Slot]) -> list[Slot]:
        sizes = Counter(slot.trial for slot in slots)
        led = {slot.trial for slot in slots if self.pairs != "baseline" or slot.system == self.baseline}
        return [slot for slot in slots if sizes[slot.trial] > 1 and slot.trial in led]

    def count(self, slots: Sequence[Slot]) -> int:
        sizes = Counter(slot.trial for slot in self.usable(slots)).values()
        if self.pairs == "baseline":
            return sum(size - 1 for size in sizes)
        every = sum(size * (size - 1) // 2 for size in sizes)
        return every if self.pairs == "all" else min(every, self.pairs)

    def cut(self, cases: Cases, secret: Keyed, format: int = 2) -> Units:
        linked: dict[str, frozenset[str]] = {}
        budgets: dict[object, _Budget] = {}
        chosen = {}
        for case in secret.shuffled(cases, "pairs/v1"):
            pairs = self._candidates(cases[case])
            if isinstance(self.pairs, int):
                # A system that had to catch up with the others would stand in all of a case's pairs.
                outputs = frozenset(self.usable(cases[case]) if format > 1 else ())
                alike = (self.groups.get(case), outputs)
                budget = budgets.setdefault(alike, _Budget(linked, by_trial=not is_even(outputs)))
                pairs = budget.choose(secret.shuffled(pairs, "budget/v1", case), self.pairs)
                if self.pairs >= len({slot.system for slot in outputs}) > 4:
                    budget.trade(pairs, secret.shuffler("trade/v1", case))
            chosen[case] = pairs
        units = {}
        for case, pairs in chosen.items():
            by_key = {"p-" + secret("pair/v1", case, pair)[:16]: pair for pair in pairs}
            units[case] = [
                PlannedUnit(key, tuple(secret.shuffled(by_key[key], "side/v1", key)))
                for key in sorted(by_key)
            ]
        return units

    def _candidates(self, slots: Sequence[Slot]) -> list[Pair]:
        trials = defaultdict(list)
        for slot in sorted(self.usable(slots)):
            trials[slot.trial].append(slot)
        if self.pairs != "baseline":
            return sorted(pair for trial in trials.values() for pair in combinations(trial, 2))
        met = [(slot, Slot(self.baseline, slot.trial)) for slot in chain.from_iterable(trials.values())]
        return sorted((min(pair), max(pair)) for pair in met if pair[0] != pair[1])

    def balances_every_place(self, cases: Cases) -> bool:
        """Not with more pairs of systems than systems. A rater sees which texts recur in a case's pairs, and so would
        have more equations than there are ways to name those texts."""
        systems = {slot.system for slots in cases.values() for slot in slots}
        return (self.pairs == "baseline" or len(systems) <= 3) and super().balances_every_place(cases)

    def choices(self, slots: Sequence[Slot]) -> int:
        return (Pairwise() if isinstance(self.pairs, int) else self).count(slots)

    def order_of(self, unit: PlannedUnit, take_rarest: TakeRarest) -> Order:
        a, b = unit.slots
        return (STRAIGHT, SWAPPED)[take_rarest([(a.system, b.system), (b.system, a.system)])]

    def balance(self, tasks: Tasks, units: Units, secret: Keyed) -> None:
        slots = {unit.key: unit.slots for unit in chain.from_iterable(units.values())}
        places = [(seat, own, n) for seat in tasks for own in tasks[seat].values() for n in range(len(own))]
        places = secret.shuffled(places, "sides/v2", name=lambda p: f"{p[0]} {p[1][p[2]].unit}")
        showings = [
            Showing(seat, own[n].unit, *sorted(slot.system for slot in slots[own[n].unit]))
            for seat, own, n in places
        ]
        for (_, own, n), left in zip(places, left_systems(showings, secret), strict=True):
            unit = own[n].unit
            own[n] = Task(unit, STRAIGHT if slots[unit][0].system == left else SWAPPED)

    def unlinked(self, cases: Cases) -> list[list[str]]:
        groups = linked_groups(self.cut(cases, Keyed(b"")).values())
        return groups if len(groups) > 1 else []


class SideBySide(Design):
    """All of a case's outputs, of every trial, are one unit."""

    sizes, format = range(2, MOST_ITEMS + 1), 2

    def usable(self, slots: Sequence[Slot]) -> list[Slot]:
        return list(slots) if len({slot.system for slot in slots}) > 1 else []

    def count(self, slots: Sequence[Slot]) -> int:
        return int(bool(self.usable(slots)))

    def cut(self, cases: Cases, secret: Keyed, format: int = 2) -> Units:
        keys = {case: "s-" + secret("set/v1", case)[:16] for case in cases}
        return {
            case: [PlannedUnit(key, tuple(secret.shuffled(cases[case], "side/v1", key)))]
            for case, key in keys.items()
        }

    def order_of(self, unit: PlannedUnit, take_rarest: TakeRarest) -> Order:
        return straight(len(unit.slots))

    def balance(self, tasks: Tasks, units: Units, secret: Keyed) -> None:
        """Cases that lack the same outputs are balanced among themselves."""
        cases = {unit.key: case for case, (unit,) in units.items()}
        alike: dict[tuple[Slot, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for seat, own in tasks.items():
            for (unit,) in map(units.__getitem__, own):
                alike[tuple(sorted(unit.slots))][unit.key].append(seat)
        for slots, raters in alike.items():
            trials = len(slots) > len({slot.system for slot in slots})
            for seat, key, row in balanced_orders(raters, len(slots), secret, trials=trials):
                places = units[cases[key]][0].slots
                tasks[seat][cases[key]][0] = Task(key, "".join(str(places.index(slots[n])) for n in row))

    def unlinked(self, cases: Cases) -> list[list[str]]:
        groups = linked_groups([PlannedUnit("", tuple(slots))] for slots in cases.values())
        return groups if len(groups) > 1 else []


DESIGNS: dict[DesignName, type[Design]] = {
    "rubric": OneAtATime,
    "pairwise": Pairwise,
    "side_by_side": SideBySide,
}


def design_for(rubric: Rubric, settings: BlindSettings, baseline: str = "") -> Design:
    sizes = tuple(len(check.contents) for check in settings.attention_checks)
    return DESIGNS[settings.design or designs_for(rubric)[0]](settings.pairs, baseline, sizes)


def linked_groups(cases: Iterable[Sequence[PlannedUnit]]) -> list[list[str]]:
    """The sets of systems that units join, directly or through others. A ranking needs there to be one."""
    groups: list[set[str]] = []
    for met in {frozenset(slot.system for slot in unit.slots) for units in cases for unit in units}:
        joined = set(met).union(*(group for group in groups if group & met))
        groups = [*(group for group in groups if not group & met), joined]
    return sorted(sorted(group) for group in groups)


class _Budget:
    """Picks pairs that link systems not yet linked, and after that those compared least in cases of the same outputs."""

    def __init__(self, linked: dict[str, frozenset[str]], *, by_trial: bool) -> None:
        """`linked` is the whole study's."""
        self.used: Counter[object] = Counter()
        self.linked, self.by_trial = linked, by_trial
        self.last: list[Pair] = []

    def trade(self, pairs: list[Pair], shuffled: Callable[[Iterable[Pair]], list[Pair]]) -> None:
        """Deal again, in place, the pairs that only one of this case and the last has. No count changes.

        A case would otherwise get just those that the last left out. With many texts, a rater finds those two cases
        by which texts meet, and so knows which of their texts share a system.
        """
        last, self.last = self.last, pairs
        shared, dealt = sorted(set(last) & set(pairs)), shuffled(set(last) ^ set(pairs))
        if last:
            last[:], pairs[:] = shared + dealt[::2], shared + dealt[1::2]

    def _counted_as(self, slot: Slot) -> Slot:
        return slot if self.by_trial else Slot(slot.system, 0)

    def _group(self, system: str) -> frozenset[str]:
        return self.linked.get(system) or frozenset([system])

    def _cost(self, a: Slot, b: Slot) -> tuple[bool, int, int]:
        return b.system in self._group(a.system), self.used[a, b], self.used[a] + self.used[b]

    def choose(self, candidates: list[Pair], most: int) -> list[Pair]:
        """Each time the cheapest, and of equals the first."""
        waiting: dict[Pair, deque[int]] = defaultdict(deque)
        for index, (one, other) in enumerate(candidates):
            waiting[self._counted_as(one), self._counted_as(other)].append(index)
        heap = sorted((self._cost(*pair), queue[0], pair) for pair, queue in waiting.items())
        chosen: list[Pair] = []
        while heap and len(chosen) < most:
            cost, _, (a, b) = heappop(heap)
            # Costs only rise, so the top of the heap is the cheapest if its own cost still holds.
            if cost == self._cost(a, b):
                chosen.append(candidates[waiting[a, b].popleft()])
                self.used.update([(a, b), a, b])
                if b.system not in self._group(a.system):
                    group = self._group(a.system) | self._group(b.system)
                    self.linked.update(dict.fromkeys(group, group))
            if waiting[a, b]:
                heappush(heap, (self._cost(a, b), waiting[a, b][0], (a, b)))
        return chosen
