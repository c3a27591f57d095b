"""The hash chain of a protocol log, and the digests that bind ratings to it."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from ..canonical import canon, content_hash
from . import format_v1


def event_hash(event: Mapping[str, Any]) -> str:
    return content_hash({name: event[name] for name in format_v1.EVENT})


def first_break(events: Iterable[Mapping[str, Any]]) -> int | None:
    """The number of the first event that is missing or was changed."""
    previous = ""
    for number, event in enumerate(events, 1):
        if (event["number"], event["previous"], event["hash"]) != (number, previous, event_hash(event)):
            return number
        previous = event["hash"]
    return None


def digest(rows: Iterable[Mapping[str, Any]]) -> str:
    """A hash of rows in any order: databases do not agree on how text sorts."""
    return digest_of_hashes(hashlib.sha256(canon(row)).digest() for row in rows)


def digest_of_hashes(hashes: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for each in sorted(hashes):
        whole.update(each)
    return whole.hexdigest()


def salted(digest: str, salt: str) -> str:
    return content_hash([digest, salt]) if salt else digest
