"""Canonical JSON, and the hashes and orders that are built on it."""

import hashlib
import hmac
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from json.encoder import encode_basestring
from typing import Any, TypeVar

T = TypeVar("T")

_encode = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False
).encode
_PLAIN = frozenset([str, int, bool, type(None)])
_SEQUENCES = frozenset([list, tuple])


def _without_floats(value: Any) -> Any:
    """What has none is not copied: a plan may hold a million pairs."""
    if isinstance(value, dict):
        copy = {str(k): item if type(item) in _PLAIN else _without_floats(item) for k, item in value.items()}
        return value if copy == value else copy
    if isinstance(value, (list, tuple)):
        items = chain.from_iterable(value) if _SEQUENCES.issuperset(map(type, value)) else value
        return value if _PLAIN.issuperset(map(type, items)) else list(map(_without_floats, value))
    return repr(value) if isinstance(value, float) else value


def whole_if_it_can_be(number: float) -> float:
    """So that 2 and 2.0 give one hash, and are written alike."""
    return int(number) if number % 1 == 0 else number


def canon(value: Any) -> bytes:
    """UTF-8 JSON with sorted keys and no spaces. Decimals become strings: languages print floats differently."""
    return _encode(_without_floats(value)).encode()


class Canonical(str):
    """JSON that is canonical already."""


_WRITERS: dict[type, Callable[[Any], str]] = {
    Canonical: str.__str__,
    str: encode_basestring,
    int: int.__repr__,
    float: '"{!r}"'.format,
    type(None): {None: "null"}.__getitem__,
    bool: {True: "true", False: "false"}.__getitem__,
}


def canon_objects(columns: Mapping[str, Sequence[Any]]) -> Iterator[bytes]:
    """`canon` of each row of a table, as an object. Going down the columns keeps the work in C."""
    names = sorted(columns)
    form = "{" + ",".join(encode_basestring(name).replace("%", "%%") + ":%s" for name in names) + "}"
    rows = zip(*(_written(columns[name]) for name in names), strict=True)
    return map(str.encode, map(form.__mod__, rows))


def _written(column: Sequence[Any]) -> Iterable[str]:
    writers = {
        kind: _WRITERS.get(kind, lambda value: canon(value).decode()) for kind in set(map(type, column))
    }
    if len(writers) == 1:
        return map(writers[type(column[0])], column)
    return [writers[type(value)](value) for value in column]


def content_hash(value: Any) -> str:
    return hashlib.sha256(canon(value)).hexdigest()


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Keyed:
    """`H(args…) = HMAC-SHA256(key, canon([args…]))`, in hex."""

    def __init__(self, key: bytes) -> None:
        self._keyed = hmac.new(key, digestmod="sha256")

    @classmethod
    def from_seed(cls, seed: int) -> "Keyed":
        return cls(hashlib.sha256(str(seed).encode()).digest())

    def __call__(self, *args: Any) -> str:
        mac = self._keyed.copy()
        mac.update(b"[%b]" % b",".join(map(_argument, args)))
        return mac.hexdigest()

    def shuffled(self, things: Iterable[T], *context: Any, name: Callable[[T], Any] | None = None) -> list[T]:
        """A sort by hash, which unlike `random.shuffle` is the same in every Python version."""
        return self.shuffler(*context, name=name)(things)

    def shuffler(
        self, *context: Any, name: Callable[[T], Any] | None = None
    ) -> Callable[[Iterable[T]], list[T]]:
        """As `shuffled`, for many short lists in one context."""
        begun = self._keyed.copy()
        begun.update(b"[" + b"".join([_argument(each) + b"," for each in context]))

        def rank(thing: T) -> bytes:
            mac = begun.copy()
            mac.update(_argument(name(thing) if name else thing) + b"]")
            return mac.digest()

        return partial(sorted, key=rank)


def _argument(value: Any) -> bytes:
    """As `canon`, with a short cut for what most arguments are. Bytes are canonical JSON already."""
    if type(value) is str:
        return encode_basestring(value).encode()
    if type(value) is bytes:
        return value
    return b"%d" % value if type(value) is int else canon(value)
