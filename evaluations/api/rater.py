"""The rater API. The rating page uses these same routes."""

from typing import Annotated, Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter
from pydantic import AfterValidator, ConfigDict, Field, RootModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ..core.reading.documents import Document, Text
from ..core.rubrics.kinds import QUESTION_KINDS
from ..core.rubrics.sets import joined
from ..models import STAFF, Assignment, Person, Study
from ..rating import work
from ..rating.screens import PageState, SeatState, Work, describe, page_state, seat_state, upcoming
from .access import caller, rater, rater_of
from .endpoints import HTML, Reply, asks_for, at_once, described, sent
from .paging import paged

TAG = "rating"
ANSWERS = " ".join(
    [
        "By dimension key.",
        *(f"For {name}: {kind.answered_as}." for name, kind in QUESTION_KINDS.items()),
        'With `not_applicable`, also `"n/a"`. An `optional` question may be left out; one hidden by `show_if` must be.',
    ]
)
EACH_OUTPUT = 'Side by side, the answers about each output: `{"a": {KEY: …}, "b": {KEY: …}}`.'
Trimmed = Annotated[Text, AfterValidator(str.strip)]


class RatersBody(Document):
    """A client may send back all of the item that it was given, so unknown keys are let pass."""

    model_config = ConfigDict(extra="ignore")


class StudyForMember(SeatState):
    slug: str
    title: str
    state: str
    design: str
    simulated: bool
    instructions: str
    rubric: dict[str, Any]


class StudyView(APIView):
    @described(TAG, "Read a study", StudyForMember, name="studies_retrieve")
    def get(self, request: Request, slug: str) -> Response:
        if isinstance(who := caller(request), Person):
            study, state = get_object_or_404(Study.objects.visible_to(who, *STAFF), slug=slug), SeatState()
        else:
            seat = rater(request, slug)
            study, state = seat.study, seat_state(seat)
        reply = StudyForMember(
            slug=study.slug,
            title=study.title,
            state=study.state,
            design=study.design,
            simulated=study.simulated,
            instructions=study.blind_settings.instructions,
            rubric=study.rubric.for_raters() | {"version": study.rubric_version.version},
        )
        return Response(reply.as_json() | state.as_json())


class NextView(APIView):
    @described(
        TAG,
        "Get the next item, which stays the same until it is rated",
        Work,
        or_nothing=True,
        query=HTML,
        name="studies_next_create",
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        seat = rater(request, slug)
        if (screen := work.next_screen(seat)) is None:
            return Response(status=204)
        return at_once(describe(seat, screen, html=asks_for(request, "html")))


class QueueEntry(Reply):
    assignment: str
    position: int
    state: work.AssignmentState


class QueueView(APIView):
    @described(TAG, "List the rater's items", listing=QueueEntry, name="studies_assignments_list")
    def get(self, request: Request, slug: str) -> Response:
        def entry(row: Assignment) -> object:
            state = work.state_of(row.position, row.turn, row.revision, row.flagged)
            return QueueEntry(assignment=row.key, position=row.position, state=state).as_json()

        return paged(request, work.own_assignments(rater(request, slug)).order_by("position"), entry)


class AssignmentView(APIView):
    @described(TAG, "Read an item with its saved answers", Work, query=HTML, name="assignments_retrieve")
    def get(self, request: Request, assignment: str) -> Response:
        seat = rater_of(request, assignment)
        screen = work.find_screen(seat, assignment)
        return Response(describe(seat, screen, html=asks_for(request, "html")).as_json())


class RatingBody(RatersBody):
    answers: Any = Field(None, description=ANSWERS)
    each: Any = Field(None, description=EACH_OUTPUT)
    comment: Text = Field("", max_length=work.MAX_COMMENT)
    flag: Trimmed = Field("", max_length=work.MAX_COMMENT, description="Why the item cannot be rated.")
    seconds: float | None = Field(None, ge=0, le=10**6, description="Active time, all visits together.")
    revision: int | None = Field(None, ge=0, description="The revision last seen; 0 for none.")
    overtakes: int | None = Field(
        None, ge=0, description="The `revision` of an unanswered request that must not land later."
    )


class Saved(Reply):
    revision: int
    upcoming: list[Work] = Field(default_factory=list)


class RatingView(APIView):
    @described(
        TAG,
        "Rate or flag an item",
        Saved,
        body=RatingBody,
        query=[OpenApiParameter("ahead", bool, description="Add the next two unrated items."), *HTML],
        name="assignments_rating_update",
    )
    def put(self, request: Request, assignment: str) -> HttpResponse:
        seat, body = rater_of(request, assignment), sent(RatingBody, request)
        seconds = body.seconds and round(body.seconds, 1)
        submission = work.Submission(
            joined(body.answers, body.each),
            body.comment,
            body.flag,
            seconds,
            body.revision,
            overtakes=body.overtakes,
        )
        saved = Saved(revision=work.rate(seat, assignment, submission))
        if asks_for(request, "ahead"):
            saved.upcoming = upcoming(seat, html=asks_for(request, "html"))
        return at_once(saved)


class Skipped(Reply):
    assignment: str
    still_next: bool = Field(False, description="Present where the items that follow belong to a later look.")


class SkipView(APIView):
    @described(TAG, "Put an item off until last", Skipped, name="assignments_skip_create")
    def post(self, request: Request, assignment: str) -> Response:
        skipped = Skipped(assignment=assignment)
        if work.skip(rater_of(request, assignment), assignment):
            skipped.still_next = True
        return Response(skipped.as_json())


class PageStateView(APIView):
    @described(
        TAG,
        "Get the rater's stage, progress and current work together",
        PageState,
        query=[*HTML, OpenApiParameter("item", int, description="Add the item at this position.")],
        name="studies_desk_retrieve",
    )
    def get(self, request: Request, slug: str) -> Response:
        position = request.query_params.get("item", "")
        return Response(page_state(rater(request, slug), position, html=asks_for(request, "html")).as_json())


class Upcoming(RootModel, defer_build=True):  # type: ignore[type-arg]
    root: list[Work]


class UpcomingView(APIView):
    @described(TAG, "Get the next two unrated items", Upcoming, query=HTML, name="studies_upcoming_list")
    def get(self, request: Request, slug: str) -> Response:
        seat = rater(request, slug)
        work.require_rating(seat)
        return Response([item.as_json() for item in upcoming(seat, html=asks_for(request, "html"))])
