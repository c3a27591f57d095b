"""Marked stretches of a text. Offsets count code points, and the end is excluded."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..content.words import CHINESE_AND_JAPANESE

# Han, kana, Thai, Lao, Burmese and Khmer. Raters mark parts of such a run, so each character stands for a word.
_UNSPACED = CHINESE_AND_JAPANESE + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
WORD = re.compile(rf"[^\s{_UNSPACED}]+|[{_UNSPACED}]")
PARTNERED = 0.75
"""The share of the marks of an answer and its reference, together, that must overlap one of the other's."""
SLACK = 40
"""A mark may be twice as long as the reference's, or longer by this. Else marking everything would be right."""


class Mark(NamedTuple):
    start: int | None
    end: int | None
    """None, as is `start`, for something left out."""
    text: str
    category: str
    severity: str
    weight: float

    @property
    def labels(self) -> str:
        return ", ".join(filter(None, (self.category, self.severity)))

    @property
    def quote(self) -> str:
        """Shortened in the middle, as on the rating page."""
        if self.start is None:
            return "Something left out"
        return f"“{self.text if len(self.text) <= 80 else f'{self.text[:45]} … {self.text[-25:]}'}”"

    def finds(self, reference: "Mark") -> bool:
        if self.start is None or self.end is None or reference.start is None or reference.end is None:
            return self.start == reference.start
        length = reference.end - reference.start
        overlaps = self.start < reference.end and reference.start < self.end
        return overlaps and self.end - self.start <= length + max(length, SLACK)


def agree(given: Sequence[Mark], reference: Sequence[Mark]) -> bool:
    """By overlap, whatever the labels. A mark that weighs nothing needs no partner."""
    partnered = [any(mark.finds(right) for right in reference) for mark in given if mark.weight]
    partnered += [any(mark.finds(right) for mark in given) for right in reference if right.weight]
    return sum(partnered) >= PARTNERED * len(partnered)


@lru_cache(1)
def _words(text: str) -> list[tuple[int, int]]:
    """An output's ratings come one after the other."""
    return list(map(re.Match.span, WORD.finditer(text)))


def marked_words(text: str, marks: Sequence[Mark]) -> list[int]:
    """For each word, 1 if a mark touches it."""
    words = _words(text)
    touched = [0] * len(words)
    for mark in marks:
        if mark.start is not None and mark.end is not None:
            first = bisect_right(words, mark.start, key=lambda word: word[1])
            after = bisect_left(words, mark.end, key=lambda word: word[0])
            touched[first:after] = [1] * (after - first)
    return touched


def located(quote: str, text: str, taken: Collection[tuple[int, int]]) -> tuple[int, int] | None:
    """Where a quote stands, however it is spaced.

    Of several places it is the first that is not `taken`, and whole words come before parts of words.
    """
    pattern = r"\s+".join(map(re.escape, quote.split())) or re.escape(quote)
    places = [match.span() for match in re.finditer(rf"(?<!\w){pattern}(?!\w)", text)]
    places = places or [match.span() for match in re.finditer(pattern, text)]
    return next((place for place in places if place not in taken), places[0] if places else None)


class Stretch(NamedTuple):
    text: str
    depth: int
    """How many marks cover it."""
    ending: list[tuple[int, int]]
    """The start and end of the marks that end with it, each once."""


def stretches(text: str, marks: Sequence[Mark]) -> Iterator[Stretch]:
    """The whole text, cut wherever a mark starts or ends."""
    steps, ending, depth = Counter({0: 0, len(text): 0}), defaultdict(set), 0
    for mark in marks:
        if mark.start is not None and mark.end is not None:
            steps.update({mark.start: 1, mark.end: -1})
            ending[mark.end].add((mark.start, mark.end))
    for start, end in pairwise(sorted(steps)):
        depth += steps[start]
        yield Stretch(text[start:end], depth, sorted(ending[end]))
