import cProfile
import hashlib
import json
from collections import Counter, defaultdict
from itertools import chain, combinations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluations.core.canonical import Keyed
from evaluations.core.protocol.designs import OneAtATime, Pairwise, SideBySide, linked_groups
from evaluations.core.protocol.plan import deal, format_for, in_waves, make_plan
from evaluations.core.protocol.stopping import committed_order, first_looks
from evaluations.core.protocol.units import Slot, in_order


def design_of(pairs=None, baseline=""):
    return Pairwise(pairs, baseline) if pairs else OneAtATime()


def plan_of(
    cases=18, systems=2, seats=3, ratings=3, secret=b"one", seed=42, trials=1, checks=0, format=2, **more
):
    slots = [Slot(f"s{s}", trial) for s in range(systems) for trial in range(1, trials + 1)]
    given_cases = {f"c{n}": slots for n in range(cases)}
    return make_plan(
        given_cases,
        design_of(**more),
        secret=Keyed(secret),
        seed=seed,
        seats=seats,
        ratings=ratings,
        checks=checks,
        format=format,
    )


def shown(plan, seat):
    """A seat's order, as each task's case and its systems from left to right."""
    units = {unit.key: (case, unit.slots) for case, found in plan.units.items() for unit in found}
    return [
        (
            units[task.unit][0],
            tuple(slot.system for slot in in_order(units[task.unit][1], task.order)),
        )
        for task in plan.orders[seat]
    ]


def within_one(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys) <= 1


@st.composite
def shapes(draw):
    ratings = draw(st.integers(1, 4))
    return {
        "cases": draw(st.integers(1, 25)),
        "systems": draw(st.integers(2, 5)),
        "ratings": ratings,
        "seats": draw(st.integers(ratings, 9)),
        "seed": draw(st.integers(0, 1000)),
        "secret": draw(st.binary(max_size=4)),
    }


@given(shapes(), st.sampled_from([None, "all"]))
def test_every_unit_gets_its_ratings_from_different_seats_that_hold_its_whole_case(shape, pairs):
    plan = plan_of(**shape, pairs=pairs)
    holders = defaultdict(list)
    for seat, order in plan.orders.items():
        for task in order:
            holders[task.unit].append(seat)
    for units in plan.units.values():
        seats = holders[units[0].key]
        assert len(seats) == len(set(seats)) == shape["ratings"]
        assert all(holders[unit.key] == seats for unit in units)
    assert within_one(
        {seat: len({case for case, _ in shown(plan, seat)}) for seat in plan.orders}, plan.orders
    )


@given(shapes(), st.integers(1, 2))
def test_each_system_is_first_equally_often_for_each_seat_and_overall(shape, trials):
    plan, overall = plan_of(**shape, trials=trials), Counter()
    systems = [(f"s{s}",) for s in range(shape["systems"])]
    for seat in plan.orders:
        first = Counter(dict(reversed(shown(plan, seat))).values())
        assert within_one(first, systems)
        overall += first
    assert within_one(overall, systems)


@given(shapes())
def test_a_cases_outputs_are_held_apart(shape):
    plan = plan_of(**shape)
    for seat in plan.orders:
        cases = [case for case, _ in shown(plan, seat)]
        least = min(len(set(cases)), 8) // 2 + 1 if len(set(cases)) > 1 else 1
        assert all(case not in cases[max(0, at - least + 1) : at] for at, case in enumerate(cases))


def test_the_seed_fixes_the_order_of_cases_and_the_secret_which_output_stands_where():
    one, other_secret, other_seed = plan_of(), plan_of(secret=b"two"), plan_of(seed=43)
    cases, systems = (lambda plan, part=part: [task[part] for task in shown(plan, "r01")] for part in (0, 1))
    assert one == plan_of()
    assert cases(one) == cases(other_secret) != cases(other_seed)
    assert systems(one) != systems(other_secret)
    assert not {task.unit for task in one.orders["r01"]} & {task.unit for task in other_secret.orders["r01"]}


def test_seats_with_the_same_cases_have_orders_of_their_own():
    plan = plan_of()
    assert len({tuple(case for case, _ in shown(plan, seat)) for seat in plan.orders}) == 3


def test_the_order_of_the_files_rows_changes_nothing():
    cases = {f"c{n}": [Slot("a", 1), Slot("b", 1)] for n in range(9)}
    backwards = {case: slots[::-1] for case, slots in reversed(cases.items())}
    for pairs in (None, "all"):
        one, other = (
            make_plan(c, design_of(pairs), secret=Keyed(b""), seed=1, seats=4, ratings=2)
            for c in (cases, backwards)
        )
        assert one.orders == other.orders


