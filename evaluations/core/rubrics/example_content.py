"""A prompt or an output as an example writes it: a text, a list of messages, or images and clips."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import PlainValidator, TypeAdapter

from ..content.conversations import read_conversation, read_prompt
from ..content.parts import Content, plain_text
from ..content.shapes import are_entries
from ..content.stored import loaded, stored
from ..limits import is_storable
from ..reading import cells
from ..reading.documents import Text
from ..reading.jsontext import list_in
from ..reading.problems import quoted
from ..records import Parts

_HASH = re.compile(r"[0-9a-f]{64}")
_TEXT: TypeAdapter[str] = TypeAdapter(Text, config={"defer_build": True})


def _checked(value: Any) -> str | Parts:
    """A list has been read by then, with its prompt."""
    return value if isinstance(value, list) else _TEXT.validate_python(value)


Written = Annotated[
    str | list[Any], PlainValidator(_checked, json_schema_input_type=str | list[dict[str, Any]])
]


def content_written(written: str | Parts) -> Content:
    return loaded(written, None) if isinstance(written, str) else loaded("", written)


def _is_file(part: Any) -> bool:
    named = isinstance(part, dict) and part.keys() == {"type", "file"}
    return bool(named and part["type"] in ("image", "audio") and _HASH.fullmatch(str(part["file"])))


def _is_words(part: Any) -> bool:
    named = isinstance(part, dict) and part.keys() == {"type", "text"} and part["type"] == "text"
    return named and isinstance(part["text"], str) and is_storable(part["text"])


def are_media(given: object) -> bool:
    """As they are stored, once their files have been read. There may be words between them."""
    parts = given if isinstance(given, list | tuple) else ()
    return any(map(_is_file, parts)) and all(_is_file(part) or _is_words(part) for part in parts)


def columns_given(item: dict[str, Any]) -> dict[str, object]:
    """A cell of images or clips goes to `column_parts`, and leaves its plain text."""
    columns, earlier = item.get("columns", {}), item.pop("column_parts", {})
    if not (isinstance(columns, dict) and isinstance(earlier, dict)):
        return {}
    given = {
        name: list_in(cell) if isinstance(cell, str) else cell for name, cell in columns.items()
    } | earlier
    contents = {name: loaded("", list(cell)) for name, cell in given.items() if are_media(cell)}
    texts = {name: plain_text(content) for name, content in contents.items()}
    parts = {name: stored(content) for name, content in contents.items()}
    return {"columns": columns | texts, "column_parts": parts} if contents else {}


def prompt_given(given: Sequence[Any]) -> Content:
    if are_media(given):
        return loaded("", list(given))
    return read_prompt(cells.turns_in(json.dumps(given, default=str), required=True))


def output_given(given: Any, prompt: Content) -> object:
    """In the form in which it is stored. Anything but a list is left for its field to check."""
    if not isinstance(given, list | tuple):
        return given
    if are_media(given):
        return stored(loaded("", list(given)))
    entries = list_in(json.dumps(given, default=str))
    if not are_entries(entries):
        raise cells.BadCell(
            'an output is a text, or a list of messages such as [{"role": "assistant", "content": "…"}]'
        )
    conversation = read_conversation(entries).after(prompt)
    if conversation.unknown:
        raise cells.BadCell(
            f"raters cannot see a part of the type {quoted(conversation.unknown[0])}. Remove it"
        )
    if (text := conversation.only_answer) is not None:
        return text
    content = conversation.as_written()
    cells.text(plain_text(content), "output")
    return stored(content)


def as_typed(written: str | Parts) -> str:
    """For a form's field."""
    return (
        written
        if isinstance(written, str)
        else json.dumps(stored(loaded("", written)), ensure_ascii=False, indent=1)
    )


def from_typed(typed: str) -> str | list[Any]:
    """A form's field may hold a list of messages in JSON."""
    entries = list_in(typed)
    is_content = are_media(entries) or (are_entries(entries) and any(map(cells.speaker, entries)))
    return list(json.loads(typed, strict=False)) if is_content else typed
