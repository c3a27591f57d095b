"""Where each system stands in a side-by-side study."""

import cProfile
import pstats
from collections import Counter, defaultdict
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.core.canonical import Keyed, content_hash
from evaluations.core.protocol.designs import SideBySide
from evaluations.core.protocol.plan import make_plan
from evaluations.core.protocol.units import Slot, in_order


def screens(cases, systems, seats, ratings, secret=b"one", lacking=()):
    """Each seat and case, with its systems from left to right."""
    slots = {f"c{n}": [Slot(f"s{s}", 1) for s in range(n in lacking, systems)] for n in range(cases)}
    plan = make_plan(slots, SideBySide(), secret=Keyed(secret), seed=1, seats=seats, ratings=ratings)
    units = {unit.key: (case, unit.slots) for case, (unit,) in plan.units.items()}
    return [
        (seat, units[unit][0], [slot.system for slot in in_order(units[unit][1], order)])
        for seat, tasks in plan.orders.items()
        for unit, order in tasks
    ]


def unevenness(shown, by):
    """The largest gap, for any seat or case, between the counts of a system in a place."""
    counts = defaultdict(Counter)
    for screen in shown:
        counts[by(screen)].update(enumerate(screen[2]))
    cells = [(place, system) for place in range(len(shown[0][2])) for system in shown[0][2]]
    return max(max(own[cell] for cell in cells) - min(own[cell] for cell in cells) for own in counts.values())


@settings(max_examples=60)
@given(st.integers(1, 40), st.integers(2, 8), st.integers(1, 9), st.integers(0, 5), st.binary(max_size=2))
def test_each_system_takes_each_place_equally_often(cases, systems, ratings, spare_seats, secret):
    shown = screens(cases, systems, ratings + spare_seats, ratings, secret)
    assert Counter(case for _, case, _ in shown) == {f"c{n}": ratings for n in range(cases)}
    assert unevenness(shown, lambda screen: screen[0]) <= 1
    assert unevenness(shown, lambda screen: "") <= 1
    if systems == 2 or not spare_seats:
        assert unevenness(shown, lambda screen: screen[1]) <= 1


def test_with_many_seats_most_cases_are_even_too():
    by_case = defaultdict(list)
    for screen in screens(400, 4, 12, 3):
        by_case[screen[1]].append(screen)
    # By chance, three orders of four outputs would never share a place once in 24 cases.
    assert sum(unevenness(own, lambda screen: "") <= 1 for own in by_case.values()) > 0.8 * 400


def test_of_two_systems_each_comes_earlier_half_of_the_time():
    for systems, seats in [(3, 3), (3, 40), (4, 40), (5, 3), (5, 40)]:
        shown = screens(120, systems, seats, 3)
        earlier = Counter(pair for _, _, row in shown for pair in combinations(row, 2))
        assert len(earlier) == systems * (systems - 1)
        assert all(abs(times / len(shown) - 0.5) < 0.03 for times in earlier.values())


def test_cases_that_lack_an_output_are_balanced_among_themselves():
    shown = screens(14, 4, 3, 3, lacking=range(6))
    for size in (3, 4):
        assert (
            unevenness([screen for screen in shown if len(screen[2]) == size], lambda screen: screen[0]) == 0
        )


def test_the_work_of_planning_grows_in_step_with_the_cases():
    def calls(cases):
        with cProfile.Profile() as profile:
            screens(cases, 5, 30, 3)
        return pstats.Stats(profile).total_calls

    assert calls(800) < 5 * calls(200)


def test_the_orders_that_bundles_rest_on_stay_as_they_are():
    plans = [screens(30, systems, seats, 3) for systems in (3, 4) for seats in (3, 7)]
    assert content_hash(plans) == "741e64423dd931fff7f0b2c88b497e03251514736a66b6d38ca5336e038f1687"


@pytest.mark.parametrize("systems", [2, 3, 4, 5, 8])
def test_how_two_seats_orders_of_a_set_differ_does_not_find_the_sets_that_even_it_out(systems):
    """An adjudicator is told the orders beside comments. Sets that differed alike would be those of one square."""
    orders = defaultdict(dict)
    for seat, case, row in screens(5 * systems, systems, 9, 9):
        orders[case][seat] = row
    for one, other in combinations(orders["c0"], 2):
        assert len({tuple(map(own[one].index, own[other])) for own in orders.values()}) == 1
