"""The pages that show labelled outputs. Each asks first, and logs the exposure."""

from typing import cast

from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header

from evaluations.core.errors import Refused
from evaluations.pages.access import me, paged
from evaluations.steps.attachments import as_source

from ...exposure import blind_to
from ...generation.experiment import packed_experiment
from ...generation.summary import is_blind_to, summary
from ...generation.traces.comparing import compare_traces, marked_words
from ...generation.traces.reading import Trace, as_file, read_trace
from ...models import Call, Output, Run
from .access import consent, on_run


def _comparable(request: HttpRequest, **which: object) -> QuerySet[Output]:
    """Which runs have an output for a case would say who wrote that case's texts."""
    outputs = Output.objects.filter(run__in=Run.objects.visible_to(me(request)).generated(), **which)
    unread = Run.objects.filter(pk__in=outputs.values("run")).exclude(exposures__person=me(request))
    return outputs.exclude(run__in=[run for run in unread if is_blind_to(me(request), run)])


@on_run
def outputs(request: HttpRequest, run: Run) -> HttpResponseBase:
    if asked := consent(request, run):
        return asked
    rows = run.outputs.select_related("case").defer("trace").order_by("case", "trial")
    page = paged(request, rows, 100)
    shown = {output.case.case_id for output in page}
    by_case = summary(run).by_case if run.trials > 1 else {}
    spreads = [(case, list(of_case.values())) for case, of_case in by_case.items() if case in shown]
    # Beside a text that one has read, a similarity says which known text the original is.
    compared = run.replay_of and not blind_to(me(request), [run.replay_of])
    context = {"run": run, "page": page, "spreads": spreads, "compared": compared}
    return render(request, "generation/outputs.html", context)


@on_run
def trace(request: HttpRequest, run: Run, output: int) -> HttpResponseBase:
    if asked := consent(request, run):
        return asked
    shown = get_object_or_404(run.outputs.select_related("case"), pk=output)
    calls = {call.step: call for call in Call.objects.filter(job=shown.job_id or 0, kept=True)}
    stages = [
        {
            "entry": entry,
            "parameters": sorted(entry.get("call", {}).get("parameters", {}).items()),
            "call": (call := calls.get(entry["stage"])),
            "request": call and as_file(call.request).decode(),
            "reply": call and as_file(call.reply).decode(),
        }
        for entry in (shown.trace or {})["entries"]
    ]
    others = _comparable(request, case=shown.case).exclude(pk=shown.pk)
    others = others.select_related("run__system").defer("trace", "text", "run__system__definition")
    original = others.filter(run=run.replay_of_id or 0, trial=shown.trial)
    same_trial = others.filter(trial=shown.trial).exclude(pk__in=original).order_by("-run")
    context = {
        "run": run,
        "output": shown,
        "stages": stages,
        "others": [*original, *others.filter(run=run).order_by("trial")[:8], *same_trial[:8]],
    }
    return render(request, "generation/trace.html", context)


@on_run
def download(request: HttpRequest, run: Run, output: int) -> HttpResponseBase:
    if asked := consent(request, run):
        return asked
    shown = get_object_or_404(run.outputs, pk=output)
    headers = {"Content-Disposition": content_disposition_header(True, f"trial_{shown.trial:03}.json")}
    return HttpResponse(as_file(shown.trace), content_type="application/json", headers=headers)


@on_run
def experiment(request: HttpRequest, run: Run) -> HttpResponseBase:
    if asked := consent(request, run):
        return asked
    packed = packed_experiment(run, by=me(request))
    return FileResponse(packed, as_attachment=True, filename=f"{run.key}.zip")


@on_run
def diff(request: HttpRequest, run: Run, output: int, other: int) -> HttpResponseBase:
    b = get_object_or_404(_comparable(request, pk=other))
    if asked := consent(request, run, b.run):
        return asked
    a = get_object_or_404(run.outputs, pk=output)
    if run.replay_of_id == b.run_id:
        a, b = b, a
    names = [f"{o.run.title}, {o.case}, trial {o.trial}" for o in (a, b)]
    context = _compared(cast(Trace, a.trace), cast(Trace, b.trace), names)
    return render(request, "generation/compare.html", context | {"run": run})


@login_required
def compare_files(request: HttpRequest) -> HttpResponse:
    """The files are the visitor's own, and nothing is stored."""
    context: dict[str, object] = {}
    if request.method == "POST":
        try:
            sources = [as_source(file) for name in "ab" for file in request.FILES.getlist(name)]
            if len(sources) != 2:
                raise Refused("Choose two trace files.")
            context = _compared(read_trace(sources[0]), read_trace(sources[1]), [s.name for s in sources])
        except Refused as refusal:
            context = {"problems": refusal.problems}
    return render(request, "generation/compare.html", context, status=400 if "problems" in context else 200)


def _compared(a: Trace, b: Trace, names: list[str]) -> dict[str, object]:
    comparison, steps = compare_traces(a, b, skip_long=True), []
    for step in comparison.steps:
        texts = [entry["output"] if entry else "" for entry in (step.a, step.b)]
        pieces = [[(False, text)] for text in texts] if step.similarity is None else marked_words(*texts)
        steps.append((step, list(zip("AB", (step.a, step.b), pieces, strict=True))))
    return {
        "comparison": comparison,
        "sides": list(zip("AB", names, (a["mode"], b["mode"]), strict=True)),
        "steps": steps,
        "gates": list(comparison.gates.items()),
    }
