"""No marker reaches a rater or an adjudicator, nor stands in a launched study's pages, replies or exports."""

import re

import pytest

from evaluations.api import rater as rater_api
from evaluations.models import StoredFigures
from runs.jobs.waiting import wait
from runs.models import Batch, Key
from tests.blinding.copies import copies_by_a_colleague, open_to_the_unexposed, plant_drafts_that_tell_all
from tests.blinding.routes import ROUTES
from tests.blinding.tours import each_design_in
from tests.blinding.walking import unknown_routes, walk
from tests.blinding.world import COMMENT, JUDGES_REASON, MARKER, World
from tests.builders import RUBRIC

pytestmark = pytest.mark.django_db(transaction=True)


def leaks(ids, visits):
    for visit in visits:
        forbidden = {MARKER, JUDGES_REASON}
        if ROUTES[visit.route].labelled and visit.role == "coordinator":
            forbidden = {*ids, JUDGES_REASON, COMMENT}
        elif visit.role not in ("rater", "adjudicator"):
            forbidden.add(COMMENT)
        if visit.route == "api-score" or visit.route == "api-stored-score":
            forbidden.discard(JUDGES_REASON)  # It answers for a text that the caller sent.
        text = visit.text.replace("&#x27;", "'")
        yield from (f"{word} in {visit}" for word in forbidden if word in text)
        if visit.status >= 500:
            yield f"status {visit.status} for {visit}"


@pytest.mark.quick
def test_every_route_is_known_to_these_tests():
    assert unknown_routes() == []


@each_design_in("calibrating", "rating", "closed", "abandoned")
def test_no_route_names_a_system_while_blind(tour, design, state):
    walked = tour(design, state)
    assert list(leaks(walked.blind_ids, walked.visits)) == []


@pytest.mark.parametrize("state", ["rating", "closed"])
def test_nor_does_a_large_study_before_or_after_its_figures_are_stored(model, settings, state):
    world = World(model, RUBRIC).advance(state)
    settings.LARGE_STUDY = 5
    waiting = list(walk(world, ["coordinator", "adjudicator"]))
    assert any("Computing the figures" in visit.text for visit in waiting)
    world.client("coordinator").get(f"/studies/{world.study.slug}/agreement")
    wait(Batch.objects.latest("pk"))
    assert StoredFigures.objects.exists()
    assert list(leaks(world.blind_ids(), [*waiting, *walk(world, ["coordinator", "adjudicator"])])) == []


@pytest.mark.database
def test_the_markers_do_show_once_unblinded(tour):
    walked = tour("rubric", "unblinded")
    found = "\n".join(
        leaks(walked.blind_ids, [visit for visit in walked.visits if visit.role == "coordinator"])
    )
    assert all(f"{word} in GET" in found for word in (MARKER, COMMENT))


def test_a_planted_label_is_caught(model, monkeypatch):
    honest = rater_api.describe

    def labelled(seat, assignment, **options):
        system = Key.objects.get(item__places__unit__assignments=assignment.pk).system
        return honest(seat, assignment, **options).model_copy(update={"comment": system})

    world = World(model, RUBRIC).advance("rating")
    monkeypatch.setattr(rater_api, "describe", labelled)
    found = list(
        leaks(world.blind_ids(), walk(world, ["rater"], lambda route, role: route == "api-assignment"))
    )
    assert found == ["canary in GET api-assignment {'html': 1} as rater"]


def systems_beside_a_case(world, wanted):
    """A copy lists its systems and its cases. A sentence with one of each would say whose a known text is."""
    *_, world.study = copies_by_a_colleague(world)
    for visit in walk(world, ["colleague"], wanted):
        sentences = re.split(r"[<\n\[\]{}]|\. ", visit.text)
        if any(MARKER in sentence and "TC-0" in sentence for sentence in sentences):
            yield str(visit)


def test_a_copy_names_no_system_beside_a_case(model):
    assert (
        list(systems_beside_a_case(World(model, RUBRIC).advance("calibrating"), open_to_the_unexposed)) == []
    )


def test_a_planted_copy_that_names_the_system_of_an_emptied_text_is_caught(model, monkeypatch):
    plant_drafts_that_tell_all(monkeypatch)
    world = World(model, RUBRIC).advance("calibrating")
    assert list(systems_beside_a_case(world, lambda route, role: route == "api-draft")) == [
        "GET api-draft {} as colleague"
    ]
