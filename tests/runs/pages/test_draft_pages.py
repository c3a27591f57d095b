"""A draft's pages lose nobody's work, and speak in the words of their own labels."""

import io
import re
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from evalsite.cli import main
from evaluations.accounts import add_person
from evaluations.core.records import OutputRow
from evaluations.models import Role, Study
from evaluations.protocol.amendments import withdraw_case
from evaluations.rubrics import store_rubric
from runs.publishing.bundles.replicating import replicate
from runs.publishing.reports.declaring import declare
from runs.studies.drafts import clone, settings_of
from runs.studies.execution import declared_facts
from runs.studies.launch import launch
from runs.studies.review import Draft
from runs.studies.roles import add_member
from tests.api_client import Api
from tests.builders import PAIRWISE, RUBRIC, answers, make_draft, make_study
from tests.bundling import bundled, failures, finish


class Form(HTMLParser):
    """What a browser would send for a page's fields, left as they are."""

    def __init__(self, response):
        super().__init__()
        self.values, self.inside = {}, None
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag in ("textarea", "select"):
            self.inside = (tag, given["name"])
            self.values[given["name"]] = "" if tag == "textarea" else None
        elif tag == "option" and ("selected" in given or self.values[self.inside[1]] is None):
            self.values[self.inside[1]] = given["value"]
        elif tag == "input" and given.get("type") == "checkbox":
            self.values |= {given["name"]: "on"} if "checked" in given else {}
        elif tag == "input" and given.get("type") != "file":
            self.values[given["name"]] = given.get("value", "")

    def handle_endtag(self, tag):
        self.inside = None if tag in ("textarea", "select") else self.inside

    def handle_data(self, data):
        if self.inside and self.inside[0] == "textarea":
            self.values[self.inside[1]] += data.removeprefix("\n").replace("\n", "\r\n")


def problems(response):
    alert = re.search(r'role="alert">(.*?)</div>', response.text, re.DOTALL)[1]
    return re.findall("<li>(.*?)</li>", alert, re.DOTALL) or [alert]


@pytest.fixture
def colleague(by):
    """Signed in, and a second coordinator of the draft "s"."""
    person, client = add_person("ana", by=by), Client()
    add_member(make_draft(slug="s", instructions="One.\nTwo."), person, Role.COORDINATOR, by=by)
    client.force_login(person)
    return client


def test_a_stale_settings_form_keeps_what_a_colleague_saved(coordinator, colleague):
    page = "/studies/s/settings"
    stale, theirs = (Form(client.get(page)).values for client in (coordinator, colleague))
    changes = {"instructions": "Three.\r\nFour.", "baseline": "old", "flatten": "on", "raters": "5"}
    assert colleague.post(page, theirs | changes).status_code == 302
    saved = coordinator.post(page, stale | {"title": "Mine", "raters": "5"}, follow=True)
    assert "Someone else changed “Instructions for raters”, “Baseline” and “Flatten" in saved.text
    now = settings_of(Study.objects.get())
    assert (now.title, now.baseline, now.cleaning.flatten, now.raters) == ("Mine", "old", True, 5)
    assert now.instructions.split() == ["Three.", "Four."]


def test_a_setting_that_two_people_change_is_replaced_only_knowingly(coordinator, colleague):
    page = "/studies/s/settings"
    stale, theirs = (Form(client.get(page)).values for client in (coordinator, colleague))
    colleague.post(page, theirs | {"missing_outputs": "drop", "baseline": "old"})
    refused = coordinator.post(page, stale | {"missing_outputs": "keep", "title": "Mine"})
    (problem,) = problems(refused)
    assert problem.startswith("Missing or empty outputs:")
    assert "someone else saved “Leave those cases out”" in problem
    assert settings_of(Study.objects.get()).missing_outputs == "drop"
    assert coordinator.post(page, Form(refused).values).status_code == 302
    now = settings_of(Study.objects.get())
    assert (now.missing_outputs, now.title, now.baseline) == ("keep", "Mine", "old")


