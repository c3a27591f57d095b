"""The reproducibility report with its downloads, declaring facts, and replicating a bundle."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from evaluations.core.errors import Refused, refuse_if
from evaluations.models import BLIND, State, Study
from evaluations.pages.access import coordinating, form_page, me, posted, uploads
from evaluations.pages.merging import Merge, clash
from evaluations.pages.waiting import make_study, waiting_page
from evaluations.presenters import text_download
from evaluations.steps.base import perform
from evaluations.steps.figures import Figures
from evaluations.steps.queue import queue

from ..exposure import blind_to
from ..jobs.batches import Spending
from ..publishing.bundles import protocol, stored, writing
from ..publishing.reports import declaring
from ..publishing.reports.document import policy, report_context, report_html
from ..publishing.reports.reproducibility import links, reproducibility
from ..publishing.reports.study_record import StudyRecord
from ..same_texts import runs_of
from ..steps.publishing import Declare, Replicate, WriteBundle

OUTDATED = (
    "The bundle that was written is out of date: the log has grown, or the worker runs another release. "
    "Ask for it again."
)


def _record(request: HttpRequest, study: Study) -> StudyRecord | HttpResponse:
    """A large study's figures come from a worker, and until they do, there is a page that waits."""
    record = StudyRecord(study, me(request))
    if study.has_units and (figures := Figures(study)).large:
        agreement = figures.agreement()
        if agreement is None or (figures.old and not study.is_open):
            return waiting_page(request, study, figures.job)
        record.agreement = agreement
    return record


@coordinating
def report(request: HttpRequest, study: Study) -> HttpResponse:
    if not isinstance(record := _record(request, study), StudyRecord):
        return record
    checked, paths = reproducibility(record), links(record)
    context = report_context(record, checked) | {
        "gaps": [(gap, paths[gap.rule.place]) for gap in checked.gaps],
        "imported": study.state != State.ABANDONED and any(not system.recipe for system in record.systems),
        "warnings": writing.name_warnings(study) if study.is_unblinded and study.commitment else [],
    }
    return render(request, "reports/report.html", context)


def _back(request: HttpRequest, study: Study, refusal: Refused) -> HttpResponse:
    messages.error(request, str(refusal))
    return redirect("study-report", study.slug)


@coordinating
def document(request: HttpRequest, study: Study) -> HttpResponse:
    if not isinstance(record := _record(request, study), StudyRecord):
        return record
    html, name = report_html(record), f"{study.slug}-report.html"
    response = text_download(html, name, "text/html", attach="download" in request.GET)
    response["Content-Security-Policy"] = f"{policy()}; frame-ancestors 'none'"
    return response


@coordinating
def registration(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        return text_download(protocol.registration(study), f"{study.slug}-registration.md", "text/markdown")
    except Refused as refusal:
        return _back(request, study, refusal)


def _bundle_download(request: HttpRequest, study: Study) -> HttpResponseBase:
    try:
        return stored.bundle_download(study)
    except Refused as refusal:
        return _back(request, study, refusal)


@coordinating
def bundle(request: HttpRequest, study: Study) -> HttpResponseBase:
    """A page that waits for a worker ends on the report, since a download would leave it standing."""
    step, waited = WriteBundle(study=study), "waiting" in request.GET
    if not (study.is_unblinded and study.commitment and step.is_long()):
        return _bundle_download(request, study)
    # Read before the parts, or a job that ended between the two would be started again.
    job = queue().latest(study, WriteBundle)
    if stored.current_parts(study).exists():
        if not waited:
            return _bundle_download(request, study)
        messages.success(request, "The bundle is ready to download.")
        return redirect("study-report", study.slug)
    if waited and job:
        outdated = not (job.busy or job.error)
        return _back(request, study, Refused(OUTDATED)) if outdated else waiting_page(request, study, job)
    if not (job and job.busy):
        queue().start(step, me(request))
    return redirect(f"{request.path}?waiting")


@coordinating
def declare(request: HttpRequest, study: Study) -> HttpResponse:
    """While blind it shows no name and no value, not even those just typed: the form starts empty."""
    # A clone has the facts of its source, and either may be launched first.
    named = study.is_unblinded or (
        study.is_draft
        and not study.sources.filter(state__in=BLIND)
        and not blind_to(me(request), runs_of(study))
    )
    systems = sorted(declaring.imported_systems(study), key=lambda system: system.name)
    chosen = next((s for s in systems if named and s.name == request.GET.get("system")), None)
    values = chosen.declared if chosen else {}
    merge = Merge(request.POST, {name: values.get(name) for name in declaring.FACTS})
    problems: tuple[str, ...] = ()
    if request.method == "POST":
        try:
            values = {name: merge.data.get(name, "").strip() for name in declaring.FACTS}
            refuse_if(clash(declaring.FACTS[name].label, merge.stored[name]) for name in merge.clashing)
            # Only a form that showed a fact can take it back by being emptied.
            given = {k: v for k, v in values.items() if v or (chosen and k in chosen.declared)}
            if not given:
                raise Refused("Nothing was declared. Fill in at least one field.")
            step = Declare(
                study=study, system=chosen.name if chosen else posted(request, "system"), facts=given
            )
            messages.success(request, step.sentence(perform(step, by=me(request))))
            return redirect("study-report", study.slug)
        except Refused as refusal:
            problems = refusal.on_page
    fields = [
        {"name": name, "fact": fact, "value": values.get(name, "") if named else ""}
        for name, fact in declaring.FACTS.items()
        if not (chosen and chosen.records(name))
    ]
    context = {
        "study": study,
        "possible": bool(systems) and study.state != State.ABANDONED,
        "systems": systems if named else [],
        "chosen": chosen,
        "fields": fields,
        "merge": merge,
    }
    return form_page(request, "reports/declare.html", context, problems)


@login_required
def replicate(request: HttpRequest) -> HttpResponse:
    problems: tuple[str, ...] = ()
    if request.method == "POST":
        try:
            return make_study(request, _replication(request))
        except Refused as refusal:
            problems = refusal.on_page
    return form_page(request, "reports/replicate.html", {}, problems)


def _replication(request: HttpRequest) -> Replicate:
    budget = posted(request, "token_budget")
    if "bundle" not in request.FILES:
        raise Refused("Choose the bundle, a zip file.")
    if budget and not (budget.isascii() and budget.isdecimal() and len(budget) < 15):
        raise Refused("Give the token budget as a whole number, or leave it empty.")
    return Replicate(
        files=uploads(request),
        slug=posted(request, "slug"),
        generate=posted(request, "outputs") == "generate",
        spending=Spending(token_budget=int(budget) if budget else None),
    )
