"""A margin and looks in whole studies: refusals, results, the gate, pages, exports and bundles. Ratings are simulated."""

import csv
import io

import pytest
from click.testing import CliRunner

from evalsite.cli import main
from evaluations.analysis.exports import export_blocks
from evaluations.analysis.results import results_json
from evaluations.core.errors import Refused
from evaluations.models import Study
from runs.publishing.bundles.replicating import replicate
from runs.studies.power import power
from runs.studies.review import Draft
from runs.studies.unblinding import unblind
from tests.api_client import Api
from tests.browsing import assert_accessible, sign_in
from tests.builders import finished_study, make_draft
from tests.bundling import bundled, edited, failures, packed, unpacked
from tests.outcome_studies import OF_EACH, outcome_draft, rated_study, unblinded
from tests.stopping import looked

pytestmark = pytest.mark.django_db
THREE = ("worst", "old", "new")
SMALL = {"cases": 25, "raters": 1, "ratings_per_output": 1, "baseline": "old"}


@pytest.mark.parametrize(
    ("keys", "choices", "cause"),
    [
        (
            ["invented"],
            {"stopping": "early"},
            'stopping: it needs a primary outcome with bounds.*"invented" has no top',
        ),
        (["errors"], {"margin": 1, "baseline": "old"}, "margin: it needs a primary outcome with bounds"),
        (["verdict"], {"margin": 0.3}, "margin: .* Name a baseline."),
        (["verdict"], {"margin": 2.5, "baseline": "old"}, 'the scale of "total", 0 to 2, or wider'),
        (["winner"], {"margin": 0.5, "baseline": "old"}, "a share of the votes, below 0.5"),
        (
            ["verdict"],
            {"stopping": "early", "adjudication": {"results": "adjudicated"}},
            "cannot use adjudicated",
        ),
    ],
)
def test_what_cannot_be_tested_is_refused_before_launch(keys, choices, cause):
    with pytest.raises(Refused, match=cause):
        outcome_draft(keys, cases=2, **choices)
    assert not Study.objects.exists()


def test_a_draft_too_small_for_its_margin_or_its_looks_is_told_so_before_the_launch(by, coordinator):
    rows = [{"prompt": f"Why {n}?", "old": f"So {n}.", "new": f"Thus {n}."} for n in range(20)]
    asked = {
        "design": "pairwise",
        "question": "Which?",
        "baseline": "old",
        "margin": 0.05,
        "stopping": "early",
    }
    notes = " ".join(Api(by).post("/studies", {"slug": "few", "outputs": rows, **asked}, status=201)["notes"])
    # (1/21 + (2.0930 + 0.8610) · √((19 · 0.64 + 20/21) / 420)) / 2 is 0.2848 of the votes.
    for said in ("The study has 20, which is too few", "widen the margin to 0.29.", "cannot stop early"):
        assert (
            said in notes
            and said in coordinator.get("/studies/few/setup").text.partition("Launching freezes")[0]
        )
    Api(by).patch("/studies/few/settings", {"margin": 0.29})
    assert "which is enough" in Api(by).get("/studies/few/plan")["sentences"][0]
    Api(by).post("/studies/few/launch")
    assert "no worse than the baseline, within 0.29?" in coordinator.get("/studies/few").text


def test_the_plan_says_how_many_cases_a_margin_takes_and_where_it_may_stop():
    draft = Draft(make_draft(cases=30, baseline="old", primary="depth", margin=0.3, stopping="early"))
    said = " ".join(power(draft, sd=1).sentences)
    assert "within the margin of 0.3 takes 135 cases. The study has 30, which is too few" in said
    assert "It may stop after 24 cases." in said


