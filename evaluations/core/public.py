"""The functions of the public Python surface. Each raises `Refused` for input that it cannot use."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from .bundle.verification import Verification, open_bundle, verify
from .errors import Refused
from .reading.source import Source, Table
from .records import Level
from .results import of_tables
from .results.table_analysis import TableAnalysis
from .stats.agreement import THRESHOLD, Agreement
from .stats.results import Comparison
from .tables import reading
from .tables.judgements import Judgements, read_judgements
from .wording import listed

File = str | os.PathLike[str]
Rows = Iterable[Mapping[str, Any]]


def read_table(file: File) -> Table:
    """A CSV, TSV, XLSX, JSON or JSON Lines file, or another tool's log, with every cell as it was typed."""
    return reading.read_table(Source.from_path(file))


def read_ratings(data: File | Rows, *, columns: Mapping[str, str] | None = None) -> Judgements:
    """Ratings or preferences, long or wide, from a file or from rows such as `frame.to_dict("records")`.

    `columns` gives the role of a column whose name is not recognised, as in `{"judge_id": "rater"}`.
    A table with one answer for each output needs no rater column.
    """
    return read_judgements(_source(data), mapping=columns, needs_raters=False)


def agreement(
    data: Judgements | File | Rows, *, level: Level | None = None, threshold: float = THRESHOLD
) -> dict[str, Agreement]:
    """Krippendorff's alpha by dimension. With no `level`, the table's own holds, or else ordinal."""
    if level not in (None, *get_args(Level)):
        raise Refused(f'There is no level "{level}". Choose {listed(get_args(Level), last="or")}.')
    if not 0 <= threshold <= 1:
        raise Refused(f"The threshold cannot be {threshold}. Give a number from 0 to 1.")
    if not isinstance(data, Judgements):
        data = read_judgements(_source(data), nominal=level == "nominal")
    return of_tables.table_agreement(data, level=level, threshold=threshold)


def compare(
    data: Judgements | File | Rows,
    *,
    baseline: str | None = None,
    primary: str | None = None,
    lower_is_better: str | Iterable[str] = (),
    seed: int = 0,
    margin: float | None = None,
    scale: tuple[float, float] | None = None,
    judge_scores: Judgements | File | Rows | None = None,
) -> Comparison:
    """The systems, paired by case. `seed` decides the resampling behind a ranking's intervals.

    Higher is better, except on the dimensions named in `lower_is_better` and where the table says otherwise.
    `margin` asks whether each system is no more than that much worse than the baseline, and `judge_scores` adds
    the judge-assisted estimate. Both use the `scale`, which is by default from the lowest value to the highest.
    """
    lower = [lower_is_better] if isinstance(lower_is_better, str) else lower_is_better
    table = data if isinstance(data, Judgements) else read_ratings(data)
    judge = judge_scores if isinstance(judge_scores, Judgements | None) else read_ratings(judge_scores)
    plain = of_tables.table_comparison(
        table, baseline=baseline, primary=primary, lower_is_better=lower, seed=seed
    )
    return TableAnalysis(table, margin, scale, judge).of(plain)


def verify_bundle(file: File, *, commitment: str | None = None, receipt: str | None = None) -> Verification:
    """Every check of `blindeval verify`. `commitment` and `receipt` are the values that were published."""
    path = Path(file)
    try:
        stream = path.open("rb")
    except OSError as error:
        raise Refused(f"{path}: cannot be read ({error.strerror}). Check the path and rights.") from None
    with stream:
        return verify(open_bundle(stream, path.name), commitment=commitment, receipt=receipt)


def _source(data: File | Rows) -> Source:
    return Source.from_path(data) if isinstance(data, str | os.PathLike) else _from_rows(data)


def _from_rows(rows: Rows) -> Source:
    plain = []
    for row in rows:
        if not isinstance(row, Mapping):
            raise Refused('Each row must map columns to values. From pandas, pass frame.to_dict("records").')
        plain.append({str(column): _cell(value) for column, value in row.items()})
    return Source("rows.json", json.dumps(plain, default=str).encode())


def _cell(value: Any) -> Any:
    """A data frame holds numpy's numbers, and NaN where there is no answer."""
    value = value.item() if getattr(value, "shape", None) == () else value
    return None if isinstance(value, float) and math.isnan(value) else value
