"""The same figures on a page, in the status and in an export."""

import json

import pytest

from evaluations.analysis.closing import close
from evaluations.analysis.exports import exports
from evaluations.analysis.results import results_json
from evaluations.core.reading.source import Source
from evaluations.core.records import OutputRow
from evaluations.core.results.of_tables import table_agreement, table_comparison
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.tables.judgements import read_judgements
from evaluations.protocol.amendments import reassign
from runs.studies.unblinding import unblind
from tests.builders import PAIRWISE, RUBRIC, answers, by_quality, finished_study, make_study, status
from tests.exported import exported, rows

SCALE = Rubric.model_validate(
    {"name": "one", "dimensions": [{"key": "q", "kind": "scale", "min": 0, "max": 5}]}
)
VECTOR = [case.split() for case in ["002 444", "222 545", "424 555", "022 244", "445 442", "000 544"]]


def table(study, name):
    return read_judgements(Source(name, exported(study, name)))


def test_the_worked_example_comes_out_alike_everywhere(by, coordinator):
    study, raters = make_study(
        cases=6, systems="ab", rubric=SCALE, baseline="a", text=lambda c, s: VECTOR[c - 1][s]
    )
    for number, rater in enumerate(raters):
        rater.rate(judge=lambda texts, number=number: {"q": int(texts[0][number])})
    alpha = pytest.approx([0.77008, 0.54381, 0.89198], abs=1e-5)
    in_status, in_file = status(study)["agreement"]["dimensions"]["total"], rows(study, "agreement.csv")[0]
    from_export = table_agreement(table(study, "ratings.csv"))["total"].as_json()
    for found in (in_status, in_file, from_export):
        assert [float(found[name]) for name in ("alpha", "low", "high")] == alpha
    assert "0.54 to 0.89" in coordinator.get(f"/studies/{study.slug}/agreement").text
    close(study, by=by)
    unblind(study, by=by)
    difference = pytest.approx([2.16667, 0.25386, 4.07947, 0.03333, 1.18872, 5, 0, 1], abs=1e-5)
    from_export = table_comparison(table(study, "ratings.csv"), primary="total").as_json()
    for found in (
        *(c["dimensions"]["total"]["pairs"][0] for c in (results_json(study), from_export)),
        rows(study, "comparison.csv")[0],
    ):
        names = ("difference", "low", "high", "p", "effect_size", "wins", "ties", "losses")
        assert [float(found[name]) for name in names] == difference
    assert "0.25 to 4.08" in coordinator.get(f"/studies/{study.slug}/results").text


@pytest.mark.parametrize(
    ("rubric", "name", "primary"), [(RUBRIC, "ratings.csv", "total"), (PAIRWISE, "preferences.csv", "winner")]
)
def test_an_export_with_flags_and_replaced_ratings_gives_the_studys_figures(by, rubric, name, primary):
    study, (quitter, flagger, *others) = make_study(
        cases=7, systems="xyz", rubric=rubric, ratings_per_output=4, baseline="y"
    )
    quitter.rate(9)
    reassign(study, quitter.name, by=by)
    flagger.put(flagger.next().json()["assignment"], flag="Garbled")
    flagger.rate(judge=lambda texts: {"winner": "a"} if texts[1:] else answers(depth=len(texts[0]) % 7))
    for rater in others:
        rater.rate()
    own = status(study)["agreement"]["dimensions"]

    def assert_same_agreement():
        for key, found in table_agreement(table(study, name)).items():
            assert [found.alpha, found.low, found.ratings] == pytest.approx(
                [own[key][n] for n in ("alpha", "low", "ratings")]
            )

    assert_same_agreement()
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    assert_same_agreement()
    compared = table_comparison(table(study, name), baseline="y", primary=primary).as_json()["dimensions"]
    results = results_json(study)["dimensions"]
    for key, found in compared.items():
        for part in ("pairs", "ranking")[: 1 + rubric.pairwise]:
            for ours, theirs in zip(results[key][part], found[part], strict=True):
                assert ours | {"ahead_of": 0} == pytest.approx(theirs | {"ahead_of": 0})
    assert "replaced" in {row["excluded"] for row in rows(study, name)}


@pytest.mark.parametrize(
    ("raters_at_work", "judge", "reason"),
    [(3, lambda texts: answers(), "variation"), (1, by_quality, "one rater"), (0, None, "no ratings")],
)
def test_agreement_is_undefined_with_the_reason_and_every_page_still_opens(
    by, coordinator, raters_at_work, judge, reason
):
    study, raters = make_study()
    for rater in raters[:raters_at_work]:
        rater.rate(judge=judge)
    total = status(study)["agreement"]["dimensions"]["total"]
    assert (total["alpha"], total["verdict"], reason in total["note"]) == (None, "undefined", True)
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    json.dumps(results_json(study), allow_nan=False)
    case = study.cases.first().key
    for page in (
        "",
        "/agreement",
        "/raters",
        "/results",
        "/cases",
        f"/cases/{case}",
        *(f"/export/{n}" for n in exports(study)),
    ):
        response = coordinator.get(f"/studies/{study.slug}{page}")
        assert response.status_code == 200 and b"nan" not in response.getvalue().lower().replace(
            b"provenance", b""
        )


