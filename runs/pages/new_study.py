"""The page that makes a draft from uploaded files or from runs."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from evaluations.core.errors import Refused
from evaluations.gallery import gallery
from evaluations.pages.access import form_page, me, posted, uploads
from evaluations.pages.waiting import make_study
from evaluations.rubrics import default_version, visible_rubrics

from ..steps.uploads import CreateFromForm
from ..studies.material import system_names
from ..studies.panes import available_columns
from ..studies.study_file import named_runs
from .files import corrections, media_columns, preview_of
from .goals import USUAL_QUESTION, goal_in, steps_in
from .settings_fields import question_in, settings_from
from .shown_columns import answered, offers, shown_in


@login_required
@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    try:
        return preview_of(request, goal_in(request.POST.dict(), me(request)).rubric)
    except Refused as refusal:
        return render(request, "setup/_preview.html", {"problems": refusal.problems})


@login_required
def new_study(request: HttpRequest) -> HttpResponse:
    person, problems, runs = me(request), tuple[str, ...](), []
    try:
        runs = named_runs([key for key in request.GET.getlist("run") if key.isprintable()], person)
        if request.method == "POST" and "title" in request.POST:
            return make_study(request, _creation(request))
    except Refused as refusal:
        problems = refusal.on_page
    given = request.POST or request.GET
    number = given.get("rubric") or str(default_version().pk)
    context = {
        "gallery": gallery().values(),
        "goal": given.get("design") or ("rubric" if "rubric" in given else "pairwise"),
        # Each study of one question leaves a pairwise rubric behind, so those are listed only when asked for.
        "rubrics": [v for v in visible_rubrics(person) if not v.rubric.pairwise or str(v.pk) == number],
        "rubric": number,
        "question": given.get("question") or USUAL_QUESTION,
        "given": given,
        "runs": runs,
        "offers": offers(dict.fromkeys(available_columns(runs[0].suite, runs), ""), answered(given.dict()))
        if runs
        else [],
        "systems": sorted(system_names(runs).values()),
    }
    return form_page(request, "setup/new.html", context, problems)


def _creation(request: HttpRequest) -> CreateFromForm:
    names = ("title", "baseline", "raters", "ratings_per_output", "overlap")
    settings = {name: value for name in names if (value := posted(request, name))}
    goal = goal_in(request.POST.dict(), me(request))
    question = question_in(request.POST.dict(), next(iter(goal.rubric.primaries.values())))
    return CreateFromForm(
        settings=settings_from(
            settings
            | question
            | {"media": media_columns(request) or (), "show": shown_in(request.POST.dict())}
        ),
        design=goal.design,
        question=posted(request, "question"),
        steps=steps_in(request.POST.dict()),
        rubric=goal.number,
        gallery=goal.gallery,
        runs=request.GET.getlist("run"),
        columns=corrections(request),
        files=uploads(request),
    )
