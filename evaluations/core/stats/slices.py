"""Where a difference comes from: the cases cut by their columns, with a guard against chance findings."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import fsum, sqrt
from statistics import quantiles
from typing import NamedTuple

from .results import ROUNDING, SIGNIFICANCE

FEWEST_TESTED = 10
"""Cases on each side."""

Column = dict[str, list[int]]
"""The numbers of the cases in each slice, by its name."""


@dataclass(frozen=True)
class Slice:
    column: str
    value: str
    cases: int
    difference: float
    contribution: float
    """Its part of the whole difference. Those of a column's slices add up to that."""
    stands_out: bool = False

    @property
    def where(self) -> str:
        return slice_name(self.column, self.value)


def slice_name(column: str, value: str) -> str:
    """As a filter gives it."""
    return f"{column}={value}"


def by_value(cells: Sequence[str]) -> Column:
    """Cells that differ only in letter case or in spaces are one value, under its first spelling."""
    names: dict[str, str] = {}
    column: Column = {}
    for number, cell in enumerate(cells):
        name = " ".join(cell.split())
        column.setdefault(names.setdefault(name.casefold(), name), []).append(number)
    return dict(sorted(column.items(), key=lambda entry: entry[0].casefold()))


def by_quartile(values: Sequence[float | None]) -> Column:
    """A value on a cut belongs below it. Cases with none have the empty name."""
    cuts = sorted(set(quantiles([value for value in values if value is not None], method="inclusive")))
    ends = [f"{cut:.12g}" for cut in cuts]
    between = (f"over {low}, up to {high}" for low, high in pairwise(ends))
    names = [f"up to {ends[0]}", *between, f"over {ends[-1]}"]
    column: Column = {name: [] for name in (*names, "")}
    for number, value in enumerate(values):
        column["" if value is None else names[bisect_left(cuts, value)]].append(number)
    return {name: cases for name, cases in column.items() if cases}


class Sums(NamedTuple):
    cases: int
    total: float
    squares: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Sums":
        return cls(len(values), fsum(values), fsum([value * value for value in values]))

    @property
    def variance(self) -> float:
        return max(0.0, self.squares - self.total**2 / self.cases) / (self.cases - 1)

    def without(self, part: "Sums") -> "Sums":
        return Sums(self.cases - part.cases, self.total - part.total, self.squares - part.squares)


def apart(one: Sums, rest: Sums) -> float:
    """The larger p of Student's and Welch's t. Welch's alone takes a slice of ties for a finding."""
    from .interval import t_p_value  # Loads scipy.

    gap, freedom = one.total / one.cases - rest.total / rest.cases, one.cases + rest.cases - 2
    pooled = ((one.cases - 1) * one.variance + (rest.cases - 1) * rest.variance) / freedom
    noise = ROUNDING * (one.squares + rest.squares) / freedom
    if pooled <= noise:
        return float(gap**2 <= noise)
    first, second = one.variance / one.cases, rest.variance / rest.cases
    own_freedom = (first + second) ** 2 / (first**2 / (one.cases - 1) + second**2 / (rest.cases - 1))
    student = t_p_value(gap / sqrt(pooled * (1 / one.cases + 1 / rest.cases)), freedom)
    return max(student, t_p_value(gap / sqrt(first + second), own_freedom))


def slices(differences: Mapping[int, float], columns: Mapping[str, Column], sign: int = 1) -> list[Slice]:
    """Every slice of every column, the largest loss first. With a `sign` of −1, a loss lies above zero."""
    whole, parts = Sums.of(list(differences.values())), {}
    for name, column in columns.items():
        for value, cases in column.items():
            if own := [differences[case] for case in cases if case in differences]:
                parts[name, value] = Sums.of(own)
    unlike = _unlike_the_rest(parts, whole)
    every = [
        Slice(*key, own.cases, own.total / own.cases, own.total / whole.cases, key in unlike)
        for key, own in parts.items()
    ]
    return sorted(every, key=lambda each: round(sign * each.contribution, 12))


def _unlike_the_rest(parts: Mapping[tuple[str, str], Sums], whole: Sums) -> set[tuple[str, str]]:
    sizes = Counter(name for name, _ in parts)
    # The two slices of a column with two values are one comparison.
    tests = {
        key: key[:1] if sizes[key[0]] == 2 else key
        for key, own in parts.items()
        if min(own.cases, whole.cases - own.cases) >= FEWEST_TESTED
    }
    if not tests:
        return set()
    from .interval import holm  # Loads scipy.

    p_values = {test: apart(parts[key], whole.without(parts[key])) for key, test in tests.items()}
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    return {key for key, test in tests.items() if adjusted[test] < SIGNIFICANCE}
