"""From a rater's link to the rating page. A cookie carries the token, and no session is touched."""

import re
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from ...core.protocol.settings import Crowd
from ...core.rubrics.fields import whole_number
from ...core.wording import counted
from ...models import Seat
from ...protocol.seats import seats_held
from ...rating.screens import has_work, page_state
from .script import script_url

LATEST = "blindeval_seat"
EARLIER = "blindeval_seats"
"""The last few links opened in this browser, so that each tab finds its own rater again after a reload."""
CROWD = "blindeval_crowd"
"""A crowd participant's token and idle limit. Once the token is dead, nothing else says whose it was."""
MOST_REMEMBERED = 10
COOKIE_AGE = 365 * 24 * 3600
NEW_LINK = (
    "It may have been cut short, replaced or withdrawn, or your remaining items went to another rater. "
    "Ask the person who invited you for a new link. Your saved ratings are safe, "
    "and a half-filled form will still be there in this browser."
)


def _back_to_platform(idle_minutes: int) -> str:
    return (
        "You may have opened the study again somewhere else, or your place went to someone else, "
        f"as it can once you have saved nothing for {counted(idle_minutes, 'minute')}. "
        "Open the study again from the platform that sent you here: it lets you go on if your place is still "
        "yours. The ratings that you saved are recorded."
    )


def message(request: HttpRequest, title: str, *lines: str, status: int = 200) -> HttpResponse:
    return render(request, "rating/message.html", {"title": title, "lines": lines}, status=status)


def _remember(response: HttpResponse, slug: str, name: str, value: str) -> None:
    path = reverse("rate", args=[slug])
    response.set_cookie(
        name, value, COOKIE_AGE, path=path, secure=settings.HTTPS, httponly=True, samesite="Lax"
    )


def let_in(slug: str, token: str, crowd: Crowd | None = None) -> HttpResponse:
    response = HttpResponseRedirect(reverse("rate", args=[slug]))
    _remember(response, slug, LATEST, token)
    if crowd:
        _remember(response, slug, CROWD, f"{token}.{crowd.idle_minutes}")
    return response


def _dead_link(request: HttpRequest) -> HttpResponse:
    token, _, minutes = request.COOKIES.get(CROWD, "").partition(".")
    idle_minutes = whole_number(minutes) if token == request.COOKIES.get(LATEST) else None
    advice = _back_to_platform(idle_minutes) if idle_minutes else NEW_LINK
    return message(request, "This link does not work", advice, status=404)


@require_safe
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Changes nothing, since mail programs open links to preview them."""
    seats = seats_held(token)
    if len(seats) > 1:
        chosen = [seat for seat in seats if seat.study.slug == request.GET.get("study")]
        seats = chosen or list(filter(has_work, seats)) or seats[:1]
    if len(seats) > 1:
        response = render(request, "rating/choose.html", {"waiting": seats[::-1], "token": token})
    else:
        response = let_in(seats[0].study.slug, token) if seats else _dead_link(request)
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def _tokens(request: HttpRequest) -> list[str]:
    cookies = ".".join(request.COOKIES.get(name, "") for name in (LATEST, EARLIER))
    return list(dict.fromkeys(re.findall(r"[\w-]{1,100}", cookies, re.ASCII)))[:MOST_REMEMBERED]


class _Seated(NamedTuple):
    seat: Seat
    token: str
    elsewhere: list[Seat]
    """The link's seats in other studies."""


def _seat(tokens: list[str], slug: str, rater: str | None) -> _Seated | None:
    # With no rater named, a dead latest link must not open the seat of whoever used the browser before.
    for token in tokens if rater else tokens[:1]:
        seats = seats_held(token)
        for seat in seats:
            if seat.study.slug == slug and (not rater or rater == seat.pseudonym):
                return _Seated(seat, token, [other for other in seats if other is not seat])
    return None


def seat_in_browser(request: HttpRequest, slug: str, rater: str) -> Seat | None:
    seated = _seat(_tokens(request), slug, rater)
    return seated.seat if seated else None


@require_safe
@gzip_page
def rate(request: HttpRequest, slug: str) -> HttpResponse:
    tokens = _tokens(request)
    if not tokens:
        advice = "This page opens from the personal link that you were sent. Cookies must be allowed."
        return message(request, "Open your link to begin", advice, status=404)
    seated = _seat(tokens, slug, request.GET.get("rater"))
    if seated is None:
        return _dead_link(request)
    seat, token, elsewhere = seated
    study = seat.study
    crowd = study.blind_settings.crowd if seat.from_crowd else None
    start = {
        "token": token,
        "rater": seat.pseudonym,
        "study": reverse("api-study", args=[slug]),
        "desk": page_state(seat, request.GET.get("item", ""), html=True).as_json(),
        "dead_link": _back_to_platform(crowd.idle_minutes) if crowd else NEW_LINK,
    }
    context = {
        "study": study,
        "blind_settings": study.blind_settings,
        "rubric": study.rubric,
        "rater": seat.pseudonym,
        "crowd": crowd,
        "start": start,
        "token": token,
        "waiting": list(filter(has_work, elsewhere[::-1])),
        "script": script_url(study.rubric, study.side_by_side, study.needs, looks=study.has_looks),
    }
    response = render(request, "rating/rate.html", context)
    _remember(response, slug, EARLIER, ".".join(tokens))
    return response
