"""A study's tables as CSV. While blind they hold opaque ids and scores, and no text, comment or rating's time."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from django.db.models import QuerySet

from ..core.content.conversations import TOOL_CALLS, TURNS
from ..core.content.stored import loaded
from ..core.content.stored import stored as stored_form
from ..core.errors import Refused
from ..core.protocol import format_v1
from ..core.records import Parts
from ..core.stats.results import Pair
from ..core.tables.writing import Fan, csv_lines
from ..core.wording import listed
from ..models import Case, Guess, Study
from ..yielding import each_giving_way
from . import evidence
from .criteria import criteria_table
from .marks import ruled_spans_table, spans_table
from .media_table import media_table
from .pane_columns import with_panes
from .rating_tables import (
    Table,
    adjudications_table,
    preferences_table,
    rankings_table,
    ratings_table,
    scores_table,
)
from .results import results_of
from .stored import current_agreement
from .work_table import work_table

BLOCK = 64 * 1024
MARKS = ("simulated", "rated_elsewhere")
"""Where one holds of a study, each of its tables has that column."""


@dataclass(frozen=True)
class Export:
    name: str
    description: str
    table: Callable[[Study], Table]


def exports(study: Study) -> dict[str, Export]:
    """The files that this study has at this stage."""
    settings, unblinded = study.blind_settings, study.is_unblinded
    voted, scored = study.rubric.of_set.asked, study.rubric.of_each.outcomes
    answered = scored or (unblinded and study.rubric.of_each.asked)
    ranked = unblinded and voted and not study.rubric.of_set.pairwise
    marked = unblinded and study.rubric.reads_text
    every = [
        (voted, "preferences.csv", "One row for each vote on each question", preferences_table),
        (ranked, "rankings.csv", "One row for each output in each ranking", rankings_table),
        (answered, "ratings.csv", "One row for each rating and dimension", ratings_table),
        (scored, "scores.csv", "One row for each rating, with a column for each dimension", scores_table),
        (settings.adjudication, "adjudications.csv", "The adjudicators' values", adjudications_table),
        (
            unblinded and study.rubric.reads_case,
            "criteria.csv",
            "Each answer to a case's own criteria",
            criteria_table,
        ),
        (marked, "spans.csv", "One row for each span that a rater marked", spans_table),
        (marked and settings.adjudication, "ruled_spans.csv", "The adjudicators' spans", ruled_spans_table),
        (unblinded, "comparison.csv", "The differences between systems, with intervals", _comparison),
        (unblinded, "cases.csv", "The cases", _cases),
        (unblinded, "outputs.csv", "The outputs as raters saw them, with their measures", _outputs),
        (
            unblinded and study.media.exists(),
            "media.csv",
            "Each image and clip that was shown, with the path that it came from",
            media_table,
        ),
        (unblinded and settings.guesses, "guesses.csv", "Raters' guesses at the source", _guesses),
        (True, "agreement.csv", "Agreement for each dimension", _agreement),
        (True, "work.csv", "Each rater's ratings and active minutes in all, for paying them", work_table),
        (True, "log.csv", "The protocol log", _log),
    ]
    return {name: Export(name, description, table) for held, name, description, table in every if held}


def export_blocks(study: Study, name: str) -> Iterator[bytes]:
    available = exports(study)
    if name not in available:
        raise Refused(f'At this stage the study has no "{name}". It has {listed(available, 12)}.')
    columns, rows = available[name].table(study)
    if marks := [mark for mark in MARKS if getattr(study, mark)]:
        columns, rows = [*columns, *marks], map(partial(_marked, ["true"] * len(marks)), rows)
    return in_blocks(csv_lines(columns, rows))


def _marked(marks: Sequence[str], row: Sequence[object] | Fan) -> Sequence[object] | Fan:
    return Fan(row.head, row.middles, [*row.tail, *marks]) if isinstance(row, Fan) else [*row, *marks]


def in_blocks(lines: Iterable[str]) -> Iterator[bytes]:
    return each_giving_way(_blocks(lines))


def _blocks(lines: Iterable[str]) -> Iterator[bytes]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        size += len(line)
        if size >= BLOCK:
            yield "".join(block).encode()
            block, size = [], 0
    yield "".join(block).encode()


def _agreement(study: Study) -> Table:
    columns = ["level", "alpha", "low", "high", "exact_agreement", "units", "ratings", "verdict", "note"]
    rows = [[key, *attrgetter(*columns)(agreement)] for key, agreement in current_agreement(study).items()]
    return ["dimension", *columns], rows


_FURTHER: dict[str, Callable[[Pair], object]] = {
    "margin": lambda pair: pair.margin,
    "assisted_difference": lambda pair: pair.assisted and pair.assisted.difference,
    "assisted_low": lambda pair: pair.assisted and pair.assisted.low,
    "assisted_high": lambda pair: pair.assisted and pair.assisted.high,
    "assisted_p_adjusted": lambda pair: pair.assisted and pair.assisted.p_adjusted,
}
"""Columns of comparison.csv that only a study with a margin or a judge's help has."""