@given(shapes())
def test_sides_are_balanced_for_each_pair_of_systems_and_each_rater(shape):
    plan, overall = plan_of(**shape, pairs="all"), Counter()
    pairs = list(combinations([f"s{s}" for s in range(shape["systems"])], 2))
    for seat in plan.orders:
        sides = Counter(systems for _, systems in shown(plan, seat))
        assert all(within_one(sides, [pair, pair[::-1]]) for pair in pairs)
        overall += sides
    assert all(within_one(overall, [pair, pair[::-1]]) for pair in pairs)


def sides_by_unit(plan):
    sides = defaultdict(Counter)
    for task in chain.from_iterable(plan.orders.values()):
        sides[task.unit][task.order] += 1
    return sides.values()


@given(shapes(), st.sampled_from(["all", "baseline", 2]), st.integers(1, 2))
def test_sides_are_balanced_within_each_pair(shape, pairs, trials):
    plan = plan_of(**shape, pairs=pairs, baseline="s0", trials=trials)
    assert all(within_one(sides, ["01", "10"]) for sides in sides_by_unit(plan))


def test_raters_who_always_press_a_no_longer_agree():
    def unanimous(format):
        return sum(len(sides) == 1 for sides in sides_by_unit(plan_of(cases=200, pairs="all", format=format)))

    assert unanimous(1) > 50
    assert unanimous(2) == 0


def test_a_plan_of_format_1_is_the_one_that_release_0_1_0_made():
    chance, hashed = Random(1), hashlib.sha256()
    for number in range(40):
        systems, trials = chance.randint(2, 9), chance.randint(1, 4)
        slots = [Slot(f"s{s}", trial) for s in range(systems) for trial in range(1, trials + 1)]
        cases = {
            f"c{n}": [slot for slot in slots if slot.system in ("s0", "s1") or chance.random() < 0.8]
            for n in range(chance.randint(1, 5))
        }
        design = design_of(chance.choice([None, "all", "baseline", 1, 3, 7, 30]), "s1")
        plan = make_plan(
            cases, design, secret=Keyed(b"%d" % number), seed=number, seats=3, ratings=2, format=1
        )
        queues = {seat: [(unit, order == "10") for unit, order in own] for seat, own in plan.orders.items()}
        hashed.update(json.dumps(queues, sort_keys=True).encode())
    assert hashed.hexdigest() == "b3b0fecb77b876975245835f22bd7786ecc433b0d641f2af1a193c6688ee4e54"


@pytest.mark.parametrize(("outputs", "format"), [(32, 1), (33, 2)])
def test_a_plan_has_the_lowest_format_that_gives_it(outputs, format):
    cases = {"c": [Slot(f"s{n}", 1) for n in range(outputs)]}
    assert (format_for(cases, OneAtATime()), format_for(cases, Pairwise())) == (format, 2)
    assert plan_of(cases=20, systems=outputs, format=format) == plan_of(cases=20, systems=outputs)


def test_among_many_systems_each_is_still_first_equally_often():
    plan = plan_of(cases=50, systems=50, seats=1, ratings=1)
    assert len(set(dict(reversed(shown(plan, "r01"))).values())) == 50


def calls_in(**shape):
    """How many functions were called, which unlike time is the same on every machine."""
    profile = cProfile.Profile()
    profile.runcall(plan_of, cases=2, **shape)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ({"trials": 50}, {"trials": 200}),
        ({"systems": 100}, {"systems": 400}),
        ({"trials": 100, "pairs": "all"}, {"trials": 400, "pairs": "all"}),
        ({"trials": 100, "pairs": 50}, {"trials": 400, "pairs": 200}),
        ({"systems": 15, "pairs": "all"}, {"systems": 30, "pairs": "all"}),
        ({"systems": 101, "pairs": "baseline"}, {"systems": 401, "pairs": "baseline"}),
    ],
    ids=str,
)
@pytest.mark.slow
def test_four_times_the_units_take_about_four_times_the_work(small, large):
    assert calls_in(**large, baseline="s0") < 5 * calls_in(**small, baseline="s0")


def pair_counts(plan):
    return Counter(
        tuple(sorted(s.system for s in unit.slots)) for units in plan.units.values() for unit in units
    )


