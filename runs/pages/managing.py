"""The steps of a launched study that need to know about systems: unblinding, roles, cloning, deleting."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from evaluations import accounts
from evaluations.core.errors import Refused
from evaluations.models import State, Study
from evaluations.pages.access import coordinating, form_page, me, not_on_reload, posted, step
from evaluations.pages.accounts import sign_in_link_page
from evaluations.pages.agreement import agreement_table
from evaluations.pages.waiting import take, take_and_go, waiting_page
from evaluations.protocol.lifecycle import receipt
from evaluations.protocol.members import bound_copies
from evaluations.rubrics import rubrics_in_place_of
from evaluations.steps.base import perform
from evaluations.steps.figures import Figures
from evaluations.steps.lifecycle import RemoveMember

from ..exposure import exposures_told
from ..steps.looks import TakeLooks
from ..steps.studies import AddMember, Clone, Delete, TakeSeat, Unblind
from ..studies import unblinding
from ..studies.drafts import withdrawn_cases
from .goals import rubric_in_form


@coordinating
@step
def look(request: HttpRequest, study: Study) -> HttpResponse | str:
    return take(request, TakeLooks(study=study))


@coordinating
def unblind(request: HttpRequest, study: Study) -> HttpResponse:
    if study.state != State.CLOSED:
        return redirect("study-results", study.slug)
    problems: tuple[str, ...] = ()
    if request.method == "POST":
        try:
            unblinding_step = Unblind(study=study, override=posted(request, "override"))
            return take_and_go(request, unblinding_step, reverse("study-results", args=[study.slug]))
        except Refused as refusal:
            problems = refusal.problems
    figures = Figures(study)
    if figures.old and not (figures.stored and figures.stored.state == State.CLOSED):
        return waiting_page(request, study, figures.job)
    blockers = unblinding.unblinding_blockers(study, figures.disputes() if figures.large else None)
    table = agreement_table(study, figures.agreement())
    context = {
        "study": study,
        "blockers": blockers,
        "possible": all(blocker.overridable for blocker in blockers),
        "primary": table and table.primary,
        "receipt": receipt(study),
    }
    return form_page(request, "setup/unblind.html", context, problems)


@coordinating
def manage(request: HttpRequest, study: Study) -> HttpResponse:
    team = study.members.filter(active=True).select_related("person").order_by("pk")
    context = {
        "study": study,
        "blind_settings": study.blind_settings,
        "copies": bound_copies(study),
        "team": [(member, exposures_told(member.person, study, me(request))) for member in team],
        "rubrics": rubrics_in_place_of(study.rubric_version, me(request)),
        "withdrawn": len(withdrawn_cases(study)),
    }
    return render(request, "setup/manage.html", context)


@coordinating
@step
@not_on_reload
def add_member(request: HttpRequest, study: Study) -> HttpResponse | str:
    by, username = me(request), posted(request, "username")
    adding = AddMember.model_validate(
        {name: posted(request, name) for name in AddMember.model_fields} | {"study": study}
    )
    with transaction.atomic():
        is_new = by.is_owner and accounts.find_person(username) is None
        newcomer = accounts.add_person(username, by=by) if is_new else None
        added = take(request, adding)
    return sign_in_link_page(request, newcomer) if newcomer else added


@coordinating
@step
def remove_member(request: HttpRequest, study: Study, member: str) -> HttpResponse | str:
    removing = RemoveMember(study=study, member=member)
    removed = take(request, removing)
    return removed if removing.permits(me(request)) else redirect("studies")


@coordinating
@step
def take_seat(request: HttpRequest, study: Study) -> HttpResponse:
    taking = TakeSeat(study=study, override=posted(request, "override"), rater=posted(request, "rater"))
    links = perform(taking, by=me(request))
    return redirect("join", links.raters[0].token)


@coordinating
@step
def clone(request: HttpRequest, study: Study) -> HttpResponse:
    number = posted(request, "rubric")
    rubric = rubric_in_form(me(request), number).pk if number else None
    cloning = Clone(study=study, rubric=rubric, all_cases="all_cases" in request.POST)
    made = perform(cloning, by=me(request))
    messages.success(request, cloning.sentence(made))
    return redirect("study", made.slug)


@coordinating
@step
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    if posted(request, "slug") != study.slug:
        raise Refused(f'To delete the study, type "{study.slug}".')
    return take_and_go(request, Delete(study=study), "studies")