def test_settings_sent_after_the_launch_are_said_to_be_lost(coordinator, by):
    study = make_draft(slug="s")
    stale = Form(coordinator.get("/studies/s/settings")).values
    launch(study, by=by)
    assert "Nothing was changed" in coordinator.post("/studies/s/settings", stale, follow=True).text


def test_a_stale_form_of_facts_keeps_what_a_colleague_declared(coordinator, by):
    study, page = make_draft(slug="s"), "/studies/s/report/declare?system=old"
    stale = Form(coordinator.get(page)).values
    declare(study, "old", {"model": "m-1", "stop": "END"}, by=by)
    refused = coordinator.post(page, stale | {"model": "m-2", "temperature": "0"})
    assert "someone else saved “m-1”" in problems(refused)[0]
    coordinator.post(page, Form(refused).values)
    assert declared_facts(study) == {"old": {"model": "m-2", "stop": "END", "temperature": "0"}}


@pytest.mark.parametrize(
    ("page", "entered", "start"),
    [
        ("settings", {"raters": "2"}, "Raters: 2 cannot give each output 3 ratings"),
        ("settings", {"ratings_per_output": "9999"}, "Ratings for each output: "),
        ("settings", {"remove": "("}, "Remove from every output: "),
        ("settings", {"completion_code": "X1"}, "Consent text: fill it in."),
        ("settings", {"consent": "Yes?", "redirect": "example"}, "Redirect when done: this does not fit."),
        ("settings", {"guess_sample": "2"}, "Guessing: give each of"),
        ("settings", {"guess_sample": "999"}, "Guessing: "),
        ("report/declare", {"max_tokens": "many"}, "Token limit: this value does not fit."),
        ("report/declare", {}, "Nothing was declared."),
    ],
)
def test_a_form_names_its_fields_by_their_labels(coordinator, page, entered, start):
    address = f"/studies/{make_draft().slug}/{page}"
    (problem,) = problems(coordinator.post(address, Form(coordinator.get(address)).values | entered))
    assert problem.startswith(start)
    assert not re.search("[a-z]_[a-z]", problem)


@pytest.mark.parametrize(
    ("entered", "start"),
    [({"raters": "1"}, "Raters: 1 cannot"), ({"ratings_per_output": "0"}, "Ratings for each output: ")],
)
def test_so_does_the_form_for_a_new_study(coordinator, entered, start):
    outputs = SimpleUploadedFile("outputs.csv", b"case_id,prompt,system,output\n1,Why?,x,So.\n1,Why?,y,No.\n")
    (problem,) = problems(coordinator.post("/studies/new", {"title": "T", "outputs": outputs} | entered))
    assert problem.startswith(start)
    assert not re.search("[a-z]_[a-z]", problem)


def test_so_does_a_step_on_a_running_study(coordinator):
    study, _ = make_study()
    refused = coordinator.post(f"/studies/{study.slug}/raise-ratings", {"ratings": "9999"}, follow=True)
    assert problems(refused)[0].startswith("Ratings per output: ")


def test_a_blocker_names_a_label_on_the_page_and_a_key_elsewhere(coordinator):
    study = make_draft(cases=2, rows=[OutputRow("TC-001", name, f"By {name}") for name in ("old", "new")])
    shown = coordinator.get(f"/studies/{study.slug}/setup").text
    assert "“Missing or empty outputs” in the settings" in shown
    assert "missing_outputs" not in shown
    [stale] = problems(coordinator.post(f"/studies/{study.slug}/launch", follow=True))[:1]
    assert "“Missing or empty outputs” in the settings" in stale and "missing_outputs" not in stale
    assert "set missing_outputs to drop" in Draft(study).blockers()[0].message


