"""Bradley-Terry strengths, with intervals from resampling whole cases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from .arrays import Floats, Ints, totals
from .interval import holm, t_p_value, t_quantile
from .results import SIGNIFICANCE, Rank

RESAMPLES = 2000
RESAMPLES_WHEN_LARGE = 500
LARGE = 50_000
"""Meetings, or 20 times the cells of the table of wins."""

LONGEST_STEP = 1.5
"""A Newton step that moves no difference by more than this cannot lower the likelihood."""


@dataclass(frozen=True)
class Meetings:
    """One entry for each case and pair of systems that met in it. `first` is below `second`."""

    case: Ints
    first: Ints
    second: Ints
    votes: Floats
    second_wins: Floats
    """A tie counts half."""

    def cells(self, systems: int, tables: int) -> Ints:
        """For each of so many tables of wins, laid end to end: where each meeting counts."""
        return (np.arange(tables)[:, None] * systems + self.first) * systems + self.second

    def wins(self, systems: int, cells: Ints, weights: Floats | float = 1.0) -> Floats:
        """Row beats column, with a pseudo-tie in each pair that keeps an unbeaten system finite."""
        shape = len(cells), systems, systems
        met, lost = (
            totals(cells.ravel(), (each * weights).ravel(), math.prod(shape)).reshape(shape)
            for each in (self.votes, self.second_wins)
        )
        return met - lost + lost.swapaxes(1, 2) + (1 - np.eye(systems)) / (2 * (systems - 1))


def strengths(wins: Floats, start: Floats | None = None) -> Floats:
    """Log strengths that sum to zero, for each table in a stack of tables of wins."""
    systems = wins.shape[-1]
    met, won = wins + wins.swapaxes(-1, -2), wins.sum(axis=-1)
    score = np.zeros(won.shape) + (0.0 if start is None else start)
    for _ in range(200):
        chance = special.expit(score[..., :, None] - score[..., None, :])
        weight = met * chance * (1 - chance)
        # Adding a constant to the curvature pins down the sum, which the likelihood leaves free.
        curvature = np.eye(systems) * weight.sum(axis=-1)[..., None] - weight + 1
        step = np.linalg.solve(curvature, (won - (met * chance).sum(axis=-1))[..., None])[..., 0]
        reach = np.ptp(step, axis=-1, keepdims=True)
        score += step * LONGEST_STEP / np.maximum(reach, LONGEST_STEP)
        if reach.max() < 1e-8:
            break
    centred: Floats = score - score.mean(axis=-1, keepdims=True)
    return centred


def ranking(names: Sequence[str], meetings: Meetings, cases_of: Sequence[int], seed: int) -> tuple[Rank, ...]:
    """Best first. `cases_of` gives the number of cases that each system took part in."""
    score = strengths(meetings.wins(len(names), meetings.cells(len(names), 1))[0]).round(12) + 0.0
    order = sorted(range(len(names)), key=lambda system: -round(float(score[system]), 9))
    cases = int(meetings.case.max()) + 1
    if cases < 2:
        return tuple(Rank(names[system], float(score[system]), None, None) for system in order)

    draws = _resampled(meetings, score, cases, seed)
    widening = math.sqrt(cases / (cases - 1))
    tail = float(special.ndtr(-t_quantile(cases - 1) * widening))
    low, high = np.quantile(draws, [tail, 1 - tail], axis=0)

    pairs = list(combinations(order, 2))
    p_values = []
    for better, worse in pairs:
        gap = float(score[better] - score[worse])
        error = float((draws[:, better] - draws[:, worse]).std(ddof=1)) * widening
        fewest = min(cases_of[better], cases_of[worse])
        p = t_p_value(gap / max(error, 1e-9), max(fewest - 1, 1)) if gap > 1e-8 else 1.0
        # A clean sweep has no spread to resample, and can say no more than a sign test does.
        p_values.append(min(1.0, max(p, 2 * 0.5**fewest)))
    behind: dict[int, list[str]] = {system: [] for system in order}
    for (better, worse), p in zip(pairs, holm(p_values), strict=True):
        if p < SIGNIFICANCE:
            behind[better].append(names[worse])
    return tuple(
        Rank(names[at], float(score[at]), float(low[at]), float(high[at]), tuple(behind[at])) for at in order
    )


def _resampled(meetings: Meetings, score: Floats, cases: int, seed: int) -> Floats:
    systems = len(score)
    wanted = RESAMPLES if max(len(meetings.case), 20 * systems**2) <= LARGE else RESAMPLES_WHEN_LARGE
    random = np.random.default_rng(abs(seed))
    batch = max(1, 500_000 // systems**2)
    at_once = max(1, 20_000 // max(cases, len(meetings.case)))
    cells, starts = meetings.cells(systems, at_once), np.arange(at_once)[:, None] * cases

    def tables(count: int) -> Floats:
        drawn = random.integers(cases, size=(count, cases))
        drawn += starts[:count]
        times = totals(drawn.ravel(), size=count * cases).reshape(count, cases)
        return meetings.wins(systems, cells[:count], times.take(meetings.case, axis=1))

    draws = [
        strengths(np.concatenate([tables(count) for count in _in_parts(size, at_once)]), score)
        for size in _in_parts(wanted, batch)
    ]
    return np.concatenate(draws).round(12) + 0.0


def _in_parts(whole: int, most: int) -> list[int]:
    return [min(most, whole - start) for start in range(0, whole, most)]
