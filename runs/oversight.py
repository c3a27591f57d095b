"""The owner's view of everybody's paid work. It names no system and no study, which may not be theirs to see."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import BaseModel, Field

from evaluations.core.errors import Refused
from evaluations.models import BLIND, Person, Study

from .exposure import blind_to, roughly
from .generation.summary import is_blind_to
from .jobs import batches
from .judging.access import withheld_from
from .judging.status import helps_blind_study
from .models import Batch, Job, JudgeScore, Judging, Run
from .models.jobs import OPEN
from .same_texts import partly_in, runs_of
from .studies.withholding import shown_to_raters

KINDS = ("run", "judging", "audit")
OWNER_ONLY = "Only the installation's owner sees everybody's model calls."


class PaidWork(BaseModel, defer_build=True):
    id: str = Field(description="Of the run, judging or audit.")
    kind: str
    person: str
    started_at: datetime
    state: str = Field(
        description="running, stopping, done, stopped or failed. With no `done`: running or ended."
    )
    done: int | None = Field(
        description="Null, as are tokens and cost, for a judging that a study's blind hides from you, and its audits."
    )
    total: int
    tokens: int | None
    cost: float | None = Field(description="At the prices that the person gave.")


def paid_batches(*, by: Person) -> QuerySet[Batch]:
    """Those under way first, then the newest."""
    if not by.is_owner:
        raise Refused(OWNER_ONLY)
    paid = Q(run__mode=Run.Mode.AI_POWERED) | Q(judging__isnull=False) | Q(audit__isnull=False)
    under_way = Exists(Job.objects.filter(batch=OuterRef("pk"), state__in=OPEN))
    return Batch.objects.filter(paid).select_related("author", *KINDS).order_by(under_way.desc(), "-pk")


def batch_of(key: str, *, by: Person) -> Batch | None:
    return paid_batches(by=by).filter(Q(run__key=key) | Q(judging__key=key) | Q(audit__key=key)).first()


def paid_work(batch: Batch, reader: Person) -> PaidWork:
    """The owner may rate too, so the blind holds here as it does on the work's own page."""
    kind = next(kind for kind in KINDS if hasattr(batch, kind))
    work, now = getattr(batch, kind), batches.progress(batch)
    sent, received = batch.input_tokens, batch.output_tokens
    blind = (
        is_blind_to(reader, work) if kind == "run" else kind == "judging" and helps_blind_study(work, reader)
    )
    if blind and reader != work.author:
        sent, received = roughly(sent), roughly(received)
    row = PaidWork(
        id=work.key,
        kind=kind,
        person=str(batch.author),
        started_at=work.created_at,
        state=now.state,
        done=now.done,
        total=now.total,
        tokens=sent + received,
        cost=batch.cost_of(sent, received),
    )
    if kind != "run" and _read_a_part(batch, reader):
        state = "running" if now.busy else "ended"
        return row.model_copy(update={"state": state, "done": None, "tokens": None, "cost": None})
    return row


def _read_a_part(batch: Batch, reader: Person) -> bool:
    """Whether its judging, or one whose scores it replays, read a part of a study that is blind to the reader."""
    keys = batch.audit.sample["scores"] if hasattr(batch, "audit") else ()
    replayed = list(JudgeScore.objects.filter(key__in=keys).values_list("judging", flat=True))
    # Nothing says what the deleted scores were of.
    if len(replayed) < len(keys) and Study.objects.filter(state__in=BLIND).exists():
        return True
    judgings = Judging.objects.filter(Q(batch=batch) | Q(pk__in=set(replayed)))
    # Launched studies too. Their launch exposes those who coordinate them, which the owner need not.
    studies = Study.objects.filter(pk__in=judgings.values("study"))
    return withheld_from(reader, judgings).exists() or any(
        _differ(study, blind)
        for study in studies
        for blind in blind_to(reader, runs_of(study))
        if blind != study
    )


def _differ(study: Study, blind: Study) -> bool:
    if shown_to_raters(study) != shown_to_raters(blind):
        return True
    # A run can gain or lose a usable output between two launches.
    return bool(study.commitment) and (partly_in(study, blind) or partly_in(blind, study))
