"""A finished study from ratings that were given elsewhere, on every surface."""

import csv
import io
import json
from random import Random

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from evaluations.accounts import owner
from evaluations.analysis.closing import close
from evaluations.analysis.exports import export_blocks, exports
from evaluations.analysis.results import results_json
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.sheet import Sheet
from evaluations.core.rubrics.subject import Subject
from evaluations.core.rubrics.writing import as_yaml
from evaluations.models import Person, Study
from evaluations.steps.attachments import OnDisk
from evaluations.steps.base import perform
from runs.models import Exposure, Run
from runs.steps.imports import ImportFromFile
from runs.studies.drafts import clone, delete
from runs.studies.launch import launch
from runs.studies.unblinding import unblind
from tests.api_client import api  # noqa: F401
from tests.blinding.walking import url_table
from tests.browsing import assert_accessible, sign_in
from tests.builders import finished_study, make_study, work_here
from tests.judging import judged, make_judge, outputs_in, says
from tests.media_studies import picture
from tests.mock_model import model  # noqa: F401
from tests.public_data import data_set, expected
from tests.rated_files import ERRORS, QUALTRICS, QUESTIONS, starred, table, text

SAID = "no proof"


def write(folder, *sources, **keys):
    for source in sources:
        (folder / source.name).write_bytes(source.data)
    (folder / "study.yaml").write_text(yaml.safe_dump({"slug": "brought", **keys}))
    return folder / "study.yaml"


def imported(folder, *ratings, beside=(), by=None, **keys):
    files = OnDisk(write(folder, *ratings, *beside, **keys), ratings=[folder / each.name for each in ratings])
    made = perform(ImportFromFile(files=files), by=by or owner())
    return Study.objects.get(slug=made.slug), made.model_dump()


def means(results, key):
    return {name: own["mean"] for name, own in results["dimensions"][key]["systems"].items()}


def exported(study, name):
    return Source(name, b"".join(export_blocks(study, name)))


def test_the_command_gives_the_figures_of_mqm_rows(installation, tmp_path):
    file = write(tmp_path, ERRORS, baseline="A", raters=3)
    done = installation.run("study", "import", file, "--ratings", tmp_path / ERRORS.name, "--json")
    results = json.loads(done.stdout)
    assert means(results, "errors") == pytest.approx({"A": (3.05 + 12.5) / 2, "B": 0.25})
    assert results["rated_elsewhere"] and SAID in results["caveats"][0]
    assert "not used, since the ratings are given already: raters" in done.stderr
    assert SAID in installation.run("study", "status", "brought").stderr
    assert (
        SAID in installation.run("study", "bundle", "brought", "--out", tmp_path / "b.zip", status=2).stderr
    )
    assert installation.json("study", "list")["studies"][0]["rated_elsewhere"] is True


EACH = [
    {"key": "depth", "kind": "count", "question": "How many?", "bands": {0: 0, 2: 1, 4: 3}},
    {"key": "checks", "kind": "checklist", "items": [{"key": "cited", "question": "Cited?"}]},
    {"key": "use", "kind": "scale", "min": 1, "max": 5, "not_applicable": True},
    {"key": "slips", "kind": "slider", "better": "lower"},
    {
        "key": "verdict",
        "kind": "choice",
        "options": [{"key": "yes", "points": 1}, {"key": "no", "points": 0}],
    },
    {
        "key": "faults",
        "kind": "choice",
        "multiple": True,
        "options": ["tone", "fact"],
        "show_if": {"verdict": ["no"]},
    },
    {"key": "fix", "kind": "text", "optional": True},
    {"key": "errors", "kind": "spans", "categories": ["a/b", "c"], "severities": {"minor": 1, "major": 5}},
    {"key": "own", "kind": "checklist", "items_from": "criteria", "not_applicable": True},
    {"key": "minutes", "kind": "measure"},
]
PREFERENCES = [
    {"key": "winner", "kind": "preference", "question": "Better?", "steps": 7},
    {"key": "ruder", "kind": "preference", "question": "Ruder?", "better": "lower"},
]
ORDER = {"key": "order", "kind": "ranking", "question": "Rank them.", "ties": True}
CRITERIA = {"criteria": "Is right (2 points)\nIs short"}


