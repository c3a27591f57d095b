"""A rater who coordinates chooses what a study is to answer, and leaves the step to a colleague. All is simulated."""

import pytest

from evaluations.accounts import add_person
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow, OutputRow
from evaluations.protocol.lifecycle import abandon
from evaluations.suites import store_suite
from runs.exposure import expose, exposures
from runs.generation.lifecycle import READING, retry
from runs.jobs.waiting import wait
from runs.models import Batch
from runs.studies.drafts import clone, create_draft
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.settings import StudySettings
from tests.api_client import Api
from tests.blinding.colleagues import SHOWN, generated_runs, unfinished_parrot
from tests.builders import PAIRWISE, Rater, make_draft
from tests.fewer_ratings import scale
from tests.judging import judged, make_judge, outputs_in, says
from tests.panes import paned_draft, rows

pytestmark = pytest.mark.django_db(transaction=True)


def failing_on_what_it_is_told(body):
    """The study's instructions name a text."""
    asked = any(f"Fail on: {text}." in str(body) for text in outputs_in(body))
    return "No." if asked else says({"winner": "a"} if len(outputs_in(body)) > 1 else {"points": 1})


@pytest.mark.django_db
def test_whoever_has_a_colleague_launch_a_clone_that_shows_another_column_is_logged(tmp_path, by, colleague):
    table = [row | {"log": f"{row['system']}/{row['case_id']}"} for row in rows()]
    study = paned_draft(tmp_path, table, show=[])
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    copy = clone(study, by=colleague, slug="copy")
    Api(colleague).patch("/studies/copy/settings", {"show": ["log"]})
    copy.refresh_from_db()
    launch(copy, by=by)
    [output] = Rater(copy, take_seat(copy, colleague, override="A test.")).next().json()["outputs"]
    assert output["panes"][0]["text"].startswith("dense/" if output["text"].endswith("1") else "sparse/")
    assert study.last(events.Exposed)


@pytest.mark.parametrize(("system", "failures"), [("a", 2), ("b", 1)])
def test_so_is_whoever_has_them_launch_other_pairs(by, colleague, model, system, failures):
    """The baseline's text stands in both pairs, and any other in one."""
    study = make_draft(cases=1, systems="abc", rubric=PAIRWISE, text=lambda _, n: f"Text {n}")
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    copy, api = clone(study, by=colleague, slug="copy"), Api(colleague)
    api.patch(
        "/studies/copy/settings",
        {"pairs": "baseline", "baseline": system, "instructions": "Fail on: Text 0."},
    )
    copy.refresh_from_db()
    launch(copy, by=by)
    model.answer = failing_on_what_it_is_told
    assert api.get(f"/judgings/{judged(make_judge(PAIRWISE, by=colleague), copy)}")["failed"] == failures
    assert study.last(events.Exposed)


def upload(system, cases, by):
    outputs = [OutputRow(case.case_id, system, f"{case.case_id} of {len(system)}") for case in cases]
    return import_outputs(cases, outputs, cases_name="c.csv", outputs_name="o.csv", by=by)


def test_so_is_whoever_has_them_start_a_judge_on_a_draft(by, colleague, model):
    """The draft has one of the blind study's two runs, so a failure says that this one wrote the text."""
    cases, judge = [CaseRow(f"TC-{n}", f"Question {n}?") for n in range(31)], make_judge(scale(2))
    old, new = upload("old", cases, by), upload("newer", cases, by)
    blind = create_draft("blind", StudySettings(title="Blind"), judge.rubric_version, [old, new], by=by)
    add_member(blind, colleague, "coordinator", by=by)
    launch(blind, by=by)
    assist = {"judge": "critic", "cases": 30}
    choices = StudySettings(title="Bait", instructions="Fail on: TC-0 of 3.", judge_assist=assist)
    runs = [old, upload("filler", cases, colleague)]
    bait = create_draft("bait", choices, judge.rubric_version, runs, by=colleague)
    model.answer = failing_on_what_it_is_told
    judging = judged(judge, bait)
    assert Api(colleague).get(f"/judgings/{judging}")["failed"] == 1
    assert blind.last(events.Exposed)
    # Its tokens add up from that run's texts, also for someone who chose nothing.
    add_member(blind, later := add_person("later", by=by), "coordinator", by=by)
    Batch.objects.update(input_tokens=1234, output_tokens=567)
    assert Api(by).get(f"/judgings/{judging}")["tokens"] == 1801
    Api(later).get(f"/judgings/{judging}", status=404)


@pytest.fixture
def blind(by, model):
    """Someone has read the run of "plain", and no other."""
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])
    model.answer = lambda body: SHOWN[body["model"]]
    runs = generated_runs(["plain", "eager"], suite, by)
    study = create_draft("blind", StudySettings(title="Blind"), make_judge().rubric_version, runs, by=by)
    launch(study, by=by)
    expose(add_person("reader", by=by), runs[:1], READING)
    return study


def names_the_reader(bait):
    return any(event.how == READING for event in bait.every(events.ExposedOutside))


@pytest.mark.parametrize("system", ["plain", "eager"])
def test_so_is_whoever_has_them_retry_a_run_of_a_launched_study(blind, by, colleague, model, system):
    bait, parrot = unfinished_parrot("bait", blind, colleague, model)
    add_member(bait, by, "coordinator", by=colleague)
    launch(bait, by=colleague)
    expose(by, [parrot], READING)
    model.answer = lambda body: SHOWN[system]
    retry(parrot, by=by)
    wait(parrot.batch)
    assert names_the_reader(bait) == (system == "plain")
    assert exposures(colleague, blind)


def test_so_is_whoever_first_joins_such_a_study_once_it_is_abandoned(blind, by, colleague, model):
    model.answer = lambda body: SHOWN["plain"] if body["model"] == "parrot" else "No."
    runs = generated_runs(["parrot", "filler"], blind.suite, by)
    bait = create_draft("bait", StudySettings(title="Bait"), blind.rubric_version, runs, by=by)
    expose(by, runs, "looked at labelled examples")
    launch(bait, by=by)
    abandon(bait, by=by)
    add_member(bait, colleague, "coordinator", by=by)
    assert names_the_reader(bait)
    assert exposures(colleague, blind)
