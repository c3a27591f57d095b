"""`blindeval study`: a study from its file to its results."""

import sys
from pathlib import Path
from pkgutil import resolve_name

import click

from evaluations.analysis.exports import export_blocks, exports
from evaluations.analysis.looks import looks_of
from evaluations.analysis.pace import Schedule
from evaluations.analysis.quality import rater_reports
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.wording import counted
from evaluations.models import Person, State, Study
from evaluations.presenters import RaterPace, StudyPace, attention, study_status
from evaluations.protocol.lifecycle import receipt
from evaluations.protocol.log import broken_at
from evaluations.protocol.seats import free_seats
from evaluations.rubrics import newer_version_note
from evaluations.steps import seats as steps
from evaluations.steps.attachments import FromPaths, OnDisk
from evaluations.steps.lifecycle import Close
from runs.same_texts import runs_of
from runs.steps.looks import TakeLooks
from runs.steps.studies import Launch, Unblind
from runs.steps.uploads import CreateFromFile, ReplaceFiles
from runs.studies import preview as previewing
from runs.studies.advice import follow
from runs.studies.panes import hidden_columns, hiding_note
from runs.studies.pilots import pilot_named
from runs.studies.power import power
from runs.studies.withholding import draft_for, study_tells

from . import amending, findings
from .acting import acting, on_study, take
from .base import PATH, columns_option, lower_option, note, reply, spending_options, table, writing
from .summaries import agreement_lines, comparison_lines


def _later(module: str) -> dict[str, click.Command]:
    """They load what the others do without, such as reports, bundles and generation."""
    return {str(command.name): command for command in resolve_name(f"{__package__}.{module}:COMMANDS")}


class _StudyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *_later("repeating"), *_later("publishing")])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        own = self.commands.get(cmd_name)
        return own or _later("repeating").get(cmd_name) or _later("publishing").get(cmd_name)


@click.group(cls=_StudyCommands, commands=[*amending.COMMANDS, *findings.COMMANDS])
def study() -> None:
    """Create, launch, follow, unblind and export studies."""


@study.command()
@click.argument("file", type=PATH)
@columns_option
@acting
def create(by: Person, as_json: bool, file: Path, columns: dict[str, str]) -> None:
    """Make a draft from a study file."""
    created = take(CreateFromFile(files=OnDisk(file), columns=columns), by)
    note(*created.notes)
    size = f"{counted(created.cases, 'case')}, {counted(created.systems, 'system')}, {counted(created.outputs, 'output')}"
    reply(
        as_json,
        created.model_dump(),
        f"Created {created.slug}: {size}.\nNext: blindeval study launch {created.slug}",
    )


@study.command("import")
@click.argument("file", type=PATH)
@click.option(
    "--ratings", multiple=True, type=PATH, metavar="FILE", help="As they were given. May be repeated."
)
@columns_option
@lower_option
@acting
def import_ratings(
    by: Person,
    as_json: bool,
    file: Path,
    ratings: tuple[Path, ...],
    columns: dict[str, str],
    lower_is_better: tuple[str, ...],
) -> None:
    """Make a finished study from ratings that were given elsewhere, and print its comparison."""
    from runs.steps.imports import ImportFromFile  # Loads the readers of other tools' ratings.

    step = ImportFromFile(
        files=OnDisk(file, ratings=ratings), columns=columns, lower_is_better=lower_is_better
    )
    results = take(step, by).model_dump()
    note(*results["notes"])
    reply(as_json, results, [f"Imported {results['slug']}.", *comparison_lines(results)])


@study.command("replace-files")
@click.option("--cases", type=PATH, metavar="FILE", help="Other cases too.")
@click.option("--baseline", metavar="SYSTEM", help="By default, the draft's.")
@click.option(
    "--media",
    multiple=True,
    metavar="COLUMN",
    help="It holds paths of images or sound. By default, the draft's do.",
)
@columns_option
@on_study
@click.argument("outputs", nargs=-1, required=True, type=PATH)
def replace_files(
    study: Study,
    by: Person,
    as_json: bool,
    outputs: tuple[Path, ...],
    cases: Path | None,
    baseline: str | None,
    media: tuple[str, ...],
    columns: dict[str, str],
) -> None:
    """Give a draft other outputs, and keep its settings."""
    files = FromPaths(outputs=outputs, cases=[cases] if cases else [])
    step = ReplaceFiles(draft=study.pk, baseline=baseline, columns=columns, media=media or None, files=files)
    replaced = take(step, by)
    reply(as_json, replaced.model_dump(), step.sentence(replaced))


@study.command("list")
@acting
def list_studies(by: Person, as_json: bool) -> None:
    """List your studies."""

    fields = ("slug", "state", "simulated", "rated_elsewhere", "title")
    studies = list(Study.objects.visible_to(by).order_by("pk").states(*fields))
    reply(as_json, {"studies": studies}, table(fields, (list(row.values()) for row in studies)))