@pytest.mark.parametrize(
    ("design", "dimensions"), [("rubric", EACH), ("pairwise", PREFERENCES), ("side_by_side", [ORDER, *EACH])]
)
@pytest.mark.slow
def test_a_studys_own_exports_import_to_the_same_figures(by, coordinator, tmp_path, design, dimensions):
    rubric, chance = Rubric.model_validate({"name": "all", "dimensions": dimensions}), Random(1)
    study, raters = make_study(
        rubric=rubric,
        design=design,
        systems=("old", "new", "third"),
        ratings_per_output=2,
        columns=lambda n: CRITERIA,
    )
    for rater in raters:
        rater.rate(judge=lambda texts: Sheet(rubric, Subject(tuple(texts), CRITERIA)).sample(chance))
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    listings = ("ratings.csv", "preferences.csv", "rankings.csv", "spans.csv", "criteria.csv")
    beside = [
        exported(study, "cases.csv"),
        exported(study, "outputs.csv"),
        text("rubric.yaml", as_yaml(rubric)),
    ]
    ratings = [exported(study, name) for name in listings if name in exports(study)]
    copy, results = imported(
        tmp_path, *ratings, beside=beside, cases="cases.csv", outputs="outputs.csv", rubric="rubric.yaml"
    )

    original = results_json(study)
    assert copy.design == design and results["dimensions"].keys() == original["dimensions"].keys()
    for key, figures in original["agreement"]["dimensions"].items():
        assert means(results, key) == pytest.approx(means(original, key)), key
        assert results["agreement"]["dimensions"][key]["alpha"] == pytest.approx(figures["alpha"]), key
    for page in ("results", "cases", "slices", "raters", "agreement", "judge", "report", "report/document"):
        assert SAID in coordinator.get(f"/studies/brought/{page}").text, page
    assert SAID in coordinator.get(f"/studies/brought/cases/{copy.cases.first().key}", follow=True).text


def test_every_surface_says_that_it_was_rated_elsewhere(api, coordinator, client):  # noqa: F811
    tasks = json.loads(starred().data)
    made = api.post(
        "/import", {"slug": "stars", "ratings": tasks, "baseline": "old", "margin": 0.5}, status=201
    )
    assert means(made, "stars") == pytest.approx({"old": 14 / 6, "new": 24 / 6})
    assert made["dimensions"]["stars"]["pairs"][0]["margin"] and made["randomisation"] == {}
    study = Study.objects.get(slug="stars")
    slices = api.get("/studies/stars/results?by=domain")["by"]["domain"]
    assert {name: own["pairs"][0]["difference"] for name, own in slices.items()} == {"a": 2.5, "b": 1.25}

    status = api.get("/studies/stars/status")
    assert (status["rated_elsewhere"], status["commitment"], status["receipt"], status["ratings"]) == (
        True,
        None,
        None,
        12,
    )
    assert (
        api.all("/studies")[0]["rated_elsewhere"] and SAID in api.get("/studies/stars/results")["caveats"][0]
    )
    assert SAID in api.client.get("/api/v1/studies/stars/cases")["Blindeval-Rated-Elsewhere"]
    for refused in ("bundle", "registration"):
        assert SAID in api.get(f"/studies/stars/{refused}", status=409)["detail"]
        assert SAID in coordinator.get(f"/studies/stars/report/{refused}", follow=True).text
    report = api.get("/studies/stars/report")
    assert report["verdicts"]["blind_evaluation"] == "insufficient" and "rated_elsewhere" in str(
        report["gaps"]
    )
    document = api.get("/studies/stars/report/document").decode()
    assert not any(claim in document for claim in ("do not know whose", "opaque ids", "blindeval verify"))
    for name in exports(study):
        rows = list(csv.DictReader(io.StringIO(exported(study, name).data.decode("utf-8-sig"))))
        assert {row["rated_elsewhere"] for row in rows} == {"true"}, name
    for page in (
        "/",
        "/studies/stars",
        "/studies/stars/log",
        "/studies/stars/manage",
        "/studies/stars/export",
    ):
        assert SAID in coordinator.get(page, follow=True).text, page
    link = api.post("/studies/stars/share")["url"]
    client.logout()
    assert SAID in client.get(link).text and SAID in client.get(f"{link}/cases").text


