"""The exports that hold ratings and rulings. While blind they have opaque ids and values, and nothing else."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from django.db.models import Count, FilteredRelation, Q, QuerySet

from ..bulk import in_little_memory
from ..core.protocol.units import STRAIGHT, SWAPPED, straight
from ..core.results.ratings import blind_sides
from ..core.rubrics.comparing import of_the_set, votes_in
from ..core.rubrics.dimension import Question
from ..core.rubrics.rubric import TOTAL, Rubric
from ..core.rubrics.scoring import REMEMBERED, added, points, question_cells, question_points, remembering
from ..core.rubrics.sheet import in_unit_order
from ..core.tables.meanings import HOW_TO_READ, how_to_read, meaning_cells
from ..core.tables.names import GRADE
from ..core.tables.writing import Fan, csv_cells, repeating_cells
from ..models import Adjudication, Place, Study
from ..protocol.subjects import subjects_of
from . import evidence, set_rows
from .set_rows import Row

Table = tuple[Sequence[str], Iterable[Sequence[object] | Fan]]


def _subject(study: Study, query: QuerySet[Any], unit: str) -> tuple[QuerySet[Any], dict[str, str]]:
    """The columns that say what was rated, with their fields in the query. `unit` is the path to it."""
    if not study.is_unblinded:
        return query, {"case_id": f"{unit}__case__key", "item_id": f"{unit}__key"}
    columns = {"case_id": f"{unit}__case__case__case_id", "item_id": f"{unit}__key"}
    for number, suffix in enumerate({"rubric": [""], "pairwise": ["_a", "_b"]}.get(study.design, [])):
        place = FilteredRelation(f"{unit}__places", condition=Q(**{f"{unit}__places__number": number}))
        query = query.annotate(**{f"place{number}": place})
        columns |= {name + suffix: f"place{number}__item__reveal__{name}" for name in ("system", "trial")}
    return query, columns


def _rating_rows(
    study: Study, *, flags: bool = False
) -> tuple[list[str], list[str], Iterator[dict[str, Any]]]:
    """The leading columns, the trailing ones, and the standing ratings in an order that follows the opaque ids."""
    query, lead = _subject(study, evidence.study_ratings(study), "assignment__unit")
    lead["rater"] = "assignment__seat__pseudonym"
    trail = {"excluded": "assignment__excluded"}
    if study.is_unblinded:
        trail |= {"seconds": "seconds", "revision": "revision"}
    more = {"answers": evidence.ANSWERS_AS_TEXT, "order": "assignment__order"}
    if flags and study.is_unblinded:
        trail |= {"comment": "comment", "flag": "flag"}
    else:
        query = query.filter(flag="")
    order = ("assignment__unit__case", "assignment__unit", "assignment__seat")
    rows = evidence.rows(query.order_by(*order), **lead, **trail, **more)
    return list(lead), list(trail), in_little_memory(_shown(study, rows))


def _shown(study: Study, rows: Iterator[Row]) -> Iterator[Row]:
    if unfinished := evidence.held_back(study):
        rows = (row for row in rows if (row["rater"], row["case_id"]) not in unfinished)
    yield from rows


def _by_output(
    study: Study, lead: Sequence[str], rows: Iterable[Row]
) -> tuple[list[str], Iterable[Row], Callable[[Row], Rubric] | None]:
    """The leading columns, a row for each output, and the rubric of a row where that depends on the row."""
    subjects, rubric = subjects_of(study), study.rubric
    if not study.side_by_side:
        about = lru_cache(1)(lambda unit: rubric.about(subjects[unit]))
        return list(lead), rows, (lambda row: about(row["item_id"])) if subjects else None

    def bound(row: Row) -> Rubric:
        unit, place = row["about"]
        return rubric.of_each.about(subjects[unit].at(place))

    columns = [*lead[:-1], *(("system", "trial") if study.is_unblinded else ()), lead[-1]]
    return columns, set_rows.by_output(study, rows), bound if rubric.of_each.reads_subject else None


def _per_rating(
    study: Study, columns: list[str], middles: Callable[[Rubric, str], list[str]], *, flags: bool = False
) -> Table:
    """`middles` gives the cells of `columns` for each of a rating's rows, from its answers as JSON."""
    lead, trail, ratings = _rating_rows(study, flags=flags)
    lead, outputs, bound = _by_output(study, lead, ratings)
    same = lru_cache(REMEMBERED)(partial(middles, study.rubric.of_each))
    rows = (
        Fan(
            [*map(r.get, lead)],
            middles(bound(r), r["answers"]) if bound else same(r["answers"]),
            [*map(r.get, trail)],
        )
        for r in outputs
    )
    return [*lead, *columns, *trail], rows