def test_against_the_baseline_only_its_pairs_are_planned():
    plan = plan_of(cases=5, systems=4, pairs="baseline", baseline="s2")
    assert pair_counts(plan) == {("s0", "s2"): 5, ("s1", "s2"): 5, ("s2", "s3"): 5}


@given(st.integers(3, 8), st.integers(1, 6), st.integers(7, 30), st.binary(max_size=4))
def test_a_budget_of_pairs_is_kept_balanced_and_connected(systems, budget, cases, secret):
    plan = plan_of(cases=cases, systems=systems, pairs=budget, secret=secret)
    names = [f"s{s}" for s in range(systems)]
    assert {len(units) for units in plan.units.values()} == {min(budget, systems * (systems - 1) // 2)}
    assert within_one(pair_counts(plan), list(combinations(names, 2)))
    assert linked_groups(plan.units.values()) == [names]


def test_too_small_a_budget_shows_as_groups_that_never_meet():
    assert len(linked_groups(plan_of(cases=2, systems=4, pairs=1).units.values())) == 2


def test_every_seat_meets_each_attention_check_once_and_never_first():
    for order in plan_of(checks=2).orders.values():
        assert sorted(task.unit for task in order[1:] if "check" in task.unit) == ["check-1", "check-2"]


def test_a_plan_with_missing_outputs_or_unequal_trials_has_format_2():
    even = [Slot("a", 1), Slot("b", 1)]
    for cases in ({"c": even, "d": even[:1]}, {"c": [*even, Slot("a", 2)]}):
        assert format_for(cases, OneAtATime()) == 2


@given(st.integers(1, 150), st.integers(1, 4), st.integers(0, 40), st.integers(0, 9))
def test_a_crowds_waves_keep_every_load_and_leave_the_first_look_to_the_first_seats(
    cases, ratings, more, seed
):
    case_ids = [f"c{n}" for n in range(cases)]
    dealt, looks = (
        deal(case_ids, seed=seed, seats=ratings + more, ratings=ratings),
        first_looks(case_ids, seed),
    )
    waves = in_waves(dealt, looks, seed)
    assert [len(set(own)) for own in waves.values()] == list(map(len, dealt.values()))
    assert Counter(chain.from_iterable(waves.values())) == dict.fromkeys(case_ids, ratings)
    needed = [number for number, own in enumerate(waves.values()) if any(looks[case] == 1 for case in own)]
    share = list(looks.values()).count(1) / cases
    assert max(needed) <= share * len(dealt) + 2 * ratings + 2 or cases * ratings < 2 * len(dealt)


@given(
    shapes(),
    st.integers(1, 50),
    st.sampled_from([OneAtATime(), Pairwise(), SideBySide()]),
    st.sampled_from([{}, {"looks": True}, {"looks": True, "crowd": True}]),
)
def test_an_overlap_adds_one_rater_to_the_first_cases_and_keeps_every_balance(shape, overlap, design, looks):
    systems, seed, ratings = (
        [f"s{s}" for s in range(min(3, shape["systems"]))],
        shape["seed"],
        shape["ratings"],
    )
    cases = {f"c{n}": [Slot(system, 1) for system in systems] for n in range(2 * shape["cases"])}
    terms = {"seed": seed, "seats": shape["seats"] + 1, "ratings": ratings, "overlap": overlap, **looks}
    plan = make_plan(cases, design, secret=Keyed(shape["secret"]), **terms)
    held = {seat: dict(reversed(shown(plan, seat))) for seat in plan.orders}
    raters = Counter(chain.from_iterable(held.values()))
    assert [raters[case] for case in committed_order(cases, seed)] == [
        ratings + (place < overlap) for place in range(len(cases))
    ]
    assert within_one({seat: len(own) for seat, own in held.items()}, held)
    for screens in [*([shown(plan, seat)] for seat in held), [shown(plan, seat) for seat in held]]:
        if type(design) is OneAtATime:
            first = Counter(system for own in screens for (system,) in dict(reversed(own)).values())
            assert within_one(first, systems)
        elif type(design) is Pairwise:
            sides = Counter(pair for own in screens for _, pair in own)
            assert all(within_one(sides, [pair, pair[::-1]]) for pair in combinations(systems, 2))
        else:
            stood = Counter(chain.from_iterable(enumerate(row) for own in screens for _, row in own))
            assert all(within_one(stood, [(place, s) for s in systems]) for place in range(len(systems)))
