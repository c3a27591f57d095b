"""What the pages share: who may open one, paging, and what a form does with a refusal."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from ..accounts import hashed
from ..core.errors import Refused
from ..models import Person, Study
from ..steps.attachments import Attachments

View = Callable[..., HttpResponseBase]
FORMS_REMEMBERED = 100
PER_PAGE = 50


def me(request: HttpRequest) -> Person:
    """In a view that needs a sign-in."""
    assert isinstance(request.user, Person)
    return request.user


def me_as_owner(request: HttpRequest, otherwise: str) -> Person:
    if not me(request).is_owner:
        raise PermissionDenied(otherwise)
    return me(request)


def coordinating(view: View) -> View:
    """Passes the study in place of its slug. One that the visitor does not coordinate does not exist."""

    @login_required
    @functools.wraps(view)
    def wrapped(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
        return view(request, get_object_or_404(Study.objects.visible_to(me(request)), slug=slug), **kwargs)

    return wrapped


def drafting(view: View) -> View:
    """As `coordinating`, for a page that only a draft has."""

    @coordinating
    @functools.wraps(view)
    def wrapped(request: HttpRequest, study: Study, **kwargs: Any) -> HttpResponseBase:
        return view(request, study, **kwargs) if study.is_draft else redirect(study)

    return wrapped


def step(view: Callable[..., HttpResponseBase | str]) -> View:
    """A POST that changes something. A returned sentence, or a refusal, is shown on the page that it came from."""

    @require_POST
    @functools.wraps(view)
    def wrapped(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            outcome = view(request, *args, **kwargs)
            if not isinstance(outcome, str):
                return outcome
            messages.success(request, outcome)
        except Refused as refusal:
            messages.error(request, "\n".join(refusal.on_page))
        origin = request.headers.get("Referer", "")
        return redirect(origin if url_has_allowed_host_and_scheme(origin, request.get_host()) else "/")

    return wrapped


def not_on_reload(view: Callable[..., HttpResponseBase | str]) -> Callable[..., HttpResponseBase | str]:
    """For a step that answers with a link or a token, and so cannot redirect. Taken again, it would end that link."""

    @functools.wraps(view)
    def wrapped(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase | str:
        # Django masks the CSRF token afresh for each page, so only a reload sends the same form twice.
        form = hashed(f"{request.path}?{request.POST.urlencode()}")
        answered = request.session.get("answered_forms", [])
        if form in answered:
            return (
                "Reloading changed nothing. A link or a token is shown only once: "
                "use the one that you copied, or get a new one."
            )
        outcome = view(request, *args, **kwargs)
        if "csrfmiddlewaretoken" in request.POST and getattr(outcome, "status_code", None) == 200:
            request.session["answered_forms"] = [form, *answered][:FORMS_REMEMBERED]
        return outcome

    return wrapped


def posted(request: HttpRequest, name: str) -> str:
    value = request.POST.get(name, "").strip()
    if "\x00" in value:
        raise Refused("The form holds a NUL character, which cannot be stored. Remove it.")
    return value


def paged(request: HttpRequest, things: Any, per_page: int = PER_PAGE) -> Page[Any]:
    return Paginator(things, per_page).get_page(request.GET.get("page"))


def form_page(
    request: HttpRequest, template: str, context: Mapping[str, object], problems: Sequence[str]
) -> HttpResponse:
    """With what was wrong with the form, if it was sent and refused."""
    return render(request, template, {**context, "problems": problems}, status=400 if problems else 200)


def uploads(request: HttpRequest) -> Attachments:
    return Attachments(request.FILES.lists())