def test_zero_no_and_no_answer_stay_three_things(by):
    study, (rater, *_) = make_study(cases=1)
    rater.rate(1, judge=lambda texts: answers(depth=0, cited=False))
    rater.put(rater.next().json()["assignment"], flag="Empty")
    long = {row["dimension"]: (row["value"], row["answer"]) for row in rows(study, "ratings.csv")}
    assert (long["depth"], long["evidence.cited"], len(rows(study, "ratings.csv"))) == (
        ("0", "0"),
        ("0", "no"),
        6,
    )
    assert status(study)["agreement"]["dimensions"]["depth"]["ratings"] == 1
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    assert sorted((row["depth"], row["flag"]) for row in rows(study, "scores.csv")) == [
        ("", "Empty"),
        ("0", ""),
    ]


def test_a_blind_export_has_no_system_case_comment_or_time(by):
    study, (rater, *_) = make_study()
    rater.rate(comment="Remarkable", seconds=4321)
    for name in ("ratings.csv", "scores.csv"):
        assert not {"system", "trial", "comment", "seconds"} & set(rows(study, name)[0])
        assert not any(
            word in exported(study, name) for word in (b"TC-00", b"Remarkable", b"4321.0", b"Answer")
        )
    assert not {"outputs.csv", "cases.csv", "comparison.csv"} & set(exports(study))


def test_a_blind_preferences_export_does_not_show_which_item_is_in_every_pair(by):
    study, (rater, *_) = make_study(rubric=PAIRWISE, systems="wxyz", baseline="w", pairs="baseline")
    rater.rate()
    ids = [row[side] for row in rows(study, "preferences.csv") for side in ("item_a", "item_b")]
    assert len(ids) == len(set(ids)) == 24


def test_a_formula_in_a_comment_or_a_name_is_text_in_the_export(by):
    study, (rater, *_) = make_study(cases=1, systems=("=cmd", "-café"))
    rater.rate(comment="@SUM(A1)")
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    found = {(row["system"], row["comment"]) for row in rows(study, "scores.csv")}
    assert found == {("'=cmd", "'@SUM(A1)"), ("'-café", "'@SUM(A1)")}
    assert {score.system for score in table(study, "ratings.csv").scores} == {"=cmd", "-café"}


def test_results_hold_the_measures_the_domains_and_the_randomisation(by):
    found = results_json(finished_study(baseline="old"))
    assert found["dimensions"]["minutes"]["pairs"][0]["difference"] == pytest.approx(1.5)
    assert found["dimensions"]["minutes"]["systems"]["old"]["mean"] == pytest.approx(2.5)
    assert {domain: means["new"]["cases"] for domain, means in found["by_domain"].items()} == {
        "domain 0": 2,
        "domain 1": 2,
    }
    balance = found["randomisation"]
    assert [(b["shown"], b["first"]) for b in balance.values()] == [(12, 6), (12, 6)]
    assert balance["old"]["mean_position"] + balance["new"]["mean_position"] == pytest.approx(9)


def test_trials_are_averaged_within_a_case_and_their_spread_is_given(by):
    given = {"a": {1: "13", 2: "24"}, "b": {1: "44", 2: "55"}}
    outputs = [
        OutputRow(f"TC-00{case}", system, score, trial)
        for system, cases in given.items()
        for case, scores in cases.items()
        for trial, score in enumerate(scores, 1)
    ]
    study, raters = make_study(cases=2, rows=outputs, rubric=SCALE)
    for rater in raters:
        rater.rate(judge=lambda texts: {"q": int(texts[0])})
    close(study, by=by)
    unblind(study, by=by)
    found = results_json(study)
    assert found["dimensions"]["q"]["pairs"][0]["difference"] == 2
    assert found["trials"] == {
        "a": {"trials": 2, "mean": 2.5, "sd": pytest.approx(2**0.5)},
        "b": {"trials": 2, "mean": 4.5, "sd": 0},
    }


def test_a_pairwise_study_closed_before_its_systems_met_still_has_a_results_page(by, coordinator):
    study, (rater, *_) = make_study(rubric=PAIRWISE, systems="wxyz", cases=1)
    while (response := rater.next()).status_code == 200:
        qualities = {output["text"][-1] for output in response.json()["outputs"]}
        said = {"answers": {"winner": "a"}} if qualities in ({"0", "1"}, {"2", "3"}) else {"flag": "Skipped"}
        rater.put(response.json()["assignment"], **said)
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    assert "The systems cannot be compared" in coordinator.get(f"/studies/{study.slug}/results").text
