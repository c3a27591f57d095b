"""Plain functions, with no Django. The names in `__all__` are the public Python surface; docs/api.md shows it.

They load on first use, since the server imports this package for its errors and needs no numpy to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .bundle.verification import Verification
    from .errors import Refused
    from .public import agreement, compare, read_ratings, read_table, verify_bundle
    from .reading.source import Table
    from .stats.agreement import Agreement
    from .stats.results import Comparison
    from .tables.judgements import Judgements

__all__ = [
    "Agreement",
    "Comparison",
    "Judgements",
    "Refused",
    "Table",
    "Verification",
    "agreement",
    "compare",
    "read_ratings",
    "read_table",
    "verify_bundle",
]

_HOMES = {
    "Agreement": "stats.agreement",
    "Comparison": "stats.results",
    "Judgements": "tables.judgements",
    "Refused": "errors",
    "Table": "reading.source",
    "Verification": "bundle.verification",
}

# Hidden from type checkers, which would otherwise let any misspelt name through.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES.get(name, 'public')}", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
