"""Tying a study's runs to the earlier ones that hold its texts in another form: cleaned, or as a cell.

Whoever has read one of two tied runs is exposed to both. A run that comes later is tied when it is stored.
On PostgreSQL a launch and a run that are stored at one time do not see each other, so each looks again afterwards.
"""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from evaluations.models import BLIND, Person, Study
from evaluations.transactions import writing

from ..exposure import IN_A_DELETED_RUN, expose, exposures, tie, tie_to_cleaned
from ..models import Key, Output, Run, SeenText, ShownCell
from ..models.blinding import CLEANED
from ..models.jobs import OPEN
from ..same_texts import (
    Likeness,
    each_cleaned,
    output_hashes,
    runs_cleaned_to,
    runs_of,
    runs_showing,
    runs_with_same_texts,
    runs_writing,
)
from .pane_exposure import labelled_cells, runs_showing_cells_of, shown_cells


def tie_at_launch(study: Study, written_cells: set[tuple[int, Likeness]]) -> None:
    """Call once its texts are copied out, and before the launch is logged."""
    runs, settled = list(runs_of(study)), _versions(Run.objects.exclude(batch__jobs__state__in=OPEN))
    transaction.on_commit(lambda: _tie_again({pk for pk, _ in _versions(Run.objects.all()) - settled}))
    others = Run.objects.exclude(pk__in=[run.pk for run in runs])
    if not (others.exists() or SeenText.objects.exists()):
        return
    for upload in _uploads_beside(study, with_cells=not written_cells):
        cells = set(labelled_cells(upload))
        held = cells | output_hashes(upload.outputs.all()) if written_cells else cells
        own = runs_writing(cells, runs_of(study))
        tie(upload, own | {run for run, each in written_cells if each in held})
    for run in runs:
        shown = _as_shown(study, run)
        _expose_who_saw_deleted(study, shown)
        tie(run, [each.pk for each in _apart(study, _holding(study, run, shown, others))])


def tie_to_later_launches(run: Run) -> None:
    """Call before tying an upload to the studies that are blind by now."""
    blind = Study.objects.filter(state__in=BLIND)
    later = blind.exclude(pk__in=list(blind.values_list("pk", flat=True)))
    transaction.on_commit(lambda: _tie_again([run.pk] if later.exists() else []))


def _versions(runs: QuerySet[Run]) -> set[tuple[int, object]]:
    """A retry makes another."""
    return set(runs.values_list("pk", "batch__queued_at"))


def _tie_again(ids: Collection[int]) -> None:
    for run in Run.objects.filter(pk__in=ids).order_by("pk"):
        holders = runs_showing_cells_of(run)
        with writing():
            tie_to_cleaned(run, run.outputs.all(), holders)


def _as_shown(study: Study, run: Run) -> set[Likeness]:
    """What the study's raters get of the run, besides its outputs as they were written."""
    return {*each_cleaned(run.outputs.all(), [study]), *shown_cells(study, run)}


def _holding(study: Study, run: Run, shown: set[Likeness], others: QuerySet[Run]) -> set[int]:
    """Those with one of its texts, where either study changed it or shows it as a cell."""
    holders = runs_cleaned_to(run.outputs.all(), Key.objects.filter(CLEANED, output__run__in=others))
    if (cells := ShownCell.objects.filter(run__in=others)).exists():
        holders |= runs_showing(shown | output_hashes(run.outputs.all()), cells)
    if shown:
        holders |= runs_writing(shown, others)
        uploads = _uploads_beside(study, with_cells=True).filter(pk__in=others)
        holders.update(upload.pk for upload in uploads if not shown.isdisjoint(labelled_cells(upload)))
    return holders


def _uploads_beside(study: Study, *, with_cells: bool) -> QuerySet[Run]:
    """Those with one of its prompts."""
    alike = Output.objects.filter(run=OuterRef("pk"), case__prompt__in=study.suite.cases.values("prompt"))
    uploads = Run.objects.filter(mode=Run.Mode.IMPORTED).exclude(setups__study=study)
    return uploads.filter(Exists(alike.filter(columns__isnull=False) if with_cells else alike))


def _apart(study: Study, ids: Collection[int]) -> QuerySet[Run]:
    """Without those that count as holding its texts already, as a clone's or a shared baseline's do."""
    runs = Run.objects.filter(pk__in=ids)
    return runs.exclude(pk__in=runs_with_same_texts(runs_of(study), runs)) if ids else runs


def _expose_who_saw_deleted(study: Study, shown: set[Likeness]) -> None:
    seen = SeenText.objects.values_list("person", "text_hash", "prompt_hash").iterator(2000) if shown else ()
    readers = {person for person, digest, prompt in seen if (digest, prompt) in shown}
    for person in Person.objects.filter(pk__in=readers).order_by("pk"):
        if not exposures(person, study):
            expose(person, runs_of(study), IN_A_DELETED_RUN)
