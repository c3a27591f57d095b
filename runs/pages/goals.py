"""What a new study is to find out, and the live view of what its raters would then see."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_safe

from evaluations.core.content.needs import needs_of
from evaluations.core.content.panes import Panes
from evaluations.core.content.parts import Pane, content_of, plain_text
from evaluations.core.errors import Refused
from evaluations.core.protocol.settings import DesignName, designs_for
from evaluations.core.rubrics.example import contents_of
from evaluations.core.rubrics.fields import whole_number
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.subject import Subject
from evaluations.gallery import USUAL_SAMPLE, Sample, gallery_entry
from evaluations.models import Person, RubricVersion
from evaluations.pages.access import me
from evaluations.rating.screens import shown
from evaluations.rubrics import default_version, question_rubric, visible_rubrics

USUAL_QUESTION = "Which answer is better?"
FRAMED_HERE = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


@dataclass(frozen=True)
class Goal:
    rubric: Rubric
    design: DesignName
    number: int | None = None
    """Of a stored rubric."""
    gallery: str = ""
    sample: Sample = USUAL_SAMPLE

    @property
    def side_by_side(self) -> bool:
        return self.design == "side_by_side"


def rubric_in_form(person: Person, number: str) -> RubricVersion:
    if not number:
        return default_version()
    version = (
        visible_rubrics(person).filter(pk=number).first() if number.isdecimal() and len(number) < 18 else None
    )
    if version is None:
        raise Refused("That rubric is gone. Choose another.")
    return version


def steps_in(fields: Mapping[str, str]) -> int:
    return whole_number(fields.get("steps", "")) or 3


def goal_in(fields: Mapping[str, str], person: Person) -> Goal:
    """The field `design` holds "pairwise" for a question, "rubric" for a stored one, or a name from the gallery."""

    def design(rubric: Rubric) -> DesignName:
        return "side_by_side" if fields.get("side_by_side") else designs_for(rubric)[0]

    chosen = fields.get("design") or "rubric"
    if chosen == "pairwise":
        question = fields.get("question", "").strip() or USUAL_QUESTION
        return Goal(question_rubric(question, "question", "The question", steps_in(fields)), "pairwise")
    if chosen == "rubric":
        version = rubric_in_form(person, fields.get("rubric", ""))
        return Goal(version.rubric, design(version.rubric), version.pk)
    entry = gallery_entry(chosen)
    return Goal(entry.rubric, design(entry.rubric), gallery=entry.name, sample=entry.sample)


def _trial(goal: Goal) -> dict[str, object]:
    rubric, sample = goal.rubric, goal.sample
    most = {"rubric": 1, "pairwise": 2}.get(goal.design, len(sample.outputs))
    outputs = sample.outputs[: 2 if rubric.unfit_outputs(most) else most]
    prompt, contents = content_of(sample.prompt), list(map(sample.content, outputs))
    texts = tuple(map(plain_text, contents))
    rubric = rubric.about(Subject(texts, dict.fromkeys(rubric.reads_case, sample.criteria)))
    panes = Panes([Pane("source", "Source", content_of(sample.source))] if sample.source else ())
    screen = shown(prompt, contents, rubric, panes, html=True)
    needs = needs_of([prompt, *contents, *contents_of(rubric.examples)], panes.of_case)
    return {"rubric": rubric, "goal": goal, "needs": needs, "start": screen.as_json()}


@login_required
@require_safe
@xframe_options_sameorigin
def trial(request: HttpRequest) -> HttpResponse:
    """A page of its own, in a frame, so that it has the rating page's layout, scripts and keys."""
    try:
        response = render(request, "rating/trial.html", _trial(goal_in(request.GET.dict(), me(request))))
    except Refused as refusal:
        context = {"title": "This cannot be shown", "lines": refusal.on_page}
        response = render(request, "rating/message.html", context, status=400)
    response.headers["Content-Security-Policy"] = FRAMED_HERE
    return response
