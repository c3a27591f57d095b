"""A draft's pages: what would be launched, its settings, and the launch itself."""

from collections import Counter
from itertools import zip_longest
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe
from pydantic import ValidationError

from evaluations import media
from evaluations.core.content.needs import needs_of
from evaluations.core.errors import Conflict, Refused
from evaluations.core.rubrics.rubric import TOTAL
from evaluations.core.wording import listed
from evaluations.models import Study
from evaluations.pages.access import coordinating, drafting, form_page, me, paged, step
from evaluations.pages.waiting import take_and_go, under_way, waiting_page
from evaluations.rubrics import newer_version_note, rubrics_in_place_of
from evaluations.steps.queue import computing

from ..exposure import expose, has_seen_all
from ..judging.access import newest_judges
from ..judging.targets import fits
from ..models import Judge
from ..same_texts import runs_of
from ..steps.launching import Launch, SurveyDraft
from ..studies.advice import AdvisedSettings, follow
from ..studies.assistance import helping, is_named, judge_blockers, judge_warnings
from ..studies.drafts import (
    change_draft,
    changing_settings,
    fitted,
    reset_sentence,
    settings_of,
    why_files_stay,
)
from ..studies.groups import routable_columns
from ..studies.levelling import types_in_outputs
from ..studies.material import system_names
from ..studies.panes import available_columns, hidden_columns, is_among
from ..studies.pilots import pilot_named, pilots_for
from ..studies.power import power_for
from ..studies.preview import for_draft, preview
from ..studies.review import Draft
from ..studies.survey import Survey, is_large_draft, survey_for
from ..studies.withholding import EXPOSURE, check_cleaning, may_have_turns
from .goals import rubric_in_form
from .media import as_it_came, as_shown
from .settings_form import SettingsForm
from .spending import SpendingForm

PREVIEWED = 5
MOST_LOADS = 10


def _number(request: HttpRequest, name: str) -> float | None:
    try:
        value = float(request.GET.get(name, ""))
    except ValueError:
        return None
    return value if 1e-6 <= value <= 1e6 else None


def _planning(request: HttpRequest, study: Study, surveyed: Survey) -> dict[str, object]:
    difference, like = _number(request, "difference"), request.GET.get("like", "")
    size, problems = (surveyed.cases, len(surveyed.systems), surveyed.loads), tuple[str, ...]()
    try:
        pilot = pilot_named(study, like, me(request)) if like else None
        sd = None if pilot else _number(request, "sd")
        power = power_for(study, *size, difference=difference, sd=sd, pilot=pilot, judged=surveyed.judged)
    except Refused as refusal:
        problems, pilot, difference = refusal.on_page, None, None
        power = power_for(study, *size, difference=None, sd=None, judged=surveyed.judged)
    team = settings_of(study).team
    return {
        "power": power,
        "planning": any(name in request.GET for name in ("difference", "sd", "like")),
        "planning_problems": problems,
        "loads": list(zip_longest(power.loads, team))[: None if team else MOST_LOADS],
        "pilot": pilot,
        "pilots": pilots_for(study, me(request)),
        "advice": power.advice if pilot or difference or study.blind_settings.margin else None,
    }


def _readiness(request: HttpRequest, study: Study, surveyed: Survey) -> dict[str, object]:
    """A helping judge is the last thing to wait for, since a change to the draft can void what it cost."""
    assist, basis = study.blind_settings.judge_assist, surveyed.judge_basis
    if surveyed.blockers or not assist:
        return {"blockers": surveyed.blockers}
    judging = helping(study, basis)
    usable = [judge for judge in Judge.objects.usable_by(me(request)) if is_named(judge, assist.judge)]
    return {
        "blockers": judge_blockers(study, basis, on_page=True),
        "judge_warnings": judge_warnings(study, basis),
        "judging": judging,
        "judge": usable[0] if usable and fits(usable[0], study) else None,
        "form": SpendingForm(),
    }


@coordinating
@step
def follow_advice(request: HttpRequest, study: Study) -> HttpResponse:
    """It takes the settings that the page showed, and so changes nothing that the person has not seen."""
    try:
        advised = AdvisedSettings.model_validate_json(request.POST.get("settings", ""))
    except ValidationError:
        raise Refused("That is no plan that was advised. Load the Launch page again.") from None
    follow(study, advised)
    messages.success(request, "The draft now has the advised plan.")
    asked = {name: value for name in ("difference", "sd", "like") if (value := request.POST.get(name))}
    return redirect(f"{reverse('study-setup', args=[study.slug])}?{urlencode(asked)}")


