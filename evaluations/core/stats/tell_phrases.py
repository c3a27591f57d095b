"""Which outputs hold which runs of one to three words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice, pairwise

import numpy as np

from ..content.words import CHINESE_AND_JAPANESE, THAI_AND_ITS_LIKE
from .arrays import Ints, coded, crossed

# Vowel signs and accents that are characters of their own, as in Hindi and Thai. They are not in \w.
MARKS = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark)[0] == "M")
LETTER = rf"[^\W_{CHINESE_AND_JAPANESE}{THAI_AND_ITS_LIKE}]"
SPACED_WORD = rf"{LETTER}+(?:[{MARKS}]+{LETTER}*)*(?:['’][^\W_]+)?"
# With no spaces to go by, a piece of Thai ends at its next marks.
WORD = rf"{SPACED_WORD}|[{CHINESE_AND_JAPANESE}]|(?:(?=\w)[{THAI_AND_ITS_LIKE}])+[{MARKS}]*"
# The commonest case of WORD, which is found faster so.
ASCII_WORD = r"[A-Za-z0-9]++(?!'|[^\x00-\x7f])"
# Typographic marks and emoji give a system away as well as words do.
TOKEN = re.compile(rf"{ASCII_WORD}|{WORD}|\n|[^\w\s\x00-\x7f]")

LONGEST = 3
HEAD, TAIL = 16_000, 4_000
"""The characters read from the start and the end of a longer output."""
FEWEST_OUTPUTS = 4
"""A rarer phrase could not pass the test anyway."""


@dataclass(frozen=True)
class Phrases:
    spread: Ints
    """How many outputs hold each phrase; the most widespread phrases first."""
    holders: Ints
    """Those outputs, for one phrase after another."""
    tokens: Ints
    """A row for each phrase: its words' places in the vocabulary, and -1 beyond its end."""
    vocabulary: Sequence[str] = ()

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.spread) - self.spread

    @property
    def size(self) -> Ints:
        return np.asarray((self.tokens >= 0).sum(axis=1))

    def words(self, phrase: int) -> list[str]:
        return [self.vocabulary[token] for token in self.tokens[phrase] if token >= 0]

    def outputs(self, phrase: int) -> Ints:
        return self.holders[self.starts[phrase] :][: self.spread[phrase]]

    def by_spread(self) -> Iterator[Ints]:
        """The holders of the phrases that have equally many, a row for each phrase."""
        firsts = np.flatnonzero(np.diff(self.spread, prepend=-1))
        for first, (start, end) in zip(firsts, pairwise([*self.starts[firsts], None]), strict=True):
            yield self.holders[start:end].reshape(-1, self.spread[first])


def phrases_of(texts: Sequence[str], most_entries: int) -> tuple[Phrases, Phrases]:
    """The phrases that open a line, and the phrases anywhere. None runs over a line break."""
    vocabulary, word, output = _tokens(texts)
    is_word = word != vocabulary.index("\n")

    place = np.flatnonzero(is_word)
    code = word[place]
    openings, anywhere = [], []
    for size in range(1, LONGEST + 1):
        # A phrase can be common only where its shorter start is.
        kept = np.bincount(code)[code] >= FEWEST_OUTPUTS
        place, code = place[kept], code[kept]
        opens = ~is_word[place - 1]
        anywhere.append(_table(code, place, word, output, size))
        openings.append(_table(code[opens], place[opens], word, output, size))
        if size < LONGEST:
            goes_on = is_word[place + size]
            place = place[goes_on]
            code = crossed(code[goes_on], word[place + size])
    return _joined(openings, vocabulary, most_entries), _joined(anywhere, vocabulary, most_entries)


def locate(text: str, words: Sequence[str], opening: bool) -> tuple[int, int]:
    """Where a phrase first stands in a text."""
    recent: list[re.Match[str]] = []
    for match in islice(TOKEN.finditer(f"\n{text}"), 10 * HEAD):
        recent = [*recent[-len(words) :], match]
        latest = [each[0].lower() for each in recent]
        if latest[-len(words) :] == list(words) and (not opening or latest[0] == "\n"):
            return recent[-len(words)].start() - 1, match.end() - 1
    return 0, 0


def _tokens(texts: Sequence[str]) -> tuple[list[str], Ints, Ints]:
    """The vocabulary, and for each token its place in that and its text's number.

    No token holds a space, and what stands between spaces mostly repeats, so each such piece is searched once.
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    pieces = []
    for text in texts:
        read = text if len(text) <= HEAD + TAIL else f"{text[:HEAD]}\n{text[-TAIL:]}"
        pieces.append(np.fromiter(map(numbers.__getitem__, f"\n{read.lower()}\n\n".split(" ")), np.int64))
    tokens = list(map(TOKEN.findall, numbers))
    vocabulary, word = coded(list(chain.from_iterable(tokens)))
    piece, lengths = np.concatenate(pieces), np.array(list(map(len, tokens)))
    text_of_piece = np.repeat(np.arange(len(texts)), list(map(len, pieces)))
    return vocabulary, word[_stretches(lengths, piece)], np.repeat(text_of_piece, lengths[piece])


def _stretches(lengths: Ints, chosen: Ints) -> Ints:
    """An array consists of stretches of these lengths. Gives the indices of the chosen ones, end to end."""
    own = lengths[chosen]
    return np.repeat(np.cumsum(lengths)[chosen] - np.cumsum(own), own) + np.arange(own.sum())


def _table(code: Ints, place: Ints, word: Ints, output: Ints, size: int) -> Phrases:
    outputs = int(output[-1]) + 1
    pairs = np.sort(code * outputs + output[place])
    phrase, holder = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], outputs)
    spread = np.bincount(phrase)
    somewhere = np.zeros(len(spread), np.int64)
    somewhere[code] = place
    kept = (spread >= FEWEST_OUTPUTS) & (spread < outputs)
    tokens = np.full((int(kept.sum()), LONGEST), -1)
    tokens[:, :size] = word[somewhere[kept, None] + np.arange(size)]
    return Phrases(spread[kept], holder[kept[phrase]], tokens)


def _joined(parts: list[Phrases], vocabulary: list[str], most_entries: int) -> Phrases:
    spread = np.concatenate([part.spread for part in parts])
    order = np.argsort(-spread, kind="stable")
    order = order[np.cumsum(spread[order]) <= most_entries]
    holders = np.concatenate([part.holders for part in parts])[_stretches(spread, order)]
    return Phrases(spread[order], holders, np.concatenate([part.tokens for part in parts])[order], vocabulary)
