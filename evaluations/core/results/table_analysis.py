"""What a table's comparison gains from knowing its scale: the warning, a margin, or a judge's help."""

import math
from dataclasses import dataclass, field, replace

from ..errors import Refused
from ..protocol.settings import FEWEST_RATED
from ..records import SECOND_PASS, JudgeValues, Score, Vote
from ..rubrics.outcome import Outcome
from ..stats.arrays import by_dimension
from ..stats.assisted import with_assistance
from ..stats.looks import Look, Rule
from ..stats.results import Comparison, DimensionComparison
from ..stats.retesting import retested, with_warnings
from ..tables.judgements import Judgements
from ..wording import counted, listed

Rows = list[Score] | list[Vote]


@dataclass
class TableAnalysis:
    table: Judgements
    margin: float | None = None
    scale: tuple[float, float] | None = None
    judge: Judgements | None = None
    notes: list[str] = field(default_factory=list)
    """What was assumed on the way."""

    def of(self, comparison: Comparison) -> Comparison:
        self._refuse_unfit(comparison)
        rated, judged = _by_dimension(self.table), self._judged(comparison)
        dimensions = dict(comparison.dimensions)
        for key in comparison.decisive:
            outcome = self._outcome(key, rated[key])
            if self.margin is not None:
                dimensions[key] = self._against_margin(dimensions[key], outcome, self.margin)
            elif key == comparison.deciding:
                dimensions[key] = with_warnings(dimensions[key], Rule(Look(), outcome.widest))
            if key in judged:
                dimensions[key] = self._assisted(dimensions[key], outcome, rated[key], judged[key])
            mattered = self.margin or key in judged or any(pair.fragile for pair in dimensions[key].pairs)
            if mattered and not (self.scale or outcome.comparative):
                self.notes.append(
                    f'The scale of "{key}" is taken to be {outcome.low:g} to {outcome.high:g}, as its values show. '
                    "If it is wider, give it with --scale MIN:MAX."
                )
        return replace(comparison, dimensions=dimensions)

    def _refuse_unfit(self, comparison: Comparison) -> None:
        if self.margin is not None and not 0 < self.margin < math.inf:
            raise Refused(
                f"The margin cannot be {self.margin:g}. Give how much worse will do, as a number above 0."
            )
        if self.margin and not comparison.baseline:
            raise Refused("A margin says how much worse than the baseline will do. Name a baseline.")
        if self.margin and self.judge:
            raise Refused(
                "A judge's help cannot go with a margin, whose interval has no room for it. Leave one out."
            )
        if self.scale and not -1e50 < self.scale[0] < self.scale[1] < 1e50:
            raise Refused(
                f"The scale cannot be {self.scale[0]:g} to {self.scale[1]:g}. Give its lowest value and then its highest."
            )

    def _outcome(self, key: str, rows: Rows) -> Outcome:
        if self.table.preferences:
            return Outcome(key, key, "nominal", 0, 1, comparative=True)
        values = [row.value for row in rows if isinstance(row, Score)]
        low, high = self.scale or (min(values), max(values))
        if outside := [value for value in (min(values), max(values)) if not low <= value <= high]:
            raise Refused(
                f'"{key}" has the value {outside[0]:g}, which is not on a scale of {low:g} to {high:g}. '
                "Give the whole scale, or name the dimension that it is for as the primary one."
            )
        return Outcome(key, key, "interval", low, high)

    def _against_margin(
        self, compared: DimensionComparison, outcome: Outcome, margin: float
    ) -> DimensionComparison:
        if not outcome.widest:
            raise Refused(
                f'Every value of "{outcome.key}" is {outcome.low:g}, which shows no scale. Give it with --scale MIN:MAX.'
            )
        if cause := outcome.margin_problem(margin):
            assumed = (
                ""
                if self.scale or outcome.comparative
                else " If the scale is wider, give it with --scale MIN:MAX."
            )
            raise Refused(f"The margin {cause}{assumed}")
        rule = Rule(Look(), outcome.widest, max(1, len(compared.pairs)), outcome.as_difference(margin))
        return replace(retested(compared, rule), margin=margin)

    def _judged(self, comparison: Comparison) -> dict[str, Rows]:
        """The judge's rows, by the people's name for their dimension."""
        if self.judge is None:
            return {}
        if bool(self.judge.scores) != bool(self.table.scores):
            raise Refused("One table holds scores and the other preferences. Give two of the same kind.")
        judged = _by_dimension(self.judge)
        if (
            len(judges := {row.rater.removesuffix(SECOND_PASS) for rows in judged.values() for row in rows})
            > 1
        ):
            self.notes.append(
                f"The judge's table has {counted(len(judges), 'judge')}, whose mean is used: {listed(sorted(judges))}."
            )
        if len(judged) == len(comparison.dimensions) == 1:
            return dict(zip(comparison.dimensions, judged.values(), strict=True))
        if comparison.deciding not in judged:
            raise Refused(
                f'The judge\'s table has nothing on "{comparison.deciding}", only on {listed(sorted(judged), 20)}. '
                "Name a dimension that both tables have as the primary one."
            )
        return judged

    def _assisted(
        self, compared: DimensionComparison, outcome: Outcome, rated: Rows, judged: Rows
    ) -> DimensionComparison:
        cases = {row.case_id for row in judged}
        if (most := max((pair.cases for pair in compared.pairs), default=0)) < FEWEST_RATED:
            raise Refused(
                f"A judge's help needs people's ratings of at least {FEWEST_RATED} cases, and \"{outcome.key}\" has "
                f"{most} for a pair of systems. Rate more, or leave the judge out."
            )
        if unknown := sorted(compared.systems.keys() - {name for row in judged for name in _systems(row)}):
            raise Refused(
                f"The judge's table has nothing of {listed(unknown)}. Name the systems alike in both tables."
            )
        if cases.isdisjoint(row.case_id for row in rated):
            raise Refused(
                "The judge's table has none of the cases that people rated. Give the cases the same ids in both."
            )
        if unjudged := {row.case_id for row in rated} - cases:
            self.notes.append(
                f"The judge's table lacks {counted(len(unjudged), 'case')} that people rated, such as "
                f'"{min(unjudged)}". It should hold every case, under the same ids: check that it is the right one.'
            )
        everything = len(cases | unjudged)
        self.notes.append(
            f"The judge's help holds only if people's cases were drawn at random from all {everything:,}."
        )
        return with_assistance(compared, rated, JudgeValues(cases, judged), outcome.low, outcome.high)


def _by_dimension(table: Judgements) -> dict[str, Rows]:
    return {**by_dimension(table.scores), **by_dimension(table.preferences)}


def _systems(row: Score | Vote) -> tuple[str, ...]:
    return (row.system,) if isinstance(row, Score) else (row.system_a, row.system_b)
