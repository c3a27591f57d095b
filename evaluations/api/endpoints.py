"""What the routes share: how they are described, and how they read a request."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import pydantic
from django.http import HttpResponse, QueryDict
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework.request import Request
from rest_framework.views import APIView

from ..core.errors import InvalidFields, Refused
from ..replies import Reply as Reply
from ..steps.base import invalid_fields
from .describing import extend_schema
from .negotiation import WhateverIsAccepted
from .paging import PAGING, page_of

M = TypeVar("M", bound=pydantic.BaseModel)
F = TypeVar("F", bound=Callable[..., Any])
FILE = {"type": "string", "format": "binary"}
ERROR = {"$ref": "#/components/schemas/Error"}
HTML = [OpenApiParameter("html", bool, description="Add each text as safe HTML.")]
PREFER = OpenApiParameter("Prefer", str, "header", description="With respond-async: 202, and a job to poll.")


class JobState(Reply):
    id: int
    url: str
    step: str
    state: str = pydantic.Field(description="queued, running, done or failed.")
    stages: tuple[str, ...]
    stage: str | None
    count: str | None = pydantic.Field(description="Of a long stage, such as 120 of 2,000 images and clips.")
    notice: str = pydantic.Field(description="Why nothing is happening, where nothing is.")
    result: dict[str, pydantic.JsonValue] | None = pydantic.Field(
        description="As the route would have sent it."
    )
    error: dict[str, pydantic.JsonValue] | None = pydantic.Field(
        description="As the route would have sent it."
    )


class Endpoint(APIView):
    """A person's route, which may send a file. A rater's is a plain `APIView`, and sends only JSON."""

    content_negotiation_class = WhateverIsAccepted


def described(
    tag: str,
    summary: str,
    reply: Any = None,
    *,
    body: Any = None,
    status: int = 200,
    or_nothing: bool = False,
    listing: type[pydantic.BaseModel] | None = None,
    download: str = "",
    query: Sequence[OpenApiParameter] = (),
    name: str = "",
    errors: Mapping[int, str] = {},
    later: bool = False,
) -> Callable[[F], F]:
    """The method's entry in the schema. `listing` is one entry of a paged list, `download` a media type.

    With `later`, it takes a step that a worker can take.
    """
    if listing:
        reply, query = page_of(listing, Reply), [*query, *PAGING]
    responses: dict[Any, Any] = {(status, download): FILE} if download else {status if reply else 204: reply}
    if or_nothing:
        responses[204] = None
    responses |= {code: OpenApiResponse(ERROR, text) for code, text in errors.items()}
    if later:
        responses, query = {**responses, 202: JobState}, [*query, PREFER]

    def describe(method: F) -> F:
        view, verb = method.__qualname__.split(".")
        operation = name or f"{verb}{view.removesuffix('View')}"
        return extend_schema(operation, list(query), body, responses, summary=summary, tags=[tag])(method)

    return describe


def at_once(reply: Reply) -> HttpResponse:
    """For what a rater gets with each item. A `Response` takes three passes to write the same JSON."""
    return HttpResponse(reply.model_dump_json(exclude_unset=True), "application/json")


@lru_cache(maxsize=16)
def _switched_on(query: str) -> set[str]:
    """The rating page sends the same few queries all along."""
    return {name for name, value in QueryDict(query).items() if value in ("1", "true")}


def asks_for(request: Request, name: str) -> bool:
    return name in _switched_on(request.META.get("QUERY_STRING", ""))


def sent(model: type[M], request: Request, **subject: object) -> M:
    """`subject` is what the route's path says."""
    body = request.data
    if isinstance(body, QueryDict):
        body = request.POST.dict()
    if isinstance(body, Mapping) and (repeated := sorted(subject.keys() & body.keys())):
        raise InvalidFields(dict.fromkeys(repeated, "Unknown key. The route's address says which one."))
    return checked(model, {**body, **subject} if isinstance(body, Mapping) else body)


def checked(model: type[M], given: object) -> M:
    if not isinstance(given, Mapping):
        raise Refused("The body is not a JSON object. Send keys and values.")
    try:
        return model.model_validate(given)
    except pydantic.ValidationError as error:
        raise invalid_fields(model, error) from None
