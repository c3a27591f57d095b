"""What is told of a draft or a run that changes between a check and the answer. All is simulated."""

import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.core.content.cleaning import Cleaning
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow
from evaluations.protocol.members import remove_member
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs import exposure
from runs.exposure import expose, exposures
from runs.generation.lifecycle import READING, retry
from runs.jobs.waiting import wait
from runs.models import Exposure
from runs.publishing.bundles.replicating import replicate
from runs.same_texts import runs_of
from runs.studies import survey, unblinding, withholding
from runs.studies.drafts import change_draft, clone, create_draft, delete, replace_outputs, settings_of
from runs.studies.launch import launch
from runs.studies.review import Draft
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from runs.studies.tells import launched_tells
from runs.studies.unblinding import unblind
from tests.api_client import Api
from tests.blinding.colleagues import HELPED, KNOWN, SHOWN, WORDS, generated_runs, unfinished_parrot
from tests.blinding.racing import until_done_or_waiting
from tests.builders import RUBRIC, answers, make_draft
from tests.bundling import bundled, eventful_study
from tests.judging import judged, make_judge, outputs_in, says

pytestmark = pytest.mark.django_db(transaction=True)


def once_after(module, name, step, monkeypatch):
    """Takes the step just after the function's next call."""
    function = getattr(module, name)

    def followed(*arguments):
        result = function(*arguments)
        monkeypatch.setattr(module, name, function)
        step()
        return result

    monkeypatch.setattr(module, name, followed)


def repeat_in(parrot, system, model):
    model.answer = lambda body: "word " * WORDS[system][0]
    retry(parrot, by=parrot.author)
    assert wait(parrot.batch).done == 2


def ended(study, by):
    launch(study, by=by)
    close(study, by=by)
    unblind(study, by=by, override="A test.")


def test_unblinding_a_draft_with_other_files_does_not_show_a_judges_scores_of_the_earlier_ones(
    by, colleague, model
):
    """Its reasons quote each text under its system's name, and the unblinding exposes only to the new files."""
    study = make_draft(text=lambda case, system: f"Answer {case} in {('both', 'one')[system]}", **HELPED)
    add_member(study, colleague, "coordinator", by=by)
    model.answer = lambda body: says(answers(), depth=outputs_in(body)[0])
    api, copy = Api(colleague), clone(study, by=colleague)
    judging = judged(make_judge(by=colleague), copy)
    replace_outputs(copy, runs_of(make_draft(by=colleague)).get(), baseline="", by=colleague)
    api.patch(f"/studies/{copy}/settings", {"judge_assist": None})
    ended(copy, colleague)
    scores = api.client.get(f"/api/v1/judgings/{judging}/scores.csv")
    assert exposures(colleague, study) == []
    assert (scores.status_code, KNOWN.encode() in scores.getvalue()) == (409, False)
    assert "replaced" in api.get(f"/judgings/{judging}")["hidden"]
    assert "62 hidden" in api.post("/audits", {"include_private": True}, status=400)["detail"]


def test_nor_can_other_files_bring_out_the_findings_of_a_bundle_that_a_draft_replicates(by):
    draft = replicate(io.BytesIO(bundled(eventful_study())), "again.zip", by=by).study
    with pytest.raises(Refused, match="replicates a bundle"):
        replace_outputs(draft, runs_of(make_draft()).get(), baseline="", by=by)


def test_a_search_for_tells_that_outlasts_the_launch_does_not_replace_its_tells(by):
    study = make_draft(
        text=lambda case, system: f"## Stage 0\n\nAnswer {case}" if system else f"Answer {case}"
    )
    slow = Draft(study)
    slow.settings = slow.settings.model_copy(update={"cleaning": Cleaning(remove=["## Stage 0"])})
    ended(study, by)
    assert slow.tells == []
    assert "stage_heading" in [tell["kind"] for tell in launched_tells(study)]


@pytest.fixture
def twin(by, colleague):
    study = make_draft(cases=2, text="Text {} {}".format, missing_outputs="keep")
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    return clone(study, by=colleague)


def test_settings_that_are_saved_as_a_request_begins_do_not_pass_for_a_blind_studys(
    twin, colleague, monkeypatch
):
    """Each sample of one case would say whether that case lacks an output."""
    api, path = Api(colleague), f"/studies/{twin}"
    once_after(withholding, "blind_to", lambda: api.patch(f"{path}/settings", {"sample": 1}), monkeypatch)
    assert [blocker["message"] for blocker in api.get(f"{path}/draft")["blockers"]] == [withholding.DIFFERS]


