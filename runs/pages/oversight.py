"""Everybody's paid work, for the owner."""

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from evaluations.models import Person
from evaluations.pages.access import me, paged, step

from ..jobs import batches
from ..jobs.oversight import OWNER_ONLY, batch_of, paid_batches, paid_work


def _owner(request: HttpRequest) -> Person:
    if not me(request).is_owner:
        raise PermissionDenied(OWNER_ONLY)
    return me(request)


@login_required
def listing(request: HttpRequest) -> HttpResponse:
    page = paged(request, paid_batches(by=_owner(request)))
    return render(request, "generation/spending.html", {"page": page, "rows": list(map(paid_work, page))})


@login_required
@step
def cancel(request: HttpRequest, work: str) -> str:
    if not (batch := batch_of(work, by=_owner(request))):
        raise Http404
    batches.cancel(batch, batches.CANCELLED_BY_OWNER)
    return batches.cancelled_sentence(work)
