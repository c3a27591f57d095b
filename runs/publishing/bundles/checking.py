"""Anyone can make a bundle that verifies, so what a replication stores is checked as an upload would be."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from evaluations.core import limits
from evaluations.core.canonical import canon
from evaluations.core.errors import Refused
from evaluations.core.reading.documents import Document, Line, Text

Long = Annotated[Text, Field(max_length=limits.MAX_TEXT_CHARACTERS)]
Pin = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,59}$")]


class _Turn(Document):
    role: Text
    content: Long


class _Leaf(Document):
    type: Literal["text", "tool_call", "tool_result", "image", "audio"]
    text: Long = ""
    name: Long = ""
    number: Annotated[int, Field(ge=0, le=limits.MAX_TURNS)] = 0
    arguments: Long = ""
    file: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] = ""


class _Message(Document):
    type: Literal["message"]
    role: Text
    parts: tuple[_Leaf, ...]


_Parts = Annotated[tuple[_Message | _Leaf, ...], Field(max_length=limits.MAX_TURNS)]


class _Aside(Document):
    before: Annotated[int, Field(ge=0, le=limits.MAX_TURNS)]
    role: Literal["system", "reasoning"]
    text: Long


class BundledCase(Document):
    case_id: Line
    prompt: Long
    messages: tuple[_Turn, ...]
    domain: Long
    rationale: Long
    provenance: Long
    extra: dict[Text, Long]
    parts: _Parts = ()
    columns: dict[Text, _Parts | Long] = {}


class BundledOutput(Document):
    system: Text
    trial: Annotated[int, Field(ge=1, le=limits.MAX_TRIAL)]
    text: Long
    facts: dict[Text, Long]
    measures: dict[Text, float]
    parts: _Parts | None
    asides: tuple[_Aside, ...] | None
    columns: dict[Text, _Parts | Long] | None


class BundledSystem(Document):
    mode: Literal["imported", "deterministic", "ai_powered"]
    recipe: dict[str, Any] | None
    software: dict[Pin, Pin]
    declared: dict[Text, Text]


def storable(value: Any, where: str) -> Any:
    if re.search(rb"(?<!\\)(?:\\\\)*\\u0000", canon(value)):
        raise Refused(f"{where}: holds a NUL, which cannot be stored. Ask the bundle's authors for another.")
    return value
