"""No case of a plan is another's mirror image. Where a case has a shape, a rater would find its mirror by that."""

import secrets
from collections import Counter, defaultdict
from itertools import combinations, islice, permutations, product
from random import Random

import numpy as np
import pytest

from evaluations.core.canonical import Keyed
from evaluations.core.protocol.designs import OneAtATime, Pairwise, SideBySide
from evaluations.core.protocol.plan import format_for, make_plan
from evaluations.core.protocol.units import Slot, in_order
from evaluations.core.records import OutputRow
from tests.blinding.test_own_screens import screens_of
from tests.builders import make_study
from tests.side_by_side import RANKED, set_study


def opposite_among_twins(orders):
    """For each two cases in which the same places share a system, whether they begin with different systems."""
    alike = defaultdict(list)
    for order in orders:
        alike[tuple(system == order[0] for system in order)].append(order[0])
    return [firsts[0] != firsts[1] for firsts in alike.values() if len(firsts) == 2]


def orders_of(design, systems, trials, cases, secret):
    """One seat's, as each case's units or outputs by their systems."""
    slots = [Slot(system, trial) for system in systems for trial in range(1, trials + 1)]
    plan = make_plan(
        {f"c{n}": slots for n in range(cases)}, design, secret=Keyed(secret), seed=1, seats=2, ratings=2
    )
    units, met = {u.key: (case, u.slots) for case, own in plan.units.items() for u in own}, defaultdict(list)
    for task in plan.orders["r01"]:
        case, shown = units[task.unit]
        names = [slot.system for slot in in_order(shown, task.order)]
        met[case] += [frozenset(names)] if isinstance(design, Pairwise) else names
    return met.values()


def test_a_rater_who_sees_which_trials_are_alike_cannot_name_one_cases_systems_from_anothers(db, monkeypatch):
    monkeypatch.setattr(secrets, "token_bytes", Random(1).randbytes)
    given = [
        OutputRow(f"TC-{case:03d}", system, f"Answer {case} {trial} {system}", trial)
        for case in range(1, 17)
        for system in "ab"
        for trial in range(1, 4)
    ]
    _, (rater, *_) = make_study(cases=16, rows=given, ratings_per_output=2)
    met = defaultdict(list)
    for (text,) in screens_of(rater):
        met[text.split()[1]].append(text[-1])
    assert set(opposite_among_twins(met.values())) == {True, False}


@pytest.mark.parametrize(
    ("design", "systems"),
    [(OneAtATime(), "ab"), (Pairwise("baseline", "a"), "abc")],
    ids=["one at a time", "against the baseline"],
)
def test_two_cases_whose_trials_come_in_one_pattern_are_opposite_only_by_chance(design, systems):
    opposite = [
        each for n in range(15) for each in opposite_among_twins(orders_of(design, systems, 4, 40, b"%d" % n))
    ]
    assert len(opposite) > 80 and 0.35 < sum(opposite) / len(opposite) < 0.65


def pattern(order):
    """Which places share a system."""
    return tuple(map(order.index, order))


@pytest.mark.parametrize("secret", [b"two", b"three"])
def test_screens_with_trials_are_not_the_rows_of_a_square_that_their_patterns_would_find(secret):
    """In a cyclic square, one shift of the places leads from each row to the next, through all eight."""
    seen = set(map(pattern, orders_of(SideBySide(), "abcd", 2, 16, secret)))

    def rows(order, ring):
        following = dict(zip(ring, (*ring[1:], ring[0]), strict=True))
        for _ in range(8):
            yield pattern(order := tuple(order[following[place]] for place in range(8)))

    rings = [(0, *rest) for rest in permutations(range(1, 8))]
    whole = (set(rows(o, ring)) for o in seen for ring in rings if seen.issuperset(islice(rows(o, ring), 2)))
    assert not any(len(square) == 8 and square <= seen for square in whole)


def test_side_by_side_each_system_still_takes_each_place_equally_often_with_trials():
    for place in zip(*orders_of(SideBySide(), "abcd", 2, 16, b"one"), strict=True):
        assert Counter(place) == dict.fromkeys("abcd", 4)


