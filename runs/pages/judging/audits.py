"""Each audit, and the drift over time."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from evaluations.core.canonical import content_hash
from evaluations.core.errors import Refused
from evaluations.core.stats.drift import ACCEPTABLE, HONEST, LARGE
from evaluations.models import Person
from evaluations.pages.access import form_page, me, paged, posted, step

from ...jobs import batches
from ...judging.audits import auditing
from ...judging.audits.sampling import Sample, draw
from ...models import Audit
from .forms import AuditForm

PAGE = 40
TOP, BOTTOM = 14, 190


def _audit(request: HttpRequest, key: str) -> Audit:
    return get_object_or_404(Audit.objects.visible_to(me(request)), key=key)


def _chart(audits: Sequence[Audit]) -> dict[str, object] | None:
    """The oldest on the left, evenly spaced. The height follows the medians; a p95 above it is cut off."""
    shown = [(a, a.report) for a in reversed(audits) if a.report and a.report["median_delta"] is not None]
    if not shown:
        return None
    highest = max(LARGE, *(min(r["p95_delta"], 2 * max(r["median_delta"], LARGE)) for _, r in shown))

    def height(value: float) -> str:
        return f"{BOTTOM - (BOTTOM - TOP) * min(value, highest) / highest:.1f}"

    points = [
        {
            "x": f"{8 + 80 * (index + 0.5) / len(shown):.2f}%",
            "median": height(report["median_delta"]),
            "p95": height(report["p95_delta"]),
            "verdict": report["verdict"],
            "date": audit.created_at if index in (0, len(shown) - 1) else None,
        }
        for index, (audit, report) in enumerate(shown)
    ]
    # On a tall scale the bands' lines nearly meet, and their labels would overlap.
    gridlines = [(value, height(value), highest <= 14) for value in (HONEST, ACCEPTABLE)]
    gridlines += [(0, height(0), True), (round(highest, 1), height(highest), True)]
    return {"points": points, "steps": list(pairwise(points)), "gridlines": gridlines}


@login_required
def audit_list(request: HttpRequest) -> HttpResponse:
    page = paged(request, Audit.objects.visible_to(me(request)), PAGE)
    context = {"page": page, "chart": _chart(list(page)), "scheduled": settings.QUARTERLY_AUDIT}
    return render(request, "judging/audits.html", context)


@transaction.atomic
def _started(sample: Sample, by: Person, spending: batches.Spending) -> Audit:
    begun = batches.under_way(Audit.objects.filter(sample__seed=sample.terms.seed), by=by, spending=spending)
    if begun and begun.sample == sample.as_json():
        return begun
    return auditing.start(sample, by=by, spending=spending)


@login_required
def new_audit(request: HttpRequest) -> HttpResponse:
    """The first post is a dry run. The second spends, unless it would draw other scores than were shown."""
    form = AuditForm(request.POST.copy() if request.method == "POST" else None)
    context: dict[str, object] = {"form": form}
    problems: tuple[str, ...] = ()
    if form.is_bound:
        try:
            sample = draw(form.terms(), by=me(request))
            drawn = content_hash([asdict(sample.terms), [score.key for score in sample.scores]])
            confirmed = "confirmed" in request.POST
            if confirmed and request.POST.get("drawn", drawn) == drawn:
                return redirect("audit", _started(sample, me(request), form.spending()).key)
            context |= {"drawn": drawn, "drawn_anew": confirmed}
            context["preview"] = auditing.preview(sample, form.spending())
            form.data["seed"] = sample.terms.seed  # type: ignore[index]
        except Refused as refusal:
            problems = refusal.on_page
    return form_page(request, "judging/new_audit.html", context, problems)


@login_required
def audit(request: HttpRequest, key: str) -> HttpResponse:
    shown = _audit(request, key)
    now = batches.progress(shown.batch)
    shown.refresh_from_db()
    report = None if now.busy else shown.report
    rows = [(row, sorted(row["metric_deltas"].items())) for row in (report or {}).get("rows", ())]
    context = {"audit": shown, "report": report, "rows": rows, "now": now}
    return render(request, "judging/audit.html", context)


@login_required
@step
def cancel(request: HttpRequest, key: str) -> str:
    batches.cancel(_audit(request, key).batch)
    return "Cancelled. Scores that were not replayed count as failed."


@login_required
@step
def add_note(request: HttpRequest, key: str) -> str:
    auditing.add_note(_audit(request, key), posted(request, "text"), by=me(request))
    return "The note is appended."


@login_required
def report(request: HttpRequest, key: str) -> HttpResponseBase:
    headers = {"Content-Disposition": f'attachment; filename="audit-{key}.json"'}
    return JsonResponse(auditing.audit_json(_audit(request, key)), headers=headers)
