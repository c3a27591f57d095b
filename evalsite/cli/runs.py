"""Commands that generate outputs, replay them, and look after runs."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from django.db import transaction

from evaluations.core.reading.source import Source
from evaluations.core.tables.study import read_study_tables
from evaluations.core.wording import counted
from evaluations.models import Person
from evaluations.suites import store_suite
from runs.generation import experiment, lifecycle, planning
from runs.generation.summary import MEASURES, Summary, summary_for
from runs.jobs import batches
from runs.jobs.batches import Spending
from runs.models import Run
from runs.systems.files import system_from_path
from runs.systems.versions import reuse_warning, store_system

from .acting import acting
from .base import PATH, columns_option, confirm_deleting, note, reply, spending_options, table
from .progress import note_failures, wait_with_bar

out_option = click.option(
    "--out", type=PATH, metavar="DIR", help="Write the experiment folder. It is an exposure."
)


@click.command()
@click.argument("system_file", metavar="SYSTEM.yaml", type=PATH)
@click.option("--cases", "cases_file", required=True, type=PATH, metavar="FILE", help="The table of cases.")
@click.option(
    "--mode", type=click.Choice(["ai_powered", "deterministic"]), default="ai_powered", show_default=True
)
@click.option("--trials", default=1, show_default=True, help="Separate runs of each case.")
@out_option
@click.option("--dry-run", is_flag=True, help="Check everything, show the estimate, and call nothing.")
@spending_options
@columns_option
@acting
def run(
    by: Person,
    as_json: bool,
    system_file: Path,
    cases_file: Path,
    mode: str,
    trials: int,
    out: Path | None,
    dry_run: bool,
    columns: dict[str, str],
    **money: Any,
) -> None:
    """Generate a system's outputs for a table of cases, and wait for the end."""
    system, spending = system_from_path(system_file), Spending(**money)
    tables = read_study_tables(Source.from_path(cases_file), [], mapping=columns)
    cases = tables.cases
    note(*tables.notes)
    if out:
        experiment.check_destination(out)
    if dry_run:
        estimate = planning.estimate(system, cases, mode, trials, spending)
        note(*estimate.warnings)
        return reply(as_json, estimate.model_dump(), str(estimate))
    estimate = lifecycle.check_run(system, cases, mode, trials, spending, by=by)
    note(str(estimate), *estimate.warnings, reuse_warning(system, by=by))
    with transaction.atomic():
        stored, suite = store_system(system, by=by), store_suite(cases_file.name, cases)
        started = lifecycle.queue_run(stored, suite, mode, trials, spending, by=by)
    return _see_through(started, by, as_json, out, warned=estimate.warnings)


@click.command()
@click.argument("key", metavar="RUN")
@out_option
@spending_options
@acting
def replay(by: Person, as_json: bool, key: str, out: Path | None, **money: Any) -> None:
    """Run a run's recorded recipe again, and compare the two. It is logged as an exposure.

    Exits 1 where a trace's structure or a gate differs. Prices and budget are the original's, unless given.
    """
    original = lifecycle.run_named(key, by)
    if out:
        experiment.check_destination(out)
    started = lifecycle.replay(original, by=by, spending=Spending.of(original.generation, **money))
    if spent := original.generation.input_tokens + original.generation.output_tokens:
        note(f"The original took {spent:,} tokens. Expect about as many.")
    _see_through(started, by, as_json, out)


def _see_through(run: Run, by: Person, as_json: bool, out: Path | None, warned: Sequence[str] = ()) -> None:
    wait_with_bar(run.generation, run.key, resume=f"blindeval runs retry {run}")
    if out:
        experiment.write_experiment(run, out, by=by)
    figures = summary_for(run, by)
    note_failures(figures.failures, figures.progress.stopped)
    note(*(warning for warning in figures.warnings if warning not in warned), *figures.why_withheld)
    _report(run, figures, as_json)
    if figures.negative:
        sys.exit(1)


