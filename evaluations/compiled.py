"""Queries that are turned into SQL once. Building a query costs the ORM many times what running it does."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any, Generic, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL

Row = TypeVar("Row")
TRUSTED_SECONDS = 1
"""A connection that has just answered is not asked whether it is alive, as Django would in each request."""


@dataclass(frozen=True)
class _Blank:
    name: str


def given(name: str) -> Any:
    """Stands in a compiled query's filter for the argument of that name."""
    return RawSQL("%s", [_Blank(name)])


class _Instances:
    """Makes one model's instances from its part of a row, as unpickling does: with no `__init__` or signal."""

    def __init__(self, part: dict[str, Any], columns: Sequence[Any]) -> None:
        own = part["select_fields"]
        self.model, self.places = part["model"], slice(own[0], own[-1] + 1)
        self.names = [columns[place].target.attname for place in own]
        self.related = {
            other["field"].cache_name: _Instances(other, columns)
            for other in part.get("related_klass_infos", ())
        }

    def __call__(self, row: list[Any]) -> Any:
        values = dict(zip(self.names, row[self.places], strict=True))
        if values["id"] is None:
            return None
        instance = self.model.__new__(self.model)
        instance.__dict__ = values
        state = instance._state = ModelState()
        state.db, state.adding = DEFAULT_DB_ALIAS, False
        state.fields_cache = {name: make(row) for name, make in self.related.items()}
        return instance


class Compiled(Generic[Row]):
    """Called with a text or a number for each `given`, it returns what the query set would hold.

    It keeps to `values_list`, `defer` and `select_related` along foreign keys, but not to annotations or
    `prefetch_related`. It reads the ORM's own inner parts, which a new major version of Django may change.
    """

    def __init__(self, query: Callable[[], QuerySet[Any, Row]]) -> None:
        self._query = query

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        compiler: Any = self._query().query.get_compiler(DEFAULT_DB_ALIAS)
        sql, params = compiler.as_sql()
        columns = [column for column, _, _ in compiler.select]
        make = tuple if compiler.query.values_select else _Instances(compiler.klass_info, columns)
        return sql, params, compiler.get_converters(columns), make

    def __call__(self, **values: str | int) -> list[Row]:
        sql, params, converters, make = self._parts
        connection = connections[DEFAULT_DB_ALIAS]
        filled = [values[param.name] if isinstance(param, _Blank) else param for param in params]
        with connection.wrap_database_errors:
            rows = [list(row) for row in _run(connection, sql, filled).fetchall()]
        for row in rows:
            for place, (conversions, column) in converters.items():
                for convert in conversions:
                    row[place] = convert(row[place], column, connection)
        return [make(row) for row in rows]

    def first(self, **values: str | int) -> Row | None:
        return next(iter(self(**values)), None)


def write(sql: str, *values: object) -> int:
    """Run one statement, and return how many rows it changed."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.wrap_database_errors:
        return int(_run(connection, sql, values).rowcount)


def _run(connection: Any, sql: str, values: Sequence[object]) -> Any:
    """Returns the cursor: the driver's own, unless queries are being watched."""
    if connection.queries_logged or connection.execute_wrappers or not connection.connection:
        cursor = connection.cursor()
        cursor.execute(sql, values)
        return cursor
    connection.validate_no_broken_transaction()
    if connection.vendor == "sqlite":
        return connection.connection.execute(sql.replace("%s", "?"), values)
    if time.monotonic() < _Prepared.on(connection).answered + TRUSTED_SECONDS:
        connection.health_check_done = True
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    return _Prepared.on(connection).run(sql, values)


class _Prepared:
    """One PostgreSQL connection's statements. Django's cursor writes values into the SQL, so none could be prepared."""

    def __init__(self, connection: Any) -> None:
        self.driver, self.new_cursor = connection.connection, connection.Database.Cursor
        self.cursors: dict[str, tuple[str, Any]] = {}
        self.answered = -inf

    @classmethod
    def on(cls, connection: Any) -> "_Prepared":
        if not hasattr(connection.connection, "ours"):
            connection.connection.ours = cls(connection)
        return cast(_Prepared, connection.connection.ours)

    def run(self, sql: str, values: Sequence[object]) -> Any:
        # A cursor that is given the very same string again keeps what it has worked out for it.
        if sql not in self.cursors:
            self.cursors[sql] = sql, self.new_cursor(self.driver)
        sql, cursor = self.cursors[sql]
        # Left on, psycopg would keep the text of the ORM's last hundred statements, with all their values.
        self.driver.prepare_threshold = 0
        try:
            cursor.execute(sql, values)
        finally:
            self.driver.prepare_threshold = None
        self.answered = time.monotonic()
        return cursor
