"""Everybody's paid work, for the owner."""

from django.http import Http404
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import person
from evaluations.api.endpoints import Endpoint, described
from evaluations.api.paging import paged
from evaluations.api.people import TAG
from evaluations.models import Person

from ..jobs import batches
from ..oversight import OWNER_ONLY, PaidWork, batch_of, paid_batches, paid_work


def _owner(request: Request) -> Person:
    if not (who := person(request)).is_owner:
        raise PermissionDenied(OWNER_ONLY)
    return who


class SpendingView(Endpoint):
    @described(TAG, "List everybody's runs, judgings and audits that call a model", listing=PaidWork)
    def get(self, request: Request) -> Response:
        by = _owner(request)
        return paged(request, paid_batches(by=by), lambda batch: paid_work(batch, by).model_dump())


class SpendingCancelView(Endpoint):
    @described(TAG, "Cancel anybody's run, judging or audit", PaidWork)
    def post(self, request: Request, work: str) -> Response:
        if not (batch := batch_of(work, by=_owner(request))):
            raise Http404
        batches.cancel(batch, batches.CANCELLED_BY_OWNER)
        return Response(paid_work(batch, person(request)).model_dump())
