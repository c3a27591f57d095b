"""Images and sound in calibration items and attention checks, which name them as the study's tables do."""

from collections.abc import Callable, Sequence
from functools import partial

from evaluations import media
from evaluations.core.content.media.named import NamedMedia, looks_like_paths
from evaluations.core.content.stored import stored
from evaluations.core.content.words import same_column
from evaluations.core.errors import Misfit, Unfit
from evaluations.core.reading.documents import validated
from evaluations.core.reading.folders import Folder
from evaluations.core.rubrics.example import Example
from evaluations.media import keep
from evaluations.models import Study

from .settings import StudySettings


def is_declared(name: str, declared: Sequence[str]) -> bool:
    """`passages.b` is output B's cell of `passages`."""
    return any(same_column(column, each) for each in declared for column in (name, name.rpartition(".")[0]))


def _changed(item: Example, declared: Sequence[str], change: Callable[[str], object]) -> dict[str, object]:
    """Its fields, with `change` made to each text that stands in a declared column."""

    def cell(name: str, written: object) -> object:
        return change(written) if isinstance(written, str) and is_declared(name, declared) else written

    return {
        **dict(item),
        "prompt": item.prompt if item.messages or item.prompt_parts else cell("prompt", item.prompt),
        "output": cell("output", item.output),
        "output_b": cell("output", item.output_b),
        "outputs": [cell("output", each) for each in item.outputs],
        "columns": {name: cell(name, text) for name, text in item.columns.items()},
    }


def with_media(
    items: Sequence[Example], declared: Sequence[str], folder: Folder | None, where: str
) -> tuple[Example, ...]:
    """Stores the files that they name, within a `media.intake`. No path is kept: it may say what is right."""
    files, marks = NamedMedia(keep), {}

    def mark(place: str, cell: str) -> None:
        # A prompt may be made of several columns, so words and paths may stand on lines of their own.
        lines = (
            files.marked(line, folder, place) if looks_like_paths(line) else line
            for line in cell.splitlines()
        )
        marks[cell] = "\n".join(lines)

    def read(cell: str) -> object:
        return stored(content) if (content := files.content(marks[cell])) else cell

    for number, item in enumerate(items, 1):
        _changed(item, declared, partial(mark, f"{where}, item {number}"))
    if not (files or files.problems.count):
        return tuple(items)
    files.store()
    return tuple(validated(Example, _changed(item, declared, read), where) for item in items)


def hold_item_media(study: Study, settings: StudySettings, clone_of: Study | None = None) -> None:
    """An item may name only a file that came with this step, or that the study has. Any other may be a blind one."""
    files = {file for *_, items in settings.reference_items for item in items for file in item.files}
    held = (clone_of or study).media.filter(pk__in=files).values_list("pk", flat=True)
    known = {*held, *filter(media.has_arrived, files)}
    for key, label, items in settings.reference_items:
        for number, item in enumerate(items, 1):
            texts: list[str] = []
            _changed(item, settings.media, texts.append)
            if not known.issuperset(item.files) or any(map(looks_like_paths, texts)):
                cause = (
                    "it names a file that was not sent with it. Add it, with its file, on the study's pages."
                )
                raise Unfit(Misfit(key, label, cause, (f"item {number}",)))
    media.hold(study, files)