def _value_rows(question: Question, answer: object, *, blind: bool) -> list[tuple[str, object, object]]:
    """Each dimension with its value and answer. One of the two may be missing, as a text has no value."""
    values, raw = question_points(question, answer), question_cells(question, answer, blind=blind)
    keys = [each.key for each in question.all_outcomes() if each.key in values or each.key in raw]
    return [(key, values.get(key), raw.get(key)) for key in dict.fromkeys([*keys, *raw])]


def ratings_table(study: Study) -> Table:
    version, blind = study.rubric_version.version, not study.is_unblinded
    outcomes = {key: outcome for key, outcome in study.rubric.outcomes.items() if not outcome.comparative}
    more, meanings = meaning_cells(outcomes.values(), study.blind_settings.primary)

    @lru_cache(REMEMBERED, typed=True)
    def middle(key: str, value: object, answer: object) -> str:
        meaning = [outcomes[key].level, *meanings[key]] if key in outcomes else [""] * (1 + len(more))
        return csv_cells([key, value, answer, *meaning, version])

    @remembering
    def own(question: Question, answer: object) -> tuple[list[str], float]:
        """A question's rows, and what it adds to the total."""
        adds = question_points(question, answer)[question.key] if question.adds_to_total else 0
        return [middle(*row) for row in _value_rows(question, answer, blind=blind)], adds

    def middles(rubric: Rubric, text: str) -> list[str]:
        answers, rows = json.loads(text), []
        total: float = 0
        for question in rubric.asked:
            cells, adds = own(question, answers.get(question.key))
            rows += cells
            total = added(total, adds)
        return [middle(TOTAL, total, None), *rows] if TOTAL in rubric.outcomes else rows

    return _per_rating(study, ["dimension", "value", "answer", "level", *more, "rubric_version"], middles)


def scores_table(study: Study) -> Table:
    outcomes = [outcome for outcome in study.rubric.outcomes.values() if not outcome.comparative]
    keys = sorted((outcome.key for outcome in outcomes), key=TOTAL.__eq__)
    last = {"rubric_version": study.rubric_version.version}
    if meaning := how_to_read(outcomes, study.blind_settings.primary):
        last[HOW_TO_READ] = meaning

    score, end = remembering(question_points), csv_cells(last.values())

    def middle(rubric: Rubric, text: str | None) -> list[str]:
        values = points(rubric, json.loads(text), score) if text else {}
        return [f"{repeating_cells(map(values.get, keys))},{end}"]

    return _per_rating(study, [*keys, *last], middle, flags=True)


def rankings_table(study: Study) -> Table:
    _, trail, ratings = _rating_rows(study)
    rankings = {key: q for key, q in of_the_set(study.rubric.asked).items() if q.most_outputs > 2}
    more, meanings = meaning_cells(
        map(study.rubric.outcomes.__getitem__, rankings), study.blind_settings.primary
    )
    lead, trail = ["case_id", "system", "rater"], ["trial", *["place"] * study.knows_places, *trail]
    rows = (
        [*map(row.get, lead), key, rank, *meanings[key], *map(row.get, trail)]
        for row in set_rows.by_output(study, ratings)
        for key, rank in row["ranks"].items()
        if key in rankings
    )
    return [*lead, "dimension", "rank", *more, *trail], rows


