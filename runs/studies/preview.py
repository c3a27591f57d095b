"""One of a draft's cases, as a rater would get it. Nothing is stored."""

import json
import secrets
from collections.abc import Container
from dataclasses import dataclass

from django.utils.crypto import salted_hmac

from evaluations.core.canonical import Keyed
from evaluations.core.content.needs import needs_of
from evaluations.core.content.panes import Panes
from evaluations.core.content.parts import content_of, plain_text
from evaluations.core.content.stored import loaded, loaded_panes
from evaluations.core.errors import Conflict, InvalidFields
from evaluations.core.limits import is_storable
from evaluations.core.reading.problems import quoted
from evaluations.core.rubrics.example import contents_of
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.subject import Subject
from evaluations.models import Person, Study
from evaluations.rating.addresses import Addresses
from evaluations.rating.screens import Progress, Work, shown
from evaluations.suites import unfit_cases

from ..exposure import has_seen_all
from ..same_texts import outputs_as_criteria
from .material import Material, cases_taken, gather
from .pane_checks import giveaways
from .review import Draft
from .withholding import EXPOSURE, WAY_OUT, Withheld, draft_for

LOOKED_THROUGH = 50
HELD = f"A blind study holds some of these texts. To see one of them here, {WAY_OUT}"
NAMED = f"A shown column would tell you which system wrote an output. Do not show it, or {WAY_OUT}"
ONLY_ONE = (
    "Drafts that differ by a system would show you, case by case, which outputs are its. So until you have seen "
    f"the labels, the preview is of one case that has all its outputs. For others, {WAY_OUT}"
)


@dataclass(frozen=True)
class Preview:
    case_id: str
    following: str
    """The id of the next case, where there is one that this person may see."""
    work: Work
    rubric: Rubric
    """Bound to the case."""
    needs: set[str]
    at: Addresses


def for_draft(study: Study, screen: str, key: str | int) -> Addresses:
    return Addresses("draft-media", study.slug, f"{screen}-{key}")


def preview(study: Study, person: Person, case_id: str = "", *, html: bool, draw: str = "") -> Preview:
    """Which of the case's outputs it has, and in what order, is left to chance. The same `draw` gives the same."""
    if not study.is_draft:
        raise Conflict(f'Study "{study.slug}" is {study.state}. Only a draft has a preview.')
    draft = draft_for(study, person)
    if type(draft) is not Draft:
        raise Conflict(draft.reason if isinstance(draft, Withheld) else HELD, code=EXPOSURE)
    exposed = has_seen_all(person, draft.runs)
    # Someone who is not exposed gets the file's first case, whatever the sample: each seed would give them another.
    ids = _from(draft, case_id, cases_taken(study, draft.settings)) if exposed else _from(draft, "")
    material = gather(study, draft.settings, draft.runs, ids)
    if not exposed and giveaways(material):
        raise Conflict(NAMED, code=EXPOSURE)
    barred = set() if exposed else {gap.case_id for gap in material.gaps}
    usable = [c for c in ids if c not in barred and draft.design.usable(list(material.cases.get(c, ())))]
    if not exposed and (not usable or case_id not in ("", usable[0])):
        raise Conflict(ONLY_ONE, code=EXPOSURE)
    if not usable or case_id not in ("", usable[0]):
        which = f"Case {quoted(case_id)} has" if case_id else f"The first {len(ids)} cases have"
        raise Conflict(f"{which} nothing to rate, for lack of outputs. Name another case.")
    return _shown(
        draft,
        material,
        usable[0],
        usable[1] if exposed and usable[1:] else "",
        html,
        draw or secrets.token_hex(8),
    )


def _from(draft: Draft, case_id: str, among: Container[str] | None = None) -> list[str]:
    """The ids of some cases in the file's order, from this one on."""
    cases = draft.study.suite.cases.exclude(case_id__in=draft.withdrawn)
    if case_id:
        if not (is_storable(case_id) and (first := cases.filter(case_id=case_id).first())):
            raise InvalidFields({"case": f"The draft has no case {quoted(case_id)}. Give the id of one."})
        if among is not None and case_id not in among:
            raise InvalidFields(
                {"case": f"Case {quoted(case_id)} is not in the draft's sample. Name one that is."}
            )
        cases = cases.filter(pk__gte=first.pk)
    ids = cases.values_list("case_id", flat=True)
    return [each for each in ids if among is None or each in among][:LOOKED_THROUGH]


def _shown(draft: Draft, material: Material, case_id: str, following: str, html: bool, draw: str) -> Preview:
    study, candidates = draft.study, material.cases[case_id]
    rubric, case = study.rubric, study.suite.cases.get(case_id=case_id)
    slots = {case_id: list(candidates)}
    if cause := (
        draft.crowded(slots)
        or outputs_as_criteria(rubric, study.suite, draft.runs)
        or unfit_cases(rubric, study.suite, slots)
    ):
        raise Conflict(cause)
    # Bound to the outputs. A draw that outlived them could be tried on known ones, and say which system it picks.
    held = [(*slot, each.output, each.shown_hash) for slot, each in candidates.items()]
    drawn = [study.pk, study.settings, draft.settings.baseline, case.pk, held, draw]
    chance = salted_hmac("preview", json.dumps(drawn), algorithm="sha256").digest()
    units = draft.design.cut(slots, Keyed(chance))[case_id]
    unit, at = units[int.from_bytes(chance) % len(units)], for_draft(study, "preview", f"{case.pk}-{draw}")
    chosen = [candidates[slot] for slot in unit.slots]
    prompt = loaded(case.prompt, case.parts, case.messages)
    outputs = [loaded(output.text, output.parts) for output in chosen]
    panes = Panes(loaded_panes(material.cells.case_panes(case_id)), [loaded_panes(o.panes) for o in chosen])
    rubric = rubric.about(Subject(tuple(map(plain_text, outputs)), rubric.columns_of(case.extra)))
    work = Work(
        **shown(prompt, outputs, rubric, panes, html=html, at=at).given(),
        assignment="preview",
        progress=Progress(done=0, total=1),
        position=1,
        revision=0,
        answers=None,
        comment="",
        flag="",
        seconds=None,
    )
    others = [content_of(draft.blind_settings.instructions), *contents_of(rubric.examples)]
    return Preview(case_id, following, work, rubric, needs_of([prompt, *outputs, *others], panes.every()), at)