@study.command("attention")
@acting
def needs_attention(by: Person, as_json: bool) -> None:
    """List what waits for you in all your studies."""
    matters = attention(by)
    lines = [f"{matter.slug}: {matter.message}" for matter in matters] or ["Nothing needs your attention."]
    reply(as_json, {"attention": [matter.model_dump() for matter in matters]}, lines)


@study.command()
@on_study
def tells(study: Study, by: Person, as_json: bool) -> None:
    """Report what in the outputs would give a system away."""
    tells = study_tells(study, by)
    lines = table(["kind", "outputs", "feature"], ([t["kind"], t["outputs"], t["feature"]] for t in tells))
    none = "No tells were found. With few cases the search misses even plain ones."
    reply(as_json, {"tells": tells}, lines if tells else none)


@study.command()
@click.option(
    "--difference", type=click.FloatRange(0, min_open=True), help="The difference that you need to find."
)
@click.option(
    "--sd", type=click.FloatRange(0, min_open=True), help="The spread of case differences that you expect."
)
@click.option("--like", metavar="SLUG", help="An unblinded pilot or study, for the advice to go by.")
@click.option("--apply", is_flag=True, help="Change the draft to the advised plan.")
@click.option(
    "--stop-early", is_flag=True, help="With --apply: take the plan that stops early, if one is advised."
)
@on_study
def plan(
    study: Study,
    by: Person,
    as_json: bool,
    difference: float | None,
    sd: float | None,
    like: str | None,
    apply: bool,
    stop_early: bool,
) -> None:
    """Show what a draft can find, what it asks of each rater, and what would be cheapest."""
    if stop_early and not apply:
        raise click.UsageError("--stop-early goes with --apply.")
    pilot = pilot_named(study, like, by) if like else None
    reach = power(draft_for(study, by), difference=difference, sd=sd, pilot=pilot)
    if newer := newer_version_note(study.rubric_version, by):
        note(newer)
    advice, lines = reach.advice, reach.sentences
    if advice and (like or difference or apply or study.blind_settings.margin):
        lines = [*lines, "", *advice.lines]
    if apply:
        if not (advice and advice.available):
            raise Refused(f"There is no plan to apply. {(advice or reach).sentences[0]}")
        chosen = (stop_early and advice.with_stopping) or advice
        if chosen.settings:
            follow(study, chosen.settings)
            # The other sentences are about the draft as it was.
            lines = [f"{study.slug} now has {chosen.summary}.", *advice.cautions]
    reply(as_json, reach.model_dump(), lines)


@study.command()
@click.option("--case", "case_id", default="", metavar="ID", help="By default, the first.")
@on_study
def preview(study: Study, by: Person, as_json: bool, case_id: str) -> None:
    """Show one of a draft's cases as a rater would get it."""
    shown = previewing.preview(study, by, case_id, html=False)
    work = shown.work
    blocks = [(f"Prompt of case {shown.case_id}", work.prompt), *((p.label, p.text) for p in work.panes)]
    for output in work.outputs:
        name = f"Output {output.label}" if len(work.outputs) > 1 else output.label
        blocks += [(name, output.text), *((f"{name}: {pane.label}", pane.text) for pane in output.panes)]
    blocks.append(
        ("Questions", "\n".join(question.question or question.name for question in shown.rubric.asked))
    )
    note(*hiding_note(hidden_columns(study, runs_of(study))))
    reply(as_json, work.as_json(), (f"== {title} ==\n{text}\n" for title, text in blocks))


@study.command()
@click.option("--dry-run", is_flag=True, help="With a judge's help: show the estimate, and do nothing.")
@click.option("--yes", is_flag=True, help="With a judge's help: do not ask before calling it.")
@spending_options
@on_study
def launch(study: Study, by: Person, as_json: bool, dry_run: bool, yes: bool, **prices: float | None) -> None:
    """Freeze the plan, and print its commitment.

    A judge that is to help scores the cases first. The prices and budgets are for its calls.
    """
    money = {name: value for name, value in prices.items() if value is not None}
    if study.state == State.DRAFT and study.blind_settings.judge_assist:
        from . import helping_judge  # Loads all that calls a model, which other studies do without.

        if dry_run:
            return helping_judge.show_estimate(study, by, as_json, money)
        helping_judge.judge_draft(study, by, money, yes=yes)
    elif dry_run or money:
        raise Refused(
            f"--dry-run, prices and budgets are for a draft with a judge's help, and {study.slug} is not one. "
            "`study plan` shows what a launch would ask of raters."
        )
    launched = take(Launch(study=study), by)
    if newer := newer_version_note(study.rubric_version, by):
        note(newer)
    for tell in launched.tells:
        note(f"Launched with a tell: {tell['kind']}, in {counted(tell['outputs'], 'output')}.")
    lines = [f"Commitment: {launched.commitment}", *table(["rater", "items"], launched.loads.items())]
    if kept := study.last(events.LinksKept):
        lines.append(f"{counted(len(kept.raters), 'rater')} can find it under the link that they have.")
    step = "invite" if not kept or free_seats(study).exists() else "wait"
    return reply(as_json, launched.model_dump(), [*lines, f"Next: blindeval study {step} {study.slug}"])


