"""Whoever counts as exposed is told everything, so the blind study's log must say so, however it came about."""

import pytest

from evaluations.accounts import add_person
from evaluations.core.protocol import events
from evaluations.protocol.members import remove_member
from evaluations.protocol.seats import seat_holder
from runs.exposure import expose
from runs.generation.lifecycle import READING, start_run
from runs.jobs.waiting import wait
from runs.same_texts import runs_of
from runs.studies.drafts import clone, create_draft, replace_outputs, settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from tests.api_client import Api
from tests.blinding.colleagues import WORDS, generated_runs
from tests.builders import make_draft
from tests.mock_model import error

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize("removal", ["deleting", "replacing"])
def test_removing_a_drafts_outputs_does_not_undo_having_read_their_labels(by, colleague, removal):
    def draft(slug):
        study = make_draft(slug=slug, text=lambda case, system: f"Answer {case} of quality {system}")
        add_member(study, colleague, "coordinator", by=by)
        return study

    first, api = draft("first"), Api(colleague)
    api.post("/studies/first/labelled")
    if removal == "deleting":
        api.delete("/studies/first", status=204)
    else:
        replace_outputs(first, runs_of(make_draft()).get(), baseline="", by=colleague)
    launch(draft("second"), by=by)
    assert "has been deleted" in api.post("/studies/second/take-seat", {}, status=400)["detail"]


def test_reading_a_run_before_it_repeats_a_blind_text_is_logged_once_it_does(
    study, runs, by, colleague, model
):
    """Whoever counts as exposed is told everything, so nobody may come to count so without the log."""
    launch(study, by=by)
    api, seat, answer = Api(colleague), take_seat(study, colleague), model.answer
    model.answer = lambda body: error(400, "Not now.")
    again = start_run(runs[0].system, runs[0].suite, by=colleague)
    wait(again.batch)
    api.post(f"/runs/{again}/expose", status=204)
    assert seat_holder(seat.token) and not study.every(events.Exposed)
    model.answer = answer
    api.post(f"/runs/{again}/retry", {}, status=202)
    assert wait(again.batch).done == 2
    assert api.get(f"/runs/{runs[1]}")["figures"]["words"]["mean"] == (333 + 777) / 2
    assert [event.how for event in study.every(events.Exposed)] == [READING]
    assert not seat_holder(seat.token)


def test_an_exposure_is_logged_though_it_comes_before_joining_or_after_leaving(study, runs, by, colleague):
    launch(study, by=by)
    remove_member(study, "c2", by=colleague)
    expose(colleague, runs, "read them")
    newcomer = add_person("newcomer", by=by)
    expose(newcomer, runs, "uploaded them")
    add_member(study, newcomer, "coordinator", by=by)
    logged = [(event.actor, event.data["how"]) for event in study.events.filter(kind="exposed")]
    assert logged == [("c2", "read them"), ("c3", "uploaded them")]


def test_an_exposure_through_a_copy_is_logged_in_its_source(study, by, colleague):
    launch(study, by=by)
    stranger = add_person("stranger", by=by)
    add_member(clone(study, by=colleague, slug="copy"), stranger, "coordinator", by=colleague)
    Api(stranger).post("/studies/copy/labelled")
    assert [event.how for event in study.every(events.ExposedInCopy)] == ["looked at labelled examples"]


@pytest.mark.parametrize("route", ["added to a copy", "before the launch", "through another source"])
def test_an_exposure_is_logged_in_a_source_though_it_came_before_joining_its_copy(
    study, runs, by, colleague, model, route
):
    """One known text, uploaded, makes someone count as exposed, and so be told every run's lengths."""
    stranger, known = add_person("stranger", by=by), "word " * WORDS["long"][0]
    make_draft(by=stranger, cases=1, text=lambda case, system: known if system else "Unrelated.")
    if route == "before the launch":
        add_member(clone(study, by=colleague), stranger, "coordinator", by=colleague)
    launch(study, by=by)
    if route == "added to a copy":
        add_member(clone(study, by=colleague), stranger, "coordinator", by=colleague)
    if route == "through another source":
        model.answer = lambda body: "Something else."
        others = generated_runs(("third", "fourth"), runs[0].suite, by)
        other = create_draft("other", settings_of(study), study.rubric_version, others, by=by)
        for person in (colleague, stranger):
            add_member(other, person, "coordinator", by=by)
        create_draft("mixed", settings_of(study), study.rubric_version, [runs[1], others[0]], by=colleague)
    assert Api(stranger).get(f"/runs/{runs[1]}")["figures"]["words"]["mean"] == (333 + 777) / 2
    assert [event.how for event in study.every(events.ExposedInCopy)] == ["uploaded the outputs"]


def test_an_exposure_is_logged_in_a_blind_copy_that_one_joins_through_its_source(study, runs, by, colleague):
    copy, newcomer = clone(study, by=colleague), add_person("newcomer", by=by)
    launch(copy, by=colleague)
    expose(newcomer, runs, READING)
    add_member(study, newcomer, "coordinator", by=by)
    assert [event.how for event in copy.every(events.Exposed)] == [READING]
