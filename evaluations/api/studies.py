"""Following a study, closing it, and what it gives out. None of it can name a system until unblinding."""

from django.http import Http404, HttpResponseBase
from pydantic import Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from .. import presenters
from ..analysis.exports import exports
from ..analysis.quality import flagged
from ..protocol.log import broken_at
from ..steps.base import StudyState
from ..steps.lifecycle import Abandon, Close, Receipt, Reopen, WithdrawCase
from ..steps.seats import ResendFlagged, Resent
from .access import coordinated, person
from .endpoints import Endpoint, Reply, described
from .figures import Agreement
from .jobs import performed, performed_on
from .paging import paged

FOLLOWING, ENDING = "Following a study", "Closing and results"


class Status(presenters.Status):
    agreement: Agreement  # type: ignore[assignment]


class StatusView(Endpoint):
    @described(FOLLOWING, "Read progress and agreement", Status)
    def get(self, request: Request, slug: str) -> Response:
        return Response(presenters.study_status(coordinated(request, slug)).model_dump())


class AttentionView(Endpoint):
    @described(FOLLOWING, "List what waits for you in all your studies", listing=presenters.Attention)
    def get(self, request: Request) -> Response:
        return paged(request, presenters.attention(person(request)), presenters.Attention.model_dump)


class Flag(Reply):
    reason: str
    case_id: str | None = Field(description="Null for an attention check.")
    prompt: str
    withdrawn: bool
    replaced: bool = Field(False, description="Present where another rater was given the case instead.")


class FlagsView(Endpoint):
    @described(FOLLOWING, "List what raters could not rate, without rater or output", listing=Flag)
    def get(self, request: Request, slug: str) -> Response:
        rows = flagged(coordinated(request, slug))
        return paged(
            request,
            rows,
            lambda row: Flag(**dict(zip(Flag.model_fields, row, strict=True))).model_dump(
                exclude_defaults=True
            ),
        )


class ResendView(Endpoint):
    @described(FOLLOWING, "Give flagged cases to other raters", Resent, body=ResendFlagged, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, ResendFlagged)


class LogEntry(Reply):
    number: int
    at: str
    kind: str
    actor: str
    data: dict[str, JsonValue]
    previous: str
    hash: str
    sentence: str


class LogView(Endpoint):
    @described(FOLLOWING, "Read the protocol log", listing=LogEntry)
    def get(self, request: Request, slug: str) -> Response:
        """Beside the page, `broken_at` is the first step that was altered, or null if the chain is whole."""
        study = coordinated(request, slug)
        page = paged(request, study.events.all(), lambda e: e.as_json() | {"sentence": e.sentence})
        return Response(page.data | {"broken_at": broken_at(study)})


class WithdrawView(Endpoint):
    @described(FOLLOWING, "Take a broken case out of the study", StudyState, body=WithdrawCase, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, WithdrawCase)


class CloseView(Endpoint):
    @described(ENDING, "Stop the rating, and record agreement", Receipt, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed(request, Close(study=coordinated(request, slug)))


class ReopenView(Endpoint):
    @described(ENDING, "Let a closed study take ratings again", StudyState, body=Reopen, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, Reopen)


class AbandonView(Endpoint):
    @described(ENDING, "End a study for good, without unblinding it", StudyState, body=Abandon, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, Abandon)


class Export(Reply):
    name: str
    description: str
    blind: bool


class ExportsView(Endpoint):
    @described(ENDING, "List the tables that the study has at this stage", listing=Export)
    def get(self, request: Request, slug: str) -> Response:
        study = coordinated(request, slug)
        tables = [
            {"name": export.name, "description": export.description, "blind": not study.is_unblinded}
            for export in exports(study).values()
        ]
        return paged(request, tables)


class ExportView(Endpoint):
    @described(ENDING, "Download a table, which is blind until unblinding", download="text/csv")
    def get(self, request: Request, slug: str, name: str) -> HttpResponseBase:
        study = coordinated(request, slug)
        if name not in exports(study):
            raise Http404
        return presenters.csv_download(study, name)
