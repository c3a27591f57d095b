"""The fields in which a calibration item or an attention check gets its images or clips."""

import re
from dataclasses import replace
from typing import NamedTuple

from django.http import HttpRequest

from evaluations import media
from evaluations.core.content.media.named import NamedMedia
from evaluations.core.content.parts import Content, Media, TextPart, as_html, plain_text
from evaluations.core.content.stored import files_in, loaded, stored
from evaluations.core.errors import Refused
from evaluations.core.reading.jsontext import list_in
from evaluations.core.reading.sent import SentFiles
from evaluations.core.rubrics.example_content import are_media, as_typed
from evaluations.media import keep
from evaluations.models import Study
from evaluations.pages.rubrics.example_form import ExampleForm

from ..studies.drafts import settings_of
from ..studies.item_media import is_declared

SENT, KEPT = "media.", "kept."


class FileField(NamedTuple):
    name: str
    kept: str
    """The files that it has so far, as a form's field holds them."""
    html: str


def _split(typed: str) -> tuple[str, list[Media]]:
    """The words and the files of a field."""
    if not are_media(given := list_in(typed)):
        return typed, []
    content = loaded("", given)
    words = tuple(part for part in content if not isinstance(part, Media))
    return plain_text(words), [part for part in content if isinstance(part, Media)]


def with_files(request: HttpRequest, study: Study) -> tuple[dict[str, str], tuple[str, ...]]:
    """The form's fields with their files in them, and the files that cannot be used.

    The study holds each at once, so that a form which comes back with a problem still has it.
    """
    fields, files, marks, problems = request.POST.dict(), NamedMedia(keep), {}, tuple[str, ...]()
    chosen: dict[str, Content] = {
        name.removeprefix(KEPT): tuple(_split(typed)[1])
        for name, typed in fields.items()
        if name.startswith(KEPT)
    }
    for name, (*_, file) in request.FILES.lists() if settings_of(study).media else ():
        sent = SentFiles()
        sent.add(file.name or "", file.size or 0, file)
        marks[name.removeprefix(SENT)] = files.marked(file.name or "", sent.folder_of(""), "The file")
    with media.intake():
        try:
            files.store()
        except Refused as refusal:
            marks, problems = {}, refusal.problems
        for name, mark in marks.items():
            chosen[name] = files.content(mark) or ()
            media.hold(study, files_in(stored(chosen[name])))
    for name, content in chosen.items():
        if content:
            words = fields.get(name, "").strip()
            fields[name] = as_typed(stored((TextPart(words), *content) if words else content))
    return fields, problems


def missing_files(form: ExampleForm, study: Study) -> list[str]:
    rows = form.output_rows if is_declared("output", settings_of(study).media) else ()
    return [
        f"Choose the file of output {letter}".strip() + "."
        for _, letter, typed, _ in rows
        if not typed.strip()
    ]


def own_file(study: Study, sha256: str) -> Media | None:
    """A draft holds no files but its items'."""
    file = study.media.filter(pk=sha256).first() if re.fullmatch("[0-9a-f]{64}", sha256) else None
    return Media("image" if file.type == "image" else "audio", file.hash) if file else None


def file_fields(form: ExampleForm, study: Study, address: str) -> dict[str, object]:
    """For the page: the form with its words alone, and a field for each file."""
    declared, fields, without_words = settings_of(study).media, [], []

    def words_of(name: str, column: str, typed: str) -> str:
        words, files = _split(typed)
        if files or is_declared(column, declared):
            shown = tuple(replace(file, url=f"{address}?file={file.file}") for file in files)
            fields.append(FileField(name, as_typed(stored(shown)) if files else "", as_html(shown)))
            without_words.extend([] if words or name == "prompt" else [name])
        return words

    panes = {
        key: str(cell)
        for column, _, own_cell, own, _ in form.pane_rows
        for key, _, cell in [(column, "", own_cell), *own]
    }
    example = replace(
        form,
        prompt=words_of("prompt", "prompt", form.prompt),
        outputs=[words_of(name, "output", typed) for name, _, typed, _ in form.output_rows],
        columns=form.columns | {key: words_of(f"pane.{key}", key, cell) for key, cell in panes.items()},
    )
    return {"example": example, "file_fields": fields, "without_words": without_words}
