"""A draft's images and sound under its rules. The levelled copies are made at launch, as that takes long."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from evaluations import media
from evaluations.core.content.cleaning import Cleaning
from evaluations.core.content.media.copy import Copy, Facts
from evaluations.core.content.media.named import in_threads
from evaluations.core.content.media.rewriting import rewritten
from evaluations.core.content.stored import files_in, identity, media_replaced
from evaluations.core.errors import Refused
from evaluations.core.wording import listed
from evaluations.media import keep
from evaluations.models import Study

from ..same_texts import runs_of
from .material import Candidate, Material

T = TypeVar("T")


def _copies(hashes: Iterable[str], cleaning: Cleaning) -> Iterator[tuple[str, Copy]]:
    """Of those to which a rule applies."""
    rules = cleaning.levelling
    files = [file for _, file in sorted(media.described(hashes).items()) if file.type in rules]

    def levelled(sha256: str, type: str) -> Copy:
        try:
            return rules[type].apply(media.read(sha256))
        except FileNotFoundError:
            raise Refused(
                "The store has lost an image or a clip. Restore it, or replace the files."
            ) from None

    tasks = in_threads([partial(levelled, file.hash, file.type) for file in files])
    return ((file.hash, task.result()) for task, file in zip(tasks, files, strict=True))


def shown_facts(hashes: Sequence[str], cleaning: Cleaning) -> list[Facts]:
    """Of these files as raters would get them. Nothing is stored."""
    facts = {sha256: file.facts for sha256, file in media.described(hashes).items()}
    facts |= {sha256: copy.facts for sha256, copy in _copies(hashes, cleaning)}
    return [facts[sha256] for sha256 in hashes]


def types_in_outputs(study: Study) -> set[str]:
    return set(runs_of(study).order_by().values_list("media__type", flat=True).distinct()) - {None}


def idle_rules(study: Study, cleaning: Cleaning) -> list[str]:
    """Warnings of the rules for a type of file that no output has."""
    present = types_in_outputs(study) if cleaning.levelling else set()
    return [
        f"No output has {'an image' if type == 'image' else 'sound'}, so {listed(rules.phrases())} does nothing. "
        "Remove the rule, or the report will list it."
        for type, rules in cleaning.levelling.items()
        if type not in present
    ]


def _with_files(stored: T, files: Mapping[str, str]) -> T:
    return media_replaced(stored, lambda part: part | {"file": files.get(part["file"], part["file"])})


class Levelled:
    """Stores the levelled copies of the files in some stored parts or panes, within a `media.intake`."""

    def __init__(self, stored: object, cleaning: Cleaning) -> None:
        self.shown: dict[str, str] = {}
        self.reimported: dict[str, str] = {}
        """By a levelled copy's hash, the other one that an upload of it would have."""
        uncompressed = bool(cleaning.images and cleaning.images.uncompressed)
        for sha256, copy in _copies(files_in(stored), cleaning) if stored else ():
            self.shown[sha256] = shown = keep(copy)
            if uncompressed and copy.type == "image":
                self.reimported[shown] = hashlib.sha256(rewritten(copy.data).data).hexdigest()

    def __call__(self, stored: T) -> T:
        return _with_files(stored, self.shown) if self.shown else stored

    def as_uploaded(self, stored: T) -> T:
        """From what raters get, as it would be stored if one of them saved it and it were uploaded."""
        return _with_files(stored, self.reimported)

    def candidate(self, output: Candidate) -> Candidate:
        parts = self.as_uploaded(self(output.parts))
        known_as = identity(output.text, parts) if self(output.parts) != output.parts else ""
        return replace(
            output, parts=self(output.parts), panes=self(output.panes), bare_hash=known_as or output.bare_hash
        )

    def material(self, material: Material) -> Material:
        if not self.shown:
            return material
        cases = {
            case_id: {slot: self.candidate(output) for slot, output in outputs.items()}
            for case_id, outputs in material.cases.items()
        }
        return replace(material, cases=cases)
