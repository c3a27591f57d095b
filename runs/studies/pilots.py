"""What an unblinded study says of the next one: how much its cases and its raters vary, and their pace."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from evaluations.analysis import evidence
from evaluations.core.errors import Conflict, Refused
from evaluations.core.records import Score, Vote
from evaluations.core.stats.advice import Pilot
from evaluations.models import Person, State, Study
from evaluations.protocol.members import coordinated_study

MOST_OFFERED = 50
MOST_CASES_READ = 2000
"""Their keys are the secret's, so the first are a random sample."""


@dataclass(frozen=True)
class PilotStudy:
    study: Study
    spread: Pilot
    cases: int
    seconds: float | None
    """That a rating usually took, where its screens were like the draft's."""


def _measures_alike(pilot: Study, draft: Study) -> bool:
    ours, theirs = draft.primary, pilot.rubric.outcomes.get(draft.primary.key)
    return bool(
        theirs and (theirs.low, theirs.high, theirs.comparative) == (ours.low, ours.high, ours.comparative)
    )


def pilots_for(draft: Study, person: Person) -> list[Study]:
    unblinded = Study.objects.visible_to(person).filter(state=State.UNBLINDED).order_by("-pk")
    return [study for study in unblinded[:MOST_OFFERED] if _measures_alike(study, draft)]


def pilot_named(draft: Study, slug: str, person: Person) -> PilotStudy:
    study, outcome = coordinated_study(person, slug), draft.primary
    if not study.is_unblinded:
        # How far its differences vary would tell how large they are.
        raise Conflict(
            f'Study "{study}" is in the state {study.state}, and advice comes only from an unblinded study. Name one.'
        )
    if not _measures_alike(study, draft):
        raise Refused(
            f'Study "{study}" did not measure “{outcome.name}” on the scale that this draft does. Name a study with '
            "the same rubric."
        )
    cases = study.own_cases.order_by("key")[:MOST_CASES_READ]
    ratings = evidence.ratings_of(study, list(cases)).keeping()
    keys = [outcome.key]
    rows: Sequence[Score | Vote] = (
        [*ratings.preferences(keys)] if outcome.comparative else [*ratings.scores(keys)]
    )
    systems = sorted({origin.system for unit in ratings.units.values() for origin in unit.origins})
    baseline = evidence.baseline(study)
    if not (spread := Pilot.of_rows(rows, [p for p in combinations(systems, 2) if baseline in (None, *p)])):
        raise Refused(
            f'In study "{study}", the difference between the systems does not vary from case to case, or too few '
            "cases were rated to tell. Name a larger study."
        )
    seconds = [rating.seconds for rating in ratings.standing if rating.seconds]
    pace = median(seconds) if seconds and study.design == draft.design else None
    return PilotStudy(study, spread, len({row.case_id for row in rows}), pace)
