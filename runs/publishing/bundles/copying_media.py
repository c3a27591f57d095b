"""A bundle's images and sound for a replication. Anyone can make a bundle, so each is rewritten as an upload is."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from evaluations.core.bundle.archive import Reader
from evaluations.core.bundle.media import media_held
from evaluations.core.content.media.copy import Copy
from evaluations.core.content.media.named import in_threads
from evaluations.core.content.media.rewriting import rewritten
from evaluations.core.content.stored import media_replaced
from evaluations.core.errors import Refused
from evaluations.core.limits import MAX_MEDIA_BYTES, MAX_REWRITTEN_BYTES, megabytes
from evaluations.core.reading.folders import BadFile
from evaluations.core.records import StoredPart
from evaluations.media import keep

MAX_COPY_BYTES = 2 * MAX_MEDIA_BYTES
"""A copy is larger than the file that it was made from."""


def stored_copies(reader: Reader) -> dict[str, StoredPart]:
    """By the bundle's hash. It is the copy's too, unless another version of a codec packs it otherwise."""
    held, copies, size = media_held(reader), dict[str, StoredPart](), 0
    tasks = in_threads([partial(_copy_of, reader, name) for name in held.values()]) if held else ()
    for sha256, task in zip(held, tasks, strict=True):
        copy = task.result()
        if (size := size + len(copy.data)) > MAX_REWRITTEN_BYTES:
            raise Refused(f"{reader.name}: its media pass the limit of {megabytes(MAX_REWRITTEN_BYTES)}.")
        copies[sha256] = {"type": copy.type, "file": keep(copy)}
    return copies


def _copy_of(reader: Reader, name: str) -> Copy:
    try:
        return rewritten(reader.whole(name, MAX_COPY_BYTES))
    except BadFile as problem:
        raise Refused(f"{reader.name}: {name} {problem}") from None


def with_copies(row: dict[str, Any], copies: Mapping[str, StoredPart]) -> dict[str, Any]:
    return media_replaced(row, partial(_copied, copies=copies)) if copies else row


def _copied(part: StoredPart, copies: Mapping[str, StoredPart]) -> StoredPart:
    if (copy := copies[part["file"]])["type"] != part["type"]:
        raise ValueError("an image is named as sound, or sound as an image")
    return copy
