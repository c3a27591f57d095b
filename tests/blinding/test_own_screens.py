"""What one rater's own screens tell, beside what any coordinator knows: the seed, and the blind exports."""

import secrets
from collections import defaultdict
from itertools import combinations, permutations, product
from random import Random

import numpy as np
import pytest

from evaluations.core.protocol.designs import Pairwise
from evaluations.core.protocol.plan import deal
from evaluations.core.records import OutputRow
from runs.studies.tells import launched_tells
from runs.studies.withholding import draft_for
from tests.builders import PAIRWISE, answers, make_draft, make_study
from tests.exported import rows
from tests.side_by_side import RANKED, set_study


@pytest.fixture(autouse=True)
def one_secret(db, monkeypatch):
    monkeypatch.setattr(secrets, "token_bytes", Random(1).randbytes)


def screens_of(rater):
    """Each with its outputs' texts from left to right."""
    for entry in rater.api.get(f"/api/v1/studies/{rater.study.slug}/assignments").json()["results"]:
        item = rater.api.get(f"/api/v1/assignments/{entry['assignment']}").json()
        yield [output["text"] for output in item["outputs"]]


@pytest.mark.parametrize(("systems", "by_chance"), [("ab", 1 / 2), ("abc", 1 / 18)])
def test_the_sets_that_have_the_same_raters_are_not_balanced_among_themselves(systems, by_chance):
    """The seed says which those are. In balance, one recognised output of each would say where the others stand."""
    study, raters = set_study(RANKED, systems, cases=80, raters=8, ratings_per_output=3)
    dealt = deal([f"TC-{n:03d}" for n in range(1, 81)], seed=study.blind_settings.seed, seats=8, ratings=3)
    alike = defaultdict(list)
    for rater in raters:
        for texts in screens_of(rater):
            case = f"TC-{int(texts[0].split()[1]):03d}"
            seats = tuple(seat for seat, own in dealt.items() if case in own)
            alike[rater.name, seats].append([text[-1] for text in texts])
    few = [orders for orders in alike.values() if len(orders) == len(systems)]
    even = [all(len(set(place)) == len(systems) for place in zip(*orders, strict=True)) for orders in few]
    assert len(even) > 20 and sum(even) / len(even) < by_chance + 0.25


def most_even(cases, weights):
    """For each case, the naming of its texts that leaves the seat's places and sides most even, by annealing.

    A case is its pairs as they came, each two numbers that stand for texts. Text 0 was recognised, and keeps its name.
    """
    namings = np.array([(0, *others) for others in permutations(range(1, 5))])
    named = namings[:, cases].swapaxes(0, 1)
    is_pair = (np.sort(named)[..., None, :] == list(combinations(range(5), 2))).all(-1)
    sides = (is_pair * np.sign(named[..., :1] - named[..., 1:])).sum(2)
    adds = np.dstack([(is_pair * np.c_[weights]).reshape(len(cases), len(namings), -1), 0.6 * sides])
    chance, best = np.random.default_rng(1), (np.inf, None)
    tries = chance.integers(len(namings), size=(len(cases), 128))
    counts = sum(own[tried] for own, tried in zip(adds, tries, strict=True))
    for heat in np.geomspace(1.4, 0.4, 120):
        for own, tried in zip(adds, tries, strict=True):
            counts -= own[tried]
            tried[:] = (counts @ own.T / heat - chance.gumbel(size=(len(tried), len(own)))).argmin(1)
            counts += own[tried]
        unevenness = (counts**2).sum(1)
        best = min(best, (unevenness.min(), tries[:, unevenness.argmin()].tolist()))
    return namings[best[1]]


def share_sorted(rater):
    """The share of their cases that a rater sorts into five systems alike, from the balance of all places or the first."""
    met, cases = defaultdict(list), defaultdict(list)
    for texts in screens_of(rater):
        case, systems = texts[0].split()[1], [text[-1] for text in texts]
        met[case] = list(dict.fromkeys(["a", *met[case], *systems]))
        cases[case].append([met[case].index(system) for system in systems])
    shares = []
    for weights in ([1] * 8 + [0.8, 0.4], [1] + [0] * 9):
        namings = most_even(np.array(list(cases.values())), weights)
        rows = [
            tuple(np.array(own)[naming.argsort()]) for own, naming in zip(met.values(), namings, strict=True)
        ]
        shares.append(max(map(rows.count, rows)) / len(rows))
    return max(shares)


@pytest.mark.parametrize("planted", [False, True])
def test_the_order_of_a_cases_many_pairs_does_not_sort_its_texts_into_their_systems(monkeypatch, planted):
    """Five systems have 120 namings, and their ten pairs have millions of orders. If all were balanced, one would fit."""
    if planted:
        monkeypatch.setattr(Pairwise, "balances_every_place", lambda self, cases: True)
    given = [
        OutputRow(f"TC-{n:03d}", system, f"Answer {n} {system}") for n in range(1, 13) for system in "abcde"
    ]
    _, (rater, *_) = make_study(rubric=PAIRWISE, cases=12, rows=given, ratings_per_output=2)
    assert share_sorted(rater) == 1 if planted else share_sorted(rater) <= 0.5


