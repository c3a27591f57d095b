"""Every sort of outcome, from a study's simulated ratings to its results, exports, pages and bundle."""

import io
import json
import re
from statistics import fmean

import pytest
from click.testing import CliRunner
from django.utils.html import strip_tags

from evalsite.cli import main
from evaluations.analysis.exports import export_blocks
from evaluations.analysis.results import results_json
from runs.judging.people import against_people
from runs.judging.results import summary
from runs.publishing.bundles.replicating import replicate
from tests import outcome_studies
from tests.browsing import assert_accessible, sign_in
from tests.bundling import bundled, failures, packed, unpacked
from tests.judging import judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401
from tests.outcome_studies import (
    OF_EACH,
    POINTS,
    answers,
    of_output,
    outcome_draft,
    rated,
    rated_study,
    text_of,
    unblinded,
)

THREE = ("old", "mid", "new")


def mean(value, quality, cases=range(12)):
    return fmean(
        value(of_output(text_of(case, quality), rater)) for case in cases for rater in ("r01", "r02")
    )


def criteria(answer):
    return sum(POINTS[key] for key, met in answer["criteria"].items() if met) / 8


def read_back(study, name, tmp_path, *words):
    (tmp_path / name).write_bytes(b"".join(export_blocks(study, name)))
    done = CliRunner().invoke(main, [*words, str(tmp_path / name), "--json"])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)["dimensions"]


def assert_exports_need_no_telling(study, tmp_path, *names):
    results = results_json(study)
    agreement = results["agreement"]["dimensions"]
    for name in names:
        voted = name == "preferences.csv"
        keys = {key for key, outcome in study.rubric.outcomes.items() if outcome.comparative == voted}
        compared, agreed = (read_back(study, name, tmp_path, command) for command in ("compare", "agreement"))
        assert compared.keys() == agreed.keys() == keys
        for key in keys:
            assert (agreed[key]["level"], agreed[key]["alpha"]) == (
                agreement[key]["level"],
                pytest.approx(agreement[key]["alpha"]),
            )
            own, theirs = results["dimensions"][key], compared[key]
            for field in ("better", "share", "not_applicable", "ranking"):
                assert theirs.get(field) == own.get(field), (name, key, field)
            for system, figures in own["systems"].items():
                assert theirs["systems"][system] == pytest.approx(figures)
            for one, other in zip(own["pairs"], theirs["pairs"], strict=True):
                assert (other["difference"], other["wins"]) == (pytest.approx(one["difference"]), one["wins"])


def shown(client, study, page):
    """Its text, with a line for each row of a table."""
    response = client.get(f"/studies/{study.slug}/{page}")
    assert response.status_code == 200
    html = (
        re.sub(r"<svg.*?</svg>", "", " ".join(response.text.split()))
        .replace("<", " <")
        .replace("<tr", "\n<tr")
    )
    return re.sub(" +", " ", strip_tags(html))


