"""A colleague who rates knows the texts by sight. No figure of a named run or system may then pick one out."""

import json
import re
from importlib import import_module

import pytest
from django.apps import apps

from evaluations.accounts import add_person, change_person
from evaluations.core import stages
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow
from evaluations.protocol.members import remove_member
from evaluations.protocol.seats import seat_holder
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import COULD_CHOOSE, expose, exposures
from runs.generation.lifecycle import READING, start_run
from runs.jobs.waiting import wait
from runs.judging import passes
from runs.judging.audits.sampling import Terms, draw
from runs.models import Batch, Key, Run
from runs.same_texts import runs_of
from runs.studies.drafts import clone, create_draft, replace_outputs, settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.builders import PAIRWISE, RUBRIC, answers, make_draft
from tests.judging import judged, make_judge, outputs_in, says
from tests.mock_model import Reply, error

pytestmark = pytest.mark.django_db(transaction=True)
WORDS = {"short": (11, 40), "long": (333, 777)}


@pytest.fixture
def colleague(by):
    person = add_person("colleague", by=by)
    change_person(person, by=by, may_spend=True, active=True)
    person.refresh_from_db()
    return person


def generated_runs(names, suite, by):
    steps = [{"id": "answer", "prompt": "{{ case.prompt }}"}]
    systems = (System.model_validate({"name": n, "version": "1", "model": n, "stages": steps}) for n in names)
    started = [start_run(store_system(system, by=by), suite, by=by) for system in systems]
    assert [wait(run.batch).done for run in started] == [2] * len(names)
    return started


@pytest.fixture
def runs(model, by):
    """The long system's answer to the second case is cut off."""

    def answer(body):
        words = WORDS[body["model"]][int(re.search(r"Question (\d)", body["messages"][-1]["content"])[1])]
        return Reply("word " * words, finish_reason="length" if words == 777 else "stop")

    model.answer = answer
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])
    return generated_runs(WORDS, suite, by)


@pytest.fixture
def study(runs, by, colleague):
    choices = StudySettings.model_validate({"title": "A study", "accept_incomplete": True})
    draft = create_draft("ours", choices, store_rubric(RUBRIC, by=by), runs, by=by)
    add_member(draft, colleague, "coordinator", by=by)
    return draft


def test_a_runs_lengths_are_told_only_after_an_exposure_since_they_add_up_from_known_texts(
    study, runs, by, colleague, client
):
    launch(study, by=by)
    api, path = Api(colleague), f"/runs/{runs[1]}"
    client.force_login(colleague)
    figures, page = api.get(path)["figures"], client.get(path).text
    assert figures["words"] == figures["gates_passed"] == dict.fromkeys(("mean", "sd", "sd_between_trials"))
    assert "Latency in seconds" in page and "Length in words" not in page and "is blind" in page
    api.post(f"{path}/expose", status=204)
    assert api.get(path)["figures"]["words"]["mean"] == (333 + 777) / 2


@pytest.mark.quick
def test_accepting_does_not_say_whose_output_of_a_case_is_cut_off(study, runs, by, colleague):
    launch(study, by=by)
    api = Api(colleague)
    replies = [api.post(f"/runs/{run}/accept", {"case_id": "TC-1"}, status=409) for run in runs]
    assert replies[0] == replies[1] and replies[0]["code"] == "exposure"
    api.post(f"/runs/{runs[1]}/expose", status=204)
    assert api.post(f"/runs/{runs[1]}/accept", {"case_id": "TC-1"}) == {"changed": 1}


def test_a_judges_estimate_does_not_give_the_length_of_a_runs_texts(study, runs, by, colleague):
    api, judge = Api(colleague), make_judge(by=colleague)
    api.post(f"/runs/{runs[1]}/accept", {})

    def estimates():
        orders = ({"judge": judge.name, "run": run.key} for run in runs)
        return [api.post("/judges/estimate", order)["input_tokens"] for order in orders]

    short, long = estimates()
    launch(study, by=by)
    assert estimates() == [pytest.approx((short + long) / 2, abs=5)] * 2
    assert len(set(estimates())) == 1


def test_retrying_a_judging_of_a_run_is_an_exposure_as_starting_one_is(study, runs, by, colleague, model):
    model.answer = lambda body: "No verdict."
    judging = judged(make_judge(by=colleague), runs[0])
    launch(study, by=by)
    seat = take_seat(study, colleague)
    Api(colleague).post(f"/judgings/{judging}/retry", {}, status=202)
    wait(judging.batch)
    assert [event.how for event in study.every(events.Exposed)] == [passes.EXPOSURE]
    assert not seat_holder(seat.token)


