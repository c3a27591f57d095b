"""What a judging of an earlier draft, or another run of the same cases, says of a blind study. All is simulated."""

import pytest

from evaluations.core.records import CaseRow
from evaluations.protocol.lifecycle import abandon
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import exposures
from runs.generation.lifecycle import accept, replay, start_run
from runs.jobs.batches import Spending
from runs.jobs.waiting import wait
from runs.same_texts import runs_of
from runs.studies.drafts import clone, create_draft, replace_outputs
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.colleagues import HELPED, KNOWN, beside_the_baseline, generated_runs
from tests.builders import PAIRWISE, RUBRIC, answers, make_draft
from tests.judging import judged, make_judge, says
from tests.mock_model import Reply, error

pytestmark = pytest.mark.django_db(transaction=True)


def joined(person, *studies, by):
    for study in studies:
        add_member(study, person, "coordinator", by=by)
    return Api(person)


def launched(runs, by, **choices):
    settings = StudySettings(title="Blind", missing_outputs="keep", **choices)
    launch(study := create_draft("blind", settings, store_rubric(RUBRIC, by=by), runs, by=by), by=by)
    return study


def run_of(suite, by, mode="ai_powered", **recipe):
    steps = [{"id": "answer", "prompt": "{{ case.prompt }}"}]
    system = System.model_validate({"name": "own", "version": "1", "model": "own", "stages": steps} | recipe)
    wait((run := start_run(store_system(system, by=by), suite, by=by, mode=mode)).batch)
    return run


def test_a_judging_of_files_that_were_replaced_before_the_launch_is_not_shown(by, colleague, model):
    """Of the blind study's texts it read only the baseline's, so one that it failed on is the baseline's."""
    model.answer = lambda body: error(400, KNOWN) if KNOWN in str(body) else says(answers())
    draft = beside_the_baseline("tried", **HELPED)
    path = f"/judgings/{judged(make_judge(), draft)}"
    replace_outputs(draft, runs_of(make_draft(cases=31)).get(), baseline="", by=by)
    launch(blind := beside_the_baseline("new", cases=8), by=by)
    api = joined(colleague, blind, draft, by=by)
    assert ([row["failures"] for row in api.all("/judgings")], exposures(colleague, blind)) == ([], [])
    assert api.client.get(f"/api/v1{path}").status_code == 404
    assert Api(by).get(path)["failed"] == 1
    abandon(blind, by=by)
    assert KNOWN in api.get(path)["failures"][0]["cause"]


def test_nor_is_one_of_other_pairs_than_the_study_was_launched_with(by, colleague, model):
    """Against the baseline, only its text stands in two pairs."""
    model.answer = lambda body: error(400, "Flagged.") if "Text 7 0" in str(body) else says({"winner": "a"})
    study = make_draft(
        systems="abc", rubric=PAIRWISE, text="Text {} {}".format, pairs="baseline", baseline="a", **HELPED
    )
    path = f"/judgings/{judged(make_judge(PAIRWISE), study)}"
    Api(by).patch(f"/studies/{study.slug}/settings", {"pairs": "all", "judge_assist": None})
    study.refresh_from_db()
    launch(study, by=by)
    api = joined(colleague, study, by=by)
    assert ([row["failed"] for row in api.all("/judgings")], exposures(colleague, study)) == ([], [])
    assert Api(by).get(path)["failed"] == 2


def test_nor_is_one_of_a_draft_that_is_like_one_blind_study_and_a_part_of_another(by, colleague, model):
    model.answer = lambda body: error(400, "Flagged.") if KNOWN in str(body) else says(answers())
    judge, ours, other = make_judge(), *(beside_the_baseline(name, **HELPED) for name in ("new", "tried"))
    for study in (ours, other):
        judged(judge, study)
        launch(study, by=by)
    judging = judged(judge, draft := clone(other, by=by))
    api = joined(colleague, ours, draft, by=by)
    assert ([row["study"] for row in api.all("/judgings")], exposures(colleague, ours)) == ([ours.slug], [])
    assert Api(by).get(f"/judgings/{judging}")["failed"] == 1


