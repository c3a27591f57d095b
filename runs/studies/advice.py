"""The cheapest plan that answers a draft's question, and the settings that come to it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from pydantic import Field

from evaluations.core.protocol.settings import FEWEST_RATED
from evaluations.core.reading.documents import validated
from evaluations.core.stats import advice as sizing
from evaluations.core.wording import counted
from evaluations.models import Study
from evaluations.steps.base import Result

from .drafts import change_draft, changing_settings, settings_of
from .material import cases_on_offer
from .pilots import PilotStudy
from .settings import StudySettings
from .team import Raters

SMALL_PILOT = 20
WORTH_SAYING = 0.9
"""A plan that needs more cases than there are is named if it costs less than this share of the advised one."""


class AdvisedSettings(Result):
    """Send these to the draft's settings to follow the advice."""

    sample: int | None
    ratings_per_output: int
    overlap: int | None
    raters: Raters
    stopping: str | None
    judge_assist: dict[str, str | int] | None


class AdvisedPlan(Result):
    cases: int
    ratings_per_output: int
    overlap: int
    ratings: int = Field(description="In all. With stopping, at most.")
    hours: float = Field(description="At the pilot's pace. Without one, of reading alone.")
    stopping: bool
    sentences: list[str] = []
    settings: AdvisedSettings | None = Field(
        description="Null where the draft has too few cases, or is so already."
    )

    @property
    def summary(self) -> str:
        ratings = counted(self.ratings, "rating")
        return f"{_size(self)}: " + (f"at most {ratings}, as it may stop early" if self.stopping else ratings)


class Advice(AdvisedPlan):
    """It stops early only if the draft does."""

    available: bool = Field(description="Whether the draft's file has so many cases.")
    like: str | None = Field(description="The study that it goes by. Without one, it keeps three ratings.")
    with_stopping: AdvisedPlan | None = Field(
        description="Where stopping early would help, and the draft does not."
    )
    cautions: list[str]

    @property
    def lines(self) -> list[str]:
        return [
            *self.sentences,
            *(self.with_stopping.sentences if self.with_stopping else ()),
            *self.cautions,
        ]


@dataclass(frozen=True)
class Workload:
    """Of the draft as it stands."""

    cases: int
    """That have something to rate, for people or for a helping judge."""
    units_per_case: float
    ratings: int
    minutes: float


