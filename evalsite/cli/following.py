"""Following a study."""

from pathlib import Path

import click

from evaluations.analysis.exports import export_blocks, exports
from evaluations.analysis.looks import looks_of
from evaluations.analysis.pace import Schedule
from evaluations.analysis.quality import rater_reports
from evaluations.core.errors import Refused
from evaluations.core.wording import counted
from evaluations.models import Person, Study
from evaluations.presenters import RaterPace, StudyPace, attention, study_status
from evaluations.protocol.seats import rater_names

from .acting import acting, on_study
from .base import PATH, reply, table, writing
from .summaries import agreement_lines


@click.command("attention")
@acting
def needs_attention(by: Person, as_json: bool) -> None:
    """List what waits for you in all your studies."""
    matters = attention(by)
    lines = [f"{matter.slug}: {matter.message}" for matter in matters] or ["Nothing needs your attention."]
    reply(as_json, {"attention": [matter.model_dump() for matter in matters]}, lines)


@click.command()
@on_study
def status(study: Study, by: Person, as_json: bool) -> None:
    """Show progress and agreement."""
    now = study_status(study)
    looks = looks_of(study) if study.has_looks and study.commitment else None
    kind = "simulated ratings" if study.simulated else "ratings"
    lines = [
        f"{study.slug} is {study.state}: {now.ratings:,} of {now.ratings_planned:,} {kind}, "
        f"{counted(now.flags, 'flag')}.\n",
        *([f"{looks.in_words(rater_names(study))}\n"] if looks else []),
        *([f"{Schedule(study).sentence}\n"] if study.deadline and study.is_open else []),
        *table(["rater", "done", "of"], ([seat.rater, seat.done, seat.total] for seat in now.raters)),
        "",
        *agreement_lines(now.agreement),
    ]
    reply(as_json, now.model_dump(), lines)


@click.command()
@click.option("--remind", is_flag=True, help="Print a reminder for each rater who has work left.")
@on_study
def raters(study: Study, by: Person, as_json: bool, remind: bool) -> None:
    """Show how each rater is doing, and when they will be done."""
    reports, schedule = rater_reports(study), Schedule(study)
    rows = [
        report.as_json()
        | {"name": report.seat.name, "tags": report.seat.tags or []}
        | RaterPace.of(schedule.paces[report.seat.pseudonym]).model_dump()
        for report in reports
    ]
    fields = ["rater", "done", "total", "agreement", "harshness", "median_seconds", "straight_lining"]
    fields += [name for name in ("last_seen", "expected_finish", "name") if any(row[name] for row in rows)]
    lines = table(fields, ([rater.get(name) for name in fields] for rater in rows))
    lines += [f"{report.seat}: {concern}" for report in reports for concern in report.concerns]
    lines += filter(None, [schedule.sentence])
    if remind:
        reminders = [f"== {row['rater']} ==\n{row['reminder']}\n" for row in rows if row["reminder"]]
        lines = reminders or ["Nobody who has a link has work left."]
    reply(as_json, {"raters": rows, **StudyPace.of(schedule).model_dump()}, lines)


@click.command()
@click.option("--out", type=PATH, required=True, metavar="DIR")
@on_study
def export(study: Study, by: Person, as_json: bool, out: Path) -> None:
    """Write the study's tables as CSV. They are blind until it is unblinded."""
    names = list(exports(study))
    for name in names:
        # A study's own folder holds the originals under these names. An export is known by its other files.
        beside = "comparison.csv" if name in ("cases.csv", "outputs.csv") else "log.csv"
        if (out / name).exists() and not (out / beside).exists():
            raise Refused(f"{out / name} exists and is not from an export. Choose another folder for --out.")
    for name in names:
        with writing(out / name) as path, path.open("wb") as file:
            file.writelines(export_blocks(study, name))
    files = [str(out / name) for name in names]
    reply(as_json, {"files": files, "blind": not study.is_unblinded}, files)
