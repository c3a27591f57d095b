"""What is left in a rewritten image or clip that would give its system away.

A generator's setting, such as a size or a sample rate, shows in a few cases, and is found by a rule. What varies
from one output to the next is tested as a text's length is.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..content.media.copy import Facts
from .arrays import Floats, Ints, members, totals
from .phrasing import percent
from .tell import EXAMPLES, Example, Kind, Tell
from .tells import SMALLEST_LEAD, Sample, shifts

LEVEL = 0.05
"""For all features together."""
PLAIN, FEWEST_CASES = 6, 3
"""A difference of so many times the least that is noticed needs no test, if no case goes against it."""


@dataclass(frozen=True)
class Feature:
    kind: Kind
    name: str
    value: Callable[[Facts], float]
    worded: Callable[[float], str]
    advice: str
    is_setting: bool = False
    noticed: float = 0.1
    """The least difference of means that a rater could use: a share of the larger, unless `absolute`."""
    absolute: bool = False

    def said(self, mine: float, rest: float) -> str:
        """It names no system."""
        return f"One system's {self.name} is {self.worded(mine)}, against {self.worded(rest)} on average"


FEATURES = {
    "image": (
        Feature("size", "longer side", lambda f: max(f["width"], f["height"]), "{:,.0f} pixels".format,
                "Scaling all images to the smallest size would hide this.", is_setting=True),
        Feature("aspect", "ratio of width to height", lambda f: round(f["width"] / f["height"], 2), "{:.2f}".format,
                "Cutting all images to one aspect would hide this.", is_setting=True, noticed=0.03),
        Feature("byte_length", "file length", lambda f: f["bytes"], "{:,.0f} bytes".format,
                "Only a rater who looks into the browser's tools sees it. One size and aspect, uncompressed, hides it, "
                "unless only some images have transparency."),
    ),
    "audio": (
        Feature("sample_rate", "sample rate", lambda f: f["sample_rate"], "{:,.0f} Hz".format,
                "Resampling all clips to the lowest rate would hide this.", is_setting=True, noticed=0.01),
        Feature("channels", "number of channels", lambda f: f["channels"], "{:.2g}".format,
                "Mixing all clips to mono would hide this.", is_setting=True),
        Feature("duration", "duration", lambda f: round(f["seconds"], 2), "{:.2f} seconds".format,
                "Trim the silence, or cut all clips to the shortest if their pace is not being judged.", is_setting=True),
        Feature("bandwidth", "highest frequency", lambda f: f["bandwidth"], "{:,.0f} Hz".format,
                "The lower sounds duller. Resampling all clips to twice that would hide this.", noticed=0.15),
        Feature("loudness", "loudness", lambda f: f["loudness"], "{:.1f} LUFS".format,
                "Raters tend to prefer the louder. Levelling the loudness would hide this.", noticed=1, absolute=True),
        Feature("leading_silence", "silence at the start", lambda f: f["leading_silence"], "{:.3f} seconds".format,
                "Trimming the silence would hide this.", noticed=0.02, absolute=True),
        Feature("trailing_silence", "silence at the end", lambda f: f["trailing_silence"], "{:.2f} seconds".format,
                "Trim the silence. If all clips get one length, take the shortest, since the rest is filled with silence.",
                absolute=True),
    ),
}  # fmt: skip


def media_tells(type: str, sample: Sample, facts: Sequence[Facts]) -> Iterator[Tell]:
    """`facts` are of each sampled output's file, as raters get it."""
    features = FEATURES[type]
    values = np.array([[feature.value(each) for feature in features] for each in facts], float)
    ranks = np.empty_like(values)
    for own in members(sample.case):
        # Ranks within a case, so that one odd file cannot hide what the others show.
        ranks[own] = np.sign(values[own, None] - values[None, own]).sum(axis=1)
    _, observed, p = shifts(sample, ranks)
    for number, feature in enumerate(features):
        column, systems = values[:, number], range(len(sample.names))
        tells = [tell for s in systems if feature.is_setting for tell in _setting(feature, sample, column, s)]
        for system in () if tells else systems:
            lead = ranks[:, number] * observed[system, number]
            tells += _shift(feature, sample, column, lead, system, p[system, number])
        # Of two systems, one's "less" is the other's "more". The count of the first would say whose name comes first.
        yield from sorted(tells, key=lambda tell: -tell.outputs)[:1] if len(systems) == 2 else tells


def _others(sample: Sample, values: Floats) -> Floats:
    """For each output, the mean over the rest of its case."""
    return (totals(sample.case, values)[sample.case] - values) / (totals(sample.case)[sample.case] - 1)


def _setting(feature: Feature, sample: Sample, values: Floats, system: int) -> Iterator[Tell]:
    """A value that most of one system's outputs have, and few of the others in their cases."""
    own, name = np.flatnonzero(sample.system == system), sample.names[system]
    usual, count = Counter(values[own].tolist()).most_common(1)[0]
    elsewhere = float(_others(sample, 1.0 * (values == usual))[own].mean())
    if count > 1 and count / len(own) - elsewhere > 0.5:
        sentence = (
            f"The {feature.name} is {feature.worded(usual)} in {count:,} of {len(own):,} outputs of {name}, "
            f"and in {percent(elsewhere)} of the others. {feature.advice}"
        )
        examples = _examples(feature, sample, values, own[values[own] == usual])
        said = feature.said(usual, _others(sample, values)[own].mean())
        yield Tell(feature.kind, said, count, name, examples, sentence)


def _shift(
    feature: Feature, sample: Sample, values: Floats, lead: Floats, system: int, p: float
) -> Iterator[Tell]:
    own, name = np.flatnonzero(sample.system == system), sample.names[system]
    mine, rest, ahead = values[own].mean(), _others(sample, values)[own].mean(), own[lead[own] > 0]
    gap, behind = abs(mine - rest), (lead[own] < 0).sum()
    noticed = feature.noticed * (1 if feature.absolute else max(mine, rest))
    shown_by_test = p <= LEVEL and gap > noticed and len(ahead) - behind >= SMALLEST_LEAD * len(own)
    if shown_by_test or (
        gap > PLAIN * noticed and len(ahead) >= max(FEWEST_CASES, len(own) / 2) and not behind
    ):
        sentence = (
            f"The {feature.name} sets {name} apart in {len(ahead):,} of {len(own):,} cases: "
            f"{feature.worded(mine)} on average, against {feature.worded(rest)}. {feature.advice}"
        )
        examples = _examples(feature, sample, values, ahead)
        # An exact mean is the sum of some known files' figures, and so says which.
        said = feature.said(float(f"{mine:.2g}"), float(f"{rest:.2g}"))
        yield Tell(feature.kind, said, len(ahead), name, examples, sentence, float(p))


def _examples(feature: Feature, sample: Sample, values: Floats, rows: Ints) -> tuple[Example, ...]:
    return tuple(
        Example(sample.outputs[row].case_id, sample.outputs[row].system, feature.worded(values[row]))
        for row in rows[:EXAMPLES]
    )
