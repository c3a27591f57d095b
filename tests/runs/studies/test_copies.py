"""A colleague's copy of a blind study: what it says, who sees it, and what their removal ends."""

import json

import pytest
from django.test import Client
from playwright.sync_api import expect

from evaluations.accounts import add_person, change_person, sign_in_link, use_link
from evaluations.analysis.closing import close
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow, OutputRow
from evaluations.models import Study
from evaluations.protocol.members import remove_member
from evaluations.protocol.seats import seat_holder
from evaluations.steps.queue import perform_later
from runs.jobs.waiting import wait
from runs.models import Batch
from runs.same_texts import runs_of
from runs.steps.launching import Launch
from runs.studies.drafts import clone, create_draft, settings_of
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.unblinding import unblinding_blockers
from tests.api_client import Api
from tests.browsing import assert_accessible, sign_in
from tests.builders import PAIRWISE, finished_study, make_draft, make_study

pytestmark = pytest.mark.django_db
SYSTEMS = ("alpha-model", "beta-model")
ONE_TEXT = {"cleaning": {"remove": ["^Answer 1 .* quality 0$"]}}


@pytest.fixture
def colleague(by):
    return add_person("colleague", by=by)


def shared(by, colleague, make=make_draft, *, launched=True, **options):
    study = make(**{"systems": SYSTEMS, "slug": "ours"} | options)
    add_member(study, colleague, "coordinator", by=by)
    if launched:
        launch(study, by=by)
    return study


def signed_in(person):
    client = Client()
    client.force_login(person)
    return client


def visible(person):
    return sorted(Study.objects.visible_to(person).values_list("slug", flat=True))


def test_a_rule_that_empties_one_text_names_its_system_only_after_a_logged_exposure(by, colleague):
    study, api = shared(by, colleague), Api(colleague)
    seat = take_seat(study, colleague)
    api.post("/studies/ours/clone", {"slug": "copy"}, status=201)
    api.patch("/studies/copy/settings", ONE_TEXT)
    draft = api.get("/studies/copy/draft")
    assert [blocker["kind"] for blocker in draft["blockers"]] == ["exposure"]
    assert (draft["outputs"], draft["warnings"]) == (8, [])
    refusals = [api.post("/studies/copy/launch", status=400), api.get("/studies/copy/plan", status=400)]
    refusals.append(api.get("/studies/copy/tells", status=409))
    assert {refusal["code"] for refusal in refusals} == {"exposure"}
    assert "-model" not in json.dumps([refusals, draft["blockers"]])
    assert not study.every(events.Exposed) and seat_holder(seat.token)

    api.post("/studies/copy/labelled")
    assert study.every(events.Exposed) and not seat_holder(seat.token)
    [blocker] = api.get("/studies/copy/draft")["blockers"]
    assert '"alpha-model" is empty after cleaning' in blocker["message"]


def test_before_any_launch_too_such_a_rule_names_no_system_to_whoever_may_rate(by, colleague):
    shared(by, colleague, launched=False, missing_outputs="keep", **ONE_TEXT)
    assert "alpha-model" in Api(by).get("/studies/ours/draft")["warnings"][0]
    draft = Api(colleague).get("/studies/ours/draft")
    assert (draft["warnings"], draft["blockers"][0]["kind"]) == ([], "exposure")
    page = signed_in(colleague).get("/studies/ours/setup").text
    assert "Narrow the rule" in page and "empty after cleaning" not in page


def test_an_unchanged_clone_launches_with_no_exposure_and_says_what_its_source_does(by, colleague):
    def headed(case, system):
        return f"{'Stage 0: ' * system}Answer {case} of quality {system}"

    study, api = shared(by, colleague, cases=12, text=headed), Api(colleague)
    api.post("/studies/ours/clone", {"slug": "copy"}, status=201)
    api.patch("/studies/copy/settings", {"seed": 8, "ratings_per_output": 2})
    tells = api.get("/studies/ours/tells")
    assert tells["tells"] and api.get("/studies/copy/tells") == tells
    assert "Stage 0" not in signed_in(colleague).get("/studies/copy/setup").text
    assert api.post("/studies/copy/launch")["tells"] == tells["tells"]
    assert not study.every(events.Exposed) and take_seat(study, colleague)


@pytest.mark.parametrize(
    "change",
    [
        {"pairs": "baseline", "baseline": SYSTEMS[0]},
        {"missing_outputs": "keep"},
        {"cleaning": {"flatten": True}},
    ],
)
def test_a_clone_that_would_show_raters_other_texts_or_pairs_is_not_launched(by, colleague, change):
    shared(by, colleague, rubric=PAIRWISE, systems=(*SYSTEMS, "gamma-model"))
    api = Api(colleague)
    api.post("/studies/ours/clone", {"slug": "copy"}, status=201)
    api.patch("/studies/copy/settings", change)
    assert api.post("/studies/copy/launch", status=400)["code"] == "exposure"
    assert Api(by).post("/studies/copy/launch")["commitment"]


