"""The schema, laid out for its page."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.template.loader import render_to_string

from .schema import ERRORS, Schema, openapi

# The order of a study's life. Other tags follow.
FIRST_TAGS = (
    "Making a study",
    "Raters",
    "Rating",
    "Following a study",
    "Adjudication",
    "Closing and results",
    "Reports and bundles",
)
PLAIN = {"string": "text", "integer": "whole number", "boolean": "true or false"}


@dataclass(frozen=True)
class Word:
    """A piece of a type's description, which may name a shape."""

    text: str
    is_shape: bool = False


@dataclass(frozen=True)
class Row:
    name: str
    kind: list[Word]
    required: bool
    about: str


def words(shape: Schema) -> Iterator[Word]:
    kind = shape.get("type")
    alternatives = shape.get("anyOf") or shape.get("oneOf") or shape.get("allOf")
    if isinstance(kind, list):
        alternatives = [shape | {"type": one} for one in kind]
    if "$ref" in shape:
        yield Word(shape["$ref"].rpartition("/")[2], is_shape=True)
    elif alternatives:
        for number, alternative in enumerate(alternatives):
            if number:
                yield Word(" or ")
            yield from words(alternative)
    elif "enum" in shape or "const" in shape:
        yield Word(" or ".join(map(json.dumps, shape.get("enum") or [shape["const"]])))
    elif kind == "array":
        yield Word("list of ")
        yield from words(shape.get("items") or {})
    elif isinstance(values := shape.get("additionalProperties"), dict) and values:
        yield Word("object of ")
        yield from words(values)
    else:
        yield Word("file" if shape.get("format") == "binary" else PLAIN.get(kind or "", kind or "any"))


def rows(shape: Schema) -> list[Row]:
    return [
        Row(name, list(words(field)), name in shape.get("required", ()), _about(field))
        for name, field in shape.get("properties", {}).items()
    ]


def _about(field: Schema) -> str:
    default = field.get("default")
    shown = "" if default in (None, "", [], {}) or isinstance(default, dict) else json.dumps(default)
    return f"{field.get('description', '')} {shown and f'Default: {shown}.'}".strip()


def _contents(holder: Schema, shapes: Schema) -> list[dict[str, Any]]:
    contents = []
    for media_type, content in holder.get("content", {}).items():
        shape = content["schema"]
        named = shapes.get(shape.get("$ref", "").rpartition("/")[2], shape)
        contents.append({"type": media_type, "kind": list(words(shape)), "rows": rows(named)})
    return contents


def _operation(path: str, method: str, operation: Schema, shapes: Schema) -> dict[str, Any]:
    query = [
        Row(p["name"], list(words(p["schema"])), p.get("required", False), p.get("description", ""))
        for p in operation.get("parameters", ())
        if p["in"] == "query"
    ]
    return {
        "id": operation["operationId"],
        "method": method.upper(),
        "path": path.removeprefix("/api/v1"),
        "summary": operation.get("summary", ""),
        "description": operation.get("description", ""),
        "query": query,
        "bodies": _contents(operation.get("requestBody", {}), shapes),
        "replies": [
            (status, _contents(reply, shapes))
            for status, reply in operation["responses"].items()
            if status not in ERRORS
        ],
    }


@cache
def sections() -> str:
    """As HTML. It is the same for every visitor, and takes a third of a second to draw."""
    return render_to_string("api/_sections.html", _laid_out(openapi()))


def _laid_out(schema: Schema) -> dict[str, Any]:
    shapes = schema["components"]["schemas"]
    groups: dict[str, list[dict[str, Any]]] = defaultdict(list, {tag: [] for tag in FIRST_TAGS})
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            tag = re.sub("^.", lambda first: first[0].upper(), operation["tags"][0])
            groups[tag].append(_operation(path, method, operation, shapes))
    return {
        "groups": list(groups.items()),
        "errors": ERRORS.items(),
        "error_rows": rows(shapes["Error"]),
        "shapes": [
            {
                "name": name,
                "about": shape.get("description", ""),
                "rows": rows(shape),
                "kind": list(words(shape)),
            }
            for name, shape in sorted(shapes.items())
        ],
    }
