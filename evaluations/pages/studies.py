"""The list of studies, and a launched study's overview, agreement, flags, log and exports."""

from django.contrib.auth.decorators import login_required
from django.db.models import Sum
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from ..analysis import closing
from ..analysis.agreement import progress
from ..analysis.attention import matters_for
from ..analysis.evidence import holds_back
from ..analysis.exports import exports
from ..analysis.looks import looks_of
from ..analysis.pace import Schedule
from ..analysis.quality import flagged
from ..core.content.parts import content_of
from ..models import Role, State, Study
from ..presenters import csv_download
from ..protocol import lifecycle
from ..protocol.log import broken_at
from ..protocol.seats import free_seats
from ..rating.addresses import for_member
from ..rating.calibration import calibration_misses
from ..rating.guesses import still_guessing
from ..steps.figures import Figures
from ..steps.lifecycle import Abandon, Close, Reopen, WithdrawCase
from ..steps.seats import ResendFlagged
from .access import coordinating, me, paged, posted, step
from .agreement import agreement_table, shortened
from .waiting import take, under_way, waiting_page


@login_required
def study_list(request: HttpRequest) -> HttpResponse:
    studies = Study.objects.visible_to(me(request)).annotate(
        done=Sum("seats__done"), total=Sum("seats__total")
    )
    context = {
        "page": paged(request, studies.order_by("-pk")),
        "to_read": Study.objects.visible_to(me(request), Role.VIEWER)
        .exclude(pk__in=studies.values("pk"))
        .order_by("-pk"),
        "matters": matters_for(me(request)),
        "to_adjudicate": Study.objects.visible_to(me(request), Role.ADJUDICATOR).filter(
            state__in=[State.RATING, State.CLOSED]
        ),
    }
    return render(request, "studies/list.html", context)


@coordinating
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    if study.is_draft:
        return redirect("study-setup", study.slug)
    if waiting := under_way(request, study):
        return waiting
    if study.rated_elsewhere:
        return redirect("study-results", study.slug)
    settings, figures = study.blind_settings, Figures(study)
    table, disputes = agreement_table(study, figures.agreement()), figures.disputes() or []
    known = disputes if figures.large else None
    context = {
        "figures": figures,
        "study": study,
        "blind_settings": settings,
        "progress": progress(study),
        "schedule": Schedule(study) if study.deadline else None,
        "page": paged(request, study.seats.all(), 20),
        "free_seats": free_seats(study).count(),
        "looks": looks_of(study) if study.has_looks and study.commitment else None,
        "guessing": still_guessing(study),
        "primary": table and table.primary,
        "receipt": lifecycle.receipt(study),
        "blockers": closing.unblinding_blockers(study, known) if study.state == State.CLOSED else [],
        "disputes": len(disputes),
        "settled": sum(dispute.settled for dispute in disputes),
    }
    return render(request, "studies/overview.html", context)


@coordinating
def agreement(request: HttpRequest, study: Study) -> HttpResponse:
    figures = Figures(study)
    if not (table := agreement_table(study, figures.agreement())):
        return waiting_page(request, study, figures.job)
    table = shortened(table, study.rubric)
    context = {
        "study": study,
        "blind_settings": study.blind_settings,
        "figures": figures,
        **vars(table),
        "weakest": table.weakest,
        "misses": calibration_misses(study),
    }
    return render(request, "studies/agreement.html", context)


@coordinating
def flags(request: HttpRequest, study: Study) -> HttpResponse:
    page = paged(request, flagged(study))
    cases = study.cases.filter(case__case_id__in=[row[1] for row in page], parts__isnull=False)
    prompts = {
        case.case.case_id: for_member(study, "flag", case.case.pk).of_case(case.content)
        for case in cases.select_related("case")
        if case.case
    }
    rows = [
        (reason, case_id, prompts.get(case_id) or content_of(prompt), *rest)
        for reason, case_id, prompt, *rest in page
    ]
    context = {"study": study, "page": page, "rows": rows, "progress": progress(study)}
    return render(request, "studies/flags.html", context)


@coordinating
def log(request: HttpRequest, study: Study) -> HttpResponse:
    page = paged(request, study.events.all(), 200)
    context = {
        "study": study,
        "page": page,
        "entries": [(event, event.sentence) for event in page],
        "broken_at": broken_at(study),
    }
    return render(request, "studies/log.html", context)


@coordinating
def export_list(request: HttpRequest, study: Study) -> HttpResponse:
    context = {"study": study, "exports": exports(study).values(), "holds_back": holds_back(study)}
    return render(request, "studies/export.html", context)


@coordinating
def export(request: HttpRequest, study: Study, name: str) -> HttpResponseBase:
    if name not in exports(study):
        raise Http404
    return csv_download(study, name)


@coordinating
@step
def close(request: HttpRequest, study: Study) -> HttpResponse | str:
    return take(request, Close(study=study))


@coordinating
@step
def resend(request: HttpRequest, study: Study) -> HttpResponse | str:
    return take(request, ResendFlagged(study=study, case=posted(request, "case")))


@coordinating
@step
def reopen(request: HttpRequest, study: Study) -> HttpResponse | str:
    return take(request, Reopen(study=study, reason=posted(request, "reason")))


@coordinating
@step
def abandon(request: HttpRequest, study: Study) -> HttpResponse | str:
    return take(request, Abandon(study=study, reason=posted(request, "reason")))


@coordinating
@step
def withdraw(request: HttpRequest, study: Study) -> HttpResponse | str:
    return take(
        request, WithdrawCase(study=study, case=posted(request, "case"), reason=posted(request, "reason"))
    )
