"""Someone who rates has a model repeat a text from their screen. Nothing may then say which run holds it."""

import pytest

from evaluations.accounts import add_person, change_person
from evaluations.core import stages
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow
from evaluations.protocol.members import remove_member
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import expose, exposures
from runs.generation.lifecycle import READING, start_run
from runs.jobs.waiting import wait
from runs.studies.drafts import create_draft, settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.colleagues import WORDS, generated_runs, unfinished_parrot
from tests.blinding.test_lookalike_oracles import writing
from tests.builders import RUBRIC, make_draft
from tests.judging import make_judge
from tests.mock_model import error

pytestmark = pytest.mark.django_db(transaction=True)


def repeating(system, runs, model, by):
    """A run of one's own, whose model writes what one of the study's systems wrote for the first case."""
    model.answer = lambda body: "word " * WORDS[system][0] if "Question 0" in str(body) else "Something else."
    return generated_runs([f"parrot-of-{system}"], runs[0].suite, by)[0]


@pytest.mark.usefixtures("author_unlogged")
def test_a_colleagues_exposure_does_not_say_which_run_holds_a_text_that_a_model_repeated(
    study, runs, by, colleague, model, client
):
    launch(study, by=by)
    expose(by, [runs[0]], READING)
    api, told = Api(colleague), []
    client.force_login(colleague)
    for system in WORDS:
        parrot = repeating(system, runs, model, colleague)
        model.answer = lambda body: "Unrelated."
        [filler] = generated_runs([f"filler-{system}"], parrot.suite, colleague)
        draft = create_draft(system, settings_of(study), study.rubric_version, [parrot, filler], by=colleague)
        added = api.post(f"/studies/{system}/members", {"username": by.username}, status=201)
        listed = [member["exposures"] for member in api.all(f"/studies/{system}/members")]
        told.append((added["exposures"], listed, "traces" in client.get(f"/studies/{system}/manage").text))
        assert bool(exposures(by, draft)) == (system == "short")
    assert told == [([], [[], []], False)] * 2
    assert [member["exposures"] for member in api.all("/studies/ours/members")] == [[READING], []]


def test_a_judges_estimate_does_not_say_which_studies_hold_a_text_that_a_model_repeated(
    study, runs, by, colleague, model
):
    model.answer = lambda body: "Very long. " * 900
    third = generated_runs(["third"], runs[0].suite, by)
    launch(create_draft("other", settings_of(study), study.rubric_version, [runs[0], *third], by=by), by=by)
    expose(by, runs, READING)
    launch(study, by=by)
    api, judge = Api(colleague), make_judge(by=colleague)
    orders = ({"judge": judge.name, "run": repeating(system, runs, model, colleague).key} for system in WORDS)
    one, other = (api.post("/judges/estimate", order) for order in orders)
    assert one == other and one["warning"]


@pytest.mark.usefixtures("author_unlogged")
def test_an_abandoned_studys_log_does_not_say_who_has_read_a_text_that_a_model_repeated_later(
    study, runs, by, colleague, model
):
    launch(study, by=by)
    expose(by, [runs[0]], READING)
    api, logged = Api(colleague), []
    for system in WORDS:
        draft, parrot = unfinished_parrot(system, study, colleague, model)
        launch(draft, by=colleague)
        api.post(f"/studies/{system}/abandon", {"reason": "A test."})
        model.answer = lambda body, system=system: "word " * WORDS[system][0]
        api.post(f"/runs/{parrot}/retry", {}, status=202)
        assert wait(parrot.batch).done == 2
        api.post(f"/studies/{system}/members", {"username": by.username}, status=201)
        logged.append([entry["kind"] for entry in api.all(f"/studies/{system}/log")])
        api.delete(f"/studies/{system}", status=204)
    assert logged[0] == logged[1] and exposures(colleague, study) == []


@pytest.mark.usefixtures("author_unlogged")
def test_a_text_that_a_model_repeats_during_a_launch_does_not_slip_into_the_study(
    study, runs, by, colleague, model
):
    """Its log would then say whether someone who has read one run has read that text."""
    launch(study, by=by)
    draft, parrot = unfinished_parrot("parrot", study, colleague, model)
    model.answer = lambda body: "word " * WORDS["short"][0]

    def retry(stage):
        if stage == stages.STORING:
            Api(colleague).post(f"/runs/{parrot}/retry", {}, status=202)
            wait(parrot.batch)

    with stages.listening(retry), pytest.raises(Refused, match="A blind study holds these texts"):
        launch(draft, by=colleague)


