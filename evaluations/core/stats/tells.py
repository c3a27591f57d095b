"""What would give a system away to a rater? Rules, then a test of shape and wording.

The test shuffles the systems' labels within each case, which for two systems is a sign flip, and compares
each feature with the largest statistic of its family in each shuffle. So thousands of phrases raise no more
false alarms than one would.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ..content.conversations import habits
from ..content.stored import loaded
from ..content.words import WORD, count_words
from ..records import OutputRow
from .arrays import Floats, Ints, coded, grouped, means, members, totals
from .phrasing import percent
from .tell import EXAMPLES, Tell, example
from .tell_phrases import Phrases, locate, phrases_of
from .tell_rules import after_line_break, rule_tells

MOST_CASES, MOST_OUTPUTS, FEWEST_SAMPLED = 500, 1500, 30
SHUFFLES, FEWEST_SHUFFLES = 999, 199
WORK = 8_000_000_000
"""Additions in the phrase test. Past this, the rarest phrases are left out."""
AT_ONCE = 1024
"""So many holders are counted in so many shuffles at a time, which the processor's cache has room for."""

SHAPE_LEVEL, OPENING_LEVEL, PHRASE_LEVEL = 0.015, 0.015, 0.02
"""The three families share a false-alarm rate of 5%."""

SMALLEST_LEAD = 0.15
"""With many cases, differences pass the test that no rater could use."""
PHRASES_SHOWN = 5

SHAPES = {
    "words": WORD,
    "headings": re.compile(r"^ {0,3}(?:#{1,6}[ \t]|\*\*[^*\n]{1,80}\*\*:?[ \t\r]{0,4}$)", re.MULTILINE),
    "list items": re.compile(r"^[ \t]{0,12}(?:[-*+•]|\d{1,3}[.)])[ \t]", re.MULTILINE),
    "emphasised passages": re.compile(r"\*[^\s*][^*\n]{0,200}\*|__[^\s_][^_\n]{0,200}__"),
    "formulas in dollar signs": re.compile(r"\$(?=[^$\n]{0,200}[\\^=])[^$\n]{1,200}\$(?!\w)|\$\$\r?\n"),
    "formulas in backslashed brackets": re.compile(r"\\[(\[]"),
}
_COUNTED = [after_line_break(shape) for shape in SHAPES.values()]
_TWO_BLANKS, _BLANK_OPENING = re.compile(r"  (?<=\S  ) *\S"), re.compile(r"\n \S")
_INVISIBLE = "\u00a0\u00ad\u2009\u200b\u202f\u2060\ufeff"
"""Without the joiners, which some scripts need."""


def _stray_blanks(text: str) -> int:
    """Where a pattern has taken words out of a line, the blank beside them stays."""
    in_line = len(_TWO_BLANKS.findall(text)) + text.count(" .") + text.count(" ,")
    return in_line + text.count(" \n") + len(_BLANK_OPENING.findall(text))


BLANKS: dict[str, Callable[[str], int]] = {
    "blanks at the start": lambda text: len(text) - len(text.lstrip()),
    "blanks at the end": lambda text: len(text) - len(text.rstrip()),
    "carriage returns": lambda text: text.count("\r"),
    "stray blanks": _stray_blanks,
    "invisible characters": lambda text: sum(map(text.count, _INVISIBLE)),
}
"""Formatting hides them, but a rater is sent the text as it was written too."""
FLATTEN = "Flattening the formatting of all outputs would hide this."
FINAL_ANSWERS = "Raters may notice. Showing only the final answers would hide this."
IN_RAW_TEXT = "Both kinds are typeset alike, but the raw text shows which. Ask all systems for the same kind."
TRIM = "Raters get them with the raw text. Any cleaning rule, such as flattening, trims all outputs."
ADVICE = {
    "words": "Raters may notice; ask all systems for the same length, or read the length-adjusted result.",
    "formulas in dollar signs": IN_RAW_TEXT,
    "formulas in backslashed brackets": IN_RAW_TEXT,
    "blanks at the start": TRIM,
    "blanks at the end": TRIM,
    "carriage returns": r"Raters get them with the raw text. Remove the pattern \r from all outputs alike.",
    "stray blanks": "Raters get them with the raw text. If a pattern left them, let it take a blank with its words.",
    "invisible characters": "Raters get no-break and zero-width spaces with the raw text. Replace them in the files.",
}


