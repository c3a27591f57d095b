"""A judging's scores under their systems' names. Each function refuses while the blind hides them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from statistics import fmean
from typing import Any, TypedDict

from django.db.models import Q, QuerySet

from evaluations.analysis import evidence
from evaluations.analysis.rating_tables import Table
from evaluations.core.errors import Refused
from evaluations.core.protocol.units import Order, Slot, in_order, item_key, straight
from evaluations.core.records import SECOND_PASS
from evaluations.core.results.ratings import Origin, Ratings, StandingRating, UnitFacts
from evaluations.core.rubrics.comparing import of_the_set, votes_in
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.scoring import Answers, answer_cells, flat_answers, points
from evaluations.core.tables.meanings import meaning_cells
from evaluations.core.tables.names import GRADE
from evaluations.models import Person, Place, Study, StudyCase

from ..exposure import expose
from ..models import JudgeScore, Judging, Secret
from .access import require_scores_shown
from .media import judged_text
from .prompt import Task, judges_order

PROVENANCE = ("reason", "score_id", "seal")


def _scores(judging: Judging, votes: bool) -> QuerySet[JudgeScore]:
    """Those of pairs and sets, or those of single outputs."""
    rubric, scores = judging.judge.rubric_version.rubric, judging.scores.all()
    if not judging.study:
        return scores.none() if votes else scores
    scores = scores if judging.basis else scores.filter(unit__case__withdrawn=False)
    if not (rubric.of_set if votes else rubric.of_each).asked:
        return scores.none()
    return scores.filter(place__isnull=votes) if rubric.of_set.asked else scores


def _orders(study: Study, cases: Sequence[StudyCase] | None) -> dict[str, Order]:
    """By unit, the order in which a judge first got a set."""
    places = Place.objects.filter(unit__case__study=study).order_by("unit", "number")
    places = places if cases is None else places.filter(unit__case__in=cases)
    texts = places.values_list("unit__key", "item__text", "item__parts").iterator(2000)
    return {
        unit: judges_order([judged_text(*row[1:]) for row in own])
        for unit, own in groupby(texts, itemgetter(0))
    }


def judged(
    judging: Judging, votes: bool, *more: str, case: StudyCase | None = None
) -> Iterator[tuple[UnitFacts, StandingRating, list[Any]]]:
    """Each score as a rating, with `more` of its fields. An output of a set that it saw alone is a unit."""
    name, scores = str(judging.judge), _scores(judging, votes)
    cases = [case] if case else None
    if case:
        scores = scores.filter(Q(about__case_id=str(case.case)) if judging.basis else Q(unit__case=case))
    if judging.study and judging.basis:
        yield from _judged_as_a_draft(judging.study, name, scores, more)
        return
    if not judging.study:
        fields = ("output", "output__case__case_id", "output__system", "output__trial", "answers")
        for output, case_id, system, trial, answers, *rest in (
            scores.order_by("output").values_list(*fields, *more).iterator(2000)
        ):
            yield (
                UnitFacts(case_id, "", (Origin("", system, trial, 0, {}),)),
                StandingRating(str(output), name, answers),
                rest,
            )
        return
    units = evidence.unit_facts(judging.study, cases)
    orders = _orders(judging.study, cases) if votes and judging.study.side_by_side else {}
    rows = scores.order_by("unit__key", "swapped", "place").values_list(
        "unit__key", "swapped", "place", "answers", *more
    )
    for unit, swapped, place, answers, *rest in rows.iterator(2000):
        facts = units[unit]
        if place is not None:
            subject = facts.subject.at(place) if facts.subject.outputs > 1 else facts.subject
            unit, facts = (
                facts.origins[place].item,
                facts._replace(origins=(facts.origins[place],), subject=subject),
            )
        order = orders.get(unit) or straight(len(facts.origins))
        yield facts, StandingRating(unit, name, answers, order[::-1] if swapped else order), rest


def _judged_as_a_draft(
    study: Study, name: str, scores: QuerySet[JudgeScore], more: Sequence[str]
) -> Iterator[tuple[UnitFacts, StandingRating, list[Any]]]:
    """An output that people did not rate has the id that it would have had."""
    secret = Secret.of(study)
    withdrawn = set(study.withdrawn_ids)
    rows = scores.order_by("pk").values_list("key", "about", "task", "answers", *more)
    for key, about, task, answers, *rest in rows.iterator(500):
        if (case_id := about["case_id"]) not in withdrawn:
            slots = (Slot(*output) for output in about["outputs"])
            origins = tuple(Origin(item_key(secret, case_id, slot), *slot, 0, {}) for slot in slots)
            unit = key if len(origins) > 1 else origins[0].item
            facts = UnitFacts(case_id, "", origins, Task(**task).subject)
            yield facts, StandingRating(unit, name, answers, straight(len(origins))), rest


def as_ratings(judging: Judging, *, votes: bool) -> Ratings:
    """Its votes, or its scores, in the shape of a study's ratings and with the judge as the one rater."""
    require_scores_shown(judging)
    whole = judging.judge.rubric_version.rubric
    rubric = whole.of_set if votes else whole.of_each
    units, standing = {}, []
    # A study's units know what they are about, and of a run's outputs the task does.
    more = ["task"] if judging.run and rubric.reads_subject else []
    for facts, rating, task in judged(judging, votes, *more):
        units[rating.unit] = facts._replace(subject=Task(**task[0]).subject) if task else facts
        standing.append(rating)
    return Ratings(rubric, units, sorted(standing, key=lambda rating: rating.unit))


