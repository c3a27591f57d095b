"""A study's results with looks, a margin or a judge, from plain values and against worked examples."""

import json

import pytest
from scipy import stats

from evaluations.core.protocol.settings import BlindSettings
from evaluations.core.protocol.stopping import committed_order
from evaluations.core.records import JudgeValues, Score
from evaluations.core.results.computing import compute_results
from evaluations.core.results.evidence import Evidence, LooksTaken, Placements
from evaluations.core.results.gate import gate
from evaluations.core.results.looks import stops
from evaluations.core.results.ratings import Origin, Ratings, StandingRating, UnitFacts
from evaluations.core.results.results import Results
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.subject import Subject

AHEAD, LEVEL = [2, 1, 1, 0, -1], [1, 0, -1, 0]
ORDER = committed_order([f"c{number}" for number in range(100)], 3)
RUBRIC = Rubric.model_validate(
    {
        "name": "made-up",
        "dimensions": [
            {"key": "quality", "kind": "scale", "min": 0, "max": 4},
            {"key": "faults", "kind": "count", "question": "How many?", "better": "lower"},
        ],
    }
)


def ratings(cases, **patterns):
    """Each new system differs from "old" by its pattern, on both questions, in the first cases of a hundred."""
    systems = {"old": [0], **patterns}
    units = {
        f"{case} {system}": UnitFacts(case, "", (Origin(f"{case} {system}", system, 1, 5, {}),))
        for case in ORDER
        for system in systems
    }
    standing = [
        StandingRating(
            f"{case} {system}", "r01", dict.fromkeys(("quality", "faults"), 2 + gaps[place % len(gaps)])
        )
        for place, case in enumerate(ORDER[:cases])
        for system, gaps in systems.items()
    ]
    return Ratings(RUBRIC, units, standing)


def settings(**chosen):
    return BlindSettings(**{"raters": 1, "primary": "quality", "seed": 3, "stopping": "early"} | chosen)


def results(rated, looks=None, judged=None, **chosen):
    placed = Placements(("r01", place, unit, "0") for place, unit in enumerate(rated.units))
    computed = compute_results(Evidence(rated, settings(**chosen), "old", placed, looks=looks, judged=judged))
    return Results.loads(computed.dumps())


def figures(pair, *names):
    return pytest.approx(tuple(getattr(pair, name) for name in names), abs=1e-5)


def test_a_look_uses_its_own_cases_and_no_excluded_rating():
    rated = ratings(100, new=AHEAD)
    assert [stops(rated, settings(), "old", number) for number in (1, 2)] == [False, True]
    contrary = [each._replace(rater="r02", excluded="rater") for each in ratings(100, new=[-2]).standing]
    assert stops(Ratings(RUBRIC, rated.units, rated.standing + contrary), settings(), "old", 2)


def test_results_are_the_stopping_look_and_leave_out_the_overrun():
    stopped = results(ratings(43, new=AHEAD), LooksTaken(2, stopped=True))
    assert figures(stopped.main.pairs[0], "difference", "low", "high", "p", "p_adjusted", "cases") == (
        0.6,
        0.02602,
        1.13505,
        0.03446,
        0.03446,
        40,
    )
    assert stopped.as_json()["stopping"] == {
        "look": 2,
        "cases": 40,
        "reason": "winner",
        "planned_looks": 5,
        "planned_cases": 100,
        "ratings_planned": 200,
        "ratings_saved": 114,
        "ratings_unused": 6,
    }
    assert stopped.primary_agreement.units == 86
    assert (
        "after 40 of 100 cases (look 2 of 5), because the answer was clear. That saved 114"
        in stopped.remarks[0]
    )


def test_other_outcomes_get_the_same_look_with_holm_and_no_guard_where_they_have_no_top():
    stopped = results(ratings(40, new=AHEAD), LooksTaken(2, stopped=True))
    (total,), (faults,) = (stopped.dimensions[key].pairs for key in ("total", "faults"))
    reach = stats.t.ppf(stats.norm.cdf(2.714112), 39) * stats.sem(AHEAD * 8)
    assert (0.6 - reach, 0.6 + reach) == figures(faults, "low", "high")
    assert figures(total, "low", "p", "p_adjusted") == (0.02602, 0.03446, 0.03446)
    assert (faults.p_adjusted, faults.winner) == (pytest.approx(2 * faults.p), "old")


def test_two_comparisons_share_the_error_rate():
    rated = ratings(60, ahead=AHEAD, level=LEVEL)
    assert [stops(rated, settings(), "old", number) for number in (2, 3)] == [False, True]
    ahead, level = results(rated, LooksTaken(3, stopped=True)).main.pairs
    assert (ahead.winner, ahead.p_adjusted, level.winner, level.p_adjusted) == ("ahead", 2 * ahead.p, None, 1)


