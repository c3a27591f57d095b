"""From raw answers to points. People's answers and judges' go through these same functions."""

from collections.abc import Callable, Iterable, Mapping
from random import Random
from typing import Any, TypeVar

from ..errors import InvalidFields
from .answering import given_answers, is_blank, is_given, problems_of, without_unasked
from .dimension import SLIP, Question
from .marks import Mark
from .outcome import NOT_APPLICABLE
from .rubric import TOTAL, Rubric

Answers = dict[str, Any]
T = TypeVar("T")
REMEMBERED = 2000


def answer_problems(rubric: Rubric, answers: object) -> dict[str, str]:
    """What is wrong with these answers, by outcome key. A count of 0, a no and no answer all differ."""
    return problems_of(rubric.asked, answers)


def check_answers(rubric: Rubric, answers: object) -> None:
    if problems := answer_problems(rubric, answers):
        raise InvalidFields(problems)


def answers_from_form(rubric: Rubric, form: Mapping[str, str]) -> Answers:
    """Unchecked, from the fields of the questions' rating templates."""
    fields = {name.removeprefix("answer."): form[name] for name in form if name.startswith("answer.")}
    answers = {
        q.key: NOT_APPLICABLE
        if q.not_applicable and f"{q.key}.{NOT_APPLICABLE}" in fields
        else q.from_form(fields)
        for q in rubric.asked
    }
    return without_unasked(rubric.asked, answers)


def sample_answers(rubric: Rubric, chance: Random, near: Mapping[str, object] | None = None) -> Answers:
    """Answers that fit: any, or as a careful rater might give them when `near` are the right ones."""
    return without_unasked(rubric.asked, {q.key: _sample(q, chance, near) for q in rubric.asked})


def _sample(question: Question, chance: Random, near: Mapping[str, object] | None) -> object:
    right = (near or {}).get(question.key)
    if question.not_applicable and (question.does_not_apply(right) if near else chance.random() < SLIP):
        return NOT_APPLICABLE
    if question.optional and (is_blank(right) if near else chance.random() < SLIP):
        return None
    return question.sample(chance, None if is_blank(right) else right)


def flat_answers(answers: Mapping[str, object]) -> dict[str, object]:
    """One entry for each question asked, under its outcome key."""
    flat: dict[str, object] = {}
    for key, answer in answers.items():
        if isinstance(answer, dict):
            flat.update({f"{key}.{item}": value for item, value in answer.items()})
        else:
            flat[key] = answer
    return flat


def inapplicable(
    questions: Iterable[Question], answers: Mapping[str, object], word: str = NOT_APPLICABLE
) -> dict[str, str]:
    """The word for each question that does not apply, and for each of its parts."""
    absent = (q for q in questions if q.does_not_apply(answers.get(q.key)))
    return {key: word for question in absent for key in (question.key, *question.wording())}


def question_cells(question: Question, answer: object, *, blind: bool = False) -> dict[str, object]:
    """A checked answer as the exports write it, by outcome key. One that was left out has no cell."""
    if blind and question.identifies_case:
        # Even how many parts such a question has would say which case it is.
        return {question.key: NOT_APPLICABLE} if question.does_not_apply(answer) else {}
    if is_given(question, answer):
        return question.cells(answer)
    return dict(inapplicable([question], {question.key: answer}))


def answer_cells(rubric: Rubric, answers: Mapping[str, object], *, blind: bool = False) -> dict[str, object]:
    own = (question_cells(question, answers.get(question.key), blind=blind) for question in rubric.asked)
    return {key: cell for cells in own for key, cell in cells.items()}


def answer_words(rubric: Rubric, answers: Mapping[str, object]) -> dict[str, str]:
    """Checked answers as pages show them, by outcome key. A question without an answer has no words."""
    given = given_answers(rubric.asked, answers)
    words = {key: word for question, answer in given for key, word in question.words(answer).items()}
    return words | inapplicable(rubric.asked, answers, "Not applicable")


def answer_marks(rubric: Rubric, answers: Mapping[str, object]) -> dict[str, list[Mark]]:
    """The marks on the output, by the key of each answered question that takes any."""
    given = given_answers([question for question in rubric.asked if question.reads_text], answers)
    return {question.key: question.marks(answer) for question, answer in given}


def question_points(question: Question, answer: object) -> Mapping[str, float]:
    """The value of each of the question's outcomes. A missing value is an absent key. Votes have none."""
    if question.always_answered:
        return question.values(answer)
    if is_blank(answer):
        return {}
    values: dict[str, float] = {}
    if question.not_applicable and not question.comparative:
        values[f"{question.key}.{NOT_APPLICABLE}"] = int(answer == NOT_APPLICABLE)
    return values if question.does_not_apply(answer) else {**values, **question.values(answer)}


def points(
    rubric: Rubric,
    answers: Mapping[str, object],
    score: Callable[[Question, object], Mapping[str, float]] = question_points,
) -> dict[str, float]:
    """The total and each question's values, for checked answers."""
    values: dict[str, float] = {TOTAL: 0} if TOTAL in rubric.outcomes else {}
    for question in rubric.asked:
        values.update(score(question, answers.get(question.key)))
        if question.adds_to_total:
            values[TOTAL] = added(values[TOTAL], values[question.key])
    return values


def added(total: float, value: float) -> float:
    """Rounded, or 0.1 + 0.2 and 0.3 would be two totals."""
    return round(total + value, 9)


def remembering(work: Callable[[Question, object], T]) -> Callable[[Question, object], T]:
    """For the ratings of one rubric. Few repeat all of another's answers, but most repeat each one of them."""
    known: dict[tuple[str, str], T] = {}

    def remembered(question: Question, answer: object) -> T:
        key = question.key, repr(answer)
        if (result := known.get(key)) is None:
            result = work(question, answer)
            if len(known) < REMEMBERED and not question.reads_subject:
                known[key] = result
        return result

    return remembered


def has_composite(rubric: Rubric) -> bool:
    return TOTAL in rubric.outcomes and rubric.outcomes[TOTAL].bounded


def composite(rubric: Rubric, total: float) -> float:
    """The total on a scale from 0, the rubric's lowest, to 100, its highest. Only where it `has_composite`."""
    outcome = rubric.outcomes[TOTAL]
    return 100 * (total - outcome.low) / (outcome.high - outcome.low) if outcome.high > outcome.low else 0.0
