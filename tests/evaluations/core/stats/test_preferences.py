from itertools import combinations

import choix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evaluations.core.errors import Refused
from evaluations.core.stats.headlines import ranking_headline
from evaluations.core.stats.preferences import (
    compare_preferences,
    longer_wins,
    position_bias,
    win_rates_by_group,
)
from tests.evaluations.core.stats.samples import plain, public_preferences, shuffled, swapped, vote
from tests.public_data import expected


def ranked(rows, **options):
    return compare_preferences(rows, **options).dimensions["winner"]


def choix_strengths(rows):
    names = sorted({name for row in rows for name in (row.system_a, row.system_b)})
    wins = (1 - np.eye(len(names))) / (len(names) - 1) / 2
    for row in rows:
        a, b, share = (
            names.index(row.system_a),
            names.index(row.system_b),
            {"a": 1, "tie": 0.5, "b": 0}[row.winner],
        )
        wins[a, b] += share
        wins[b, a] += 1 - share
    found = choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-12)
    return dict(zip(names, found - found.mean(), strict=True))


def sweep(cases, systems="xyz"):
    return [vote(case, a, b, "a") for case in range(cases) for a, b in combinations(systems, 2)]


def test_pandalm_gives_its_expected_vote_counts():
    found = {
        f"{pair.a} vs {pair.b}": [pair.losses, pair.wins, pair.ties]
        for pair in ranked(public_preferences()).pairs
    }
    assert found == expected("pandalm")["votes_a_b_tie"]


def test_pandalms_strengths_equal_an_independent_fit():
    rows = public_preferences()
    found = ranked(rows)
    assert {rank.system: rank.score for rank in found.ranking} == pytest.approx(
        choix_strengths(rows), abs=1e-7
    )
    assert [rank.score for rank in found.ranking] == sorted(
        (rank.score for rank in found.ranking), reverse=True
    )
    assert all(rank.low < rank.score < rank.high for rank in found.ranking)
    assert "llama-7b is clearly ahead of all the others" in ranking_headline(found, "preference")


def test_the_ranking_depends_on_the_seed_but_not_on_order_or_side():
    rows = public_preferences()
    found = ranked(rows)
    again = ranked(shuffled([swapped(row) for row in rows]))
    assert (again.ranking, again.pairs, again.systems) == (found.ranking, found.pairs, found.systems)
    assert ranked(rows, seed=1).ranking[0].low != found.ranking[0].low


def test_an_unbeaten_system_stays_finite():
    rows = sweep(300)
    found = ranked(rows)
    assert {rank.system: rank.score for rank in found.ranking} == pytest.approx(
        choix_strengths(rows), abs=1e-6
    )
    assert "every rank is clearly apart from the next: x, y and then z" in ranking_headline(found, "it")
    assert "same way for x and z" in found.note


def test_a_sweep_of_three_cases_proves_nothing():
    assert "no clear difference" in ranking_headline(ranked(sweep(3)), "it")


def test_repeating_the_votes_of_a_case_does_not_narrow_the_interval():
    rows = [vote(case, "x", "y", "ab"[case % 3 == 0]) for case in range(30)]
    once, often = ranked(rows).ranking[0], ranked(rows * 10).ranking[0]
    assert often.high - often.low >= once.high - once.low


def test_a_pair_is_a_t_test_on_each_cases_shares():
    cases = ["bbb", "bba", "bbt", "att", "bbb", "b"]
    rows = [
        vote(case, "x", "y", {"t": "tie"}.get(side, side), f"r{rater}")
        for case, sides in enumerate(cases)
        for rater, side in enumerate(sides)
    ]
    found, gaps = ranked(rows), [1, 1 / 3, 2 / 3, -1 / 3, 1, 1]
    (pair,) = found.pairs
    assert (pair.difference, pair.p) == pytest.approx((np.mean(gaps), stats.ttest_1samp(gaps, 0).pvalue))
    assert (pair.wins, pair.ties, pair.losses, pair.high) == (11, 3, 2, 1)
    rate = (1 + np.mean(gaps)) / 2
    assert (found.systems["y"].mean, found.win_matrix["y"]["x"]) == pytest.approx((rate, rate))
    assert "Raters preferred y to x on it: it took 81% of the votes" in ranking_headline(found, "it")
    (turned,) = ranked(rows, baseline="y").pairs
    assert (turned.a, turned.wins, turned.losses, turned.difference) == ("y", 2, 11, -pair.difference)


def test_a_disconnected_table_is_refused_with_its_groups():
    with pytest.raises(Refused, match=r"\(p and q\) and \(x, y and z\)"):
        ranked([vote(1, "x", "y", "a"), vote(1, "q", "p", "b"), vote(2, "z", "y", "tie")])


def test_systems_that_never_met_are_still_ranked():
    found = ranked([vote(case, *pair, "a") for case in range(8) for pair in ("xy", "yz")])
    assert [rank.system for rank in found.ranking] == ["x", "y", "z"]
    assert found.win_matrix["x"]["z"] is None
    assert found.pairs[1].note == "x and z never met."


def test_position_bias_is_by_case():
    rows = [vote(0, "x", "y", "b", f"r{rater}") for rater in range(50)] + sweep(20, "xy")[1:]
    found = position_bias(rows)
    assert (found.share, found.cases, found.clear) == (pytest.approx(0.95), 20, True)
    assert "towards the first" in found.sentence


def test_the_longer_output_is_followed_across_sides():
    rows = [vote(0, "x", "y", "b"), vote(1, "y", "x", "a"), vote(2, "x", "y", "tie"), vote(3, "x", "y", "a")]
    words = {(f"c{case}", unit): size for case in range(3) for unit, size in (("x", 5), ("y", 9))}
    found = longer_wins(rows, {**words, ("c3", "x"): 4, ("c3", "y"): 4})
    assert (found.share, found.votes) == (pytest.approx(2.5 / 3), 3)
    assert longer_wins(rows, {}).share is None


def test_win_rates_are_described_by_group():
    found = win_rates_by_group([vote(0, "x", "y", "a"), vote(1, "x", "y", "tie")], {"c0": "law", "c1": "art"})
    assert (found["law"]["x"].mean, found["art"]["x"].mean) == (1, 0.5)


@given(
    st.lists(
        st.tuples(
            st.integers(0, 3),
            st.sampled_from("xyz"),
            st.sampled_from("xy"),
            st.sampled_from(["a", "b", "tie"]),
        ),
        min_size=1,
        max_size=8,
    )
)
@pytest.mark.slow
def test_any_small_table_gives_plain_json_and_a_sentence(votes):
    found = compare_preferences([vote(*each) for each in votes])
    assert "ranking" in plain(found)["dimensions"]["winner"]
    assert ranking_headline(found.dimensions["winner"], "it").endswith(".")
