"""Raters write something. It yields no figure, and is read once the study is unblinded."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import Literal

from ...limits import is_storable
from ..dimension import MISSING, Passage, Question
from ..outcome import Outcome

MAX_CHARACTERS = 10_000


class Text(Question):
    kind: Literal["text"]

    answered_as = f"up to {MAX_CHARACTERS:,} characters"
    has_right_answer = False
    identifies_case = True

    @property
    def has_points(self) -> bool:
        return False

    @property
    def longest(self) -> int:
        return MAX_CHARACTERS

    def outcomes(self) -> list[Outcome]:
        return []

    def values(self, answer: str) -> dict[str, float]:
        return {}

    def problems(self, answer: object) -> dict[str, str]:
        if not isinstance(answer, str | None):
            return {self.key: "Give a text."}
        if answer and len(answer) > MAX_CHARACTERS:
            return {self.key: f"The text has {len(answer):,} characters. Keep to {MAX_CHARACTERS:,}."}
        if not answer or answer.isspace():
            return {self.key: MISSING}
        if not is_storable(answer):
            return {self.key: "The text holds a NUL or half of a surrogate pair, which cannot be stored."}
        return {}

    def from_form(self, fields: Mapping[str, str]) -> str | None:
        return fields.get(self.key, "").replace("\r\n", "\n") or None

    def words(self, answer: str) -> dict[str, str]:
        return {self.key: answer}

    def judge_instructions(self) -> Iterator[str]:
        yield "Give a short text."

    def judge_blank(self) -> str:
        return '"<text>"'

    def judge_schema(self) -> Mapping[str, object]:
        return {"type": "string"}

    def sample(self, chance: Random, near: str | None = None) -> str:
        return f"Simulated: {near or 'no remarks.'}"[:MAX_CHARACTERS]

    def explanation(self) -> Iterator[Passage]:
        yield Passage("Raters write a text. It yields no figure.")