def test_a_dozen_cases_of_three_systems_in_pairs_leave_few_sortings_as_the_protocol_admits():
    """The rater recognises "a". In each case the other two texts are named rightly, or the other way round."""
    given = [
        OutputRow(f"TC-{n:03d}", system, f"Answer {n} {system}") for n in range(1, 13) for system in "abc"
    ]
    _, (rater, *_) = make_study(rubric=PAIRWISE, cases=12, rows=given, ratings_per_output=2)
    cases = defaultdict(list)
    for texts in screens_of(rater):
        cases[texts[0].split()[1]].append(["abc".index(text[-1]) for text in texts])
    named = np.array([[0, 1, 2], [0, 2, 1]])[:, list(cases.values())]
    swaps = np.array(list(product([0], *[[0, 1]] * 11)))
    shown = named[swaps, range(12)]
    is_pair = (np.sort(shown)[..., None, :] == list(combinations(range(3), 2))).all(-1)
    sides = (is_pair * np.sign(shown[..., :1] - shown[..., 1:])).sum((1, 2))
    fits = (is_pair.sum(1) == 4).all((1, 2)) & (sides == 0).all(1)
    assert fits[0] and fits.sum() < len(swaps) / 50


@pytest.mark.parametrize("winner", ["greedy", "sampled"])
def test_trials_that_repeat_one_text_show_the_winner_in_a_blind_export_and_are_reported_as_a_tell(winner):
    given = [
        OutputRow(f"TC-{case:03d}", system, f"Answer {case}: {2 * (system == winner) + luck}", trial)
        for case in range(1, 7)
        for system, lucks in (("greedy", (1, 1)), ("sampled", (1, 2)))
        for trial, luck in enumerate(lucks, 1)
    ]
    study, (rater, *_) = make_study(cases=6, rows=given)
    rater.rate(judge=lambda texts: answers(fluency=int(texts[0][-1])))
    scores = defaultdict(list)
    for row in rows(study, "scores.csv"):
        scores[row["case_id"]].append(int(row["fluency"]))
    assert {max(own, key=own.count) > min(own) for own in scores.values()} == {winner == "greedy"}
    assert launched_tells(study) == [{"kind": "same_trials", "feature": None, "outputs": 12}]


@pytest.mark.parametrize("winner", ["control", "new"])
def test_two_systems_that_write_one_text_show_how_a_third_does_and_are_reported_as_a_tell(winner):
    given = [
        OutputRow(f"TC-{case:03d}", system, f"Answer {case}{1 + ((system == 'new') == (winner == 'new'))}")
        for case in range(1, 11)
        for system in ("control", "repeated", "new")
    ]
    study, (rater, *_) = make_study(cases=10, rows=given)
    rater.rate(judge=lambda texts: answers(fluency=int(texts[0][-1])))
    scores = defaultdict(list)
    for row in rows(study, "scores.csv"):
        scores[row["case_id"]].append(int(row["fluency"]))
    assert {min(own, key=own.count) > min(own) for own in scores.values()} == {winner == "new"}
    assert launched_tells(study) == [{"kind": "same_text", "feature": None, "outputs": 10}]


def test_an_answer_that_all_systems_share_is_no_tell(by):
    draft = make_draft(cases=12, systems=("one", "two", "three"), text=lambda case, _: f"It is {case}.")
    assert draft_for(draft, by).tells == []


@pytest.mark.parametrize(
    ("form", "feature", "cleaning"),
    [
        ("\n\n{}.\nYes.", "blanks at the start", {"flatten": True}),
        ("{}.\nYes.\n", "blanks at the end", {"flatten": True}),
        ("{}.\r\nYes.", "carriage returns", {"remove": [r"\r"]}),
    ],
)
def test_blanks_that_only_the_raw_text_shows_are_reported_as_a_tell_and_its_advice_removes_them(
    by, form, feature, cleaning
):
    def text(case, new):
        return (form if new else "{}.\nYes.").format(f"Answer {case}")

    def told_apart(**options):
        study, (rater, *_) = make_study(rubric=PAIRWISE, cases=12, text=text, **options)
        return sum(left != right for left, right in screens_of(rater)), launched_tells(study)

    (tell,) = draft_for(make_draft(cases=12, text=text), by).tells
    assert (tell["system"], tell["feature"]) == ("new", feature)
    assert told_apart() == (12, [{"kind": "format", "feature": None, "outputs": 12}])
    assert told_apart(cleaning=cleaning) == (0, [])
