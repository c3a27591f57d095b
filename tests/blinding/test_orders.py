"""A case's order is drawn afresh. One that recurred would tell, from one recognised output, whose the others are."""

import secrets
from collections import Counter, defaultdict
from random import Random

import pytest

from evaluations.core.canonical import Keyed
from evaluations.core.protocol import plan
from evaluations.core.protocol.designs import OneAtATime, Pairwise
from evaluations.core.protocol.units import Slot, in_order
from evaluations.core.records import OutputRow
from tests.builders import make_study


def share_named(rater):
    """By someone who knows the first case's systems, and of each other case only that of its first output."""
    seen = defaultdict(list)
    for entry in rater.api.get(f"/api/v1/studies/{rater.study.slug}/assignments").json()["results"]:
        item = rater.api.get(f"/api/v1/assignments/{entry['assignment']}").json()
        seen[item["prompt"]].append(item["outputs"][0]["text"].startswith("new"))
    known, *others = seen.values()
    right = [
        case[place] == case[0] ^ known[0] ^ known[place] for case in others for place in range(1, len(case))
    ]
    return sum(right) / len(right)


@pytest.mark.parametrize(("format", "all_named"), [(1, True), (2, False)])
def test_one_cases_order_names_the_systems_of_a_raters_other_cases_only_in_format_1(
    db, monkeypatch, format, all_named
):
    monkeypatch.setattr(secrets, "token_bytes", Random(1).randbytes)
    monkeypatch.setitem(plan.make_plan.__kwdefaults__, "format", format)
    rows = [
        OutputRow(f"TC-{case:03d}", system, f"{system} {case} {trial} in format {format}", trial)
        for case in range(1, 12)
        for system in ("old", "new")
        for trial in (1, 2)
    ]
    _, (_, second) = make_study(cases=11, rows=rows, ratings_per_output=2)
    assert share_named(second) == 1 if all_named else share_named(second) < 0.8


@pytest.mark.parametrize(
    ("design", "systems", "trials", "orders"),
    [(OneAtATime(), "abc", 1, 6), (OneAtATime(), "ab", 2, 6), (Pairwise(), "abc", 1, 6)],
    ids=["three systems", "two trials", "three pairs"],
)
def test_no_seat_has_one_order_much_more_often_than_another(design, systems, trials, orders):
    slots = [Slot(system, trial) for system in systems for trial in range(1, trials + 1)]
    cases = {f"c{number}": slots for number in range(601)}
    made = plan.make_plan(cases, design, secret=Keyed(b"one"), seed=1, seats=3, ratings=3)
    units = {unit.key: (case, unit.slots) for case, own in made.units.items() for unit in own}
    for queue in made.orders.values():
        met = defaultdict(tuple)
        for case, shown in (units[task.unit] for task in queue):
            met[case] += (frozenset(slot.system for slot in shown),)
        times = Counter(met.values())
        assert len(times) == orders and max(times.values()) < 1.25 * len(cases) / orders


def test_a_study_whose_orders_could_recur_has_format_2():
    def format_of(cases, systems):
        slots = [Slot(system, 1) for system in systems]
        return plan.format_for({f"c{number}": slots for number in range(cases)}, OneAtATime())

    assert [format_of(9, "ab"), format_of(2, "abc"), format_of(3, "abc")] == [1, 1, 2]


@pytest.mark.parametrize("design", [OneAtATime(), Pairwise()], ids=["one at a time", "in pairs"])
def test_in_a_seat_of_two_cases_one_recognised_output_names_the_rest_as_the_protocol_admits(design):
    cases = {f"c{number}": [Slot("old", 1), Slot("new", 1)] for number in range(20)}
    made = plan.make_plan(cases, design, secret=Keyed(b"one"), seed=1, seats=30, ratings=3)
    units = {unit.key: (case, unit.slots) for case, own in made.units.items() for unit in own}
    for queue in made.orders.values():
        first = {units[t.unit][0]: in_order(units[t.unit][1], t.order)[0].system for t in reversed(queue)}
        assert sorted(first.values()) == ["new", "old"]
