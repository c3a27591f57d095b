"""Which questions a rating answers. No kind deals with "n/a", an answer left out, or a hidden question."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..wording import listed
from .conditions import is_met
from .dimension import MISSING, UNKNOWN, Dimension, Question, printable
from .outcome import NOT_APPLICABLE

HIDDEN = "This question is not asked after the other answers. Leave it out."


def is_blank(answer: object) -> bool:
    """A count of 0, a no and an empty list are answers."""
    if isinstance(answer, dict):
        return all(part is None for part in answer.values())
    return answer is None or (isinstance(answer, str) and not answer.strip())


def is_given(question: Question, answer: object) -> bool:
    """Whether a checked answer is neither left out nor "not applicable"."""
    return question.always_answered or not (is_blank(answer) or question.does_not_apply(answer))


def given_answers(
    questions: Sequence[Question], answers: Mapping[str, object]
) -> Iterator[tuple[Question, Any]]:
    for question in questions:
        if is_given(question, answer := answers.get(question.key)):
            yield question, answer


def _in_order(questions: Sequence[Question]) -> list[str]:
    return list(TopologicalSorter({q.key: q.depends_on for q in questions}).static_order())


def hidden(questions: Sequence[Question], answers: Mapping[str, object]) -> set[str]:
    """The keys of the questions that are not asked. A hidden question's answer meets no condition."""
    conditional = {question.key: question for question in questions if question.show_if}
    keys: set[str] = set()
    for key in _in_order(questions) if conditional else ():
        if (question := conditional.get(key)) and (
            keys & question.depends_on or not all(is_met(*c, answers) for c in question.show_if.items())
        ):
            keys.add(key)
    return keys


def without_unasked(questions: Sequence[Question], answers: Mapping[str, object]) -> dict[str, Any]:
    """Without the answers to hidden questions, and the blanks of optional ones."""
    left = {q.key for q in questions if q.optional and is_blank(answers.get(q.key))}
    left |= hidden(questions, answers)
    return {key: answer for key, answer in answers.items() if key not in left}


def _is_left_out(question: Question, answer: object) -> bool:
    """A blank is stored as it is sent, so it must be of the question's own shape."""
    return answer is None or (is_blank(answer) and set(question.problems(answer).values()) <= {MISSING})


def problems_of(questions: Sequence[Question], answers: object) -> dict[str, str]:
    if not isinstance(answers, dict):
        return {"answers": "Give an object with one answer for each question."}
    problems: dict[str, str] = {}
    unasked = hidden(questions, answers)
    for question in questions:
        answer = answers.get(question.key)
        if question.key in unasked:
            problems |= {} if _is_left_out(question, answer) else {question.key: HIDDEN}
        elif not (question.does_not_apply(answer) or (question.optional and _is_left_out(question, answer))):
            problems |= question.problems(answer)
    known = {question.key for question in questions}
    return problems | {printable(key): UNKNOWN for key in answers if key not in known}


def condition_problems(dimensions: Sequence[Dimension]) -> Iterator[tuple[str, str]]:
    """The key of each question whose `show_if` cannot work, and the cause."""
    questions = {d.key: d for d in dimensions if isinstance(d, Question)}
    for question in questions.values():
        for key, wanted in question.show_if.items():
            if cause := _unfit(question, key, wanted, questions.get(key.partition(".")[0])):
                yield question.key, f'"{question.key}" depends on "{key}", {cause}'
    try:
        _in_order(list(questions.values()))
    except CycleError as error:
        circle = error.args[1][::-1]
        chain = ", which depends on ".join(f'"{key}"' for key in circle[1:])
        yield (
            circle[0],
            f'the conditions are circular: "{circle[0]}" depends on {chain}. Remove one',
        )


def _unfit(question: Question, key: str, wanted: tuple[str, ...], other: Question | None) -> str:
    if other is None:
        return "which is no question of this rubric. Correct the condition"
    if other.comparative != question.comparative:
        return "but one is asked of each output and the other of the outputs together. Remove the condition"
    if other.not_applicable and key == other.key:
        wanted = tuple(answer for answer in wanted if answer != NOT_APPLICABLE)
    if not wanted:
        return ""
    if key not in (offered := other.conditions()):
        instead = f"Name {listed(offered, 5, 'or')}" if offered else "Name another question"
        return f"whose answer cannot be a condition. {instead}"
    return other.condition_problem(key, wanted)