def test_a_study_of_only_some_of_the_runs_is_a_copy_too_and_is_not_launched(by, colleague):
    cases = [CaseRow("TC-001", "Question?")]
    runs = [
        import_outputs(
            cases, [OutputRow("TC-001", name, f"By {name}")], cases_name="c", outputs_name=name, by=by
        )
        for name in "abc"
    ]
    model = make_draft(slug="model")
    study = create_draft("ours", settings_of(model), model.rubric_version, runs, by=by)
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    api = Api(colleague)
    made = api.post("/studies", {"slug": "part", "runs": [run.key for run in runs[:2]]}, status=201)
    assert "preview the labelled examples" in made["notes"][-1]
    assert api.post("/studies/part/launch", status=400)["code"] == "exposure"
    assert study.last(events.Copied).slug == "part"
    assert "not the same set" in Api(by).get("/studies/part/draft")["warnings"][-1]


@pytest.mark.slow
def test_a_workers_refusal_is_told_only_to_whoever_asked(by, colleague, transactional_db):
    study = shared(by, colleague, launched=False, **ONE_TEXT)
    perform_later(Launch(study=study), by=by)
    wait(Batch.objects.get())
    assert "after cleaning" not in signed_in(colleague).get("/studies/ours/setup", follow=True).text
    [told] = signed_in(by).get("/studies/ours/setup", follow=True).context["messages"]
    assert '"alpha-model" is empty after cleaning' in str(told)


def test_a_clone_is_logged_in_its_source_and_has_its_coordinators(by, colleague):
    study = shared(by, colleague)
    second_hand = clone(clone(study, by=colleague, slug="copy"), by=colleague, slug="copy-2")
    logged = [(event.actor, event.sentence) for event in study.events.filter(kind="copied")]
    assert logged == [("c2", f"Made another study of these outputs: {slug}.") for slug in ("copy", "copy-2")]
    newcomer = add_person("newcomer", by=by)
    add_member(study, newcomer, "coordinator", by=by)
    assert visible(by) == visible(newcomer) == ["copy", "copy-2", "ours"]
    assert 'href="/studies/copy-2"' in signed_in(by).get("/studies/ours/manage").text
    with pytest.raises(Refused, match='copy of "ours"'):
        remove_member(second_hand, second_hand.members.get(person=by).pseudonym, by=colleague)


def test_removal_ends_a_colleagues_seat_copies_and_runs(by, colleague):
    study = shared(by, colleague)
    copy = clone(study, by=colleague, slug="copy")
    launch(copy, by=colleague)
    seats = [take_seat(study, colleague), take_seat(copy, colleague)]
    remove_member(study, "c2", by=by)
    assert visible(colleague) == [] and not runs_of(study).visible_to(colleague)
    for seat, held in zip(seats, (study, copy), strict=True):
        Api(seat.token).post(f"/studies/{held.slug}/next", status=401)
        assert held.last(events.LinkRevoked).rater == seat.rater


def test_a_seat_that_an_earlier_release_left_to_a_removed_colleague_is_closed(by, colleague):
    study = shared(by, colleague)
    seat = take_seat(study, colleague)
    study.members.filter(person=colleague).update(active=False)
    assert seat_holder(seat.token) is None


def test_a_disabled_colleague_rates_no_more_until_enabled(by, colleague):
    seat = Api(take_seat(shared(by, colleague), colleague).token)
    change_person(colleague, by=by, may_spend=False, active=False)
    seat.post("/studies/ours/next", status=401)
    change_person(colleague, by=by, may_spend=False, active=True)
    assert seat.post("/studies/ours/next")["assignment"]


def test_a_clone_of_an_unblinded_study_is_its_makers_own(by, colleague):
    study = shared(by, colleague, finished_study, launched=False)
    clone(study, by=colleague, slug="copy")
    remove_member(study, "c2", by=by)
    assert (visible(by), visible(colleague), study.every(events.Copied)) == (["ours"], ["copy"], [])


def test_a_copy_that_holds_up_unblinding_is_named(by, colleague):
    study, _ = make_study(slug="ours")
    copy = clone(study, by=by, slug="copy")
    launch(copy, by=by)
    copy.seats.update(done=1)
    close(study, by=by)
    assert 'still being rated: "copy".' in unblinding_blockers(study)[-1].message


def test_a_new_sign_in_link_ends_the_one_before(by, colleague):
    others, older, newer = (sign_in_link(who).rsplit("/", 1)[1] for who in (by, colleague, colleague))
    assert (use_link(older), use_link(newer), use_link(others)) == (None, colleague, by)


def test_a_colleague_is_shown_why_a_copy_waits_and_the_way_out(page, by, colleague):
    copy = clone(shared(by, colleague), by=colleague, slug="copy")
    sign_in(page, colleague)
    page.goto("/studies/copy/setup")
    expect(page.get_by_text('"ours" holds the same outputs and is still blind')).to_be_visible()
    Api(colleague).patch("/studies/copy/settings", ONE_TEXT)
    page.get_by_role("button", name="Launch the study").click()
    expect(page.get_by_role("heading", name="Not ready to launch")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Preview labelled examples").first.click()
    page.get_by_role("link", name="Back to the draft").click()
    expect(page.get_by_text('"alpha-model" is empty after cleaning')).to_be_visible()
    assert copy.sources.get().every(events.Exposed)
