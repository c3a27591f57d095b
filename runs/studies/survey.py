"""What a draft's page says of its outputs. Finding that takes every text, so a large draft's is stored."""

from dataclasses import dataclass, replace
from statistics import fmean

from django.conf import settings
from django.db.models import Count, Max, Q
from pydantic import TypeAdapter

from evaluations.core import stages
from evaluations.core.canonical import content_hash
from evaluations.core.content.words import count_words
from evaluations.core.errors import Blocker, Refused
from evaluations.models import Person, Study

from ..models import Output, Setup
from ..same_texts import runs_of
from .assistance import basis_of
from .drafts import settings_of
from .loads import Load, loads_of
from .review import Draft
from .tells import BlindTell
from .withholding import Twin, Withheld, emptied_draft, guarded_draft

USUAL_RATINGS = 3
LEVELLED_AT_ONCE = 30
"""A page waits for so many files."""


@dataclass(frozen=True)
class Survey:
    blockers: list[Blocker]
    warnings: list[str]
    tells: list[BlindTell] | None
    """None where they are withheld, or could not be searched for."""
    systems: list[tuple[str, int | None, float | None]]
    """Each with its number of outputs and their mean number of words."""
    cases: int
    loads: list[Load]
    emptied: bool = False
    """A cleaning rule leaves nothing of some output."""
    judged: int = 0
    """How many cases a helping judge is to score."""
    judge_basis: str = ""


def is_large_draft(study: Study) -> bool:
    """With few ratings for each, the texts are the work."""
    outputs = Output.objects.filter(run__in=runs_of(study)).count()
    if outputs > LEVELLED_AT_ONCE and settings_of(study).cleaning.levelling:
        return True
    return bool(outputs * max(USUAL_RATINGS, study.ratings_per_output) > settings.LARGE_STUDY)


def survey_for(study: Study, person: Person) -> Survey | None:
    """None until a worker has stored a large draft's."""
    large = is_large_draft(study)
    if guarded := guarded_draft(study, person):
        return _guarded(guarded, large)
    # One reading of its settings and runs serves both, since they may be changed meanwhile.
    draft = Draft(study, on_page=True)
    whole = stored_survey(draft) if large else _survey(draft)
    withheld = emptied_draft(draft, person, lambda: bool(whole and whole.emptied))
    return _guarded(withheld, large) if withheld else whole


def _unread(draft: Draft, blockers: list[Blocker]) -> Survey:
    """It has no figure of any system."""
    return Survey(blockers, [], None, [(name, None, None) for name in draft.systems], 0, [])


def _guarded(draft: Twin | Withheld, large: bool) -> Survey:
    if isinstance(draft, Withheld):
        return _unread(draft, draft.blockers())
    # Finding a large draft's blockers takes every text, so its launch is left to tell them.
    blockers = [] if large else draft.blockers()
    survey = replace(_unread(draft, blockers), warnings=draft.warnings(), tells=draft.blind_tells())
    if blockers or (large and not draft.blind_settings.judge_assist):
        return survey
    return _sized(survey, draft)


def _sized(survey: Survey, draft: Draft) -> Survey:
    judged = len(draft.usable) if draft.blind_settings.judge_assist else 0
    return replace(
        survey, cases=len(draft.slots), loads=loads_of(draft), judged=judged, judge_basis=basis_of(draft)
    )


def _survey(draft: Draft) -> Survey:
    try:
        words = {system: list[int]() for system in draft.material.systems}
    except Refused as refusal:
        return _unread(draft, [Blocker("cleaning", str(refusal))])
    blockers = draft.blockers()
    for outputs in draft.material.cases.values():
        for slot, output in outputs.items():
            words[slot.system].append(0 if output.is_media else count_words(output.text))
    systems = [(system, len(counts), fmean(counts) if counts else None) for system, counts in words.items()]
    tells = draft.blind_tells()
    stages.stage(stages.PLANNING)
    survey = Survey(
        blockers, draft.warnings(), tells, [*systems], len(draft.slots), [], draft.material.emptied
    )
    return survey if blockers else _sized(survey, draft)


def basis(draft: Draft) -> str:
    """A hash of all that a survey depends on. While outputs are on their way, it says only that."""
    study, busy = draft.study, [run.busy for run in draft.runs]
    counts = {} if any(busy) else _output_counts(study)
    chosen = draft.settings.model_dump(mode="json")
    others = [draft.told_as_unblinded, draft.partly_blind, draft.cleaned_otherwise]
    return content_hash(
        [chosen, [run.pk for run in draft.runs], study.rubric_version.content_hash, busy, counts, others]
    )


def _output_counts(study: Study) -> dict[str, int | None]:
    outputs = Output.objects.filter(run__in=runs_of(study).exclude(batch=None))
    return outputs.aggregate(
        last=Max("pk"), usable=Count("pk", filter=Q(problem="")), let_in=Count("pk", filter=Q(accepted=True))
    )


def stored_survey(draft: Draft) -> Survey | None:
    stored = Setup.objects.values_list("survey", flat=True).get(study=draft.study)
    if not stored or stored["basis"] != basis(draft):
        return None
    return TypeAdapter(Survey).validate_python(stored["found"])


def store_survey(study: Study) -> None:
    draft = Draft(study, on_page=True)
    stored = {"basis": basis(draft), "found": TypeAdapter(Survey).dump_python(_survey(draft), mode="json")}
    Setup.objects.filter(study=study).update(survey=stored)