def _comparison(study: Study) -> Table:
    columns = ["a", "b", "difference", "low", "high", "p", "p_adjusted", "effect_size"]
    columns += ["wins", "ties", "losses"]
    results = results_of(study)
    dimensions, rows = results.dimensions, []
    told = ["better"] if any(each.better == "lower" or each.neutral for each in dimensions.values()) else []
    further = {
        name: get for name, get in _FURTHER.items() if any(get(p) is not None for p in results.main.pairs)
    }
    for key, compared in dimensions.items():
        means = {name: system.mean for name, system in compared.systems.items()}
        better = ["neither" if compared.neutral else compared.better] if told else []
        rows += [
            [
                key,
                *attrgetter(*columns)(p),
                means.get(p.a),
                means.get(p.b),
                *better,
                *(get(p) for get in further.values()),
            ]
            for p in compared.pairs
        ]
    return ["dimension", *columns, "mean_a", "mean_b", *told, *further], rows


def _cases(study: Study) -> Table:
    panes = study.own_cases.order_by("case").values_list("panes", flat=True)
    return with_panes(cases_file(study), panes)


def cases_file(study: Study) -> Table:
    cases = study.suite.cases.filter(pk__in=study.cases.values("case"))
    extras = cases.values_list("extra", flat=True).iterator(evidence.CHUNK)
    return cases_table(
        cases, list(dict.fromkeys(name for each in extras for name in sorted(each) if name not in MARKS))
    )


def cases_table(cases: QuerySet[Case], extra: Sequence[str], *, sort_keys: bool = False) -> Table:
    """As a cases file has them. `extra` names the further columns."""
    columns = ["case_id", "prompt", "domain", "rationale", "provenance"]
    turns = ["messages"] if any(cases.values_list("messages", flat=True).iterator(evidence.CHUNK)) else []

    def row(case: Case) -> list[object]:
        turns_given = case.messages and (stored_form(loaded("", case.parts)) if case.parts else case.messages)
        messages = json.dumps(turns_given, sort_keys=sort_keys, ensure_ascii=False) if turns_given else ""
        return [*attrgetter(*columns)(case), *([messages] if turns else []), *map(case.extra.get, extra)]

    return [*columns, *turns, *extra], map(row, cases.iterator(evidence.CHUNK))


def _as_json(parts: Parts | None) -> str:
    """Written anew, since PostgreSQL does not keep the order of keys."""
    return json.dumps(stored_form(loaded("", parts)), ensure_ascii=False) if parts else ""


def _outputs(study: Study) -> Table:
    """A conversation is in `output` as the text in which marks are counted, and in `parts` as JSON that imports."""
    stored = evidence.reveals(study).order_by("item__case__case", "system", "trial")
    has_turns = stored.filter(measures__has_key=TOOL_CALLS).filter(measures__has_key=TURNS).exists()
    measures = [measure.key for measure in study.rubric.measures_with([TURNS, TOOL_CALLS] * has_turns)]
    fields = ("item__case__case__case_id", "system", "trial", "item__text", "measures", "item__parts")
    rows = (
        [*row, *map(own.get, measures), *([_as_json(parts)] if has_turns else [])]
        for *row, own, parts in stored.values_list(*fields).iterator(evidence.CHUNK)
    )
    columns = ["case_id", "system", "trial", "output", *measures, *["parts"] * has_turns]
    return with_panes((columns, rows), stored.values_list("item__panes", flat=True))


def _guesses(study: Study) -> Table:
    columns = {
        "case_id": "item__case__case__case_id",
        "system": "item__reveal__system",
        "trial": "item__reveal__trial",
        "rater": "seat__pseudonym",
        "guess": "choice",
        "right_answer": "item__reveal__description",
    }
    guesses = Guess.objects.filter(seat__study=study).order_by("pk")
    return list(columns), guesses.values_list(*columns.values())


def _log(study: Study) -> Table:
    columns = [*format_v1.EVENT, "hash"]
    events = (
        event.as_json() | {"data": json.dumps(event.data, ensure_ascii=False, sort_keys=True)}
        for event in study.events.all()
    )
    return columns, ([event[name] for name in columns] for event in events)
