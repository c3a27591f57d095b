"""Unblinding: the one step that writes systems' names where `evaluations` can read them."""

from collections.abc import Sequence

from evaluations.analysis import binding, closing
from evaluations.analysis.disputes import Dispute
from evaluations.bulk import insert
from evaluations.core.content.words import count_words
from evaluations.core.errors import Blocker, overridden
from evaluations.core.protocol import events
from evaluations.core.protocol.chain import digest
from evaluations.core.stages import STORING, TEXTS, stage
from evaluations.core.wording import listed
from evaluations.models import READERS, Person, Reveal, State, Study
from evaluations.protocol.log import holding, move, record, written_reason
from evaluations.protocol.snapshots import snapshot

from ..exposure import expose
from ..models import Key, Original, Run
from ..same_texts import blind_twins, runs_of, studies_using
from .assistance import revealed_judge
from .drafts import settings_of
from .measures import measuring
from .shared_baseline import holding_its_baseline, is_another_round, shares_nothing_else
from .tells import told_at_unblinding

REVEALED = (
    "item",
    "system",
    "trial",
    "words",
    "measures",
    "is_baseline",
    "description",
    "deterministic",
    "paths",
)


def unblinding_blockers(study: Study, known: Sequence[Dispute] | None = None) -> list[Blocker]:
    return closing.unblinding_blockers(study, known) + _siblings(study)


def _siblings(study: Study) -> list[Blocker]:
    # Of two closed studies one must go first. If the other is then changed, its results say so.
    rated = studies_using(runs_of(study)).filter(state=State.RATING, seats__done__gt=0).exclude(pk=study.pk)
    if slugs := [f'"{other}"' for other in rated.distinct() if not is_another_round(other, study)]:
        message = (
            f"Another study of the same outputs is still being rated: {listed(slugs)}. "
            "Close or abandon that one first."
        )
        return [Blocker("sibling", message, overridable=True)]
    return []


def unblind(study: Study, *, by: Person, override: str = "") -> None:
    override = written_reason(override)
    before = snapshot(study, State.CLOSED, to="be unblinded")
    blockers = closing.unblinding_blockers(study)
    overridden(blockers + _siblings(study), override)
    stage(TEXTS)
    reveals = reveals_of(study)
    judged = revealed_judge(study) if study.blind_settings.judge_assist else None
    stage(STORING)
    with holding(study, State.CLOSED, to="be unblinded", also=blind_twins(study)):
        if before.passed():
            blockers = closing.unblinding_blockers(study)
        passed_over = overridden(blockers + _siblings(study), override)
        insert(Reveal, REVEALED, reveals)
        if judged:
            judged.save()
        if study.stopped_at and study.blind_settings.guesses:
            record(study, events.GuessesBound(guesses_digest=digest(binding.guess_rows(study))), by=by)
        move(study, State.UNBLINDED)
        record(
            study,
            events.Unblinded(
                override=override if passed_over else "",
                overridden={blocker.kind: blocker.message for blocker in passed_over},
                adjudications_digest=digest(binding.adjudication_rows(study)),
                salt=closing.salt_at_close(study),
                tells={} if study.rated_elsewhere else told_at_unblinding(study),
            ),
            by=by,
        )
        for original in Original.objects.filter(study=study):
            record(study, events.OriginalRevealed(**original.summary), by=None)
        announce(study, by)


def announce(study: Study, by: Person) -> None:
    """Call once its labels are out, with its `blind_twins` locked."""
    for other in blind_twins(study):
        with holding(other, *State.values, to="log this"):
            if holds_baseline := study in holding_its_baseline(other):
                record(other, events.BaselineKnown(unblinded=True), by=None)
            if not (holds_baseline and shares_nothing_else(other, [study])):
                record(other, events.UnblindedElsewhere(), by=None)
    readers = study.members.filter(role__in=READERS, active=True).order_by("pk")
    # Whoever takes the step gets its results, though they may have left the study since it began.
    for person in dict.fromkeys([*(member.person for member in readers), by]):
        expose(person, runs_of(study), "saw an unblinded study of them")


def reveals_of(study: Study) -> list[tuple[object, ...]]:
    settings, measures_of = settings_of(study), measuring(study)
    descriptions = settings.guesses.descriptions if settings.guesses else {}
    rows = Key.objects.filter(item__case__study=study).values_list(
        "item",
        "item__text",
        "system",
        "output__trial",
        "output__measures",
        "output__spare_measures",
        "output__paths",
        "output__run__mode",
        "output__run__recorded__original__mode",
    )
    return [
        (
            item,
            system,
            trial,
            count_words(text),
            measures_of(measures, spare),
            system == settings.baseline,
            descriptions.get(system, ""),
            Run.Mode.DETERMINISTIC in modes,
            paths,
        )
        for item, text, system, trial, measures, spare, paths, *modes in rows.iterator(2000)
    ]
