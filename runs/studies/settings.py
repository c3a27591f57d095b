"""All that a coordinator chooses for a study, including what names a system."""

import re
import secrets
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from evaluations.core.content.cleaning import Cleaning
from evaluations.core.errors import Misfit
from evaluations.core.protocol.designs import DESIGNS
from evaluations.core.protocol.settings import (
    FEWEST_RATED,
    MAX_REFERENCE_ITEMS,
    BlindSettings,
    Calibration,
    Day,
    DesignName,
    Guesses,
    JudgeAssist,
    SharedSettings,
    design_problem,
    designs_for,
)
from evaluations.core.reading.documents import Document, Line, Text
from evaluations.core.rubrics.example import Example
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.sheet import Sheet
from evaluations.core.wording import counted, listed

from .team import NamedRater, Raters

SHORT_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}"
"""Of a study or a series, whose address holds it."""


class Guessing(Document):
    sample: Annotated[int, Field(ge=1, le=200)] = 10
    descriptions: dict[Text, Line]
    """For each system, how it is described to raters. They never see its name."""


class StudySettings(SharedSettings):
    title: Line
    raters: Raters | None = Field(
        default=None, description="How many, or a list of them with names and tags."
    )
    deadline: Day | None = Field(default=None, description="The last day for rating. It closes nothing.")
    baseline: Text = ""
    series: Text = Field(
        default="",
        description="The studies of one series share a baseline, and its page charts the difference to it.",
    )
    primary: Text = ""
    seed: Annotated[int, Field(ge=0, lt=2**53, default_factory=lambda: secrets.randbelow(10**9))]
    calibration: Calibration | None = None
    attention_checks: tuple[Example, ...] = Field(default=(), max_length=MAX_REFERENCE_ITEMS)
    guesses: Guessing | None = None
    media: tuple[Line, ...] = Field(
        default=(), max_length=100, description="The columns whose cells are paths of images or sound."
    )
    cleaning: Cleaning = Cleaning()
    accept_incomplete: bool = False
    """Rate outputs that were cut off, broken off or refused. Otherwise they count as missing."""
    simulated: bool = False

    @property
    def reference_items(self) -> list[tuple[str, str, tuple[Example, ...]]]:
        """Each list with its key and its label."""
        return [
            ("calibration", "Calibration items", self.calibration.items if self.calibration else ()),
            ("attention_checks", "Attention checks", self.attention_checks),
        ]

    @property
    def team(self) -> tuple[NamedRater, ...]:
        return self.raters if isinstance(self.raters, tuple) else ()

    @property
    def seats(self) -> int:
        return self.raters if isinstance(self.raters, int) else len(self.team) or self.fewest_raters

    def design_with(self, rubric: Rubric) -> DesignName:
        return self.design or designs_for(rubric)[0]

    def blind_settings(self, rubric: Rubric) -> BlindSettings:
        """The part that may be shown while blind."""
        guesses = self.guesses
        return BlindSettings(
            **{name: getattr(self, name) for name in SharedSettings.model_fields if name != "design"},
            design="side_by_side" if self.design_with(rubric) == "side_by_side" else None,
            raters=self.seats,
            seat_tags=tuple(rater.tags for rater in self.team) if self.route_by else None,
            primary=self.primary or next(iter(rubric.primaries)),
            seed=self.seed,
            calibration=self.calibration,
            attention_checks=self.attention_checks,
            guesses=Guesses(sample=guesses.sample, choices=tuple(sorted(guesses.descriptions.values())))
            if guesses
            else None,
        )

    def misfits(self, rubric: Rubric, systems: Sequence[str]) -> Iterator[Misfit]:
        """Where these settings do not fit the rubric or the outputs."""
        names = listed(f'"{system}"' for system in systems)
        if self.baseline and self.baseline not in systems:
            cause = f'"{self.baseline}" is not one of the systems, which are {names}.'
            yield Misfit("baseline", "Baseline", cause)
        if self.series and not re.fullmatch(SHORT_NAME, self.series):
            cause = f'"{self.series[:80]}" cannot name a series. Use up to 60 letters, digits, - and _.'
            yield Misfit("series", "Series", cause)
        elif self.series and not self.baseline:
            yield Misfit(
                "series", "Series", "its studies are compared through their baseline. Name a baseline."
            )
        if self.primary and self.primary not in rubric.primaries:
            cause = f'"{self.primary}" {rubric.why_not_primary(self.primary)}. '
            cause += f"Choose {listed(rubric.primaries, 20, 'or')}."
            yield Misfit("primary", "Primary outcome", cause)
        if self.route_by or self.team:
            yield from self._unfit_team()
        # With `route_by`, it is each tag that needs enough raters, which takes the cases to tell.
        if not self.route_by:
            yield from self._too_few_seats()
        design = self.design_with(rubric)
        if cause := design_problem(rubric, design):
            yield Misfit("design", "Design", f"this rubric {cause}")
            design = designs_for(rubric)[0]
        if self.pairs != "all" and design != "pairwise":
            cause = "only a pairwise study has pairs. Remove it, or make the design pairwise."
            yield Misfit("pairs", "Pairs", cause)
        if self.pairs == "baseline" and not self.baseline:
            yield Misfit("pairs", "Pairs", "to meet each system with the baseline, name a baseline.")
        yield from self._unfit_analysis(rubric)
        if self.guesses:
            described = self.guesses.descriptions
            if set(described) != set(systems) or len(set(described.values())) < len(described):
                yield Misfit("guesses", "Guessing", f"give each of {names} a description of its own.")
        yield from self._unfit_items(rubric, design)

    def _too_few_seats(self) -> Iterator[Misfit]:
        if self.seats < self.ratings_per_output:
            cause = (
                f"{self.seats} cannot give each output {self.ratings_per_output} ratings, since nobody "
                "rates an output twice. Have more raters, or fewer ratings per output."
            )
            yield Misfit("raters", "Raters", cause)
        elif self.seats < self.fewest_raters:
            cause = (
                f"{self.seats} cannot give the cases of the overlap {self.fewest_raters} ratings, since nobody "
                f"rates an output twice. Have {self.fewest_raters} raters or more, or an overlap of 0."
            )
            yield Misfit("raters", "Raters", cause)

    def _unfit_items(self, rubric: Rubric, design: DesignName) -> Iterator[Misfit]:
        for key, label, items in self.reference_items:
            for number, item in enumerate(items, 1):
                if cause := _unfit_outputs(item, design, rubric):
                    yield Misfit(key, label, cause, (f"item {number}",), _unfit_count(item, design))
                    continue
                sheet = Sheet(rubric, item.subject)
                for question, cause in (problems := sheet.problems(item.reference)).items():
                    yield Misfit(key, label, cause, (f"item {number}", question))
                if not problems and not sheet.marked(item.reference, item.reference):
                    cause = "it has no answer that can be marked. Answer a question that is not a text."
                    yield Misfit(key, label, cause, (f"item {number}",))

    def _unfit_team(self) -> Iterator[Misfit]:
        if self.crowd:
            cause = (
                "a crowd's link seats whoever comes, with no name or tag to go by. Remove the crowd's consent "
                "text, or give only a number of raters and make one study for each group of cases."
            )
            yield Misfit("crowd", "Crowd raters", cause)
        elif self.route_by and not any(rater.tags for rater in self.team):
            cause = (
                "a case goes only to raters who have its value as a tag. Name the raters, with their tags."
            )
            yield Misfit("route_by", "Send cases to raters by", cause)

    def _unfit_analysis(self, rubric: Rubric) -> Iterator[Misfit]:
        outcome = rubric.primaries.get(self.primary) or next(iter(rubric.primaries.values()))
        no_top = (
            f'needs a primary outcome with bounds, to allow for the worst that one case can do, and "{outcome.key}" '
            "has no top. Give its question bands or a cap, or choose another primary outcome."
        )
        if self.stopping and not outcome.bounded:
            yield Misfit("stopping", "Stopping early", f"it {no_top}")
        if self.stopping and self.adjudication and self.adjudication.results == "adjudicated":
            cause = (
                "a look is taken before any dispute is ruled on, so the results cannot use adjudicated values. "
                "Let them use the means of the ratings, or do not stop early."
            )
            yield Misfit("stopping", "Stopping early", cause)
        if self.judge_assist and (
            cause := self._unfit_help(self.judge_assist, "" if outcome.bounded else no_top)
        ):
            yield Misfit("judge_assist", "A judge's help", cause)
        if self.margin and not self.baseline:
            yield Misfit(
                "margin", "Margin", "it says how much worse than the baseline will do. Name a baseline."
            )
        if self.margin and (
            cause := outcome.margin_problem(self.margin) if outcome.bounded else f"it {no_top}"
        ):
            yield Misfit("margin", "Margin", cause)

    def _unfit_help(self, assist: JudgeAssist, no_top: str) -> str:
        if self.stopping:
            return "its interval holds for a fixed number of cases, so the study cannot also stop early. Choose one."
        if self.margin:
            return "it answers “Which is better?”, and has no safe test of a margin. Choose one of the two."
        if assist.cases < FEWEST_RATED:
            return (
                f"people must rate at least {FEWEST_RATED} cases to show where the judge goes wrong, not "
                f"{assist.cases}. Have them rate more, or do without it."
            )
        return no_top and f"it {no_top}"


def _unfit_outputs(item: Example, design: DesignName, rubric: Rubric) -> str:
    count = len(item.contents)
    if count in DESIGNS[design].sizes:
        cause = rubric.unfit_outputs(count)
        return cause and f"{cause}."
    if design == "side_by_side":
        return 'side by side, an item has a list of "outputs", and the answers about each under "each".'
    if item.outputs:
        return "a list of outputs is for design: side_by_side."
    return "output_b belongs in every pairwise item, and in no other."


def _unfit_count(item: Example, design: DesignName) -> str:
    count, sizes = len(item.contents), DESIGNS[design].sizes
    if count in sizes:
        return ""
    shown = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
    return (
        f"it has {counted(count, 'output')}, and this design shows {shown} at a time. "
        "Give it as many, or remove it before you change the design."
    )