def test_a_futile_study_and_one_that_ran_to_its_end_say_so():
    futile = results(ratings(60, new=LEVEL), LooksTaken(3, stopped=True))
    assert figures(futile.main.pairs[0], "low", "high") == (-0.29478, 0.29478)
    assert "unlikely to find a clear difference" in futile.remarks[0]
    ended = results(ratings(100, new=[1, 1, 1, 0, 0, 0, 0, 0, -1, -1]), LooksTaken(5, stopped=True))
    assert figures(ended.main.pairs[0], "low", "high", "p") == (-0.05081, 0.25081, 0.20096)
    assert [each.comparison.stopping.reason for each in (futile, ended)] == ["futility", "end"]


def test_a_study_closed_by_hand_spends_the_rest_on_its_complete_cases():
    closed = results(ratings(57, new=AHEAD), LooksTaken(2, complete=ORDER[:50]))
    reach = stats.t.ppf(stats.norm.cdf(1.971134), 49) * stats.sem(AHEAD * 10)
    assert (0.6 - reach, 0.6 + reach, 50) == figures(closed.main.pairs[0], "low", "high", "cases")
    assert figures(closed.comparison.stopping, "look", "cases") == (3, 50)
    assert closed.comparison.stopping.reason == "by_hand"


def test_with_no_look_taken_the_figures_are_those_of_a_fixed_size():
    rated = ratings(20, new=AHEAD)
    closed, fixed = results(rated, LooksTaken(0, complete=ORDER[:15])), results(rated, stopping=None)
    assert closed.dimensions == fixed.dimensions
    assert fixed.main.pairs[0].p == pytest.approx(stats.ttest_1samp(AHEAD * 4, 0).pvalue)
    assert fixed.as_json()["warning"].startswith("A rare very bad output could undo this.")
    assert "warning" not in results(ratings(40, new=AHEAD), stopping=None).as_json()
    assert not {"stopping", "remarks"} & fixed.as_json().keys()


def test_a_verdict_that_changed_after_the_stop_is_given_both_ways():
    then = ratings(40, new=AHEAD)
    changed = results(ratings(40, new=LEVEL), LooksTaken(2, stopped=True, then=then))
    assert changed.headline.startswith("There is no clear difference")
    assert "At the stop it was: new scored higher than old" in changed.remarks[-1]
    assert changed.comparison.stopping.reason == "winner"
    assert not results(ratings(40, new=[2, 1]), LooksTaken(2, stopped=True, then=then)).alternatives


def test_a_lead_in_every_case_has_an_interval_at_an_early_look():
    stopped = results(ratings(20, new=[2]), LooksTaken(1, stopped=True))
    assert stopped.main.pairs[0].low < 2 < stopped.main.pairs[0].high
    assert "95% interval" in stopped.headline


def test_a_margin_with_looks_stops_once_the_system_is_within_it():
    rated = ratings(60, new=LEVEL)
    assert [stops(rated, settings(margin=0.5), "old", number) for number in (2, 3)] == [False, True]
    stopped = results(rated, LooksTaken(3, stopped=True), margin=0.5)
    assert (stopped.main.pairs[0].margin, stopped.comparison.stopping.reason) == ("within", "margin")
    assert gate(stopped.comparison, 0.5).passed


@pytest.mark.parametrize("unrated", ["old", "other", " "])
def test_a_system_that_was_not_compared_is_not_within_the_margin(unrated):
    rated = ratings(100, new=LEVEL, other=LEVEL)
    left = Ratings(RUBRIC, rated.units, [each for each in rated.standing if unrated not in each.unit])
    compared = results(left, stopping=None, margin=0.5)
    assert (compared.main.pairs[1].b, compared.main.pairs[1].margin) == ("other", "inconclusive")
    assert not gate(compared.comparison, 0.5).passed
    assert compared.as_json()["headline"]


def test_a_judges_values_add_the_assisted_estimate_beside_the_peoples_own():

    cases, gaps = [*ORDER, *map(str, range(20))], [2, 0, 1, 1, -1] * 6 + [1, 0] * 45
    rows = [
        Score(case, system, "", "", "quality", value)
        for case, gap in zip(cases, gaps, strict=True)
        for system, value in (("old", 2), ("new", 2 + gap))
    ]
    helped = results(ratings(30, new=AHEAD), judged=JudgeValues(cases, rows), stopping=None)
    (pair,) = helped.main.pairs
    assert figures(pair.assisted, "slope", "difference", "cases") == (0.80769, 0.53942, 120)
    assert pair.difference == pytest.approx(0.6)
    assert "by 0.54 points" in helped.headline
    assert "alone: new scored higher than old on Quality, by 0.60 points" in helped.remarks[0]


def test_negative_criteria_widen_what_one_case_can_do():
    rubric = Rubric.model_validate(
        {"name": "c", "dimensions": [{"key": "met", "kind": "checklist", "items_from": "criteria"}]}
    )
    cells = (
        json.dumps([{"question": f"{n}?", "points": n} for n in points])
        for points in ((5, 3, -4), (2, -3), (1,))
    )
    units = {cell: UnitFacts(cell, subject=Subject(columns={"criteria": cell})) for cell in cells}
    assert Ratings(rubric, units, []).widest("met") == 1 + 3 / 2
