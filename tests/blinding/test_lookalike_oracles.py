"""What is told of a blind text that comes back in another form: as a model's output, or with words to clean away."""

import pytest

from evaluations.core.protocol import events
from evaluations.core.records import CaseRow, OutputRow
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import exposures
from runs.same_texts import runs_of
from runs.studies.drafts import clone, create_draft, replace_outputs
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from tests.api_client import Api
from tests.blinding.colleagues import HELPED, generated_runs
from tests.blinding.racing import during_the_launch
from tests.builders import RUBRIC, answers, finished_study, make_draft
from tests.judging import judged, make_judge, says

pytestmark = pytest.mark.django_db(transaction=True)

PASSAGES = {"old": "Passage 1 of quality 0", "next": "Passage 2 of quality 1"}


def with_passages(passages=PASSAGES, **choices):
    rows = [
        OutputRow(f"TC-00{case}", system, f"Answer {case} {number}", columns={"passage": passage * case})
        for case in (1, 2)
        for number, (system, passage) in enumerate(passages.items())
    ]
    return make_draft(cases=2, rows=rows, **choices)


def writing(text, name, by, model):
    """A generated run with this text as its answer to the first case."""
    model.answer = lambda body: text if "Question 1" in str(body) else f"Unrelated, of {name}."
    suite = store_suite("own.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (1, 0)])
    return generated_runs([name], suite, by)[0]


def draft_of(slug, runs, by):
    return create_draft(slug, StudySettings(title="Own"), store_rubric(RUBRIC, by=by), runs, by=by)


def logged(study):
    return len(study.every(events.ExposedOutside))


@pytest.mark.usefixtures("author_unlogged")
def test_having_a_model_repeat_a_pane_does_not_say_whether_an_earlier_study_had_it(by, colleague, model):
    """That study compared the old retriever with a third, so a passage that it had is the old one's."""
    finished_study(cases=2, text=lambda case, system: (PASSAGES["old"], "Passage 3 of quality 1")[system])
    launch(study := with_passages(show=["passage"]), by=by)
    api, filler, told = Api(colleague), writing("Nothing.", "filler", colleague, model), {}
    for system, passage in PASSAGES.items():
        draft_of(system, [writing(passage, system, colleague, model), filler], colleague)
        added = api.post(f"/studies/{system}/members", {"username": by.username}, status=201)
        told[system] = added["exposures"], "unblinded" in str(api.get(f"/studies/{system}/draft")["warnings"])
    assert (exposures(colleague, study), logged(study)) == ([], 0)
    assert told == {"old": ([], False), "next": ([], False)}


def test_a_part_of_a_text_does_as_the_protocol_admits(by, colleague, model):
    finished_study(cases=2, text=lambda case, system: (PASSAGES["old"], "Passage 3 of quality 1")[system])
    study = make_draft(text=lambda case, system: f"I quote: {list(PASSAGES.values())[system]}")
    launch(study, by=by)
    api, filler, told = Api(colleague), writing("Nothing.", "filler", colleague, model), {}
    for system, passage in PASSAGES.items():
        draft_of(system, [writing(passage, system, colleague, model), filler], colleague)
        told[system] = "unblinded" in str(api.get(f"/studies/{system}/draft")["warnings"])
    assert (told, logged(study)) == ({"old": True, "next": False}, 0)


@pytest.mark.parametrize("before_the_launch", [True, False])
@pytest.mark.usefixtures("author_unlogged")
def test_reading_a_generated_run_that_wrote_a_pane_is_logged(by, colleague, model, before_the_launch):
    study = with_passages(show=["passage"])
    if not before_the_launch:
        launch(study, by=by)
    run = writing(PASSAGES["old"], "old", colleague, model)
    if before_the_launch:
        launch(study, by=by)
    assert logged(study) == 0
    Api(colleague).post(f"/runs/{run}/expose", status=204)
    assert logged(study) == 1


def test_a_right_guess_at_what_cleaning_took_out_of_a_pane_is_logged(by, colleague, model):
    signed = {system: f"By {system}: {passage * 9}" for system, passage in PASSAGES.items()}
    launch(study := with_passages(signed, show=["passage"], cleaning={"remove": [r"^By \w+: "]}), by=by)
    writing(signed["old"].replace("By old", "By next"), "wrong", colleague, model)
    assert logged(study) == 0
    writing(signed["old"], "right", colleague, model)
    assert logged(study) == 1


def test_whoever_uploaded_a_generated_text_as_a_pane_before_the_launch_is_logged(by, colleague, model):
    with_passages(by=colleague)
    runs = [writing(passage, system, by, model) for system, passage in PASSAGES.items()]
    launch(study := draft_of("blind", runs, by), by=by)
    assert logged(study) == 1


def test_a_judges_earlier_scores_do_not_confirm_a_guess_at_the_labels(by, colleague, model):
    """A copy gets the known texts as files, with a word that makes them others and that its cleaning takes out."""

    def text(case, style):
        return f"Answer {case}, {('terse', 'florid')[style]}"

    model.answer = lambda body: says(answers())
    judged(make_judge(), study := make_draft(text=text, **HELPED))
    launch(study, by=by)
    add_member(study, colleague, "coordinator", by=by)
    api, copy = Api(colleague), clone(study, by=colleague)
    judged(make_judge(by=colleague), copy)
    api.patch(f"/studies/{copy}/settings", {"cleaning": {"remove": [" padding$"]}})

    def blockers_with(text):
        run = runs_of(make_draft(cases=HELPED["cases"], text=text, by=colleague)).get()
        replace_outputs(copy, run, baseline="", by=colleague)
        return [blocker["kind"] for blocker in api.get(f"/studies/{copy}/draft")["blockers"]]

    told = [
        blockers_with(lambda case, system, g=guess: f"{text(case, system ^ g)} padding") for guess in (0, 1)
    ]
    assert (exposures(colleague, study), told) == ([], [["judge"], ["judge"]])
    assert blockers_with(text) == [] and exposures(colleague, study)


@pytest.mark.two_writers
@pytest.mark.parametrize("ends_first", ["the launch", "the upload"])
def test_whoever_uploads_the_panes_during_the_launch_is_logged(by, colleague, monkeypatch, ends_first):
    rows = [
        OutputRow("TC-001", system, f"Another answer {number}", columns={"passage": passage})
        for number, (system, passage) in enumerate(PASSAGES.items())
    ]
    study, names = with_passages(show=["passage"]), {"cases_name": "own.csv", "outputs_name": "own.csv"}

    def upload():
        import_outputs([CaseRow("TC-001", "Question 1?")], rows, **names, by=colleague)

    during_the_launch(upload, study, by, monkeypatch, ends_first)
    assert logged(study) == 1


@pytest.mark.two_writers
def test_so_is_whoever_reads_a_run_that_wrote_a_pane_during_the_launch(by, colleague, model, monkeypatch):
    study, runs = with_passages(show=["passage"]), []

    def generate():
        runs.append(writing(PASSAGES["old"], "old", colleague, model))

    during_the_launch(generate, study, by, monkeypatch, "the run")
    Api(colleague).post(f"/runs/{runs[0]}/expose", status=204)
    assert logged(study) == 1
