"""What a clone of a few cases says, and ways to count as exposed without the log. All is simulated."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow
from evaluations.models import Study
from evaluations.protocol.amendments import withdraw_case
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import exposures
from runs.generation.lifecycle import READING, accept, start_run
from runs.jobs.waiting import wait
from runs.models import Exposure
from runs.studies import launch as launching
from runs.studies.drafts import clone, create_draft
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.colleagues import generated_runs
from tests.blinding.racing import during_the_launch, until_done_or_waiting
from tests.builders import RUBRIC, create_from_path
from tests.mock_model import error
from tests.panes import paned_draft, rows
from tests.tagged_media import SCALE, picture, write_table

ANSWERS = {"brief": "A square.", "wordy": "It is a dark square."}


@pytest.fixture
def short_runs(model, by):
    model.answer = lambda body: ANSWERS[body["model"]]
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])
    return generated_runs(ANSWERS, suite, by)


def shared_draft(runs, by, colleague, **choices):
    settings = StudySettings(title="A study", **choices)
    study = create_draft("ours", settings, store_rubric(RUBRIC, by=by), runs, by=by)
    add_member(study, colleague, "coordinator", by=by)
    return study


def mean_words(api, runs):
    """They name the system of each text, and are for those who count as exposed."""
    return [api.get(f"/runs/{run}")["figures"]["words"]["mean"] for run in runs]


def clone_of_few(study, kept, by):
    """Cases are withdrawn from a clone, so the study itself stays whole."""
    launch(between := clone(study, by=by), by=by)
    for case_id in study.suite.cases.exclude(case_id__in=kept).values_list("case_id", flat=True):
        withdraw_case(between, case_id, by=by)
    return clone(between, by=by)


@pytest.mark.django_db
def test_a_clone_of_two_cases_does_not_say_whether_one_system_wrote_the_outputs_with_the_same_pane(
    by, colleague, tmp_path
):
    """A refusal of the column for c1 and c2, and none for c1 and c3, would sort those outputs into their systems."""
    tools = {1: ("search", "code"), 2: ("search", "files"), 3: ("mail", "search")}
    study = paned_draft(tmp_path, rows(tool=lambda case, system: tools[case][system]), show=["tool"])
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    copies = [clone_of_few(study, ["c1", other], colleague) for other in ("c2", "c3")]
    blockers = [Api(colleague).get(f"/studies/{copy}/draft")["blockers"] for copy in copies]
    assert (exposures(colleague, study), blockers) == ([], [[], []])
    assert [blocker["kind"] for blocker in Api(by).get(f"/studies/{copies[0]}/draft")["blockers"]] == ["show"]
    Api(colleague).post(f"/studies/{copies[0]}/launch")


@pytest.mark.django_db(transaction=True)
def test_an_exposure_that_the_log_has_missed_opens_nothing_until_it_is_logged(short_runs, by, colleague):
    launch(study := shared_draft(short_runs, by, colleague), by=by)
    Exposure.objects.bulk_create(Exposure(person=colleague, run=run, how=READING) for run in short_runs)
    api, copy = Api(colleague), clone(study, by=colleague)
    assert mean_words(api, short_runs) == [None, None]
    assert api.get(f"/studies/{copy}/preview", status=409)["code"] == "exposure"
    with pytest.raises(Refused, match=READING):
        take_seat(study, colleague)
    api.get(f"/runs/{short_runs[0]}/outputs")
    assert [event.how for event in study.every(events.Exposed)] == [READING]
    assert mean_words(api, short_runs) == [2, 5]


@pytest.mark.django_db(transaction=True)
def test_a_run_that_was_read_before_it_repeats_a_short_text_under_a_picture_is_logged_once_it_does(
    by, colleague, model, tmp_path
):
    table = [
        {"case_id": "c1", "prompt": ("png", picture(0, (20, 20))), "system": name, "output": name}
        for name in "ab"
    ]
    write_table(tmp_path, table)
    (tmp_path / "rubric.yaml").write_text(json.dumps(SCALE))
    file = {"slug": "pictured", "outputs": "outputs.csv", "rubric": "rubric.yaml", "media": ["prompt"]}
    (tmp_path / "study.yaml").write_text(json.dumps(file))
    suite = Study.objects.get(slug=create_from_path(tmp_path / "study.yaml", by=by).slug).suite

    def run_of(name, author):
        system = System(name=name, version="1", model=name, stages=[{"id": "a", "prompt": "{{ case.id }}"}])
        wait((run := start_run(store_system(system, by=author), suite, by=author)).batch)
        return run

    model.answer = lambda body: ANSWERS[body["model"]]
    runs = [run_of(name, by) for name in ANSWERS]
    launch(study := shared_draft(runs, by, colleague), by=by)
    model.answer = lambda body: error(400, "Not now.")
    api, parrot = Api(colleague), run_of("parrot", colleague)
    api.post(f"/runs/{parrot}/expose", status=204)
    model.answer = lambda body: ANSWERS["brief"]
    api.post(f"/runs/{parrot}/retry", {}, status=202)
    wait(parrot.batch)
    assert mean_words(api, runs) == [2, 5]
    assert [event.how for event in study.every(events.Exposed)] == [READING]


@pytest.mark.two_writers
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("ends_first", ["the import", "the launch"])
def test_an_unrated_output_that_is_imported_during_the_launch_is_logged(
    short_runs, by, colleague, monkeypatch, ends_first
):
    """Its run is deleted at once, so only the hash of its text is ever stored."""
    api, study = Api(colleague), shared_draft(short_runs, by, colleague)
    outputs = [
        {"case_id": "c1", "prompt": "Elsewhere?", "system": "own", "output": "Unrelated."},
        {"case_id": "c2", "prompt": "Question 0?", "system": "own", "output": ANSWERS["brief"]},
    ]
    ratings = [{"case_id": "c1", "system": "own", "rater": "r1", "score": 1}]

    def bring():
        api.post("/import", {"slug": "brought", "outputs": outputs, "ratings": ratings}, status=201)

    during_the_launch(bring, study, by, monkeypatch, ends_first)
    assert mean_words(api, short_runs) == [2, 5]
    assert study.last(events.Launched).exposed == [] and study.every(events.Exposed)


@pytest.mark.two_writers
@pytest.mark.django_db(transaction=True)
def test_a_run_that_was_read_and_repeats_a_text_during_the_launch_is_logged(
    short_runs, by, colleague, model, monkeypatch
):
    api, study = Api(colleague), shared_draft(short_runs, by, colleague)
    model.answer = lambda body: error(400, "Not now.")
    wait((parrot := start_run(short_runs[0].system, study.suite, by=colleague)).batch)
    api.post(f"/runs/{parrot}/expose", status=204)
    model.answer = lambda body: ANSWERS["brief"]
    api.post(f"/runs/{parrot}/retry", {}, status=202)

    with ThreadPoolExecutor(1) as pool:

        def generate(_):
            until_done_or_waiting(pool, lambda: wait(parrot.batch))

        monkeypatch.setattr(launching, "log_shared_texts", generate)
        launch(study, by=by)
    assert mean_words(api, short_runs) == [2, 5]
    assert study.last(events.Launched).exposed == []
    assert [event.how for event in study.every(events.Exposed)] == [READING]


@pytest.mark.django_db(transaction=True)
def test_a_clones_reading_time_tells_an_output_that_is_kept_out_again_as_the_protocol_admits(
    runs, by, colleague
):
    Api(by).post(f"/runs/{runs[1]}/expose", status=204)
    accept(runs[1], by=by)
    launch(study := shared_draft(runs, by, colleague, missing_outputs="keep"), by=by)
    api, copy = Api(colleague), clone(study, by=colleague)

    def minutes():
        return api.get(f"/studies/{copy}/plan")["loads"][0]["minutes"]

    before = minutes()
    accept(runs[1], by=by, undo=True)
    assert 1 - minutes() / before == pytest.approx(777 / (11 + 40 + 333 + 777), abs=0.01)
    assert [run.label for run in runs if api.get(f"/runs/{run}")["kept_out"]] == ["long"]
    assert exposures(colleague, study) == []
