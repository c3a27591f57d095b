"""A study's Judge tab: start a judge, and after unblinding, set it against the raters."""

from itertools import combinations

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from evaluations.analysis.results import caveats
from evaluations.core.errors import Refused
from evaluations.core.protocol.units import in_order
from evaluations.core.rubrics.comparing import PLACES
from evaluations.core.rubrics.outcome import Outcome
from evaluations.core.wording import counted, listed
from evaluations.models import Study, StudyCase
from evaluations.pages.access import coordinating, me, step
from evaluations.steps.attachments import as_source

from ...judging import access, people
from ...judging.media import judged_text, unfit_sound
from ...judging.prompt import judges_order
from ...judging.status import status_of
from ...judging.targets import fits
from ...models import Judging
from .forms import StartForm

RATERS = {"skilled": "Skilled raters", "experts": "Experts", "crowd": "A crowd"}


@coordinating
def judge_tab(request: HttpRequest, study: Study) -> HttpResponse:
    origins = people.origins_of(study)
    visible = access.visible_judgings(me(request), study=study)
    context: dict[str, object] = {
        "study": study,
        "hidden": access.why_hidden(study),
        "judgings": [status_of(judging, me(request)) for judging in visible if judging in origins],
        "judges": [judge for judge in access.newest_judges(me(request)) if fits(judge, study)],
        "form": StartForm(),
        "unfit": unfit_sound(study),
    }
    scored = [origin for origin in origins if not isinstance(origin, Judging) or origin.scores.exists()]
    if scored and not context["hidden"]:
        chosen = next((origin for origin in scored if origin.key == request.GET.get("judge")), scored[0])
        raters = next((kind for kind in RATERS if kind == request.GET.get("raters")), "skilled")
        context |= {
            "origins": [(origin, people.name_of(origin), isinstance(origin, Judging)) for origin in scored],
            "chosen": chosen.key,
            "kinds": RATERS,
            "raters": raters,
        }
        try:
            context |= _findings(study, chosen, raters, request.GET.get("dimension", ""))
        except Refused as refusal:
            context["problems"] = refusal.problems
    return render(request, "judging/study.html", context)


def _findings(study: Study, origin: people.Origin, raters: str, wanted: str) -> dict[str, object]:
    report = people.against_people(study, origin, raters=raters)
    key = wanted if wanted in report.dimensions else report.primary or next(iter(report.dimensions))
    focus, outcomes = report.dimensions[key], study.rubric.outcomes
    cases = study.cases.filter(case__case_id__in=[item.case_id for item in focus.differences])
    links = dict(cases.values_list("case__case_id", "key"))
    reasons = _reasons(origin, cases, outcomes[key]) if isinstance(origin, Judging) else {}
    return {
        "report": report,
        "caveats": caveats(study),
        "rows": [(outcomes[name], figures) for name, figures in report.dimensions.items()],
        "focus": focus,
        "outcome": outcomes[key],
        "differences": [
            (item, links[item.case_id], reasons.get(item.unit, "")) for item in focus.differences
        ],
    }


def _reasons(judging: Judging, cases: QuerySet[StudyCase], outcome: Outcome) -> dict[str, str]:
    """By item, or by pair of items. Those of a pair or set speak of letters, so they say which are meant."""
    reasons = {}
    for score in judging.scores.filter(unit__case__in=cases, swapped=False).prefetch_related(
        "unit__places__item"
    ):
        assert score.unit
        items, said = [item.key for item in score.unit.items], score.reasons
        if not (reason := said.get(outcome.key) or said.get(outcome.parent) or " ".join(said.values())):
            continue
        if score.place is not None or len(items) == 1:
            reasons[items[score.place or 0]] = reason
            continue
        shown = in_order(items, judges_order([judged_text(i.text, i.parts) for i in score.unit.items]))
        for (first, a), (second, b) in combinations(sorted(zip(shown, PLACES.upper(), strict=False)), 2):
            letters = "(A is the second system.) " if a > b else ""
            if len(items) > 2:
                letters = f"(The two are {a} and {b}.) "
            reasons[f"{first} vs {second}"] = letters + reason
    return reasons


@coordinating
@step
def import_scores(request: HttpRequest, study: Study) -> HttpResponseBase:
    if not (upload := request.FILES.get("file")):
        raise Refused("Choose a table of the judge's scores.")
    done = people.import_scores(study, as_source(upload), by=me(request))
    stored = listed(f"{counted(count, 'value')} of {name}" for name, count in done.values.items())
    messages.success(request, "\n".join([f"Stored {stored}.", *done.notes]))
    return redirect("study-judge", study.slug)