def test_nor_is_one_from_before_an_output_was_accepted(by, colleague, model):
    """Only one run has an unusable output, so a text that the judge did not read is that run's."""
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in range(31)])
    whole, cut = (run_of(suite, by, name=name, mode="deterministic") for name in ("whole", "cut"))
    cut.outputs.filter(case__case_id="TC-0").update(problem="cut off")
    choices = StudySettings(title="Blind", missing_outputs="keep", judge_assist=HELPED["judge_assist"])
    study = create_draft("blind", choices, store_rubric(RUBRIC, by=by), [whole, cut], by=by)
    model.answer = lambda body: says(answers())
    earlier = judged(judge := make_judge(), study, spending=Spending(token_budget=1))
    accept(cut, by=by)
    committed = judged(judge, study)
    launch(study, by=by)
    api = joined(colleague, study, by=by)
    assert ([row["judging"] for row in api.all("/judgings")], exposures(colleague, study)) == (
        [committed.key],
        [],
    )
    api.post(f"/runs/{cut}/expose", status=204)
    assert api.get(f"/judgings/{earlier}")["total"] == 61


def test_a_trace_of_ones_own_does_not_say_which_blind_run_has_its_case(runs, by, colleague, model, client):
    """Each run lacks one case, so the one text of a case is that of the run which has it."""
    lacks = {"one": "Question 0", "other": "Question 1"}
    model.answer = lambda b: (
        Reply(f"Text {len(str(b))}") if lacks[b["model"]] not in str(b) else error(400, "No.")
    )
    ours = [run_of(runs[0].suite, by, name=name, model=name) for name in lacks]
    api = joined(colleague, study := launched(ours, by, raters=1, ratings_per_output=1), by=by)
    own = start_run(ours[0].system, study.suite, by=colleague, mode="deterministic")
    wait(own.batch)
    api.post(f"/runs/{own}/expose", status=204)
    client.force_login(colleague)

    def writers():
        pages = (client.get(f"/runs/{own}/outputs/{each.pk}").text for each in own.outputs.order_by("case"))
        return [[run.label for run in ours if run.key in page] for page in pages]

    assert (writers(), exposures(colleague, study)) == ([[], []], [])
    api.post(f"/runs/{ours[0]}/expose", status=204)
    assert writers() == [["other"], ["one"]]


def test_a_replay_that_one_has_read_does_not_count_the_gates_of_a_blind_original(
    runs, by, colleague, model, client
):
    """The replay passes its gate twice. Where it differs twice, the original wrote both long texts."""
    model.answer = lambda body: "word " * 100
    original = run_of(runs[0].suite, by, gates=[{"rule": "length", "max_words": 50}])
    model.answer = lambda body: "Brief."
    wait((again := replay(original, by=by)).batch)
    other = create_draft(
        "other", StudySettings(title="Other"), store_rubric(RUBRIC, by=by), [again, runs[1]], by=by
    )
    api = joined(colleague, study := launched([original, runs[0]], by), other, by=by)
    api.post(f"/runs/{again}/expose", status=204)
    told = api.get(f"/runs/{again}")
    assert (told["gates_differ"], told["identical"], exposures(colleague, study)) == (None, None, [])
    assert Api(by).get(f"/runs/{again}")["gates_differ"] == 2
    for person, shown in ((colleague, False), (by, True)):
        client.force_login(person)
        assert ("a gate differs" in client.get(f"/runs/{again}").text) == shown


def test_a_systems_author_learns_what_their_template_fails_on_as_the_protocol_admits(
    runs, by, colleague, model
):
    """No rated text of their run can hold the word, so one that does is the other system's."""
    model.answer = lambda body: "A tapestry." if "Question 0" in str(body) else "Plain."
    check = '{% if "tapestry" in stages.answer %}{{ stages.answer.nothing }}{% endif %}Check.'
    steps = [{"id": "answer", "prompt": "{{ case.prompt }}"}, {"id": "check", "prompt": check}]
    own = run_of(runs[0].suite, colleague, stages=steps, output="answer")
    [other] = generated_runs(["other"], own.suite, by)
    study = launched([own, other], by)
    [cause] = Api(colleague).get(f"/runs/{own}")["errors"]
    assert "TC-0" in cause and "tapestry" not in cause and exposures(colleague, study) == []
    assert [run for run in (own, other) if run.outputs.filter(text__contains="tapestry")] == [other]


@pytest.mark.parametrize(("baseline", "failures"), [("a", 2), ("b", 1)])
def test_a_judge_counts_a_texts_pairs_with_the_baseline_as_the_protocol_admits(
    by, colleague, model, baseline, failures
):
    text = "Text {1}".format
    study = make_draft(
        cases=1, systems="abc", rubric=PAIRWISE, text=text, pairs="baseline", baseline=baseline
    )
    launch(study, by=by)
    api = joined(colleague, study, by=by)
    model.answer = lambda body: "No." if "Text 0" in str(body) else says({"winner": "a"})
    told = api.get(f"/judgings/{judged(make_judge(PAIRWISE, by=colleague), study)}")
    assert (told["failed"], exposures(colleague, study)) == (failures, [])
