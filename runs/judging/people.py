"""A judge against a study's raters, whether it ran here or its scores were imported."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import Q

from evaluations.analysis import evidence
from evaluations.analysis.results import caveats
from evaluations.core.errors import Conflict, Refused
from evaluations.core.reading.source import Source
from evaluations.core.records import Score, Vote
from evaluations.core.results.ratings import UnitFacts
from evaluations.core.rubrics.rubric import TOTAL, Rubric
from evaluations.core.tables.judgements import read_judgements
from evaluations.core.wording import counted, listed
from evaluations.models import Person, Study

from ..models import ImportedScores, Judging
from .access import require_shown
from .results import as_ratings

if TYPE_CHECKING:
    from evaluations.core.stats.judge_results import JudgeReport

Origin = Judging | ImportedScores


@dataclass(frozen=True)
class Imported:
    values: dict[str, int]
    """How many were stored, by judge."""
    notes: list[str]


def origins_of(study: Study) -> list[Origin]:
    """The newest first. What a judge made of an earlier state of the draft is left out."""
    judgings = Judging.objects.filter(Q(basis="") | Q(committed=True), study=study).select_related(
        "judge__rubric_version", "study", "batch"
    )
    origins: list[Origin] = [*judgings, *ImportedScores.objects.filter(study=study).defer("rows")]
    return sorted(origins, key=lambda origin: origin.created_at, reverse=True)


def name_of(origin: Origin) -> str:
    return str(origin.judge) if isinstance(origin, Judging) else origin.name


def against_people(study: Study, origin: Origin, *, raters: Any = "skilled") -> "JudgeReport":
    from evaluations.core.stats.judges import judge_against_people, judge_against_preferences

    require_shown(study)
    people, rubric = evidence.ratings_of(study).keeping(), study.rubric
    if isinstance(origin, Judging):
        scores = list(as_ratings(origin, votes=False).scores())
        votes = list(as_ratings(origin, votes=True).preferences())
    else:
        scores = [Score(*row) for row in origin.rows if not is_vote(row)]
        votes = [Vote(*row) for row in origin.rows if is_vote(row)]
    if not scores and not votes:
        raise Conflict(f"{name_of(origin)} has given no score yet. Wait for it, or retry it.")
    terms: dict[str, Any] = {
        "words": {
            (facts.case_id, each.item): each.words
            for facts in people.units.values()
            for each in facts.origins
        },
        "raters": raters,
        "outcomes": rubric.outcomes,
        "baseline": evidence.baseline(study),
        "threshold": study.blind_settings.agreement_gate,
    }
    reports = []
    if scores:
        levels = {key: outcome.level for key, outcome in rubric.outcomes.items()}
        # Criteria with negative points have no lowest value that holds for every case.
        least = min(score.value for score in scores)
        ranges = {
            key: (min(least, outcome.low) if outcome.mean_within else outcome.low, outcome.high)
            for key, outcome in rubric.outcomes.items()
        }
        reports.append(judge_against_people(people.scores(), scores, level=levels, ranges=ranges, **terms))
    if votes:
        reports.append(judge_against_preferences(people.preferences(), votes, **terms))
    dimensions = {key: judged for report in reports for key, judged in report.dimensions.items()}
    primary, unmatched = study.blind_settings.primary, sum(report.unmatched for report in reports)
    return replace(
        reports[0],
        dimensions=dimensions,
        primary=primary if primary in dimensions else None,
        unmatched=unmatched,
    )


def is_vote(row: Sequence[object]) -> bool:
    return len(row) > len(Score._fields)


def checks(study: Study, *, only: str | None = None, raters: str = "skilled") -> dict[str, "JudgeReport"]:
    """Each judge's newest scores. `only` is a judge's name, or the id of one judging."""
    require_shown(study)
    chosen: dict[str, Origin] = {}
    for origin in origins_of(study):
        name = name_of(origin)
        has_scores = isinstance(origin, ImportedScores) or origin.scores.exists()
        if has_scores and only in (None, name, name.partition("@")[0], origin.key):
            chosen.setdefault(name, origin)
    if not chosen:
        which = "No judge" if only is None else f'No judge "{only}"'
        raise Refused(f'{which} has scored "{study}". Use `blindeval judge run` or `blindeval judge import`.')
    return {name: against_people(study, origin, raters=raters) for name, origin in chosen.items()}


def checks_json(study: Study, reports: Mapping[str, "JudgeReport"]) -> dict[str, object]:
    return {"judges": {name: r.as_json() for name, r in reports.items()}, "caveats": caveats(study)}


@transaction.atomic
def import_scores(
    study: Study, source: Source, *, by: Person, mapping: Mapping[str, str] | None = None
) -> Imported:
    """A judge that was imported before is replaced."""
    from .tables import judges_in  # Loads numpy.

    if not study.is_unblinded:
        # Which of its rows match would tell whose an item is.
        raise Conflict(f'Study "{study}" is {study.state}. Import a judge\'s scores once it is unblinded.')
    table = read_judgements(source, mapping=mapping)
    votes = bool(table.preferences)
    if not (rubric := study.rubric.of_set if votes else study.rubric.of_each).asked:
        wanted = "ratings" if votes else "preferences"
        raise Refused(f'{source.name}: "{study}" is a {study.design} study. Give a table of {wanted}.')
    ids, values, notes = _ids(evidence.unit_facts(study)), {}, list(table.notes)
    for name, given in judges_in(table).items():
        if unknown := sorted({row.dimension for row in given} - rubric.outcomes.keys()):
            raise Refused(
                f"{source.name}: the study has no dimension {listed(unknown)}. "
                f"Use {listed(rubric.outcomes, most=30, last='or')}."
            )
        placed = [(row, _placed(row, ids)) for row in given]
        rows: list[Any] = [own for _, own in placed if own]
        strays = dict.fromkeys(f'"{row[1]}" in case "{row.case_id}"' for row, own in placed if not own)
        if not rows:
            raise Refused(
                f'{source.name}: "{name}" scored none of the study\'s outputs, but {listed(strays, 3)}. '
                "Name cases and systems as the study's export does."
            )
        if strays:
            left = counted(len(given) - len(rows), "value")
            notes.append(f'Left out {left} of "{name}" for outputs that the study lacks: {listed(strays)}.')
        values[name] = len(rows)
        # Of a study that has both, the scores and the votes come in a table each.
        earlier = (
            ImportedScores.objects.filter(study=study, name=name).values_list("rows", flat=True).first() or []
        )
        kept = [row for row in earlier if is_vote(row) != votes]
        stored = {"rows": [*kept, *rows, *(() if votes else _sums(rows, rubric))], "author": by}
        ImportedScores.objects.update_or_create(study=study, name=name, defaults=stored)
        if len(kept) < len(earlier):
            notes.append(f'These replace the scores of "{name}" that were imported before.')
    return Imported(values, notes)


Ids = dict[tuple[str, str], tuple[str, str]]


def _ids(units: Mapping[str, UnitFacts]) -> Ids:
    """From a case and either way of naming an output, to its system and the id that the study's figures use."""
    return {
        (facts.case_id, written): (each.system, each.item)
        for facts in units.values()
        for each in facts.origins
        for written in (f"{each.system}#{each.trial}", each.item)
    }


def _placed(row: Score | Vote, ids: Ids) -> Score | Vote | None:
    if isinstance(row, Score):
        known = ids.get((row.case_id, row.unit))
        return row._replace(system=known[0], unit=known[1]) if known else None
    a, b = ids.get((row.case_id, row.unit_a)), ids.get((row.case_id, row.unit_b))
    return row._replace(system_a=a[0], unit_a=a[1], system_b=b[0], unit_b=b[1]) if a and b else None


def _sums(rows: Iterable[Score], rubric: Rubric) -> Iterator[Score]:
    """The checklist sums and totals that the table lacks, where it has all their parts."""
    outcomes = rubric.outcomes.values()
    parts = {
        whole.key: [o.key for o in outcomes if o.parent == whole.key and not o.counts_not_applicable]
        for whole in outcomes
        if whole.sums_parts
    }
    parts[TOTAL] = rubric.summed
    outputs: dict[tuple[str, str, str, str], dict[str, float]] = defaultdict(dict)
    for row in rows:
        outputs[row[:4]][row.dimension] = row.value
    for output, values in outputs.items():
        for key, summed in parts.items():
            if summed and key not in values and all(part in values for part in summed):
                values[key] = sum(values[part] for part in summed)
                yield Score(*output, key, values[key])
