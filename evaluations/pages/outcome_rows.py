"""A rubric's outcomes as the rows of a table, each part under its question."""

from dataclasses import dataclass, replace

from ..core.rubrics.outcome import Outcome
from ..core.rubrics.rubric import TOTAL, Rubric


@dataclass(frozen=True)
class OutcomeRow:
    outcome: Outcome
    name: str
    """As it reads under its question."""
    heading: str = ""
    """The question's name, above its first part, where it has no row of its own."""
    is_total: bool = False
    """It stands for the total too, and shows the total's figures."""

    @property
    def key(self) -> str:
        """Of the figures that it shows."""
        return TOTAL if self.is_total else self.outcome.key


def outcome_rows(rubric: Rubric) -> dict[str, OutcomeRow]:
    questions = {question.key: question.name for question in rubric.asked}
    rows: dict[str, OutcomeRow] = {}
    headed = {"", *rubric.outcomes}
    for key, outcome in rubric.outcomes.items():
        question = questions.get(outcome.parent, "")
        name = outcome.name.removeprefix(f"{question}: ")
        name = "Not applicable" if outcome.counts_not_applicable else name
        rows[key] = OutcomeRow(outcome, name, "" if outcome.parent in headed else question)
        headed.add(outcome.parent)
    return rows


def outcome_name(rubric: Rubric, outcome: Outcome) -> str:
    """A total of one question goes by that question's name."""
    row = distinct_rows(rubric, outcome.key).get(outcome.key)
    return (row.outcome if row else outcome).name


def distinct_rows(rubric: Rubric, primary: str) -> dict[str, OutcomeRow]:
    """Without a total that repeats its only question. If that total decides, the question's row takes its place."""
    rows = outcome_rows(rubric)
    summed = [rows[key] for key in rubric.summed]
    # A mean that is cut is not the total's.
    if len(summed) == 1 and not summed[0].outcome.mean_within:
        del rows[TOTAL]
        rows[summed[0].key] = replace(summed[0], is_total=primary == TOTAL)
    return {row.key: row for row in rows.values()}
