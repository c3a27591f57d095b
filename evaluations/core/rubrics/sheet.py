"""All that one screen asks. Of one output, that is the rubric. Of several, it is the questions of the set, and
the other questions once for each output.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from ..errors import InvalidFields
from . import marking, scoring
from .comparing import PLACES, inverse, reordered
from .example import Example
from .rubric import Rubric
from .scoring import Answers
from .sets import EACH, joined, of_output, of_set, prefix
from .subject import Subject


class Section(NamedTuple):
    rubric: Rubric
    """Its questions alone, bound to what they are asked of."""
    place: int | None = None
    """Of the output that it is about, on a screen of several."""

    @property
    def prefix(self) -> str:
        return "" if self.place is None else prefix(self.place)

    @property
    def letter(self) -> str:
        return "" if self.place is None else PLACES[self.place].upper()

    def named(self, words: str) -> str:
        return f"{self.letter}: {words}" if self.letter else words

    def own(self, stored: Mapping[str, Any]) -> Answers:
        return of_set(stored) if self.place is None else of_output(stored, self.place)


@dataclass(frozen=True)
class Sheet:
    """It takes answers as they are stored, and names a question by its field: `order`, or `each.b.quality`."""

    rubric: Rubric
    subject: Subject

    @cached_property
    def sections(self) -> list[Section]:
        each, subject = self.rubric.of_each, self.subject
        if subject.outputs == 1:
            return [Section(each.about(subject))]
        sections = [Section(each.about(subject.at(place)), place) for place in range(subject.outputs)]
        sections.append(Section(self.rubric.of_set.about(subject)))
        return [section for section in sections if section.rubric.asked]

    def problems(self, answers: object) -> dict[str, str]:
        return self.rubric.problems(self.subject, answers)

    def check(self, answers: object) -> None:
        if problems := self.problems(answers):
            raise InvalidFields(problems)

    def questions(self) -> dict[str, str]:
        """Their wording."""
        return {
            section.prefix + key: section.named(text)
            for section in self.sections
            for key, text in marking.questions(section.rubric).items()
        }

    def missed(self, answers: Answers, reference: Answers) -> list[str]:
        return [
            section.prefix + key
            for section in self.sections
            for key in marking.missed(section.rubric, section.own(answers), section.own(reference))
        ]

    def marked(self, answers: Answers, reference: Answers) -> list[str]:
        """The questions that count towards a mark."""
        return [
            section.prefix + key
            for section in self.sections
            for key in marking.marked(section.rubric, section.own(answers), section.own(reference))
        ]

    def passes_check(self, answers: Answers, reference: Answers) -> bool:
        counted = len(self.marked(answers, reference))
        return counted > 0 and 1 - len(self.missed(answers, reference)) / counted >= marking.CHECK_PASS_MARK

    def sample(self, chance: Random, near: Answers | None = None) -> Answers:
        """Answers that fit: any, or as a careful rater might give them when `near` are the right ones."""
        return self._gathered(lambda s: scoring.sample_answers(s.rubric, chance, near and s.own(near)))

    def words(self, answers: Answers) -> dict[str, str]:
        return {
            section.prefix + key: word
            for section in self.sections
            for key, word in scoring.answer_words(section.rubric, section.own(answers)).items()
        }

    def flat(self, answers: Answers) -> dict[str, object]:
        """The answer to each question, and to each part of one."""
        flat: dict[str, object] = {}
        for section in self.sections:
            own = section.own(answers)
            parts = own | scoring.flat_answers(own) | scoring.inapplicable(section.rubric.asked, own)
            flat |= {section.prefix + key: answer for key, answer in parts.items()}
        return flat

    def from_form(self, form: Mapping[str, str]) -> Answers:
        """Unchecked, from fields named `answer.KEY` and `each.b.KEY`."""

        def own(section: Section) -> Answers:
            lead = section.prefix or "answer."
            fields = {
                "answer." + name.removeprefix(lead): form[name] for name in form if name.startswith(lead)
            }
            return scoring.answers_from_form(section.rubric, fields)

        return self._gathered(own)

    def without_crlf(self, answers: Answers) -> Answers:
        """For a form, since a browser turns each CRLF of an output into LF."""

        def own(section: Section) -> Answers:
            given = section.own(answers)
            return {q.key: q.without_crlf(given[q.key]) for q in section.rubric.asked if q.key in given}

        return self._gathered(own)

    def _gathered(self, answer: Callable[[Section], Answers]) -> Answers:
        given = {section.place: answer(section) for section in self.sections}
        each = {PLACES[place]: answers for place, answers in given.items() if place is not None}
        stored: Answers = joined(given.get(None, {}), each)
        return stored


def round_score(rubric: Rubric, answered: Iterable[tuple[Example, Answers]]) -> float:
    """The share of right answers over a round of calibration items."""
    missed = counted = 0
    for item, answers in answered:
        sheet = Sheet(rubric, item.subject)
        missed += len(sheet.missed(answers, item.reference))
        counted += len(sheet.marked(answers, item.reference))
    return 1 - missed / counted if counted else 0


def as_shown(rubric: Rubric, answers: Mapping[str, Any], order: str) -> Answers:
    """Answers about a unit's own places, as they would be given on a screen of this order."""
    turned = reordered(rubric.asked, answers, order)
    if EACH in answers:
        turned[EACH] = {PLACES[place]: of_output(answers, int(was)) for place, was in enumerate(order)}
    return turned


def in_unit_order(rubric: Rubric, answers: Mapping[str, Any], order: str) -> Answers:
    """Answers from a screen of this order, about the unit's own places. Nothing in them tells the order."""
    return as_shown(rubric, answers, inverse(order))
