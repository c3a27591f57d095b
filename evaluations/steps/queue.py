"""Steps that a worker takes. The jobs belong to the app that knows the systems, so a setting names the queue."""

from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from django.conf import settings
from pydantic import JsonValue

from ..core.errors import Conflict
from ..models import Person, Study
from .base import Computation, Result, Step, StudyStep


@dataclass(frozen=True)
class StepJob:
    id: int
    step: type[Step[Result]]
    author: int | None
    state: str
    """queued, running, done or failed."""
    stage: str
    count: str
    """How far the stage has come, where it goes through many files."""
    seconds: int
    """Since it was asked for."""
    notice: str
    """Why nothing is happening, where nothing is."""
    error: str
    refusal: dict[str, JsonValue] | None
    sentence: str
    result: dict[str, JsonValue] | None

    @property
    def busy(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def stages_done(self) -> int:
        return self.step.stages.index(self.stage) if self.stage in self.step.stages else 0


class Queue(Protocol):
    def start(self, step: Step[Result], by: Person | None) -> StepJob: ...

    def find(self, number: int, person: Person) -> StepJob | None:
        """One that this person asked for."""

    def latest(self, study: Study, step: type[Step[Result]] | None = None) -> StepJob | None:
        """The study's last job that is not dismissed: of this step, or else of any that changes it."""

    def dismiss(self, job: StepJob) -> None: ...


def queue() -> Queue:
    return cast(Queue, import_module(settings.STEP_QUEUE))


def perform_later(step: Step[Result], *, by: Person) -> StepJob:
    """A study takes one change at a time."""
    if isinstance(step, StudyStep) and not isinstance(step, Computation):
        other = queue().latest(step.study)
        if other and other.busy:
            raise Conflict(f"“{other.step.title}” is still under way. Wait for it to end.", code="busy")
    return queue().start(step, by)


def computing(step: Computation) -> StepJob:
    """For a page that lacks what the step stores: its job, started if need be. A failure is shown once."""
    job = queue().latest(step.study, type(step))
    if job and job.error:
        queue().dismiss(job)
    return job if job and (job.busy or job.error) else queue().start(step, None)
