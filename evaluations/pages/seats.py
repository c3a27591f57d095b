"""The coordinator's pages on raters: their links, how they are doing, and changes to the plan."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from ..analysis.pace import Schedule
from ..core.errors import Refused
from ..core.protocol.routing import lacking
from ..models import Study
from ..protocol import seats
from ..protocol.tags import case_tags
from ..steps import seats as steps
from ..steps.base import perform
from ..steps.figures import Figures
from .access import coordinating, me, not_on_reload, paged, posted, step
from .waiting import take

CHANGES: dict[str, type[steps.SeatStep[steps.SeatLoad]]] = {
    "revoke": steps.Revoke,
    "rename": steps.NameRater,
    "tag": steps.TagRater,
    "waive": steps.WaiveCalibration,
    "reassign": steps.Reassign,
    "exclude": steps.Exclude,
}
BY_TAG = "by tag"
"""Among the raters to whom work can be handed."""


@coordinating
def raters(request: HttpRequest, study: Study) -> HttpResponse:
    figures = Figures(study)
    page, schedule = paged(request, figures.rater_reports()), Schedule(study)
    free = list(seats.free_seats(study))
    context = {
        "study": study,
        "figures": figures,
        "blind_settings": study.blind_settings,
        "page": page,
        "rows": [(report, schedule.paces[report.seat.pseudonym]) for report in page],
        "schedule": schedule,
        "tags": [(tag, False) for tag in case_tags(study)],
        "free_seats": len(free),
        "seats_to_choose": free if any(seat.tags is not None for seat in free) else [],
        "my_seat": study.seats.filter(person=me(request), retired=False).first(),
    }
    return render(request, "studies/raters.html", context)


@coordinating
def rater(request: HttpRequest, study: Study, rater: str) -> HttpResponse:
    figures = Figures(study)
    report = next((report for report in figures.rater_reports() if report.seat.pseudonym == rater), None)
    if report is None:
        raise Http404
    others = study.seats.filter(retired=False, from_crowd=False).exclude(pseudonym=rater)
    context = {"study": study, "report": report, "seat": report.seat, "others": others, "figures": figures}
    context["pace"] = Schedule(study).paces[rater]
    context["tags"] = [(tag, not lacking(report.seat.tags, [tag])) for tag in case_tags(study)]
    return render(request, "studies/rater.html", context)


def _links(request: HttpRequest, study: Study, links: steps.Invitations) -> HttpResponse:
    context = {"study": study, "warning": links.warning, "invitations": links.raters}
    return render(request, "studies/links.html", context)


@coordinating
@step
@not_on_reload
def invite(request: HttpRequest, study: Study) -> HttpResponse:
    names = [line for line in posted(request, "names").splitlines() if line.strip()]
    links = perform(steps.Invite(study=study, names=names), by=me(request))
    if not links.raters:
        raise Refused("Every seat is taken. For a lost link, open the rater and give them a new one.")
    return _links(request, study, links)


@coordinating
@step
@not_on_reload
def open_link(request: HttpRequest, study: Study) -> HttpResponse:
    link = perform(steps.IssueOpenLink(study=study), by=me(request))
    url = link.url + "?PROLIFIC_PID={{%PROLIFIC_PID%}}"
    return render(request, "studies/links.html", {"study": study, "warning": link.warning, "open_link": url})


@coordinating
@step
@not_on_reload
def change_rater(request: HttpRequest, study: Study, rater: str) -> HttpResponse | str:
    action = posted(request, "action")
    if action == "reissue":
        return _links(request, study, perform(steps.Reissue(study=study, rater=rater), by=me(request)))
    if (change := CHANGES.get(action)) is None:
        raise Refused("Choose what to change.")
    split = posted(request, "to") == BY_TAG
    special = {"tags": request.POST.getlist("tags"), "split": split, **({"to": ""} if split else {})}
    arguments = {name: special.get(name, posted(request, name)) for name in change.model_fields}
    return take(request, change.model_validate(arguments | {"study": study, "rater": rater}))


@coordinating
@step
def add_rater(request: HttpRequest, study: Study) -> HttpResponse | str:
    name, tags = posted(request, "name"), request.POST.getlist("tags")
    return take(request, steps.AddRater(study=study, name=name, tags=tags))


@coordinating
@step
def move_deadline(request: HttpRequest, study: Study) -> HttpResponse | str:
    return take(request, steps.MoveDeadline(study=study, deadline=posted(request, "deadline") or None))


@coordinating
@step
def raise_ratings(request: HttpRequest, study: Study) -> HttpResponse | str:
    ratings = posted(request, "ratings")
    if not (ratings.isdecimal() and len(ratings) < 10):
        raise Refused("Give the ratings for each output as a whole number.")
    return take(request, steps.RaiseRatings(study=study, ratings_per_output=int(ratings)))
