"""Declared rules that are applied to every output alike, so that its form does not give its source away."""

import re
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from ..errors import Refused
from ..reading.documents import Document, Text
from .literal import masked, unmasked
from .media.rules import ImageRules, SoundRules

if TYPE_CHECKING:
    import regex

SECONDS_FOR_A_PATTERN = 1.0
STORED = {"stored": True}
_FORMATTING = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"^ {0,3}([-*_])(?: *\1){2,} *$", ""),
        (r"^ {0,3}(?:#{1,6} +|(?:> ?)+)", ""),
        (r"^ {0,12}(?:[-*+•]|\d{1,2}[.)]) +", ""),
        (r"(?<![\w*])(\*{1,3}|_{1,3})(?=[^\s*_])([^\n*]{1,300}?)(?<=\S)\1(?![\w*])", r"\2"),
    ]
]


Pattern = Annotated[Text, Field(min_length=1, max_length=500)]


class Cleaning(Document):
    remove: tuple[Pattern, ...] = Field(default=(), max_length=50)
    """Regular expressions, in which ^ and $ stand for the ends of a line."""
    flatten: bool = False
    """Take out headings' marks, bullets, quotation bars, rules and emphasis. Code and formulas are left alone."""
    keep: tuple[Literal["system_prompts", "reasoning"], ...] = ()
    """What raters see of a conversation though it could give its system away."""
    final_answer_only: bool = False
    """Of a conversation, show only the last text that the assistant wrote."""
    images: ImageRules | None = Field(default=None, exclude_if=lambda rules: rules is None)
    sound: SoundRules | None = Field(default=None, exclude_if=lambda rules: rules is None)

    @field_validator("images", "sound")
    @classmethod
    def _saying_something(cls, rules: ImageRules | SoundRules | None) -> ImageRules | SoundRules | None:
        return rules if rules and any(rules.phrases()) else None

    @property
    def rewrites_text(self) -> bool:
        return bool(self.remove or self.flatten)

    @property
    def levelling(self) -> dict[str, ImageRules | SoundRules]:
        """By the type of part."""
        return {type: rules for type, rules in (("image", self.images), ("audio", self.sound)) if rules}

    @property
    def levelling_phrases(self) -> list[str]:
        return [phrase for rules in self.levelling.values() for phrase in rules.phrases()]

    @field_validator("remove")
    @classmethod
    def _usable(cls, patterns: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        # A study that was stored before there was a limit must still open.
        if info.context != STORED:
            _compiled(patterns)
        return patterns

    def apply(self, text: str) -> str:
        if not self.rewrites_text:
            return text
        try:
            patterns = _compiled(self.remove)
        except ValueError as error:
            raise Refused(f"The cleaning pattern {error}") from None
        for pattern in patterns:
            text = _remove(pattern, text)
        parts = re.split(r"(```.*?```)", text, flags=re.DOTALL)
        for index in range(0, len(parts), 2):
            if self.flatten:
                parts[index] = _flattened(parts[index])
            # The gap that a removed line leaves would be a tell of its own.
            parts[index] = re.sub(r"\n{3,}", "\n\n", parts[index])
        return "".join(parts).strip()


def _flattened(text: str) -> str:
    flat = masked(text)
    for formatting, replacement in _FORMATTING:
        flat = formatting.sub(replacement, flat)
    return unmasked(flat)


def _compiled(patterns: tuple[str, ...]) -> list["regex.Pattern[str]"]:
    if not patterns:
        return []
    from .patterns import compiled  # Loads the library, which few studies need.

    return compiled(patterns)


def _remove(pattern: "regex.Pattern[str]", text: str) -> str:
    try:
        return pattern.sub("", text, timeout=SECONDS_FOR_A_PATTERN)
    except (TimeoutError, MemoryError):
        raise Refused(f'The pattern "{pattern.pattern}" takes too long on an output. Simplify it.') from None
