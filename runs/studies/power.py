"""Before launch: what a study of this size can find."""

from collections.abc import Callable, Iterator
from decimal import ROUND_UP, Context
from typing import TYPE_CHECKING

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from evaluations.core.errors import Refused, overridden
from evaluations.core.protocol.stopping import FEWEST_CASES, look_sizes
from evaluations.core.rubrics.outcome import Outcome
from evaluations.core.rubrics.subject import Subject
from evaluations.core.stats.advice import LOOKS_FROM, without_reserve
from evaluations.core.stats.phrasing import figure
from evaluations.core.wording import counted, listed
from evaluations.models import Study
from evaluations.steps.base import Result

from .advice import Advice, Adviser, Workload
from .drafts import settings_of
from .loads import Load, activity_in, loads_of
from .pilots import PilotStudy
from .review import Draft

if TYPE_CHECKING:
    from evaluations.core.stats.planning import Range

# With no pilot to go by: a share of the outcome's range, and for votes, of the range from -1 to 1.
ASSUMED_SPREAD = 0.2
ASSUMED_VOTE_SPREAD = 0.8
# Differences of 0s and 1s vary far more than a fifth of their range.
ASSUMED_SHARE_SPREAD = 0.5
# A count or a penalty without a top has no range to go by.
ASSUMED_OPEN_SPREAD = 1.0


class Power(Result):
    cases: int
    sd: float
    effect_size: float | None
    smallest_difference: float | None
    cases_needed: int | None
    loads: list[Load]
    sentences: list[str]
    advice: Advice | None = Field(description="Null where no two systems could differ by that much.")
    activity: SkipJsonSchema[str] = Field("reading", exclude=True)
    assumed: SkipJsonSchema[bool] = Field(False, exclude=True)
    grounds: SkipJsonSchema[list[str]] = Field([], exclude=True)
    """Those of the sentences that say where the spread comes from."""
    shortfall: SkipJsonSchema[str] = Field("", exclude=True)
    """The first sentence, where it says that the cases are too few for the margin."""

    @property
    def gist(self) -> list[str]:
        """For someone who has not asked about spreads."""
        reach, *rest = (sentence for sentence in self.sentences if sentence not in self.grounds)
        caution = ["That is a rough guide."] if self.assumed else []
        return rest if self.shortfall else [reach, *caution, *rest]


def power(
    draft: Draft, *, difference: float | None = None, sd: float | None = None, pilot: PilotStudy | None = None
) -> Power:
    if not draft.study.is_draft:
        raise Refused(f'Study "{draft.study.slug}" is {draft.study.state}. Planning is for a draft.')
    overridden(draft.blockers())
    size = (len(draft.slots), len(draft.material.systems), loads_of(draft))
    return power_for(draft.study, *size, difference=difference, sd=sd, pilot=pilot, judged=len(draft.usable))


def power_for(
    study: Study,
    cases: int,
    systems: int,
    loads: list[Load],
    *,
    difference: float | None,
    sd: float | None,
    pilot: PilotStudy | None = None,
    judged: int = 0,
) -> Power:
    """`judged` counts the cases with those that only a helping judge scores."""
    from evaluations.core.stats import planning

    if not all(1e-6 <= value <= 1e6 for value in (difference, sd) if value is not None):
        raise Refused("The difference and the spread are numbers above 0.")
    if pilot and sd:
        raise Refused("A pilot gives the spread. Give either the one or the other.")
    sd = pilot.spread.sd_with(study.ratings_per_output) if pilot else sd
    outcome = study.rubric.outcomes[study.blind_settings.primary]
    low, high = outcome.mean_within or (outcome.low, outcome.high)
    within = planning.Range(max(1, high - low), of_shares=outcome.in_percent)
    within = planning.VOTES if outcome.comparative else within
    spread = sd or _assumed_spread(outcome, within.widest)
    comparisons = systems - 1 if settings_of(study).baseline else systems * (systems - 1) // 2
    reach = planning.reach(cases, spread, comparisons, within)
    grounds = []
    if sd is None:
        grounds = [f"The spread of {spread:g} is an assumption. A pilot's results give you the real one."]
    elif pilot:
        grounds = [f"The spread of {figure(spread)} follows from “{pilot.study.title}”."]
    of_margin, too_few = _margin_sentence(study, cases, spread, comparisons)
    sentences = [of_margin or reach.sentence, *grounds]
    sentences += _cautions(outcome, assumed=sd is None)
    # With a pilot, the advice says this for the cheapest number of ratings.
    if difference and (not pilot or difference > within.widest):
        sentences.append(planning.cases_sentence(difference, spread, comparisons, within))
    if study.blind_settings.stopping:
        sentences.append(_looks_sentence(cases))
    most = max(loads, key=lambda load: load.minutes)
    time, activity = counted(max(1, round(most.minutes)), "minute"), activity_in(study)
    sentences.append(
        f"The busiest rater has {counted(most.items, 'item')}: about {time} of {activity}, plus answering."
    )
    needed = planning.cases_needed(difference, spread, comparisons) if difference else None
    adviser = Adviser(study, _workload(study, max(cases, judged), loads), pilot)
    aim = _aim(
        study, difference or _found_now(study, cases, spread, comparisons, within), comparisons, within
    )
    return Power(
        advice=aim and adviser.advice(*aim, spread),
        cases=cases,
        sd=spread,
        effect_size=reach.effect_size,
        smallest_difference=reach.difference,
        cases_needed=needed,
        loads=loads,
        sentences=sentences,
        activity=activity,
        assumed=sd is None,
        grounds=grounds,
        shortfall=of_margin if too_few else "",
    )


