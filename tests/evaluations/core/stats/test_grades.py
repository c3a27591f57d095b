"""Preferences that say by how much."""

import math
from random import Random

import krippendorff
import numpy as np
import pytest
from scipy import stats

from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.records import Vote
from evaluations.core.results.of_tables import comparison_headline, table_comparison
from evaluations.core.stats.judges import judge_against_preferences
from evaluations.core.stats.preferences import compare_preferences
from evaluations.core.stats.reliability import preference_agreement
from evaluations.core.tables.judgements import read_judgements


def vote(case, rater, grade, turned=False):
    """`grade` is in favour of "new"."""
    a, b, grade = ("new", "old", -grade) if turned else ("old", "new", grade)
    winner = "tie" if not grade else "a" if grade < 0 else "b"
    return Vote(f"c{case}", a, b, a, b, f"r{rater}", "winner", winner, grade)


def graded(chance, cases, reach, lead=0.0):
    """A row of three raters' grades for each case."""
    truths = [chance.gauss(lead, 0.5) for _ in range(cases)]
    steps = [[round(reach * chance.gauss(truth, 0.3)) for _ in range(3)] for truth in truths]
    return np.clip(np.array(steps) / reach, -1, 1)


def votes_of(grades, chance):
    return [vote(case, rater, float(g), chance.random() < 0.5) for (case, rater), g in np.ndenumerate(grades)]


def mirrored_alpha(grades):
    """The package's, on every pair entered both ways round, with its small-sample factor for half as many."""
    doubled = krippendorff.alpha(np.vstack([grades, -grades]).T + 0.0, level_of_measurement="ordinal")
    return 1 - (1 - doubled) * (2 * grades.size - 2) / (2 * grades.size - 1)


@pytest.mark.parametrize("reach", [2, 3])
def test_alpha_is_ordinal_with_half_of_each_pair_in_each_orientation(reach):
    chance = Random(reach)
    grades = graded(chance, 12, reach, lead=0.3)
    agreement = preference_agreement(votes_of(grades, chance))
    alpha = mirrored_alpha(grades)
    assert (agreement.level, agreement.alpha) == ("ordinal", pytest.approx(alpha))
    without = [mirrored_alpha(np.delete(grades, case, axis=0)) for case in range(12)]
    margin = stats.t.ppf(0.975, 11) * math.sqrt(11 * np.var(without)) / (1 - alpha**2)
    assert agreement.low == pytest.approx(math.tanh(math.atanh(alpha) - margin))


def test_the_difference_is_the_mean_grade_and_the_votes_are_its_sign():
    chance = Random(1)
    grades = graded(chance, 30, 3, lead=0.4)
    compared = compare_preferences(votes_of(grades, chance), baseline="old")
    (pair,), test = compared.dimensions["winner"].pairs, stats.ttest_1samp(grades.mean(axis=1), 0)
    assert (pair.difference, pair.low, pair.high) == pytest.approx(
        (grades.mean(), *test.confidence_interval())
    )
    won, tied, lost = (grades > 0).sum(), (grades == 0).sum(), (grades < 0).sum()
    assert (pair.wins, pair.ties, pair.losses) == (won, tied, lost)
    assert compared.dimensions["winner"].systems["new"].mean == pytest.approx((won + tied / 2) / 90)
    headline = comparison_headline(compared)
    assert f"preferred new to old on winner, by {grades.mean():.2f} on a scale from −1 to 1" in headline
    assert headline.endswith(f"It won {won} votes, tied {tied} and lost {lost}.")


def test_a_judge_is_compared_by_its_grades_or_if_it_has_none_by_its_votes():
    chance = Random(2)
    grades = graded(chance, 12, 2)
    people = votes_of(grades[:, :2], chance)
    judge = [
        vote(case, 9, float(g), turned) for case, g in enumerate(grades[:, 2]) for turned in (False, True)
    ]
    (checked,) = judge_against_preferences(people, judge).dimensions.values()
    assert checked.with_judge.alpha == pytest.approx(mirrored_alpha(grades))
    (plain,) = judge_against_preferences(
        people, [row._replace(grade=None) for row in judge]
    ).dimensions.values()
    assert (plain.people.level, plain.with_judge.level) == ("nominal", "nominal")


def read(*rows):
    lines = [f"c{case},old,new,r1,{row}" for case, row in enumerate(rows)]
    text = "\n".join(["case_id,system_a,system_b,rater,winner,preference_grade", *lines])
    return read_judgements(Source("votes.csv", text.encode()))


def test_a_third_that_a_sheet_has_rounded_is_a_third():
    table = read("b,0.67", "a,-0.333", "tie,0", "b,1")
    assert [row.grade for row in table.preferences] == [2 / 3, -1 / 3, 0, 1]
    assert table_comparison(table, baseline="old").dimensions["winner"].pairs[0].difference == pytest.approx(
        1 / 3
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [("b,2", "is not one of five or seven"), ("a,0.5", "contradicts"), ("a,", "only some votes")],
)
def test_a_grade_that_does_not_fit_is_refused_by_row(row, cause):
    with pytest.raises(Refused, match=f"votes.csv, (row|line) 3: .*{cause}"):
        read("b,1", row)
