import json

import pytest

from evaluations.accounts import add_person
from evaluations.analysis.results import results_json
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.reading.source import Source
from evaluations.core.tables.writing import csv_lines
from evaluations.models import Case, Person, Rating, StudyCase
from runs.exposure import exposures
from runs.jobs.batches import Spending
from runs.jobs.waiting import wait
from runs.judging import passes, people, results
from runs.judging.access import visible_judgings, visible_scores
from runs.judging.estimating import estimate_pass
from runs.judging.status import status_of
from runs.models import Call, JudgeScore
from runs.same_texts import runs_of
from runs.studies.drafts import clone, delete
from runs.studies.launch import launch
from tests.builders import PAIRWISE, by_quality, finished_study, make_draft, make_study
from tests.judging import TWELVE, judged, like_the_raters, make_judge, outputs_in, says
from tests.mock_model import error

pytestmark = pytest.mark.django_db(transaction=True)
SYSTEMS = ("marker-old", "marker-new")


@pytest.fixture(autouse=True)
def _answering(model):
    model.answer = like_the_raters


@pytest.mark.quick
def test_a_study_is_judged_on_what_its_raters_see_and_no_rating_is_added(model, by):
    cleaning = {"remove": ["in study-\\d+, "]}
    study, _ = make_study(systems=SYSTEMS, cleaning=cleaning, instructions="Mind the facts.")
    judging = judged(make_judge(), study)
    wanted = [[f"Answer {case} of quality {quality}"] for case in (1, 2, 3, 4) for quality in (0, 1)]
    assert sorted(map(outputs_in, model.requests)) == wanted
    assert "marker" not in json.dumps(model.requests) and "Mind the facts." in model.prompts[0]
    assert (judging.scores.filter(public=False).count(), Rating.objects.count()) == (8, 0)


def test_judging_changes_no_figure_of_the_raters(by):
    study = finished_study()
    before = results_json(study)
    judged(make_judge(), study)
    assert results_json(study) == before


def test_a_run_gives_each_systems_means(by):
    found = results.summary(judged(make_judge(), runs_of(make_draft()).get()))
    # Fluency is 1 + the system's number + the case's parity.
    assert {name: means["fluency"] for name, means in found["systems"].items()} == {"old": 1.5, "new": 2.5}


def test_scores_are_hidden_while_any_study_of_the_same_texts_is_blind(by):
    study, judge = finished_study(), make_judge()
    judgings = [judged(judge, study), judged(judge, runs_of(study).get())]
    assert all(results.summary(judging)["systems"] for judging in judgings)
    again = make_draft(text=lambda case, system: f"Answer {case} in {study}, of quality {system}")
    launch(again, by=by)
    for judging in [*judgings, judged(judge, again)]:
        for show in (results.summary, lambda judging: results.score_table(judging, by=by)):
            with pytest.raises(Refused, match="stay hidden"):
                show(judging)
    with pytest.raises(Refused, match="stay hidden"):
        people.checks(study)


def test_judging_a_run_of_a_blind_study_is_an_exposure_since_its_failures_can_point_at_a_text(
    model, by, coordinator
):
    study, judge = make_study()[0], make_judge()
    run = runs_of(study).get()
    judged(judge, study)
    asked = coordinator.post("/judges/start", {"judge": judge.name, "target": f"run:{run}"})
    assert "logged as an exposure" in asked.text and passes.EXPOSURE not in exposures(by, study)
    passes.start(judge, run, by=by)
    assert passes.EXPOSURE in exposures(by, study)
    assert passes.EXPOSURE in [event.how for event in study.every(events.Exposed)]


def test_judging_a_run_that_no_blind_study_holds_exposes_nobody(by):
    study, judge = finished_study(), make_judge()
    run = runs_of(study).get()
    assert not estimate_pass(judge, run, Spending()).warning
    judged(judge, run)
    assert passes.EXPOSURE not in exposures(by, study)


def test_a_pair_is_seen_in_both_orders_and_flips_are_reported(model, by):
    study = finished_study(rubric=PAIRWISE)
    model.answer = lambda body: says({"winner": "a"}) if "Answer 1" in str(body) else like_the_raters(body)
    judging = judged(make_judge(PAIRWISE), study)
    seen = list(map(outputs_in, model.requests))
    assert len(seen) == 8 and all(pair[::-1] in seen for pair in seen)
    found = results.summary(judging)
    assert found["flips"] == {"winner": {"flips": 1, "pairs": 4}}
    assert found["systems"]["new"]["winner"] == (3 + 0.5) / 4
    checked = people.against_people(study, judging).dimensions["winner"]
    assert (checked.flips, checked.both_orders, checked.accuracy.accuracy) == (1, 4, 0.75)


def test_a_pair_whose_second_order_fails_has_no_score_and_a_retry_asks_only_for_that(model, by):
    study, _ = make_study(rubric=PAIRWISE, cases=1)
    model.script(like_the_raters, "no", "no", "no")
    judging = judged(make_judge(PAIRWISE), study)
    assert (status_of(judging, judging.author).failed, JudgeScore.objects.count()) == (1, 0)
    passes.retry(judging, by=by)
    wait(judging.batch)
    assert (len(model.requests), JudgeScore.objects.count()) == (5, 2)