@pytest.mark.parametrize(
    ("keys", "choices", "margin", "last"),
    [
        (OF_EACH, {"primary": "criteria"}, 0.1, "Worse than the margin"),
        (
            ["style", "verdict"],
            {"primary": "style.formal", "design": "side_by_side"},
            0.1,
            "Too few cases to say",
        ),
        (["winner", "wordier"], {"primary": "wordier"}, 0.05, "Too few cases to say"),
        (["winner"], {}, None, "Worse"),
        (["order", "verdict"], {"primary": "order"}, None, "Worse"),
    ],
    ids=["criteria", "a share", "votes for the worse", "grades", "a ranking"],
)
@pytest.mark.slow
def test_every_kind_of_outcome_stops_and_its_page_and_bundle_agree(
    coordinator, by, keys, choices, margin, last
):
    study = rated_study(keys, THREE, **SMALL | {"cases": 40}, stopping="early", margin=margin, **choices)
    *_, (cases, decision) = looked(study)
    unblind(study, by=by, override="The ratings are simulated.")
    results = results_json(study)
    new, worst = results["dimensions"][results["primary"]]["pairs"]
    assert (decision, results["stopping"]["cases"], new["cases"]) == ("stop", cases, cases)
    assert (new["margin"] == "within") if margin else (new["winner"] == "new")
    assert (worst["difference"] > 0) == (results["primary"] == "wordier")
    page = coordinator.get(f"/studies/{study.slug}/results").text
    assert results["remarks"][0] in page
    assert f">{last}</span>" in page
    assert not failures(bundled(study))


def gate(study):
    ran = CliRunner().invoke(main, ["study", "results", study.slug, "--fail-if-worse"])
    return ran.exit_code, ran.stderr


@pytest.mark.slow
def test_a_studys_gate_follows_its_margin():
    def level(**choices):
        return finished_study(
            text=lambda case, system: f"Answer {case} {choices} {system}, of quality 1", **choices
        )

    few = {"cases": 4, "ratings_per_output": 1}
    assert gate(level(**few, baseline="old"))[0] == 0
    assert gate(finished_study(**few | {"cases": 7}, baseline="new"))[0] == 1
    status, said = gate(level(**few, baseline="old", margin=1))
    assert (status, "too few cases to say whether new is no more than 1 point worse" in said) == (1, True)
    assert gate(level(**few, baseline="old", margin=10.5)) == (0, "")
    assert gate(level(**few))[0] == 2


def test_the_page_warns_of_a_winner_that_one_bad_output_could_undo(coordinator):
    study = finished_study(cases=7, ratings_per_output=1)
    page = coordinator.get(f"/studies/{study.slug}/results").text
    assert "A rare very bad output could undo this. The lead of new over old" in page


def test_a_margin_is_exported_verified_and_replicated(by):
    study = unblinded(rated_study(["verdict"], **SMALL, margin=0.5))
    exported = list(
        csv.DictReader(io.StringIO(b"".join(export_blocks(study, "comparison.csv")).decode("utf-8-sig")))
    )
    assert [(row["margin"], row["p"]) for row in exported[:1]] == [("within", "")]
    files = unpacked(data := bundled(study))
    widened = edited(files, "plan.json", lambda plan: plan["options"].update(margin=1))
    assert "commitment" in failures(packed(widened))
    turned = edited(
        files, "results.json", lambda it: it["dimensions"]["total"]["pairs"][0].update(margin="worse")
    )
    assert list(failures(packed(turned))) == ["results"]
    again = replicate(io.BytesIO(data), "study.zip", by=by).study
    assert again.blind_settings.margin == 0.5


@pytest.mark.django_db(transaction=True)
def test_the_page_of_a_margin_is_accessible(live_server, settings, new_page, by):
    settings.PUBLIC_URL = live_server.url
    study = rated_study(["verdict"], THREE, **SMALL, margin=0.3, stopping="early")
    looked(study)
    unblind(study, by=by, override="The ratings are simulated.")
    sign_in(page := new_page())
    page.goto(f"{live_server.url}/studies/{study.slug}/results")
    assert page.locator("#margin .badge").all_inner_texts()[0] == "Within the margin"
    assert_accessible(page)
