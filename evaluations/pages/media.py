"""Who may fetch an image or a clip: whoever may see the screen that it stands on, for as long as they may."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from ..accounts import token_holder
from ..core.rubrics.fields import whole_number
from ..models import READERS, Item, Person, Role, Seat, Study, Unit
from ..protocol.seats import seat_holder
from ..rating import calibration, guesses, screens, work
from ..rating.addresses import Addresses, for_member, for_rater
from ..steps.figures import adjudicators_disputes
from .case import shown_case, shown_output
from .rater.rating import seat_in_browser
from .reading import Reader, shared_study
from .sending import send

Whose = TypeVar("Whose")
LayOut = Callable[[Whose, str, Addresses], object]
"""Shows the screen of that key through the addresses, if it may be seen."""
DISPUTED_FOR = 300
"""Seconds. Finding the disputes reads every rating, which is too much for each range of each clip."""


def _item(seat: Seat, key: str, at: Addresses) -> None:
    with suppress(work.NotTheirs):
        screens.shown_item(work.find_screen(seat, key), html=False, at=at)


def _practice(seat: Seat, key: str, at: Addresses) -> None:
    if (
        (number := whole_number(key)) is not None
        and number >= 0
        and (step := calibration.reached_step(seat, number))
    ):
        screens.shown_practice(seat.study, step, html=False, at=at)


def _guess(seat: Seat, key: str, at: Addresses) -> None:
    if (step := guesses.current_guess(seat)) and key == str(step.number):
        screens.shown_guess(step, html=False, at=at)


def _dispute(study: Study, key: str, at: Addresses) -> None:
    unit = get_object_or_404(Unit.objects.select_related("case"), case__study=study, key=key)
    remembered = f"disputed:{study.commitment}:{key}"
    if cache.get(remembered) or any(dispute.unit == key for dispute in adjudicators_disputes(study)):
        cache.add(remembered, True, DISPUTED_FOR)
        screens.shown_unit(unit, html=False, at=at)


def _flag(study: Study, key: str, at: Addresses) -> None:
    """By the suite's case, since the study's own key would say which rows of a blind export are its."""
    flagged = study.cases.filter(case=whole_number(key) or 0, units__assignments__flagged=True)
    if case := flagged.first():
        at.of_case(case.content)


def _case(study: Study, key: str, at: Addresses) -> None:
    if study.is_unblinded:
        shown_case(get_object_or_404(study.own_cases, key=key), at)


def _output(study: Study, key: str, at: Addresses) -> None:
    if study.is_unblinded:
        shown_output(get_object_or_404(Item, case__study=study, case__case__isnull=False, key=key), at)


RATERS: Mapping[str, LayOut[Seat]] = {"item": _item, "practice": _practice, "guess": _guess}
UNBLINDED: Mapping[str, LayOut[Study]] = {"case": _case, "output": _output}
MEMBERS: Mapping[str, tuple[Sequence[Role], LayOut[Study]]] = {
    "dispute": ([Role.ADJUDICATOR], _dispute),
    "flag": ([Role.COORDINATOR], _flag),
    **{kind: (READERS, lay_out) for kind, lay_out in UNBLINDED.items()},
}


def _bearer(request: HttpRequest) -> str | None:
    """Where there is a token, it alone counts."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def viewer(request: HttpRequest) -> Person:
    """Someone with an account, by their token or their session."""
    token = _bearer(request)
    person = request.user if token is None else token_holder(token)
    if not isinstance(person, Person):
        raise Http404
    return person


@require_safe
def raters_media(request: HttpRequest, slug: str, rater: str, screen: str, number: int) -> HttpResponseBase:
    """Its address lies under the rating page's, so that page's cookies come along."""
    token = _bearer(request)
    seat = seat_in_browser(request, slug, rater) if token is None else seat_holder(token, slug)
    kind, _, key = screen.partition("-")
    if not (seat and (seat.study.slug, seat.pseudonym) == (slug, rater) and kind in RATERS):
        raise Http404
    if not seat.study.is_open and kind != "guess":  # Guesses go on after a stop.
        raise Http404
    at = for_rater(seat, kind, key)
    RATERS[kind](seat, key, at)
    return send(request, at.numbered(number))


@require_safe
def members_media(request: HttpRequest, slug: str, screen: str, number: int) -> HttpResponseBase:
    kind, _, key = screen.partition("-")
    if kind not in MEMBERS:
        raise Http404
    roles, lay_out = MEMBERS[kind]
    study = get_object_or_404(Study.objects.visible_to(viewer(request), *roles), slug=slug)
    at = for_member(study, kind, key)
    lay_out(study, key, at)
    return send(request, at.numbered(number))


@require_safe
def shared_media(request: HttpRequest, token: str, screen: str, number: int) -> HttpResponseBase:
    kind, _, key = screen.partition("-")
    if kind not in UNBLINDED:
        raise Http404
    reader = Reader(shared_study(token), token)
    at = reader.media(kind, key)
    UNBLINDED[kind](reader.study, key, at)
    return send(request, at.numbered(number))