@dataclass(frozen=True)
class Sample:
    outputs: list[OutputRow]
    names: list[str]
    system: Ints
    case: Ints
    shuffled: Ints
    """A row for each output: its system in each shuffle."""


def find_tells(outputs: Sequence[OutputRow], *, names: Iterable[str] = (), seed: int = 0) -> list[Tell]:
    """`names` are further model names to look for. Those in the outputs' own facts are included."""
    ordered = sorted(outputs, key=lambda output: (output.case_id, output.system, output.trial))
    ruled = rule_tells(ordered, names)
    known = {(t.system, part.lower()) for t in ruled if not t.own_name for part in t.feature.split(", ")}
    tested = tested_tells(ordered, seed=seed)
    return [*ruled, *(tell for tell in tested if (tell.system, tell.feature.lower()) not in known)]


def tested_tells(outputs: Sequence[OutputRow], *, seed: int = 0) -> list[Tell]:
    """The test alone, without the rules."""
    sample = sample_of(outputs, seed)
    if sample is None:
        return []
    columns = sample.shuffled.shape[1] * (len(sample.names) - 1)
    openings, anywhere = phrases_of([output.text for output in sample.outputs], WORK // columns)
    shown: list[tuple[int, set[str], set[int]]] = []
    return [
        *_shape_tells(sample),
        *_phrase_tells(sample, openings, True, shown),
        *_phrase_tells(sample, anywhere, False, shown),
    ]


def sample_of(outputs: Sequence[OutputRow], seed: int, most_outputs: int = MOST_OUTPUTS) -> Sample | None:
    """The first trial of each system, in cases that have at least two systems."""
    cases: dict[str, dict[str, OutputRow]] = {}
    for output in sorted(outputs, key=lambda output: (output.case_id, output.system, output.trial)):
        cases.setdefault(output.case_id, {}).setdefault(output.system, output)
    usable = [list(each.values()) for each in cases.values() if len(each) > 1]
    if len(usable) < 2:
        return None
    random = np.random.default_rng(abs(seed))
    most = min(MOST_CASES, max(FEWEST_SAMPLED, most_outputs * len(usable) // sum(map(len, usable))))
    rows = _in_order_of_texts([usable[at] for at in sorted(random.permutation(len(usable))[:most])])
    names, system = coded([output.system for output in rows])
    case = coded([output.case_id for output in rows])[1]
    shuffles = SHUFFLES if len(names) <= 12 else FEWEST_SHUFFLES
    shuffled = [random.permuted(np.tile(system[own, None], shuffles), axis=0) for own in members(case)]
    return Sample(rows, names, system, case, np.concatenate(shuffled))


def _in_order_of_texts(cases: Sequence[Sequence[OutputRow]]) -> list[OutputRow]:
    """In the order of their names, three systems would get other shuffles if two swapped names, and so other tells."""
    by_system = grouped(chain.from_iterable(cases), lambda output: output.system)
    names = sorted(by_system, key=lambda name: [(o.case_id, o.text, str(o.parts)) for o in by_system[name]])
    rank = {name: number for number, name in enumerate(names)}
    return [output for case in cases for output in sorted(case, key=lambda output: rank[output.system])]


def _p_values(observed: Floats, largest: Floats) -> Floats:
    """The share of shuffles, the real labels among them, whose largest statistic is as large."""
    smaller = np.searchsorted(np.sort(largest), observed - 1e-9)
    return np.asarray((1 + len(largest) - smaller) / (1 + len(largest)), np.float64)


def shifts(sample: Sample, values: Floats) -> tuple[Floats, Floats, Floats]:
    """`values` has a column for each feature. Gives each output's distance from the mean of its case, and for
    each system and feature a standard score and its p value.
    """
    case, systems = sample.case, range(len(sample.names))
    offset = (values - np.array([means(case, column) for column in values.T]).T[case]).round(12)
    variance = np.array([means(case, column**2) for column in offset.T]).T[case]
    scale = np.sqrt([variance[sample.system == system].sum(axis=0) for system in systems]) + 1e-12
    observed = np.array([(sample.system == system) @ offset for system in systems]) / scale
    shuffled = np.array([(sample.shuffled == system).T @ offset for system in systems]) / scale[:, None]
    return offset, observed, _p_values(np.abs(observed), np.abs(shuffled).max(axis=(0, 2)))


def _shape_counts(text: str) -> list[int]:
    lines = "\n" + text
    shapes = [count_words(text) if shape is WORD else len(shape.findall(lines)) for shape in _COUNTED]
    return shapes + [count(text) for count in BLANKS.values()]


def _shape_tells(sample: Sample) -> Iterator[Tell]:
    case, systems = sample.case, range(len(sample.names))
    counts = np.array([_shape_counts(output.text) for output in sample.outputs], float)
    features = [*SHAPES, *BLANKS]
    if any(output.parts for output in sample.outputs):
        counted = [habits(loaded(output.text, output.parts)) for output in sample.outputs]
        features, counts = [*features, *counted[0]], np.c_[counts, [list(own.values()) for own in counted]]
    offset, observed, p = shifts(sample, np.log1p(counts))

    for system, shape in np.argwhere(p <= SHAPE_LEVEL).tolist():
        more = observed[system, shape] > 0
        # Of two systems, one's "fewer" is the other's "more".
        if len(systems) == 2 and not more:
            continue
        own = np.flatnonzero(sample.system == system)
        lead = offset[own, shape] * (1 if more else -1)
        ahead = int((lead > 0).sum())
        count = counts[:, shape]
        mine = float(count[own].mean())
        rest = float(((totals(case, count)[case] - count) / (totals(case)[case] - 1))[own].mean())
        if ahead - (lead < 0).sum() < SMALLEST_LEAD * len(own) or abs(mine - rest) < 0.05 * max(mine, rest):
            continue
        name, feature = sample.names[system], features[shape]
        advice = ADVICE.get(feature, FLATTEN if feature in SHAPES else FINAL_ANSWERS)
        clearest = [
            sample.outputs[at] for at in own[np.argsort(-lead, kind="stable")[: min(ahead, EXAMPLES)]]
        ]
        places = [SHAPES.get(feature, WORD).search(output.text) for output in clearest]
        yield Tell(
            "length" if feature == "words" else "format",
            feature,
            ahead,
            name,
            tuple(example(row, *(at.span() if at else ())) for row, at in zip(clearest, places, strict=True)),
            f"{name} has {'more' if more else 'fewer'} {feature} than the others in {ahead:,} of "
            f"{len(own):,} cases: {mine:,.1f} on average, against {rest:,.1f}. {advice}",
            float(p[system, shape]),
        )


def _times_log(count: Floats, share: Floats) -> Floats:
    """Zero where the count is. SciPy's `xlogy` takes longer to load than this whole test takes on most studies."""
    return np.asarray(count * np.log(np.where(count == 0, 1.0, share)), np.float64)


def _excess(own: Floats, holders: Floats, size: Floats, outputs: int) -> Floats:
    """The likelihood-ratio statistic for a phrase being more common in one system than in the rest.

    It ranks "often here and never there" above an equal gap in a word that all systems use.
    """

    def fit(hits: Floats, of: Floats | int) -> Floats:
        return _times_log(hits, hits / of) + _times_log(of - hits, 1 - hits / of)

    gain = fit(own, size) + fit(holders - own, outputs - size) - fit(holders, outputs)
    return np.where(own * outputs > holders * size, 2 * gain, 0.0)


def _largest_excess(sample: Sample, phrases: Phrases) -> Floats:
    """For each shuffle. Among phrases with as many holders, only the highest count can be the largest."""
    systems, (outputs, shuffles) = len(sample.names), sample.shuffled.shape
    sizes, groups, largest = totals(sample.system), list(phrases.by_spread()), []
    spreads = np.array([group.shape[1] for group in groups], np.float64)
    batch = max(1, AT_ONCE // (systems - 1))
    for first in range(0, shuffles, batch):
        labels = sample.shuffled[:, None, first : first + batch]
        chosen = (labels == np.arange(systems - 1)[:, None]).view(np.uint8)
        highest = np.array([_highest_counts(group, chosen) for group in groups], np.int64)
        # The shuffles give few distinct counts, so each one's statistic is computed once.
        low, high = highest.min(axis=2, keepdims=True), highest.max(axis=2, keepdims=True)
        counts = np.minimum(low + np.arange((high - low).max() + 1.0), high)
        excess = _excess(counts, spreads[:, None, None], sizes[:, None], outputs)
        largest.append(np.take_along_axis(excess, highest - low, axis=2).max(axis=(0, 1)))
    return np.concatenate(largest)


def _highest_counts(holders: Ints, chosen: NDArray[np.uint8]) -> Ints:
    """By system and shuffle, the most of one phrase's holders that are the system's.

    `chosen` says by output, system and shuffle whether the output is the system's. It lacks the last system,
    which has whatever the others do not.
    """
    spread = holders.shape[1]
    step, small = max(1, AT_ONCE // spread), np.min_scalar_type(spread)
    most, fewest = [], []
    for start in range(0, len(holders), step):
        counts = chosen[holders[start : start + step].T].sum(axis=0, dtype=small)
        most.append(counts.max(axis=0))
        fewest.append(counts.sum(axis=1, dtype=small).min(axis=0))
    return np.vstack([np.max(most, axis=0), spread - np.min(fewest, axis=0)])


def _phrase_tells(
    sample: Sample, phrases: Phrases, opening: bool, shown: list[tuple[int, set[str], set[int]]]
) -> Iterator[Tell]:
    """`shown` gathers what has been reported, so that the parts of one phrase are not reported again."""
    holders = phrases.spread.astype(np.float64)
    if not len(holders):
        return
    outputs, sizes = len(sample.outputs), totals(sample.system)
    largest = _largest_excess(sample, phrases)
    for system, name in enumerate(sample.names):
        own = np.add.reduceat((sample.system == system)[phrases.holders], phrases.starts, dtype=np.float64)
        excess = _excess(own, holders, sizes[system], outputs)
        p = _p_values(excess, largest)
        here, elsewhere = own / sizes[system], (holders - own) / (outputs - sizes[system])
        usable = (here - elsewhere >= SMALLEST_LEAD) | (here >= 5 * elsewhere)
        telling = np.flatnonzero((p <= (OPENING_LEVEL if opening else PHRASE_LEVEL)) & usable & (excess > 0))
        room = PHRASES_SHOWN
        for phrase in telling[np.lexsort((-phrases.size[telling], -excess[telling].round(6)))].tolist():
            words = phrases.words(phrase)
            rows = {at for at in phrases.outputs(phrase).tolist() if sample.system[at] == system}
            if any(
                whose == system and said & set(words) and len(rows & where) >= 0.8 * len(rows)
                for whose, said, where in shown
            ):
                continue
            shown.append((system, set(words), rows))
            first = [sample.outputs[at] for at in sorted(rows)[:EXAMPLES]]
            places = [locate(output.text, words, opening) for output in first]
            text = first[0].text[slice(*places[0])] or " ".join(words)
            yield Tell(
                "phrase",
                text,
                len(rows),
                name,
                tuple(example(output, *place) for output, place in zip(first, places, strict=True)),
                f"“{text}” {'opens a line' if opening else 'appears'} in {len(rows):,} of "
                f"{sizes[system]:,.0f} outputs of {name}, and in {percent(float(elsewhere[phrase]))} of the "
                "others. Raters may learn to recognise it; remove it if it is no part of the answer.",
                float(p[phrase]),
            )
            room -= 1
            if not room:
                break
