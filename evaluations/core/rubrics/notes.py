"""What a dimension's common options mean, in words, for the guide and the rubric's page."""

from collections.abc import Iterator, Sequence

from ..wording import listed
from .dimension import Dimension, Question
from .outcome import NOT_APPLICABLE


def offered_conditions(question: Question) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each key that a `show_if` may name, what it is called, and the wording of its answers."""
    conditions = question.conditions()
    if question.not_applicable:
        conditions[question.key] = conditions.get(question.key, {}) | {NOT_APPLICABLE: "not applicable"}
    for key, answers in conditions.items():
        yield key, question.name if key == question.key else question.wording()[key], answers


def asked_if(question: Question, questions: Sequence[Question]) -> str:
    """Empty for a question that is always asked."""
    others = [other for other in questions if other.key in question.depends_on]
    conditions = [
        f"“{name}” is {listed((answers.get(answer, answer) for answer in wanted), len(wanted), 'or')}"
        for other in others
        for key, name, answers in offered_conditions(other)
        if (wanted := question.show_if.get(key))
    ]
    return f"Asked only if {', and '.join(conditions)}." if conditions else ""


def for_raters(question: Question, questions: Sequence[Question]) -> list[str]:
    notes = [asked_if(question, questions)] if question.show_if else []
    notes += ["It is optional."] if question.optional else []
    return notes + (["It may be marked as not applicable."] if question.not_applicable else [])


def for_readers(dimension: Dimension, questions: Sequence[Question]) -> list[str]:
    """With how it is scored."""
    notes = ["Lower is better."] if dimension.better == "lower" else []
    if not isinstance(dimension, Question):
        return notes
    left_out = dimension.has_points and not dimension.adds_to_total
    return for_raters(dimension, questions) + notes + (["It is no part of the total."] if left_out else [])
