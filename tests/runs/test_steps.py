"""Steps that a worker takes, with real jobs in processes of their own."""

import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.utils import timezone

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.core.content.cleaning import Cleaning
from evaluations.models import StoredFigures, StoredResults, Study
from evaluations.protocol.lifecycle import abandon
from evaluations.steps.base import Step
from evaluations.steps.seats import AddRater
from runs.jobs.waiting import wait
from runs.models import Batch, Job, Output, UploadPart
from runs.steps.launching import Launch
from runs.steps.publishing import WriteBundle
from runs.steps.queue import start
from runs.steps.taking import take_job
from runs.studies.drafts import change_draft, settings_of
from runs.studies.review import Draft
from runs.studies.survey import stored_survey
from tests.api_client import Api
from tests.builders import PAIRWISE, RUBRIC, finished_study, make_draft, make_study, work_here


@pytest.fixture
def large(settings):
    settings.LARGE_STUDY = 5


def work():
    for batch in Batch.objects.all():
        wait(batch)


def shown(client, study, path=""):
    text = client.get(f"/studies/{study.slug}{path}", follow=True).text
    return " ".join(re.sub(r'value="\w{64}"', "", text).split())


def test_a_small_study_never_asks_for_a_worker(coordinator):
    study = finished_study()
    for path in ("", "/raters", "/agreement", "/results"):
        assert "worker" not in shown(coordinator, study, path)
    assert not Job.objects.exists()


@pytest.mark.quick
def test_a_worker_launches_a_large_study_while_its_page_follows(coordinator, large, transactional_db):
    study = make_draft()
    waiting = coordinator.post(f"/studies/{study.slug}/launch", follow=True)
    assert "Launching the study" in waiting.text and "data-reloading" in waiting.text
    assert "still under way" in coordinator.post(f"/studies/{study.slug}/launch", follow=True).text
    assert Study.objects.get().state == "draft"
    work()
    assert "Launched. The plan is frozen" in shown(coordinator, study)
    assert "Launched. The plan is frozen" not in shown(coordinator, study)


@pytest.mark.parametrize("make", [make_draft, finished_study])
def test_a_worker_deletes_a_large_study(coordinator, large, transactional_db, make):
    study = make()
    told = coordinator.post(f"/studies/{study.slug}/delete", {"slug": study.slug}, follow=True)
    assert "A worker is deleting" in told.text and "A worker is deleting" in shown(coordinator, study)
    work()
    assert not Study.objects.exists() and not Output.objects.exists()


def test_another_jobs_failure_does_not_hold_up_the_figures(coordinator, by, large):
    study = finished_study()
    start(WriteBundle(study=study), by)
    Job.objects.update(state="failed", error="The disk is full.")
    assert "Computing the figures" in shown(coordinator, study, "/results")


def test_a_workers_refusal_is_told_and_nothing_changes(coordinator, by, large, transactional_db):
    study, _ = make_study()
    close(study, by=by)
    coordinator.post(f"/studies/{study.slug}/unblind")
    work()
    assert "give a written reason. Every report" in shown(coordinator, study)
    assert Study.objects.get().state == "closed"


def test_a_drafts_refusal_is_not_told_once_the_study_has_moved_on(coordinator, by, large):
    study = make_draft()
    start(Launch(study=study), by)
    Job.objects.update(state="failed", error='No output of "old" would be rated.')
    abandon(study, by=by)
    assert "would be rated" not in shown(coordinator, study)


def test_a_job_that_starts_again_does_not_take_its_step_twice(by):
    study, _ = make_study()
    start(AddRater(study=study), by)
    for attempt in (1, 2):
        Job.objects.update(attempt=attempt)
        take_job(Job.objects.get().pk)
    assert study.seats.count() == 4


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE])
def test_stored_figures_give_the_pages_and_files_of_computed_ones(coordinator, settings, rubric):
    study = finished_study(cases=6, systems=("a", "b", "c"), rubric=rubric, adjudication={"distance": 0})
    paths = ("", "/agreement", "/raters", "/raters/r01", "/results", "/cases")

    def everything():
        files = [
            coordinator.get(f"/studies/{study.slug}/export/{n}.csv") for n in ("agreement", "comparison")
        ]
        return [shown(coordinator, study, path) for path in paths] + [file.getvalue() for file in files]

    computed = everything()
    StoredResults.objects.all().delete()
    settings.LARGE_STUDY = 5
    assert "Computing the figures" in shown(coordinator, study, "/results")
    work_here()
    assert everything() == computed


