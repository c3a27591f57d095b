"""The list of judges, one judge, and the form for a new one."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from evaluations.core.errors import Refused
from evaluations.models import BLIND, State, Study
from evaluations.pages.access import form_page, me, paged

from ...judging import access
from ...judging.definition import add_judge, warnings
from ...judging.prompt import Prompt, Task
from ...judging.status import status_of
from ...judging.targets import fits
from ...models import Judge, Run
from .forms import JudgeForm, StartForm

PAGE = 25
MOST_RUNS = 200


@login_required
def judge_list(request: HttpRequest) -> HttpResponse:
    page = paged(request, access.visible_judgings(me(request)), PAGE)
    context = {
        "judges": access.newest_judges(me(request)),
        "page": page,
        "judgings": [status_of(judging, me(request)) for judging in page],
        "unlisted": access.why_unlisted(me(request)),
    }
    return render(request, "judging/judges.html", context)


@login_required
def new_judge(request: HttpRequest) -> HttpResponse:
    person, initial, problems, study = me(request), dict[str, object](), list[str](), None
    if (number := request.GET.get("from", "")).isdecimal() and len(number) < 12:
        initial = JudgeForm.initial_from(get_object_or_404(Judge.objects.visible_to(person), pk=number))
    elif (slug := request.GET.get("study", "")) and slug.isprintable():
        study = get_object_or_404(Study.objects.visible_to(person), slug=slug)
        initial = {"rubric": study.rubric_version_id}
    form = JudgeForm(request.POST if request.method == "POST" else None, person, initial)
    if form.is_bound:
        try:
            added = add_judge(form.recipe(), form.cleaned_data["rubric"], by=person)
            messages.success(request, f"Saved as version {added.version}.")
            if study and study.is_draft:
                messages.info(request, f"Now choose “{added.name}” under “A judge's help”.")
                return redirect(f"{reverse('study-settings', args=[study.slug])}?fewer=1#fewer")
            return redirect("judge", added.pk)
        except Refused as refusal:
            problems = list(refusal.problems)
    context = {"form": form}
    return form_page(request, "judging/new.html", context, problems)


@login_required
def judge(request: HttpRequest, number: int) -> HttpResponse:
    person = me(request)
    shown = get_object_or_404(Judge.objects.visible_to(person), pk=number)
    rubric, prompt = shown.rubric_version.rubric, Prompt(**shown.prompt)
    launched = Study.objects.visible_to(person).filter(state__in=(*BLIND, State.UNBLINDED)).order_by("-pk")
    samples = [["(the output)"]] if rubric.of_each.asked else []
    samples += [["(one output)", "(the other output)"]] if rubric.of_set.asked else []
    tasks = [Task("(the prompt)", outputs) for outputs in samples]
    context = {
        "judge": shown,
        "mine": shown.author_id == person.pk,
        "warnings": warnings(shown),
        "versions": Judge.objects.visible_to(person).filter(name=shown.name, author=shown.author),
        "sent": [message for task in tasks for message in prompt.asking(task).messages(task)],
        "studies": [study for study in launched if fits(shown, study)],
        "runs": []
        if not rubric.of_each.asked
        else Run.objects.visible_to(person).select_related("system").defer("system__definition")[:MOST_RUNS],
        "form": StartForm(),
    }
    return render(request, "judging/judge.html", context)
