"""Choosing systems and cases, seeing the estimate, and starting."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from evaluations.core import limits
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.tables.study import read_cases, read_study_tables
from evaluations.core.wording import counted
from evaluations.models import Suite
from evaluations.pages.access import form_page, me
from evaluations.steps.attachments import as_source
from evaluations.suites import cases_of, store_suite

from ...generation.lifecycle import check_run, queue_run
from ...jobs.batches import under_way
from ...models import Run, SystemVersion
from ...providers.environment import configured
from ...systems.versions import system_of
from ..forms import offer_choices, require_valid
from ..spending import SpendingForm

DEMO = "demo"


class RunForm(SpendingForm):
    system = forms.MultipleChoiceField(label="Systems", error_messages={"required": "Choose at least one."})
    suite = forms.ChoiceField(label="Cases")
    mode = forms.ChoiceField(
        choices=[
            (Run.Mode.AI_POWERED, "AI-powered: call the model"),
            (Run.Mode.DETERMINISTIC, "Deterministic: stand-in text, no model"),
        ]
    )
    trials = forms.IntegerField(
        min_value=1, max_value=limits.MAX_TRIAL, initial=1, help_text="Separate runs of each case."
    )


@login_required
def new(request: HttpRequest) -> HttpResponse:
    """A first POST shows the estimate. Only the form on that page starts anything."""
    person, problems = me(request), tuple[str, ...]()
    systems = list(SystemVersion.objects.visible_to(person).defer("definition")[:200])
    given = request.POST.copy()
    if request.method == "POST" and "cases" in request.FILES:
        try:
            source = as_source(request.FILES.getlist("cases")[0])
            tables = read_study_tables(source, [])
            suite = store_suite(source.name, tables.cases)
            for note in tables.notes:
                messages.warning(request, note)
            request.session["suites"] = [*request.session.get("suites", [])[-19:], suite.pk]
            given["suite"] = str(suite.pk)
        except Refused as refusal:
            problems = refusal.problems
    callable_here = person.may_spend and (configured() or settings.REDIS_URL)
    mode = Run.Mode.AI_POWERED if callable_here else Run.Mode.DETERMINISTIC
    form = RunForm(given if request.method == "POST" else None, initial={"mode": mode})
    offer_choices(form, "system", {str(system.pk): str(system) for system in systems})
    offer_choices(form, "suite", _suites(request))
    if request.method == "POST" and not problems and "change" not in given:
        try:
            require_valid(form)
            return _go_on(request, form, [s for s in systems if str(s.pk) in form.cleaned_data["system"]])
        except Refused as refusal:
            problems = refusal.problems
    chosen = given.getlist("system") or request.GET.getlist("system")
    context = {"form": form, "systems": systems, "chosen": chosen}
    return form_page(request, "generation/new_run.html", context, problems)


def _suites(request: HttpRequest) -> dict[str, str]:
    mine = Q(pk__in=Run.objects.visible_to(me(request)).values("suite")) | Q(
        pk__in=request.session.get("suites", [])
    )
    suites = Suite.objects.filter(mine).annotate(size=Count("cases")).order_by("-pk")[:100]
    named = {str(suite.pk): f"{suite}, {counted(suite.size, 'case')}" for suite in suites}
    return named | {DEMO: "The demo's cases"}


def _go_on(request: HttpRequest, form: RunForm, systems: list[SystemVersion]) -> HttpResponse:
    person, spending = me(request), form.spending()
    choice, mode, trials = (form.cleaned_data[name] for name in ("suite", "mode", "trials"))
    if choice == DEMO:
        suite = store_suite(
            "cases.csv", read_cases(Source.from_path(settings.EXAMPLES_DIR / "demo/cases.csv"))
        )
    else:
        suite = Suite.objects.get(pk=choice)
    cases = cases_of(suite)
    estimates = [(s, check_run(system_of(s), cases, mode, trials, spending, by=person)) for s in systems]
    if "start" not in request.POST:
        context = {"form": form, "estimates": estimates, "suite": suite, "cases": len(cases)}
        return render(request, "generation/estimate.html", context)
    with transaction.atomic():
        alike = Run.objects.filter(suite=suite, mode=mode, trials=trials, replay_of=None)
        runs = [
            under_way(alike.filter(system=system), by=person, spending=spending)
            or queue_run(system, suite, mode, trials, spending, by=person)
            for system in systems
        ]
    if len(runs) == 1:
        return redirect("run", runs[0].key)
    return redirect(reverse("runs", query={"run": [run.key for run in runs]}))