@pytest.mark.slow
def test_no_route_of_a_study_fails_on_one_of_a_single_system_with_no_texts(api, coordinator, tmp_path):  # noqa: F811
    imported(tmp_path, QUALTRICS)
    for route in (route for route in url_table() if [*route.pattern.converters] == ["slug"]):
        address = reverse(route.name, args=["brought"])
        client, body = (
            (api.client, {"content_type": "application/json"}) if "api-" in route.name else (coordinator, {})
        )
        assert client.get(address).status_code < 500 and client.post(address, {}, **body).status_code < 500, (
            address
        )
    assert Study.objects.get(slug="brought").rated_elsewhere


@pytest.mark.slow
def test_it_can_be_judged_cloned_and_deleted(transactional_db, api, model, tmp_path):  # noqa: F811
    study, _ = imported(tmp_path, starred())
    model.answer = lambda body: says({"stars": 4 if "new" in outputs_in(body)[0] else 2})
    judged(make_judge(study.rubric), study)
    assert "critic" in str(api.get("/studies/brought/judges"))
    copy = clone(study, by=owner())
    assert launch(copy, by=owner()) and not copy.rated_elsewhere
    delete(copy)
    delete(study)
    assert not Run.objects.exists()


def test_a_simulated_studys_export_needs_no_rubric_and_stays_simulated(by, tmp_path):
    study = finished_study(simulated=True)
    copy, results = imported(tmp_path, exported(study, "ratings.csv"))
    assert copy.simulated and means(results, "total_rated") == means(results_json(study), "total")
    with pytest.raises(Refused, match="holds points"):
        imported(tmp_path, exported(study, "scores.csv"), slug="other", rubric={"gallery": "helpfulness"})


def test_a_judge_is_refused_where_there_are_no_texts(transactional_db, model, tmp_path):  # noqa: F811
    study, _ = imported(tmp_path, QUALTRICS)
    with pytest.raises(Refused, match="nothing to read"):
        judged(make_judge(study.rubric), study)


def test_pictures_and_panes_come_with_their_ratings(coordinator, store, tmp_path):
    rows = [["c", "Draw.", "A brief", system, f"{system}.png", "r", n] for n, system in enumerate("xy")]
    sheet = table("r.csv", ["case_id", "prompt", "brief", "system", "output", "rater", "light"], *rows)
    pictures = [Source(f"{system}.png", picture(1, n)) for n, system in enumerate("xy")]
    study, _ = imported(tmp_path, sheet, beside=pictures, media=["output"], show=["brief"])
    page = coordinator.get(f"/studies/brought/cases/{study.cases.get().key}", follow=True).text
    assert study.media.count() == page.count("<img") == 2 and "A brief" in page


@pytest.mark.parametrize("rated", [True, False])
def test_an_import_is_an_exposure_in_a_blind_study_of_its_texts(by, tmp_path, rated):
    blind, _ = make_study(text=lambda case, system: f"The {('old', 'new')[system]} answer {case}")
    stranger = Person.objects.create(username="stranger")
    outputs = text(
        "o.csv", "case_id,prompt,system,output", "a,Question 1?,x,The old answer 1", "b,Else?,x,Other"
    )
    ratings = text("r.csv", "case_id,system,rater,q", f"{'a' if rated else 'b'},x,r,1")
    _, made = imported(tmp_path, ratings, beside=[outputs], outputs="o.csv", by=stranger)
    logged = set(blind.events.values_list("kind", flat=True))
    assert "exposed_outside" in logged and ("unblinded_elsewhere" in logged) == rated
    assert blind.slug not in str(made)


