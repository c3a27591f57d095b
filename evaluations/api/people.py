"""Accounts and API tokens."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from .. import accounts
from ..core.reading.documents import Document, Text
from ..models import Credential, Person
from .access import person
from .endpoints import Endpoint, Reply, described, sent
from .paging import paged

TAG = "People and tokens"


def _owner(request: Request) -> Person:
    if not (who := person(request)).is_owner:
        raise PermissionDenied(accounts.OWNER_MANAGES)
    return who


class Account(Reply):
    id: int
    username: str
    is_owner: bool
    may_spend: bool = Field(description="May call the installation's model providers.")
    is_active: bool


def _account_json(who: Person) -> dict[str, Any]:
    return {name: getattr(who, name) for name in Account.model_fields}


class AccountWithLink(Account):
    url: str = Field(description="A sign-in link that works once, within seven days.")
    warning: str


def _with_link(who: Person) -> dict[str, Any]:
    return _account_json(who) | {"url": accounts.sign_in_link(who), "warning": accounts.link_warning()}


class MeView(Endpoint):
    @described(TAG, "Read the account that the token belongs to", Account)
    def get(self, request: Request) -> Response:
        return Response(_account_json(person(request)))


class NewPerson(Document):
    username: Text
    may_spend: bool = False


class PeopleView(Endpoint):
    @described(TAG, "List everyone with an account (the owner only)", listing=Account)
    def get(self, request: Request) -> Response:
        _owner(request)
        return paged(request, Person.objects.order_by("pk"), _account_json)

    @described(TAG, "Add a person (the owner only)", AccountWithLink, body=NewPerson, status=201)
    def post(self, request: Request) -> Response:
        by, given = _owner(request), sent(NewPerson, request)
        return Response(
            _with_link(accounts.add_person(given.username, by=by, may_spend=given.may_spend)), 201
        )


class Rights(Document):
    may_spend: bool | None = None
    is_active: bool | None = None


class PersonView(Endpoint):
    @described(TAG, "Change what a person may do (the owner only)", Account, body=Rights)
    def patch(self, request: Request, number: int) -> Response:
        by, who, given = _owner(request), get_object_or_404(Person, pk=number), sent(Rights, request)
        accounts.change_person(
            who,
            by=by,
            may_spend=who.may_spend if given.may_spend is None else given.may_spend,
            active=who.is_active if given.is_active is None else given.is_active,
        )
        who.refresh_from_db()
        return Response(_account_json(who))


class SignInLinkView(Endpoint):
    @described(TAG, "Make a person a new sign-in link (the owner only)", AccountWithLink)
    def post(self, request: Request, number: int) -> Response:
        _owner(request)
        return Response(_with_link(get_object_or_404(Person, pk=number)))


def _tokens(request: Request) -> QuerySet[Credential]:
    return person(request).credentials.filter(kind=Credential.Kind.API).order_by("pk")


class Token(Reply):
    id: int
    label: str
    created_at: datetime


class IssuedToken(Token):
    token: str = Field(description="Shown only once. Only its hash is kept.")


class NewToken(Document):
    label: Text = ""


class TokensView(Endpoint):
    @described(TAG, "List your tokens", listing=Token)
    def get(self, request: Request) -> Response:
        return paged(request, _tokens(request).values(*Token.model_fields))

    @described(TAG, "Make a token", IssuedToken, body=NewToken, status=201)
    def post(self, request: Request) -> Response:
        token = accounts.api_token(person(request), sent(NewToken, request).label)
        stored = _tokens(request).values(*Token.model_fields).get(token_hash=accounts.hashed(token))
        return Response({**stored, "token": token}, 201)


class TokenView(Endpoint):
    @described(TAG, "Revoke one of your tokens")
    def delete(self, request: Request, number: int) -> Response:
        get_object_or_404(_tokens(request), pk=number).delete()
        return Response(status=204)
