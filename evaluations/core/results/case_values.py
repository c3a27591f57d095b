"""An outcome case by case. Cases go by their number in the order of their ids. Reading this needs no numpy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import with_config

from ..records import WHEN_USED

DIGITS = 10
"""Beyond them, equal differences would be told apart by floating point."""


@with_config(WHEN_USED)
@dataclass(frozen=True)
class CaseValues:
    means: dict[str, list[float | None]] = field(default_factory=dict)
    """By system. For votes, its share of them."""
    disputed: list[int] = field(default_factory=list)
    """Where two raters stood half the scale apart, or chose opposite sides."""
    answers: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    """For each answer in words, by system, where some rater gave it. None for a long scale."""
    leans: dict[str, dict[str, dict[int, float]]] | None = None
    """For votes: `leans[b][a]` is how far each case's votes between the two lean to b, from −1 to 1."""

    def differences(self, system: str, others: Sequence[str]) -> dict[int, float]:
        """The system minus the others' mean, as measured, in the order of the cases."""
        each = [self._between(other, system) for other in others]
        if len(each) == 1:
            return each[0]
        together = defaultdict(list)
        for own in each:
            for case, difference in own.items():
                together[case].append(difference)
        return {case: round(sum(own) / len(own), DIGITS) for case, own in sorted(together.items())}

    def _between(self, a: str, b: str) -> dict[int, float]:
        if self.leans is not None:
            return self.leans.get(b, {}).get(a, {})
        both = enumerate(zip(self.means.get(a, ()), self.means.get(b, ()), strict=False))
        return {
            case: round(second - first, DIGITS)
            for case, (first, second) in both
            if first is not None and second is not None
        }
