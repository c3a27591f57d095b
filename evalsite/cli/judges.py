"""Commands for model judges."""

import sys
from pathlib import Path
from typing import Any

import click

from evaluations.analysis.results import caveats
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.tables.writing import csv_lines
from evaluations.core.wording import counted, listed
from evaluations.models import Person, Study
from evaluations.protocol.members import coordinated_study
from runs.generation.planning import money
from runs.jobs import batches
from runs.jobs.batches import Spending
from runs.judging import passes, people
from runs.judging.access import judge_named, judging_named, visible_judgings, why_unlisted
from runs.judging.definition import add_from_file, judge_json, warnings
from runs.judging.estimating import estimate_pass
from runs.judging.results import score_table, summary
from runs.judging.status import status_of
from runs.models import Judge, Judging
from runs.studies.study_file import named_runs

from .acting import acting, on_study
from .base import PATH, columns_option, note, reply, spending_options, table, write_text
from .judge_tables import raters_option, report_lines
from .progress import note_failures, wait_with_bar


@click.group()
def judge() -> None:
    """Those that need the database. `judge_group` adds the one that does not."""


@judge.command()
@click.argument("file", metavar="JUDGE.yaml", type=PATH)
@acting
def add(by: Person, as_json: bool, file: Path) -> None:
    """Store a judge. A changed file becomes its newest version."""
    added = add_from_file(Source.from_path(file), lambda name: Source.from_path(file.parent / name), by=by)
    note(*warnings(added))
    reply(
        as_json, judge_json(added), f"{added} scores {added.rubric_version} with {added.definition['model']}."
    )


@judge.command("list")
@acting
def list_judges(by: Person, as_json: bool) -> None:
    """List your judges' versions, and what they have judged."""
    judges = list(Judge.objects.usable_by(by))
    judgings = [status_of(judging, by) for judging in visible_judgings(by)]
    note(why_unlisted(by))
    rows = (
        (j, j.definition["model"], j.definition["parameters"]["temperature"], j.rubric_version)
        for j in judges
    )
    lines = table(("judge", "model", "temperature", "rubric"), rows)
    if judgings:
        fields = ("judging", "judge", "version", "target", "state", "done", "total")
        lines += ["", *table(fields, ([getattr(each, field) for field in fields] for each in judgings))]
    listing = {"judges": list(map(judge_json, judges)), "judgings": [each.model_dump() for each in judgings]}
    reply(as_json, listing, lines)


@judge.command()
@click.argument("name", metavar="JUDGE")
@click.option("--study", "slug", metavar="SLUG", help="Judge what this study's raters see.")
@click.option("--run", "key", metavar="RUN", help="Judge this run's outputs.")
@click.option("--public", is_flag=True, help="Mark the scores as public, so that audits draw them.")
@click.option("--dry-run", is_flag=True, help="Show the estimate, and call nothing.")
@spending_options
@acting
def run(
    by: Person,
    as_json: bool,
    name: str,
    slug: str | None,
    key: str | None,
    public: bool,
    dry_run: bool,
    **money: Any,
) -> None:
    """Judge a whole study or run, and wait for the end. JUDGE is a name, or NAME@VERSION."""
    if bool(slug) == bool(key):
        raise Refused("Give either --study SLUG or --run RUN.")
    chosen, spending = judge_named(by, name), Spending(**money)
    target = coordinated_study(by, slug) if slug else named_runs([key or ""], by)[0]
    estimate = estimate_pass(chosen, target, spending)
    note(estimate.warning)
    if dry_run:
        return reply(as_json, estimate.model_dump(), str(estimate))
    note(str(estimate))
    return _see_through(passes.start(chosen, target, by=by, public=public, spending=spending), by, as_json)


def _see_through(judging: Judging, by: Person, as_json: bool) -> None:
    resume = f"blindeval judge retry {judging}"
    ended = wait_with_bar(judging.batch, str(judging.judge), resume=resume)
    now = status_of(judging, by)
    note_failures(((each.cause, each.count) for each in now.failures), now.stopped)
    _show(judging, by, as_json)
    if ended.done < ended.total:
        note(f"`{resume}` does the rest.")
        sys.exit(1)


def _show(judging: Judging, by: Person, as_json: bool) -> None:
    judging.target.refresh_from_db()
    now = status_of(judging, by)
    lines = [f"{judging}: {judging.judge} has judged {now.done:,} of {now.total:,} in {now.target}."]
    lines.append(
        counted(now.tokens, "token") + ("." if now.cost is None else f", costing {money(now.cost)}.")
    )
    if now.hidden:
        return reply(as_json, now.model_dump(), [*lines, now.hidden])
    figures = summary(judging)
    rows = ([system, *map(means.get, figures["dimensions"])] for system, means in figures["systems"].items())
    lines += ["", *table(["system", *figures["dimensions"]], rows)] if figures["systems"] else []
    lines += [f"Lower is better on {listed(lower, 30)}."] if (lower := figures["lower_is_better"]) else []
    for key, each in figures["flips"].items():
        lines.append(
            f"{key}: the order changed its answer in {each['flips']:,} of {counted(each['pairs'], 'pair')}."
        )
    return reply(as_json, {**now.model_dump(), **figures}, lines)


@judge.command()
@click.argument("key", metavar="JUDGING")
@click.option("--out", type=PATH, metavar="FILE.csv", help="Write every score, with its reasons and seal.")
@click.option(
    "--votes", is_flag=True, help="With --out: write its votes, where it gave both scores and votes."
)
@acting
def show(by: Person, as_json: bool, key: str, out: Path | None, votes: bool) -> None:
    """Show where a judging stands and, unless a study is blind, each system's means."""
    judging = judging_named(by, key)
    now = status_of(judging, by)
    note(now.notice, now.stopped)
    note(*(f"{each.count:,} failed: {each.cause}" for each in now.failures))
    if out:
        write_text(out, csv_lines(*score_table(judging, by=by, votes=votes)))
    _show(judging, by, as_json)


@judge.command()
@click.argument("key", metavar="JUDGING")
@spending_options
@acting
def retry(by: Person, as_json: bool, key: str, **money: Any) -> None:
    """Do what failed, was cancelled or was left behind, and wait for the end."""
    judging = judging_named(by, key)
    passes.retry(judging, by=by, spending=Spending.of(judging.batch, **money))
    _see_through(judging, by, as_json)


@judge.command()
@click.argument("key", metavar="JUDGING")
@acting
def cancel(by: Person, as_json: bool, key: str) -> None:
    """Make no more calls. The scores so far are kept."""
    batches.cancel(judging_named(by, key).batch)
    reply(as_json, {"judging": key}, batches.cancelled_sentence(key))


@judge.command("import")
@on_study
@click.argument("file", type=PATH)
@columns_option
def import_scores(by: Person, as_json: bool, study: Study, file: Path, columns: dict[str, str]) -> None:
    """Store the scores that judges gave an unblinded study's outputs elsewhere."""
    done = people.import_scores(study, Source.from_path(file), by=by, mapping=columns)
    note(*done.notes)
    lines = (f"{name}: {counted(count, 'value')}." for name, count in done.values.items())
    reply(as_json, {"judges": done.values}, lines)


@judge.command()
@click.option("--judge", "only", metavar="NAME", help="Only this judge, or this judging.")
@raters_option
@on_study
def check(by: Person, as_json: bool, study: Study, only: str | None, raters: str) -> None:
    """Set the judges of an unblinded study against its raters."""
    reports = people.checks(study, only=only, raters=raters)
    note(*caveats(study))
    reply(as_json, people.checks_json(study, reports), report_lines(reports))
