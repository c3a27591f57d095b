"""The page on which a draft's calibration items or attention checks are written."""

from functools import partial
from typing import NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from evaluations.core.canonical import content_hash
from evaluations.core.errors import Conflict, Refused, refuse_if
from evaluations.core.protocol.settings import MAX_REFERENCE_ITEMS, Calibration
from evaluations.core.rubrics.example import Example
from evaluations.models import Study
from evaluations.pages.access import drafting, form_page, me
from evaluations.pages.rubrics.example_form import ExampleForm
from evaluations.pages.sending import send

from ..studies.drafts import change_draft, changing_settings, settings_of
from ..studies.settings import StudySettings
from ..studies.withholding import may_have_turns
from .item_files import file_fields, missing_files, own_file, with_files


class Purpose(NamedTuple):
    setting: str
    noun: str
    explanation: str


CALIBRATION = Purpose(
    "calibration",
    "calibration item",
    "Raters practise on these before they begin, and see the right answers after each. "
    "Use texts that are not among the study's outputs.",
)
ATTENTION_CHECKS = Purpose(
    "attention_checks",
    "attention check",
    "These are mixed in among the real items, and count in no figure. "
    "Write texts whose answers are plain to anyone who reads them.",
)


def _items(settings: StudySettings, purpose: Purpose) -> list[Example]:
    if purpose is CALIBRATION:
        return list(settings.calibration.items) if settings.calibration else []
    return list(settings.attention_checks)


def _id(item: Example) -> str:
    """By its content, so that a page opened before a colleague's change cannot replace another item."""
    return content_hash(item.as_json())[:16]


def _replace(study: Study, purpose: Purpose, old: str, new: Example | None) -> None:
    """Without `old`, the new item is added."""
    with changing_settings(study):
        settings = settings_of(study)
        items = _items(settings, purpose)
        ids = [_id(item) for item in items]
        if old and old not in ids:
            if new is None or new in items:
                return
            raise Conflict(
                f"That {purpose.noun} was changed or removed meanwhile. You can add yours as a new one."
            )
        position = ids.index(old) if old else len(items)
        items[position : position + 1] = [new] if new and (old or new not in items) else []
        if len(items) > MAX_REFERENCE_ITEMS:
            raise Refused(f"A study has at most {MAX_REFERENCE_ITEMS} {purpose.noun}s. Remove one first.")
        value: object = tuple(items)
        if purpose is CALIBRATION:
            kept = dict(settings.calibration or ())
            value = Calibration.model_validate(kept | {"items": items}) if items else None
        change_draft(study, settings.model_copy(update={purpose.setting: value}), study.rubric_version)


@drafting
def edit(request: HttpRequest, study: Study, purpose: Purpose) -> HttpResponseBase:
    if "file" in request.GET:
        return send(request, own_file(study, request.GET["file"]))
    chosen, form = request.GET.get("item", ""), None
    problems: tuple[str, ...] = ()
    if request.method == "POST":
        fields, unusable = with_files(request, study)
        form = ExampleForm.from_post(fields, study.rubric)
        try:
            refuse_if(unusable)
            if "remove" in request.POST:
                _replace(study, purpose, chosen, None)
                messages.success(
                    request, f"The {purpose.noun} is removed. To have it back, add it again below."
                )
            elif not form.reshape(request.POST.get("action", "")):
                refuse_if([*missing_files(form, study), *form.problems()])
                _replace(study, purpose, chosen, Example.model_validate(form.document()))
                messages.success(request, f"The {purpose.noun} is saved.")
                return redirect(request.path)
        except Refused as refusal:
            problems = refusal.problems
    items = [(_id(item), item) for item in _items(settings_of(study), purpose)]
    opened = dict(items).get(chosen)
    blank = ExampleForm.blank(study.rubric, side_by_side=study.side_by_side)
    example = form or (ExampleForm.of(opened, study.rubric) if opened else blank)
    example.shown = study.blind_settings.show or ()
    context = {
        "study": study,
        "purpose": purpose,
        "items": items,
        "chosen": chosen if opened else "",
        **file_fields(example, study, request.path),
        "unexplained": purpose is ATTENTION_CHECKS,
        "takes_turns": may_have_turns(study, me(request)),
    }
    return form_page(request, "setup/reference_items.html", context, problems)


calibration = partial(edit, purpose=CALIBRATION)
attention_checks = partial(edit, purpose=ATTENTION_CHECKS)
