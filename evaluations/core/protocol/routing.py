"""Which raters may get which cases. A case has one tag, and the cases of one tag are a group."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, WithJsonSchema

from ..limits import is_printable
from .units import seat_name

LONGEST_TAG, MOST_TAGS = 60, 100


def folded(word: str) -> str:
    """Two tags, or two raters' names, are the same whatever their letter case and spacing."""
    return " ".join(normalize("NFKC", word).casefold().split())


def lacking(held: Iterable[str] | None, wanted: Iterable[str]) -> list[str]:
    """Those of the wanted tags that are not held."""
    own = set(map(folded, held or ()))
    return sorted({tag for tag in wanted if folded(tag) not in own})


def split_tags(text: str) -> list[str]:
    """`de, fr`. A tag that holds a comma stands in double quotes."""
    try:
        (cells,) = csv.reader([" ".join(text.split())], skipinitialspace=True)
    except csv.Error:
        raise ValueError("is too long to be a list of tags. Shorten it") from None
    return [cell.strip() for cell in cells if cell.strip()]


def joined_tags(tags: Iterable[str] | None) -> str:
    return ", ".join('"{}"'.format(t.replace('"', '""')) if {",", '"'} & set(t) else t for t in tags or ())


def printable(text: str) -> str:
    text = " ".join(normalize("NFC", text).split())
    if not is_printable(text):
        raise ValueError("holds a character that cannot be printed. Type it again")
    return text


def _as_list(given: object) -> object:
    return split_tags(str(given)) if isinstance(given, str | int) else () if given is None else given


def _each_once(tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple({folded(tag): tag for tag in tags}.values())


Tag = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TAG),
    AfterValidator(printable),
]
_TEXT = {"type": "string"}
Tags = Annotated[
    tuple[Tag, ...],
    Field(max_length=MOST_TAGS),
    BeforeValidator(_as_list),
    AfterValidator(_each_once),
    WithJsonSchema({"anyOf": [{"type": "array", "items": _TEXT, "maxItems": MOST_TAGS}, _TEXT]}),
]


@dataclass(frozen=True)
class Routing:
    groups: Mapping[str, str]
    """By case id, its tag."""
    seat_tags: Sequence[Sequence[str]]
    """Of the seats at launch, in their order."""

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for number, tags in enumerate(self.seat_tags, 1):
            for tag in tags:
                holders[folded(tag)].append(seat_name(number))
        return holders

    def seats_with(self, tag: str) -> list[str]:
        return self._holders.get(folded(tag), [])
