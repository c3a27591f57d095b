"""A judge against people, from two tables. It needs no database."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from evaluations.core.content.words import count_words
from evaluations.core.errors import Refused
from evaluations.core.records import SECOND_PASS, Level, OutputRow, Score, Vote
from evaluations.core.results.of_tables import table_outcomes
from evaluations.core.stats.judge_results import JudgeReport
from evaluations.core.stats.judges import by_judge, judge_against_people, judge_against_preferences
from evaluations.core.tables.judgements import Judgements
from evaluations.core.wording import listed

Places = dict[tuple[str, str], set[str]]


def judges_in(table: Judgements) -> dict[str, list[Any]]:
    if table.scores:
        return dict(by_judge(table.scores))
    return dict(by_judge(r._replace(rater=r.rater.removesuffix(SECOND_PASS)) for r in table.preferences))


def _outputs(table: Judgements) -> Iterator[tuple[str, str, str]]:
    yield from (row[:3] for row in table.scores)
    for vote in table.preferences:
        yield from ((vote.case_id, vote.system_a, vote.unit_a), (vote.case_id, vote.system_b, vote.unit_b))


def _places(table: Judgements) -> Places:
    places: Places = defaultdict(set)
    for case_id, system, unit in _outputs(table):
        places[case_id, system].add(unit)
    return places


def _renamed(rows: Iterable[Any], own: Places, other: Places) -> list[Any]:
    """An export names an output by its item id, and another table by its system. Where that is one, they meet."""

    def unit(case_id: str, system: str, given: str) -> str:
        ours, theirs = own[case_id, system], other.get((case_id, system), set())
        by_id = any(not name.startswith(f"{system}#") for name in ours)
        return f"{system}#1" if system and by_id and len(ours) == 1 and len(theirs) <= 1 else given

    return [
        row._replace(unit=unit(*row[:3]))
        if isinstance(row, Score)
        else row._replace(
            unit_a=unit(row.case_id, row.system_a, row.unit_a),
            unit_b=unit(row.case_id, row.system_b, row.unit_b),
        )
        for row in rows
    ]


def compare_tables(
    people: Judgements,
    judges: Judgements,
    *,
    only: str | None = None,
    outputs: Sequence[OutputRow] = (),
    level: Level | None = None,
    bounds: tuple[float, float] | None = None,
    lower_is_better: Iterable[str] = (),
    **terms: Any,
) -> dict[str, JudgeReport]:
    """By judge. `terms` are those of `judge_against_people`."""
    if bool(people.scores) != bool(judges.scores):
        raise Refused("One table holds scores and the other preferences. Give two of the same kind.")
    by_name = judges_in(judges)
    if only is not None and only not in by_name:
        raise Refused(f'The table has no judge "{only}". Choose {listed(by_name, last="or")}.')
    ours, theirs = _places(people), _places(judges)
    rated: Sequence[Score | Vote] = people.scores or people.preferences
    human = _renamed(rated, ours, theirs)
    terms["words"] = {(o.case_id, f"{o.system}#{o.trial}"): count_words(o.text) for o in outputs}
    terms["outcomes"] = table_outcomes(people, lower_is_better)
    if people.scores:
        terms["level"] = level or people.levels
        terms["ranges"] = bounds and dict.fromkeys({row.dimension for row in human}, bounds)
    against = judge_against_people if people.scores else judge_against_preferences
    return {
        name: against(human, _renamed(rows, theirs, ours), **terms)
        for name, rows in by_name.items()
        if only in (None, name)
    }
