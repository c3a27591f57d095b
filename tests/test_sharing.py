"""The link to a result, and the viewer. The ratings are simulated."""

# ruff: noqa: F811

import html
import re

import pytest
from django.test import Client
from playwright.sync_api import expect

from evaluations.accounts import add_person, owner
from evaluations.analysis.closing import close
from evaluations.analysis.results import caveats
from evaluations.models import Case, Seat
from runs.exposure import exposures
from runs.studies.roles import add_member
from runs.studies.unblinding import unblind
from tests.api_client import Api, api  # noqa: F401
from tests.browsing import assert_accessible, sign_in
from tests.builders import finished_study, make_study
from tests.bundling import bundled, failures
from tests.media_studies import finished, media_draft


def same(case, system):
    return f"Answer {case} of quality {system}"


def path_of(link):
    return "/shared/" + link["url"].rpartition("/")[2]


def kinds(study):
    return [kind for kind in study.events.values_list("kind", flat=True) if "share" in kind]


def test_a_link_works_in_a_fresh_browser_and_dies_when_revoked(page, new_page):
    study = finished_study(baseline="old", slug="shared")
    sign_in(page)
    page.goto("/studies/shared/results")
    page.get_by_role("link", name="Share", exact=True).click()
    page.get_by_role("button", name="Make a link").click()
    url = page.get_by_label("The link to the results").input_value()
    assert_accessible(page)

    outsider = new_page()
    outsider.goto(url)
    expect(outsider.get_by_role("navigation", name="Study").get_by_role("link")).to_have_text(
        ["Results", "Cases"]
    )
    assert_accessible(outsider)
    outsider.locator(".examples li > a").first.click()
    expect(outsider.get_by_role("heading", name="old baseline")).to_be_visible()

    page.get_by_role("button", name="Revoke the link").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke the link").click()
    expect(page.get_by_role("button", name="Make a link")).to_be_visible()
    assert outsider.reload().status == 404
    expect(outsider.get_by_text("It was revoked")).to_be_visible()
    assert kinds(study) == ["shared", "share_revoked"]


@pytest.mark.slow
def test_a_study_has_one_link_and_only_once_unblinded(api):
    study, raters = make_study(slug="one")
    assert "unblinded" in api.post("/studies/one/share", status=409)["detail"]
    for rater in raters:
        rater.rate()
    close(study, by=owner())
    unblind(study, by=owner(), override="A test.")
    link = api.post("/studies/one/share")
    assert api.post("/studies/one/share") == api.get("/studies/one/share") == link
    api.delete("/studies/one/share", status=204)
    assert api.post("/studies/one/share")["url"] != link["url"]
    assert Client().get(path_of(link)).status_code == 404
    assert failures(bundled(study)) == {}


def test_all_that_a_link_leads_to_lies_under_it_and_names_no_person_or_free_text_column(api, by):
    study = finished_study(slug="open", columns=lambda case: {"mail": f"secret-{case}@example.org"})
    Seat.objects.update(name="secret name")
    start = path_of(api.post("/studies/open/share"))
    waiting, seen = [start], {start}
    while waiting:
        page = Client().get(waiting.pop())
        assert (page.status_code, page["X-Robots-Tag"]) == (200, "noindex")
        assert "secret" not in page.text and f">{by}<" not in page.text
        links = {
            html.unescape(link).partition("#")[0]
            for link in re.findall(r'<a [^>]*href="(/[^"]+)"', page.text)
        }
        assert all(link.startswith(start) for link in links)
        waiting += [link for link in links - seen if "?" not in link]
        seen |= links
    assert {f"{start}/cases/{case.key}" for case in study.cases.all()} < seen
    assert Client().post(start).status_code == 405


def test_a_link_gives_its_own_images_until_it_is_revoked(api, store, tmp_path):
    study = finished(media_draft(tmp_path / "files"))
    start = path_of(api.post(f"/studies/{study.slug}/share"))
    images = re.findall(
        r'<img [^>]*src="([^"]+)"', Client().get(f"{start}/cases/{study.cases.first().key}").text
    )
    assert len(images) >= 3 and {Client().get(image).status_code for image in images} == {200}
    assert Client().get(f"{start}/media/flag-1/0").status_code == 404
    assert "prompt-0.png" in api.get(f"/studies/{study.slug}/cases.csv").decode()
    api.delete(f"/studies/{study.slug}/share", status=204)
    assert {Client().get(image).status_code for image in images} == {404}


@pytest.mark.slow
def test_whoever_shares_is_told_of_blind_studies_with_the_same_texts_and_their_logs_say_so(api, by):
    finished_study(slug="done", text=same)
    ours, raters = make_study(slug="ours", text=same)
    theirs, _ = make_study(slug="theirs", text=same, by=add_person("colleague", by=by))
    apart, _ = make_study(slug="apart")
    warning = api.get("/studies/done/share")["warning"]
    assert '"ours" and a study that you do not coordinate' in warning and kinds(ours) == []
    assert api.post("/studies/done/share")["warning"] == warning
    later, _ = make_study(slug="later", text=same)
    assert [kinds(study) for study in (ours, theirs, later, apart)] == [["shared_elsewhere"]] * 3 + [[]]
    for rater in raters:
        rater.rate()
    close(ours, by=by)
    unblind(ours, by=by, override="A test.")
    assert any("a link showed some of these texts" in caveat for caveat in caveats(ours))
    assert failures(bundled(ours)) == {}


def test_a_viewer_reads_the_results_once_there_are_any_and_then_counts_as_exposed(by, client):
    study, raters = make_study(slug="viewed", columns=lambda case: {"mail": f"{case}@example.org"})
    viewer = add_person("viewer", by=by)
    assert add_member(study, viewer, "viewer", by=by).pseudonym == "v1"
    client.force_login(viewer)
    assert "/studies/viewed/results" in client.get("/").text
    assert "No results yet" in client.get("/studies/viewed/results").text and not exposures(viewer, study)
    for rater in raters:
        rater.rate()
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    assert exposures(viewer, study) == ["saw an unblinded study of them"]
    page = client.get("/studies/viewed/cases").text
    assert "TC-001" in page and "/manage" not in page and "Download" not in page
    assert "domain" in Api(viewer).get("/studies/viewed/results?by=domain")["by"]
    assert "example.org" not in str(Api(viewer).get("/studies/viewed/results?by=mail", status=400))


def test_only_a_coordinator_reads_a_cases_rationale_and_source(api, coordinator):
    study = finished_study(slug="noted")
    for case in study.suite.cases.all():
        case.rationale, case.provenance = f"Why {case.case_id}", f"Ticket {case.case_id}"
        Case.objects.bulk_update([case], ["rationale", "provenance"])
    key = study.cases.get(case__case_id="TC-001").key
    own = coordinator.get(f"/studies/noted/cases/{key}").text
    shared = Client().get(f"{path_of(api.post('/studies/noted/share'))}/cases/{key}").text
    assert "Question 1?" in shared
    assert [(word in own, word in shared) for word in ("Why TC-001", "Ticket TC-001")] == [(True, False)] * 2
