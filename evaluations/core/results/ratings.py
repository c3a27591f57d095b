"""A study's ratings as plain values, and their conversion into the rows that the statistics take."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, groupby, repeat
from math import isnan, nan
from operator import attrgetter
from sys import intern
from typing import TYPE_CHECKING, NamedTuple

from ..canonical import Keyed
from ..protocol.chain import digest
from ..protocol.units import ALONE, Order, in_order, straight
from ..records import Score, Vote
from ..rubrics.answering import given_answers
from ..rubrics.comparing import PairVote, of_the_set, votes_in
from ..rubrics.dimension import Question
from ..rubrics.rubric import Rubric
from ..rubrics.scoring import Answers, points, question_points, remembering
from ..rubrics.sets import of_output
from ..rubrics.sheet import as_shown, in_unit_order
from ..rubrics.subject import UNBOUND, Subject

if TYPE_CHECKING:
    from ..stats.arrays import Floats, Ints
    from ..stats.score_table import ScoreTable


class Origin(NamedTuple):
    """Where an item came from."""

    item: str
    system: str
    trial: int
    words: int
    measures: Mapping[str, float]
    description: str = ""


class UnitFacts(NamedTuple):
    case_id: str
    """Opaque while blind."""
    domain: str = ""
    origins: tuple[Origin, ...] = ()
    """Empty while blind."""
    subject: Subject = UNBOUND
    """In the unit's own order, where the rubric reads it. No part of it is for a blind reply."""


class StandingRating(NamedTuple):
    """A rater's standing answers on one unit."""

    unit: str
    rater: str
    answers: Answers
    order: Order = ALONE
    excluded: str = ""
    seconds: float | None = None


def blind_sides(unit: str, order: Order) -> list[str]:
    """Ids that hold within one unit only: an item met in every pair of its case would be the baseline."""
    return [intern(f"{unit}-{int(place) + 1}") for place in order]


