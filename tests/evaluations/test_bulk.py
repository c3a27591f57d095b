import pytest
from django.db import IntegrityError, connection, transaction

from evaluations.bulk import in_little_memory, insert, roomy
from evaluations.models import Case, Suite

AWKWARD = ["tab\there", "line\r\nbreak", "\\N", "\\.", "100% \\ 'quoted' \"é\" 🙂", ""]


def test_rows_come_back_as_given_in_order_and_with_their_defaults(db):
    suite = Suite.objects.create(name="s", version=1)
    rows = [(suite.pk, f"c{n}", text, {"note": text}) for n, text in enumerate(AWKWARD * 50)]
    insert(Case, ["suite", "case_id", "prompt", "extra"], iter(rows))
    stored = suite.cases.values_list("prompt", "extra", "messages", "domain")
    assert list(stored) == [(text, {"note": text}, [], "") for text in AWKWARD * 50]


def test_a_broken_constraint_stores_no_row(db):
    suite = Suite.objects.create(name="s", version=1)
    with pytest.raises(IntegrityError), transaction.atomic():
        insert(Case, ["suite", "case_id"], [(suite.pk, "a"), (suite.pk, "b"), (suite.pk, "a")])
    assert not suite.cases.exists()


def size():
    return connection.vendor == "sqlite" and connection.cursor().execute("PRAGMA cache_size").fetchone()


def test_the_larger_cache_is_given_back_though_the_work_fails(db):
    usual = size()
    with pytest.raises(IntegrityError), transaction.atomic(), roomy():
        assert not usual or size() != usual
        insert(Case, ["suite"], [(None,)])
    assert size() == usual


def test_the_smaller_cache_is_given_back_with_the_first_row_since_a_download_may_stall(db):
    usual = size()
    rows = in_little_memory(size() for _ in range(3))
    # A size below 0 is in kilobytes.
    assert next(rows) == (usual and (-1000,))
    assert size() == usual
    assert list(rows) == [usual, usual]
    assert list(in_little_memory(iter(()))) == []
