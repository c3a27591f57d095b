"""Before launch: what a study asks of each rater, in items and in minutes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from django.db.models import Q, QuerySet

from evaluations.core.canonical import Keyed
from evaluations.core.content.parts import length
from evaluations.core.content.stored import StoredPane, files_in, loaded_panes
from evaluations.core.content.words import count_words
from evaluations.core.protocol.plan import deal
from evaluations.core.protocol.units import PlannedUnit
from evaluations.core.wording import listed
from evaluations.models import MediaFile, Study

from ..models import Run
from ..same_texts import runs_of
from .review import Draft

ASSUMED_LOOK_SECONDS = 5
ACTIVITIES = {"image": "looking", "audio": "listening"}


@dataclass(frozen=True)
class Load:
    rater: str
    cases: int
    items: int
    minutes: float
    """Of reading, looking and listening, without the time to answer."""


def _files(study: Study) -> QuerySet[MediaFile]:
    of_runs = Run.media.through.objects.filter(run__in=runs_of(study)).values("mediafile")
    return MediaFile.objects.filter(Q(pk__in=of_runs) | Q(pk__in=study.suite.media.all()))


def activity_in(study: Study) -> str:
    types = set(_files(study).values_list("type", flat=True).distinct())
    return listed(["reading", *(activity for type, activity in ACTIVITIES.items() if type in types)])


def _media_minutes(draft: Draft, units: Mapping[str, Sequence[PlannedUnit]]) -> dict[str, float]:
    """For each case. Its own images and clips count once, and its outputs' by their mean."""
    files = _files(draft.study).values_list("hash", "facts")
    seconds = {file: facts.get("seconds", ASSUMED_LOOK_SECONDS) for file, facts in files}
    minutes = {}

    def taken(parts: object) -> float:
        return float(sum(seconds.get(file, ASSUMED_LOOK_SECONDS) for file in files_in(parts)))

    for case_id, parts in draft.study.suite.cases.values_list("case_id", "parts") if seconds else ():
        if case_id in units:
            each = fmean(
                taken((output.parts, output.panes)) for output in draft.material.cases[case_id].values()
            )
            minutes[case_id] = (taken(parts) + each * sum(len(unit.slots) for unit in units[case_id])) / 60
    return minutes


def _words_in_panes(draft: Draft, case_id: str, outputs_shown: int) -> int:
    """A case's own are read once, however many of its units a rater gets."""

    def words(panes: list[StoredPane] | None) -> int:
        return sum(length(pane.parts) for pane in loaded_panes(panes))

    own = fmean(words(output.panes) for output in draft.material.cases[case_id].values())
    return words(draft.material.cells.case_panes(case_id)) + round(own * outputs_shown)


def loads_of(draft: Draft) -> list[Load]:
    """The seed alone decides who rates which cases, so a stand-in for the secret gives the real loads."""
    from evaluations.core.stats.planning import reading_minutes

    units, settings = draft.design.cut(draft.slots, Keyed(b"")), draft.study.blind_settings
    words = {}
    for case_id, prompt in draft.study.suite.cases.values_list("case_id", "prompt"):
        if case_id in units:
            # By the case's mean. Each unit's own lengths would say whose texts the stand-in has paired.
            texts = (
                draft.material.cases[case_id][slot].text for slot in draft.design.usable(draft.slots[case_id])
            )
            outputs = round(fmean(map(count_words, texts)) * sum(len(unit.slots) for unit in units[case_id]))
            words[case_id] = count_words(prompt) * len(units[case_id]) + outputs
            if settings.show:
                words[case_id] += _words_in_panes(draft, case_id, sum(len(u.slots) for u in units[case_id]))
    dealt = deal(
        units,
        seed=settings.seed,
        seats=settings.raters,
        ratings=settings.ratings_per_output,
        overlap=draft.overlap,
        routing=draft.routing,
    )
    loads, media = [], _media_minutes(draft, units)
    for rater, cases in dealt.items():
        items = sum(len(units[case_id]) for case_id in cases)
        items += len(settings.attention_checks) if cases else 0
        minutes = reading_minutes(sum(words[c] for c in cases)) + sum(media.get(c, 0) for c in cases)
        loads.append(Load(rater, len(cases), items, minutes))
    return loads
