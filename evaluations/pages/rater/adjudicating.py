"""The adjudicator's pages: the queue of disagreements, and one to settle."""

from itertools import combinations
from typing import NamedTuple

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from ...analysis.disputes import Dispute
from ...core.content.parts import messages_in
from ...core.errors import Conflict, InvalidFields, Refused
from ...core.rubrics.fields import whole_number
from ...core.rubrics.marking import questions
from ...core.rubrics.rubric import TOTAL
from ...core.rubrics.scoring import Answers, points
from ...core.rubrics.sheet import Sheet
from ...models import Member, Role, State, Study, Unit
from ...protocol.subjects import sheet_of
from ...rating.addresses import for_member
from ...rating.adjudication import Opinion, adjudicate, opinions_on, standing_ruling
from ...rating.screens import shown_unit
from ...rating.work import MAX_COMMENT
from ...steps.figures import adjudicators_disputes
from ..access import me, paged, posted
from ..marks import marked_on

TAKING_RULINGS = (State.RATING, State.CLOSED)


class ComparedQuestion(NamedTuple):
    key: str
    question: str
    answers: list[str]
    differs: bool


def _adjudicator(request: HttpRequest, slug: str) -> Member:
    members = Member.objects.select_related("study__rubric_version")
    return get_object_or_404(
        members, study__slug=slug, person=me(request), role=Role.ADJUDICATOR, active=True
    )


@login_required
@require_safe
def queue(request: HttpRequest, slug: str) -> HttpResponse:
    study = _adjudicator(request, slug).study
    disputes = adjudicators_disputes(study)
    waiting = [dispute for dispute in disputes if not dispute.settled]
    page = paged(request, disputes)
    units = Unit.objects.filter(case__study=study, key__in=[dispute.unit for dispute in page])
    prompts = dict(units.values_list("key", "case__prompt"))
    context = {
        "study": study,
        "page": page,
        "rows": [(dispute, prompts[dispute.unit]) for dispute in page],
        "total": len(disputes),
        "settled": len(disputes) - len(waiting),
        "first": waiting[0] if waiting else None,
        "primary": study.rubric.outcomes[study.blind_settings.primary],
        "open": study.state in TAKING_RULINGS,
    }
    return render(request, "rating/queue.html", context)


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def settle(request: HttpRequest, slug: str, unit: str) -> HttpResponse:
    member = _adjudicator(request, slug)
    study, disputes = member.study, adjudicators_disputes(member.study)
    index = next((index for index, dispute in enumerate(disputes) if dispute.unit == unit), None)
    if index is None:
        lapsed = {"study": study, "reason": request.POST.get("comment", "")}
        return render(request, "rating/lapsed.html", lapsed, status=404)
    disputed = Unit.objects.select_related("case").get(case__study=study, key=unit)
    later = next((d for d in disputes[index + 1 :] + disputes[:index] if not d.settled), None)
    context: dict[str, object] = {"number": index + 1, "total": len(disputes), "later": later}
    if request.method != "POST":
        return render(request, "rating/adjudicate.html", _context(study, disputed) | context)
    sheet = sheet_of(study, disputed.pk)
    answers = sheet.from_form(request.POST.dict())
    try:
        _rule(request, member, disputed, answers)
    except Refused as refusal:
        context |= _context(study, disputed) | {"problems": _problems(refusal, sheet)}
        context["typed"] = {"answers": answers, "comment": request.POST.get("comment", "")}
        return render(request, "rating/adjudicate.html", context, status=_status(refusal))
    return _onward(request, study, index + 1, later)


def _rule(request: HttpRequest, member: Member, unit: Unit, answers: Answers) -> None:
    comment, revision = (
        posted(request, "comment").replace("\r\n", "\n"),
        whole_number(posted(request, "revision")),
    )
    if len(comment) > MAX_COMMENT:
        raise Refused(f"The reason takes at most {MAX_COMMENT:,} characters. Shorten it.")
    adjudicate(unit, answers, by=member, comment=comment, revision=revision or 0)


def _onward(request: HttpRequest, study: Study, number: int, later: Dispute | None) -> HttpResponse:
    messages.success(request, f"Your ruling on disagreement {number} is saved.")
    return (
        redirect("adjudicate", study.slug, later.unit)
        if later
        else redirect("adjudication-queue", study.slug)
    )


def _status(refusal: Refused) -> int:
    return 409 if isinstance(refusal, Conflict) else 400


def _problems(refusal: Refused, sheet: Sheet) -> list[str]:
    if not isinstance(refusal, InvalidFields):
        return list(refusal.problems)
    wording = sheet.questions()
    return [f"“{wording[key]}” {problem}" for key, problem in refusal.fields.items()]


def _context(study: Study, unit: Unit) -> dict[str, object]:
    opinions = opinions_on(study, unit)
    raters = len(opinions)
    ruling = standing_ruling(unit)
    if ruling:
        opinions.append(Opinion(f"Ruling by {ruling.adjudicator}", ruling.answers, ruling.comment))
    sheet = sheet_of(study, unit.pk)
    rubric = study.rubric.about(sheet.subject)
    marks = marked_on(sheet, [(opinion.who, opinion.answers) for opinion in opinions[:raters]])
    has_turns = any(messages_in(item.content) for item in unit.items)
    return {
        "study": study,
        "instructions": study.blind_settings.instructions,
        "rubric": rubric,
        "opinions": opinions,
        "comparison": _comparison(sheet, opinions, raters),
        "marks": [each.excerpts() if has_turns else each for each in marks],
        "open": study.state in TAKING_RULINGS,
        "revision": ruling.revision if ruling else 0,
        "start": {
            **shown_unit(unit, rubric, html=True, at=for_member(study, "dispute", unit.key)).as_json(),
            "answers": ruling.answers if ruling else None,
            "comment": ruling.comment if ruling else "",
        },
    }


def _comparison(sheet: Sheet, opinions: list[Opinion], raters: int) -> list[ComparedQuestion]:
    """The first `raters` opinions differ on a question where calibration would not take one for the other."""
    given = [opinion.answers for opinion in opinions]
    differing = {key for a, b in combinations(given[:raters], 2) for key in sheet.missed(a, b)}
    words, wording, rows = [sheet.words(answers) for answers in given], sheet.questions(), []
    for section in sheet.sections:
        for key in (section.prefix + own for own in questions(section.rubric)):
            if any(key in each for each in words):
                answers = [each.get(key, "–") for each in words]
                rows.append(ComparedQuestion(key, wording[key], answers, key in differing))
        if TOTAL in section.rubric.outcomes:
            totals = [str(points(section.rubric, section.own(answers))[TOTAL]) for answers in given]
            differs = len(set(totals[:raters])) > 1
            rows.append(
                ComparedQuestion(section.prefix + TOTAL, section.named("Total points"), totals, differs)
            )
    return rows
