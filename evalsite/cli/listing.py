"""What is stored of studies, with no figure computed."""

import sys

import click

from evaluations.models import Person, Study
from evaluations.protocol.log import broken_at

from .acting import acting, on_study
from .base import note, reply, reply_rows, table


@click.command("list")
@acting
def list_studies(by: Person, as_json: bool) -> None:
    """List your studies."""

    fields = ("slug", "state", "simulated", "rated_elsewhere", "title")
    reply_rows(as_json, "studies", fields, Study.objects.visible_to(by).order_by("pk").states(*fields))


@click.command()
@on_study
def log(study: Study, by: Person, as_json: bool) -> None:
    """Print the protocol log. Exits 1 if its hash chain is broken."""
    events, broken = list(study.events.all()), broken_at(study)
    lines = table(["step", "time", "who", "what"], ([e.number, e.at, e.actor, e.sentence] for e in events))
    reply(as_json, {"events": [event.as_json() for event in events], "ok": broken is None}, lines)
    if broken:
        note(f"The log was altered at step {broken}.")
        sys.exit(1)