@drafting
def setup(request: HttpRequest, study: Study) -> HttpResponse:
    if waiting := under_way(request, study):
        return waiting
    surveyed = survey_for(study, me(request))
    if surveyed is None:
        return waiting_page(request, study, computing(SurveyDraft(study=study)))
    blind = study.blind_settings
    left_out = [f"“{q.name}”" for q in study.rubric.asked if q.outcomes() and not q.adds_to_total]
    context = {
        "study": study,
        "draft": surveyed,
        "settings": settings_of(study),
        "blind_settings": blind,
        "primary": study.rubric.outcomes[blind.primary],
        "outside_the_total": listed(left_out, 6) if left_out and blind.primary == TOTAL else "",
        **_readiness(request, study, surveyed),
        "newer_rubric": newer_version_note(study.rubric_version, me(request)),
        "systems": surveyed.systems,
        "worded": any(words != 0 for _, _, words in surveyed.systems),
        "domains": Counter(filter(None, study.suite.cases.values_list("domain", flat=True))).most_common(12),
        "page": paged(request, study.suite.cases.all(), 10),
        **(_planning(request, study, surveyed) if surveyed.loads else {}),
        "replaceable": not why_files_stay(study),
        "hidden": hidden_columns(study, runs_of(study)),
        "exposed": has_seen_all(me(request), runs_of(study)),
    }
    return render(request, "setup/draft.html", context)


@coordinating
@require_safe
def try_out(request: HttpRequest, study: Study) -> HttpResponse:
    if not study.is_draft:
        return redirect(study)
    try:
        shown = preview(study, me(request), request.GET.get("case", "").strip(), html=True)
    except Refused as refusal:
        context = {"study": study, "problems": refusal.on_page, "withheld": refusal.code == EXPOSURE}
        return render(request, "setup/no_preview.html", context, status=409)
    context = {"study": study, "goal": study, "preview": shown, "rubric": shown.rubric, "needs": shown.needs}
    return render(request, "setup/try_out.html", context | {"start": shown.work.as_json()})


def _settings_form(request: HttpRequest, study: Study) -> SettingsForm:
    version = study.rubric_version
    return SettingsForm(
        request.POST,
        request.FILES,
        settings=settings_of(study),
        rubric=version,
        judges=[judge.name for judge in newest_judges(me(request)) if fits(judge, study)],
        rubrics=rubrics_in_place_of(version, me(request)),
        routable=routable_columns(study.suite, list(runs_of(study))),
        systems=sorted(system_names(runs_of(study)).values()),
        columns=[
            c
            for c in available_columns(study.suite, runs_of(study))
            if not is_among(c, study.rubric.reads_case)
        ],
    )


def _save(request: HttpRequest, study: Study) -> str:
    """The form is read under the study's lock, so that no other save comes between."""
    with media.intake(), changing_settings(study):
        form = _settings_form(request, study)
        settings, rubric = form.chosen(), rubric_in_form(me(request), form.cleaned_data["rubric"])
        sentences = ["The settings are saved."]
        if others := [f"“{form[name].label}”" for name in form.merge.taken_in]:
            sentences.append(f"Someone else changed {listed(others)} meanwhile, and that is kept.")
        if rubric != study.rubric_version:
            sentences.append(reset_sentence(settings, rubric))
            settings = fitted(settings, rubric)
        change_draft(study, settings, rubric)
        # A large draft's survey does this.
        if not is_large_draft(study):
            check_cleaning(study, me(request))
    return " ".join(sentences)


@coordinating
def change_settings(request: HttpRequest, study: Study) -> HttpResponse:
    problems: tuple[str, ...] = ()
    if request.method == "POST":
        try:
            messages.success(request, _save(request, study))
            return redirect("study-setup", study.slug)
        except Refused as refusal:
            problems = refusal.on_page
            study.refresh_from_db()
    if not study.is_draft:
        if problems:
            messages.error(request, "Nothing was changed: the study is no longer a draft.")
        return redirect(study)
    context = {"study": study, "form": _settings_form(request, study)}
    context["has_turns"] = may_have_turns(study, me(request))
    context["media_types"] = {*types_in_outputs(study), *settings_of(study).cleaning.levelling}
    return form_page(request, "setup/settings.html", context, problems)


@coordinating
@step
def labelled(request: HttpRequest, study: Study) -> HttpResponse:
    """The tells with their examples, and outputs before and after cleaning."""
    if not study.is_draft:
        raise Conflict("Labelled examples are shown only before launch.")
    draft = Draft(study)
    expose(me(request), draft.runs, "looked at labelled examples")
    outputs = [
        (case_id, slot, candidate)
        for case_id, candidates in draft.material.cases.items()
        for slot, candidate in candidates.items()
    ]
    levelled = {f"[{type}]" for type in draft.settings.cleaning.levelling}
    changed = [output for output in outputs if output[2].changed or output[2].text in levelled]
    examples = [
        (
            case_id,
            slot,
            as_it_came(candidate, for_draft(study, "original", candidate.output)),
            *as_shown(candidate, for_draft(study, "labelled", candidate.output)),
        )
        for case_id, slot, candidate in (changed or outputs)[:PREVIEWED]
    ]
    needs = needs_of(
        (content for example in examples for content in example[2:4]),
        (pane for *_, panes in examples for pane in panes),
    )
    context = {"study": study, "draft": draft, "examples": examples, "changed": len(changed), "needs": needs}
    return render(request, "setup/labelled.html", context)


@coordinating
@step
def launch(request: HttpRequest, study: Study) -> HttpResponse:
    return take_and_go(request, Launch(study=study, on_page=True), study.get_absolute_url())
