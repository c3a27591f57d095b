"""Judging a draft, so that the judge can help its raters. A draft has no units, so each job holds its own requests."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict

from evaluations.core.canonical import Keyed, content_hash
from evaluations.core.errors import Conflict, Refused, overridden
from evaluations.core.protocol.designs import Pairwise
from evaluations.models import Study, StudyCase

from ..models import Judge
from ..studies.assistance import basis_of, is_named
from ..studies.review import Draft
from ..studies.withholding import draft_for
from .askings import Asking, askings_of
from .prompt import Task


class StoredAsking(TypedDict):
    task: dict[str, Any]
    step: str
    swapped: bool
    place: int | None
    outputs: list[tuple[str, int]]


class DraftUnit(TypedDict):
    case_id: str
    askings: list[StoredAsking]


class DraftWork(NamedTuple):
    basis: str
    units: list[DraftUnit]


def work_on(study: Study, judge: Judge) -> DraftWork:
    """Only a judge's author can use it, so the draft is read as it is to them."""
    if not (assist := study.blind_settings.judge_assist):
        raise Conflict(f'Study "{study}" is in the state {study.state}. Judge one that is launched.')
    if not is_named(judge, assist.judge):
        raise Refused(
            f'"{study}" is to have the help of "{assist.judge}". Use that judge, or change the settings.'
        )
    draft = draft_for(study, judge.author)
    overridden(draft.blockers())
    return DraftWork(basis_of(draft), list(_units(draft, judge)))


def _units(draft: Draft, judge: Judge) -> Iterator[DraftUnit]:
    material, rubric = draft.material, judge.rubric_version.rubric
    # Which pairs people get is the secret's choice, and there is no secret yet.
    design = Pairwise() if isinstance(draft.blind_settings.pairs, int) else draft.design
    units, votes = design.cut(draft.usable, Keyed(b"")), draft.study.primary.comparative
    for case in draft.study.suite.cases.iterator(500):
        for unit in units.get(case.case_id, ()):
            outputs, panes = material.cases[case.case_id], material.cells.case_panes(case.case_id)
            shown = StudyCase(prompt=case.prompt, messages=case.messages, parts=case.parts, panes=panes)
            # The stand-in for the secret is no secret, so no order may follow from it.
            slots = sorted(
                unit.slots, key=lambda slot: content_hash([outputs[slot].shown_hash, outputs[slot].panes])
            )
            cells = case.extra if rubric.reads_case else {}
            askings = askings_of(
                shown, [outputs[slot] for slot in slots], rubric, draft.blind_settings.instructions, cells
            )
            needed = [
                StoredAsking(
                    task=asking.task.as_json(),
                    step=asking.step,
                    swapped=asking.swapped,
                    place=asking.place,
                    outputs=[slots[place] for place in asking.shown],
                )
                for asking in askings
                # Only the primary outcome is helped, so nothing is spent on the other kind of question.
                if (len(asking.shown) > 1) == votes
            ]
            yield DraftUnit(case_id=case.case_id, askings=needed)


def askings_in(unit: DraftUnit) -> Iterator[tuple[Asking, dict[str, object]]]:
    """Each with what its score is about."""
    for each in unit["askings"]:
        about = {"case_id": unit["case_id"], "outputs": each["outputs"]}
        yield Asking(Task(**each["task"]), each["step"], each["swapped"], each["place"]), {"about": about}