@study.command()
@click.option("--name", "names", multiple=True, help="Invite one rater, noting who it is. May be repeated.")
@click.option("--reissue", metavar="RATER", help="Replace this rater's link.")
@click.option("--revoke", metavar="RATER", help="End this rater's link.")
@click.option("--open", "open_link", is_flag=True, help="Make the one link for a crowd.")
@on_study
def invite(
    study: Study,
    by: Person,
    as_json: bool,
    names: tuple[str, ...],
    reissue: str | None,
    revoke: str | None,
    open_link: bool,
) -> None:
    """Print a link for each free seat. A link is shown only once."""
    if sum(map(bool, (names, reissue, revoke, open_link))) > 1:
        raise click.UsageError("Give only one of --name, --reissue, --revoke and --open.")
    if revoke:
        step = steps.Revoke(study=study, rater=revoke)
        return reply(as_json, {"raters": []}, step.sentence(take(step, by)))
    if open_link:
        link = take(steps.IssueOpenLink(study=study), by)
        note(link.warning)
        return reply(as_json, {"raters": [], **link.model_dump()}, link.url)
    made = take(
        steps.Reissue(study=study, rater=reissue) if reissue else steps.Invite(study=study, names=names), by
    )
    note(
        made.warning
        if made.raters
        else ("The raters keep the links that they have. " if study.last(events.LinksKept) else "")
        + "Every seat is taken. Use --reissue RATER for a lost link, or add-rater."
    )
    return reply(
        as_json,
        made.model_dump(),
        (f"{i.rater}  {i.url}  {i.name}" + f" ({', '.join(i.tags)})" * bool(i.tags) for i in made.raters),
    )


@study.command()
@on_study
def status(study: Study, by: Person, as_json: bool) -> None:
    """Show progress and agreement."""
    now = study_status(study)
    kind = "simulated ratings" if study.simulated else "ratings"
    lines = [
        f"{study.slug} is {study.state}: {now.ratings:,} of {now.ratings_planned:,} {kind}, "
        f"{counted(now.flags, 'flag')}.\n",
        *([f"{looks_of(study).sentence}\n"] if study.has_looks and study.commitment else []),
        *([f"{Schedule(study).sentence}\n"] if study.deadline and study.is_open else []),
        *table(["rater", "done", "of"], ([seat.rater, seat.done, seat.total] for seat in now.raters)),
        "",
        *agreement_lines(now.agreement),
    ]
    reply(as_json, now.model_dump(), lines)


@study.command()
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


@study.command()
@on_study
def look(study: Study, by: Person, as_json: bool) -> None:
    """Take each look that is due, as a worker also does. A stop closes the study."""
    looks = take(TakeLooks(study=study), by)
    closed = [f"Receipt: {receipt(study)}", f"Next: blindeval study unblind {study.slug}"]
    reply(as_json, looks.model_dump(), [looks.sentence, *closed * (study.state == State.CLOSED)])


@study.command()
@on_study
def close(study: Study, by: Person, as_json: bool) -> None:
    """Stop the rating, record agreement, and print the receipt."""
    closed = take(Close(study=study), by)
    if closed.still_guessing:
        raters = counted(closed.still_guessing, "rater")
        note(f"Closed before {raters} had finished guessing. `study reopen` lets them go on.")
    if closed.ratings_missing:
        ratings = counted(closed.ratings_missing, "rating")
        note(f"Closed with {ratings} not given. `study reopen` lets raters go on.")
    reply(
        as_json,
        {"receipt": closed.receipt},
        f"Receipt: {closed.receipt}\nNext: blindeval study unblind {study.slug}",
    )


@study.command()
@click.option(
    "--override", default="", metavar="REASON", help="Why to go ahead though the gate is not passed."
)
@on_study
def unblind(study: Study, by: Person, as_json: bool, override: str) -> None:
    """Reveal the systems, for good, and print the comparison."""
    results = take(Unblind(study=study, override=override), by).model_dump()
    reply(as_json, results, comparison_lines(results))


@study.command()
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


@study.command()
@on_study
def log(study: Study, by: Person, as_json: bool) -> None:
    """Print the protocol log. Exits 1 if its hash chain is broken."""
    events, broken = list(study.events.all()), broken_at(study)
    lines = table(["step", "time", "who", "what"], ([e.number, e.at, e.actor, e.sentence] for e in events))
    reply(as_json, {"events": [event.as_json() for event in events], "ok": broken is None}, lines)
    if broken:
        note(f"The log was altered at step {broken}.")
        sys.exit(1)
