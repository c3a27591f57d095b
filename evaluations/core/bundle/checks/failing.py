"""How a check says what does not hold."""

from collections.abc import Iterable
from itertools import islice

from ..archive import Failed


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def none_of(problems: Iterable[str], lead: str) -> None:
    first = list(islice(problems, 4))
    require(not first, f"{lead}: {'; '.join(first[:3])}{'; and more' * (len(first) > 3)}.")
