"""What a copy's search for tells says of a blind study, and an exposure that meets a launch."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations.core.protocol import events
from evaluations.protocol.amendments import withdraw_case
from evaluations.steps.attachments import Attachments
from evaluations.steps.base import perform
from runs.exposure import exposures
from runs.steps.uploads import ReplaceFiles
from runs.studies.drafts import clone
from runs.studies.launch import launch
from runs.studies.roles import add_member
from tests.api_client import Api
from tests.blinding.racing import during_the_launch
from tests.builders import make_draft


def wordy_draft(cases, longer):
    """The second system writes more. In case 14, the system `longer` does."""

    def text(case, system):
        return "word " * (40 if system == (longer if case == 14 else 1) else 10) + str(case)

    return make_draft(cases=cases, text=text)


def length_tell(study, person):
    tells = Api(person).get(f"/studies/{study}/tells")["tells"]
    return next(tell["outputs"] for tell in tells if tell["kind"] == "length")


@pytest.mark.django_db
@pytest.mark.parametrize("longer", [0, 1])
def test_a_clones_tells_do_not_say_who_wrote_the_longer_text_of_a_withdrawn_case(by, colleague, longer):
    """Counted afresh, the tell would lose a case only if that text was the wordy system's."""
    study = wordy_draft(14, longer)
    launch(study, by=by)
    withdraw_case(study, "TC-014", by=by)
    copy = clone(study, by=by)
    launch(copy, by=by)
    add_member(study, colleague, "coordinator", by=by)
    assert length_tell(copy, colleague) == length_tell(study, colleague) == 13 + longer
    assert exposures(colleague, study) == []


@pytest.mark.django_db
@pytest.mark.parametrize("longer", [0, 1])
def test_those_of_another_upload_without_that_case_do_as_the_protocol_admits(by, colleague, longer):
    whole, rest = wordy_draft(14, longer), wordy_draft(13, longer)
    for study in (whole, rest):
        add_member(study, colleague, "coordinator", by=by)
        launch(study, by=by)
    assert length_tell(whole, colleague) - length_tell(rest, colleague) == longer
    assert exposures(colleague, whole) == []


@pytest.mark.django_db
def test_replaced_files_do_not_get_the_tells_of_the_earlier_ones(by, colleague):
    """Short texts under other prompts are no exposure. Kept tells would confirm how they were sorted, by name."""
    texts = [["Yes.", "As ChatGPT, no."], ["Here.", "There."]]
    study = make_draft(cases=2, text=lambda case, system: texts[case - 1][system])
    add_member(study, colleague, "coordinator", by=by)
    copy = clone(study, by=colleague, slug="copy")
    assert Api(by).get("/studies/copy/tells")["tells"]
    launch(study, by=by)
    cases = "case_id,prompt\n0,Other?\n1,Else?\n"
    outputs = "case_id,system,output\n" + "".join(
        f'{case},{name},"{text}"\n'
        for case, pair in enumerate(texts)
        for name, text in zip(("second", "first"), pair, strict=True)
    )
    files = Attachments(
        (name, [SimpleUploadedFile(f"{name}.csv", table.encode())])
        for name, table in (("cases", cases), ("outputs", outputs))
    )
    perform(ReplaceFiles(draft=copy.pk, files=files), by=colleague)
    tells = Api(colleague).post("/studies/copy/labelled")["tells"]
    assert exposures(colleague, study) == []
    assert {tell["system"] for tell in tells} == {"first"}


@pytest.mark.django_db
def test_an_upload_and_its_launch_in_one_transaction_log_the_uploader_once(
    by, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        study = make_draft(slug="at-once")
        launch(study, by=by)
    assert study.last(events.Launched).exposed == ["c1"]
    assert not study.last(events.Exposed)


@pytest.mark.two_writers
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("ends_first", ["the preview", "the launch"])
def test_labels_that_are_read_during_the_launch_are_logged(by, colleague, monkeypatch, ends_first):
    study = make_draft(text=lambda case, system: f"{'As ChatGPT, ' * system}I say {case}.")
    add_member(study, colleague, "coordinator", by=by)
    api, told = Api(colleague), []
    Api(by).get(f"/studies/{study.slug}/tells")

    def preview():
        told.extend(api.post(f"/studies/{study.slug}/labelled")["tells"])

    during_the_launch(preview, study, by, monkeypatch, ends_first)
    assert {tell["system"] for tell in told} == {"new"}
    assert study.last(events.Launched).exposed == ["c1"]
    assert [event.how for event in study.every(events.Exposed)] == ["looked at labelled examples"]
