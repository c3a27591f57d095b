"""What one rater's own screens tell, beside what any coordinator knows: the seed, and the blind exports."""

import secrets
from collections import defaultdict
from random import Random

import pytest

from evaluations.core.protocol.plan import deal
from evaluations.core.records import OutputRow
from runs.studies.tells import launched_tells
from runs.studies.withholding import draft_for
from tests.blinding.test_equations import rows
from tests.builders import PAIRWISE, answers, make_draft, make_study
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
