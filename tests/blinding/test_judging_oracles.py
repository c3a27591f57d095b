"""A judge reads a named run, so what it costs and where it fails can say which texts that run holds."""

import pytest

from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow
from evaluations.protocol.seats import seat_holder
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import expose, exposures
from runs.generation.lifecycle import READING
from runs.jobs.waiting import wait
from runs.judging import passes
from runs.judging.access import judging_named
from runs.studies.drafts import create_draft, settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.settings import StudySettings
from tests.api_client import Api
from tests.blinding.colleagues import WORDS, generated_runs
from tests.builders import RUBRIC, answers
from tests.judging import judged, make_judge, outputs_in, says
from tests.mock_model import Reply, error

pytestmark = pytest.mark.django_db(transaction=True)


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
    Api(colleague).post(f"/judgings/{judging}/retry", {}, status=404)
    assert seat_holder(seat.token)
    passes.retry(judging, by=colleague)
    wait(judging.batch)
    assert [event.how for event in study.every(events.Exposed)] == [passes.EXPOSURE]
    assert not seat_holder(seat.token)


def test_a_provider_that_quotes_a_runs_text_is_not_quoted_in_turn(study, runs, by, colleague, model):
    launch(study, by=by)
    model.answer = lambda body: error(400, "This was flagged: word word word")
    judging = judged(make_judge(), runs[0])
    Api(colleague).get(f"/judgings/{judging}", status=404)
    status = Api(by).get(f"/judgings/{judging}")
    [failure] = status["failures"]
    assert "refuses this request" in failure["cause"] and "word word" not in str(status)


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


def test_a_colleagues_judging_of_a_run_does_not_say_which_run_holds_a_text(
    study, runs, by, colleague, model, client
):
    """The provider refuses one text, which the rater has seen and can foresee."""
    launch(study, by=by)
    take_seat(study, colleague)
    known = ["word"] * WORDS["short"][0]
    model.answer = lambda body: (
        error(400, "Flagged.") if outputs_in(body)[0].split() == known else says(answers())
    )
    judge, api = make_judge(), Api(colleague)
    client.force_login(colleague)
    nothing_to_audit = api.post("/audits", {"dry_run": True}, status=400)
    judgings = [judged(judge, run) for run in runs]

    def failing(api):
        return [api.get(f"/runs/{each['run']}")["system"] for each in api.all("/judgings") if each["failed"]]

    assert (failing(Api(by)), api.all("/judgings")) == (["short"], [])
    assert api.post("/audits", {"dry_run": True}, status=400) == nothing_to_audit
    listing = client.get("/judges").text
    assert "Some judgings are hidden" in listing
    for judging in judgings:
        assert judging.key not in listing and client.get(f"/judges/judgings/{judging}").status_code == 404
        api.get(f"/judgings/{judging}", status=404)
        api.post(f"/judgings/{judging}/cancel", status=404)
        with pytest.raises(Refused, match="only to those who are logged"):
            judging_named(colleague, judging.key)
    assert exposures(colleague, study) == []
    api.post(f"/runs/{runs[1]}/expose", status=204)
    assert failing(api) == ["short"]
