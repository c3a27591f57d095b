"""Whether cleaning changed a text can name its system, so no reply may say."""

from importlib import import_module

import pytest
from django.apps import apps

from evaluations.accounts import add_person, change_person
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow
from evaluations.protocol.seats import seat_holder
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import COULD_CHOOSE, expose, exposures
from runs.generation.lifecycle import READING
from runs.jobs.waiting import wait
from runs.models import Key
from runs.same_texts import runs_of
from runs.studies.drafts import create_draft
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.settings import StudySettings
from tests.api_client import Api
from tests.blinding.colleagues import SHOWN, generated_runs, unfinished_parrot
from tests.builders import RUBRIC, make_draft

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def cleaned(model, by, colleague):
    """Its cleaning takes out the tell of two systems."""
    model.answer = lambda body: "Sure! " * (body["model"] != "plain") + SHOWN[body["model"]]
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])
    choices = StudySettings.model_validate({"title": "A study", "cleaning": {"remove": ["^Sure! "]}})
    study = create_draft(
        "ours", choices, store_rubric(RUBRIC, by=by), generated_runs(SHOWN, suite, by), by=by
    )
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    return study


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.usefixtures("author_unlogged")
def test_having_a_model_repeat_a_text_as_it_was_shown_does_not_say_whether_cleaning_changed_it(
    cleaned, colleague, model, upgraded
):
    if upgraded:
        Key.objects.update(cleaned_hash="")
        import_module("runs.migrations.0013_cleaned_texts").hash_cleaned_texts(apps, None)
    told = {}
    for name, text in (SHOWN | {"unrelated": "No."}).items():
        model.answer = lambda body, text=text: text
        [parrot] = generated_runs([f"parrot-of-{name}"], cleaned.suite, colleague)
        told[name] = Api(colleague).get(f"/runs/{parrot}")["figures"]["words"]["mean"]
    assert told == dict.fromkeys(SHOWN) | {"unrelated": 1}
    assert not cleaned.every(events.Exposed)


@pytest.mark.parametrize("system", SHOWN)
def test_uploading_a_text_as_it_was_shown_is_an_exposure_for_good_whether_or_not_cleaning_changed_it(
    cleaned, colleague, system
):
    own = make_draft(by=colleague, cases=1, text=lambda case, second: SHOWN[system] if second else "No.")
    assert [event.how for event in cleaned.every(events.Exposed)] == ["uploaded the outputs"]
    Api(colleague).delete(f"/studies/{own.slug}", status=204)
    assert exposures(colleague, cleaned)


def test_a_right_guess_at_what_cleaning_took_out_is_logged_as_an_exposure(cleaned, colleague, model):
    seat = take_seat(cleaned, colleague)
    model.answer = lambda body: "Sure! " + SHOWN["eager"]
    generated_runs(["parrot"], cleaned.suite, colleague)
    assert len(cleaned.every(events.Exposed)) == 1 and not seat_holder(seat.token)


def test_a_run_that_was_read_before_it_repeats_a_cleaned_text_is_logged_once_it_does(
    cleaned, colleague, model
):
    _, parrot = unfinished_parrot("own", cleaned, colleague, model)
    expose(colleague, [parrot], READING)
    model.answer = lambda body: SHOWN["eager"]
    Api(colleague).post(f"/runs/{parrot}/retry", {}, status=202)
    assert wait(parrot.batch).done == 2
    assert [event.how for event in cleaned.every(events.Exposed)] == [READING]


def test_a_study_that_cleans_its_way_to_a_known_text_is_logged_before_it_says_who_has_read_it(
    cleaned, by, model
):
    """Neither of the two coordinates the blind study, or they would be logged for coordinating both."""
    change_person(stranger := add_person("stranger", by=by), by=by, may_spend=True, active=True)
    stranger.refresh_from_db()
    expose(reader := add_person("reader", by=by), runs_of(cleaned).filter(label="plain"), READING)
    model.answer = lambda body: f"Sure! Sure! {SHOWN['plain']}" if body["model"] == "parrot" else "No."
    choices = StudySettings.model_validate({"title": "A study", "cleaning": {"remove": ["Sure! "]}})
    runs = generated_runs(["parrot", "filler"], cleaned.suite, stranger)
    launch(create_draft("own", choices, cleaned.rubric_version, runs, by=stranger), by=stranger)
    added = Api(stranger).post("/studies/own/members", {"username": reader.username}, status=201)
    assert added["exposures"] == [READING]
    assert [event.how for event in cleaned.every(events.ExposedOutside)] == [READING, COULD_CHOOSE]


def test_deleting_an_upload_does_not_make_one_count_as_exposed_in_a_study_whose_log_says_nothing(
    cleaned, by, colleague
):
    """The other study holds a text as it was before cleaning. Whoever counts as exposed there is told everything."""
    other = make_draft(text=lambda case, second: "Sure! " + SHOWN["eager"] if case == second else "Other.")
    add_member(other, colleague, "viewer", by=by)
    launch(other, by=by)
    stranger = add_person("stranger", by=by)
    own = make_draft(by=stranger, cases=1, text=lambda case, second: SHOWN["eager"] if second else "No.")
    assert not exposures(stranger, other) and not other.every(events.ExposedOutside)
    Api(stranger).delete(f"/studies/{own.slug}", status=204)
    assert [event.how for event in other.every(events.ExposedOutside)] == exposures(stranger, other) != []


@pytest.mark.parametrize("system", ["plain", "eager", "brief"])
def test_a_study_that_cleans_its_way_to_a_known_text_is_logged_since_it_hears_who_uploads_that_text(
    cleaned, by, colleague, system
):
    seat = take_seat(cleaned, colleague)
    own = make_draft(
        by=colleague,
        cases=1,
        text=lambda case, second: f"Bait {SHOWN[system]}" if second else "No.",
        cleaning={"remove": ["^Bait "]},
    )
    add_member(own, by, "viewer", by=colleague)
    launch(own, by=colleague)
    logged = [event.actor for event in cleaned.events.filter(kind="exposed")]
    stranger = add_person("stranger", by=by)
    make_draft(
        by=stranger, cases=1, text=lambda case, second: "A third system." if second else SHOWN["plain"]
    )
    assert bool(own.every(events.ExposedOutside)) == (system == "plain")
    assert logged == ["c2"] and not seat_holder(seat.token)