@pytest.mark.slow
def test_its_reply_does_not_depend_on_a_blind_study_and_a_refusal_leaves_nothing(api, tmp_path):  # noqa: F811
    def sent(status=201, **keys):
        return api.post(
            "/import", {"slug": "s", "seed": 1, "ratings": json.loads(starred().data)} | keys, status=status
        )

    alone = sent()
    delete(Study.objects.get(slug="s"))
    blind, _ = make_study(text=lambda case, system: f"The {('old', 'new')[system]} answer {case}")
    before = blind.events.count(), Run.objects.count(), Exposure.objects.count()
    assert "not one of the systems" in sent(400, baseline="nobody")["detail"]
    assert '"runs" does not go with' in sent(400, runs=[Run.objects.get().key])["detail"]
    assert '"stopping" does not go with' in sent(400, stopping="early")["detail"]
    assert (blind.events.count(), Run.objects.count(), Exposure.objects.count()) == before
    assert sent() == alone


def test_a_large_import_goes_to_a_worker(coordinator, settings):
    settings.LARGE_STUDY = 1
    form = {"title": "Large", "ratings": SimpleUploadedFile(ERRORS.name, ERRORS.data)}
    job = coordinator.post("/import", form)["Location"]
    assert not Study.objects.exists()
    work_here()
    assert coordinator.get(job)["Location"] == "/studies/large"


def on_the_page(page, title, source):
    page.goto("/")
    page.get_by_role("link", name="Import ratings").click()
    expect(page.locator(".top [aria-current]")).to_have_text(["Studies"])
    page.get_by_label("Title").fill(title)
    page.get_by_label("Ratings", exact=True).set_input_files(
        {"name": source.name, "mimeType": "text/plain", "buffer": source.data}
    )
    expect(page.locator("[data-readable]")).to_be_visible()


def finish(page):
    page.get_by_role("button", name="Import the ratings").click()
    page.wait_for_url("**/results")
    expect(page.get_by_text("These ratings were given elsewhere")).to_be_visible()


def mean_of(page, system):
    return (
        page.get_by_role("row")
        .filter(has=page.get_by_role("rowheader", name=system))
        .first.get_by_role("cell")
        .first
    )


def test_a_survey_is_imported_on_the_page_with_no_study_file(page):
    sign_in(page)
    on_the_page(page, "Survey", QUALTRICS)
    for column, names in QUESTIONS.items():
        for part, name in zip(("Case", "System"), names, strict=True):
            page.get_by_label(f"{part} of {column}").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("[data-readable]")).to_contain_text("7 ratings by 2 raters, of 2 cases and 2 systems")
    page.get_by_label("Baseline").select_option("old")
    assert_accessible(page)
    finish(page)
    expect(mean_of(page, "old")).to_have_text("2.00")
    expect(mean_of(page, "new")).to_have_text("4.50")
    assert_accessible(page)


def test_the_public_files_import_on_the_page_to_their_own_figures(page):
    rows, export = data_set("mqm") / "original.tsv", data_set("raw") / "label_studio_export.json"
    sign_in(page)
    on_the_page(page, "MQM", Source.from_path(rows))
    expect(page.locator("[data-readable]")).to_contain_text(
        "480 ratings by 10 raters, of 40 cases and 4 systems"
    )
    finish(page)
    published = expected("mqm")["published"]["mean_penalty"]
    assert means(results_json(Study.objects.get(slug="mqm")), "errors") == pytest.approx(published)
    expect(mean_of(page, "NLLB_MBR_BLEU")).to_have_text("6.46")

    on_the_page(page, "Label Studio", Source.from_path(export))
    expect(page.locator("[data-readable]")).to_contain_text("1 rating by 1 rater, of 1 case")
    finish(page)
    expect(mean_of(page, "one system")).to_have_text("100%")
