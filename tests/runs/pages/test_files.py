"""Correcting how files are read, and replacing a draft's."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from evaluations.accounts import add_person
from evaluations.models import Study, Suite
from runs.exposure import expose, exposures
from runs.models import Output, Run
from runs.same_texts import runs_of
from runs.studies.drafts import clone, settings_of
from runs.studies.launch import launch
from tests.api_client import Api
from tests.browsing import assert_accessible, sign_in
from tests.builders import make_draft, work_here
from tests.evalsite.test_study_commands import run
from tests.evaluations.core.tables.files import workbook
from tests.evaluations.pages.test_coordinator import press, upload

OUTPUTS = "case_id,old,new\nTC-001,One.,Uno.\nTC-002,Two.,Dos.\n"


def roles(page):
    return page.locator("select[data-column]").evaluate_all("all => all.map(select => select.value)")


def test_correcting_one_column_changes_no_other_in_any_file(page):
    sign_in(page)
    page.goto("/studies/new")
    page.get_by_label("Title").fill("Wide")
    upload(page, "Cases", "cases.csv", "id,prompt,source\n1,Why?,A book\n")
    upload(page, "Outputs", "outputs.csv", "id,old,new,source\n1,So.,Thus.,Since.\n")
    expect(page.get_by_text("1 case and 2 outputs")).to_be_visible()
    page.get_by_text("How the columns are read").click()
    source = page.get_by_role("group", name="outputs.csv").get_by_label("source")
    source.focus()
    source.select_option("system:source")
    expect(page.get_by_text("1 case and 3 outputs")).to_be_visible()
    expect(source).to_be_focused()
    assert roles(page) == [
        "case_id",
        "prompt",
        "extra",
        "case_id",
        "system:old",
        "system:new",
        "system:source",
    ]
    assert_accessible(page)
    press(page, "Create the draft")
    expect(page.get_by_role("button", name="Launch the study")).to_be_visible()
    assert sorted(Output.objects.values_list("system", flat=True)) == ["new", "old", "source"]


def test_a_file_that_is_chosen_before_the_script_has_come_is_previewed(page):
    sign_in(page)
    held = []
    page.route("**/new-study*.js*", lambda route: held.append(route))
    page.goto("/studies/new", wait_until="commit")
    upload(page, "Outputs", "outputs.csv", "prompt,old,new\nWhy?,So.,Thus.\n")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.get_by_text("1 case and 2 outputs")).to_be_visible()


def test_a_workbook_of_cases_and_outputs_is_chosen_once(coordinator):
    cases, outputs = [["id", "prompt"], [1, "Why?"]], [["id", "old", "new"], [1, "So.", "Thus."]]
    book = SimpleUploadedFile("book.xlsx", workbook({"Cases": cases, "Outputs": outputs}).data)
    assert coordinator.post("/studies/new", {"title": "Book", "outputs": book}).status_code == 302
    assert sorted(Output.objects.values_list("case__prompt", "text")) == [("Why?", "So."), ("Why?", "Thus.")]


def test_a_drafts_outputs_are_replaced_and_its_cases_and_settings_stay(page):
    study = make_draft(cases=2, baseline="old", instructions="Read well.", ratings_per_output=2)
    before, suite = settings_of(study), study.suite
    sign_in(page)
    page.goto(f"/studies/{study.slug}")
    press(page, "Replace the files", "link")
    page.wait_for_load_state()
    upload(page, "Outputs", "outputs.csv", OUTPUTS + "TC-009,Nine.,Nueve.\n")
    expect(page.get_by_text('case "TC-009" is not in the draft')).to_be_visible()
    upload(page, "Outputs", "outputs.csv", OUTPUTS)
    expect(page.get_by_label("Baseline")).to_have_value("old")
    assert_accessible(page)
    press(page, "Replace the files")
    expect(page.get_by_text("The files are replaced")).to_be_visible()
    assert sorted(Output.objects.values_list("text", flat=True)) == ["Dos.", "One.", "Two.", "Uno."]
    assert (settings_of(study), Study.objects.get().suite) == (before, suite)


def replace(client, study, content=OUTPUTS, **fields):
    file = SimpleUploadedFile("outputs.csv", content.encode())
    return client.post(f"/studies/{study.slug}/files", {"outputs": file, **fields})


def texts(study):
    return sorted(Output.objects.filter(run__in=runs_of(study)).values_list("text", flat=True))


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        ("case_id,system,output\nTC-001,old,One.\n", {}, "two or more systems"),
        (OUTPUTS, {"baseline": "gone"}, "is not one of the systems"),
        (OUTPUTS + "TC-001,Again.,Otra.\n", {}, "row 4"),
    ],
)
def test_a_refused_replacement_changes_nothing(coordinator, content, fields, cause):
    study = make_draft(cases=2)
    before = texts(study)
    response = replace(coordinator, study, content, **fields)
    assert response.status_code == 400 and cause in response.text
    assert (texts(study), Run.objects.count(), Suite.objects.count()) == (before, 1, 1)


def test_a_large_replacement_with_other_cases_and_systems_says_what_it_could_not_keep(coordinator, settings):
    study = make_draft(guesses={"descriptions": {"old": "One way", "new": "Another"}})
    settings.LARGE_STUDY = 0
    following = replace(coordinator, study, "prompt,x,y\nWhy?,So.,Thus.\n").url
    work_here()
    assert "Guessing is off" in coordinator.get(following, follow=True).text
    assert [case.prompt for case in Suite.objects.get().cases.all()] == ["Why?"]
    assert settings_of(study).guesses is None


def test_replacing_a_clones_files_leaves_its_source_whose_own_are_frozen(coordinator, by):
    study = make_draft(cases=2)
    launch(study, by=by)
    before, copy = texts(study), clone(study, by=by)
    replace(coordinator, copy)
    replace(coordinator, study)
    assert (texts(study), texts(copy)) == (before, ["Dos.", "One.", "Two.", "Uno."])


def test_a_colleague_who_saw_the_labels_stays_exposed_to_the_texts_that_stay(coordinator, by):
    study, colleague = make_draft(cases=2), add_person("colleague", by=by)
    replace(coordinator, study)
    expose(colleague, runs_of(study), "looked at labelled examples")
    replace(coordinator, study, OUTPUTS.replace("Dos.", "Deux."))
    assert exposures(colleague, study) == ["saw the same outputs in a run that has been deleted"]


def test_a_drafts_files_are_replaced_over_the_api_and_by_command(by, tmp_path):
    study = make_draft(cases=2, baseline="old", instructions="Read well.")
    api, path, before = Api(by), f"/studies/{study.slug}/files", settings_of(study)

    def texts():
        return sorted(runs_of(study).get().outputs.values_list("text", flat=True))

    def send(text, status=200, **fields):
        return api.post(
            path, form={"outputs": SimpleUploadedFile("o.csv", text.encode()), **fields}, status=status
        )

    send(OUTPUTS)
    assert (texts(), settings_of(study)) == (["Dos.", "One.", "Two.", "Uno."], before)
    assert '"old"' in send(OUTPUTS.replace("old", "older"), status=400)["detail"]
    send(OUTPUTS.replace("old", "older"), baseline="new")
    (file := tmp_path / "outputs.csv").write_text(OUTPUTS.replace("Uno", "Eins"))
    assert "files are replaced" in run("study", "replace-files", study.slug, file).stdout
    assert (texts(), settings_of(study).baseline) == (["Dos.", "Eins.", "One.", "Two."], "new")
    launch(study, by=by)
    send(OUTPUTS, status=409)