@pytest.mark.two_writers
@pytest.mark.parametrize("emptied", ["Text . 0", "Text (1 0|2 1)"])
def test_nor_does_a_rule_that_is_saved_just_after_the_comparison(twin, colleague, monkeypatch, emptied):
    """Only the first rule leaves a system no output, so a blocker would say that one system wrote both texts."""
    api, path = Api(colleague), f"/studies/{twin}"
    save = partial(Api(colleague).patch, f"{path}/settings", {"cleaning": {"remove": [emptied]}})
    with ThreadPoolExecutor(1) as pool:
        once_after(withholding, "_in_series_alike", partial(until_done_or_waiting, pool, save), monkeypatch)
        told = api.get(f"{path}/draft")
    assert (told["blockers"], told["outputs"]) == ([], 4)
    assert settings_of(twin).cleaning.remove == (emptied,)


def test_whoever_leaves_a_clone_while_they_unblind_it_is_logged(twin, colleague, monkeypatch):
    """The reply has its results all the same."""
    study = twin.sources.get()
    launch(twin, by=colleague)
    close(twin, by=colleague)
    once_after(unblinding, "reveals_of", lambda: remove_member(study, "c2", by=colleague), monkeypatch)
    assert Api(colleague).post(f"/studies/{twin}/unblind", {"override": "A test."})["headline"]
    assert "c2" in [event.actor for event in study.events.filter(kind=events.Exposed.kind)]


@pytest.mark.two_writers
def test_labels_that_are_read_while_their_draft_is_deleted_are_not_shown_without_an_exposure(
    by, colleague, monkeypatch
):
    study = make_draft(text="Text {} {}".format)
    add_member(study, colleague, "coordinator", by=by)
    api, shown = Api(colleague), []
    with ThreadPoolExecutor(1) as pool:
        look = partial(
            until_done_or_waiting, pool, lambda: shown.append(api.post(f"/studies/{study}/labelled"))
        )
        once_after(exposure, "runs_writing", look, monkeypatch)
        delete(study)
    assert bool(shown) == bool(exposures(colleague, make_draft(text="Text {} {}".format, slug="again")))


def test_taking_a_rule_back_while_the_page_loads_does_not_say_whose_output_it_emptied(
    by, colleague, client, monkeypatch
):
    study = make_draft(cases=2, text="Text {} {}".format, cleaning={"remove": ["Text 1 0"]})
    add_member(study, colleague, "coordinator", by=by)
    plain = settings_of(study).model_copy(update={"cleaning": Cleaning()})
    once_after(survey, "_survey", lambda: change_draft(study, plain, study.rubric_version), monkeypatch)
    client.force_login(colleague)
    page = client.get(f"/studies/{study}/setup").text
    assert "empty after cleaning" not in page and "A cleaning rule leaves nothing" in page


@pytest.mark.usefixtures("author_unlogged")
def test_a_text_that_a_model_repeats_during_a_request_is_not_said_to_be_in_an_unblinded_study(
    study, runs, by, colleague, model, monkeypatch
):
    """That study has only one of the blind study's systems."""
    model.answer = lambda body: "Last week's."
    earlier = [runs[0], *generated_runs(["earlier"], study.suite, by)]
    ended(create_draft("earlier", settings_of(study), study.rubric_version, earlier, by=by), by)
    launch(study, by=by)
    told = []
    for system in WORDS:
        draft, parrot = unfinished_parrot(system, study, colleague, model)
        once_after(withholding, "blind_to", lambda p=parrot, s=system: repeat_in(p, s, model), monkeypatch)
        told.append(
            [w for w in Api(colleague).get(f"/studies/{draft}/draft")["warnings"] if "unblinded" in w]
        )
    assert (told, exposures(colleague, study)) == ([[], []], [])


@pytest.mark.usefixtures("author_unlogged")
def test_nor_to_have_been_read_by_a_colleague(study, runs, by, colleague, model, monkeypatch):
    launch(study, by=by)
    expose(by, [runs[0]], READING)
    told = []
    for system in WORDS:
        draft, parrot = unfinished_parrot(system, study, colleague, model)
        once_after(exposure, "blind_to", lambda p=parrot, s=system: repeat_in(p, s, model), monkeypatch)
        added = Api(colleague).post(f"/studies/{draft}/members", {"username": by.username}, status=201)
        told.append(added["exposures"])
    assert (told, exposures(colleague, study)) == ([[], []], [])


@pytest.mark.parametrize("cleaned", [False, True])
@pytest.mark.usefixtures("author_unlogged")
def test_a_reader_whom_the_log_has_missed_does_not_enter_it_when_a_model_repeats_a_text_of_their_run(
    by, colleague, model, cleaned
):
    """Release 0.1.0 logged only members. The entry would say that the text is in the run that they have read."""
    model.answer = lambda body: SHOWN[body["model"]] + " Bye." * cleaned
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])
    runs = generated_runs(["plain", "eager"], suite, by)
    settings = StudySettings(title="A study", cleaning={"remove": [r" Bye\."]})
    launch(study := create_draft("ours", settings, store_rubric(RUBRIC, by=by), runs, by=by), by=by)
    Exposure.objects.create(person=add_person("outsider", by=by), run=runs[0], how=READING)
    model.answer = lambda body: SHOWN["plain"]
    generated_runs(["parrot"], study.suite, colleague)
    assert study.events.last().kind == "launched"
