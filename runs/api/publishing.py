"""What serves outsiders: the report, declared facts, the registration, the bundle and its replication."""

from django.conf import settings
from django.http import HttpResponse, HttpResponseBase
from pydantic import Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import coordinated, person
from evaluations.api.endpoints import Endpoint, Reply, described, sent
from evaluations.api.jobs import performed, performed_on, prefers_async
from evaluations.api.uploads import Files, TakingFiles, json_or_files
from evaluations.core.reading.documents import Text
from evaluations.presenters import text_download

from ..publishing.bundles import writing
from ..publishing.bundles.protocol import registration
from ..publishing.bundles.stored import bundle_download, current_parts
from ..publishing.reports.document import report_html
from ..publishing.reports.reproducibility import links, reproducibility
from ..publishing.reports.study_record import StudyRecord
from ..steps.publishing import Declare, Declared, Replicate, Replicated, WriteBundle
from .spending import Money

TAG = "Reports and bundles"


class ReportGap(Reply):
    id: str
    severity: str = Field(description="critical, important or minor.")
    evidence: str
    remedy: str
    link: str = Field(description="The page where it is mended.")


class Report(Reply):
    gaps: list[ReportGap]
    verdicts: dict[str, str] = Field(description="By use: sufficient, partial or insufficient.")
    completeness: dict[str, float | None]
    checks: list[dict[str, JsonValue]]
    suite: dict[str, JsonValue]
    declared: dict[str, list[str]]


class ReportView(Endpoint):
    @described(TAG, "Read the reproducibility report, which is blind until unblinding", Report)
    def get(self, request: Request, slug: str) -> Response:
        record = StudyRecord(coordinated(request, slug), person(request))
        urls = {place: settings.PUBLIC_URL + path for place, path in links(record).items()}
        return Response(reproducibility(record).as_json(urls))


class ReportDocumentView(Endpoint):
    @described(TAG, "Download the study report, as one file", download="text/html")
    def get(self, request: Request, slug: str) -> HttpResponse:
        return text_download(
            report_html(StudyRecord(coordinated(request, slug), person(request))),
            f"{slug}-report.html",
            "text/html",
        )


class DeclareView(Endpoint):
    @described(TAG, "Declare what imported outputs do not record", Declared, body=Declare, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed_on(request, slug, Declare)


class RegistrationView(Endpoint):
    @described(
        TAG, "Download the protocol and the commitment, which unblind nothing", download="text/markdown"
    )
    def get(self, request: Request, slug: str) -> HttpResponse:
        return text_download(
            registration(coordinated(request, slug)), f"{slug}-registration.md", "text/markdown"
        )


class BundleView(Endpoint):
    @described(TAG, "Download an unblinded study's bundle", download="application/zip", later=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """If a free text in it holds a person's name, the header Blindeval-Warning says where.

        With `Prefer: respond-async`, a worker writes it. Ask again once that job is done.
        """
        study = coordinated(request, slug)
        writing.require_unblinded(study)
        if prefers_async(request) and not current_parts(study).exists():
            return performed(request, WriteBundle(study=study))
        response = bundle_download(study)
        if warnings := writing.name_warnings(study):
            response["Blindeval-Warning"] = " ".join(warnings).encode("unicode_escape").decode()[:1500]
        return response


class Replication(Money):
    slug: Text = ""
    generate: bool = Field(False, description="Generate the outputs again, rather than take the bundle's.")


class ReplicateView(TakingFiles):
    @described(
        TAG,
        "Make a new draft from a bundle that verifies",
        Replicated,
        body=json_or_files(None, bundle="The zip file.", more=Replication),
        status=201,
        later=True,
    )
    def post(self, request: Request) -> Response:
        person(request)
        files, given = Files(request), sent(Replication, request)
        files.upload("bundle")
        step = Replicate(files=files, slug=given.slug, generate=given.generate, spending=given.spending())
        return performed(request, step, 201)
