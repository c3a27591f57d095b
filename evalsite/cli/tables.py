"""Commands that work on a table of ratings or preferences, with no database."""

from pathlib import Path
from typing import get_args

import click

from evaluations.core.reading.source import Source
from evaluations.core.records import Level
from evaluations.core.results import of_tables
from evaluations.core.results.table_analysis import TableAnalysis
from evaluations.core.stats.published import plain
from evaluations.core.stats.remarks import beside_the_figures, remarks
from evaluations.core.tables.judgements import Judgements, read_judgements

from .base import PATH, columns_option, json_option, lower_option, note, reply
from .judge_tables import with_columns
from .summaries import agreement_lines, comparison_lines, exit_if_worse, gate_option


def _read(
    source: Source, columns: dict[str, str], *, needs_raters: bool, nominal: bool = False
) -> Judgements:
    judgements = read_judgements(source, mapping=columns, needs_raters=needs_raters, nominal=nominal)
    note(*judgements.notes)
    return judgements


@click.command()
@click.argument("file", type=PATH)
@click.option(
    "--level",
    type=click.Choice(get_args(Level)),
    help="How values differ. Default: the file's level column, or else ordinal.",
)
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.667, show_default=True, help="For the verdict."
)
@columns_option
@json_option
def agreement(
    file: Path, level: Level | None, threshold: float, columns: dict[str, str], as_json: bool
) -> None:
    """Krippendorff's alpha for each dimension of a table."""
    table = _read(Source.from_path(file), columns, needs_raters=True, nominal=level == "nominal")
    figures = of_tables.table_agreement(table, level=level, threshold=threshold)
    data = {"dimensions": plain(figures)}
    reply(as_json, data, agreement_lines(data))


def _scale(ctx: click.Context, param: click.Parameter, given: str | None) -> tuple[float, float] | None:
    if given is None:
        return None
    try:
        low, high = map(float, given.split(":"))
    except ValueError:
        raise click.BadParameter("write the lowest value, a colon and the highest, as in 1:5") from None
    return low, high


@click.command()
@click.argument("file", type=PATH)
@click.option("--baseline", metavar="SYSTEM", help="Compare each system with this one, not all with all.")
@click.option("--primary", metavar="KEY", help="The dimension that decides.")
@lower_option
@click.option("--seed", type=click.IntRange(0), default=0, help="For the intervals of a ranking.")
@click.option(
    "--margin",
    type=float,
    metavar="M",
    help="Ask whether each system is no more than this much worse than the baseline. "
    "For preferences, 0.05 means at least 45% of the votes.",
)
@click.option(
    "--judge-scores",
    type=PATH,
    metavar="FILE",
    help="A judge's table of all cases, of which people rated a random part.",
)
@click.option(
    "--scale", metavar="MIN:MAX", callback=_scale, help="Default: from the lowest value to the highest."
)
@gate_option
@columns_option
@json_option
def compare(
    file: Path,
    baseline: str | None,
    primary: str | None,
    lower_is_better: tuple[str, ...],
    seed: int,
    margin: float | None,
    judge_scores: Path | None,
    scale: tuple[float, float] | None,
    fail_if_worse: bool,
    columns: dict[str, str],
    as_json: bool,
) -> None:
    """Compare the systems in a table, case by case."""
    if fail_if_worse and not baseline:
        raise click.UsageError("--fail-if-worse needs --baseline.")
    sources = [Source.from_path(path) for path in (file, judge_scores) if path]
    table, *judge = (_read(*each, needs_raters=False) for each in with_columns(sources, columns))
    analysis = TableAnalysis(table, margin, scale, judge[0] if judge else None)
    comparison = analysis.of(
        of_tables.table_comparison(
            table, baseline=baseline, primary=primary, lower_is_better=lower_is_better, seed=seed
        )
    )
    data = comparison.as_json() | {"headline": of_tables.comparison_headline(comparison)}
    data |= beside_the_figures(comparison, remarks(comparison, comparison.deciding))
    reply(as_json, data, comparison_lines(data))
    note(*dict.fromkeys(analysis.notes))
    if fail_if_worse:
        exit_if_worse(comparison, margin)
