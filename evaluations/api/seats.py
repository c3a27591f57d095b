"""A study's raters: their links, how they are doing, and the amendments that move their work."""

from functools import partial

from django.http import Http404
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from ..analysis.pace import Schedule
from ..analysis.quality import RaterReport, rater_reports
from ..models import Study
from ..presenters import RaterPace, StudyPace
from ..steps import seats as steps
from ..steps.seats import Invitations, OpenLink, RatingsRaised, SeatLoad
from .access import coordinated
from .endpoints import Endpoint, described, sent
from .jobs import performed, performed_on
from .paging import paged

TAG = "Raters"


def _study_with(request: Request, slug: str, rater: str) -> Study:
    study = coordinated(request, slug)
    if not study.seats.filter(pseudonym=rater).exists():
        raise Http404
    return study


def _on_seat(step: type[steps.SeatStep[SeatLoad]], request: Request, slug: str, rater: str) -> Response:
    return performed(request, sent(step, request, study=_study_with(request, slug, rater), rater=rater))


class RaterFigures(RaterPace, SeatLoad):
    checks_passed: int
    checks_seen: int
    concerns: list[str]
    agreement: float | None = Field(None, description="Absent until they have a rating in the figures.")
    harshness: float | None = None
    median_seconds: float | None = None


def _figures(schedule: Schedule, report: RaterReport) -> dict[str, object]:
    pace = RaterPace.of(schedule.paces[report.seat.pseudonym])
    return report.as_json() | SeatLoad.model_validate(report.seat).model_dump() | pace.model_dump()


class InviteView(Endpoint):
    @described(TAG, "Make a link for each free seat", Invitations, body=steps.Invite)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, steps.Invite)


class OpenLinkView(Endpoint):
    @described(TAG, "Make the one link for a crowd, which ends any earlier one", OpenLink)
    def post(self, request: Request, slug: str) -> Response:
        return performed(request, steps.IssueOpenLink(study=coordinated(request, slug)))


class RatersView(Endpoint):
    @described(TAG, "List the raters, with how each is doing", listing=RaterFigures)
    def get(self, request: Request, slug: str) -> Response:
        study = coordinated(request, slug)
        return paged(request, rater_reports(study), partial(_figures, Schedule(study)))

    @described(
        TAG,
        "Add a seat, which takes over cases that others have not begun",
        SeatLoad,
        body=steps.AddRater,
        status=201,
        later=True,
    )
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, steps.AddRater, 201)


class RaterView(Endpoint):
    @described(TAG, "Read how one rater is doing", RaterFigures)
    def get(self, request: Request, slug: str, rater: str) -> Response:
        study = _study_with(request, slug, rater)
        report = next(report for report in rater_reports(study) if report.seat.pseudonym == rater)
        return Response(_figures(Schedule(study), report))

    @described(TAG, "Note who holds a seat", SeatLoad, body=steps.NameRater, later=True)
    def patch(self, request: Request, slug: str, rater: str) -> Response:
        return _on_seat(steps.NameRater, request, slug, rater)


class TagsView(Endpoint):
    @described(
        TAG, "Change which tags' cases a rater can be given", SeatLoad, body=steps.TagRater, later=True
    )
    def put(self, request: Request, slug: str, rater: str) -> Response:
        return _on_seat(steps.TagRater, request, slug, rater)


class DeadlineView(Endpoint):
    @described(TAG, "Read the deadline, and the finish that the raters' pace predicts", StudyPace)
    def get(self, request: Request, slug: str) -> Response:
        return Response(StudyPace.of(Schedule(coordinated(request, slug))).model_dump())

    @described(TAG, "Set, move or remove the deadline", steps.Deadline, body=steps.MoveDeadline, later=True)
    def put(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, steps.MoveDeadline)


class LinkView(Endpoint):
    @described(TAG, "Replace a rater's link; the old one stops working", Invitations)
    def post(self, request: Request, slug: str, rater: str) -> Response:
        return performed(request, steps.Reissue(study=_study_with(request, slug, rater), rater=rater))

    @described(TAG, "End a rater's link", later=True)
    def delete(self, request: Request, slug: str, rater: str) -> Response:
        return performed(request, steps.Revoke(study=_study_with(request, slug, rater), rater=rater), 204)


class WaiveView(Endpoint):
    @described(
        TAG,
        "Let a rater start without passing calibration",
        SeatLoad,
        body=steps.WaiveCalibration,
        later=True,
    )
    def post(self, request: Request, slug: str, rater: str) -> Response:
        return _on_seat(steps.WaiveCalibration, request, slug, rater)


class ReassignView(Endpoint):
    @described(TAG, "Hand a rater's unfinished cases on", SeatLoad, body=steps.Reassign, later=True)
    def post(self, request: Request, slug: str, rater: str) -> Response:
        """Their link stops working. The reply is the seat that took the work."""
        return _on_seat(steps.Reassign, request, slug, rater)


class ExcludeView(Endpoint):
    @described(TAG, "Leave a rater out of the figures", SeatLoad, body=steps.Exclude, later=True)
    def post(self, request: Request, slug: str, rater: str) -> Response:
        """It needs a reason. Their cases are rated afresh, by the seat in the reply."""
        return _on_seat(steps.Exclude, request, slug, rater)


class RaiseRatingsView(Endpoint):
    @described(TAG, "Have each output rated more often", RatingsRaised, body=steps.RaiseRatings, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, steps.RaiseRatings)
