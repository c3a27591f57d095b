"""Swap the stored map from items to systems: every blind response stays the same."""

import pytest

from evaluations import presenters
from evaluations.models import Assignment, Rating
from runs.models import Key, Output
from tests.blinding.copies import (
    copies_by_a_colleague,
    of_a_study,
    open_to_the_unexposed,
    plant_drafts_that_tell_all,
)
from tests.blinding.routes import ROUTES
from tests.blinding.tours import SWAPPED_STATES, differences, each_design_in, repeatable_walk, swap_the_map
from tests.blinding.world import SYSTEMS, World
from tests.builders import PAIRWISE, RUBRIC

pytestmark = pytest.mark.django_db(transaction=True)


@each_design_in(*SWAPPED_STATES)
def test_no_blind_response_depends_on_the_map(tour, design, state):
    assert tour(design, state).changed_by_a_swap == []


def only(name):
    return lambda route, role: route == name


def test_a_planted_order_by_system_is_caught_though_it_names_none(model, monkeypatch):
    honest = presenters.export_blocks

    def baseline_first(study, name):
        ours = set(Key.objects.filter(system=SYSTEMS[0]).values_list("item__key", flat=True))
        lines = b"".join(honest(study, name)).splitlines(keepends=True)
        return iter(sorted(lines, key=lambda line: line.split(b",")[1].decode() not in ours))

    world = World(model, RUBRIC).advance("rating")
    monkeypatch.setattr(presenters, "export_blocks", baseline_first)
    before = repeatable_walk(world, only("study-export"))
    swap_the_map(world)
    changed = differences(before, repeatable_walk(world, only("study-export")))
    assert "GET study-export {} as coordinator" in changed


def exchange_texts(runs):
    """In two cases of three, each system has now written the other's."""
    for case_id in ("TC-001", "TC-002"):
        one, other = Output.objects.filter(run__in=runs, case__case_id=case_id)
        Output.objects.filter(pk=one.pk).update(text=other.text, text_hash=other.text_hash)
        Output.objects.filter(pk=other.pk).update(text=one.text, text_hash=one.text_hash)


def changed_in_copies(world, wanted):
    changed = []
    for copy in list(copies_by_a_colleague(world)):
        world.study = copy
        before = repeatable_walk(world, wanted, ["colleague"])
        exchange_texts(world.runs)
        after = repeatable_walk(world, wanted, ["colleague"])
        changed += differences(before, after)
    return changed


def test_nothing_that_a_copy_says_depends_on_who_wrote_a_text(model):
    assert changed_in_copies(World(model, PAIRWISE).advance("calibrating"), open_to_the_unexposed) == []


def test_a_planted_copy_that_says_whose_text_a_rule_empties_is_caught(model, monkeypatch):
    plant_drafts_that_tell_all(monkeypatch)
    world = World(model, PAIRWISE).advance("calibrating")
    changed = changed_in_copies(world, only("api-draft"))
    assert changed == ["GET api-draft {} as colleague"] * 2


def changed_by_turning_sides(world, wanted):
    """Some pairs are turned round, each with its vote, so that the same output is chosen."""
    before = repeatable_walk(world, wanted)
    silent = Rating.objects.filter(
        assignment__seat__pseudonym="r02", assignment__unit__reference__isnull=True, flag=""
    )
    assert silent.exists()
    for rating in silent.select_related("assignment"):
        Assignment.objects.filter(pk=rating.assignment_id).update(order=rating.assignment.order[::-1])
        rating.answers = {"winner": {"a": "b", "b": "a"}[rating.answers["winner"]]}
        rating.save()
    after = repeatable_walk(world, wanted)
    return differences(before, after)


def test_no_blind_response_to_a_coordinator_or_an_adjudicator_depends_on_a_raters_sides(model):
    def wanted(route, role):
        return route in of_a_study() and role in {"coordinator", "adjudicator"} & set(ROUTES[route].roles)

    assert changed_by_turning_sides(World(model, PAIRWISE).advance("rating"), wanted) == []


def test_planted_votes_by_side_are_caught(model, monkeypatch):
    world = World(model, PAIRWISE).advance("rating")
    monkeypatch.setattr(
        "evaluations.analysis.rating_tables.in_unit_order", lambda rubric, answers, order: answers
    )
    changed = changed_by_turning_sides(world, only("study-export"))
    assert changed == ["GET study-export {} as coordinator", "POST study-export {} as coordinator"]
