import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from evaluations.models import Study
from runs.jobs.waiting import wait
from runs.models import Batch, BundlePart, Job
from runs.publishing.bundles import stored
from runs.publishing.reports.declaring import declare
from runs.studies.execution import declared_facts
from runs.studies.launch import launch
from tests import bundling
from tests.browsing import assert_accessible, sign_in
from tests.builders import PAIRWISE, finished_study, make_draft, make_study


def test_a_coordinator_mends_a_gap_from_the_report(page, by):
    study = make_draft()
    sign_in(page)
    page.goto(study.get_absolute_url())
    page.get_by_role("link", name="Manage").click()
    page.get_by_role("link", name="For publication").click()
    expect(page.get_by_text("Critical").first).to_be_hidden()
    page.get_by_text("What an outsider would still lack").click()
    assert_accessible(page)
    page.locator("#gap-model").get_by_role("link").click()
    page.get_by_label("Model").fill("some-model-2025-01-31")
    assert_accessible(page)
    page.get_by_role("button", name="Declare").click()
    page.get_by_text("Declared for 2 systems.").wait_for()
    assert page.locator("#gap-model").count() == 0 and page.locator("#gap-sampling").count() == 1


def test_a_bundle_is_downloaded_and_replicated_in_the_browser(page, by, tmp_path):
    study = finished_study(cases=6, ratings_per_output=2)
    sign_in(page)
    page.goto(f"/studies/{study.slug}/report")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bundle").click()
    download.value.save_as(path := tmp_path / "study.zip")
    assert path.read_bytes() == bundling.bundled(study)
    page.goto("/")
    page.get_by_role("link", name="Replicate a bundle").click()
    assert_accessible(page)
    page.get_by_label("Bundle", exact=True).set_input_files(path)
    page.get_by_label("Short name").fill("again")
    page.get_by_role("button", name="Verify and make the draft").click()
    page.get_by_text("The bundle verifies.").wait_for()
    launch(again := Study.objects.get(slug="again"), by=by)
    bundling.finish(again)
    page.goto("/studies/again/results")
    assert "primary outcome held" in page.locator("#replication").inner_text()


def test_the_study_report_needs_nothing_else_whether_served_or_saved(page, by, tmp_path):
    study = finished_study(rubric=PAIRWISE, systems=("s0", "s1", "s2", "s3"), ratings_per_output=2)
    sign_in(page)
    asked, saved = [], tmp_path / "report.html"
    page.on("request", lambda request: asked.append(request.url))
    response = page.goto(f"/studies/{study.slug}/report/document")
    assert "default-src 'none'" in response.headers["content-security-policy"]
    saved.write_bytes(response.body())
    for _ in range(2):
        assert page.evaluate("getComputedStyle(document.querySelector('.card')).borderTopWidth") == "1px"
        assert page.get_by_role("row", name=re.compile("s. against s.")).count() == 6
        page.goto(saved.as_uri())
    # The icon of the page before it may come late.
    assert {url for url in asked if not url.endswith("icon.svg")} == {response.url, saved.as_uri()}
    assert_accessible(page)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 695, "height": 1000})  # A4 without its margins.
    assert page.evaluate("document.documentElement.scrollWidth") <= 695


def test_every_remedy_leads_to_a_page(coordinator):
    for study in (make_draft(), make_study()[0], bundling.eventful_study()):
        found = re.findall(
            r'class="sentence"><a href="([^"]+)"', coordinator.get(f"/studies/{study.slug}/report").text
        )
        assert len(set(found)) >= 3
        assert {coordinator.get(link).status_code for link in set(found)} == {200}


