"""Lets raters' requests in sooner while another thread of the process computes."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Lock

USUAL_SECONDS, SHORT_SECONDS = sys.getswitchinterval(), 0.0002
"""How long a thread waits for a busy one, as a rating does after each statement. Short waits cost CPU."""
_counting, _busy = Lock(), 0


def _count(change: int) -> None:
    global _busy
    with _counting:
        _busy += change
        sys.setswitchinterval(SHORT_SECONDS if _busy else USUAL_SECONDS)


@contextmanager
def giving_way() -> Iterator[None]:
    _count(1)
    try:
        yield
    finally:
        _count(-1)


def each_giving_way(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Only while a block is made, since a download may stall."""
    remaining = iter(blocks)
    while True:
        with giving_way():
            block = next(remaining, None)
        if block is None:
            return
        yield block