def test_side_by_side_two_screens_of_one_pattern_are_opposite_a_little_more_often_as_the_protocol_admits():
    opposite = [
        each
        for n in range(30)
        for each in opposite_among_twins(orders_of(SideBySide(), "ab", 4, 40, b"%d" % n))
    ]
    assert 0.5 < sum(opposite) / len(opposite) < 0.7


def test_a_plan_with_trials_has_format_2():
    assert format_for({"c": [Slot(system, trial) for system in "ab" for trial in (1, 2)]}, OneAtATime()) == 2


def test_the_pairs_of_a_case_are_not_those_that_another_case_left_out():
    """A rater sees which texts meet. Two shapes that complete each other would match their texts, system by system."""
    systems, cases = range(8), 12
    every, namings = list(combinations(systems, 2)), np.array(list(permutations(systems)))
    bits = np.zeros((8, 8), np.int64)
    for number, (one, other) in enumerate(every):
        bits[one, other] = bits[other, one] = 1 << number

    def shape(pairs):
        return sum(bits[namings[:, one], namings[:, other]] for one, other in pairs).min()

    given = {f"c{n}": [Slot(str(system), 1) for system in systems] for n in range(cases)}
    met = [
        {tuple(sorted(int(slot.system) for slot in unit.slots)) for unit in units}
        for units in Pairwise(14).cut(given, Keyed(b"one")).values()
    ]
    shapes = Counter(map(shape, met))
    assert not any(shapes[shape(set(every) - pairs)] for pairs in met)
    assert Counter(pair for pairs in met for pair in pairs) == dict.fromkeys(every, cases // 2)


def test_a_seats_screens_with_trials_do_not_fall_into_small_squares():
    slots = [Slot(system, trial) for system in "ab" for trial in (1, 2, 3)]
    squared = 0
    for number in range(40):
        cases, secret = {f"c{n}": slots for n in range(12)}, Keyed(b"%d" % number)
        plan = make_plan(cases, SideBySide(), secret=secret, seed=1, seats=2, ratings=2)
        shown = {unit.key: unit.slots for (unit,) in plan.units.values()}
        rows = [in_order(shown[task.unit], task.order) for task in plan.orders["r01"]]
        sixes = combinations(rows, 6)
        squared += any(all(len(set(place)) == 6 for place in zip(*six, strict=True)) for six in sixes)
    assert squared < 10


def places_of(known, order):
    return tuple(map(order.index, known))


def test_two_recognised_outputs_do_not_find_a_screen_that_is_this_ones_mirror_image(db, monkeypatch):
    """As the reference and the anchor of a listening test are recognised."""
    monkeypatch.setattr(secrets, "token_bytes", Random(1).randbytes)
    _, (rater, *_) = set_study(RANKED, "0123456", cases=28)
    orders, seen = [[text[-1] for text in texts] for texts in screens_of(rater)], defaultdict(list)
    for order in orders:
        seen[places_of("01", order)].append(order)
    lone = [(order, own) for order in orders if len(own := seen[places_of("01", order[::-1])]) == 1]
    assert len(lone) > 4 and sum([order[::-1]] == own for order, own in lone) < len(lone) / 2


def test_three_recognised_outputs_do_not_find_a_shift_of_places_that_leads_from_screen_to_screen():
    """In a cyclic square it does, through all six, and takes the three other systems with it."""
    rings = [dict(zip((0, *rest), (*rest, 0), strict=True)) for rest in permutations(range(1, 6))]
    right = []
    for number in range(20):
        orders = orders_of(SideBySide(), "abcdef", 1, 24, b"%d" % number)
        seen = {places_of("abc", order): order for order in orders}
        for order, ring in product(seen.values(), rings):
            rows = [order]
            while len(rows) < 7 and places_of("abc", rows[-1]) in seen:
                rows.append([rows[-1][ring[place]] for place in range(6)])
            right += [seen[places_of("abc", rows[1])] == rows[1]] if len(rows) == 7 else []
    assert sum(right) <= len(right) / 2
