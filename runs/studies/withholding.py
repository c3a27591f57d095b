"""What a draft may say to someone who has not seen its outputs' labels, and so may rate them.

Any answer that depends on a labelled text is an oracle. A rule that empties one known text gives its system
away through a warning, a count or a refusal; and a study of one run fewer does, by the texts that it lacks.
"""

from collections.abc import Callable
from functools import cached_property

from pydantic_core import to_jsonable_python

from evaluations.core.canonical import content_hash
from evaluations.core.content.cleaning import Cleaning
from evaluations.core.errors import Blocker, Conflict
from evaluations.models import BLIND, Person, Study
from evaluations.protocol.log import lock_in_order
from evaluations.transactions import writing

from ..exposure import blind_to, has_seen_all
from ..models import Output
from ..same_texts import runs_of, shown_how, studies_using
from .asides import has_conversations
from .drafts import settings_of
from .material import Material, gather, withdrawn_before
from .pane_checks import pane_blockers
from .review import Draft
from .tells import BlindTell, LabelledTell, committed_tells, launched_tells

EXPOSURE = "exposure"
WAY_OUT = (
    "preview the labelled examples first. That is logged, and you would then need a written reason to rate."
)
DIFFERS = (
    "A blind study holds these texts, and this draft differs from it in its runs, design, pairs, shown columns, "
    "cases, sample, routing, series, cleaning or rule for missing outputs. Checking or launching it could show "
    f"you which system wrote what. Keep those alike, or {WAY_OUT}"
)
EMPTIES = (
    "A cleaning rule leaves nothing of some output, and saying whose would show you which system wrote it. "
    f"Narrow the rule, or {WAY_OUT}"
)
UNSAID = f"Some outputs are missing or cannot be compared. To see whose, {WAY_OUT}"
NAMING_NOBODY = ("run", "no_cases", "raters", "size", "criteria", "check_columns", "judge_assist")
"""The kinds of blocker whose messages are safe."""


class Withheld(Draft):
    """It says nothing of its outputs, and cannot be launched."""

    def __init__(self, study: Study, reason: str) -> None:
        super().__init__(study)
        self.reason = reason

    @cached_property
    def material(self) -> Material:
        raise Conflict(self.reason, code=EXPOSURE)

    def counts(self) -> dict[str, int]:
        """Of all that it holds. Beside a run of chosen cases, those with an output would say which another run lacks."""
        cases, outputs = self.study.suite.cases, Output.objects.filter(run__in=self.runs)
        return {"cases": cases.count(), "systems": len(self.systems), "outputs": outputs.count()}

    def blind_tells(self) -> list[BlindTell]:
        raise Conflict(self.reason, code=EXPOSURE)

    def blockers(self) -> list[Blocker]:
        return [Blocker(EXPOSURE, self.reason)]

    def warnings(self) -> list[str]:
        return []


class Twin(Draft):
    """It shows raters just what a blind study does. So it can be launched, and says no more than that study."""

    def __init__(self, study: Study, original: Study) -> None:
        super().__init__(study)
        self.original = original

    def blind_tells(self) -> list[BlindTell]:
        return launched_tells(self.original)

    def blockers(self) -> list[Blocker]:
        blockers = super().blockers()
        safe = [blocker for blocker in blockers if blocker.kind in NAMING_NOBODY]
        return safe if safe == blockers else [*safe, Blocker(EXPOSURE, UNSAID)]

    def _pane_blockers(self) -> list[Blocker]:
        """On two cases, a column that picks out a system would say which of their outputs share one."""
        return pane_blockers(self.material, self.blind_settings, self.on_page, by_system=False)

    def _content_warnings(self) -> list[str]:
        """Without a withdrawn case, a count would say whether its lone text came with a system prompt."""
        return []

    def _gap_warnings(self) -> list[str]:
        return [
            f'"{self.original}" holds the same outputs and is still blind, so nothing is said here of any one system.'
        ]


def draft_for(study: Study, person: Person) -> Draft:
    """The only way that a request or a command reads a draft's outputs, short of an exposure."""
    if guarded := guarded_draft(study, person):
        return guarded
    draft = Draft(study)
    return emptied_draft(draft, person, lambda: draft.material.emptied) or draft


def emptied_draft(draft: Draft, person: Person, emptied: Callable[[], bool]) -> Withheld | None:
    """Where a rule empties an output whose label this person has not seen. `emptied` may read every text."""
    could = draft.settings.cleaning != Cleaning() and not has_seen_all(person, draft.runs)
    return Withheld(draft.study, EMPTIES) if could and emptied() else None


def guarded_draft(study: Study, person: Person) -> Withheld | Twin | None:
    """Where a blind study holds some of its texts, whose labels this person has not seen. It reads no text."""
    holders = blind_to(person, runs_of(study))
    if not holders:
        return None
    # Settings that were saved meanwhile would otherwise be applied to the texts without having been compared.
    with writing():
        lock_in_order([study])
        study.refresh_from_db()
        theirs, shown = Study.objects.visible_to(person), shown_to_raters(study)
        same = (other for other in holders if other in theirs and shown_to_raters(other) == shown)
        if any(list(runs_of(other)) != list(runs_of(study)) for other in holders):
            same = (other for other in same if _takes_no_other_case(study, other))
        original = next((other for other in same if _in_series_alike(study, other)), None)
        return Twin(study, original) if original else Withheld(study, DIFFERS)


def reading_of(study: Study) -> str:
    """A hash of all that decides which texts its judge reads. A retry or an acceptance adds to a run's."""
    generated = Output.objects.filter(run__in=runs_of(study).exclude(batch=None))
    accepted = list(generated.filter(accepted=True).order_by("pk").values_list("pk", flat=True))
    runs = [run.pk for run in runs_of(study)]
    return content_hash([runs, generated.count(), accepted, to_jsonable_python(shown_how(study))])


def _takes_no_other_case(draft: Study, original: Study) -> bool:
    """A study of other runs may rate just that case. Its length would then be that of the texts which both have."""
    if draft.blind_settings.judge_assist:
        return False  # The judge's estimate takes in the cases that people do not rate.
    own, theirs = set(withdrawn_before(draft)), set(withdrawn_before(original))
    return own == theirs if draft.blind_settings.sample else own >= theirs


def _in_series_alike(draft: Study, other: Study) -> bool:
    """What is told of a shared baseline would say which system's texts stand in some series."""
    own, theirs = ((study.series, settings_of(study).baseline) for study in (draft, other))
    return not draft.series or own == theirs


def shown_to_raters(study: Study) -> tuple[object, ...]:
    return list(runs_of(study)), shown_how(study)


def tells_to_launch_with(draft: Draft) -> list[LabelledTell]:
    """A search with fewer cases or another seed would differ from a blind study's by those cases' labels."""
    study = draft.study
    for other in studies_using(draft.runs).filter(state__in=BLIND):
        if shown_to_raters(other) == shown_to_raters(study):
            return committed_tells(other)
    return draft.tells


def check_cleaning(study: Study, person: Person) -> None:
    """A pattern that takes too long shows only on the outputs. Whether it does is an answer like any other."""
    if settings_of(study).cleaning.remove and not guarded_draft(study, person):
        gather(study, settings_of(study), list(runs_of(study)))


def may_have_turns(study: Study, person: Person) -> bool:
    """For its forms. Beside a run of one's own, they would say whether another run came with reasoning."""
    return isinstance(guarded_draft(study, person), Withheld) or has_conversations(study)


def study_tells(study: Study, person: Person) -> list[BlindTell]:
    return launched_tells(study) if study.has_units else draft_for(study, person).blind_tells()
