"""Starting, following, cancelling and retrying a batch of jobs."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Model, QuerySet
from django.db.models.functions import Now

from evaluations.bulk import insert
from evaluations.core.errors import Conflict, Refused
from evaluations.models import Person

from ..models import Batch, Job, Worker
from ..models.jobs import OPEN
from ..providers import environment
from ..providers.replies import unquoted
from . import messages, queue, workers
from .lease import stop_batch
from .queue import State

CANCELLED = "It was cancelled."
CANCELLED_BY_OWNER = "The installation's owner cancelled it."
SECONDS_TO_BE_NOTICED = 3
Work = TypeVar("Work", bound=Model)


@dataclass(frozen=True)
class Spending:
    """Prices are for a million tokens."""

    input_price: float | None = None
    output_price: float | None = None
    token_budget: int | None = None
    cost_budget: float | None = None

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is not None and not (0 <= value < 1e15 and math.isfinite(value)):
                raise Refused(f"The {name.replace('_', ' ')} cannot be {value}. Give a number from 0 up.")
        if (self.input_price is None) != (self.output_price is None):
            raise Refused("Give both prices, for input and for output tokens, or neither.")
        if self.cost_budget is not None and self.input_price is None:
            raise Refused("A cost budget needs the prices of input and output tokens. Give them too.")

    def cost_of(self, input_tokens: int, output_tokens: int) -> float | None:
        return Batch(**asdict(self)).cost_of(input_tokens, output_tokens)

    @classmethod
    def of(cls, batch: Batch | None, **changes: Any) -> "Spending":
        """A batch's own, but for the changes that are not None."""
        given = {name: value for name, value in changes.items() if value is not None}
        return cls(**{name: getattr(batch, name, None) for name in cls.__dataclass_fields__} | given)


@dataclass(frozen=True)
class Progress:
    total: int
    done: int
    failed: int
    cancelled: int
    running: int
    busy: bool
    stopped: str
    notice: str
    """Why it is waiting, where it is."""

    @property
    def ended(self) -> int:
        return self.done + self.failed + self.cancelled

    @property
    def state(self) -> str:
        if self.busy:
            return "stopping" if self.stopped else "running"
        return "done" if self.done == self.total else "stopped" if self.stopped else "failed"

    def unquoted(self) -> "Progress":
        return replace(self, stopped=unquoted(self.stopped))


def served_providers() -> set[str] | None:
    """What the running workers can call. None where no worker is running."""
    alive = list(Worker.objects.filter(alive_until__gt=Now()).values_list("providers", flat=True))
    return {name for providers in alive for name in providers} if alive else None


def require_provider(name: str, *, by: Person | None) -> None:
    """Refuse unless this person may spend, and the provider is set up here or on a Celery worker."""
    if by and not by.may_spend:
        raise Refused("Your account may not call model providers. The owner can allow it under People.")
    if not (settings.REDIS_URL and environment.provider_name(name) in (served_providers() or ())):
        environment.provider(name)


def under_way(alike: QuerySet[Work], *, by: Person, spending: Spending | None = None) -> Work | None:
    """So that a form which is sent twice pays once. Call it in the transaction that would start another."""
    Person.objects.select_for_update(no_key=True).get(pk=by.pk)
    running = alike.filter(batch__author=by, batch__stopped="", batch__jobs__state__in=OPEN)
    terms = {f"batch__{name}": value for name, value in asdict(spending).items()} if spending else {}
    if not (same := running.filter(**terms).first()) and (other := running.first()):
        raise Conflict(
            f"The same is under way as {other}, with other prices or another budget, so nothing was started. "
            "Cancel that one first, or wait for its end."
        )
    return same


def new_batch(*, by: Person | None, spending: Spending | None = None) -> Batch:
    return Batch.objects.create(author=by, queued_at=Now(), **asdict(spending or Spending()))


