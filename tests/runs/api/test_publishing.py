import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations.accounts import add_person
from evaluations.core import verify_bundle
from tests.api_client import Api
from tests.builders import finished_study, make_study


def gaps(api):
    return {gap["id"] for gap in api.get("/studies/s/report")["gaps"]}


def test_a_declared_fact_closes_its_gap_and_a_blind_studys_papers_name_no_system(api):
    study, _ = make_study(slug="s", systems=("canary-one", "canary-two"))
    assert "model" in gaps(api)
    api.post("/studies/s/declare", {"facts": {"modle": "x"}}, status=400)
    assert api.post("/studies/s/declare", {"facts": {"model": "canary-2024-01-01"}}) == {"systems": 2}
    assert "model" not in gaps(api)
    papers = [api.get(f"/studies/s/{name}") for name in ("registration", "report", "report/document")]
    assert study.commitment.encode() in papers[0] and "canary" not in str(papers)
    api.get("/studies/s/bundle", status=409)


@pytest.mark.slow
def test_a_downloaded_bundle_verifies_and_another_person_replicates_it(api, by, tmp_path):
    study = finished_study(slug="s")
    (file := tmp_path / "s.zip").write_bytes(api.get("/studies/s/bundle"))
    receipt = api.get("/studies/s/status")["receipt"]
    assert verify_bundle(file, commitment=study.commitment, receipt=receipt).ok
    assert not verify_bundle(file, commitment="0" * 64).ok
    other = Api(add_person("other", by=by))
    form = {"bundle": SimpleUploadedFile("s.zip", file.read_bytes()), "slug": "again"}
    assert other.post("/replicate", form=form, status=201)["state"] == "draft"
    assert other.get("/studies/again/draft")["outputs"] == 8
    other.post("/replicate", form={"bundle": SimpleUploadedFile("s.zip", b"junk")}, status=400)
    assert "bundle" in other.post("/replicate", {}, status=400)["fields"]


def test_a_bundle_that_holds_a_raters_name_comes_with_a_warning(api):
    _, raters = make_study(slug="s")
    api.patch("/studies/s/raters/r01", {"name": "Zoë Placeholder"})
    raters[0].rate(comment="Says Zoë Placeholder.")
    api.post("/studies/s/close")
    api.post("/studies/s/unblind", {"override": "A test."})
    reply = api.client.get("/api/v1/studies/s/bundle")
    assert reply.getvalue() and "name" in reply["Blindeval-Warning"]
