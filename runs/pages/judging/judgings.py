"""Starting and following a judge's pass over a study or a run."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from evaluations.core.errors import Refused
from evaluations.pages.access import me, step
from evaluations.presenters import table_download
from evaluations.protocol.members import coordinated_study

from ...jobs import batches
from ...judging import access, passes, results
from ...judging.estimating import estimate_pass
from ...judging.status import status_of
from ...judging.targets import is_draft
from ...models import Judging
from ...studies.study_file import named_runs
from ..spending import SpendingForm
from .forms import StartForm


def _judging(request: HttpRequest, key: str) -> Judging:
    return get_object_or_404(access.visible_judgings(me(request), key=key))


@login_required
def start(request: HttpRequest) -> HttpResponseBase:
    """A refusal leads back here, where the estimate was shown, and is then said above the list of judgings."""
    return _start(request) if request.method == "POST" else redirect("judges")


@step
def _start(request: HttpRequest) -> HttpResponseBase:
    """The first post shows the estimate, and the second, which confirms it, spends."""
    person, form = me(request), StartForm(request.POST)
    kind, key = form.kind_and_key()
    judge = access.judge_named(person, form.cleaned_data["judge"])
    target = coordinated_study(person, key) if kind == "study" else named_runs([key], person)[0]
    batches.require_provider(judge.definition["provider"], by=person)
    if "confirmed" in request.POST:
        public = form.cleaned_data["public"]
        started = passes.start(judge, target, by=person, public=public, spending=form.spending())
        return redirect("judging", started.key)
    estimate = estimate_pass(judge, target, form.spending())
    earlier = access.visible_judgings(person, judge=judge, **{kind: target}).first()
    context = {"judge": judge, "target": target.title, "form": form, "estimate": estimate, "earlier": earlier}
    context["draft"] = target if is_draft(target) else None
    return render(request, "judging/confirm.html", context)


def _summary(shown: Judging) -> dict[str, object]:
    """As lists: a template would take a system or a key called `items` for the method."""
    summary = results.summary(shown)
    rows = [
        (system, [means.get(key) for key in summary["dimensions"]])
        for system, means in summary["systems"].items()
    ]
    return {**summary, "rows": rows, "flips": list(summary["flips"].items())}


@login_required
def judging(request: HttpRequest, key: str) -> HttpResponse:
    shown = _judging(request, key)
    now = status_of(shown, me(request))
    context = {
        "judging": shown,
        "now": now,
        "summary": None if now.hidden or now.busy else _summary(shown),
        "form": SpendingForm(initial=vars(batches.Spending.of(shown.batch))),
    }
    return render(request, "judging/judging.html", context)


@login_required
@step
def cancel(request: HttpRequest, key: str) -> str:
    batches.cancel(_judging(request, key).batch)
    return "Cancelled. The scores so far are kept."


@login_required
@step
def retry(request: HttpRequest, key: str) -> str:
    passes.retry(_judging(request, key), by=me(request), spending=SpendingForm(request.POST).spending())
    return "What was missing is queued again."


@login_required
def scores(request: HttpRequest, key: str) -> HttpResponseBase:
    try:
        table = results.score_table(_judging(request, key), by=me(request), votes="votes" in request.GET)
    except Refused:
        return redirect("judging", key)
    return table_download(table, f"judge-scores-{key}.csv")
