"""What the log binds: every revision of every rating and ruling, and the guesses."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import compress, islice
from typing import Any

from django.db.models import OuterRef, Q, Subquery, TextField
from django.db.models.functions import Cast

from ..core.canonical import Canonical, canon, canon_objects, content_hash
from ..core.protocol.units import SWAPPED
from ..core.results.ratings import Ratings
from ..core.stages import READING, stage
from ..models import Adjudication, Assignment, Guess, Rating, Study
from . import evidence

Fields = dict[str, Any]
"""Paths or expressions, by the name that they get."""
Columns = dict[str, Sequence[Any]]


def order_column(study: Study, field: str) -> Fields:
    """The order shown, for `evidence.rows`: that of a set written out, and otherwise as one bit."""
    return {"order": field} if study.side_by_side else {"swapped": Q(**{field: SWAPPED})}


def _rating_fields(study: Study) -> Fields:
    return {
        **{name: name for name in ("revision", "answers", "comment", "flag", "seconds")},
        "rater": "assignment__seat__pseudonym",
        "unit": "assignment__unit__key",
        **order_column(study, "assignment__order"),
        "excluded": "assignment__excluded",
        "at": "created_at",
    }


def rating_rows(study: Study) -> Iterator[dict[str, Any]]:
    ratings = Rating.objects.filter(assignment__seat__study=study)
    return evidence.rows(ratings.order_by("assignment", "revision"), **_rating_fields(study))


def _hashed(study: Study, more: Fields, **only: int) -> Iterator[tuple[list[bytes], Columns]]:
    """A few ratings at a time: the hashes of their `rating_rows`, and their columns with `more`.

    Answers and times are read as text, since making objects of them would take longer than all the rest.
    """
    bound = _rating_fields(study) | {
        "answers": evidence.ANSWERS_AS_TEXT,
        "at": Cast("created_at", TextField()),
    }
    fields = bound | more
    ratings = Rating.objects.filter(assignment__seat__study=study, **only)
    stored = ratings.values_list(*fields.values()).iterator(evidence.CHUNK)

    @lru_cache(evidence.REMEMBERED_ANSWERS)
    def canonical(answers: str | None) -> Canonical:
        return Canonical(canon(answers and json.loads(answers)).decode())

    while chunk := list(islice(stored, evidence.CHUNK)):
        columns: Columns = dict(zip(fields, zip(*chunk, strict=True), strict=True))
        written: Columns = {name: columns[name] for name in bound} | {
            "answers": list(map(canonical, columns["answers"])),
            "at": [f"{at[:10]}T{at[11:19]}+00:00" for at in columns["at"]],
        }
        yield [sha256(row).digest() for row in canon_objects(written)], columns


def rating_hashes(study: Study, **only: int) -> list[bytes]:
    """`only` narrows the ratings, as `filter` does."""
    return [each for hashes, _ in _hashed(study, {}, **only) for each in hashes]


def hashes_and_ratings(study: Study, **only: int) -> tuple[list[bytes], Ratings]:
    """`rating_hashes` and `evidence.ratings_of`, in one reading."""
    stage(READING)
    every: list[bytes] = []
    more = {**evidence.STANDING, "stands": evidence.IS_LAST & evidence.NO_CHECK & Q(flag="")}

    def standing() -> Iterator[tuple[Any, ...]]:
        for hashes, columns in _hashed(study, more, **only):
            every.extend(hashes)
            yield from compress(
                zip(*map(columns.__getitem__, evidence.STANDING), strict=True), columns["stands"]
            )

    return every, Ratings(study.rubric, evidence.unit_facts(study), evidence.as_standing(standing()))


def salt(study: Study) -> str:
    """From one assignment's key of each seat. They are random, only their raters know them, and closing fixes them."""
    first = Assignment.objects.filter(seat=OuterRef("pk")).order_by("unit").values("key")[:1]
    return content_hash(list(study.seats.annotate(key=Subquery(first)).values_list("key", flat=True)))


def guess_rows(study: Study) -> Iterator[dict[str, Any]]:
    guesses = Guess.objects.filter(seat__study=study).order_by("pk")
    return evidence.rows(guesses, "choice", rater="seat__pseudonym", item="item__key")


def adjudication_rows(study: Study) -> Iterator[dict[str, Any]]:
    rulings = Adjudication.objects.filter(unit__case__study=study).order_by("unit", "revision")
    renamed = {"adjudicator": "adjudicator__pseudonym", "unit": "unit__key", "at": "created_at"}
    return evidence.rows(rulings, "revision", "answers", "comment", **renamed)
