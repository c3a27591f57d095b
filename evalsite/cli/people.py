"""Commands for accounts."""

import click

from evaluations.accounts import add_person, api_token, link_warning, require_owner, sign_in_link
from evaluations.models import Person

from .acting import acting
from .base import note, reply, reply_rows


@click.command("login-link")
@acting
def login_link(by: Person, as_json: bool) -> None:
    """Print a fresh one-time sign-in link."""
    url = sign_in_link(by)
    reply(as_json, {"url": url}, url)


@click.command()
@click.option("--label", default="command line", help="How the account page lists it.")
@acting
def token(by: Person, as_json: bool, label: str) -> None:
    """Print a new API token."""
    issued = api_token(by, label)
    reply(as_json, {"token": issued}, issued)


@click.group()
def person() -> None:
    """Add and list people with an account."""


@person.command()
@click.argument("name")
@click.option("--may-spend", is_flag=True, help="Let them call the installation's model providers.")
@acting
def add(by: Person, as_json: bool, name: str, may_spend: bool) -> None:
    """Add a person, and print their one-time sign-in link."""
    added = add_person(name, by=by, may_spend=may_spend)
    url = sign_in_link(added)
    note(link_warning())
    reply(as_json, {"person": added.username, "url": url}, url)


@person.command("list")
@acting
def list_people(by: Person, as_json: bool) -> None:
    """List everyone with an account."""
    require_owner(by)
    fields = ("username", "is_owner", "may_spend", "is_active")
    reply_rows(as_json, "people", fields, Person.objects.order_by("pk").values(*fields))
