"""Agreement as the study's pages and its report show it."""

from dataclasses import dataclass, replace

from ..core.rubrics.outcome import Outcome
from ..core.rubrics.rubric import TOTAL, Rubric
from ..core.stats.agreement import Agreement
from ..models import Study
from .outcome_rows import OutcomeRow, distinct_rows, outcome_rows
from .plots import Axis

MOST_VALUES = 40
VERDICTS = {
    "confirmed": ("good", "Raters agree"),
    "inconclusive": ("warn", "Not yet sure"),
    "unreliable": ("bad", "Raters differ"),
    "undefined": ("", "Undefined"),
}


@dataclass(frozen=True)
class AgreementRow:
    label: OutcomeRow
    agreement: Agreement

    @property
    def outcome(self) -> Outcome:
        return self.label.outcome

    @property
    def given(self) -> str:
        """The histogram, in words."""
        counts = self.agreement.distribution
        if len(counts) > MOST_VALUES:
            return f"{len(counts):,} different values, from {counts[0][0]:g} to {counts[-1][0]:g}."
        return " ".join(f"{value if isinstance(value, str) else f'{value:g}'}: {n}." for value, n in counts)

    @property
    def always_zero(self) -> bool:
        return [value for value, n in self.agreement.distribution if n] == [0]

    @property
    def verdict(self) -> tuple[str, str]:
        """The badge's style and words."""
        return VERDICTS[self.agreement.verdict]


@dataclass(frozen=True)
class AgreementTable:
    rows: list[AgreementRow]
    primary: AgreementRow
    axis: Axis
    unused: tuple[str, ...] = ()
    """The names of the span categories that have no row."""

    @property
    def weakest(self) -> list[AgreementRow]:
        """The three single questions that fall furthest short of the gate, if there are several."""
        keys = {row.outcome.key for row in self.rows}
        sums = {row.outcome.key for row in self.rows if row.outcome.sums_parts} | {TOTAL}
        # A checklist speaks through its items. Any other question speaks for its parts.
        questions = [
            r for r in self.rows if r.outcome.key not in sums and r.outcome.parent not in keys - sums
        ]
        if len(questions) < 2:
            return []
        weak = [row for row in questions if row.agreement.alpha is not None and not row.agreement.passes]
        return sorted(weak, key=lambda row: row.agreement.alpha or 0)[:3]


def agreement_table(study: Study, figures: dict[str, Agreement] | None) -> AgreementTable | None:
    """There is none while a large study's first figures are on their way."""
    if not figures:
        return None
    settings = study.blind_settings
    labels = outcome_rows(study.rubric)
    rows = {key: AgreementRow(labels[key], figure) for key, figure in figures.items()}
    lowest = min(figure.low or figure.alpha or 0 for figure in figures.values())
    axis = Axis(-1 if lowest < -0.5 else -0.5 if lowest < 0 else 0, 1, settings.agreement_gate)
    return AgreementTable(list(rows.values()), rows[settings.primary], axis)


def shortened(table: AgreementTable, rubric: Rubric) -> AgreementTable:
    """Without the rows that say nothing: a total of one question, and span categories that nobody used."""
    figures = {row.outcome.key: row.agreement for row in table.rows}
    primary = table.primary.outcome.key
    rows = {
        key: AgreementRow(label, replace(figures[key], second=figures[label.outcome.key].second))
        for key, label in distinct_rows(rubric, primary).items()
        if key in figures
    }
    marking = [question for question in rubric.asked if question.reads_text]
    categories = [part.key for question in marking for part in question.outcomes() if part.parent]
    unused = [key for key in categories if key != primary and key in rows and rows[key].always_zero]
    labels = [rows.pop(key).label for key in unused]
    names = tuple(label.outcome.name if len(marking) > 1 else label.name for label in labels)
    return AgreementTable(list(rows.values()), rows[primary], table.axis, names)
