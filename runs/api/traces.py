"""A run's labelled outputs and traces. Reading them is an exposure, which the caller agrees to first."""

import json

from django.http import FileResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from pydantic import Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import person
from evaluations.api.endpoints import Endpoint, Reply, described, sent
from evaluations.api.paging import paged
from evaluations.api.uploads import Files, TakingFiles, json_or_files
from evaluations.core.errors import Conflict
from evaluations.core.reading.documents import Document
from evaluations.core.reading.source import Source

from ..exposure import expose
from ..generation.experiment import packed_experiment
from ..generation.lifecycle import READING
from ..generation.traces.comparing import ComparedTraces, compare_traces
from ..generation.traces.reading import read_trace
from ..models import Run
from .generation import generated

TAG = "Traces"


def _labelled(request: Request, key: str) -> Run:
    """As on the pages, following an address is not enough, since an exposure can cost a seat."""
    run, by = generated(request, key), person(request)
    if not run.exposures.filter(person=by).exists():
        raise Conflict(
            "Reading labelled outputs is logged, and ends your part as a rater or adjudicator in any blind "
            f"study of them. To agree, POST /api/v1/runs/{key}/expose first."
        )
    expose(by, [run], READING)
    return run


class ExposeView(Endpoint):
    @described(TAG, "Agree to be logged as having seen a run's labelled outputs")
    def post(self, request: Request, run: str) -> Response:
        """It ends your part as a rater or adjudicator in any blind study of them."""
        expose(person(request), [generated(request, run)], READING)
        return Response(status=204)


class RunOutput(Reply):
    id: int
    case_id: str
    trial: int
    output: str
    problem: str = Field(description="Why studies leave it out, unless it is accepted.")
    accepted: bool


class OutputsView(Endpoint):
    @described(TAG, "List a run's outputs", listing=RunOutput)
    def get(self, request: Request, run: str) -> Response:
        outputs = _labelled(request, run).outputs.order_by("case", "trial")
        rows = outputs.values_list("pk", "case__case_id", "trial", "text", "problem", "accepted")
        return paged(request, rows, lambda row: dict(zip(RunOutput.model_fields, row, strict=True)))


class OutputTrace(Reply):
    """`blindeval trace schema` prints its whole schema."""

    mode: str
    entries: list[dict[str, JsonValue]]


class TraceView(Endpoint):
    @described(TAG, "Read an output's trace", OutputTrace)
    def get(self, request: Request, run: str, output: int) -> Response:
        return Response(get_object_or_404(_labelled(request, run).outputs, pk=output).trace)


class ExperimentView(Endpoint):
    @described(TAG, "Download the experiment folder", download="application/zip")
    def get(self, request: Request, run: str) -> HttpResponseBase:
        packed = packed_experiment(_labelled(request, run), by=person(request))
        return FileResponse(packed, as_attachment=True, filename=f"{run}.zip")


class TwoTraces(Document):
    a: dict[str, JsonValue]
    b: dict[str, JsonValue]


class TraceComparisonView(TakingFiles):
    @described(
        TAG,
        "Validate and compare two traces; nothing is stored",
        ComparedTraces,
        body=json_or_files(TwoTraces, a="A trace file.", b="Another."),
    )
    def post(self, request: Request) -> Response:
        person(request)
        if (files := Files(request)).is_form:
            sources = [files.field(side) for side in "ab"]
        else:
            sources = [Source(side, json.dumps(trace).encode()) for side, trace in sent(TwoTraces, request)]
        return Response(compare_traces(*map(read_trace, sources), skip_long=True).as_json())
