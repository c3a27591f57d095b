"""Starting, following and steering runs. These replies hold no output, and nothing about a single case."""

import json
from typing import Literal

from django.db import transaction
from django.shortcuts import get_object_or_404
from pydantic import Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import person
from evaluations.api.endpoints import Endpoint, Reply, described, sent
from evaluations.api.paging import paged
from evaluations.api.uploads import Files, TakingFiles, json_or_files
from evaluations.core import limits
from evaluations.core.errors import InvalidFields
from evaluations.core.reading.documents import Document, Text
from evaluations.core.reading.source import Source
from evaluations.core.records import CaseRow
from evaluations.core.tables.study import read_cases
from evaluations.suites import store_suite

from ..generation import lifecycle
from ..generation.planning import RunEstimate, estimate
from ..generation.summary import summary_for
from ..jobs import batches
from ..models import Run, SystemVersion
from ..systems.versions import system_of
from .idempotency import KEY, once
from .spending import Money
from .systems import TAG


def generated(request: Request, key: str) -> Run:
    return get_object_or_404(Run.objects.visible_to(person(request)).generated(), key=key)


class RunEntry(Reply):
    run: str
    system: str
    version: str = Field(description="The system's.")
    mode: str
    trials: int
    replay_of: str | None
    state: str = Field(description="running, stopping, done, stopped or failed.")
    outputs: int
    planned: int
    notice: str = Field(description="Why it is waiting, where it is.")


def _entry(run: Run, now: batches.Progress | None = None) -> dict[str, object]:
    now = now or batches.progress(run.generation)
    return RunEntry(
        run=run.key,
        system=run.label,
        version=run.system.version if run.system else "",
        mode=run.mode,
        trials=run.trials,
        replay_of=run.replay_of.key if run.replay_of else None,
        state=now.state,
        outputs=now.done,
        planned=now.total,
        notice=now.notice,
    ).model_dump()


class RunOrder(Money):
    system: int = Field(description="A stored system's id.")
    mode: Literal["ai_powered", "deterministic"] = "ai_powered"
    trials: int = Field(1, ge=1, le=limits.MAX_TRIAL)


class InlineRunOrder(RunOrder):
    cases: list[dict[str, JsonValue]] = Field(description="Rows with case_id and prompt.")
    columns: dict[Text, Text] = Field({}, description="The role of a column whose name is not recognised.")


ORDER = json_or_files(InlineRunOrder, cases="The table of cases.", more=RunOrder)


def _ordered(request: Request) -> tuple[RunOrder, SystemVersion, str, list[CaseRow]]:
    by, files = person(request), Files(request)
    order: RunOrder
    if files.is_form:
        source, order, columns = files.field("cases"), sent(RunOrder, request), {}
    else:
        order = inline = sent(InlineRunOrder, request)
        source, columns = Source("cases.json", json.dumps(inline.cases).encode()), inline.columns
    if not (system := SystemVersion.objects.visible_to(by).filter(pk=order.system).first()):
        raise InvalidFields(
            {"system": "Give the id of one of your systems, as GET /api/v1/systems lists them."}
        )
    return order, system, source.name, list(read_cases(source, mapping=columns))


class RunsView(TakingFiles):
    @described(TAG, "List your generated runs, newest first", listing=RunEntry)
    def get(self, request: Request) -> Response:
        runs = Run.objects.visible_to(person(request)).generated().select_related("replay_of")
        return paged(request, runs.defer("system__definition"), _entry)

    @described(TAG, "Start generating a system's outputs", RunEntry, body=ORDER, status=202, query=[KEY])
    @once
    def post(self, request: Request) -> Response:
        """It returns at once. Read the run until its state is neither running nor stopping."""
        order, system, name, cases = _ordered(request)
        terms = order.mode, order.trials, order.spending()
        lifecycle.check_run(system_of(system), cases, *terms, by=person(request))
        with transaction.atomic():
            run = lifecycle.queue_run(system, store_suite(name, cases), *terms, by=person(request))
        return Response(_entry(run), 202)


class EstimateView(TakingFiles):
    @described(TAG, "Check a run and estimate its cost, calling nothing", RunEstimate, body=ORDER)
    def post(self, request: Request) -> Response:
        order, system, _, cases = _ordered(request)
        expected = estimate(system_of(system), cases, order.mode, order.trials, order.spending())
        return Response(expected.model_dump())


class RunSummary(RunEntry):
    failed: int
    kept_out: dict[str, int] = Field(description="Outputs that studies leave out, by their problem.")
    calls: int
    tokens: dict[str, int]
    cost: float | None
    figures: dict[str, dict[str, float | None]]
    errors: list[str]
    warnings: list[str]
    recorded: dict[str, JsonValue]
    identical: bool | None = Field(None, description="Of a replay.")
    similarity: float | None = Field(None, description="Of a replay.")


class RunView(Endpoint):
    @described(TAG, "Read where a run stands, and its figures", RunSummary)
    def get(self, request: Request, run: str) -> Response:
        figures = summary_for(stored := generated(request, run), person(request))
        return Response(_entry(stored, figures.progress) | figures.as_json() | {"recorded": stored.recorded})

    @described(TAG, "Delete a run that no study uses, with its outputs and calls")
    def delete(self, request: Request, run: str) -> Response:
        lifecycle.delete(generated(request, run), by=person(request))
        return Response(status=204)


class CancelView(Endpoint):
    @described(TAG, "Make no more calls; what is finished is kept", RunEntry)
    def post(self, request: Request, run: str) -> Response:
        stored = generated(request, run)
        batches.cancel(stored.generation)
        return Response(_entry(stored))


class RetryView(Endpoint):
    @described(TAG, "Do what failed or was cancelled", RunEntry, body=Money, status=202, query=[KEY])
    @once
    def post(self, request: Request, run: str) -> Response:
        stored = generated(request, run)
        lifecycle.retry(stored, by=person(request), spending=sent(Money, request).spending(stored.batch))
        return Response(_entry(stored), 202)


class ReplayView(Endpoint):
    @described(
        TAG, "Run the recorded recipe again, as a new run", RunEntry, body=Money, status=202, query=[KEY]
    )
    @once
    def post(self, request: Request, run: str) -> Response:
        """It is logged as an exposure. The new run's summary compares the two."""
        stored = generated(request, run)
        spending = sent(Money, request).spending(stored.batch)
        return Response(_entry(lifecycle.replay(stored, by=person(request), spending=spending)), 202)


class Acceptance(Document):
    problem: Text = Field("", description='Only those with this problem, such as "cut off".')
    case_id: Text = ""
    trial: int | None = Field(None, ge=1, le=limits.MAX_TRIAL)
    undo: bool = Field(False, description="Keep them out again.")


class Accepted(Reply):
    changed: int


class AcceptView(Endpoint):
    @described(TAG, "Let empty, refused or cut-off outputs into studies", Accepted, body=Acceptance)
    def post(self, request: Request, run: str) -> Response:
        stored, which = generated(request, run), sent(Acceptance, request).model_dump()
        changed = lifecycle.accept(stored, by=person(request), **which)
        return Response(Accepted(changed=changed).model_dump())
