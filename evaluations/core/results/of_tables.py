"""Agreement and comparison for a table that was read from a file, whether it holds ratings or preferences."""

import unicodedata
from collections.abc import Iterable
from math import inf

from ..errors import Refused
from ..records import Level
from ..rubrics.outcome import NOT_APPLICABLE, Outcome
from ..stats import headlines, reliability
from ..stats.agreement import THRESHOLD, Agreement
from ..stats.comparison import compare
from ..stats.direction import directed
from ..stats.preferences import compare_preferences
from ..stats.results import Comparison
from ..tables.judgements import Judgements
from ..wording import listed

_TURNED = {"higher": "lower", "lower": "higher"}


def table_agreement(
    table: Judgements, *, level: Level | None = None, threshold: float = THRESHOLD
) -> dict[str, Agreement]:
    """By dimension. With no `level`, the file's own levels hold, or else ordinal. Votes have their own."""
    if table.preferences:
        return reliability.preference_agreement_by_dimension(table.preferences, threshold)
    return reliability.agreement_by_dimension(table.scores, level or table.levels, threshold)


def table_comparison(
    table: Judgements,
    *,
    baseline: str | None = None,
    primary: str | None = None,
    lower_is_better: Iterable[str] = (),
    seed: int = 0,
) -> Comparison:
    """Paired by case. `seed` decides the resampling behind a ranking's intervals."""
    if not all(row.system for row in table.scores) or not all(row.system_a for row in table.preferences):
        raise Refused("The table names no systems, so there is nothing to compare. Export after unblinding.")
    baseline, primary = (name and unicodedata.normalize("NFC", name) for name in (baseline, primary))
    outcomes = table_outcomes(table, lower_is_better)
    if table.preferences:
        compared = compare_preferences(table.preferences, baseline=baseline, primary=primary, seed=seed)
    else:
        compared = compare(table.scores, baseline=baseline, primary=primary)
    return directed(compared, outcomes)


def table_outcomes(table: Judgements, lower_is_better: Iterable[str] = ()) -> dict[str, Outcome]:
    """A dimension that is named turns with its parts, such as `faults.tone`, unless it is turned already."""
    keys = {row.dimension for row in table.scores} | {row.dimension for row in table.preferences}
    better: dict[str, str] = {key: "neither" for key in keys if key.endswith(f".{NOT_APPLICABLE}")}
    better |= table.better
    for named in (unicodedata.normalize("NFC", name) for name in lower_is_better):
        parts = {key for key in keys if key.startswith(f"{named}.")}
        if named not in keys and not parts:
            raise Refused(
                f'"{named}" is not among the dimensions that were rated, so lower cannot be better on it. '
                f"Choose {listed(sorted(keys), most=20, last='or')}."
            )
        if any(better.get(key, "higher") == "higher" for key in ([named] if named in keys else parts)):
            better |= {
                key: _TURNED[table.better.get(key, "higher")] for key in parts if better.get(key) != "neither"
            }
        better[named] = "lower"
    shares = {key for key, level in table.levels.items() if level == "nominal"}
    shares -= {row.dimension for row in table.scores if row.value not in (0, 1)} if shares else set()
    return {
        key: Outcome(
            key,
            key,
            "nominal" if key in shares else "interval",
            -inf,
            inf,
            better="lower" if better.get(key) == "lower" else "higher",
            comparative=bool(table.preferences),
            neutral=better.get(key) == "neither",
            mean_within=table.mean_within.get(key),
        )
        for key in keys
    }


def comparison_headline(comparison: Comparison) -> str:
    return headlines.headline(comparison.dimensions[comparison.deciding], comparison.deciding)