def test_a_studys_conversations_reach_the_judge_as_turns(model, by):
    draft = make_draft(cases=1)
    Case.objects.update(
        messages=[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
    )
    launch(draft, by=by)
    judged(make_judge(), draft)
    assert all("TURN (assistant)" in sent and "BEGIN PROMPT" not in sent for sent in model.prompts)


def test_a_refused_schema_is_not_sent_again_and_again(model, by, monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "1")
    model.script(error(400, "Unknown field response_format"))
    judged(make_judge(), make_study()[0])
    assert ["response_format" in body for body in model.requests] == [True] + [False] * 8


def test_what_cannot_be_judged_is_refused_before_any_call(model, by):
    study, judge = make_study()[0], make_judge()
    passes.start(judge, study, by=by)
    for chosen, target, person, said in [
        (judge, study, by, "already"),
        (judge, clone(study, by=by), by, "state draft"),
        (make_judge(TWELVE), study, by, "Give the judge that rubric"),
        (make_judge(PAIRWISE), runs_of(study).get(), by, "a run has none"),
        (judge, study, add_person("thrifty", by=by), "may not call"),
    ]:
        with pytest.raises(Refused, match=said):
            passes.start(chosen, target, by=person)
    assert model.requests == []


def test_waiting_jobs_call_nothing_once_the_right_to_spend_is_withdrawn(model, by):
    judging = passes.start(make_judge(), make_study()[0], by=by)
    Person.objects.update(may_spend=False)
    assert (wait(judging.batch).failed, model.requests) == (8, [])


def test_a_stranger_sees_no_judging_and_deleting_the_study_leaves_no_text(by):
    study = finished_study()
    judged(make_judge(), study, public=True)
    judged(make_judge(), runs_of(study).get())
    stranger = add_person("stranger", by=by)
    assert not visible_judgings(stranger).exists() and not visible_scores(stranger).exists()
    delete(study)
    assert [model.objects.count() for model in (JudgeScore, Call, StudyCase, Case)] == [0, 0, 0, 0]


def test_a_judge_that_answers_like_the_raters_can_stand_in_and_a_contrary_one_cannot(model, by):
    study = finished_study(cases=16)
    found = people.against_people(study, judged(make_judge(), study))
    total = found.dimensions["total"]
    assert (total.kendall_tau, total.bias.value, total.winners.same) == (pytest.approx(1), 0, True)
    assert found.sentence.startswith("The judge can stand in")
    other = {"0": "1", "1": "0"}
    model.answer = lambda body: says(by_quality([text[:-1] + other[text[-1]] for text in outputs_in(body)]))
    found = people.against_people(study, judged(make_judge(name="contrary"), study))
    assert found.dimensions["total"].winners.judge == "old" and "cannot stand in" in found.sentence
    assert len(found.dimensions["total"].differences) == 10


@pytest.mark.parametrize("options", [{}, {"rubric": PAIRWISE}], ids=["rubric", "pairwise"])
def test_exported_scores_import_to_the_same_figures(by, options):
    study = finished_study(**options)
    judging = judged(make_judge(**options), study)
    table = "".join(csv_lines(*results.score_table(judging, by=by)))
    people.import_scores(study, Source("scores.csv", table.encode()), by=by)
    imported, sealed = (people.against_people(study, each).as_json() for each in people.origins_of(study))
    assert imported == sealed


def test_imported_checks_are_summed_and_strays_and_values_out_of_range_are_named(by):
    study = finished_study()
    given = {"depth": 2, "evidence.cited": 1, "evidence.weighed": 0, "fluency": 7}
    rows = [
        f"{case},new,other,{key},{value}" for case in ("TC-001", "TC-999") for key, value in given.items()
    ]
    source = Source("j.csv", "\n".join(["case_id,system,rater,dimension,value", *rows]).encode())
    assert "TC-999" in people.import_scores(study, source, by=by).notes[0]
    found = people.checks_json(study, people.checks(study))["judges"]["other"]
    assert found["dimensions"]["total"]["differences"][0]["judge"] == 2 + 1 + 7
    assert (found["out_of_range"], found["dimensions"]["fluency"]["out_of_range"][0]["value"]) == (1, 7)
    with pytest.raises(Refused, match="no dimension wit"):
        people.import_scores(study, Source("j.csv", source.data.replace(b"depth", b"wit")), by=by)
    with pytest.raises(Refused, match="once it is unblinded"):
        people.import_scores(make_study()[0], source, by=by)


def test_a_retry_does_not_pay_again_for_an_answer_that_was_given_without_the_schema(model, by, monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "1")

    def without_schemas(body):
        return error(400, "Unknown response_format") if "response_format" in body else like_the_raters(body)

    model.answer = without_schemas
    model.script(without_schemas, without_schemas, without_schemas, "no", "no", "no")
    judging = judged(make_judge(PAIRWISE), make_study(rubric=PAIRWISE, cases=2)[0])
    assert status_of(judging, judging.author).failed == 1
    model.requests.clear()
    passes.retry(judging, by=by)
    wait(judging.batch)
    assert (len(model.requests), JudgeScore.objects.count()) == (1, 4)
