"""The owner's commands for everybody's paid work."""

import click

from evaluations.core.errors import Refused
from evaluations.models import Person
from runs.jobs import batches
from runs.oversight import PaidWork, batch_of, paid_batches, paid_work

from .acting import acting
from .base import reply, reply_rows


@click.group()
def spending() -> None:
    """See and cancel everybody's runs, judgings and audits. Only the owner may."""


@spending.command("list")
@acting
def list_work(by: Person, as_json: bool) -> None:
    """List all work that calls a model, with what is under way first."""
    rows = (paid_work(batch, by).model_dump(mode="json") for batch in paid_batches(by=by))
    reply_rows(as_json, "spending", list(PaidWork.model_fields), rows)


@spending.command()
@click.argument("key", metavar="ID")
@acting
def cancel(by: Person, as_json: bool, key: str) -> None:
    """Make no more of its calls. What is finished is kept."""
    if not (batch := batch_of(key, by=by)):
        raise Refused(f'There is no run, judging or audit "{key}". `blindeval spending list` shows them.')
    batches.cancel(batch, batches.CANCELLED_BY_OWNER)
    reply(as_json, {"id": key}, batches.cancelled_sentence(key))
