"""Giving raters their links."""

import click

from evaluations.core.protocol import events
from evaluations.models import Person, Study
from evaluations.steps import seats as steps

from .acting import on_study, take
from .base import note, reply


@click.command()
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
