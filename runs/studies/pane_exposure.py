"""An output's own pane tells its system as its text does. So whoever has seen such cells labelled is exposed.

One study's output can be another's cell, so both count alike, whichever column they stand in.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from django.db.models import Exists, OuterRef, QuerySet

from evaluations.bulk import insert
from evaluations.core.canonical import text_hash
from evaluations.core.content.panes import Cell, cell_content
from evaluations.core.content.parts import Content, Media, messages_in, plain_text
from evaluations.core.content.stored import StoredPane, identity, loaded_panes, stored
from evaluations.models import BLIND, Person, Study

from ..exposure import CLEANED_ALIKE, IN_A_DELETED_RUN, expose, exposures, tie
from ..models import Output, Run, SeenText, ShownCell
from ..same_texts import asked, likeness, output_hashes, runs_of, runs_writing
from .material import Material
from .panes import output_columns, unpacked_columns

Likeness = tuple[str, str]
OwnPanes = list[StoredPane] | None


def _of_content(content: Content, prompt: str) -> set[Likeness]:
    """As an output of the same content would be known, and each of its files as one of that file alone."""
    if files := [part for part in content if isinstance(part, Media)]:
        return {(identity("", stored(own)), "") for own in (content, *((file,) for file in files))}
    text = plain_text(content)
    digests = [text_hash(text), *([identity(text, stored(content))] if messages_in(content) else [])]
    return {likeness(digest, len(text), prompt) for digest in digests} if content else set()


def _of_cells(cells: Iterable[Cell], prompt: str) -> set[Likeness]:
    return {each for cell in cells for each in _of_content(cell_content(cell), prompt)}


def _telling(of_outputs: list[set[Likeness]]) -> list[set[Likeness]]:
    """Without what all of a case's outputs have, which tells nothing."""
    common = set.intersection(*of_outputs) if len(of_outputs) > 1 else set()
    return [own - common for own in of_outputs]


def _labelled_cells(run: Run) -> Iterator[Likeness]:
    if not output_columns(run):
        return
    prompts = dict(run.suite.cases.values_list("case_id", asked("")))
    for case_id, rows in groupby(unpacked_columns(run), itemgetter(1)):
        for own in _telling([_of_cells(cells.values(), prompts[case_id]) for *_, cells in rows]):
            yield from own


def runs_showing_cells_of(run: Run) -> set[int]:
    """Call after storing a run. Those of blind studies whose outputs' own panes it has, or whose outputs as cells."""
    blind = Run.objects.filter(setups__study__state__in=BLIND)
    if not blind.exists():
        return set()
    cells, shown = set(_labelled_cells(run)), ShownCell.objects.filter(study__state__in=BLIND)
    held = cells | output_hashes(run.outputs.all()) if shown.exists() else set()
    rows = shown.values_list("run", "text_hash", "prompt_hash").iterator(2000)
    showing = {original for original, digest, prompt in rows if (digest, prompt) in held}
    return showing | runs_writing(cells, blind)


def note_shown_cells(
    study: Study, material: Material, as_uploaded: Callable[[OwnPanes], OwnPanes], by: Person
) -> None:
    """Call at launch, before it is logged. A later upload is compared with these, and the earlier ones are now."""
    if not material.cells.differing:
        _tie_to_earlier(study, set())
        return
    runs, prompts = list(runs_of(study)), dict(study.suite.cases.values_list("case_id", asked("")))
    run_of = dict(Output.objects.filter(run__in=runs).values_list("pk", "run"))
    written, cleaned = set[tuple[int, Likeness]](), set[tuple[int, Likeness]]()
    for case_id, slots in material.cases.items():
        outputs, prompt = list(slots.values()), prompts[case_id]
        as_written = [
            _of_cells(material.cells.written(o.output, o.panes or ()).values(), prompt) for o in outputs
        ]
        panes = [loaded_panes(as_uploaded(o.panes)) for o in outputs]
        as_shown = [{each for pane in own for each in _of_content(pane.parts, prompt)} for own in panes]
        for kept, of_outputs in ((written, as_written), (cleaned, as_shown)):
            kept.update(
                (run_of[o.output], each)
                for o, own in zip(outputs, _telling(of_outputs), strict=True)
                for each in own
            )
    rows = ((study.pk, run, *each) for run, each in sorted(written | cleaned))
    insert(ShownCell, ["study", "run", "text_hash", "prompt_hash"], rows)
    # Only as written: a cleaning rule can make any text out of a run of one's own.
    _tie_to_earlier(study, written)
    _expose_earlier_readers(study, {each for _, each in written})
    for other in _blind_studies_showing({each for _, each in cleaned - written}):
        if not exposures(by, other):
            expose(by, runs_of(other), CLEANED_ALIKE)


def _blind_studies_showing(cells: set[Likeness]) -> QuerySet[Study]:
    shown = ShownCell.objects.filter(study__state__in=BLIND).values_list("study", "text_hash", "prompt_hash")
    studies = {
        study
        for study, digest, prompt in (shown.iterator(2000) if cells else ())
        if (digest, prompt) in cells
    }
    return Study.objects.filter(pk__in=studies).order_by("pk")


def _tie_to_earlier(study: Study, written: set[tuple[int, Likeness]]) -> None:
    """Those that have its own panes, or its outputs as cells. Only uploads: a model can repeat a guess unlogged."""
    alike = Output.objects.filter(run=OuterRef("pk"), case__prompt__in=study.suite.cases.values("prompt"))
    uploads = Run.objects.filter(mode=Run.Mode.IMPORTED)
    own, others = uploads.filter(setups__study=study), uploads.exclude(setups__study=study)
    for other in others.filter(Exists(alike if written else alike.filter(columns__isnull=False))):
        cells = set(_labelled_cells(other))
        held = cells | output_hashes(other.outputs.all()) if written else cells
        tie(other, {run for run, each in written if each in held} | runs_writing(cells, own))


def _expose_earlier_readers(study: Study, cells: set[Likeness]) -> None:
    seen = SeenText.objects.values_list("person", "text_hash", "prompt_hash").iterator(2000)
    readers = {person for person, digest, prompt in seen if (digest, prompt) in cells}
    for person in Person.objects.filter(pk__in=readers).order_by("pk"):
        if not exposures(person, study):
            expose(person, runs_of(study), IN_A_DELETED_RUN)


def remember_cells(run: Run) -> None:
    """Call before deleting a run, which must not undo having read it."""
    cells, readers = set(_labelled_cells(run)), set(run.exposures.values_list("person", flat=True))
    insert(
        SeenText,
        ["person", "text_hash", "prompt_hash"],
        ((reader, *each) for reader in readers for each in cells),
    )
