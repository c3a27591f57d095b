import pytest
from django.urls import reverse

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.rubrics import default_version
from runs.jobs.waiting import wait
from runs.jobs.workers import working
from runs.judging import passes
from runs.models import Audit, Judging
from runs.same_texts import runs_of
from runs.studies.unblinding import unblind
from tests.browsing import assert_accessible, sign_in
from tests.builders import PAIRWISE, answers, finished_study, make_study
from tests.generating import make_run, make_system
from tests.judging import (
    MODEL,
    TWELVE,
    audited,
    judged,
    like_the_raters,
    make_judge,
    make_scores,
    says,
    twelve,
)

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_coordinator_judges_a_blind_study_and_reads_the_check_after_unblinding(page, model, by):
    study, raters = make_study()
    model.answer = lambda body: says(answers(), depth="I count <b>four</b>.")
    sign_in(page)
    page.goto(f"/studies/{study}/judge")
    page.get_by_role("link", name="New judge").click()
    page.get_by_label("Name").fill("critic")
    page.get_by_label("Model").fill(MODEL)
    assert_accessible(page)
    page.get_by_role("button", name="Save the judge").click()
    page.get_by_text("Saved as version 1.").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="See the estimate").click()
    page.get_by_text("8 calls, about").wait_for()
    assert model.requests == []
    with working():
        page.get_by_role("button", name="Start judging").click()
        page.get_by_text("done", exact=True).wait_for()
    assert "stay hidden" in page.inner_text("main") and not Judging.objects.get().public
    for rater in raters:
        rater.rate()
    close(study, by=by)
    unblind(study, by=by)
    page.reload()
    assert_accessible(page)
    page.get_by_role("link", name="Set it against the raters").click()
    page.get_by_text("I count <b>four</b>.").first.wait_for()
    assert_accessible(page)


def test_an_audit_is_previewed_run_and_noted_and_joins_the_chart(page, model, by):
    model.answer = twelve()
    make_scores(make_judge(TWELVE), 3)
    audited()
    model.answer = twelve(2)
    sign_in(page)
    page.goto("/judges/audits/new")
    page.get_by_role("button", name="Draw the sample").click()
    page.get_by_text("3 scores drawn from 3").wait_for()
    seed = page.get_by_label("Seed").input_value()
    assert_accessible(page)
    with working():
        page.get_by_role("button", name="Replay them").click()
        page.get_by_text("acceptable", exact=True).wait_for()
    assert Audit.objects.latest("pk").report.items() >= {"seed": int(seed), "twice": False}.items()
    page.get_by_label("What you know of the drift").fill("A new kernel.")
    page.get_by_role("button", name="Append the note").click()
    page.get_by_text("A new kernel.").wait_for()
    assert_accessible(page)
    page.get_by_role("link", name="Audits").click()
    page.get_by_text("Drift over time").wait_for()
    assert page.locator(".drift circle").count() == 2
    assert_accessible(page)


@pytest.mark.slow
def test_no_page_shows_a_score_while_the_study_is_blind(coordinator, model):
    model.answer = says(answers(), depth="marker-reason")
    study, judge = make_study(systems=("marker-a", "marker-b"))[0], make_judge()
    paths = ["/judges", f"/judges/{judge.pk}", f"/studies/{study}/judge"]
    for judging in (judged(judge, study), judged(judge, runs_of(study).get())):
        paths += [f"/judges/judgings/{judging}", f"/judges/judgings/{judging}/scores.csv"]
    for path in paths:
        reply = coordinator.get(path, follow=True)
        assert reply.status_code == 200
        assert not any(word in reply.text for word in ("marker", "of quality", "TC-0", "mean points")), path


@pytest.mark.slow
def test_a_pairwise_studys_tab_shows_the_flips(coordinator, model):
    model.answer = says({"winner": "a"}, winner="The first is first.")
    study = finished_study(rubric=PAIRWISE)
    judging = judged(make_judge(PAIRWISE), study)
    tab = coordinator.get(f"/studies/{study}/judge").text
    assert "with the order in 4 of 4 pairs" in tab and "The first is first." in tab
    assert "in 4 of 4 pairs" in coordinator.get(f"/judges/judgings/{judging}").text


@pytest.mark.slow
def test_a_stranger_finds_no_judge_judging_or_audit_and_cannot_spend(client, model, by):
    model.answer = like_the_raters
    study, judge = finished_study(), make_judge()
    judging, audit = judged(judge, study, public=True), audited()
    client.force_login(stranger := add_person("stranger", by=by))
    judgings, audits, calls = f"/judges/judgings/{judging}", f"/judges/audits/{audit}", len(model.requests)
    for path in (f"/judges/{judge.pk}", f"/judges/new?from={judge.pk}", f"/studies/{study}/judge"):
        assert client.get(path).status_code == 404, path
    for path in (judgings, f"{judgings}/scores.csv", audits, f"{audits}/report.json"):
        assert client.get(path).status_code == 404, path
    for path in (f"{judgings}/retry", f"{judgings}/cancel", f"{audits}/note", f"{audits}/cancel"):
        assert client.post(path).status_code == 404, path
    own, _ = make_study(by=stranger)
    body = {"judge": make_judge(by=stranger).name, "target": f"study:{own}", "confirmed": ""}
    assert "may not call model providers" in client.post("/judges/start", body, follow=True).text
    assert len(model.requests) == calls


