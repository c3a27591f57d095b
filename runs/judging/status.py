"""How far a judging has come."""

from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel, Field

from evaluations.models import Person, State

from ..exposure import blind_to, roughly
from ..jobs import batches
from ..models import Judging
from ..providers.replies import unquoted
from ..same_texts import runs_of
from .access import why_scores_hidden
from .targets import exposes


class FailedJobs(BaseModel, defer_build=True):
    cause: str
    count: int


class JudgingStatus(BaseModel, defer_build=True):
    """Counts and causes only, so it can be shown while blind."""

    judging: str
    judge: str
    version: int
    study: str | None
    run: str | None
    target: str = Field(
        description="The study's slug, or the run's id, with its system unless a study is blind."
    )
    public: bool
    state: Literal["running", "done", "incomplete", "stopped"]
    total: int
    done: int
    failed: int
    cancelled: int
    running: int
    busy: bool
    stopped: str
    notice: str = Field(description="Why it is waiting, where it is.")
    failures: list[FailedJobs]
    tokens: int
    cost: float | None
    hidden: str = Field(description="Why its scores are not shown, where they are not.")


def helps_blind_study(judging: Judging, reader: Person) -> bool:
    """Whether it read a draft's texts, which are blind to the reader."""
    return bool(judging.basis and judging.study and blind_to(reader, runs_of(judging.study)))


def status_of(judging: Judging, reader: Person) -> JudgingStatus:
    """Of one of the reader's `visible_judgings`."""
    batch = judging.batch
    now = batches.progress(batch)
    causes = batches.failures(batch)
    name = judging.run.title if judging.run else str(judging.study)
    unexposed = helps_blind_study(judging, reader)
    # Even an abandoned study's replies name no system.
    if exposes(judging.target) or (judging.run and judging.run.setups.filter(study__state=State.ABANDONED)):
        name, quoting = str(judging.run), False
    else:
        quoting = not unexposed
    if not quoting:
        now = now.unquoted()
        causes = [(unquoted(cause), count) for cause, count in causes]
    sent, received = batch.input_tokens, batch.output_tokens
    if unexposed and reader != judging.author:
        sent, received = roughly(sent), roughly(received)
    ended: Literal["incomplete", "done"] = "incomplete" if now.done < now.total else "done"
    return JudgingStatus(
        judging=judging.key,
        judge=judging.judge.name,
        version=judging.judge.version,
        study=judging.study.slug if judging.study else None,
        run=judging.run.key if judging.run else None,
        target=name,
        public=judging.public,
        state="running" if now.busy else "stopped" if now.stopped else ended,
        **asdict(now),
        failures=[FailedJobs(cause=cause, count=count) for cause, count in causes],
        tokens=sent + received,
        cost=batch.cost_of(sent, received),
        hidden=why_scores_hidden(judging),
    )