def _report(run: Run, figures: Summary, as_json: bool) -> None:
    now = figures.progress
    for problem, count in figures.kept_out.items():
        note(f"Kept out of studies: {count:,} {problem}. `blindeval runs accept {run}` lets them in.")
    if now.done < now.total and not now.busy:
        note(f"`blindeval runs retry {run}` does the rest, from each one's last finished stage.")
    lines = [f"{run}: {now.done:,} of {counted(now.total, 'output')} from {run.system}, {now.state}."]
    if unusable := sum(figures.kept_out.values()):
        lines.append(f"{unusable:,} of them cannot be used.")
    if run.mode == run.Mode.DETERMINISTIC:
        lines.append("Deterministic: the outputs are stand-ins that no model wrote.")
    else:
        cost = "" if figures.cost is None else f", costing {planning.money(figures.cost)}"
        tokens = f"{figures.input_tokens:,} input and {figures.output_tokens:,} output tokens"
        lines.append(f"{counted(figures.calls, 'call')}, {tokens}{cost}.")
    if (again := figures.replayed) and again.similarity is not None:
        lines.append(
            f"Against {run.replay_of}: {again.identical_outputs:,} of {again.compared:,} identical; "
            f"similarity {again.similarity:.3f}, by words {again.word_similarity:.3f}; "
            f"the structure differs in {again.structure_differs:,}, and a gate in {again.gates_differ:,}."
        )
    if figures.overall:
        rows = (
            [MEASURES[name], s.mean, s.sd, s.sd_between_trials]
            for name, s in figures.overall.items()
            if name != "gates_passed" or lifecycle.recipe(run).gates
        )
        lines += ["", *table(["", "mean", "sd", "sd between trials"], rows)]
    data = {
        "run": run.key,
        "system": run.label,
        "mode": run.mode,
        "state": now.state,
        **figures.as_json(),
    }
    reply(as_json, data | {"replay_of": run.replay_of and run.replay_of.key, "recorded": run.recorded}, lines)


@click.group()
def runs() -> None:
    """List, follow, cancel, retry, export and delete runs."""


@runs.command("list")
@acting
def list_runs(by: Person, as_json: bool) -> None:
    """List your generated runs, the newest first."""
    fields, rows = ("run", "system", "cases", "mode", "state", "outputs", "planned"), []
    for each in Run.objects.visible_to(by).generated():
        now = batches.progress(each.generation)
        rows.append([each.key, str(each.system), str(each.suite), each.mode, now.state, now.done, now.total])
    reply(as_json, {"runs": [dict(zip(fields, row, strict=True)) for row in rows]}, table(fields, rows))


@runs.command()
@click.argument("key", metavar="RUN")
@acting
def show(by: Person, as_json: bool, key: str) -> None:
    """Show where a run stands, and its figures. It shows no output."""
    figures = summary_for(shown := lifecycle.run_named(key, by), by)
    note(figures.progress.notice, figures.progress.stopped, *figures.warnings, *figures.why_withheld)
    note(*(f"{count:,} failed: {cause}" for cause, count in figures.failures))
    _report(shown, figures, as_json)


@runs.command()
@click.argument("key", metavar="RUN")
@acting
def cancel(by: Person, as_json: bool, key: str) -> None:
    """Make no more calls. What is finished is kept."""
    batches.cancel(lifecycle.run_named(key, by).generation)
    reply(as_json, {"run": key}, batches.cancelled_sentence(key))


@runs.command()
@click.argument("key", metavar="RUN")
@out_option
@spending_options
@acting
def retry(by: Person, as_json: bool, key: str, out: Path | None, **money: Any) -> None:
    """Do what failed, was cancelled or was left behind, and wait for the end."""
    unfinished = lifecycle.run_named(key, by)
    if out:
        experiment.check_destination(out)
    lifecycle.retry(unfinished, by=by, spending=Spending.of(unfinished.generation, **money))
    _see_through(unfinished, by, as_json, out)


@runs.command()
@click.argument("key", metavar="RUN")
@click.option("--problem", default="", help='Only those with this problem, such as "cut off".')
@click.option("--case", "case_id", default="", help="Only those of this case.")
@click.option("--trial", type=click.IntRange(1, 10**6), help="Only those of this trial.")
@click.option("--undo", is_flag=True, help="Keep them out again.")
@acting
def accept(by: Person, as_json: bool, key: str, **which: Any) -> None:
    """Let empty, refused or cut-off outputs into studies."""
    count = lifecycle.accept(lifecycle.run_named(key, by), by=by, **which)
    sentence = f"{counted(count, 'output')} {'kept out again' if which['undo'] else 'accepted'}."
    reply(as_json, {"run": key, "changed": count}, sentence)


@runs.command()
@click.argument("key", metavar="RUN")
@click.option("--out", required=True, type=PATH, metavar="DIR")
@acting
def export(by: Person, as_json: bool, key: str, out: Path) -> None:
    """Write a run's experiment folder. It is logged as an exposure."""
    experiment.write_experiment(lifecycle.run_named(key, by), out, by=by)
    reply(as_json, {"run": key, "out": str(out)}, f"Wrote {out}.")


@runs.command()
@click.argument("key", metavar="RUN")
@click.option("--yes", is_flag=True, help="Delete it even if it holds outputs.")
@acting
def delete(by: Person, as_json: bool, key: str, yes: bool) -> None:
    """Remove a run that no study uses, with its outputs, its calls and judges' scores of it."""
    doomed = lifecycle.run_named(key, by)
    if not yes and (outputs := doomed.outputs.count()):
        confirm_deleting(doomed.title, counted(outputs, "output"))
    lifecycle.delete(doomed, by=by)
    reply(as_json, {"run": key, "state": "deleted"}, f"{key} is deleted.")
