"""What a judge's work on another study, or a run's own page, says of a blind study. All is simulated."""

import pytest

from evaluations.core.records import CaseRow
from evaluations.protocol.lifecycle import abandon
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import expose, exposures
from runs.generation.lifecycle import READING, accept
from runs.studies.drafts import clone, create_draft
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from tests.api_client import Api
from tests.blinding.colleagues import generated_runs
from tests.builders import PAIRWISE, RUBRIC, answers, make_draft
from tests.judging import judged, make_judge, says
from tests.mock_model import Reply, error

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def suite():
    return store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])


def launched(slug, runs, by, **choices):
    settings = StudySettings.model_validate({"title": slug, "missing_outputs": "keep", **choices})
    launch(study := create_draft(slug, settings, store_rubric(RUBRIC, by=by), runs, by=by), by=by)
    return study


def test_the_judging_of_a_study_that_was_abandoned_before_the_launch_is_not_shown(
    by, colleague, model, client
):
    """There only the baseline's text stood in two pairs. Nobody is exposed by a study that has ended."""
    model.answer = lambda body: error(400, "Flagged.") if "Text 0" in str(body) else says({"winner": "a"})
    first = make_draft(
        cases=1, systems="abc", rubric=PAIRWISE, text="Text {1}".format, pairs="baseline", baseline="a"
    )
    add_member(first, colleague, "coordinator", by=by)
    launch(first, by=by)
    judging = judged(make_judge(PAIRWISE), first)
    abandon(first, by=by)
    api, path = Api(colleague), f"/judgings/{judging}"
    Api(by).patch(f"/studies/{(blind := clone(first, by=by)).slug}/settings", {"pairs": "all"})
    blind.refresh_from_db()
    launch(blind, by=by)
    client.force_login(colleague)

    def on_its_tab():
        return judging.key in client.get(f"/studies/{first.slug}/judge").text

    assert (exposures(colleague, blind), [row["failed"] for row in api.all("/judgings")]) == ([], [])
    assert not on_its_tab()
    api.post(f"{path}/retry", {}, status=404)
    assert Api(by).get(path)["failed"] == 2
    abandon(blind, by=by)
    assert api.get(path)["failed"] == 2 and on_its_tab()


def test_a_judges_estimate_takes_no_length_from_a_study_that_one_does_not_coordinate(
    suite, by, colleague, model
):
    """Each run also meets a third elsewhere. The mean of a run's studies would be higher for the one that writes more."""
    model.answer = lambda body: "word " * {"short": 60, "long": 900, "third": 70}[body["model"]]
    *runs, third = generated_runs(("short", "long", "third"), suite, by)
    add_member(blind := launched("blind", runs, by), colleague, "coordinator", by=by)
    api, judge = Api(colleague), make_judge(by=colleague)

    def estimates():
        orders = ({"judge": judge.name, "run": run.key} for run in runs)
        return [api.post("/judges/estimate", order)["input_tokens"] for order in orders]

    before = estimates()
    expose(by, [*runs, third], READING)
    for run in runs:
        launched(run.label, [run, third], by)
    assert (exposures(colleague, blind), estimates()) == ([], before)
    assert before[0] == before[1]


def test_a_run_does_not_say_how_many_of_its_outputs_came_with_reasoning(suite, by, colleague, model):
    """Raters are shown the reasoning, and only one system wrote any."""
    model.answer = lambda body: "<think>Well.</think>Yes." if body["model"] == "one" else "No."
    runs = generated_runs(("one", "other"), suite, by)
    blind = launched("blind", runs, by, cleaning={"keep": ["reasoning"]})
    add_member(blind, colleague, "coordinator", by=by)
    api = Api(colleague)

    def reasoners():
        return [run.label for run in runs if "of 2 outputs" in str(api.get(f"/runs/{run}")["warnings"])]

    assert (exposures(colleague, blind), reasoners()) == ([], [])
    api.post(f"/runs/{runs[1]}/expose", status=204)
    assert reasoners() == ["one"]


def test_an_owner_gets_no_counts_of_a_judge_of_the_same_runs_with_an_output_fewer(
    suite, by, colleague, model
):
    """The judge would fail on a known text. Where it does not, that text is the one that was accepted since."""

    def answer(body):
        cut = body["model"] == "cut" and "Question 0" in str(body)
        return Reply("Half an", finish_reason="length") if cut else f"All of {body['model']}."

    model.answer = answer
    runs = generated_runs(("whole", "cut"), suite, colleague)
    expose(colleague, runs, READING)
    earlier = launched("earlier", runs, colleague)
    accept(runs[1], by=colleague)
    add_member(blind := launched("blind", runs, colleague), by, "coordinator", by=colleague)
    model.answer = lambda body: error(400, "Flagged.") if "Half an" in str(body) else says(answers())
    judging = judged(make_judge(by=colleague), earlier)

    def counts():
        return [(row["done"], row["total"]) for row in Api(by).all("/spending") if row["id"] == judging.key]

    assert (exposures(by, blind), counts()) == ([], [(None, 3)])
    abandon(blind, by=colleague)
    assert counts() == [(3, 3)]
