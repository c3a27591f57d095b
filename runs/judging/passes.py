"""Judging a whole study or run on the workers."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from random import SystemRandom
from typing import cast

from django.db import transaction

from evaluations.core.errors import Conflict, Refused, overridden
from evaluations.models import BLIND, Person, State, Study, Unit
from evaluations.protocol.log import holding

from ..exposure import expose, expose_if_chosen, has_seen_all, logging_with
from ..jobs import batches
from ..jobs.batches import Spending
from ..jobs.lease import Lease
from ..models import Judge, Judging, Run
from ..same_texts import runs_of
from ..studies.withholding import Withheld, guarded_draft, reading_of
from .asking import Asker, NoUsableAnswer
from .askings import Asking
from .definition import recipe_of
from .drafts import DraftUnit, askings_in
from .scores import sealed_score
from .targets import askings_about, check_target, exposes, is_draft, subjects_of, work_on_draft

EXPOSURE = "had a judge read a run of them while the study was blind"


def start(
    judge: Judge, target: Study | Run, *, by: Person, public: bool = False, spending: Spending | None = None
) -> Judging:
    if is_draft(target):
        return _start_on_draft(judge, target, by, public, spending)
    with transaction.atomic():
        check_target(judge, target)
        judging = _new_judging(judge, target, by, public, spending)
        if exposes(target):
            expose(by, [target], EXPOSURE)
        subjects = list(subjects_of(target).values_list("pk", flat=True))
        if isinstance(target, Study):
            # Stored order is the blind export's. Each call's tokens, or a provider's log, would put a text to each row.
            SystemRandom().shuffle(subjects)
        payloads = ({"subject": pk} for pk in subjects)
        batches.enqueue(judging.batch, "judge", payloads, provider=recipe_of(judge).provider)
        return judging


def _start_on_draft(
    judge: Judge, study: Study, by: Person, public: bool, spending: Spending | None
) -> Judging:
    # Before and after, since the draft is not locked while it is read.
    reading, saw_labels = reading_of(study), has_seen_all(by, runs_of(study))
    basis, units = work_on_draft(judge, study)
    # The draft's order is by system, and a provider's log would show it.
    SystemRandom().shuffle(units)
    with transaction.atomic():
        judging = _new_judging(judge, study, by, public, spending, basis)
        with holding(study, State.DRAFT, to="be judged as a draft", also=logging_with(study, *BLIND)):
            study.refresh_from_db()
            expose_if_chosen(study)
            if reading == reading_of(study):
                judging.reading, judging.author_saw_labels = reading, saw_labels
                judging.save(update_fields=["reading", "author_saw_labels"])
            batches.enqueue(judging.batch, "judge", units, provider=recipe_of(judge).provider)
        return judging


def _new_judging(
    judge: Judge, target: Study | Run, by: Person, public: bool, spending: Spending | None, basis: str = ""
) -> Judging:
    batches.require_provider(recipe_of(judge).provider, by=by)
    which = {"study" if isinstance(target, Study) else "run": target}
    # A second click must not pay twice.
    for earlier in Judge.objects.select_for_update(no_key=True).get(pk=judge.pk).judgings.filter(**which):
        if earlier.batch.busy:
            raise Conflict(f"{judge} is judging {target} already, as {earlier}. Wait for it, or cancel it.")
    batch = batches.new_batch(by=by, spending=spending)
    return Judging.objects.create(judge=judge, author=by, public=public, batch=batch, basis=basis, **which)


@transaction.atomic
def retry(judging: Judging, *, by: Person, spending: Spending | None = None) -> None:
    now = batches.progress(judging.batch)
    if now.done == now.total:
        raise Refused(f"Judging {judging} has all its scores, so there is nothing to retry.")
    batches.require_provider(judging.judge.definition["provider"], by=by)
    if exposes(target := judging.target):
        expose(by, [target], EXPOSURE)
    if judging.basis and is_draft(target) and isinstance(guarded := guarded_draft(target, by), Withheld):
        overridden(guarded.blockers())
    to = "take more of the scores that its launch is to commit to"
    with holding(judging.study, State.DRAFT, to=to) if judging.study and judging.basis else nullcontext():
        batches.retry(judging.batch, spending, by=by)


def _asked_in(lease: Lease, judging: Judging) -> Iterable[tuple[Asking, Mapping[str, object]]]:
    """The job's requests, each with the fields that tie its score to what was judged."""
    if judging.basis:
        return askings_in(cast(DraftUnit, lease.payload))
    if not (subject := subjects_of(judging.target).filter(pk=lease.payload["subject"]).first()):
        return ()
    link = {"unit" if isinstance(subject, Unit) else "output": subject}
    return (
        (asking, link)
        for asking in askings_about(subject, judging.target, judging.judge.rubric_version.rubric)
    )


def judge_one(lease: Lease) -> None:
    """The job. A unit's scores are stored together or not at all: one order alone would favour a side."""
    judgings = Judging.objects.select_related("judge__rubric_version", "study", "run")
    judging = judgings.get(batch=lease.job.batch_id)
    # By text: the order asked first must not say which output a blind export calls the first.
    asked = sorted(
        _asked_in(lease, judging), key=lambda each: (list(each[0].task.outputs), str(each[0].task.own_panes))
    )
    if not asked:
        return
    earlier = judging.scores.values_list("seal", flat=True).first()
    refused = earlier is not None and not earlier["structuredOutput"]
    shared = {"judging": judging, "author_id": judging.author_id, "public": judging.public}
    scores = []
    for asking, link in asked:
        ask, which = Asker(lease, asking.step), {"swapped": asking.swapped, "place": asking.place, **link}
        try:
            scores.append(
                sealed_score(ask, judging.judge, asking.task, schema_refused=refused, **which, **shared)
            )
        except NoUsableAnswer:
            lease.forget(*ask.steps)
            raise
    with lease.finishing():
        for score in sorted(scores, key=lambda score: (score.swapped, score.place is None, score.place)):
            score.save()
