"""Reads a study's ratings out of the database as plain values. Every figure and export starts here."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter, itemgetter
from sys import intern
from typing import Any

from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast

from ..core.results.ratings import Origin, Ratings, StandingRating, UnitFacts
from ..core.rubrics.scoring import Answers
from ..core.rubrics.sets import EACH
from ..core.stages import READING, stage
from ..models import Adjudication, Assignment, Rating, Reveal, Study, StudyCase, Unit
from ..protocol.subjects import subjects_of

CHUNK = 1000
REMEMBERED_ANSWERS = 100_000
# docs/protocol.md has the simulation behind these.
FEW_EQUATIONS, MANY_EQUATIONS, CASES_AN_EQUATION = 5, 20, 4
ANSWERS_AS_TEXT = Cast("answers", TextField())
"""Most ratings repeat another's answers, and text can be looked up without being parsed."""
STANDING: dict[str, Any] = {
    "unit": "assignment__unit__key",
    "rater": "assignment__seat__pseudonym",
    "answers": ANSWERS_AS_TEXT,
    "order": "assignment__order",
    "excluded": "assignment__excluded",
    "seconds": "seconds",
}
IS_LAST = Q(revision=F("assignment__revision"))
NO_CHECK = Q(assignment__unit__reference__isnull=True)


def standing_ratings(study: Study) -> QuerySet[Rating]:
    """Each assignment's last revision, flags and attention checks included."""
    return Rating.objects.filter(IS_LAST, assignment__seat__study=study)


def study_ratings(study: Study) -> QuerySet[Rating]:
    return standing_ratings(study).filter(NO_CHECK)


def checks(study: Study) -> list[int]:
    """The units that are attention checks."""
    units = Unit.objects.filter(case__study=study, case__case__isnull=True)
    return list(units.values_list("pk", flat=True))


def standing_of(ratings: QuerySet[Rating]) -> list[StandingRating]:
    return as_standing(ratings.filter(flag="").values_list(*STANDING.values()).iterator(CHUNK))


def as_standing(stored: Iterable[tuple[Any, ...]]) -> list[StandingRating]:
    """From the fields of `STANDING`. Equal names and answers are one object, which nobody may change."""
    read = _answer_reader()
    standing = [
        StandingRating(intern(unit), intern(rater), read(answers), intern(order), intern(excluded), seconds)
        for unit, rater, answers, order, excluded, seconds in stored
    ]
    # Sorted, so that sums are taken in one order and figures repeat to the last digit.
    standing.sort(key=attrgetter("rater"))
    standing.sort(key=attrgetter("unit"))
    return standing


def _answer_reader() -> Callable[[str], Answers]:
    checklists: dict[object, object] = {}

    @lru_cache(REMEMBERED_ANSWERS)
    def read(text: str) -> Answers:
        return {
            intern(key): checklists.setdefault(tuple(given.items()), given)
            if type(given) is dict and key != EACH
            else given
            for key, given in json.loads(text).items()
        }

    return read


def reveals(study: Study) -> QuerySet[Reveal]:
    return Reveal.objects.filter(item__case__study=study)


def baseline(study: Study) -> str | None:
    return reveals(study).filter(is_baseline=True).values_list("system", flat=True).first()


def unit_facts(study: Study, cases: Sequence[StudyCase] | None = None) -> dict[str, UnitFacts]:
    """Opaque until the study is unblinded."""
    facts = _facts(study, cases)
    subjects = subjects_of(study, reference__isnull=True, **({} if cases is None else {"case__in": cases}))
    return facts | {key: facts[key]._replace(subject=s) for key, s in subjects.items()} if subjects else facts


