"""Many rows at once. `bulk_create` spends ten times longer on its objects than the database does on the rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import JSONField, Model, QuerySet, TextField
from django.db.models.functions import Cast

T = TypeVar("T")
WORTH_ANALYSING, MOST_PARAMETERS = 5000, 999
ROOMY_KILOBYTES, SORTING_KILOBYTES = 64_000, 1000
_FAST_COMPRESSION = (
    "SELECT set_config(name, 'lz4', true) FROM pg_settings "
    "WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
)
"""For this transaction, where PostgreSQL has it. Its usual method takes most of the time of storing long texts."""


@contextmanager
def _page_cache(kilobytes: int) -> Iterator[None]:
    if connection.vendor != "sqlite":
        yield
        return
    connection.ensure_connection()
    # Past Django, which takes no statement in a transaction that has failed.
    database = connection.connection
    (usual,) = database.execute("PRAGMA cache_size").fetchone()
    database.execute(f"PRAGMA cache_size = -{kilobytes}")
    try:
        yield
    finally:
        database.execute(f"PRAGMA cache_size = {usual}")


def roomy() -> AbstractContextManager[None]:
    """With its usual cache of 2 MB, SQLite would write and read the same pages of an index again and again."""
    return _page_cache(ROOMY_KILOBYTES)


def in_little_memory(rows: Iterator[T]) -> Iterator[T]:
    """For a sorted query that has not run yet. SQLite sorts before the first row, in as much again as its cache."""
    with _page_cache(SORTING_KILOBYTES):
        first = list(islice(rows, 1))
    yield from chain(first, rows)


def insert(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Rows hold plain values for the named fields, and get rising ids. Other fields take their defaults.

    `rows` is read while the connection is busy, so it may not query the database.
    """
    fields = {field.name: field for field in model._meta.concrete_fields if not field.primary_key}
    named = [fields.pop(name) for name in names]
    fields = {name: field for name, field in fields.items() if field.get_default() is not None}
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in fields.values()]
    as_json = [place for place, field in enumerate(named) if isinstance(field, JSONField)]

    def completed() -> Iterator[list[Any]]:
        for row in rows:
            values = [*row, *defaults]
            for place in as_json:
                if (value := values[place]) is not None:
                    values[place] = "{}" if value == {} else json.dumps(value)
            yield values

    quoted = connection.ops.quote_name
    columns = [quoted(str(field.column)) for field in (*named, *fields.values())]
    table = quoted(model._meta.db_table)
    target = f"{table} ({', '.join(columns)})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            _insert_on_sqlite(cursor, target, len(columns), chain.from_iterable(completed()))
            return
        cursor.execute(_FAST_COMPRESSION)
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for values in completed():
                copy.write_row(values)
        if cursor.rowcount >= WORTH_ANALYSING:
            # Until autovacuum comes by, the planner would take the table for as small as it was.
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")


def _insert_on_sqlite(cursor: CursorWrapper, target: str, width: int, values: Iterator[Any]) -> None:
    """Many rows to a statement. With OR FAIL, SQLite keeps no journal for each: the transaction undoes them."""
    row = f"({', '.join(['%s'] * width)})"
    batches = iter(lambda: list(islice(values, MOST_PARAMETERS // width * width)), [])
    for size, alike in groupby(batches, len):
        rows = ", ".join([row] * (size // width))
        cursor.executemany(f"INSERT OR FAIL INTO {target} VALUES {rows}", alike)  # type: ignore[arg-type]


def unparsed(*names: str) -> list[Cast]:
    """JSON columns as text, for `parser`."""
    return [Cast(name, TextField()) for name in names]


def parser() -> Callable[[str], Any]:
    """Most rows have the same JSON, such as `{}`. They then share one value, which may not be changed."""
    return lru_cache(256)(json.loads)


def erase(rows: QuerySet[Any]) -> None:
    """Delete rows that nothing refers to, without loading them as `delete` does to find that out."""
    rows._raw_delete(rows.db)
