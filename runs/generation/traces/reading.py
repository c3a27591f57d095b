"""Traces as files."""

import json
from typing import Any, NotRequired, TypedDict

from evaluations.core import limits
from evaluations.core.errors import Refused, refuse_if
from evaluations.core.reading.source import Source

from ... import schemas

MAX_TRACE_BYTES = 50 * limits.MEGABYTE


class Entry(TypedDict):
    persona_id: str
    phase: str
    input: str
    output: str


class Verdict(TypedDict):
    rule: str
    passed: bool


class Trace(TypedDict):
    """What is read of any program's trace. `pipeline` writes more."""

    mode: str
    entries: list[Entry]
    validation_results: NotRequired[list[Verdict]]


def read_trace(source: Source) -> Trace:
    if len(source.data) > MAX_TRACE_BYTES:
        raise Refused(f"{source.name}: larger than the limit of 50 MB for a trace. Check that it is one.")
    try:
        # Through UTF-8 once more, where half a surrogate pair could be neither printed nor shown.
        text = json.dumps(json.loads(source.data), ensure_ascii=False, allow_nan=False)
        trace: Trace = json.loads(text.encode(errors="replace"))
    except json.JSONDecodeError as error:
        raise Refused(f"{source.name}, line {error.lineno}: not valid JSON: {error.msg}. Mend it.") from None
    except (ValueError, RecursionError):
        raise Refused(f"{source.name}: not valid JSON. Check that this is the right file.") from None
    refuse_if(schemas.problems("trace", trace, source.name))
    return trace


def as_file(value: Any) -> bytes:
    """Keys are sorted, since PostgreSQL does not keep their order."""
    return (json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False) + "\n").encode()