@dataclass(frozen=True)
class Ratings:
    rubric: Rubric
    units: Mapping[str, UnitFacts]
    standing: Sequence[StandingRating]

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        """By unit; none unless the rubric reads them."""
        return {key: facts.subject for key, facts in self.units.items()} if self.rubric.reads_subject else {}

    @property
    def scored(self) -> list[str]:
        """The outcomes on which each output has a value of its own."""
        return [key for key, outcome in self.rubric.outcomes.items() if not outcome.comparative]

    @cached_property
    def _apart(self) -> "Ratings | None":
        if not (self.rubric.of_each.asked and self.standing and self.standing[0].order != ALONE):
            return None
        units: dict[str, UnitFacts] = {}
        standing = []
        shared: dict[str, Answers] = {}
        for rating in self.standing:
            case_id, domain, origins, subject = self.units[rating.unit]
            for place, item in enumerate(self.items_of(rating)):
                if item not in units:
                    own = int(rating.order[place])
                    about = subject.at(own) if subject.outputs > 1 else subject
                    units[item] = UnitFacts(case_id, domain, origins[own : own + 1], about)
                answers = of_output(rating.answers, place)
                answers = shared.setdefault(repr(answers), answers)
                standing.append(StandingRating(item, rating.rater, answers, ALONE, rating.excluded))
        # So that nothing follows the order on a screen, not even a sum's last digit.
        standing.sort(key=attrgetter("unit"))
        return Ratings(self.rubric.of_each, units, standing)

    @property
    def of_outputs(self) -> "Ratings":
        """With a set's answers about each output as a rating of that output alone, whose unit is its item."""
        return self._apart or self

    def items_of(self, rating: StandingRating) -> list[str]:
        """The ids of its outputs, from left to right."""
        origins = self.units[rating.unit].origins
        return (
            [origin.item for origin in in_order(origins, rating.order)]
            if origins
            else blind_sides(rating.unit, rating.order)
        )

    def rubric_about(self, unit: str) -> Rubric:
        return self.rubric.about(self.units[unit].subject)

    @cached_property
    def _points(self) -> "tuple[Floats, Ints]":
        """Rows with a value or NaN for each outcome, and each rating's row."""
        import numpy as np  # Rating does not need it.

        keys, score, missing = list(self.rubric.outcomes), remembering(question_points), repeat(nan)
        if self.rubric.reads_subject:
            firsts = rows = np.arange(len(self.standing))
        else:
            # Ratings with the same answers often share one dict, which is then scored once.
            ids = np.fromiter(map(id, map(attrgetter("answers"), self.standing)), np.int64)
            _, firsts, rows = np.unique(ids, return_index=True, return_inverse=True)
        about = lru_cache(1)(self.rubric_about)
        scored = (
            map(points(about(rating.unit), rating.answers, score).get, keys, missing)
            for rating in map(self.standing.__getitem__, firsts.tolist())
        )
        values = np.fromiter(chain.from_iterable(scored), np.float64).reshape(len(firsts), len(keys))
        return values, rows

    def _column(self, key: str) -> "Floats":
        values, rows = self._points
        column: Floats = values[rows, list(self.rubric.outcomes).index(key)]
        return column

    @cached_property
    def _labels(self) -> "ScoreTable":
        from ..stats.arrays import crossed  # Loads numpy, which rating does not need.
        from ..stats.score_table import Labels, ScoreTable

        unit = Labels.of([rating.unit for rating in self.standing])
        facts = [self.units[key] for key in unit.names]
        case = unit.renamed([each.case_id for each in facts])
        system = unit.renamed([each.origins[0].system if each.origins else "" for each in facts])
        rater = Labels.of([rating.rater for rating in self.standing])
        return ScoreTable(case, system, unit, rater, crossed(case.codes, unit.codes), {})

    def table(self, keys: Iterable[str] | None = None) -> "ScoreTable":
        """The same as `scores`, in the form that the statistics take fastest."""
        if self._apart:
            return self._apart.table(keys)
        values = {key: self._column(key) for key in (self.scored if keys is None else keys)}
        return replace(self._labels, values=values)

    def scores(self, keys: Iterable[str] | None = None) -> Iterator[Score]:
        if self._apart:
            yield from self._apart.scores(keys)
            return
        for key in self.scored if keys is None else keys:
            for rating, value in zip(self.standing, self._column(key).tolist(), strict=True):
                if not isnan(value):
                    case_id, _, origins, _ = self.units[rating.unit]
                    system = origins[0].system if origins else ""
                    yield Score(case_id, system, rating.unit, rating.rater, key, value)

    def labels(self, question: Question) -> Iterator[tuple[str, list[Sequence[Hashable | None]]]]:
        """For each output, its case and the labels from each rater who answered the question."""
        by_unit, outputs = attrgetter("unit"), self.of_outputs
        for unit, ratings in groupby(sorted(outputs.standing, key=by_unit), by_unit):
            facts = outputs.units[unit]
            bound = [question.about(facts.subject)]
            given = (each for rating in ratings for each in given_answers(bound, rating.answers))
            yield facts.case_id, [own.part_labels(answer) for own, answer in given]

    def preferences(self, keys: Iterable[str] | None = None) -> Iterator[Vote]:
        """One for each two outputs of a unit, with the one that stood earlier as `a`."""
        questions = of_the_set(self.rubric.asked)
        for key in questions if keys is None else keys:
            question, known = questions[key], dict[int, list[PairVote]]()
            graded = question.graded
            for rating in self.standing:
                if (votes := known.get(id(rating.answers))) is None:
                    votes = known[id(rating.answers)] = votes_in(question, rating.answers)
                case_id, _, origins, _ = self.units[rating.unit]
                items = self.items_of(rating)
                systems = (
                    [origin.system for origin in in_order(origins, rating.order)]
                    if origins
                    else [""] * len(items)
                )
                for vote in votes:
                    a, b, lean = vote
                    sides = systems[a], systems[b], items[a], items[b]
                    yield Vote(case_id, *sides, rating.rater, key, vote.winner, lean if graded else None)

    def inapplicable(self, question: Question) -> Iterator[Score]:
        """For each output on a screen where a question of the set was answered, 1 if it did not apply."""
        for rating in self.standing:
            if (answer := rating.answers.get(question.key)) is not None:
                case_id, _, origins, _ = self.units[rating.unit]
                value = int(question.does_not_apply(answer))
                yield from (
                    Score(case_id, o.system, o.item, rating.rater, question.key, value) for o in origins
                )

    def keeping(self, *exclusions: str) -> "Ratings":
        """The ratings that count, and those left out for one of the given reasons."""
        allowed = ("", *exclusions)
        kept = [rating for rating in self.standing if rating.excluded in allowed]
        return self if len(kept) == len(self.standing) else Ratings(self.rubric, self.units, kept)

    def of_cases(self, case_ids: Iterable[str]) -> "Ratings":
        """The ratings of these cases only. The other cases' units stay, unrated."""
        wanted = set(case_ids)
        kept = [rating for rating in self.standing if self.units[rating.unit].case_id in wanted]
        return self if len(kept) == len(self.standing) else Ratings(self.rubric, self.units, kept)

    def widest(self, key: str) -> float:
        """The most by which two systems can differ on an outcome in any of the cases, rated or not."""
        return self.rubric.widest(key, self.subjects.values())

    def seal(self, secret: Keyed) -> str:
        """Binds a look to the ratings that it was taken on. With no secret, one could try answers against it."""
        rows = ({"unit": each.unit, "rater": each.rater, "answers": each.answers} for each in self.standing)
        return secret("look/v1", digest(rows))

    def by_output(self) -> "Ratings":
        """As though every rater had seen each unit in its own order."""
        turned: dict[tuple[int, Order], tuple[Answers, Order]] = {}
        standing = []
        for rating in self.standing:
            if (known := (id(rating.answers), rating.order)) not in turned:
                turned[known] = (
                    in_unit_order(self.rubric, rating.answers, rating.order),
                    straight(len(rating.order)),
                )
            standing.append(StandingRating(rating.unit, rating.rater, *turned[known], *rating[4:]))
        return Ratings(self.rubric, self.units, standing)

    def overruled(self, rulings: Mapping[str, Answers]) -> "Ratings":
        """With each ruling in place of every rating of its unit, so that units keep their weight."""
        ratings = [
            rating._replace(answers=as_shown(self.rubric, rulings[rating.unit], rating.order))
            if rating.unit in rulings
            else rating
            for rating in self.standing
        ]
        return Ratings(self.rubric, self.units, ratings)
