"""Judges, their passes over studies and runs, and their check against people."""

from functools import partial
from typing import Literal

from django.http import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter
from pydantic import Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import coordinated, person
from evaluations.api.endpoints import Endpoint, Reply, asks_for, checked, described, sent
from evaluations.api.paging import paged
from evaluations.api.uploads import NAMED_FILES, Files, TakingFiles, json_or_files
from evaluations.core.errors import InvalidFields
from evaluations.core.reading.documents import Document, Text
from evaluations.core.tables.writing import csv_lines
from evaluations.models import Study
from evaluations.presenters import CSV
from evaluations.protocol.members import coordinated_study

from ..jobs import batches
from ..judging import access, passes, people, results
from ..judging.definition import JudgeFile, add_from_file, judge_json, warnings
from ..judging.estimating import JudgingEstimate, estimate_pass
from ..judging.status import JudgingStatus, status_of
from ..models import Judge, Judging, Run
from ..studies.study_file import named_runs
from .idempotency import KEY, once
from .spending import Money

TAG = "Judges"


class StoredJudge(Reply):
    judge: str
    version: int
    rubric: dict[str, str]
    provider: str
    model: str
    parameters: dict[str, JsonValue]
    prompt_version: int
    warnings: list[str]


def _judge(judge: Judge) -> dict[str, object]:
    return judge_json(judge) | {"warnings": warnings(judge)}


class JudgesView(TakingFiles):
    @described(TAG, "List your judges' versions", listing=StoredJudge)
    def get(self, request: Request) -> Response:
        by = person(request)
        return paged(request, Judge.objects.usable_by(by), _judge)

    @described(
        TAG,
        "Store a judge, or a new version of one",
        StoredJudge,
        body=json_or_files(JudgeFile, judge="The judge's YAML file.", more=NAMED_FILES),
        status=201,
    )
    def post(self, request: Request) -> Response:
        by, files = person(request), Files(request)
        return Response(_judge(add_from_file(files.document("judge"), files.open, by=by)), 201)


class JudgingOrder(Money):
    judge: Text = Field(description="NAME, or NAME@VERSION.")
    study: Text = ""
    run: Text = Field("", description="In place of a study.")
    public: bool = False


class JudgingResults(JudgingStatus):
    systems: dict[str, dict[str, float]] = Field({}, description="Means by dimension. Absent while hidden.")
    lower_is_better: list[str] = Field(
        [], description="The dimensions on which the lower mean is the better one."
    )
    flips: dict[str, dict[str, int]] = Field({}, description="For pairs, by question.")


def _ordered(request: Request) -> tuple[JudgingOrder, Judge, Study | Run]:
    by, order = person(request), sent(JudgingOrder, request)
    if bool(order.study) == bool(order.run):
        raise InvalidFields({"study": "Give either a study or a run."})
    target = coordinated_study(by, order.study) if order.study else named_runs([order.run], by)[0]
    return order, access.judge_named(by, order.judge), target


def _judging(request: Request, key: str) -> Judging:
    return get_object_or_404(access.visible_judgings(person(request), key=key))


def _status(request: Request, judging: Judging) -> dict[str, object]:
    return status_of(judging, person(request)).model_dump()


class JudgingsView(Endpoint):
    @described(TAG, "List the judgings of your studies and runs", listing=JudgingStatus)
    def get(self, request: Request) -> Response:
        """While a study is blind, those that may have read only a part of it are only for the exposed."""
        return paged(request, access.visible_judgings(person(request)), partial(_status, request))

    @described(
        TAG, "Start judging a study or a run", JudgingStatus, body=JudgingOrder, status=202, query=[KEY]
    )
    @once
    def post(self, request: Request) -> Response:
        """Judging a run while a study of the same texts is blind is logged as an exposure."""
        order, judge, target = _ordered(request)
        started = passes.start(
            judge, target, by=person(request), public=order.public, spending=order.spending()
        )
        return Response(_status(request, started), 202)


class JudgingEstimateView(Endpoint):
    @described(TAG, "Estimate a judging, and call nothing", JudgingEstimate, body=JudgingOrder)
    def post(self, request: Request) -> Response:
        order, judge, target = _ordered(request)
        return Response(estimate_pass(judge, target, order.spending()).model_dump())


class JudgingView(Endpoint):
    @described(TAG, "Read where a judging stands, and each system's means", JudgingResults)
    def get(self, request: Request, key: str) -> Response:
        now = _status(request, judging := _judging(request, key))
        return Response(now if now["hidden"] else {**now, **results.summary(judging)})


class JudgingCancelView(Endpoint):
    @described(TAG, "Make no more of a judging's calls", JudgingStatus)
    def post(self, request: Request, key: str) -> Response:
        batches.cancel((judging := _judging(request, key)).batch)
        return Response(_status(request, judging))


class JudgingRetryView(Endpoint):
    @described(TAG, "Queue what a judging lacks again", JudgingStatus, body=Money, status=202, query=[KEY])
    @once
    def post(self, request: Request, key: str) -> Response:
        judging = _judging(request, key)
        passes.retry(judging, by=person(request), spending=sent(Money, request).spending(judging.batch))
        return Response(_status(request, judging), 202)


class JudgingScoresView(Endpoint):
    @described(
        TAG,
        "Download a judging's scores, with reasons and seals",
        download="text/csv",
        query=[
            OpenApiParameter("votes", bool, description="Its votes, where it gave both scores and votes.")
        ],
    )
    def get(self, request: Request, key: str) -> HttpResponseBase:
        """409 while a study of the same texts is blind."""
        judging, votes = _judging(request, key), asks_for(request, "votes")
        lines = csv_lines(*results.score_table(judging, by=person(request), votes=votes))
        return StreamingHttpResponse(lines, content_type=CSV)


class CheckQuery(Document):
    judge: Text | None = None
    raters: Literal["experts", "skilled", "crowd"] = "skilled"


class JudgeChecks(Reply):
    judges: dict[str, dict[str, JsonValue]] = Field(
        description="By name: `dimensions`, and the closing `sentence`."
    )
    caveats: list[str]


class ImportedJudges(Reply):
    judges: dict[str, int] = Field(description="How many values were stored.")
    notes: list[str]


class JudgeCheckView(TakingFiles):
    @described(
        TAG,
        "Set an unblinded study's judges against its raters",
        JudgeChecks,
        query=[
            OpenApiParameter("judge", str, description="Only this judge, or this judging."),
            OpenApiParameter("raters", str, enum=["experts", "skilled", "crowd"]),
        ],
    )
    def get(self, request: Request, slug: str) -> Response:
        study, query = coordinated(request, slug), checked(CheckQuery, request.query_params.dict())
        return Response(
            people.checks_json(study, people.checks(study, only=query.judge, raters=query.raters))
        )

    @described(
        TAG,
        "Import scores that a judge gave elsewhere",
        ImportedJudges,
        body=json_or_files(None, file="A table of ratings or preferences."),
        status=201,
    )
    def post(self, request: Request, slug: str) -> Response:
        study = coordinated(request, slug)
        done = people.import_scores(study, Files(request).field("file"), by=person(request))
        return Response(ImportedJudges(judges=done.values, notes=done.notes).model_dump(), 201)