@transaction.atomic
def enqueue(
    batch: Batch, kind: str, payloads: Iterable[Mapping[str, Any]], *, provider: str = "", then: str = ""
) -> None:
    """One job for each payload. A job of the kind `then`, with no payload, follows when all have ended."""
    name = environment.provider_name(provider)
    rows = [(batch.pk, kind, payload, name, "") for payload in payloads]
    insert(Job, ("batch", "kind", "payload", "provider", "delay"), rows)
    if then:
        Job.objects.create(batch=batch, kind=then, last=True, state=State.WAITING)
    _announce(batch)


def _announce(batch: Batch) -> None:
    by_a_command = not (settings.REDIS_URL or workers.resident)
    Batch.objects.filter(pk=batch.pk).update(
        queued_at=Now(), attended_until=queue.lease_end() if by_a_command else None
    )

    def wake() -> None:
        if settings.REDIS_URL:
            providers = set(batch.jobs.values_list("provider", flat=True).distinct())
            messages.send(queue.due(sorted(providers), batch.pk, workers.MOST_THREADS))
        elif workers.resident:
            workers.resident.woken.set()

    transaction.on_commit(wake)


def progress(batch: Batch) -> Progress:
    counts: Counter[str] = Counter()
    providers, busy = set(), False
    for state, provider, last, count in batch.jobs.values_list("state", "provider", "last").annotate(
        Count("pk")
    ):
        counts[state] += 0 if last else count
        busy |= state in (State.WAITING, State.QUEUED, State.RUNNING)
        if state in (State.QUEUED, State.RUNNING):
            providers.add(provider)
    batch.refresh_from_db()
    return Progress(
        total=counts.total(),
        done=counts[State.DONE],
        failed=counts[State.FAILED],
        cancelled=counts[State.CANCELLED],
        running=counts[State.RUNNING],
        busy=busy,
        stopped=batch.stopped,
        notice=_notice(batch, providers) if busy else "",
    )


def _notice(batch: Batch, providers: set[str]) -> str:
    if delayed := batch.jobs.filter(state=State.RUNNING).exclude(delay="").order_by("pk").first():
        return delayed.delay
    overdue = Batch.objects.filter(
        pk=batch.pk, queued_at__lt=Now() - timedelta(seconds=SECONDS_TO_BE_NOTICED)
    )
    if not overdue.exclude(attended_until__gt=Now()).exists():
        return ""
    served = served_providers()
    if served is None:
        if settings.REDIS_URL:
            return "No worker is running, or none can reach Redis. Start one with `blindeval worker`."
        return "No worker is running. `blindeval serve` has one, and takes up the waiting jobs."
    if lacking := sorted(providers - served):
        url = environment.variable(lacking[0], "URL")
        return f'No worker is running with the provider "{lacking[0]}". Start one with {url} set.'
    running = Job.objects.filter(state=State.RUNNING, provider__in=providers - {""})
    if running.exists() and not running.filter(batch=batch).exists():
        return "It waits its turn: the provider is busy with other work."
    return ""


def failures(batch: Batch) -> list[tuple[str, int]]:
    """Each cause with its number of jobs, the commonest first."""
    failed = batch.jobs.filter(state=State.FAILED).values_list("error").annotate(jobs=Count("pk"))
    return list(failed.order_by("-jobs", "error")[:10])


def cancel(batch: Batch, reason: str = CANCELLED) -> None:
    if not batch.busy:
        raise Refused("It has ended already, so there is nothing to cancel.")
    stop_batch(batch.pk, reason)


def cancelled_sentence(key: str) -> str:
    return f"{key} is cancelled. Calls under way will end first."


@transaction.atomic
def retry(batch: Batch, spending: Spending | None = None, *, by: Person | None = None) -> int:
    """Queue the failed and cancelled jobs again, and count them. Finished steps are not asked again.

    From now on it is `by` who spends.
    """
    terms = asdict(spending or Spending.of(batch))
    Batch.objects.filter(pk=batch.pk).update(stopped="", author=by or batch.author, **terms)
    unfinished = batch.jobs.filter(state__in=(State.FAILED, State.CANCELLED), last=False)
    count = unfinished.update(state=State.QUEUED, error="", lapses=0)
    batch.jobs.filter(last=True).update(state=State.WAITING, error="", lapses=0, **queue.RELEASED)
    _announce(batch)
    return count