def test_a_blind_page_says_how_old_its_figures_are_and_has_them_renewed(coordinator, large):
    study, raters = make_study()
    assert "no figures on agreement and raters yet" in shown(coordinator, study)
    work_here()
    assert "figures on agreement" not in shown(coordinator, study)
    for rater in raters:
        rater.rate()
    page = shown(coordinator, study)
    assert "under a minute ago" in page and "24 of 24 ratings" in page and "no ratings yet" in page
    assert not Job.objects.filter(state="queued").exists()

    Batch.objects.update(queued_at=F("queued_at") - timedelta(minutes=7))
    StoredFigures.objects.update(at=timezone.now() - timedelta(minutes=7))
    assert "7 minutes ago" in shown(coordinator, study, "/agreement")
    work_here()
    page = shown(coordinator, study, "/agreement")
    assert "minutes ago" not in page and "alpha is 1.00" in page


def test_a_large_study_goes_from_close_to_results_by_its_pages(coordinator, large):
    study, raters = make_study()
    for rater in raters:
        rater.rate()
    coordinator.post(f"/studies/{study.slug}/close")
    work_here()
    assert "The study is closed" in shown(coordinator, study)
    work_here()
    assert "Unblind and see the results" in shown(coordinator, study, "/unblind")
    coordinator.post(f"/studies/{study.slug}/unblind")
    work_here()
    assert "See the results" in shown(coordinator, study)
    work_here()
    assert 'class="headline"' in shown(coordinator, study, "/results")


def test_a_large_drafts_page_is_the_small_ones_until_its_settings_change(coordinator, settings):
    study = make_draft(text=lambda case, system: f"Answer {case}." + " As an AI, I hedge." * system)
    computed = shown(coordinator, study, "/setup")
    settings.LARGE_STUDY = 5
    assert "Looking through the outputs" in shown(coordinator, study, "/setup")
    work_here()
    Output.objects.update(text="Never read again")
    assert shown(coordinator, study, "/setup") == computed
    cleaned = settings_of(study).model_copy(update={"cleaning": Cleaning(flatten=True)})
    change_draft(study, cleaned, study.rubric_version)
    assert stored_survey(Draft(study)) is None


def test_a_job_that_release_0_1_0_queued_keeps_its_arguments(by):
    study, _ = make_study()
    start(AddRater(study=study), by)
    payload = {"study": study.pk, "step": "raise", "arguments": {"ratings": 4}, "changing": True}
    Job.objects.update(payload=payload | {"state": "rating", "event": 1})
    work_here()
    assert sum(seat.total for seat in study.seats.all()) == 8 * 4


def asking_for_jobs(person):
    client = Api(person)
    client.client.defaults["HTTP_PREFER"] = "wait=1, Respond-Async"
    return client


def two_files(outputs="case_id,system,output\n1,old,Yes.\n1,new,No.\n"):
    return {
        "study": SimpleUploadedFile("study.yaml", b"slug: sent\ncases: cases.csv\noutputs: outputs.csv\n"),
        "cases": SimpleUploadedFile("cases.csv", b"case_id,prompt\n1,Is it?\n"),
        "outputs": SimpleUploadedFile("outputs.csv", outputs.encode()),
    }


def test_the_api_waits_for_a_large_studys_step_unless_asked_not_to(by, large):
    launched = Api(by).post(f"/studies/{make_draft().slug}/launch")
    assert launched["commitment"] == Study.objects.get().commitment and not Job.objects.exists()


def test_a_job_gives_what_the_route_would_have_and_only_to_whoever_asked(by, transactional_db):
    study, client = make_draft(), asking_for_jobs(by)
    job = client.post(f"/studies/{study.slug}/launch", status=202)
    assert (job["state"], job["result"], job["url"][-len(f"/jobs/{job['id']}") :]) == (
        "queued",
        None,
        f"/jobs/{job['id']}",
    )
    assert client.post(f"/studies/{study.slug}/launch", status=409)["code"] == "busy"
    work()
    done = client.get(f"/jobs/{job['id']}")
    assert (done["state"], done["result"]["commitment"]) == ("done", Study.objects.get().commitment)
    Api(add_person("other", by=by)).get(f"/jobs/{job['id']}", status=404)


