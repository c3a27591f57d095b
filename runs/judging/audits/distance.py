"""How far two answers lie apart on the questions that no composite covers. The scale is the composite's, 0 to 100."""

from statistics import fmean

from evaluations.core.rubrics.comparing import of_the_set, votes_in
from evaluations.core.rubrics.outcome import Outcome
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.scoring import Answers, has_composite, points

WHOLE = 100.0


def audited_by_answers(rubric: Rubric) -> bool:
    """Whether its scores that have no composite are audited all the same. A plain A, B or tie is not."""
    if rubric.pairwise:
        return rubric.graded
    return bool(rubric.of_set.asked) or not has_composite(rubric)


def changes(rubric: Rubric, one: Answers, other: Answers) -> dict[str, float]:
    """By question, for those that either answered. An answer against none is the whole way."""
    moved: dict[str, list[float]] = {}
    for key, comparing in of_the_set(rubric.asked).items():
        ours, theirs = votes_in(comparing, one), votes_in(comparing, other)
        steps = [WHOLE * abs(a.lean - b.lean) / 2 for a, b in zip(ours, theirs, strict=False)]
        moved[key] = steps or ([WHOLE] if ours or theirs else [])
    first, second = points(rubric, one), points(rubric, other)
    for question in rubric.of_each.asked:
        if question.adds_to_total and has_composite(rubric):
            continue
        outcomes = question.outcomes()
        moved[question.key] = [
            _change(outcome, first.get(outcome.key), second.get(outcome.key))
            for outcome in [own for own in outcomes if own.key == question.key] or outcomes
            if outcome.key in first or outcome.key in second
        ]
    return {key: fmean(steps) for key, steps in moved.items() if steps}


def _change(outcome: Outcome, one: float | None, other: float | None) -> float:
    """As a share of its range or, where that has no end, of the larger value."""
    if one is None or other is None:
        return WHOLE
    reach = outcome.high - outcome.low if outcome.bounded else max(abs(one), abs(other))
    return min(WHOLE, WHOLE * abs(one - other) / reach) if reach else 0.0


def distance(rubric: Rubric, one: Answers, other: Answers) -> float:
    return round(fmean(changes(rubric, one, other).values() or [0]), 9)
