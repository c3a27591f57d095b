"""Starting an audit, concluding it, and adding a note to it."""

import logging
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from evaluations.core.errors import Conflict, Refused, refuse_if
from evaluations.core.limits import is_printable
from evaluations.core.stats.drift import summarise_drift
from evaluations.core.wording import counted, listed
from evaluations.models import Person

from ...jobs import batches
from ...jobs.batches import Spending
from ...jobs.lease import Lease
from ...models import Audit, JudgeScore, Replay
from ..build import build_facts
from ..estimating import JudgingEstimate, estimate
from ..prompt import Task
from . import ledger
from .causes import causes
from .report import AuditReport, Row
from .sampling import Sample, Terms, draw

log = logging.getLogger(__name__)
MAX_NOTE = 4000


def audit_named(person: Person, key: str) -> Audit:
    if key.isalnum() and (audit := Audit.objects.visible_to(person).filter(key=key).first()):
        return audit
    raise Refused(f'You have no audit "{key}". `blindeval audit list` shows yours.')


def estimate_audit(sample: Sample, spending: Spending) -> JudgingEstimate:
    work = [(score.judge, Task(**score.task)) for score in sample.scores]
    return estimate(work * (1 + sample.terms.twice), spending)


def preview(sample: Sample, spending: Spending) -> dict[str, object]:
    """What an audit would do."""
    cost = estimate_audit(sample, spending)
    return {
        "dry_run": True,
        "sampled": len(sample.scores),
        **dict.fromkeys(("median_delta", "p95_delta", "over_5", "verdict", "file")),
        **sample.as_json(),
        "rows": [Row.of(score).as_json() for score in sample.scores],
        "estimate": {**cost.model_dump(), "sentence": str(cost)},
    }


@transaction.atomic
def start(
    sample: Sample,
    *,
    by: Person,
    spending: Spending | None = None,
    scheduled_for: str = "",
    filed_by_caller: bool = False,
) -> Audit:
    """A command files the report itself, with `file_report`: its folder may be on no worker's machine."""
    by_provider: dict[str, list[JudgeScore]] = defaultdict(list)
    for score in sample.scores:
        by_provider[score.seal["provider"]].append(score)
    lacking = {}
    for provider in by_provider:
        try:
            batches.require_provider(provider, by=by)
        except Refused as refusal:
            lacking[provider] = str(refusal)
    refuse_if(dict.fromkeys(lacking.values()) if len(lacking) == len(by_provider) else ())
    if not filed_by_caller:
        ledger.check_writable(ledger.file_in(settings.AUDIT_DIR, timezone.now()))
    batch = batches.new_batch(by=by, spending=spending)
    audit = Audit.objects.create(author=by, batch=batch, sample=sample.as_json(), scheduled_for=scheduled_for)
    for provider, scores in by_provider.items():
        if provider in lacking:
            rows = ((s, Row.of(s, failure="provider missing", error=lacking[provider])) for s in scores)
            Replay.objects.bulk_create(Replay(audit=audit, score=s, row=row.as_json()) for s, row in rows)
        else:
            batches.enqueue(batch, "replay", ({"score": score.pk} for score in scores), provider=provider)
    batches.enqueue(batch, "replay", (), then="conclude" if filed_by_caller else "conclude and file")
    return audit


