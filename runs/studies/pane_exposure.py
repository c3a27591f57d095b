"""An output's own pane tells its system as its text does. So whoever has seen such cells labelled is exposed.

One study's output can be another's cell, so both count alike, whichever column they stand in.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from django.db.models import QuerySet

from evaluations.bulk import insert
from evaluations.core.canonical import text_hash
from evaluations.core.content.panes import Cell, cell_content
from evaluations.core.content.parts import Content, Media, messages_in, plain_text
from evaluations.core.content.stored import StoredPane, identity, loaded_panes, stored
from evaluations.models import BLIND, Study

from ..models import Key, Output, Run, ShownCell
from ..same_texts import Likeness, asked, likeness, output_hashes, runs_of, runs_showing, runs_writing
from .material import Material
from .panes import output_columns, unpacked_columns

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


def labelled_cells(run: Run) -> Iterator[Likeness]:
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
    cells, shown = set(labelled_cells(run)), ShownCell.objects.filter(study__state__in=BLIND)
    held = cells | output_hashes(run.outputs.all()) if shown.exists() else set()
    return runs_showing(held, shown) | runs_writing(cells, blind)


def note_shown_cells(
    study: Study, material: Material, as_uploaded: Callable[[OwnPanes], OwnPanes]
) -> set[tuple[int, Likeness]]:
    """Call at launch. Later outputs are compared with these. Returns those that were written so, with their runs."""
    if not material.cells.differing:
        return set()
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
    return written


def shown_cells(study: Study, run: Run) -> set[Likeness]:
    return set(ShownCell.objects.filter(study=study, run=run).values_list("text_hash", "prompt_hash"))


def every_cell(outputs: QuerySet[Output], studies: Iterable[Study]) -> Iterator[Likeness]:
    """These outputs' cells as they were written, and their own panes as these studies show them."""
    for run in Run.objects.filter(pk__in=outputs.values("run")):
        if output_columns(run):
            prompts = dict(outputs.filter(run=run).values_list("pk", asked()))
            for pk, _, cells in unpacked_columns(run):
                yield from _of_cells(cells.values(), prompts[pk]) if pk in prompts else ()
    keys = Key.objects.filter(output__in=outputs, item__case__study__in=studies, item__panes__isnull=False)
    for panes, prompt in keys.values_list("item__panes", asked("item__case__")).iterator(2000):
        for pane in loaded_panes(panes):
            yield from _of_content(pane.parts, prompt)
