"""Asking again for one score, with what its seal says and never with the judge's settings of today."""

from dataclasses import replace

from django.conf import settings
from pydantic import ValidationError

from evaluations.core.canonical import content_hash
from evaluations.core.errors import Refused
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.scoring import Answers, answer_problems, has_composite
from evaluations.models import RubricVersion

from ...jobs.lease import Lease
from ...models import Job, JudgeScore, Replay
from ...providers.calls import CallFailed, Request
from ...providers.parameters import Parameters
from ...providers.replies import unquoted
from ..asking import Asker, NoUsableAnswer, obtain, scored, with_task
from ..prompt import Prompt, Task
from ..seal import Seal, rubric_label
from . import ledger
from .distance import changes, distance
from .report import Row

FAILURES = {"model": "retired model", "key": "key refused", "quota": "quota used up"}
"""Other failures of a call are a `call failed`."""


def _loaded_rubric(seal: Seal) -> Rubric | None:
    """Parsed afresh: the stored hash, and the cache that trusts it, are among the things in question."""
    version = RubricVersion.objects.filter(name=seal["rubric"], version=rubric_label(seal)).first()
    try:
        return Rubric.model_validate(version.definition) if version else None
    except ValidationError:
        return None


def _apart(rubric: Rubric, one: Answers, other: Answers) -> float:
    ours, theirs = scored(rubric, one)[1], scored(rubric, other)[1]
    return max(distance(rubric, one, other), round(abs((ours or 0) - (theirs or 0)), 9))


def _replayed(lease: Lease, score: JudgeScore, twice: bool) -> Row:
    seal, task = score.seal, Task(**score.task)
    prompt = Prompt(**score.judge.prompt).asking(task)
    row = Row.of(score, prompt_hash=prompt.hash_for(task))
    if not (rubric := _loaded_rubric(seal)) or not task.part_of(rubric).asked:
        error = f'The rubric "{seal["rubric"]} {rubric_label(seal)}" is gone, or cannot be read.'
        return replace(row, failure="rubric missing", error=error, rubric_hash="")
    rubric_hash, rubric = content_hash(rubric.as_json()), task.part_of(rubric)
    unfit = answer_problems(rubric, score.answers)
    row = replace(row, rubric_hash=rubric_hash, rescored=None if unfit else scored(rubric, score.answers)[1])
    if unfit and (row.sealed is None or not has_composite(rubric)):
        return replace(
            row, failure="not replayed", error="The sealed answers do not fit the rubric any more."
        )
    parameters = Parameters.model_validate({**(seal["parameters"] or {}), "temperature": seal["temperature"]})
    bare = Request(seal["provider"], seal["model"], (), parameters)
    request = with_task(bare, prompt, task, structured=seal["structuredOutput"])
    try:
        answer = obtain(Asker(lease, "replay 1"), request, prompt, rubric, insist=True)
        metrics, composite = scored(rubric, answer.answers)
        moved = {} if unfit else changes(rubric, score.answers, answer.answers)
        moved |= {key: metrics[key] - score.metrics[key] for key in metrics if key in score.metrics}
        if composite is None or row.sealed is None:
            delta = _apart(rubric, score.answers, answer.answers)
        else:
            uncovered = 0 if unfit else distance(rubric, score.answers, answer.answers)
            delta = max(round(abs(composite - row.sealed), 9), uncovered)
        row = replace(
            row,
            replayed=composite,
            delta=delta,
            metric_deltas=moved,
            answers_changed=answer.answers != score.answers,
            served_model=answer.call.served_model or None,
            fingerprint=answer.call.fingerprint or None,
        )
        if twice:
            again = obtain(Asker(lease, "replay 2"), request, prompt, rubric, insist=True)
            row = replace(row, noise=_apart(rubric, answer.answers, again.answers))
    except (CallFailed, Refused) as error:
        if row.delta is not None:
            return replace(row, error=f"The second replay failed. {error}")
        if isinstance(error, CallFailed):
            failure = FAILURES.get(error.kind, "call failed")
            cause = str(error) if error.kind in FAILURES else unquoted(str(error))
            if error.kind in ("key", "quota", "unreachable"):
                lease.give_up_provider(cause)
            return replace(row, failure=failure, error=cause)
        failure = "unusable answer" if isinstance(error, NoUsableAnswer) else "not replayed"
        return replace(row, failure=failure, error=str(error))
    return row


def replay_one(lease: Lease) -> None:
    """The job. A failure is a finding: one retired model must not stop the replays of the others."""
    if score := JudgeScore.objects.select_related("judge").filter(pk=lease.payload["score"]).first():
        audit = lease.job.batch.audit
        if audit.batch.jobs.filter(state=Job.State.WAITING, kind="conclude and file").exists():
            # The worker that will file the report may be on another machine than the one that started it.
            ledger.check_writable(ledger.file_in(settings.AUDIT_DIR, audit.created_at))
        row = _replayed(lease, score, audit.sample["twice"])
        with lease.finishing():
            Replay.objects.create(audit=audit, score=score, job=lease.job, row=row.as_json())
