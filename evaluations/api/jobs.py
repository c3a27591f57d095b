"""Taking a step over the API: now, or with `Prefer: respond-async`, as a job to poll."""

import re

from django.conf import settings
from django.http import Http404
from django.urls import reverse
from rest_framework.request import Request
from rest_framework.response import Response

from ..steps.base import Result, Step, StudyStep, perform
from ..steps.queue import StepJob, perform_later, queue
from .access import coordinated, person
from .endpoints import Endpoint, JobState, described, sent


def prefers_async(request: Request) -> bool:
    return "respond-async" in re.split(r"[\s,;]+", request.headers.get("Prefer", "").lower())


def performed(request: Request, step: Step[Result], status: int = 200) -> Response:
    if not prefers_async(request) or step.shown_once:
        result = perform(step, by=person(request))
        return Response(None if status == 204 else result.model_dump(mode="json"), status)
    job = _state(perform_later(step, by=person(request)))
    return Response(
        job.model_dump(), 202, headers={"Location": job.url, "Preference-Applied": "respond-async"}
    )


def performed_on(request: Request, slug: str, step: type[StudyStep[Result]], status: int = 200) -> Response:
    """For a step whose other arguments are the request's body."""
    return performed(request, sent(step, request, study=coordinated(request, slug)), status)


def _state(job: StepJob) -> JobState:
    return JobState(
        id=job.id,
        url=settings.PUBLIC_URL + reverse("api-job", args=[job.id]),
        step=job.step.key,
        state=job.state,
        stages=job.step.stages,
        stage=job.stage or None,
        count=job.count or None,
        notice=job.notice,
        result=job.result if job.state == "done" else None,
        error=(job.refusal or {"detail": job.error}) if job.state == "failed" else None,
    )


class JobView(Endpoint):
    @described("Following a study", "Follow a step that was asked for with Prefer: respond-async", JobState)
    def get(self, request: Request, job: int) -> Response:
        """Only for whoever asked, and for a day."""
        if (own := queue().find(job, person(request))) is None:
            raise Http404
        return Response(_state(own).model_dump(), headers={"Retry-After": "1"} if own.busy else None)