def _report(audit: Audit) -> dict[str, object]:
    sample = dict(audit.sample)
    keys = sample.pop("scores")
    by_score = {row["score"]: Row(**row) for row in audit.replays.values_list("row", flat=True)}
    why = audit.batch.stopped or next((cause for cause, _ in batches.failures(audit.batch)), "")
    lost = JudgeScore.objects.in_bulk([key for key in keys if key not in by_score], field_name="key")
    by_score |= {key: Row.of(score, failure="not replayed", error=why) for key, score in lost.items()}
    rows = [by_score[key] for key in keys if key in by_score]
    failures = Counter((row.failure, row.seal["model"], row.error) for row in rows if row.failure)
    if deleted := len(keys) - len(rows):
        failures["deleted", "", "Their study or run was deleted during the audit."] = deleted
    weighed, drift = causes(rows), summarise_drift([*(row.delta for row in rows), *[None] * deleted])
    # Two metrics may move against each other, and leave the composite where it was.
    drift = replace(drift, moved=sum(bool(row.delta or any(row.metric_deltas.values())) for row in rows))
    metrics = Counter(key for row in rows for key, delta in sorted(row.metric_deltas.items()) if delta)
    moved = listed((f"{key} in {counted(count, 'score')}" for key, count in metrics.most_common()), most=5)
    return {
        "kind": "audit",
        "audit": audit.key,
        "at": audit.created_at.isoformat(timespec="seconds"),
        "scheduled": bool(audit.scheduled_for),
        **build_facts(),
        **sample,
        "sampled": drift.sampled,
        "failed": drift.failed,
        "median_delta": drift.median_delta,
        "p95_delta": drift.p95_delta,
        "over_5": drift.over_5,
        "verdict": drift.verdict,
        "sentence": drift.sentence + (f" What moved: {moved}." if moved else ""),
        "drifted": drift.moved,
        "causes": [cause.as_json() for cause in weighed],
        "named_causes": [cause.cause for cause in weighed if cause.finding in ("found", "likely")],
        "failures": [
            {"failure": failure, "model": model, "error": error, "count": count}
            for (failure, model, error), count in failures.most_common()
        ],
        "rows": [row.as_json() for row in rows],
    }


def conclude(lease: Lease) -> None:
    """The last job. The first report stands, should it run again."""
    audit = Audit.objects.select_related("batch").get(batch=lease.job.batch_id)
    Audit.objects.filter(pk=audit.pk, report__isnull=True).update(report=_report(audit))


def conclude_and_file(lease: Lease) -> None:
    conclude(lease)
    file_report(Audit.objects.get(batch=lease.job.batch_id), settings.AUDIT_DIR)


def file_report(audit: Audit, folder: Path) -> None:
    audit.refresh_from_db()
    if audit.report is None:
        raise Conflict(f"Audit {audit} has no report. See the worker's log, then audit again.")
    path = ledger.file_in(folder, audit.created_at)
    ledger.append(path, audit.report)
    audit.file = str(path)
    audit.save(update_fields=["file"])


def audit_json(audit: Audit) -> dict[str, object]:
    notes = [
        {"text": note.text, "at": note.created_at.isoformat(timespec="seconds")} for note in audit.notes.all()
    ]
    report = audit.report or {"audit": audit.key, "verdict": None, "sampled": len(audit.sample["scores"])}
    return {**report, "file": audit.file or None, "notes": notes}


def report_of(audit: Audit) -> AuditReport:
    return AuditReport.model_validate(audit_json(audit))


@transaction.atomic
def add_note(audit: Audit, text: str, *, by: Person) -> None:
    """It is appended to the audit's file too. The verdict stays."""
    text = text.strip()
    if audit.report is None:
        raise Conflict(f"Audit {audit} has not ended. Add the note when it has.")
    if not 0 < len(text) <= MAX_NOTE or not is_printable("".join(text.split())):
        raise Refused(f"A note takes from 1 to {MAX_NOTE:,} printable characters.")
    at = audit.notes.create(author=by, text=text).created_at.isoformat()
    path = Path(audit.file) if audit.file else ledger.file_in(settings.AUDIT_DIR, audit.created_at)
    ledger.append(path, {"kind": "note", "audit": audit.key, "at": at, "text": text})


def start_quarterly() -> list[Audit]:
    """One for each person who has given public scores and may spend, so nobody sees another's. Once a quarter."""
    started, authors = [], JudgeScore.objects.filter(public=True).values("author")
    for person in Person.objects.filter(pk__in=authors, may_spend=True, is_active=True):
        try:
            started.append(
                start(draw(Terms(), by=person), by=person, scheduled_for=ledger.quarter(timezone.now()))
            )
        except IntegrityError:
            continue
        except Refused as refusal:
            log.warning("The quarterly audit for %s did not start. %s", person, refusal)
    return started
