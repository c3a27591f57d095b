"""The page that repeats a study with new outputs."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluations.core.errors import Refused
from evaluations.models import Study
from evaluations.pages.access import coordinating, form_page, me, posted, uploads
from evaluations.pages.waiting import make_study
from evaluations.protocol.members import coordinators
from evaluations.protocol.seats import returning

from ..exposure import blind_to
from ..same_texts import runs_of
from ..steps.repeating import RepeatOptions, RepeatStudy
from ..studies.drafts import settings_of
from ..studies.material import system_names
from ..studies.repeating import next_slug, runs_on_offer
from .files import corrections, preview_of

MOST_RUNS_OFFERED = 50


def _step(request: HttpRequest, study: Study) -> RepeatStudy:
    options = RepeatOptions.of(
        **{name: posted(request, name) for name in ("slug", "title", "baseline", "series")},
        runs=list(filter(None, [posted(request, "run")])),
        columns=corrections(request),
        new_raters="new_raters" in request.POST,
        keep_team="keep_team" in request.POST,
    )
    return RepeatStudy(source=study.pk, options=options, on_page=True, files=uploads(request))


@coordinating
def repeat(request: HttpRequest, study: Study) -> HttpResponse:
    if study.is_draft:
        return redirect(study)
    settings, person = settings_of(study), me(request)
    problems: Sequence[str] = ()
    if request.method == "POST" and "preview" in request.GET:
        return preview_of(
            request, study.rubric, study.suite, settings.media, settings.show or (), repeating=True
        )
    if request.method == "POST":
        try:
            return make_study(request, _step(request, study))
        except Refused as refusal:
            problems = refusal.on_page
    context = {
        "study": study,
        "slug": next_slug(study),
        "runs": runs_on_offer(study, person)[:MOST_RUNS_OFFERED],
        "has_baseline": bool(settings.baseline),
        "raters": returning(study).count(),
        "colleagues": coordinators(study).exclude(person=person).count(),
        "exposes": bool(blind_to(person, runs_of(study))),
    }
    if study.is_unblinded:
        context |= {"systems": sorted(system_names(runs_of(study)).values()), "baseline": settings.baseline}
    return form_page(request, "setup/repeat.html", context, problems)
