"""Everybody's paid work, for the owner."""

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from evaluations.pages.access import me_as_owner, paged, step

from ..jobs import batches
from ..oversight import OWNER_ONLY, batch_of, paid_batches, paid_work


@login_required
def listing(request: HttpRequest) -> HttpResponse:
    by = me_as_owner(request, OWNER_ONLY)
    page = paged(request, paid_batches(by=by))
    rows = [paid_work(batch, by) for batch in page]
    context = {"page": page, "rows": rows, "withheld": any(row.done is None for row in rows)}
    return render(request, "generation/spending.html", context)


@login_required
@step
def cancel(request: HttpRequest, work: str) -> str:
    if not (batch := batch_of(work, by=me_as_owner(request, OWNER_ONLY))):
        raise Http404
    batches.cancel(batch, batches.CANCELLED_BY_OWNER)
    return batches.cancelled_sentence(work)
