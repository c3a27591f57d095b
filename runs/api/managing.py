"""The steps of a launched study that need to know about systems: unblinding, roles, cloning, deleting."""

from django.http import Http404
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api import rater, seats
from evaluations.api.access import coordinated, person
from evaluations.api.endpoints import Endpoint, Reply, described
from evaluations.api.figures import Results
from evaluations.api.jobs import performed, performed_on
from evaluations.api.paging import paged
from evaluations.api.studies import ENDING, FOLLOWING
from evaluations.core.errors import Blocker
from evaluations.steps.base import StudyState
from evaluations.steps.lifecycle import RemoveMember
from evaluations.steps.seats import Invitations

from ..steps.looks import LooksSoFar, TakeLooks
from ..steps.studies import (
    AddMember,
    Clone,
    Delete,
    RevokeShare,
    Share,
    SharedLink,
    StudyMember,
    TakeSeat,
    Unblind,
)
from ..studies.unblinding import unblinding_blockers
from .creating import TAG as MAKING

MEMBERS = "Members"


class StudyView(rater.StudyView):
    @described(ENDING, "Delete a study, with its ratings and its log", later=True)
    def delete(self, request: Request, slug: str) -> Response:
        return performed(request, Delete(study=coordinated(request, slug)), 204)


class Blockers(Reply):
    blockers: list[Blocker]


class UnblindView(Endpoint):
    @described(ENDING, "Read what stands in the way of unblinding", Blockers)
    def get(self, request: Request, slug: str) -> Response:
        blockers = unblinding_blockers(coordinated(request, slug))
        return Response(Blockers(blockers=blockers).model_dump())

    @described(ENDING, "Reveal the systems, for good", Results, body=Unblind, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, Unblind)


class ShareView(Endpoint):
    @described(ENDING, "Read the link to the results, if there is one", SharedLink)
    def get(self, request: Request, slug: str) -> Response:
        return Response(SharedLink.of(coordinated(request, slug), person(request)).model_dump())

    @described(ENDING, "Make a link to an unblinded study's results and cases", SharedLink)
    def post(self, request: Request, slug: str) -> Response:
        """It needs no account. A study has one link, which this gives again until it is revoked."""
        return performed(request, Share(study=coordinated(request, slug)))

    @described(ENDING, "Revoke the link to the results")
    def delete(self, request: Request, slug: str) -> Response:
        return performed(request, RevokeShare(study=coordinated(request, slug)), 204)


class LookView(Endpoint):
    @described(FOLLOWING, "Read how far the looks of a study that may stop early have come", LooksSoFar)
    def get(self, request: Request, slug: str) -> Response:
        return Response(LooksSoFar.of(coordinated(request, slug)).model_dump())

    @described(FOLLOWING, "Take each look that is due, as a worker also does", LooksSoFar, later=True)
    def post(self, request: Request, slug: str) -> Response:
        """A stop closes the study. With no look due, the reply gives the last decision."""
        return performed(request, TakeLooks(study=coordinated(request, slug)))


class CloneView(Endpoint):
    @described(MAKING, "Make a new draft on the same outputs", StudyState, body=Clone, status=201, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, Clone, 201)


class MembersView(Endpoint):
    @described(MEMBERS, "List the coordinators, adjudicators and viewers", listing=StudyMember)
    def get(self, request: Request, slug: str) -> Response:
        members = coordinated(request, slug).members.filter(active=True).select_related("person")
        return paged(
            request,
            members.order_by("pk"),
            lambda member: StudyMember.of(member, person(request)).model_dump(),
        )

    @described(MEMBERS, "Add a member", StudyMember, body=AddMember, status=201, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, AddMember, 201)


class MemberView(Endpoint):
    @described(MEMBERS, "Remove a member", later=True)
    def delete(self, request: Request, slug: str, member: str) -> Response:
        study = coordinated(request, slug)
        if not study.members.filter(pseudonym=member, active=True).exists():
            raise Http404
        return performed(request, RemoveMember(study=study, member=member), 204)


class TakeSeatView(Endpoint):
    @described(seats.TAG, "Take a seat yourself", Invitations, body=TakeSeat)
    def post(self, request: Request, slug: str) -> Response:
        """Whoever has seen labelled outputs needs an override."""
        return performed_on(request, slug, TakeSeat)
