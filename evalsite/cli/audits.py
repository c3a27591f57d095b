"""The replay audit."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from django.conf import settings
from django.db import transaction

from evaluations.models import Person
from runs.jobs.batches import Spending, failures
from runs.judging.audits import auditing, ledger
from runs.judging.audits.report import AuditReport, Row
from runs.judging.audits.sampling import Sample, Terms, draw
from runs.models import Audit

from .acting import acting
from .base import PATH, note, reply, reply_rows, spending_options, table
from .progress import note_failures, wait_with_bar


@click.group(invoke_without_command=True)
@click.option("--sample", default=25, show_default=True, help="How many scores to replay.")
@click.option("--days", default=30, show_default=True, help="How far back to draw them from.")
@click.option("--seed", type=int, help="Drawn and recorded, unless given.")
@click.option("--include-private", is_flag=True, help="Draw from private scores too.")
@click.option("--twice", is_flag=True, help="Replay each twice, to tell drift from the model's own noise.")
@click.option("--out", type=PATH, metavar="DIR", help="For the quarter's file. Default: audits in the home.")
@click.option("--dry-run", is_flag=True, help="Show the sample and the estimate, and call nothing.")
@spending_options
@acting
def audit(by: Person, as_json: bool, out: Path | None, dry_run: bool, **options: Any) -> None:
    """Replay a random sample of sealed scores, and say whether they still come out the same.

    Exits 1 where the verdict is broken, or a replay failed.
    """
    context = click.get_current_context()
    if context.invoked_subcommand:
        if click.core.ParameterSource.COMMANDLINE in map(context.get_parameter_source, context.params):
            raise click.UsageError(f"Put the options after {context.invoked_subcommand}.")
        return None

    spending = Spending(**{name: options.pop(name) for name in Spending.__dataclass_fields__})
    sample, folder = draw(Terms.given(**options), by=by), out or settings.AUDIT_DIR
    note(*sample.notes)
    if dry_run:
        return reply(as_json, auditing.preview(sample, spending), _preview_lines(sample, spending))
    with transaction.atomic():
        started = auditing.start(sample, by=by, spending=spending, filed_by_caller=True)
        ledger.check_writable(ledger.file_in(folder, started.created_at))
    note(str(auditing.estimate_audit(sample, spending)))
    ended = wait_with_bar(started.batch, "Replaying")
    note_failures(failures(started.batch), ended.stopped)
    auditing.file_report(started, folder)
    report = auditing.report_of(started)
    reply(as_json, auditing.audit_json(started), _lines(report))
    if report.verdict == "broken" or report.failed:
        sys.exit(1)
    return None


def _preview_lines(sample: Sample, spending: Spending) -> Iterator[str]:
    sealed = ("judge", "model", "temperature", "rubricVersion")
    rows = ([score.key, *map(score.seal.get, sealed), score.composite] for score in sample.scores)
    yield from table(("score", "judge", "model", "temperature", "rubric", "composite"), rows)
    yield f"\n{len(sample.scores):,} of {sample.eligible:,} eligible, drawn with --seed {sample.terms.seed}."
    yield f"{auditing.estimate_audit(sample, spending)} Nothing was called."


def _cells(row: Row) -> list[object]:
    moved = ", ".join(f"{key} {delta:+g}" for key, delta in row.metric_deltas.items() if delta)
    outcome = f"failed: {row.failure}" if row.failure else moved
    return [row.score, row.seal["model"], row.sealed, row.replayed, row.delta, outcome]


def _lines(report: AuditReport) -> Iterator[str]:
    if not report.verdict:
        yield f"Audit {report.audit} has not ended."
        return
    yield from table(
        ("score", "model", "sealed", "replayed", "delta", "metrics that moved"), map(_cells, report.rows)
    )
    yield from (f"\n{each.count:,} failed, {each.failure}: {each.error}" for each in report.failures)
    if report.drifted or report.named_causes or report.twice:
        yield from (f"\n{each.title}: {each.finding}.\n  {each.evidence}" for each in report.causes)
    yield from (f"\nNote of {each['at'][:10]}: {each['text']}" for each in report.notes)
    yield f"\n{report.verdict}. {report.sentence}"
    yield f"Audit {report.audit}, seed {report.seed}" + (f", in {report.file}" if report.file else "")
    if report.verdict == "acceptable" and not report.notes:
        yield f"Say what you know of the drift with `blindeval audit note {report.audit} TEXT`."


@audit.command("list")
@acting
def list_audits(by: Person, as_json: bool) -> None:
    """List your audits, the newest first."""
    fields = ("audit", "at", "verdict", "sampled", "failed", "median_delta", "p95_delta", "over_5")
    reply_rows(as_json, "audits", fields, map(auditing.audit_json, Audit.objects.visible_to(by)))


@audit.command()
@click.argument("key", metavar="AUDIT")
@acting
def show(by: Person, as_json: bool, key: str) -> None:
    """Show an audit's report again."""
    shown = auditing.audit_named(by, key)
    reply(as_json, auditing.audit_json(shown), _lines(auditing.report_of(shown)))


@audit.command("note")
@click.argument("key", metavar="AUDIT")
@click.argument("text")
@acting
def add_note(by: Person, as_json: bool, key: str, text: str) -> None:
    """Append a note on the drift to an audit and its file."""
    noted = auditing.audit_named(by, key)
    auditing.add_note(noted, text, by=by)
    reply(as_json, {"audit": key, "notes": auditing.audit_json(noted)["notes"]}, f"Noted on audit {key}.")
