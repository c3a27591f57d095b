"""Looking at a draft before its launch."""

import click

from evaluations.core.errors import Refused
from evaluations.models import Person, Study
from evaluations.rubrics import newer_version_note
from runs.same_texts import runs_of
from runs.studies import preview as previewing
from runs.studies.advice import follow
from runs.studies.panes import hidden_columns, hiding_note
from runs.studies.pilots import pilot_named
from runs.studies.power import power
from runs.studies.withholding import draft_for, study_tells

from .acting import on_study
from .base import note, reply, table


@click.command()
@on_study
def tells(study: Study, by: Person, as_json: bool) -> None:
    """Report what in the outputs would give a system away."""
    tells = study_tells(study, by)
    lines = table(["kind", "outputs", "feature"], ([t["kind"], t["outputs"], t["feature"]] for t in tells))
    none = "No tells were found. With few cases the search misses even plain ones."
    reply(as_json, {"tells": tells}, lines if tells else none)


@click.command()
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


@click.command()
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