class Means(TypedDict):
    dimensions: list[str]
    lower_is_better: list[str]
    systems: dict[str, dict[str, float]]
    flips: dict[str, dict[str, int]]


def summary(judging: Judging) -> Means:
    """Each system's mean by dimension: of points, or of its share of the votes. Cases weigh alike."""
    scored, compared = as_ratings(judging, votes=False), as_ratings(judging, votes=True)
    outcomes = (compared.rubric if judging.study else scored.rubric).outcomes | scored.rubric.outcomes
    keys = [
        key
        for key, outcome in outcomes.items()
        if outcome.parent not in outcomes or outcome.counts_not_applicable
    ]
    values: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for score in scored.scores(key for key in keys if not outcomes[key].comparative):
        values[score.system, score.dimension][score.case_id].append(score.value)
    winners: dict[str, dict[frozenset[str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for vote in compared.preferences():
        share = {"a": 1.0, "tie": 0.5, "b": 0.0}[vote.winner]
        values[vote.system_a, vote.dimension][vote.case_id].append(share)
        values[vote.system_b, vote.dimension][vote.case_id].append(1 - share)
        winner = {"a": vote.unit_a, "tie": "", "b": vote.unit_b}[vote.winner]
        winners[vote.dimension][frozenset((vote.unit_a, vote.unit_b))].append(winner)
    both = {key: [named for named in pairs.values() if len(named) == 2] for key, pairs in winners.items()}
    flips = {
        key: {"flips": sum(a != b for a, b in pairs), "pairs": len(pairs)} for key, pairs in both.items()
    }
    systems = {
        system: {
            key: outcomes[key].shown(fmean(map(fmean, values[system, key].values())))
            for key in keys
            if (system, key) in values
        }
        for system in sorted({system for system, _ in values})
    }
    lower = [key for key in keys if outcomes[key].better == "lower"]
    return {"dimensions": keys, "lower_is_better": lower, "systems": systems, "flips": flips}


def score_table(judging: Judging, *, by: Person, votes: bool = False) -> Table:
    """As a table of ratings or preferences, with each value's reason and seal. `votes` picks where it has both."""
    require_scores_shown(judging)
    if judging.run:
        # Reasons quote the texts.
        expose(by, [judging.run], "exported a judge's scores of them")
    rubric = judging.judge.rubric_version.rubric
    if votes and not (judging.study and rubric.of_set.asked):
        raise Refused(f"Judging {judging} compared no outputs, so it has no votes.")
    votes |= bool(judging.basis and judging.study and judging.study.primary.comparative)
    return _vote_table(judging, rubric.of_set) if votes or not rubric.of_each.asked else _value_table(judging)


def _value_table(judging: Judging) -> Table:
    parts = ["system", "trial", *(["item_id"] if judging.study else [])]
    ratings = as_ratings(judging, votes=False)
    more, meanings = meaning_cells(ratings.rubric.outcomes.values())

    def rows() -> Iterator[list[Any]]:
        for facts, rating, (reasons, key, seal) in judged(judging, False, "reasons", "key", "seal"):
            if rating.unit not in ratings.units:
                continue
            (origin,), rubric = facts.origins, ratings.rubric_about(rating.unit)
            lead = [facts.case_id, *(origin.system, origin.trial, origin.item)[: len(parts)], rating.rater]
            raw, earned = _cells(rubric, rating.answers), points(rubric, rating.answers)
            sealed = iter([json.dumps(seal, sort_keys=True)])
            for name in dict.fromkeys([*(name for name in rubric.outcomes if name in earned), *raw]):
                cells = [earned.get(name), raw.get(name, ""), *meanings.get(name, [""] * len(more))]
                yield [*lead, name, *cells, reasons.get(name, ""), key, next(sealed, "")]

    return ["case_id", *parts, "rater", "dimension", "value", "answer", *more, *PROVENANCE], rows()


def _cells(rubric: Rubric, answers: Answers) -> dict[str, object]:
    """As in a study's exports, but with a yes or no as the judge wrote it."""
    given, cells = flat_answers(answers), answer_cells(rubric, answers)
    return cells | {key: given[key] for key in cells if isinstance(given.get(key), bool)}


def _vote_table(judging: Judging, rubric: Rubric) -> Table:
    questions = of_the_set(rubric.asked)
    graded = [GRADE] if rubric.graded else []
    more, meanings = meaning_cells(rubric.outcomes.values())

    def rows() -> Iterator[list[Any]]:
        scores = judged(judging, True, "reasons", "key", "seal", "swapped")
        for facts, rating, (reasons, key, seal, swapped) in scores:
            shown = [
                (origin.system, origin.trial, origin.item) for origin in in_order(facts.origins, rating.order)
            ]
            who = rating.rater + SECOND_PASS * swapped
            sealed = iter([json.dumps(seal, sort_keys=True)])
            for name, question in questions.items():
                for vote in votes_in(question, rating.answers):
                    lead = [facts.case_id, *shown[vote.first], *shown[vote.second], who, name]
                    grade = [vote.lean if question.graded else None] if graded else []
                    cells = [vote.winner, *grade, *meanings[name]]
                    yield [*lead, *cells, reasons.get(name, ""), key, next(sealed, "")]

    sides = [f"{part}_{side}" for side in "ab" for part in ("system", "trial", "item")]
    return ["case_id", *sides, "rater", "dimension", "winner", *graded, *more, *PROVENANCE], rows()
