"""Following and steering runs. These pages show no output, and nothing about a single case."""

from dataclasses import asdict

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from evaluations.core.errors import Refused
from evaluations.core.wording import counted
from evaluations.models import Person, Study
from evaluations.pages.access import me, paged, posted, step

from ...generation import lifecycle
from ...generation.planning import money
from ...generation.summary import MEASURES, progress_for, summary_for
from ...jobs import batches
from ...models import Run
from ...same_texts import studies_using
from ..spending import SpendingForm
from .access import on_run


def _standing(run: Run, reader: Person) -> dict[str, object]:
    now = progress_for(run, reader)
    unusable = run.outputs.exclude(problem="").filter(accepted=False).count()
    counts = {"failed": now.failed, "cancelled": now.cancelled, "unusable": unusable}
    parts = [f"{now.done:,} of {counted(now.total, 'output')}"]
    parts += [f"{count:,} {name}" for name, count in counts.items() if count]
    return {**asdict(now), "state": now.state, "unusable": unusable, "words": ", ".join(parts)}


@login_required
@require_safe
def listing(request: HttpRequest) -> HttpResponse:
    runs = Run.objects.visible_to(me(request)).select_related("batch", "system", "suite")
    page = paged(request, runs.defer("system__definition"), 30)
    chosen = request.GET.getlist("run")
    # A run that is ticked is shown, though it belongs on another page.
    ticked = [
        run
        for run in runs.filter(key__in=[key for key in chosen[:100] if key.isprintable()])
        if run not in page
    ]
    rows = [(run, _standing(run, me(request)) if run.batch else None) for run in [*page, *ticked]]
    notice = next((now["notice"] for _, now in rows if now and now["notice"]), "")
    context = {"page": page, "rows": rows, "chosen": chosen, "notice": notice}
    return render(request, "generation/runs.html", context)


@on_run
@require_safe
def detail(request: HttpRequest, run: Run) -> HttpResponse:
    # In this order, so that a run which ends meanwhile is shown as busy, and its page loads again.
    person, now, figures = me(request), _standing(run, me(request)), summary_for(run, me(request))
    mine = Run.objects.visible_to(person).generated()
    context = {
        "run": run,
        "summary": figures,
        "now": now,
        "cost": None if figures.cost is None else money(figures.cost),
        "figures": [
            (MEASURES[name], spread)
            for name, spread in figures.overall.items()
            if name != "gates_passed" or lifecycle.recipe(run).gates
        ],
        "kept_out": sorted(figures.kept_out.items()),
        "form": SpendingForm(initial=asdict(batches.Spending.of(run.generation))),
        "studies": studies_using([run]).filter(pk__in=Study.objects.visible_to(person)),
        "replays": mine.filter(replay_of=run).order_by("pk"),
        "original": mine.filter(pk=run.replay_of_id or 0).first(),
    }
    return render(request, "generation/run.html", context)


@on_run
@require_safe
def live(request: HttpRequest, run: Run) -> HttpResponse:
    return JsonResponse(_standing(run, me(request)))


@on_run
@step
def cancel(request: HttpRequest, run: Run) -> str:
    batches.cancel(run.generation)
    return "No more calls will be made. What is finished is kept."


@on_run
@step
def retry(request: HttpRequest, run: Run) -> str:
    spending = SpendingForm(request.POST).spending() if "token_budget" in request.POST else None
    count = lifecycle.retry(run, by=me(request), spending=spending)
    return f"{counted(count, 'output')} queued again. Finished stages are not called again."


@on_run
@step
def accept(request: HttpRequest, run: Run) -> str:
    trial, undo = posted(request, "trial"), "undo" in request.POST
    if trial and not (trial.isascii() and trial.isdecimal() and len(trial) < 7):
        raise Refused("That is no trial's number.")
    count = lifecycle.accept(
        run,
        by=me(request),
        problem=posted(request, "problem"),
        case_id=posted(request, "case"),
        trial=int(trial or 0),
        undo=undo,
    )
    return f"{counted(count, 'output')} {'kept out of studies again' if undo else 'accepted for studies'}."


@on_run
@step
def replay(request: HttpRequest, run: Run) -> HttpResponse:
    with transaction.atomic():
        begun = batches.under_way(Run.objects.filter(replay_of=run), by=me(request))
        return redirect("run", (begun or lifecycle.replay(run, by=me(request))).key)


@on_run
@step
def delete(request: HttpRequest, run: Run) -> HttpResponse:
    lifecycle.delete(run, by=me(request))
    messages.success(request, f"{run.title} is deleted.")
    return redirect("runs")
