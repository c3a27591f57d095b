"""Repeating a study, the links that open its repeats, and the baseline that a series shares."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.analysis.results import caveats
from evaluations.analysis.series import NEW_BASELINE, NEW_SCORES, Series
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.models import Item, Study
from evaluations.protocol import amendments, seats
from evaluations.rubrics import store_rubric
from runs.judging.access import why_hidden
from runs.models import Run
from runs.same_texts import runs_of
from runs.studies import drafts
from runs.studies.launch import launch
from runs.studies.looks import take_looks
from runs.studies.roles import add_member, take_seat
from runs.studies.unblinding import unblind, unblinding_blockers
from runs.studies.withholding import draft_for
from tests.api_client import Api, api  # noqa: F401
from tests.builders import PAIRWISE, Rater, work_here
from tests.bundling import bundled, failures
from tests.generating import make_run, make_system
from tests.judging import judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401
from tests.panes import paned_study
from tests.series import (
    WEEKS,
    Returning,
    as_written,
    finish,
    first_week,
    next_week,
    repeated,
    scale,
    table,
    text,
)
from tests.stopping import early_study, rate_up_to
from tests.test_rated_elsewhere import ERRORS, SAID, imported

pytestmark = pytest.mark.django_db
KNOWN = "The baseline's texts were known"


def texts(study):
    return sorted(Item.objects.filter(case__study=study).values_list("text", flat=True))


def points(name="bot"):
    return Series(name, list(Study.objects.filter(series=name).order_by("pk"))).reply().studies


@pytest.mark.database
@pytest.mark.slow
def test_a_repeat_keeps_all_but_the_other_systems_and_outlives_its_source(by):
    first, raters = first_week(series="", instructions="Be strict.", margin=1)
    amendments.withdraw_case(first, "TC-004", by=by, reason="Broken.")
    second = repeated(first, table(2) + "TC-001,prod,Generated again\n")
    assert (second.slug, second.series, first.series) == ("week-2", "week-1", "week-1")
    assert (second.suite, second.rubric_version, second.settings) == (
        first.suite,
        first.rubric_version,
        first.settings,
    )
    assert "those in the file are not used" in second.notes[0]
    assert [event.slug for event in first.every(events.Copied)] == ["week-2"]
    launch(second, by=by)
    drafts.delete(first)
    baseline = [text(1, 0, 2), text(2, 0, 3), text(3, 0, 1)]
    assert texts(second) == sorted([*baseline, text(1, 2, 4), text(2, 2, 5), text(3, 2, 3)])
    assert failures(bundled(finish(second, raters))) == {}


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (table(2) + "TC-9,v2,Extra\n", {}, 'row 6: case "TC-9" is not in the study that is repeated'),
        (table(2, (1, 2, 3)), {}, 'case "TC-004": the output of "v2" is missing'),
        (table(2).replace("v2", "prod"), {}, "Give the new system another name"),
        (table(2), {"slug": "week-1"}, "there is already a study"),
        (table(2), {"series": "a/b"}, "cannot name a series"),
        (table(2), {"baseline": "nobody"}, 'has no system "nobody". Name the system whose outputs stay.$'),
        ("", {}, "There are no new outputs"),
    ],
)
def test_a_refused_repeat_stores_nothing(content, options, cause):
    first, _ = first_week()
    with pytest.raises(Refused, match=cause):
        repeated(first, content, **options)
    assert (Study.objects.count(), Run.objects.count(), first.every(events.Copied)) == (1, 1, [])


@pytest.mark.slow
def test_the_api_takes_rows_or_a_file_now_or_as_a_job(api, by):  # noqa: F811
    first, _ = first_week()
    add_member(first, colleague := add_person("colleague", by=by), "coordinator", by=by)
    finish(first, _)
    rows = [{"case_id": "TC-001", "system": "v2", "output": "Only one"}]
    api.post("/studies/week-1/repeat", {"outputs": rows}, status=400)
    made = api.post("/studies/week-1/repeat", {"outputs": rows, "missing_outputs": "drop"}, status=201)
    assert (made["slug"], made["series"], api.get("/studies/week-2/draft")["cases"]) == ("week-2", "bot", 1)

    # With prompts, a column of another name, and no system.
    lines = "".join(f"Question {n}?,Reply {n}\n" for n in range(1, 5))
    file = SimpleUploadedFile("v3.csv", f"prompt,what it said\n{lines}".encode())
    form = {"outputs": file, "columns": json.dumps({"what it said": "output"}), "keep_team": "true"}
    assert (
        api.client.post(
            "/api/v1/studies/week-1/repeat", form, headers={"Prefer": "respond-async"}
        ).status_code
        == 202
    )
    work_here()
    assert api.get("/studies/week-3/draft")["systems"] == ["prod", "v3"]
    theirs = Api(colleague).get("/series/bot")
    assert [[study["slug"] for study in theirs[key]] for key in ("studies", "pending")] == [
        ["week-1"],
        ["week-3"],
    ]
    Api(add_person("outsider", by=by)).get("/series/bot", status=404)


@pytest.mark.slow
def test_a_source_beside_each_output_need_not_be_sent_again(by, tmp_path):
    first = paned_study(tmp_path, show=["context"])[0]
    ids = first.suite.cases.values_list("case_id", flat=True)
    baseline = runs_of(first)[0].outputs.first().system
    second = repeated(first, "case_id,output\n" + "".join(f"{c},New {c}\n" for c in ids), baseline=baseline)
    launch(second, by=by)
    before, after = (dict(study.cases.values_list("case__case_id", "panes")) for study in (first, second))
    assert before == after and all(after.values())


@pytest.mark.database
@pytest.mark.slow
def test_a_token_rates_in_each_study_and_its_link_leads_to_the_work(by):
    first, (ana, bo) = first_week()
    seats.rename(first, "r02", "Bo")
    second = next_week(first, 2)
    assert list(second.seats.values_list("name", "invited")) == [("", True), ("Bo", True)]
    assert second.last(events.LinksKept).raters == ["r01", "r02"]
    browser, link = Client(), f"/join/{ana.token}"
    assert all(f"{link}?study=week-{n}" in browser.get(link).text for n in (1, 2))
    assert browser.get(f"{link}?study=week-1")["Location"] == "/rate/week-1"
    for study in (first, second):
        work = Returning(study, ana).next().json()
        assert bo.put(work["assignment"], answers={"quality": 1}).status_code == 404
        assert ana.put(work["assignment"], answers={"quality": 1}).status_code == 200
        assert ana.api.get(f"/api/v1/studies/{study}").json()["progress"] == {"done": 1, "total": 8}
    Returning(first, ana).rate(judge=as_written)
    assert browser.get(link)["Location"] == "/rate/week-2"
    assert f"{link}?study=week-2" in browser.get("/rate/week-1").text
    assert Returning(next_week(second, 3, new_raters=True), ana).next().status_code == 404


@pytest.mark.database
@pytest.mark.slow
def test_a_link_ends_in_every_study_and_a_new_one_opens_only_its_givers(by):
    first, (ana, bo) = first_week()
    finish(first, [ana, bo])
    second, third = next_week(first, 2), next_week(first, 3)
    seats.revoke(second, "r01", by=by)
    assert seats.seats_held(ana.token) == [] and third.last(events.LinkRevoked).rater == "r01"
    token = seats.reissue(second, "r02", by=by).token
    assert seats.seats_held(bo.token) == []
    assert [seat.study for seat in seats.seats_held(token)] == [third, second, first]
    add_member(second, colleague := add_person("colleague", by=by), "coordinator", by=by)
    assert [seat.study for seat in seats.seats_held(seats.reissue(second, "r02", by=colleague).token)] == [
        second
    ]
    assert seats.seats_held(token) == []


@pytest.mark.slow
def test_neither_an_excluded_rater_nor_a_coordinator_keeps_a_seat_and_the_exposed_need_a_reason(by):
    first, (ana, bo) = first_week(adjudication={})
    add_member(first, colleague := add_person("colleague", by=by), "coordinator", by=by)
    bo.rate(1, judge=as_written)
    amendments.exclude_rater(first, "r02", by=by, reason="Careless.")
    own = Rater(first, take_seat(first, colleague))
    finish(first, [ana, own])
    second = next_week(first, 2, keep_team=True)
    assert [bool(Returning(second, rater).seat) for rater in (ana, bo, own)] == [True, False, False]
    with pytest.raises(Refused, match="saw an unblinded study of them"):
        take_seat(second, colleague)
    with pytest.raises(Refused, match="give a written reason"):
        add_member(second, colleague, "adjudicator", by=by)
    assert take_seat(second, colleague, override="Short of raters.").rater == "r02"


@pytest.mark.database
@pytest.mark.slow
def test_a_shared_baseline_blocks_and_hides_nothing_and_is_told(by):
    first, raters = first_week()
    second = next_week(finish(first, raters), 2)
    third = next_week(second, 3)
    assert set(runs_of(second)) & set(runs_of(third))
    Returning(third, raters[0]).rate(1, judge=as_written)
    finish(second, raters)
    assert [why_hidden(target) for target in (first, second, runs_of(first)[0])] == ["", "", ""]
    assert why_hidden(third) and all(map(why_hidden, runs_of(third)))
    assert [event.sentence for event in third.events.filter(kind="baseline_known")] == [
        f"{KNOWN}: another study of the series, which holds them, was unblinded."
    ] * 2
    finish(third, raters)
    assert caveats(first) == []
    assert [[sentence[: len(KNOWN)] for sentence in caveats(study)] for study in (second, third)] == [
        [KNOWN]
    ] * 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_a_judges_scores_of_last_week_can_be_had_until_a_study_outside_the_series_is_blind(api, model):  # noqa: F811
    model.answer = lambda body: says(as_written(outputs_in(body)))
    first, raters = first_week()
    scores = f"/judgings/{judged(make_judge(scale()), finish(first, raters)).key}/scores.csv"
    next_week(first, 2)
    assert b"prod" in api.get(scores)
    next_week(first, 3, series="another")
    api.get(scores, status=409)


@pytest.mark.slow
def test_more_than_the_baseline_is_still_guarded(by):
    first, raters = first_week()
    second = next_week(first, 2)
    clone, apart = drafts.clone(first, by=by), next_week(second, 3, series="another")
    launch(clone, by=by)
    Rater(clone, seats.invite(clone, by=by)[0]).rate(1, judge=as_written)
    Returning(apart, raters[0]).rate(1, judge=as_written)
    for study, sibling in ((first, clone), (second, apart)):
        for rater in raters:
            Returning(study, rater).rate(judge=as_written)
        close(study, by=by)
        assert [f'"{sibling}"' in blocker.message for blocker in unblinding_blockers(study)] == [True]


@pytest.mark.slow
def test_a_candidate_that_repeats_last_weeks_text_hides_nothing_but_is_told(by):
    first, raters = first_week()
    second = repeated(finish(first, raters), table(2).replace(text(1, 2, 4), text(1, 1, 3)))
    launch(second, by=by)
    assert why_hidden(first) == ""
    launch(clone := drafts.clone(first, by=by), by=by)
    assert why_hidden(first) and clone.series == "bot"
    assert "Another study of some of these texts was unblinded" in caveats(finish(second, raters))[0]


def test_whoever_repeats_a_blind_study_unexposed_is_logged_and_no_refusal_tells_of_its_outputs(by):
    first, _ = first_week()
    add_member(first, colleague := add_person("colleague", by=by), "coordinator", by=by)
    second = repeated(first, table(2, (1, 2, 3)), by=colleague)
    assert "logged as exposed" in second.notes[0] and "is missing" in second.notes[1]
    assert first.last(events.Exposed).how == "repeated a study with its baseline's outputs"


def test_a_clone_cannot_ask_which_systems_texts_a_series_holds(by):
    first, raters = first_week()
    second = next_week(finish(first, raters), 2)
    add_member(second, colleague := add_person("colleague", by=by), "coordinator", by=by)
    clone = drafts.clone(second, by=colleague)
    choices = drafts.settings_of(clone)
    for change, blockers in (
        ({}, []),
        ({"baseline": "v2"}, ["exposure"]),
        ({"series": "other"}, ["exposure"]),
    ):
        drafts.change_draft(clone, choices.model_copy(update=change), clone.rubric_version)
        assert [blocker.kind for blocker in draft_for(clone, colleague).blockers()] == blockers


def test_named_raters_keep_their_own_seats_and_the_deadline_is_not_kept(by):
    team = [{"name": "Ana", "tags": ["domain 0"]}, {"name": "Bo", "tags": ["domain 1"]}]
    first, (ana, bo) = first_week(raters=team, route_by="domain", ratings_per_output=1, deadline="2030-01-01")
    second = repeated(first, table(2))
    choices = drafts.settings_of(second)
    drafts.change_draft(
        second, choices.model_copy(update={"raters": choices.raters[::-1]}), second.rubric_version
    )
    launch(second, by=by)
    assert [(str(own.seat), own.seat.name) for own in (Returning(second, ana), Returning(second, bo))] == [
        ("r02", "Ana"),
        ("r01", "Bo"),
    ]
    assert second.deadline is None


@pytest.mark.django_db(transaction=True)
def test_versions_of_one_generated_system_follow_each_other(by):
    one, two, three = (
        make_run(
            make_system(version=str(n), stages=[{"id": "a", "prompt": f"{n} {{{{ case.prompt }}}}"}]),
            mode="deterministic",
        )
        for n in (1, 2, 3)
    )
    choices = drafts.StudySettings(title="Runs", baseline=f"two-step ({one})", ratings_per_output=1)
    first = drafts.create_draft("runs", choices, store_rubric(scale(), by=by), [one, two], by=by)
    launch(first, by=by)
    second = repeated(first, runs=[three.key])
    assert (second.slug, list(runs_of(second))) == ("runs-2", [one, three])
    assert drafts.settings_of(second).baseline == f"two-step ({one})"
    with pytest.raises(Refused, match="made on other cases"):
        repeated(first, runs=[make_run(cases=3, mode="deterministic").key])


def test_votes_are_charted_and_a_study_with_no_baseline_gets_its_repeats():
    first, raters = first_week(rubric=PAIRWISE, baseline="", series="", systems=("prod", "a1"))
    finish(next_week(finish(first, raters), 3, baseline="prod", series="bot"), raters)
    # The leans are 1 0 1 1, and then −1 −1 0 −1.
    assert [(p.slug, p.system, p.difference) for p in points()] == [
        ("week-1", "a1", 0.75),
        ("week-2", "v3", -0.75),
    ]
    assert points()[1].change.difference == -1.5


def test_ratings_from_elsewhere_can_start_a_series(by, tmp_path):
    first, _ = imported(tmp_path, ERRORS, baseline="A", series="bot")
    ids = first.suite.cases.values_list("case_id", flat=True)
    launch(second := repeated(first, "case_id,output\n" + "".join(f"{c},New {c}\n" for c in ids)), by=by)
    assert (
        second.last(events.BaselineKnown).unblinded
        and seats.free_seats(second).count() == second.seats.count()
    )
    (point,) = points()
    assert (point.system, point.better) == ("B", "lower") and SAID in point.caveats[0]
    assert point.difference == pytest.approx(0.25 - (3.05 + 12.5) / 2)


@pytest.mark.slow
def test_a_new_baseline_or_other_scores_break_the_line(by, coordinator):
    first, raters = first_week()
    second = finish(next_week(finish(first, raters), 2, baseline="v1"), raters)
    third = repeated(second, table(3))
    drafts.change_draft(third, drafts.settings_of(third), store_rubric(scale(better="lower"), by=by))
    launch(third, by=by)
    finish(third, raters)
    assert [(p.baseline, p.difference, p.change, p.breaks) for p in points()] == [
        ("prod", 1, None, ""),
        ("v1", (sum(WEEKS[2]) - sum(WEEKS[1])) / 4, None, NEW_BASELINE),
        ("v1", -2, None, NEW_SCORES),
    ]
    page = coordinator.get("/series/bot")
    assert page.text.count('<svg class="series"') == 3 and 'class="join"' not in page.text
    lower = page.context["charts"][0]
    assert float(lower.dots[0].y) < float(lower.zero), "better is up"


@pytest.mark.slow
def test_after_an_early_stop_a_change_has_no_interval(by):
    first, raters = early_study(baseline="old", series="bot", agreement_gate=0)
    rows = "".join(f"TC-{n:03d},newer,Answer {n} of quality 2\n" for n in range(1, 51))
    launch(second := repeated(first, f"case_id,system,output\n{rows}"), by=by)
    for study in (first, second):
        rate_up_to(20, [Returning(study, rater) for rater in raters])
        take_looks(study, by=by)
        unblind(study, by=by, override="Every vote went one way.")
    assert [point.cases for point in points()] == [20, 20]
    assert (points()[1].change.difference, points()[1].change.low) == (0, None)
