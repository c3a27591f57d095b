"""Judges against people: the command for two tables, which needs no installation, and how a report is printed."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.records import Level
from evaluations.core.tables.judgements import read_judgements
from evaluations.core.tables.reading import read_table
from evaluations.core.tables.study import read_study_tables
from evaluations.core.wording import counted

from .base import PATH, columns_option, json_option, lower_option, note, reply, table

if TYPE_CHECKING:
    from evaluations.core.stats.judge_results import JudgedDimension, JudgeReport

raters_option = click.option(
    "--raters",
    type=click.Choice(["experts", "skilled", "crowd"]),
    default="skilled",
    show_default=True,
    help="Whom the judge would stand in for. The dearer they are, the more it may fall short.",
)


def with_columns(sources: list[Source], columns: dict[str, str]) -> list[tuple[Source, dict[str, str]]]:
    """Each table with its part of `--column`. A column that none has goes to all, to be refused by name."""
    if not columns or len(sources) == 1:
        return [(source, columns) for source in sources]
    has = [{name.strip() for name in read_table(source).columns} for source in sources]
    known = set().union(*has)
    return [
        (source, {k: v for k, v in columns.items() if k in own or k not in known})
        for source, own in zip(sources, has, strict=True)
    ]


@click.command()
@click.argument("people_file", metavar="PEOPLE", type=PATH)
@click.argument("judges_file", metavar="JUDGES", type=PATH)
@click.option("--judge", "only", metavar="NAME", help="Only this one of the table's judges.")
@click.option("--outputs", type=PATH, metavar="FILE", help="The table of outputs, for length bias.")
@click.option("--cases", type=PATH, metavar="FILE", help="The table of cases, if --outputs has no prompts.")
@click.option("--range", "bounds", type=(float, float), metavar="LOW HIGH", help="Default: what people used.")
@click.option("--level", type=click.Choice(get_args(Level)))
@click.option("--baseline", metavar="SYSTEM")
@click.option("--primary", metavar="KEY", help="The dimension that the closing sentence is about.")
@lower_option
@raters_option
@columns_option
@json_option
def compare(
    people_file: Path,
    judges_file: Path,
    outputs: Path | None,
    cases: Path | None,
    columns: dict[str, str],
    as_json: bool,
    **options: Any,
) -> None:
    """Set judges against people, from two tables of ratings or preferences. It needs no database."""
    from runs.judging.tables import compare_tables  # Loads numpy.

    if options["bounds"] and not float("-inf") < options["bounds"][0] < options["bounds"][1] < float("inf"):
        raise Refused("--range takes the lowest possible value, then a higher one, as in --range 1 5.")
    sources = [Source.from_path(people_file), Source.from_path(judges_file)]
    ratings, judges = (read_judgements(s, mapping=mapping) for s, mapping in with_columns(sources, columns))
    note(*ratings.notes, *judges.notes)
    if outputs:
        texts = read_study_tables(Source.from_path(cases) if cases else None, [Source.from_path(outputs)])
        options["outputs"] = texts.outputs
    reports = compare_tables(ratings, judges, **options)
    reply(
        as_json,
        {"judges": {name: report.as_json() for name, report in reports.items()}},
        report_lines(reports),
    )


def report_lines(reports: dict[str, "JudgeReport"]) -> Iterator[str]:
    header = ("dimension", "items", "alpha", "with judge", "tau-b", "balanced", "bias", "stands in")
    for number, (name, report) in enumerate(reports.items()):
        yield from ("", "") if number else ()
        yield from (f"# {name}", "", *table(header, map(_figures, report.dimensions.values())))
        if report.yes_no:
            yield f"\nOver all yes/no checks: {report.yes_no.sentence}"
        for dimension in report.dimensions.values():
            yield f"\n{dimension.name}"
            yield from (f"  {finding}" for finding in dimension.findings)
            for item in dimension.differences[:3]:
                where = f"{item.system or item.unit} in {item.case_id}"
                yield f"  Far apart: {where}, judge {item.judge:.3g}, people {item.people:.3g}."
        if report.out_of_range:
            yield f"\n{counted(report.out_of_range, 'value is', 'values are')} out of range, as named above."
        if report.unmatched:
            yield f"\nLeft out, since no person rated them: {counted(report.unmatched, 'value')}."
        yield f"\n{report.sentence}"


def _figures(dimension: "JudgedDimension") -> list[object]:
    return [
        dimension.name,
        dimension.items,
        dimension.people.alpha,
        dimension.with_judge.alpha,
        dimension.kendall_tau,
        dimension.balanced_accuracy,
        dimension.bias and dimension.bias.value,
        "too little data" if dimension.can_stand_in is None else dimension.can_stand_in,
    ]
