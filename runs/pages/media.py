"""A draft's images and sound, for whoever may see its preview or its labelled examples."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from evaluations.core.content.panes import Panes
from evaluations.core.content.parts import Content, Pane
from evaluations.core.content.stored import loaded, loaded_panes
from evaluations.core.errors import Refused
from evaluations.core.rubrics.fields import whole_number
from evaluations.models import Person, State, Study
from evaluations.pages.media import viewer
from evaluations.pages.sending import send
from evaluations.rating.addresses import Addresses

from ..exposure import has_seen_all
from ..models import Output
from ..same_texts import runs_of
from ..studies.drafts import settings_of
from ..studies.material import Candidate, gather
from ..studies.preview import for_draft, preview


def as_it_came(candidate: Candidate, at: Addresses) -> Content:
    return at.of_output(loaded(*Output.objects.values_list("text", "parts").get(pk=candidate.output)))


def as_shown(candidate: Candidate, at: Addresses) -> tuple[Content, Sequence[Pane]]:
    panes = Panes((), [loaded_panes(candidate.panes)])
    return at.of_output(loaded(candidate.text, candidate.parts)), at.of_panes(panes).of_output(0)


def _preview(study: Study, person: Person, key: str) -> Addresses:
    number, _, draw = key.partition("-")
    case = get_object_or_404(study.suite.cases, pk=whole_number(number))
    return preview(study, person, case.case_id, html=False, draw=draw).at


def _labelled(
    lay_out: Callable[[Candidate, Addresses], object], study: Study, person: Person, key: str
) -> Addresses:
    runs, at = list(runs_of(study)), for_draft(study, "labelled", key)
    if not has_seen_all(person, runs):
        raise Http404
    output = get_object_or_404(Output.objects.select_related("case"), pk=whole_number(key), run__in=runs)
    case_id = output.case.case_id
    for candidate in gather(study, settings_of(study), runs, [case_id]).cases.get(case_id, {}).values():
        if candidate.output == output.pk:
            lay_out(candidate, at)
    return at


SCREENS: Mapping[str, Callable[[Study, Person, str], Addresses]] = {
    "preview": _preview,
    "original": partial(_labelled, as_it_came),
    "labelled": partial(_labelled, as_shown),
}


@require_safe
def drafts_media(request: HttpRequest, slug: str, screen: str, number: int) -> HttpResponseBase:
    person, (kind, _, key) = viewer(request), screen.partition("-")
    study = get_object_or_404(Study.objects.visible_to(person), slug=slug, state=State.DRAFT)
    if kind not in SCREENS:
        raise Http404
    try:
        at = SCREENS[kind](study, person, key)
    except Refused:
        raise Http404 from None
    # The launch will store the levelled copies of outputs. Until then each is made when it is asked for.
    part, rules = at.numbered(number), settings_of(study).cleaning.levelling
    rule = rules.get(part.type) if part and kind != "original" and number in at.in_outputs else None
    return send(request, part, (lambda data: rule.apply(data).data) if rule else None)
