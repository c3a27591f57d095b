from contextlib import closing

import pytest
from django.db import close_old_connections, connection

from evaluations.compiled import Compiled, given, write
from evaluations.models import Assignment, Rating
from tests.builders import PAIRWISE, RUBRIC, answers, make_study

pytestmark = pytest.mark.django_db


def fields(instance):
    """With their types, since SQLite's 1 equals True."""
    values = instance and {name: value for name, value in vars(instance).items() if name != "_state"}
    return values and {name: (type(value), value) for name, value in values.items()}


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE], ids=["one output", "a pair"])
def test_a_compiled_query_finds_for_each_argument_what_the_orm_finds(rubric, django_assert_num_queries):
    def query(seat):
        related = Assignment.objects.select_related("seat__study", "unit__case", "seat__person")
        return (
            related.filter(excluded="", seat=seat, position__gt=1).defer("seat__study__title").order_by("key")
        )

    def whole(found):
        return [
            list(map(fields, (a, a.seat, a.seat.study, a.unit, a.unit.case, a.seat.person))) for a in found
        ]

    _, raters = make_study(rubric=rubric)
    compiled = Compiled(lambda: query(given("seat")))
    for seat in (rater.seat for rater in raters):
        expected = whole(query(seat))
        with django_assert_num_queries(1):
            assert whole(compiled(seat=seat.pk)) == expected != []


def test_an_argument_stays_a_value():
    make_study()
    by_key = Compiled(lambda: Assignment.objects.filter(key=given("key")))
    assert by_key.first(key="' OR '' = '") is None


def test_ratings_written_in_plain_sql_read_back_through_the_orm():
    _, (rater, *_) = make_study()
    key = rater.next().json()["assignment"]
    rater.put(key, answers=answers(), comment="100% “so” %s", seconds=2.5)
    rater.put(key, flag="Cut off")
    rated, flagged = Rating.objects.order_by("revision")
    assert (rated.answers, rated.comment, rated.seconds) == (answers(), "100% “so” %s", 2.5)
    assert Rating.objects.get(answers__isnull=True) == flagged
    assert rated.created_at < flagged.created_at <= rater.seat.active_at


@pytest.mark.django_db(transaction=True)
def test_a_connection_that_was_lost_while_idle_is_made_anew(monkeypatch):
    study, _ = make_study()
    raising = ("UPDATE evaluations_study SET seq = seq + 1 WHERE id = %s", study.pk)
    assert write(*raising) == 1
    if connection.vendor == "postgresql":
        with closing(connection.copy()) as other, other.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [connection.connection.info.backend_pid])
    else:
        connection.close()
    monkeypatch.setattr("evaluations.compiled.TRUSTED_SECONDS", 0)
    close_old_connections()
    assert write(*raising) == 1
