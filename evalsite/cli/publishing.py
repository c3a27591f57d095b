"""The study commands that serve outsiders: report, declare, registration, bundle and replicate."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from django.conf import settings
from django.core.files import File

from evaluations.core.errors import Refused
from evaluations.core.reading.decoding import decoded
from evaluations.core.reading.source import Source
from evaluations.core.wording import counted
from evaluations.models import Person, Study
from evaluations.protocol.lifecycle import receipt
from evaluations.steps.attachments import Attachments
from runs.generation.summary import summary_for
from runs.jobs.batches import Spending
from runs.models import Run
from runs.publishing.bundles import protocol
from runs.publishing.bundles.writing import name_warnings, require_unblinded, write_bundle
from runs.publishing.reports.document import report_html
from runs.publishing.reports.reproducibility import links, reproducibility
from runs.publishing.reports.study_record import StudyRecord
from runs.steps.publishing import Declare, Replicate

from .acting import acting, on_study, take
from .base import PATH, note, reading, reply, spending_options, table, write_text, writing
from .progress import note_failures, wait_with_bar


@click.command()
@click.option("--out", type=PATH, metavar="FILE.html", help="Also write the study report, as one file.")
@on_study
def report(study: Study, by: Person, as_json: bool, out: Path | None) -> None:
    """Show what an outsider would lack to check or repeat the study. It is blind until unblinding."""
    record = StudyRecord(study, by)
    checked = reproducibility(record)
    if out:
        write_text(out, [report_html(record, checked)])
        note(f"Wrote {out}.")
    data = checked.as_json({place: settings.PUBLIC_URL + path for place, path in links(record).items()})
    reply(as_json, data, _report_lines(data))


def _report_lines(report: dict[str, Any]) -> Iterator[str]:
    for gap in report["gaps"]:
        yield f"{gap['id']} ({gap['severity']}): {gap['evidence']}\n  {gap['remedy']}\n  {gap['link']}"
    for system, facts in report["declared"].items():
        yield f"Declared, not recorded, for {system}: {', '.join(facts)}."
    suite = report["suite"]
    yield (
        f"\n{counted(suite['cases'], 'case')} in {counted(len(suite['domains'].keys() - {''}), 'domain')}, with "
        f"prompts of {suite['shortest_prompt']:,} to {suite['longest_prompt']:,} characters.\n"
    )
    yield from table(["use", "verdict"], report["verdicts"].items())
    yield "\nCompleteness: " + ", ".join(f"{area} {share}%" for area, share in report["completeness"].items())


@click.command()
@click.option("--system", default="", help="Its name in the outputs file. By default, every imported system.")
@click.option(
    "--file", "files", multiple=True, metavar="FACT=PATH", help="Take a long value from a text file."
)
@on_study
@click.argument("facts", nargs=-1, metavar="FACT=VALUE...")
def declare(
    study: Study, by: Person, as_json: bool, facts: Sequence[str], system: str, files: Sequence[str]
) -> None:
    """Say how imported outputs were made. Reports mark it as declared. An empty value takes it back.

    The facts are model, temperature, top_p, max_tokens, stop, prompt_template, environment, generated_at,
    stages, stage_transitions, evidence_retrieval and time_measurement.
    """
    if any("=" not in entry for entry in (*facts, *files)):
        raise Refused("Write each fact with an equals sign and its value, as in temperature=0.7.")
    given = dict(entry.split("=", 1) for entry in facts)
    for fact, path in (entry.split("=", 1) for entry in files):
        source = Source.from_path(Path(path))
        given[fact] = decoded(source.data, source.name)
    step = Declare(study=study, system=system, facts=given)
    declared = take(step, by)
    reply(as_json, {"systems": declared.systems, "facts": sorted(given)}, step.sentence(declared))


@click.command()
@click.option("--out", type=PATH, metavar="FILE.md", help="Write it here, and not to standard output.")
@on_study
def registration(study: Study, by: Person, as_json: bool, out: Path | None) -> None:
    """Write the protocol and the commitment, to publish while the study is blind."""
    text = protocol.registration(study)
    if out:
        write_text(out, [text])
    data = {"commitment": study.commitment, "receipt": receipt(study) or None, "file": out and str(out)}
    reply(as_json, data | {"text": text}, f"Wrote {out}." if out else text.rstrip("\n"))


@click.command()
@click.option("--out", type=PATH, required=True, metavar="FILE.zip")
@on_study
def bundle(study: Study, by: Person, as_json: bool, out: Path) -> None:
    """Write all that an outsider needs to check or repeat an unblinded study."""
    require_unblinded(study)
    with writing(out) as path, path.open("w+b") as file:
        hashes = write_bundle(study, file)
        file.seek(0)
        hashes["sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    note(*name_warnings(study))
    lines = [f"Wrote {out}.", *(f"{name:<10}  {value}" for name, value in hashes.items())]
    reply(as_json, {"file": str(out), **hashes}, lines)


@click.command()
@click.argument("file", metavar="BUNDLE.zip", type=PATH)
@click.option("--slug", default="", help="The new study's. By default, the original's with -replication.")
@click.option("--generate", is_flag=True, help="Run the bundle's systems again, and wait for the end.")
@spending_options
@acting
def replicate(by: Person, as_json: bool, file: Path, slug: str, generate: bool, **money: Any) -> None:
    """Verify a bundle, and make a new draft from it. Prices and budgets hold for each system's run."""
    with reading(file) as opened:
        files = Attachments([("bundle", [File(opened, str(file))])])
        made = take(Replicate(files=files, slug=slug, generate=generate, spending=Spending(**money)), by)
    note(*made.notes)
    missing = 0
    for run in Run.objects.filter(key__in=made.runs).order_by("pk"):
        assert run.batch
        ended = wait_with_bar(run.batch, run.key, resume=f"blindeval runs retry {run}")
        figures = summary_for(run, by)
        note_failures(figures.failures, figures.progress.stopped)
        if ended.done < ended.total:
            missing += ended.total - ended.done
            note(f"`blindeval runs retry {run}` does the rest.")
    reply(
        as_json,
        made.model_dump() | {"failed": missing},
        f"Created {made.slug}.\nNext: blindeval study launch {made.slug}",
    )
    if missing:
        sys.exit(1)