def _workload(study: Study, cases: int, loads: list[Load]) -> Workload:
    checks = len(study.blind_settings.attention_checks)
    ratings = sum(load.items - checks for load in loads if load.cases)
    return Workload(
        cases, ratings / sum(load.cases for load in loads), ratings, sum(load.minutes for load in loads)
    )


def _found_now(study: Study, cases: int, sd: float, comparisons: int, within: "Range") -> float:
    """Where nobody says which difference matters, advice is for the one that the draft finds as it stands."""
    from evaluations.core.stats.planning import smallest_difference

    fixed = without_reserve(cases) if study.has_looks and without_reserve(cases) >= LOOKS_FROM else cases
    smallest = smallest_difference(fixed, sd, comparisons)
    return smallest if smallest and smallest <= within.widest else within.widest / 2


def _aim(
    study: Study, difference: float, comparisons: int, within: "Range"
) -> tuple[str, Callable[[float], int]] | None:
    """In words, and as the cases that it takes with a given spread."""
    from evaluations.core.stats import planning

    if margin := study.blind_settings.margin:
        limit, widest = study.primary.as_difference(margin), widest_difference(study)
        words = f"To show that an equally good system is within the margin of {margin:g}"
        return (
            words,
            lambda sd: planning.cases_for_margin(limit, sd, widest, comparisons) or planning.MOST_CASES,
        )
    if difference > within.widest:
        return None
    words = f"To find a difference of {within.in_words(difference)}"
    return words, lambda sd: planning.cases_needed(difference, sd, comparisons)


def widest_difference(study: Study) -> float:
    """The most by which two systems can differ in one of a draft's cases, on the primary outcome."""
    rubric, cells = study.rubric, study.suite.cases.values_list("extra", flat=True)
    subjects = (Subject(columns=rubric.columns_of(own)) for own in cells.iterator())
    return rubric.widest(study.blind_settings.primary, subjects)


def _margin_sentence(study: Study, cases: int, sd: float, comparisons: int) -> tuple[str, bool]:
    """With whether the cases are too few."""
    from evaluations.core.stats.planning import cases_for_margin

    if not (margin := study.blind_settings.margin):
        return "", False
    needed = cases_for_margin(study.primary.as_difference(margin), sd, widest_difference(study), comparisons)
    if needed is None:
        return (
            f"No number of cases could show a system to be within a margin of {margin:g}. Choose a wider one.",
            True,
        )
    takes = (
        f"To show four times in five that an equally good system is within the margin of {margin:g} takes "
        f"{counted(needed, 'case')}. The study has {cases:,}, which is"
    )
    if cases >= needed:
        return f"{takes} enough.", False
    wider = _margin_in_reach(study, cases, sd, comparisons)
    way_out = f"Add cases, or widen the margin to {wider:g}." if wider else "Add cases."
    return f"{takes} too few: the answer may well be “too few cases to say”. {way_out}", True


def _margin_in_reach(study: Study, cases: int, sd: float, comparisons: int) -> float | None:
    """Rounded up to two digits, in the units that a margin is written in."""
    from evaluations.core.stats.planning import narrowest_margin

    if cases < 2:
        return None
    exact = narrowest_margin(cases, sd, widest_difference(study), comparisons) / study.primary.as_difference(
        1
    )
    margin = float(Context(prec=2, rounding=ROUND_UP).create_decimal(exact))
    return None if study.primary.margin_problem(margin) else margin


def _looks_sentence(cases: int) -> str:
    *early, _ = look_sizes(cases)
    if not early:
        return f"With {counted(cases, 'case')} it cannot stop early: no look is taken on fewer than {FEWEST_CASES}."
    return (
        f"It may stop after {listed((f'{size:,}' for size in early), last='or')} cases. To be as sure as a study "
        "that never stops early, it needs 15% more cases."
    )


def _assumed_spread(outcome: Outcome, widest: float) -> float:
    if outcome.comparative:
        return ASSUMED_VOTE_SPREAD
    if outcome.is_share:
        return ASSUMED_SHARE_SPREAD
    return ASSUMED_SPREAD * widest if outcome.bounded else ASSUMED_OPEN_SPREAD


def _cautions(outcome: Outcome, *, assumed: bool) -> Iterator[str]:
    if assumed and not outcome.bounded:
        yield f"“{outcome.name}” has no top to go by: if it varies twice as much, the difference found doubles."
    if outcome.better == "lower":
        yield f"Lower is better on “{outcome.name}”, so a system wins by scoring that much less."