@pytest.mark.slow
def test_each_outcome_is_compared_in_its_own_terms(coordinator, tmp_path):
    study = rated_study(OF_EACH, primary="invented")
    assert read_back(study, "ratings.csv", tmp_path, "agreement")["errors"]["level"] == "interval"
    results = results_json(unblinded(study))
    dimensions = results["dimensions"]
    assert results["headline"].startswith(
        "new scored lower than old on Invented claims (lower is better), by"
    )
    winners = {key: dimensions[key]["pairs"][0]["winner"] for key in ("invented", "cost", "quality.n/a")}
    assert winners == {"invented": "new", "cost": "old", "quality.n/a": None}

    supported = mean(lambda answer: answer["verdict"] == "supported", 1)
    assert dimensions["verdict.supported"]["systems"]["new"]["mean"] == pytest.approx(supported)
    assert [dimensions[f"verdict.{key}"]["better"] for key in ("unsupported", "supported")] == [
        "lower",
        "higher",
    ]

    quality = dimensions["quality"]
    assert quality["not_applicable"] == {"old": 0.5, "new": 0}
    assert quality["systems"]["old"]["mean"] == pytest.approx(
        mean(lambda a: a["quality"], 0, range(0, 12, 2))
    )
    assert quality["pairs"][0]["cases"] == 6

    assert mean(criteria, 0) < 0 == dimensions["criteria"]["systems"]["old"]["mean"]
    assert dimensions["criteria"]["pairs"][0]["difference"] == pytest.approx(
        mean(criteria, 0) - mean(criteria, 1)
    )
    agreement = results["agreement"]["dimensions"]
    assert {key for key in agreement if "second" in agreement[key]} == {
        "verdict",
        "style.formal",
        "errors",
        "criteria",
    }
    assert agreement["style.formal"]["second"]["alpha"] == pytest.approx(agreement["style.formal"]["alpha"])

    assert_exports_need_no_telling(study, tmp_path, "ratings.csv", "scores.csv")
    for page in ("results", "report/document"):
        text = shown(coordinator, study, page)
        assert re.search(r"Invented claims lower is better [\d. ]+ −[\d.]+ −[\d.]+ to −[\d.]+ Better", text)
        assert "Not applicable 50% 0% −50 pp" in text and "A mean below 0% is shown as 0%" in text
        assert re.search(r"\n new winner ", text) and "old winner" not in text
        assert not re.search(r"(Formal|Casual) .*(Better|Worse)", text)
    assert "Agreement on which words are marked" in shown(coordinator, study, "agreement")

    files = unpacked(bundle := bundled(study))
    assert not failures(bundle)
    for place, claim in (
        (dimensions["invented"], {"better": "higher"}),
        (agreement["errors"]["second"], {"alpha": 0.5}),
    ):
        true = dict(place)
        place |= claim
        published = json.loads(files["results.json"]) | {
            name: results[name] for name in ("dimensions", "agreement")
        }
        assert next(iter(claim)) in str(
            failures(packed(files | {"results.json": json.dumps(published).encode()}))
        )
        place |= true


def test_a_replication_keeps_the_direction_and_has_no_finding_where_nothing_can_win(by):
    keys = ("invented", "quality")
    original = bundled(unblinded(rated_study(keys, cases=8)))
    again = replicate(io.BytesIO(original), "study.zip", by=by, slug="again").study
    findings = results_json(unblinded(rated(again, keys)))["replication"]["findings"]
    assert {each["dimension"] for each in findings} == {"invented", "quality", "cost"}
    assert (findings[0]["status"], findings[0]["replication"]["winner"]) == ("held", "new")


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("invented", ["has no top to go by", "Lower is better"]),
        ("style", ["percentage points", "spread of 0.5 "]),
    ],
)
def test_the_plan_speaks_in_the_outcomes_terms(coordinator, key, words):
    text = shown(coordinator, outcome_draft((key,), cases=40), "setup")
    assert all(each in text for each in words)


def test_a_clear_gap_in_what_does_not_apply_is_warned_of(coordinator):
    study = unblinded(rated_study(("quality",), THREE))
    assert "50% for old, 0% for mid and 0% for new" in results_json(study)["dimensions"]["quality"]["warning"]
    assert "Quality: Raters answered “not applicable” clearly more often" in shown(
        coordinator, study, "results"
    )
    few = unblinded(rated_study(("quality",), cases=4, slug="few"))
    assert "warning" not in results_json(few)["dimensions"]["quality"]


@pytest.mark.parametrize(
    ("inapplicable", "choices"), [("0", {"baseline": "old"}), ("0", {"baseline": "new"}), ("01", {})]
)
def test_results_open_where_a_system_has_no_value_at_all(coordinator, monkeypatch, inapplicable, choices):
    def never(text, rater):
        return of_output(text, rater) | {"quality": "n/a" if text[-1] in inapplicable else 50}

    monkeypatch.setattr(outcome_studies, "of_output", never)
    study = unblinded(rated_study(("quality", "invented"), cases=3, **choices))
    results = results_json(study)
    assert "old" not in results["dimensions"]["quality"]["systems"]
    assert results["dimensions"]["quality"]["not_applicable"]["old"] == 1
    assert "compare" in results["headline"]
    assert re.search("Not applicable (0% )?100%", shown(coordinator, study, "results"))
    for page in ("agreement", "cases"):
        shown(coordinator, study, page)
    assert not failures(bundled(study))