def _facts(study: Study, cases: Sequence[StudyCase] | None) -> dict[str, UnitFacts]:
    units, revealed = (
        Unit.objects.filter(case__study=study, reference__isnull=True).order_by("pk"),
        reveals(study),
    )
    if cases is not None:
        units, revealed = units.filter(case__in=cases), revealed.filter(item__case__in=cases)
    if not study.is_unblinded:
        keys = units.values_list("key", "case__key").iterator(CHUNK)
        return {intern(key): UnitFacts(intern(case)) for key, case in keys}
    sources = revealed.values_list("item", "item__key", "system", "trial", "words", "measures", "description")
    origins = {
        item: Origin(intern(key), intern(system), trial, words, measures, intern(description))
        for item, key, system, trial, words, measures, description in sources.iterator(CHUNK)
    }
    stored = units.order_by("pk", "places__number").values_list(
        "key", "case__case__case_id", "case__case__domain", "places__item"
    )
    return {
        intern(key): UnitFacts(
            intern(case_id), intern(domain), tuple([origins[place[3]] for place in places])
        )
        for (key, case_id, domain), places in groupby(stored.iterator(CHUNK), itemgetter(0, 1, 2))
    }


def ratings_of(study: Study, cases: Sequence[StudyCase] | None = None) -> Ratings:
    """Every standing rating, or those of some cases, the excluded among them. `keeping()` leaves those that count."""
    stage(READING)
    ratings = study_ratings(study)
    standing = standing_of(ratings if cases is None else ratings.filter(assignment__unit__case__in=cases))
    return Ratings(study.rubric, unit_facts(study, cases), standing)


def _places_give_away(study: Study) -> bool:
    """Whether it would tell too much to know in which place of its case each rater had each unit.

    Each seat has each system, or each pair of systems, in each place equally often, so each place but the last
    gives an equation. A few sort the units of a few cases, and many show how wide the margin is.
    """
    cases = study.own_cases.count()
    units = Unit.objects.filter(case__study=study, reference__isnull=True).count()
    if study.route_by or study.blind_settings.missing_outputs == "keep":
        # The cases of one tag, or that lack the same outputs, give equations of their own, over fewer cases.
        return units > cases
    # Handing one seat's work to another takes no equation away.
    seats = max(study.blind_settings.raters, study.seats.filter(retired=False).count())
    equations = seats * (math.ceil(units / cases) - 1)
    return equations >= max(FEW_EQUATIONS, min(MANY_EQUATIONS, cases / CASES_AN_EQUATION))


def holds_back(study: Study) -> bool:
    """Whether a rater's ratings of a case stay out of exports and figures until they have finished it."""
    return study.is_open and _places_give_away(study)


def held_back(study: Study) -> set[tuple[str, str]]:
    """Each rater with the key of a case that is not shown yet. Read it before the ratings, so that none slips in."""
    if study.is_unblinded or not study.commitment or not _places_give_away(study):
        return set()
    assignments = Assignment.objects.filter(seat__study=study).values_list(
        "seat__pseudonym", "unit__case__key"
    )
    waiting = set(assignments.filter(revision=0).distinct() if study.is_open else ())
    # Handing a case on or withdrawing it removes what was unrated, so it stays half done for good.
    rated = Counter(assignments.exclude(excluded=""))
    units = Counter(
        Unit.objects.filter(case__study=study).values_list("case__key", flat=True) if rated else ()
    )
    return waiting | {(rater, case) for (rater, case), count in rated.items() if count < units[case]}


def shown_ratings(study: Study) -> Ratings:
    """As `ratings_of`, for the figures that a coordinator is shown."""
    unfinished, every = held_back(study), ratings_of(study)
    if not unfinished:
        return every
    shown = [
        each for each in every.standing if (each.rater, every.units[each.unit].case_id) not in unfinished
    ]
    return Ratings(every.rubric, every.units, shown)


def adjudicated(study: Study) -> dict[str, Answers]:
    rulings = Adjudication.objects.filter(unit__case__study=study).order_by("revision")
    return dict(rulings.values_list("unit__key", "answers"))


def rows(query: QuerySet[Any], *fields: str, **renamed: Any) -> Iterator[dict[str, Any]]:
    """A few at a time. A time, under the name `at`, comes as text."""
    names = (*fields, *renamed)
    for values in query.values_list(*fields, *renamed.values()).iterator(CHUNK):
        row = dict(zip(names, values, strict=True))
        if "at" in row:
            row["at"] = row["at"].isoformat(timespec="seconds")
        yield row
