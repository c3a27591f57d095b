"""A look reads the labels of a blind study. What comes out of it must not say which system is which."""

from collections import Counter
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.db.models import Case, Value, When

from evaluations.accounts import api_token
from evaluations.analysis.closing import close
from evaluations.analysis.results import caveats
from evaluations.core import stages
from evaluations.core.canonical import Keyed
from evaluations.core.protocol.designs import OneAtATime, Pairwise, SideBySide
from evaluations.core.protocol.events import LookedElsewhere, LookTaken
from evaluations.core.protocol.plan import make_plan
from evaluations.core.protocol.units import Slot, in_order
from evaluations.protocol.seats import invite
from runs.models import Key
from runs.studies.drafts import change_draft, clone, settings_of
from runs.studies.launch import launch
from tests.blinding.routes import ROUTES
from tests.blinding.tours import differences, repeatable_walk
from tests.blinding.world import MARKER, SYSTEMS, World
from tests.builders import PAIRWISE, RUBRIC, Rater, by_quality
from tests.stopping import case_of, early_study, looked, mixed, rate_up_to

FOLLOWING = """
    study study-look study-log study-raters study-agreement study-unblind study-report study-registration
    api-look api-status api-log api-close rate api-desk api-next
"""


def swap_throughout():
    Key.objects.update(
        system=Case(When(system=SYSTEMS[0], then=Value(SYSTEMS[1])), default=Value(SYSTEMS[0]))
    )


def all_that_is_told(study, by, tokens):
    """Every response while a look is due, the look's own among them, and what the look then stores."""
    world = SimpleNamespace(
        study=study,
        right={},
        version=study.rubric_version,
        runs=[SimpleNamespace(key="")],
        people={"coordinator": by},
        tokens=tokens,
        parameters=lambda: {"slug": study.slug},
    )
    world.client = lambda role: World.client(world, role)
    visits = repeatable_walk(
        world, lambda route, role: route in FOLLOWING.split() and role in ROUTES[route].roles, world.tokens
    )
    with transaction.atomic():
        looked(study)
        stored = [*study.events.values_list("kind", "data"), *study.looks.values_list("stop", "left_out")]
        transaction.set_rollback(True)
    study.refresh_from_db()
    assert MARKER not in repr(stored) + "".join(visit.text for visit in visits)
    return visits, stored


@pytest.mark.parametrize(
    ("options", "judge", "decisions"),
    [
        ({"rubric": RUBRIC, "primary": "evidence"}, by_quality, ["stop"]),
        ({"rubric": PAIRWISE}, mixed, ["continue", "continue"]),
    ],
)
def test_without_a_margin_swapping_the_systems_changes_nothing_that_a_look_tells(
    by, options, judge, decisions
):
    study, raters = early_study(systems=SYSTEMS, baseline=SYSTEMS[0], **options)
    rate_up_to(30, raters, judge)
    tokens = {"coordinator": api_token(by), "rater": raters[0].token}
    visits, stored = all_that_is_told(study, by, tokens)
    swap_throughout()
    swapped_visits, swapped_stored = all_that_is_told(study, by, tokens)
    assert (differences(visits, swapped_visits), swapped_stored) == ([], stored)
    looks = [data for kind, data in stored if kind == LookTaken.kind]
    assert [look["decision"] for look in looks] == decisions
    assert looks[0].keys() == {"look", "cases", "decision", "seal"}


def test_a_look_names_no_stage_of_closing_which_would_tell_of_a_stop_before_it_is_logged(db):
    """Whoever reads that in a terminal can still break the step off."""
    study, raters = early_study()
    rate_up_to(20, raters)
    told = []
    with stages.listening(told.append):
        assert looked(study) == [(20, "stop")]
    assert told == [stages.READING]


def test_with_a_margin_a_look_does_tell_the_direction_so_a_copy_that_takes_one_is_logged_in_its_source(by):
    source, _ = early_study(systems=SYSTEMS, baseline=SYSTEMS[0], stopping=None, ratings_per_output=1)
    copy = clone(source, by=by)
    changes = {"stopping": "early", "margin": 0.3}
    change_draft(copy, settings_of(copy).model_copy(update=changes), copy.rubric_version)
    launch(copy, by=by)
    (rater,) = [Rater(copy, invitation) for invitation in invite(copy, by=by)]
    # One style wins every other case and ties the rest: well within the margin if it is the new system's.
    rate_up_to(20, [rater], lambda texts: by_quality(texts) if case_of(texts) % 2 else {"winner": "tie"})
    with transaction.atomic():
        swap_throughout()
        assert looked(copy) == [(20, "continue")]
        transaction.set_rollback(True)
    assert looked(copy) == [(20, "stop")]
    assert len(source.every(LookedElsewhere)) == 1
    close(source, by=by)
    assert "took a look that can hint at which system is which" in caveats(source)[0]


@pytest.mark.parametrize(
    "design", [OneAtATime(), Pairwise(), SideBySide()], ids=lambda design: type(design).__name__
)
def test_cutting_a_plan_into_looks_adds_no_equation(design):
    """Every place and side is that of the plan with no looks, so the cases of a look are in no exact balance."""
    cases = {f"c{n}": [Slot("old", 1), Slot("new", 1)] for n in range(100)}
    leads = set()
    for secret in range(6):
        whole, cut = (
            make_plan(
                cases, design, secret=Keyed(bytes(secret * [1])), seed=1, seats=2, ratings=2, looks=looks
            )
            for looks in (False, True)
        )
        units = {unit.key: (case, unit.slots) for case, of_case in cut.units.items() for unit in of_case}
        for seat, order in cut.orders.items():
            by_case = [
                sorted(plan.orders[seat], key=lambda task: units[task.unit][0]) for plan in (whole, cut)
            ]
            assert by_case[0] == by_case[1]
            firsts = {
                units[unit][0]: in_order(units[unit][1], sides)[0].system for unit, sides in order[::-1]
            }
            leads.add(Counter(system for case, system in firsts.items() if cut.looks[case] == 1)["new"])
    assert len(leads) > 3