def test_what_does_not_fit_side_by_side_is_said_without_a_files_keys(coordinator):
    check, page = {"prompt": "P", "output": "O", "answers": answers()}, "/studies/s/settings"
    make_draft(slug="s", cases=1, attention_checks=[check])
    refused = coordinator.post(page, Form(coordinator.get(page)).values | {"design": "side_by_side"})
    assert problems(refused) == [
        "Attention checks, item 1: it has 1 output, and this design shows 2 to 8 at a time. "
        "Give it as many, or remove it before you change the design."
    ]
    make_draft(slug="crowded", cases=1, systems="abcdefghi", design="side_by_side")
    assert "and a side-by-side study shows at most 8" in coordinator.get("/studies/crowded/setup").text


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE])
@pytest.mark.slow
def test_a_draft_says_that_its_rubric_has_a_newer_version(coordinator, by, transactional_db, rubric):
    make_draft(slug="s", rubric=rubric)
    said, edited = "There is a newer version, next.", rubric.model_copy(update={"version": "next"})
    store_rubric(rubric.model_copy(update={"version": "private"}), by=add_person("ana", by=by))
    assert "newer version" not in coordinator.get("/studies/s/setup").text
    newer = store_rubric(edited, by=by)
    assert said in coordinator.get("/studies/s/setup").text
    assert Api(by).get("/studies/s/draft")["warnings"][-1].endswith(said)
    assert said in CliRunner().invoke(main, ["study", "plan", "s"]).stderr
    form = Form(coordinator.get("/studies/s/settings")).values
    saved = coordinator.post("/studies/s/settings", form | {"rubric": newer.pk}, follow=True)
    assert "newer version" not in saved.text
    assert Study.objects.get().rubric_version == newer


def test_a_clone_keeps_withdrawals_and_declared_facts_down_to_its_replication(by):
    study, _ = make_study()
    declare(study, "old", {"model": "old-2024-01-31"}, by=by)
    withdraw_case(study, "TC-002", by=by)
    copy = clone(study, by=by)
    assert any("withdrawn" in warning and warning.endswith(": TC-002.") for warning in Draft(copy).warnings())
    launch(copy, by=by)
    withdraw_case(copy, "TC-004", by=by)
    second = clone(copy, by=by)
    assert list(Draft(second).slots) == ["TC-001", "TC-003"]
    assert declared_facts(second) == {"old": {"model": "old-2024-01-31"}}

    finish(study)
    bundle = bundled(finish(copy))
    assert failures(bundle) == {}
    again = Draft(replicate(io.BytesIO(bundle), "copy.zip", by=by).study)
    assert (list(again.slots), again.blockers()) == (["TC-001", "TC-003"], [])


def test_a_clone_can_bring_the_cases_back_and_says_what_it_reset(coordinator, by):
    study, _ = make_study(slug="s", attention_checks=[{"prompt": "P", "output": "O", "answers": answers()}])
    withdraw_case(study, "TC-002", by=by)
    assert "Bring back 1 withdrawn case" in coordinator.get("/studies/s/manage").text
    other = store_rubric(PAIRWISE, by=by)
    made = coordinator.post("/studies/s/clone", {"all_cases": "on", "rubric": other.pk}, follow=True)
    assert "Reset, for not fitting the new rubric: “Attention checks”." in made.text
    assert len(Draft(Study.objects.get(slug="s-copy")).slots) == 4


def test_a_clone_shows_no_fact_that_its_blind_source_hides(coordinator, by):
    study, _ = make_study()
    declare(study, "old", {"model": "marker-model"}, by=by)
    copy = clone(study, by=by)
    for page in ("report/declare?system=old", "report", "report/document", "log"):
        assert "marker-model" not in coordinator.get(f"/studies/{copy.slug}/{page}").text
    finish(study)
    assert "marker-model" in coordinator.get(f"/studies/{copy.slug}/report/declare?system=old").text


def test_a_drafts_pages_show_its_cleaning_and_its_named_raters(coordinator):
    study = make_draft(cleaning={"flatten": True}, raters=["Ana", "Bo", "Cy"])
    assert "flattening the formatting" in coordinator.get(reverse("study-setup", args=[study.slug])).text
    page = coordinator.get(reverse("study-settings", args=[study.slug]))
    assert 'id="team" open' in page.text and "raters" not in Form(page).values