@pytest.mark.slow
def test_grades_and_votes_for_the_worse_output_go_to_the_exports(coordinator, tmp_path):
    study = rated_study(("wordier", "winner"))
    blind = read_back(study, "preferences.csv", tmp_path, "agreement")["winner"]
    results = results_json(unblinded(study))
    assert blind["alpha"] == pytest.approx(results["agreement"]["dimensions"]["winner"]["alpha"])
    assert results["headline"].startswith(
        "Raters picked new less often than old on Wordier (lower is better)"
    )
    assert [results["dimensions"][key]["ranking"][0]["system"] for key in ("wordier", "winner")] == [
        "new",
        "new",
    ]
    assert_exports_need_no_telling(study, tmp_path, "preferences.csv")
    text = shown(coordinator, study, "results")
    # The ranking of two systems would only repeat the headline.
    assert "the mean grade" in text and "Strength" not in text


def test_a_ranking_and_scores_share_one_result_and_one_judge(page, tmp_path, model):  # noqa: F811
    keys = ("order", "invented", "criteria")
    study = rated_study(keys, THREE, cases=8, design="side_by_side")

    def like_a_rater(body):
        texts = outputs_in(body)
        return says(answers(keys[1:] if len(texts) == 1 else keys[:1], texts, "judge"))

    model.answer = like_a_rater
    judging = judged(make_judge(study.rubric), study)
    unblinded(study)
    means = summary(judging)
    assert (means["lower_is_better"], means["systems"]["old"]["criteria"]) == (["invented"], 0)
    checked = against_people(study, judging).dimensions
    assert {key: each.winners.people for key, each in checked.items()} == dict.fromkeys(keys, "new")
    assert all(each.winners.judge == "new" and not each.out_of_range for each in checked.values())
    assert_exports_need_no_telling(study, tmp_path, "preferences.csv", "ratings.csv")
    ranks = read_back(study, "rankings.csv", tmp_path, "compare", "--baseline", "old")["order"]
    assert [pair["winner"] for pair in ranks["pairs"] if pair["b"] == "new"] == ["new"]
    assert not failures(bundled(study))

    sign_in(page)
    page.goto(f"/studies/{study.slug}/results")
    # The lower count is drawn on the side marked "better".
    dot = page.get_by_role("row", name="Invented claims").first.locator("circle")
    assert float(dot.get_attribute("cx").rstrip("%")) > 50
    assert_accessible(page)


def test_a_row_says_why_it_has_no_verdict(coordinator, monkeypatch):
    def asked(text, rater):
        if text[-1] == "0":
            return {"verdict": "partly", "faults": ["omission"], "style": "casual"}
        if int(text.split()[1]) < 3:
            return {"verdict": "partly", "faults": [], "style": "formal"}
        return {"verdict": "supported", "style": "formal"}

    monkeypatch.setattr(outcome_studies, "of_output", asked)
    text = shown(coordinator, unblinded(rated_study(("verdict", "faults", "style"))), "results")
    assert "Faults lower is better if asked" in text
    assert re.search("Omission 100% 0% .* Not clear only 3 cases", text)
    assert re.search("Tone 0% 0% .* All tied", text)
    assert "clearly different on “Style”." in text


def test_a_ranking_beside_scores_is_given_in_shares_of_the_votes(coordinator, monkeypatch):
    def newest_first(texts, rater):
        return {"order": {place: 2 - int(text[-1]) for place, text in zip("ab", texts, strict=True)}}

    monkeypatch.setattr(outcome_studies, "of_set", newest_first)
    study = unblinded(rated_study(("invented", "order"), cases=6))
    assert "Order 0% 100% +1.00" in shown(coordinator, study, "results")