def test_a_provider_that_quotes_a_runs_text_is_not_quoted_in_turn(study, runs, by, colleague, model):
    launch(study, by=by)
    model.answer = lambda body: error(400, "This was flagged: word word word")
    judging = judged(make_judge(), runs[0])
    status = Api(colleague).get(f"/judgings/{judging}")
    [failure] = status["failures"]
    assert "refuses this request" in failure["cause"] and "word word" not in str(status)


def test_reading_times_do_not_say_which_systems_meet_in_a_case(by, colleague):
    """With one case for each rater, a reading time would be the length of that case's pair."""

    def minutes(slug, lengths):
        options = {"rubric": PAIRWISE, "pairs": 1, "cases": 3, "raters": 3, "ratings_per_output": 1}
        study = make_draft(
            slug=slug, systems="abc", text=lambda _, system: f"{slug} " * lengths[system], **options
        )
        add_member(study, colleague, "coordinator", by=by)
        launch(study, by=by)
        api = Api(colleague)
        api.post(f"/studies/{slug}/clone", {"slug": f"{slug}-copy"}, status=201)
        return [load["minutes"] for load in api.get(f"/studies/{slug}-copy/plan")["loads"]]

    assert minutes("one", (10, 20, 60)) == minutes("other", (60, 10, 20))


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


def test_a_judges_estimate_does_not_say_in_which_case_a_run_was_cut_off(model, by, colleague):
    def answer(body):
        is_long_prompt = "Why?" in body["messages"][-1]["content"]
        whole = is_long_prompt == (body["model"] == "one")
        return Reply(f"An answer of {body['model']}.", finish_reason="stop" if whole else "length")

    model.answer = answer
    suite = store_suite("cases.csv", [CaseRow("TC-0", "How?"), CaseRow("TC-1", "Why? " * 200)])
    runs = generated_runs(("one", "other"), suite, by)
    choices = StudySettings.model_validate({"title": "A study", "accept_incomplete": True})
    study = create_draft("ours", choices, store_rubric(RUBRIC, by=by), runs, by=by)
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    api, judge = Api(colleague), make_judge(by=colleague)
    one, other = (api.post("/judges/estimate", {"judge": judge.name, "run": run.key}) for run in runs)
    assert one == other and one["calls"] == 1


def test_how_alike_a_replay_came_out_is_told_only_after_an_exposure(study, runs, by, colleague):
    replay = Run.objects.get(key=Api(by).post(f"/runs/{runs[0]}/replay", {}, status=202)["run"])
    wait(replay.batch)
    both = create_draft("both", settings_of(study), study.rubric_version, [runs[0], replay], by=by)
    add_member(both, colleague, "coordinator", by=by)
    launch(both, by=by)
    assert Api(by).get(f"/runs/{replay}")["similarity"]
    told = Api(colleague).get(f"/runs/{replay}")
    assert (told["similarity"], told["word_similarity"]) == (None, None)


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


def test_drawing_a_runs_seals_for_an_audit_is_an_exposure_since_each_hashes_its_text(
    study, runs, by, colleague, model
):
    model.answer = lambda body: json.dumps({"answers": answers(), "reasons": dict.fromkeys(answers(), "So.")})
    judged(make_judge(by=colleague), runs[0])
    assert exposures(colleague, study) == []
    assert draw(Terms(include_private=True), by=colleague).scores
    assert exposures(colleague, study) == ["audited a judge's scores of them"]


def repeating(system, runs, model, by):
    """A run of one's own, whose model writes what one of the study's systems wrote for the first case."""
    model.answer = lambda body: "word " * WORDS[system][0] if "Question 0" in str(body) else "Something else."
    return generated_runs([f"parrot-of-{system}"], runs[0].suite, by)[0]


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


def test_a_blind_studys_run_gets_more_outputs_only_after_an_exposure(runs, by, colleague, model):
    model.answer = lambda body: "Fine." if "Question 0" in str(body) else error(400, "Not now.")
    partial = start_run(runs[0].system, runs[0].suite, by=colleague)
    wait(partial.batch)
    choices = StudySettings.model_validate({"title": "A study", "missing_outputs": "drop"})
    launch(create_draft("ours", choices, store_rubric(RUBRIC, by=by), [partial, runs[1]], by=by), by=by)
    api = Api(colleague)
    expose(colleague, [runs[1]], READING)
    assert api.post(f"/runs/{partial}/retry", {}, status=409)["code"] == "exposure"
    api.post(f"/runs/{partial}/expose", status=204)
    api.post(f"/runs/{partial}/retry", {}, status=202)
    wait(partial.batch)


