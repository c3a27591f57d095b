"""Taking a queued step."""

import os
import subprocess
import sys
from contextlib import ExitStack

from django.conf import settings
from django.db import connection
from pydantic import JsonValue

from evaluations.core import stages
from evaluations.core.errors import Refused
from evaluations.models import Study
from evaluations.presenters import refusal_json
from evaluations.steps import figures, lifecycle, seats  # noqa: F401  Importing a step registers it.
from evaluations.steps.base import STEPS, Computation, Result, Step, StudyStep, perform

from ..jobs.lease import Lease
from ..models import Job
from . import handing_over, imports, launching, looks, publishing, repeating, studies, uploads  # noqa: F401

RENAMED_ARGUMENTS = {"ratings": "ratings_per_output"}
"""As jobs of release 0.1.0 hold them."""


def take_in_a_process(lease: Lease) -> None:
    """In a thread, the step would take the interpreter's turns from raters' requests, and keep its memory."""
    job, database = lease.job, str(connection.settings_dict["NAME"])
    command = [
        sys.executable,
        "-P",
        "-m",
        "runs.steps.process",
        database,
        str(settings.MEDIA_DIR),
        str(job.pk),
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as child:
        failed = child.wait()
    handing_over.release(job)
    if failed:
        raise Refused("The work ended unexpectedly. The server's or the worker's log has more. Try again.")
    if problems := Job.objects.get(pk=job.pk).payload.get("problems"):
        raise Refused(*problems)


def take_job(number: int) -> None:
    """Its progress, and its result or refusal, go into the job's payload."""
    job = Job.objects.get(pk=number)

    def note(**news: JsonValue) -> None:
        job.payload |= news
        Job.objects.filter(pk=job.pk).update(payload=job.payload)

    def follow(stage: str) -> None:
        # In a transaction nobody would see it, and the job's row would stay locked.
        if stage in STEPS[job.payload["step"]].stages and not connection.in_atomic_block:
            note(stage=stage, count="")

    def count(so_far: str) -> None:
        if not connection.in_atomic_block:
            note(count=so_far)

    try:
        with ExitStack() as open_files, stages.listening(follow, count):
            step = _step_of(job, open_files)
            if step is None:
                return None
            if isinstance(step, Computation):
                return step.compute()
            assert job.batch.author
            result = perform(step, by=job.batch.author)
    except Refused as refusal:
        return note(problems=list(refusal.problems), refusal=refusal_json(refusal))
    sent = result.model_dump(mode="json")
    if not isinstance(step, StudyStep):
        job.payload |= {"study": Study.objects.get(slug=sent["slug"]).pk, "changing": False}
    return note(result=sent, outcome=step.sentence(result))


def _step_of(job: Job, open_files: ExitStack) -> Step[Result] | None:
    """None where an earlier attempt has left nothing to do."""
    kind = STEPS[job.payload["step"]]
    arguments = {RENAMED_ARGUMENTS.get(name, name): value for name, value in job.payload["arguments"].items()}
    if "result" in job.payload:
        return None
    if not issubclass(kind, StudyStep):
        return kind(files=handing_over.attachments(job, open_files), **arguments)
    study = Study.objects.filter(pk=job.payload["study"]).first()
    if study is None:
        return None
    since = study.events.filter(number__gt=job.payload["event"])
    if job.attempt > 1 and kind.event and since.filter(kind=kind.event.kind).exists():
        return None
    return kind(study=study, **arguments)
