"""Scoring one text with a judge, while the caller waits."""

import threading
from typing import Annotated, Literal

from django.conf import settings
from django.shortcuts import get_object_or_404
from pydantic import ConfigDict, Discriminator, Field, JsonValue, StringConstraints, Tag
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import person
from evaluations.api.endpoints import Endpoint, Reply, described, sent
from evaluations.core.content.panes import Show
from evaluations.core.content.stored import stored_panes
from evaluations.core.errors import InvalidFields, Refused
from evaluations.core.limits import MAX_TEXT_CHARACTERS
from evaluations.core.reading.documents import Document, Text
from evaluations.core.reading.problems import quoted
from evaluations.core.rubrics.fields import WithCells
from evaluations.core.wording import counted, listed
from evaluations.throttle import Throttle

from ..judging.access import judge_named
from ..judging.asking import NoUsableAnswer
from ..judging.media import judged_panes
from ..judging.prompt import Task
from ..judging.scores import score_now
from ..judging.seal import Seal
from ..models import JudgeScore
from ..providers.calls import CallFailed
from ..studies.panes import is_among
from .idempotency import KEY, once
from .judging import TAG

JudgedText = Annotated[Text, Field(max_length=MAX_TEXT_CHARACTERS)]
_scoring = threading.Semaphore(settings.SCORES_AT_ONCE)
"""With a provider, the server has this many more threads, so waiting for a model never takes a rater's."""


class JudgedTurn(Document):
    model_config = ConfigDict(extra="ignore")

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: JudgedText


class ScoreBody(WithCells):
    model_config = ConfigDict(extra="ignore")

    judge: Annotated[str, StringConstraints(strip_whitespace=True, max_length=220)] = Field(
        description="One of your judges: NAME, or NAME@VERSION."
    )
    prompt: Annotated[
        Annotated[JudgedText, Tag("str")]
        | Annotated[list[JudgedTurn], Field(min_length=1, max_length=1000), Tag("list")],
        Discriminator(
            lambda prompt: type(prompt).__name__,
            custom_error_type="prompt",
            custom_error_message="Give a text, or up to 1,000 turns with a role and a content",
        ),
    ] = Field(description="A text, or a conversation: a list of `role` and `content`.")
    output: JudgedText
    show: Show = Field((), description="Those of its `columns` that the judge is sent, as in a study.")
    public: bool = Field(False, description="Audits draw public scores.")

    def task(self) -> Task:
        if absent := [
            quoted(entry.column) for entry in self.show if not is_among(entry.column, self.columns)
        ]:
            raise InvalidFields(
                {"show": f"There is no {listed(absent)} among the columns. Send each that is shown."}
            )
        panes = judged_panes(stored_panes(entry.pane(entry.cell_in(self.columns)) for entry in self.show))
        if isinstance(self.prompt, str):
            return Task(self.prompt, [self.output], panes=panes)
        return Task("", [self.output], [turn.model_dump() for turn in self.prompt], panes=panes)


class SealedScore(Reply):
    id: str
    composite: float | None = Field(description="The total, from 0 to 100.")
    total: int | float | None
    metrics: dict[str, int | float] = Field(description="Points, by dimension.")
    answers: dict[str, JsonValue]
    reasons: dict[str, str]
    public: bool
    seal: Seal
    created_at: str = Field(json_schema_extra={"format": "date-time"})


def _sealed(score: JudgeScore) -> Response:
    summed = [score.metrics[key] for key in score.judge.rubric_version.rubric.summed if key in score.metrics]
    reply = SealedScore(
        id=score.key,
        composite=score.composite,
        total=round(sum(summed), 9) if summed else None,
        metrics=score.metrics,
        answers=score.answers,
        reasons=score.reasons,
        public=score.public,
        seal=score.seal,
        created_at=score.created_at.isoformat(timespec="seconds"),
    )
    return Response(reply.model_dump())


class ScoreView(Endpoint):
    @described(
        TAG,
        "Score one output",
        SealedScore,
        body=ScoreBody,
        errors={502: "The model gave no usable answer."},
        query=[KEY],
    )
    @once
    def post(self, request: Request) -> Response:
        """Score an output with a judge. 502 where its model gives no usable answer; no score is then stored."""
        by = person(request)
        if not by.may_spend:
            raise exceptions.PermissionDenied("Your account may not call model providers. Ask the owner.")
        throttle = Throttle("score", settings.SCORES_PER_MINUTE, 60)
        if throttle.count(by.pk):
            raise exceptions.Throttled(throttle.wait)
        body = sent(ScoreBody, request)
        try:
            judge = judge_named(by, body.judge)
        except Refused as refusal:
            raise InvalidFields({"judge": str(refusal)}) from None
        rubric = judge.rubric_version.rubric
        if not rubric.of_each.asked:
            raise InvalidFields({"judge": f"{judge} compares pairs or sets. Use it on a study of those."})
        for problem in rubric.case_problems(body.columns):
            raise InvalidFields({"columns": f"Of this output's {listed(rubric.reads_case)}: {problem}"})
        if not _scoring.acquire(blocking=False):
            most = counted(settings.SCORES_AT_ONCE, "score")
            raise exceptions.Throttled(
                1, f"The server works on {most} at once, and has no place for another."
            )
        try:
            return _sealed(
                score_now(judge, body.task().of_case(rubric, body.columns), by=by, public=body.public)
            )
        except (CallFailed, NoUsableAnswer) as failure:
            return Response({"detail": str(failure)}, 502)
        finally:
            _scoring.release()


class StoredScoreView(Endpoint):
    @described(TAG, "Read a score again", SealedScore, name="getScore")
    def get(self, request: Request, key: str) -> Response:
        """A score that you got from this API, with its seal."""
        return _sealed(get_object_or_404(JudgeScore.objects.sent_by(person(request)), key=key))