def test_tokens_are_rounded_for_a_colleague_since_they_add_up_from_known_texts(
    study, runs, by, colleague, model
):
    model.answer = lambda body: json.dumps({"answers": answers(), "reasons": dict.fromkeys(answers(), "So.")})
    judging = judged(make_judge(), runs[0])
    launch(study, by=by)
    spent = {"input_tokens": 1234, "output_tokens": 567, "input_price": 1e6, "output_price": 1e6}
    Batch.objects.update(**spent)

    def told(person):
        run, judge = Api(person).get(f"/runs/{runs[0]}"), Api(person).get(f"/judgings/{judging}")
        return run["tokens"], run["cost"], judge["tokens"], judge["cost"]

    assert told(by) == ({"input": 1234, "output": 567}, 1801, 1801, 1801)
    assert told(colleague) == ({"input": 1000, "output": 600}, 1600, 1600, 1600)


def test_a_replay_that_one_has_read_is_not_compared_with_a_blind_original(
    study, runs, by, colleague, model, client
):
    model.answer = lambda body: "word and other words"
    replay = Run.objects.get(key=Api(by).post(f"/runs/{runs[0]}/replay", {}, status=202)["run"])
    wait(replay.batch)
    other = create_draft("other", settings_of(study), study.rubric_version, [replay, runs[1]], by=by)
    add_member(other, colleague, "coordinator", by=by)
    launch(study, by=by)
    Api(colleague).post(f"/runs/{replay}/expose", status=204)
    assert exposures(colleague, study) == []
    for person, shown in ((colleague, False), (by, True)):
        client.force_login(person)
        assert ("Similarity" in client.get(f"/runs/{replay}/outputs").text) == shown
        assert (Api(person).get(f"/runs/{replay}")["similarity"] is not None) == shown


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


def unfinished_parrot(slug, study, by, model):
    """A draft of one's own, and its run that still lacks the first case's output."""
    model.answer = lambda body: "Unrelated."
    [filler] = generated_runs([f"filler-{slug}"], study.suite, by)
    model.answer = lambda body: error(400, "Not now.") if "Question 0" in str(body) else "Unrelated."
    parrot = start_run(filler.system, study.suite, by=by)
    wait(parrot.batch)
    choices = settings_of(study).model_copy(update={"missing_outputs": "drop"})
    return create_draft(slug, choices, study.rubric_version, [parrot, filler], by=by), parrot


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
    assert logged[0] == logged[1] and exposures(colleague, study) == []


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


SHOWN = {"plain": "One answer. " * 20 + "Done.", "eager": "Another answer. " * 20 + "Done.", "brief": "Yes."}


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
    launch(other, by=by)
    own = make_draft(by=colleague, cases=1, text=lambda case, second: SHOWN["eager"] if second else "No.")
    assert not exposures(colleague, other) and not other.every(events.ExposedOutside)
    Api(colleague).delete(f"/studies/{own.slug}", status=204)
    assert [event.how for event in other.every(events.ExposedOutside)] == exposures(colleague, other) != []


def test_whoever_can_have_a_judge_search_a_study_of_some_of_the_same_runs_is_logged_first(
    study, runs, by, colleague, model
):
    """A judge that fails on one known text says whether the other study holds it too, and so whose it is."""
    launch(study, by=by)
    seat = take_seat(study, colleague)
    model.answer = lambda body: "Unrelated."
    both = [runs[0], *generated_runs(["third"], study.suite, by)]
    other = create_draft("other", settings_of(study), study.rubric_version, both, by=by)
    add_member(other, colleague, "coordinator", by=by)
    expose(by, runs, READING)
    assert "logged as exposed" in Api(by).get("/studies/other/draft")["warnings"][-1]
    assert seat_holder(seat.token)
    launch(other, by=by)
    assert [event.actor for event in study.events.filter(kind="exposed")] == ["c1", "c2"]
    assert not seat_holder(seat.token)
    known = ["word"] * WORDS["short"][0]
    model.answer = lambda body: "No verdict." if outputs_in(body)[0].split() == known else says(answers())
    assert Api(colleague).get(f"/judgings/{judged(make_judge(by=colleague), other)}")["failed"] == 1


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
    launch(own, by=colleague)
    logged = [event.actor for event in cleaned.events.filter(kind="exposed")]
    make_draft(cases=1, text=lambda case, second: "A third system." if second else SHOWN["plain"])
    assert bool(own.every(events.ExposedOutside)) == (system == "plain")
    assert logged == ["c2"] and not seat_holder(seat.token)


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
