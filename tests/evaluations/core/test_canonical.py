import hashlib

from hypothesis import given
from hypothesis import strategies as st

from evaluations.core.canonical import Keyed, canon, canon_objects
from evaluations.core.protocol.chain import digest

KEY = Keyed(bytes(range(32)))


def test_keyed_order_matches_the_published_vector():
    assert KEY.shuffled("abcde", "order/v1", "s1", "r1") == list("dabce")


def test_commitment_matches_the_published_vector():
    expected = "7d25b7f645b38cc03ccdacef30c3ab71b65565d593b0d81c5a7e82b576f8afb1"
    assert KEY("commit/v1", {"a": 1, "b": "é"}) == expected


def test_canonical_json_sorts_keys_and_has_no_floats_spaces_or_escapes():
    assert (
        canon({"b": [0.5, None, True], "a": {"é": 1.0}}) == '{"a":{"é":"1.0"},"b":["0.5",null,true]}'.encode()
    )


def test_floats_are_found_in_lists_of_lists():
    assert canon([("a", True), ["b", 0.5], [[1.0]]]) == b'[["a",true],["b","0.5"],[["1.0"]]]'


def test_a_seed_is_keyed_by_the_hash_of_its_digits():
    assert Keyed.from_seed(42)("x") == Keyed(hashlib.sha256(b"42").digest())("x")


def test_a_digest_ignores_order_but_not_repeats():
    a, b = {"n": 1}, {"n": 2}
    assert digest([a, b]) == digest([b, a]) != digest([a, b, b])


CELLS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.floats(), max_size=2)
)


@given(st.lists(st.fixed_dictionaries({"b%s": CELLS, "a": CELLS, '"é': st.text()}), min_size=1, max_size=4))
def test_a_table_is_written_as_its_rows_would_be(rows):
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    assert list(canon_objects(columns)) == list(map(canon, rows))