@pytest.mark.parametrize("route", ["uploaded", "repeated", "exposed before the launch"])
@pytest.mark.usefixtures("author_unlogged")
def test_an_account_outside_the_study_is_logged_there_before_it_is_told_who_else_has_read_a_text(
    study, runs, by, colleague, model, route
):
    """A rater with a link may have an account too. To count as exposed, one text from their screen is enough."""
    remove_member(study, "c2", by=by)
    stranger = add_person("stranger", by=by)
    change_person(stranger, by=by, may_spend=True, active=True)
    stranger.refresh_from_db()

    def upload(system):
        known = "word " * WORDS[system][0]
        return make_draft(by=stranger, cases=1, text=lambda case, second: known if second else "Unrelated.")

    if route == "exposed before the launch":
        upload("long")
    launch(study, by=by)
    expose(by, [runs[1]], READING)
    if route == "uploaded":
        own = upload("long")
    else:
        model.answer = lambda body: "Unrelated."
        [filler] = generated_runs(["filler"], study.suite, stranger)
        parrot = repeating("long", runs, model, stranger)
        if route == "repeated":
            expose(stranger, [parrot], READING)
        own = create_draft(
            "own", settings_of(study), store_rubric(RUBRIC, by=stranger), [parrot, filler], by=stranger
        )
    added = Api(stranger).post(f"/studies/{own.slug}/members", {"username": by.username}, status=201)
    assert added["exposures"] == [READING]
    how = READING if route == "repeated" else "uploaded the outputs"
    assert [event.data["how"] for event in study.events.filter(kind="exposed_outside")] == [how]


def test_short_texts_under_other_prompts_do_not_ask_whether_one_system_wrote_them(by, colleague, model):
    study = make_draft(cases=3, text=lambda case, system: f"Answer {case} {system}")
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    prompts = ["Question 1?", "Question 2?", "Question 3?", "Other 1?", "Other 2?"]
    suite = store_suite("own.csv", [CaseRow(f"TC-{n}", prompt) for n, prompt in enumerate(prompts)])
    stranger = add_person("stranger", by=by)
    change_person(stranger, by=by, may_spend=True, active=True)
    stranger.refresh_from_db()
    replies = {"Other 1?": "Answer 1 0", "Other 2?": "Answer 2 0", "Question 3?": error(400, "Not now.")}
    model.answer = lambda body: (
        replies.get(body["messages"][-1]["content"], "No.") if body["model"] == "parrot" else "No."
    )
    steps = [{"id": "answer", "prompt": "{{ case.prompt }}"}]
    recipes = [
        {"name": name, "version": "1", "model": name, "stages": steps} for name in ("parrot", "filler")
    ]
    runs = [start_run(store_system(System(**r), by=stranger), suite, by=stranger) for r in recipes]
    assert [wait(run.batch).done for run in runs] == [4, 5]
    choices = StudySettings.model_validate({"title": "A study", "missing_outputs": "drop"})
    launch(create_draft("own", choices, store_rubric(RUBRIC, by=stranger), runs, by=stranger), by=stranger)
    api, replies["Question 3?"] = Api(stranger), "Answer 3 0"
    api.post("/studies/own/abandon", {})
    api.post(f"/runs/{runs[0]}/retry", {}, status=202)
    assert wait(runs[0].batch).done == 5
    assert api.post("/studies/own/members", {"username": "colleague"}, status=201)["exposures"] == []


@pytest.mark.parametrize("system", [0, 1], ids=["as it was written", "cleaned"])
@pytest.mark.parametrize("more", [0, 40], ids=["short", "long"])
def test_having_a_model_repeat_a_text_from_the_screen_is_an_exposure(by, colleague, model, system, more):
    def text(case, eager):
        return f"{'Sure! ' * eager}Answer {case} of quality {eager}." + " More." * more

    launch(study := make_draft(text=text, cleaning={"remove": ["^Sure! "]}), by=by)
    if not more:
        writing(text(2, system).removeprefix("Sure! "), "of-another-prompt", colleague, model)
    writing(text(99, system).removeprefix("Sure! "), "unrelated", colleague, model)
    assert exposures(colleague, study) == []
    writing(text(1, system).removeprefix("Sure! "), "parrot", colleague, model)
    assert [event.how for event in study.every(events.ExposedOutside)] == [
        "had a model write one of them, or what is shown with one"
    ]
