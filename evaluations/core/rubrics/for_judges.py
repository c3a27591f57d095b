"""A question as a judge is asked it: the kind's own words, and how to say that it has no answer."""

import json
from collections.abc import Iterator, Mapping, Sequence

from pydantic import JsonValue

from .answering import given_answers, is_blank, without_unasked
from .dimension import Question
from .outcome import NOT_APPLICABLE


def instructions(question: Question) -> Iterator[str]:
    yield from question.judge_instructions()
    if question.not_applicable:
        yield f'Give "{NOT_APPLICABLE}" if the question does not apply.'
    if question.optional:
        yield "It is optional: give null to leave it out."
    if question.show_if:
        conditions = (
            f"{key} is {' or '.join(json.dumps(answer, ensure_ascii=False) for answer in wanted)}"
            for key, wanted in question.show_if.items()
        )
        yield f"Answer it only if your answer to {', and to '.join(conditions)}. Otherwise give null."


def blank(question: Question) -> str:
    return (
        question.judge_blank()
        + (f' or "{NOT_APPLICABLE}"' if question.not_applicable else "")
        + (" or null" if question.may_be_absent else "")
    )


def schema(question: Question) -> Mapping[str, object]:
    """A strict schema lets no key be absent, so null stands for that."""
    forms = [question.judge_schema()]
    forms += [{"type": "string", "enum": [NOT_APPLICABLE]}] if question.not_applicable else []
    forms += [{"type": "null"}] if question.may_be_absent else []
    return {"anyOf": forms} if len(forms) > 1 else forms[0]


def answers_for_judge(questions: Sequence[Question], answers: Mapping[str, object]) -> dict[str, object]:
    """Checked answers, as a judge would give them."""
    return {**answers, **{q.key: q.for_judge(answer) for q, answer in given_answers(questions, answers)}}


def answers_from_judge(
    questions: Sequence[Question], written: Mapping[str, JsonValue]
) -> dict[str, JsonValue]:
    """Unchecked. As on the page, an answer to a question that turns out to be hidden is dropped."""
    answers = dict(written)
    for question in questions:
        given = written.get(question.key)
        if not is_blank(given) and not question.does_not_apply(given):
            answers[question.key] = question.from_judge(given)
    return without_unasked(questions, answers)
