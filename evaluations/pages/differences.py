"""One system against another on every outcome, as the results page and the report show it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..core.rubrics.outcome import Outcome
from ..core.rubrics.rubric import TOTAL, Rubric
from ..core.stats.results import DimensionComparison, Pair
from ..core.wording import listed
from .outcome_rows import OutcomeRow
from .plots import Axis

MARGIN_BADGES = {
    "within": ("good", "Within the margin"),
    "worse": ("bad", "Worse than the margin"),
    "inconclusive": ("warn", "Too few cases to say"),
}


@dataclass(frozen=True)
class DifferenceRow:
    label: OutcomeRow
    compared: DimensionComparison
    pair: Pair
    axis: Axis
    neutral: bool

    @property
    def means(self) -> list[float | None]:
        """For votes, the two systems' shares of those between them. Grades have none."""
        if self.label.outcome.comparative:
            lead = None if self.compared.graded else self.pair.difference
            return [None, None] if lead is None else [(1 - lead) / 2, (1 + lead) / 2]
        systems = self.compared.systems
        return [systems[name].mean if name in systems else None for name in (self.pair.a, self.pair.b)]

    @property
    def in_percent(self) -> bool:
        return self.compared.share or self.label.outcome.comparative

    @property
    def all_tied(self) -> bool:
        return self.pair.ties > 0 == self.pair.wins == self.pair.losses

    @property
    def leaves_cases_out(self) -> bool:
        own = (self.compared.systems.get(name) for name in (self.pair.a, self.pair.b))
        return not self.label.outcome.comparative and any(s and s.cases > self.pair.cases > 0 for s in own)

    @property
    def is_cut(self) -> bool:
        within = self.label.outcome.mean_within
        return within is not None and within[0] in self.means

    @property
    def verdict(self) -> tuple[str, str]:
        """The badge's style and words."""
        if self.pair.margin:
            return MARGIN_BADGES[self.pair.margin]
        if not self.pair.clear:
            return "", ""
        if self.neutral:
            return "accent", "More often" if self.pair.gain > 0 else "Less often"
        return ("good", "Better") if self.pair.gain > 0 else ("bad", "Worse")


@dataclass(frozen=True)
class Differences:
    a: str
    b: str
    rows: list[DifferenceRow]
    primary: str

    @property
    def main(self) -> DifferenceRow | None:
        return next((row for row in self.rows if row.label.key == self.primary), None)

    @property
    def has_means(self) -> bool:
        return not all(row.label.outcome.comparative for row in self.rows)

    @property
    def notes(self) -> list[str]:
        """How to read the rows, as far as these need it."""
        return list(self._notes())

    def _notes(self) -> Iterator[str]:
        voted = [row.compared for row in self.rows if row.label.outcome.comparative]
        if not voted:
            yield "Wins count cases."
        elif self.has_means:
            yield "Wins count cases, or votes where raters compared outputs."
        else:
            yield "Wins count votes."
        if any(not each.graded for each in voted):
            yield "For votes, a difference is one system's share minus the other's: 0.2 is 60% against 40%."
        if any(each.graded for each in voted):
            yield "For a graded preference, a difference is the mean grade, where 1 is the strongest."
        if any(row.compared.share for row in self.rows):
            yield "“pp” are percentage points: from 40% to 50% is +10 pp."
        if any(row.leaves_cases_out for row in self.rows):
            yield "A difference uses only the cases in which both systems have a value, so it may not match the means."
        if any(row.label.outcome.conditional for row in self.rows):
            yield "A question marked “if asked” counts only the ratings in which it came up."
        if any(row.is_cut for row in self.rows):
            yield "A mean below 0% is shown as 0%, but counts in full in the difference."

    @property
    def summary(self) -> str:
        """On what the headline does not speak of. A question speaks for its parts."""
        keys = {row.label.outcome.key for row in self.rows}
        others = [r for r in self.rows if r is not self.main and r.label.outcome.parent not in keys]
        names: dict[str, list[str]] = {"better": [], "worse": [], "different": []}
        for row in (row for row in others if row.pair.clear):
            way, name = row.verdict[1].lower(), row.label.outcome.name
            if row.neutral:
                way, name = "different", name.removesuffix(f": {row.label.name}")
            names[way].append(f"“{name}”")
        claims = [f"clearly {way} on {listed(dict.fromkeys(on), 6)}" for way, on in names.items() if on]
        if not claims:
            return f"On no other question is {self.b} clearly better or worse." if others else ""
        return f"Beyond the headline, {self.b} is {', and '.join(claims)}."


def differences(
    rubric: Rubric,
    labels: Mapping[str, OutcomeRow],
    shown: Mapping[str, DimensionComparison],
    primary: str,
    a: str,
    b: str,
) -> Differences:
    scales = _scales(rubric)
    alike: dict[str, list[Pair]] = defaultdict(list)
    for key in labels:
        alike[scales[key]] += shown[key].pairs
    axes = {scale: Axis.of_pairs(pairs) for scale, pairs in alike.items()}
    rows = [
        DifferenceRow(
            label,
            shown[key],
            pair,
            axes[scales[key]].facing(shown[key].better),
            (key != primary and _is_label(label.outcome, rubric)) or shown[key].neutral,
        )
        for key, label in labels.items()
        for pair in [next((each for each in shown[key].pairs if (each.a, each.b) == (a, b)), Pair(a, b))]
    ]
    return Differences(a, b, rows, primary)


def _is_label(outcome: Outcome, rubric: Rubric) -> bool:
    """An option without points, where nothing but a default says that more of it is better."""
    return outcome.is_share and outcome.parent not in rubric.outcomes and outcome.better == "higher"


def _scales(rubric: Rubric) -> dict[str, str]:
    """Outcomes that are counted alike are drawn to one scale."""
    summed = dict.fromkeys(rubric.summed, TOTAL)
    return {
        key: "%"
        if each.in_percent or each.comparative
        else summed.get(each.parent or key, each.parent or key)
        for key, each in rubric.outcomes.items()
    }
