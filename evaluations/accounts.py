"""Accounts, one-time sign-in links and API tokens."""

import hashlib
import secrets
import unicodedata
from collections.abc import Callable
from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from .core.errors import Refused
from .core.limits import is_printable
from .models import Credential, Person

LINK_LIFETIME = timedelta(days=7)
OWNER_MANAGES = "Only the installation's owner manages people."


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def new_token() -> str:
    # Hex, because mail programs cut a trailing dash or underscore off a link.
    return secrets.token_hex(20)


def public_url(route: str, *args: str) -> str:
    return f"{settings.PUBLIC_URL}{reverse(route, args=args)}"


def links_are_local() -> bool:
    host = urlsplit(settings.PUBLIC_URL).hostname or ""
    return host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")


def link_warning() -> str:
    """Why other people could not open this installation's links, if so."""
    if not links_are_local():
        return ""
    host = urlsplit(settings.PUBLIC_URL).hostname
    return (
        f"These links point at {host}, so they open only on this computer. For raters elsewhere, set "
        "BLINDEVAL_URL to an address that they can reach, such as http://my-laptop.local:8000, and start "
        "the server with --host 0.0.0.0. Links already given out keep working under the new address."
    )


def owner() -> Person:
    defaults = {"username": "owner", "may_spend": True, "password": make_password(None)}
    return Person.objects.get_or_create(is_owner=True, defaults=defaults)[0]


def clean_name(name: str, what: str, longest: int, printable: Callable[[str], bool] = is_printable) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if len(name) > longest or not printable(name):
        raise Refused(f"{what} takes at most {longest} printable characters.")
    return name


def _user_name(given: str) -> str:
    """With no character that cannot be seen, so that no account can pass for another."""
    return clean_name(given, "A user name", 80, str.isprintable)


def find_person(username: str) -> Person | None:
    return Person.objects.filter(username__iexact=_user_name(username)).first()


def person_named(username: str) -> Person:
    person = find_person(username)
    if person is None or not person.is_active:
        raise Refused(f'Nobody here is called "{username}". The owner adds people on the People page.')
    return person


def require_owner(person: Person) -> None:
    if not person.is_owner:
        raise Refused("Only the installation's owner adds people and changes what they may do.")


@transaction.atomic
def add_person(username: str, *, by: Person, may_spend: bool = False) -> Person:
    require_owner(by)
    username = _user_name(username)
    if not username:
        raise Refused("Give the person a user name.")
    if find_person(username):
        raise Refused(f'Somebody is already called "{username}". Choose another user name.')
    return Person.objects.create(username=username, may_spend=may_spend, password=make_password(None))


def change_person(person: Person, *, by: Person, may_spend: bool, active: bool) -> None:
    require_owner(by)
    if person.is_owner:
        raise Refused("The owner's rights cannot be changed.")
    Person.objects.filter(pk=person.pk).update(may_spend=may_spend, is_active=active)


def _issue(person: Person, kind: str, label: str = "") -> str:
    token = new_token()
    Credential.objects.create(person=person, kind=kind, token_hash=hashed(token), label=label)
    return token


@transaction.atomic
def sign_in_link(person: Person) -> str:
    """It ends their earlier links."""
    Credential.objects.filter(person=person, kind=Credential.Kind.LINK).delete()
    return public_url("enter", _issue(person, Credential.Kind.LINK))


def api_token(person: Person, label: str = "") -> str:
    return _issue(person, Credential.Kind.API, clean_name(label, "A token's label", 80))


def _credentials(kind: str, token: str) -> QuerySet[Credential]:
    credentials = Credential.objects.filter(kind=kind, token_hash=hashed(token), person__is_active=True)
    return credentials.select_related("person")


def unused_link(token: str) -> Credential | None:
    oldest = timezone.now() - LINK_LIFETIME
    return _credentials(Credential.Kind.LINK, token).filter(created_at__gt=oldest).first()


def use_link(token: str) -> Person | None:
    link = unused_link(token)
    # Of two requests that found it, only one deletes it.
    return link.person if link and Credential.objects.filter(pk=link.pk).delete()[0] else None


def token_holder(token: str) -> Person | None:
    credential = _credentials(Credential.Kind.API, token).first()
    return credential.person if credential else None