def _votes_in_sets(study: Study) -> Table:
    lead, trail, ratings = _rating_rows(study, flags=True)
    together = study.rubric.of_set
    more, meanings = meaning_cells(together.outcomes.values(), study.blind_settings.primary)
    sides = ["system_a", "trial_a", "system_b", "trial_b"] if study.is_unblinded else ["item_a", "item_b"]
    graded = [GRADE] * any(question.graded for question in of_the_set(together.asked).values())
    head = [*lead[:-1], *sides, "rater", "dimension", "winner", *graded]
    votes = set_rows.by_vote(study, ratings)
    rows = ([*map(row.get, head), *meanings[row["dimension"]], *map(row.get, trail)] for row in votes)
    return [*head, *more, *trail], rows


def preferences_table(study: Study) -> Table:
    if study.side_by_side:
        return _votes_in_sets(study)
    lead, trail, ratings = _rating_rows(study, flags=True)
    sides = [] if study.is_unblinded else ["item_a", "item_b"]
    more, meanings = meaning_cells(study.rubric.outcomes.values(), study.blind_settings.primary)
    questions = of_the_set(study.rubric.asked)
    graded = [GRADE] * any(question.graded for question in questions.values())
    head, blind = [*lead[:-1], *sides, "rater"], not study.is_unblinded

    @lru_cache(REMEMBERED)
    def middles(text: str | None, order: str) -> list[str]:
        answers = json.loads(text or "{}")
        # By output. Each seat has each system first equally often, so the sides would give them away.
        answers = in_unit_order(study.rubric, answers, order) if blind else answers
        cells = []
        for key, question in questions.items():
            vote = next(iter(votes_in(question, answers)), None)
            grade = vote.lean if vote and question.graded else None
            cells.append(csv_cells([key, vote and vote.winner, *[grade] * len(graded), *meanings[key]]))
        return cells

    def row(rating: Row) -> Fan:
        if blind:
            rating["item_a"], rating["item_b"] = blind_sides(rating["item_id"], STRAIGHT)
        elif rating["order"] == SWAPPED:
            # As the rater saw them, so that position bias can be read from the file.
            for name in ("system", "trial"):
                rating[f"{name}_a"], rating[f"{name}_b"] = rating[f"{name}_b"], rating[f"{name}_a"]
        return Fan(
            [*map(rating.get, head)], middles(rating["answers"], rating["order"]), [*map(rating.get, trail)]
        )

    return [*head, "dimension", "winner", *graded, *more, *trail], map(row, ratings)


def adjudications_table(study: Study) -> Table:
    query, lead = _subject(study, Adjudication.objects.filter(unit__case__study=study), "unit")
    lead["adjudicator"] = "adjudicator__pseudonym"
    trail = {"comment": "comment"} if study.is_unblinded else {}
    sizes = Place.objects.filter(unit__in=query.values("unit")).values_list("unit__key").annotate(Count("pk"))
    orders = {unit: straight(size) for unit, size in sizes.order_by()}
    revisions = evidence.rows(
        query.order_by("unit", "revision"), answers=evidence.ANSWERS_AS_TEXT, **lead, **trail
    )
    rulings = {row["item_id"]: row | {"order": orders.get(row["item_id"])} for row in revisions}
    columns, outputs, bound = _by_output(study, list(lead), rulings.values())
    unbound = study.rubric.of_each if study.side_by_side else study.rubric

    def rows() -> Iterator[Sequence[object]]:
        for ruling in outputs:
            rubric = bound(ruling) if bound else unbound
            answers = json.loads(ruling["answers"])
            values: list[tuple[str, object, object]] = []
            if TOTAL in rubric.outcomes:
                values.append((TOTAL, points(rubric, answers)[TOTAL], None))
            for question in rubric.asked:
                values += _value_rows(question, answers.get(question.key), blind=not study.is_unblinded)
            values += [(key, rank, None) for key, rank in ruling.get("ranks", {}).items()]
            for key, value, answer in values:
                shown = answer if key in rubric.of_set.outcomes else value
                yield [*map(ruling.get, columns), key, shown, answer, *map(ruling.get, trail)]

    return [*columns, "dimension", "value", "answer", *trail], rows()
