"""The `blindeval study` commands that repair a study or change who is in it."""

from collections.abc import Sequence
from pathlib import Path

import click
from django.db import transaction

from evaluations.analysis.evidence import standing_ratings
from evaluations.core.reading.documents import read_document
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.wording import counted
from evaluations.models import Person, Study
from evaluations.rubrics import store_rubric
from evaluations.steps import lifecycle, seats
from evaluations.steps.base import Result, StudyStep
from runs.steps.studies import AddMember, Clone, Delete

from .acting import on_study, take
from .base import PATH, confirm_deleting, reply

reason_option = click.option("--reason", default="", help="Goes into the protocol log.")
to_option = click.option("--to", default="", metavar="RATER", help="Who takes the work. Default: a new seat.")
split_option = click.option("--split", is_flag=True, help="Give each tag's cases a new seat.")


def _hand_work(step: StudyStep[seats.SeatLoad], by: Person, as_json: bool) -> None:
    seat = take(step, by)
    next_step = [f"Next: blindeval study invite {step.study.slug}"] if seat.total and not seat.invited else []
    reply(as_json, seat.model_dump(include={"rater", "done", "total"}), [step.sentence(seat), *next_step])


def _change(
    step: StudyStep[Result], by: Person, as_json: bool, keys: Sequence[str] = ("slug", "state")
) -> None:
    result = take(step, by)
    values = {"slug": step.study.slug, "state": step.study.state} | result.model_dump()
    reply(as_json, {key: values.get(key) for key in keys}, step.sentence(result))


@click.command("add-rater")
@click.option("--name", default="", help="Your note of who is to hold the seat.")
@click.option("--tags", "--tag", multiple=True, metavar="TAGS", help="As de,fr. Needed with route_by.")
@on_study
def add_rater(study: Study, by: Person, as_json: bool, name: str, tags: tuple[str, ...]) -> None:
    """Add a seat, which takes over cases that others have not begun."""
    _hand_work(seats.AddRater(study=study, name=name, tags=",".join(tags)), by, as_json)


@click.command("tag-rater")
@on_study
@click.argument("rater")
@click.argument("tags", nargs=-1, required=True)
def tag_rater(study: Study, by: Person, as_json: bool, rater: str, tags: tuple[str, ...]) -> None:
    """Give a rater these tags in place of theirs. No case moves."""
    _change(seats.TagRater(study=study, rater=rater, tags=",".join(tags)), by, as_json, ("rater", "tags"))


@click.command()
@on_study
@click.argument("day")
def deadline(study: Study, by: Person, as_json: bool, day: str) -> None:
    """Set or move the deadline to DAY, as 2027-01-15, or to "none"."""
    _change(
        seats.MoveDeadline(study=study, deadline=None if day == "none" else day), by, as_json, ("deadline",)
    )


@click.command()
@on_study
@click.argument("rater")
@to_option
@split_option
@reason_option
def reassign(study: Study, by: Person, as_json: bool, rater: str, to: str, split: bool, reason: str) -> None:
    """Hand a rater's unfinished cases on. Their link stops working."""
    _hand_work(seats.Reassign(study=study, rater=rater, to=to, split=split, reason=reason), by, as_json)


@click.command()
@on_study
@click.argument("rater")
@to_option
@split_option
@reason_option
def exclude(study: Study, by: Person, as_json: bool, rater: str, to: str, split: bool, reason: str) -> None:
    """Leave a rater out of the figures, and have their cases rated afresh."""
    _hand_work(seats.Exclude(study=study, rater=rater, to=to, split=split, reason=reason), by, as_json)


@click.command("raise-ratings")
@on_study
@click.argument("ratings", type=int)
def raise_ratings(study: Study, by: Person, as_json: bool, ratings: int) -> None:
    """Raise the number of ratings that each output gets."""
    _change(
        seats.RaiseRatings(study=study, ratings_per_output=ratings),
        by,
        as_json,
        ("ratings_per_output", "raters_added"),
    )


@click.command()
@on_study
@click.argument("case")
@reason_option
def withdraw(study: Study, by: Person, as_json: bool, case: str, reason: str) -> None:
    """Take a broken case out of the plan and the figures."""
    _change(lifecycle.WithdrawCase(study=study, case=case, reason=reason), by, as_json)


@click.command()
@on_study
@click.option("--case", default="", help="Only this case. Default: every flagged one.")
@reason_option
def resend(study: Study, by: Person, as_json: bool, case: str, reason: str) -> None:
    """Give flagged cases to other raters."""
    _change(seats.ResendFlagged(study=study, case=case, reason=reason), by, as_json)


@click.command("waive-calibration")
@on_study
@click.argument("rater")
@reason_option
def waive(study: Study, by: Person, as_json: bool, rater: str, reason: str) -> None:
    """Let a rater start without passing calibration."""
    _change(seats.WaiveCalibration(study=study, rater=rater, reason=reason), by, as_json)


@click.command("add-member")
@on_study
@click.argument("person")
@click.option(
    "--role",
    type=click.Choice(["coordinator", "adjudicator", "viewer"]),
    default="coordinator",
    show_default=True,
)
@click.option(
    "--override", default="", metavar="REASON", help="Why someone who saw the labels may adjudicate."
)
def add_member(study: Study, by: Person, as_json: bool, person: str, role: str, override: str) -> None:
    """Make a person a coordinator, an adjudicator, or a viewer of the results."""
    _change(
        AddMember(study=study, username=person, role=role, override=override), by, as_json, ("member", "role")
    )


@click.command("remove-member")
@on_study
@click.argument("member")
def remove_member(study: Study, by: Person, as_json: bool, member: str) -> None:
    """Remove a member, by their pseudonym in the log, such as c2."""
    _change(lifecycle.RemoveMember(study=study, member=member), by, as_json)


@click.command()
@on_study
@reason_option
def reopen(study: Study, by: Person, as_json: bool, reason: str) -> None:
    """Let a closed study take ratings again."""
    _change(lifecycle.Reopen(study=study, reason=reason), by, as_json)


@click.command()
@on_study
@reason_option
def abandon(study: Study, by: Person, as_json: bool, reason: str) -> None:
    """End a study for good, without unblinding it."""
    _change(lifecycle.Abandon(study=study, reason=reason), by, as_json)


@click.command()
@on_study
@click.option("--slug", "new_slug", default="", help="The new study's slug.")
@click.option("--rubric", type=PATH, metavar="FILE", help="Another rubric for it.")
@click.option("--all-cases", is_flag=True, help="Bring back the cases that were withdrawn.")
def clone(
    study: Study, by: Person, as_json: bool, new_slug: str, rubric: Path | None, all_cases: bool
) -> None:
    """Make a new draft on the same outputs, with no ratings."""
    with transaction.atomic():
        read = read_document(Rubric, Source.from_path(rubric).data, rubric.name) if rubric else None
        version = store_rubric(read, by=by).pk if read else None
        _change(Clone(study=study, slug=new_slug, rubric=version, all_cases=all_cases), by, as_json)


@click.command()
@on_study
@click.option("--yes", is_flag=True, help="Do not ask, though it holds ratings.")
def delete(study: Study, by: Person, as_json: bool, yes: bool) -> None:
    """Remove a study, with its ratings and its log."""
    if not yes and (ratings := standing_ratings(study).count()):
        confirm_deleting(study.slug, counted(ratings, "rating"))
    take(Delete(study=study), by)
    reply(as_json, {"slug": study.slug, "state": "deleted"}, f"{study.slug} is deleted.")