@pytest.mark.quick
def test_while_blind_the_form_takes_a_name_and_shows_none(coordinator):
    study, _ = make_study(systems=("marker-a", "marker-b"))
    form = f"/studies/{study.slug}/report/declare"
    refused = coordinator.post(form, {"system": "marker-a", "model": "marker-model", "top_p": "high"})
    assert refused.status_code == 400 and "marker" not in refused.text
    assert (
        "marker"
        not in coordinator.post(form, {"system": "marker-a", "model": "marker-model"}, follow=True).text
    )
    coordinator.post(form, {"system": "marker-a", "top_p": "1"})
    assert declared_facts(study) == {"marker-a": {"model": "marker-model", "top_p": "1"}}
    for route in ("/declare?system=marker-a", "/registration", "/document", "/bundle"):
        shown = coordinator.get(f"/studies/{study.slug}/report{route}", follow=True)
        assert "marker" not in shown.text and "zip" not in shown["Content-Type"]


def test_a_drafts_form_shows_what_was_declared_and_takes_it_back(coordinator):
    study = make_draft()
    form = f"/studies/{study.slug}/report/declare?system=old"
    coordinator.post(form, {"model": "some-model", "top_p": "1"})
    assert 'value="some-model"' in coordinator.get(form).text
    coordinator.post(form, {"model": "", "top_p": "1"})
    assert declared_facts(study) == {"old": {"top_p": "1"}}


def test_an_upload_that_is_no_bundle_is_explained(coordinator):
    upload = SimpleUploadedFile("notes.zip", b"Just notes.")
    for body, cause in (({}, "Choose the bundle"), ({"bundle": upload}, "notes.zip is no zip file")):
        refused = coordinator.post("/replicate", body)
        assert refused.status_code == 400 and cause in refused.text


def test_a_large_studys_report_waits_for_a_worker_and_then_is_the_same(
    transactional_db, coordinator, settings
):
    study = bundling.eventful_study()
    address, bundle = f"/studies/{study.slug}/report/document", bundling.bundled(study)
    direct = coordinator.get(address).text
    settings.LARGE_STUDY = 5
    assert "data-reloading" in coordinator.get(address).text
    wait(Batch.objects.get())
    assert coordinator.get(address).text == direct and bundling.bundled(study) == bundle


def test_a_worker_writes_a_large_studys_bundle_once_for_each_head_of_its_log(
    transactional_db, coordinator, by, settings
):
    study = bundling.eventful_study()
    address = f"/studies/{study.slug}/report/bundle"
    settings.LARGE_STUDY = 5
    for model in ("first", "second"):
        declare(study, "", {"model": model}, by=by)
        waiting = coordinator.get(address, follow=True)
        assert "Writing the bundle" in waiting.text and "data-reloading" in waiting.text
        assert "Writing the bundle" in coordinator.get(address, follow=True).text
        wait(Batch.objects.get(jobs__state__in=["queued", "running"]))
        assert coordinator.get(f"{address}?waiting")["Location"] == f"/studies/{study.slug}/report"
        download = coordinator.get(address)
        content = download.getvalue()
        assert content == bundling.bundled(study) and int(download["Content-Length"]) == len(content)
    assert BundlePart.objects.count() == 1


def test_a_stored_bundle_is_its_parts_in_order(db, by, monkeypatch):
    study = bundling.eventful_study()
    monkeypatch.setattr(stored, "PART_BYTES", 1000)
    stored.store_bundle(study)
    parts = list(stored.bundle_download(study).streaming_content)
    assert len(parts) > 5 and b"".join(parts) == bundling.bundled(study)


def test_a_bundle_that_failed_is_told_and_tried_again_when_asked_for(db, coordinator, settings):
    study = bundling.eventful_study()
    address = f"/studies/{study.slug}/report/bundle"
    settings.LARGE_STUDY = 5
    coordinator.get(address)
    Job.objects.update(state="failed", error="The disk is full.")
    failed = coordinator.get(f"{address}?waiting")
    assert "The disk is full." in failed.text and "data-reloading" not in failed.text
    assert "data-reloading" in coordinator.get(address, follow=True).text
    Job.objects.update(state="done")
    assert "is out of date" in coordinator.get(f"{address}?waiting", follow=True).text
    assert not Job.objects.filter(state="queued", payload__step="bundle").exists()