def test_a_jobs_refusal_is_the_routes_own(by):
    study, _ = make_study()
    close(study, by=by)
    job = asking_for_jobs(by).post(f"/studies/{study.slug}/unblind", {}, status=202)
    take_job(job["id"])
    Job.objects.update(state="failed")
    refused = Api(by).post(f"/studies/{study.slug}/unblind", {}, status=400)
    assert Api(by).get(f"/jobs/{job['id']}")["error"] == refused


def test_facts_can_be_declared_by_a_job_which_is_shown_for_a_day(by):
    study, _ = make_study()
    body = {"facts": {"model": "m-1"}}
    job = asking_for_jobs(by).post(f"/studies/{study.slug}/declare", body, status=202)
    work_here()
    assert Api(by).get(f"/jobs/{job['id']}")["result"] == {"systems": 2}
    Batch.objects.update(queued_at=timezone.now() - timedelta(hours=25))
    Api(by).get(f"/jobs/{job['id']}", status=404)


def test_a_body_cannot_name_what_the_address_does(by):
    study, _ = make_study()
    exclude = f"/studies/{study.slug}/raters/r01/exclude"
    for key in ("rater", "study"):
        assert list(Api(by).post(exclude, {key: "r02", "reason": "Away."}, status=400)["fields"]) == [key]
    assert Api(by).post(exclude, {"x": 1}, status=400)["fields"] == {
        "x": "Unknown key. The keys are to, split, reason."
    }
    assert not Api(by).get(f"/studies/{study.slug}/raters/r01")["excluded"]


def test_a_link_is_never_stored_in_a_job(by):
    study, _ = make_study()
    assert asking_for_jobs(by).post(f"/studies/{study.slug}/raters/r01/link")["raters"]
    assert not Job.objects.exists()


def test_a_worker_makes_a_study_of_uploaded_files_and_keeps_no_copy(by, transactional_db):
    client = asking_for_jobs(by)
    good = client.post("/studies", form=two_files(), status=202)
    bad = client.post("/studies", form=two_files("case_id,system,output\n2,old,Yes.\n"), status=202)
    assert not Study.objects.exists()
    work()
    assert client.get(f"/jobs/{good['id']}")["result"]["outputs"] == 2
    assert "outputs.csv" in client.get(f"/jobs/{bad['id']}")["error"]["detail"]
    assert Study.objects.get().slug == "sent" and not UploadPart.objects.exists()


def test_a_page_follows_a_large_upload_and_then_opens_the_draft(coordinator, settings):
    settings.LARGE_STUDY = 0
    files = {name: file for name, file in two_files().items() if name != "study"}
    waiting = coordinator.post("/studies/new", {"title": "Sent", "design": "rubric", **files}, follow=True)
    assert "Making the study" in waiting.text and "data-reloading" in waiting.text
    work_here()
    assert coordinator.get(waiting.redirect_chain[-1][0])["Location"] == "/studies/sent"


def test_a_page_follows_a_large_replication(coordinator, settings):
    bundle = coordinator.get(f"/studies/{finished_study().slug}/report/bundle").getvalue()
    settings.LARGE_STUDY = 0
    waiting = coordinator.post("/replicate", {"bundle": SimpleUploadedFile("b.zip", bundle)}, follow=True)
    assert "Replicating the bundle" in waiting.text
    work_here()
    assert "This draft replicates it" in coordinator.get(waiting.redirect_chain[-1][0], follow=True).text


def test_every_step_can_be_a_job_or_says_that_it_holds_a_link():
    def leaves(step):
        # A generic class also has a subclass for each result type that it is given.
        below = step.__subclasses__()
        return [leaf for other in below for leaf in leaves(other)] if below else [step]

    steps = [step for step in leaves(Step) if "[" not in step.__name__]
    assert Launch in steps
    assert [step for step in steps if not (step.shown_once or "key" in vars(step))] == []
