"""A study that many tests begin with is built once in a process. The next test gets a copy of its rows."""

import pickle
from functools import wraps
from inspect import isfunction

import pytest
from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction

from evaluations.accounts import owner
from evaluations.models import Credential, Person, Study

_built = {}
_patches = []
"""The running test's `monkeypatch`, until it has its first study."""


@pytest.fixture(autouse=True)
def _first_study_may_be_a_copy(monkeypatch):
    _patches.append(monkeypatch)
    yield
    _patches.clear()


def built_once(build):
    """For a function that makes a study from its keywords alone, and returns it."""

    @wraps(build)
    def built(**options):
        try:
            key = _key(build, options)
            if not key or not _only_the_owner_is_stored():
                return build(**options)
            if key in _built:
                _insert(_built[key])
            else:
                build(**options)
                _built[key] = {model: rows for model, rows in _rows().items() if rows}
            return Study.objects.get()
        finally:
            # A test that undoes its study and builds another wants another secret.
            _patches.clear()

    return built


def _key(build, options):
    """None where the test has patched the product, or an option cannot be compared with another test's."""
    if not _patches or _patches[0]._setattr:
        return None
    plain = {name: _code(value) for name, value in options.items() if name != "by"}
    try:
        return build, settings.LARGE_STUDY, pickle.dumps(plain)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None


def _code(value):
    """A lambda is made anew for each test, but its code is not."""
    self_contained = isfunction(value) and not (value.__closure__ or value.__defaults__)
    return id(value.__code__) if self_contained else value


def _models():
    ours = (apps.get_app_config(app).get_models(include_auto_created=True) for app in ("evaluations", "runs"))
    return [model for models in ours for model in models if model not in (Person, Credential)]


def _only_the_owner_is_stored():
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(f"SELECT 1 FROM {model._meta.db_table}" for model in _models()))
        return not cursor.fetchall() and not Person.objects.exclude(pk=owner().pk).exists()


def _rows():
    with connection.cursor() as cursor:
        return {
            model: cursor.execute(f"SELECT {_columns(model)} FROM {model._meta.db_table}").fetchall()
            for model in _models()
        }


def _columns(model):
    return ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)


def _insert(tables):
    """PostgreSQL gives each test's owner another id."""
    by = owner().pk
    with transaction.atomic(), connection.cursor() as cursor:
        for model, rows in tables.items():
            of_person = [field.related_model is Person for field in model._meta.concrete_fields]
            blanks = ", ".join(["%s"] * len(of_person))
            cursor.executemany(
                f"INSERT INTO {model._meta.db_table} ({_columns(model)}) VALUES ({blanks})",
                [
                    [by if ours and cell else cell for cell, ours in zip(row, of_person, strict=True)]
                    for row in rows
                ],
            )
        # A restore in between may have set PostgreSQL's sequences back, and new rows must follow the copied ones.
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables)):
            cursor.execute(statement)
