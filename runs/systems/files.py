"""Reading a system from its YAML file and those that it names, and writing it as one file."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evaluations.core import limits
from evaluations.core.errors import Refused, refuse_if
from evaluations.core.reading.decoding import decoded
from evaluations.core.reading.documents import EditableDumper, dump_yaml, load_yaml, validated
from evaluations.core.reading.source import Source

from .definition import System
from .personas import PERSONA_PROMPT, checked_registry

Opener = Callable[[str], Source]
MAX_ATTACHED_BYTES = limits.MEGABYTE


def system_from_path(path: Path) -> System:
    return read_system(Source.from_path(path), lambda name: Source.from_path(path.parent / name))


def read_system(source: Source, opener: Opener) -> System:
    where = source.name
    document = load_yaml(source.data, where)
    if isinstance(document, dict):
        if isinstance(named := document.get("personas"), str):
            file = opener(named)
            document["personas"] = checked_registry(load_yaml(file.data, file.name), file.name)
        elif named is not None:
            document["personas"] = checked_registry(named, f"{where}, personas")
        if named is not None and not document.get("persona_prompt"):
            document["persona_prompt"] = PERSONA_PROMPT
        if isinstance(files := document.get("files"), dict):
            document["files"] = _attached(files, opener, where)
    system = validated(System, document, where)
    refuse_if(system.problems(where))
    return System.model_validate(system.as_json())


def _attached(files: dict[Any, Any], opener: Opener, where: str) -> dict[Any, Any]:
    attached, size = dict(files), 0
    for name, path in files.items():
        if isinstance(path, str):
            file = opener(path)
            if (size := size + len(file.data)) > MAX_ATTACHED_BYTES:
                raise Refused(f"{where}, files: together they pass the limit of 1 MB. Attach extracts.")
            if file.data.startswith((b"%PDF", b"PK\x03\x04")):
                raise Refused(f"{file.name}: only text can be attached. Save it as plain text or Markdown.")
            # A checkout on Windows must give the same hash.
            attached[name] = {"text": re.sub(r"\r\n?", "\n", decoded(file.data, file.name))}
    return attached


def system_yaml(system: System) -> str:
    """Read back, it has the same hash."""
    return dump_yaml(system.as_json(), EditableDumper)