@dataclass
class Adviser:
    study: Study
    now: Workload
    pilot: PilotStudy | None

    def __post_init__(self) -> None:
        self.settings, self.offered = settings_of(self.study), cases_on_offer(self.study).count()
        self.usable_share = self.now.cases / min(self.offered, self.settings.sample or self.offered)
        # A judge needs a case of its own, and would have to score any that are added.
        assisted = self.settings.judge_assist
        self.available = self.now.cases - 1 if assisted else round(self.offered * self.usable_share)
        seconds = self.pilot and self.pilot.seconds
        self.hours_each = seconds / 3600 if seconds else self.now.minutes / 60 / self.now.ratings

    def advice(self, aim: str, needed: Callable[[float], int], sd: float) -> Advice:
        """`needed` gives the cases for a spread. `sd` is the spread to go by without a pilot."""
        spread = self.pilot.spread if self.pilot else sizing.Pilot(sd**2, 0, sizing.WITHOUT_A_PILOT)
        ratings = sizing.RATINGS if self.pilot else [sizing.WITHOUT_A_PILOT]
        fewest = FEWEST_RATED if self.settings.judge_assist else 0

        def cheapest(available: int | None, looks: bool) -> sizing.Advice:
            return sizing.advise(
                spread, lambda sd: max(fewest, needed(sd)), available=available, looks=looks, choices=ratings
            )

        stops = bool(self.settings.stopping)
        best, stopping = cheapest(self.available, stops), cheapest(self.available, self._could_stop())
        plan, other = self._plan(best), self._plan(stopping) if stopping.looks and not stops else None
        plan.sentences = [
            *self._sentences(aim, plan, best.available),
            *self._with_more_cases(best, cheapest(None, False)),
        ]
        if other:
            other.sentences = [
                f"Or let it stop as soon as the answer is clear: {counted(other.cases, 'case')}, and at most "
                f"{self._cost(other)}.",
                "On average it then takes a little less than the plan above, and much less if the difference is larger.",
            ]
        like = self.pilot.study.slug if self.pilot else None
        return Advice(
            **dict(plan),
            available=best.available,
            like=like,
            with_stopping=other,
            cautions=[*self._cautions(timed=best.available)],
        )

    def _could_stop(self) -> bool:
        stopping = self.settings.model_copy(update={"stopping": "early"})
        return all(
            each.key not in ("stopping", "judge_assist") for each in stopping.misfits(self.study.rubric, [])
        )

    def _plan(self, advised: sizing.Advice) -> AdvisedPlan:
        ratings = round(advised.cost * self.now.units_per_case)
        return AdvisedPlan(
            cases=advised.cases,
            ratings_per_output=advised.ratings_per_output,
            overlap=advised.overlap,
            ratings=ratings,
            hours=round(ratings * self.hours_each, 2),
            stopping=advised.looks,
            settings=self._settings(advised) if advised.available else None,
        )

    def _settings(self, advised: sizing.Advice) -> AdvisedSettings | None:
        blind, ratings = self.study.blind_settings, advised.ratings_per_output
        sample, assist = math.ceil(advised.cases / self.usable_share), blind.judge_assist
        changed = AdvisedSettings(
            sample=blind.sample if assist else sample if sample < self.offered else None,
            ratings_per_output=ratings,
            overlap=advised.overlap or None,
            raters=self.settings.team
            or max(ratings + bool(advised.overlap), min(blind.raters, advised.cost)),
            stopping="early" if advised.looks else None,
            judge_assist=assist and {"judge": assist.judge, "cases": advised.cases},
        )
        now = self.settings if self.settings.team else blind
        same = changed.model_dump() == now.model_dump(include=set(AdvisedSettings.model_fields))
        return None if same else changed

    def _time(self, ratings: int) -> str:
        hours = ratings * self.hours_each
        return f"{hours:,.1f} hours" if hours >= 1 else counted(max(1, round(hours * 60)), "minute")

    def _cost(self, plan: AdvisedPlan) -> str:
        return f"{counted(plan.ratings, 'rating')} (about {self._time(plan.ratings)})"

    def _sentences(self, aim: str, plan: AdvisedPlan, available: bool) -> Iterator[str]:
        if not available:
            yield (
                f"{aim} takes at least {_size(plan)}, and there are only {self.available:,}. Add cases, or settle for "
                f"a {'wider margin' if self.settings.margin else 'larger difference'}."
            )
            return
        which = "the cheapest plan is" if self.pilot else "have"
        most = "at most " if plan.stopping else ""
        yield f"{aim}, {which} {_size(plan)}: {most}{self._cost(plan)}."
        if not plan.settings:
            yield "The draft is set up that way."
            return
        yield f"The draft now plans {counted(self.now.ratings, 'rating')} (about {self._time(self.now.ratings)})."
        if self.settings.stopping and not plan.stopping:
            yield "That plan does not stop early, which saves little in a small study and needs 15% of cases to spare."

    def _with_more_cases(self, best: sizing.Advice, unlimited: sizing.Advice) -> Iterator[str]:
        if best.available and not best.looks and unlimited.cost < WORTH_SAYING * best.cost:
            plan = self._plan(replace(unlimited, available=False))
            yield f"With a larger file, {_size(plan)} would take only {self._cost(plan)}."

    def _cautions(self, *, timed: bool) -> Iterator[str]:
        pilot = self.pilot
        if timed and pilot and pilot.seconds:
            pace = counted(max(1, round(pilot.seconds)), "second")
            yield f"The times are for all raters together, at the pilot's {pace} a rating."
        elif timed:
            yield "The times are for all raters together, and leave out the time to answer."
        if not pilot:
            yield "Only a pilot can tell whether fewer ratings of more cases would be cheaper."
        elif pilot.cases < SMALL_PILOT:
            yield f"A pilot of {counted(pilot.cases, 'case')} gives only a rough idea."
        if pilot and pilot.study.simulated:
            yield "The pilot's ratings were simulated."
        if pilot and pilot.study.rated_elsewhere:
            yield "The pilot was rated elsewhere, with no commitment and no proof of blindness."
        if self.settings.judge_assist:
            yield "This counts on no saving from the judge."


def _size(plan: AdvisedPlan) -> str:
    second = (
        f" and a second for {'all' if plan.overlap == plan.cases else plan.overlap} of them"
        if plan.overlap
        else ""
    )
    return f"{counted(plan.cases, 'case')} with {counted(plan.ratings_per_output, 'rating')} each{second}"


def follow(study: Study, advised: AdvisedSettings) -> None:
    with changing_settings(study):
        values = settings_of(study).model_dump(mode="json") | advised.model_dump()
        change_draft(study, validated(StudySettings, values, "The advice"), study.rubric_version)