def test_scores_are_imported_from_the_tab(coordinator, tmp_path):
    study = finished_study()
    (tmp_path / "j.csv").write_text("case_id,system,rater,dimension,value\nTC-001,new,other,fluency,9\n")
    with (tmp_path / "j.csv").open() as file:
        reply = coordinator.post(f"/studies/{study}/judge/import", {"file": file}, follow=True)
    assert "Stored 1 value of other." in reply.text and "1 value lies outside 1 to 5" in reply.text


def test_the_estimate_names_the_model_and_says_that_it_was_judged_before(coordinator, model):
    model.answer = like_the_raters
    study, judge = make_study()[0], make_judge()
    body = {"judge": judge.name, "target": f"study:{study}", "token_budget": 5000}
    shown = coordinator.post("/judges/start", body).text
    assert MODEL in shown and "private" in shown and "5,000 tokens" in shown and "before" not in shown
    earlier = judged(judge, study)
    assert f"/judges/judgings/{earlier}" in coordinator.post("/judges/start", body).text


def test_an_audit_that_is_confirmed_twice_starts_once(coordinator, model):
    model.answer = twelve()
    make_scores(make_judge(TWELVE), 1)
    body = {"sample": 25, "days": 30, "seed": 7, "confirmed": ""}
    first, second = (coordinator.post("/judges/audits/new", body).url for _ in range(2))
    assert (first, Audit.objects.count()) == (second, 1)


def test_edits_after_the_draw_count_and_a_changed_sample_is_shown_before_it_is_paid_for(page, model):
    model.answer = twelve()
    make_scores(make_judge(TWELVE), 3)
    sign_in(page)
    page.goto("/judges/audits/new")
    page.get_by_role("button", name="Draw the sample").click()
    page.get_by_label("Scores", exact=True).fill("2")
    page.get_by_role("button", name="Replay them").click()
    page.get_by_text("2 scores drawn from 3").wait_for()
    assert "nothing was called" in page.inner_text("main") and not Audit.objects.exists()
    page.locator("[name=token_budget]").evaluate("field => field.value = 900")
    page.get_by_role("button", name="Replay them").click()
    page.get_by_text("0 of 2 done").wait_for()
    assert Audit.objects.get().batch.token_budget == 900


def test_a_page_that_reloads_itself_waits_out_a_restart_of_the_server(page, model, by):
    model.answer = like_the_raters
    judging = passes.start(make_judge(), make_study(cases=1)[0], by=by)
    sign_in(page)
    page.goto(f"/judges/judgings/{judging}")
    page.context.set_offline(True)
    page.get_by_text("The server does not answer").wait_for()
    wait(judging.batch)
    page.context.set_offline(False)
    page.get_by_text("done", exact=True).wait_for()


def test_a_refused_start_is_said_on_a_page_that_can_be_shown(coordinator, model, by):
    study, judge = make_study()[0], make_judge()
    passes.start(judge, study, by=by)
    body = {"judge": judge.name, "target": f"study:{study}", "confirmed": ""}
    reply = coordinator.post("/judges/start", body, follow=True, headers={"Referer": "/judges/start"})
    assert reply.status_code == 200 and "already, as" in reply.text


@pytest.mark.slow
def test_a_run_is_named_by_its_system_and_version_wherever_it_is_judged(coordinator, model):
    run, judge = make_run(make_system(version="7")), make_judge()
    model.answer = says(answers())
    judging = judged(judge, run)
    pages = [
        coordinator.get(path) for path in ("/judges", f"/judges/{judge.pk}", f"/judges/judgings/{judging}")
    ]
    pages.append(coordinator.post("/judges/start", {"judge": judge.name, "target": f"run:{run}"}))
    assert [f"two-step v7 ({run})" in shown.text for shown in pages] == [True] * 4


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"name": "a@b"}, "Name: cannot hold @"),
        ({"provider": "my provider"}, "Provider: "),
        ({"parameters": "temperature: 9"}, "Parameters, temperature: "),
        ({"parameters": "response_format: {type: text}"}, "see “Structured output”"),
    ],
)
def test_the_judge_form_names_its_own_labels(coordinator, typed, message):
    form = {"name": "critic", "provider": "default", "model": MODEL, "structured": "auto"}
    reply = coordinator.post(reverse("judge-new"), form | {"rubric": default_version().pk} | typed)
    [problem] = reply.context["problems"]
    assert reply.status_code == 400 and message in problem and "The judge" not in problem
