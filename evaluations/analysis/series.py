"""A series: each study's differences to the baseline, oldest first. It reads nothing of a study that is blind."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet
from pydantic import Field

from ..core.results.results import Results
from ..core.rubrics.changes import changes_between
from ..core.rubrics.outcome import Better
from ..core.stats.results import MarginVerdict, Pair
from ..models import READERS, Person, Study
from ..replies import Reply
from . import evidence
from .case_index import case_index, case_values
from .results import caveats, results_of

NEW_BASELINE = (
    "The baseline's outputs are others from here on, so the differences before and after cannot be compared."
)
NEW_SCORES = (
    "The rubric scores otherwise from here on, so the differences before and after cannot be compared."
)


class Change(Reply):
    since: str = Field(description="The study before.")
    system: str = Field(description="That study's system.")
    difference: float
    low: float | None = Field(description="Null after an early stop.")
    high: float | None
    paired: bool = Field(description="Taken case by case, since the studies share enough of them.")


class Point(Reply):
    slug: str
    system: str
    difference: float | None = Field(description="The system minus the baseline, on the primary outcome.")
    low: float | None
    high: float | None
    baseline: str
    better: Better
    cases: int
    winner: str | None
    margin: MarginVerdict | None
    assisted: bool = Field(description="The figures are those with a judge's help.")
    change: Change | None
    breaks: str = Field(description="Why it cannot be compared with the study before, if it cannot.")
    caveats: list[str]


class Pending(Reply):
    slug: str
    title: str
    state: str


class SeriesReply(Reply):
    series: str
    studies: list[Point] = Field(description="One for each system but the baseline, oldest first.")
    pending: list[Pending] = Field(description="The studies that have no difference to a baseline to show.")


@dataclass
class Round:
    """An unblinded study of the series."""

    study: Study
    results: Results
    baseline: str
    before: "Round | None"

    @cached_property
    def pairs(self) -> list[Pair]:
        every = self.results.main.with_assistance.pairs
        return [p if p.a == self.baseline else p.turned() for p in every if self.baseline in (p.a, p.b)]

    @cached_property
    def _cases(self) -> dict[str, int]:
        """By its id, a hash that a case has in each study."""
        rows = self.study.own_cases.values_list("case__case_id", "prompt", "parts")
        return {row[0]: hash(repr(row)) for row in rows.iterator(evidence.CHUNK)}

    @cached_property
    def _baseline_texts(self) -> dict[tuple[int, int], int]:
        own = evidence.reveals(self.study).filter(system=self.baseline)
        rows = own.values_list("item__case__case__case_id", "trial", "item__text", "item__parts")
        return {
            (self._cases[case], trial): hash(repr(shown))
            for case, trial, *shown in rows.iterator(evidence.CHUNK)
        }

    def _differences(self, system: str) -> dict[int, float]:
        ids, values = case_index(self.study).ids, case_values(self.study, self.results.primary)
        return {
            self._cases[ids[case]]: own for case, own in values.differences(system, [self.baseline]).items()
        }

    @cached_property
    def breaks(self) -> str:
        if not (before := self.before):
            return ""
        changes = changes_between(before.study.rubric, self.study.rubric)
        if before.results.primary != self.results.primary or changes.effect == "incomparable":
            return NEW_SCORES
        ours, theirs = self._baseline_texts, before._baseline_texts
        shared = ours.keys() & theirs.keys()
        same = all(ours[key] == theirs[key] for key in shared) if shared else before.baseline == self.baseline
        return "" if same else NEW_BASELINE

    @property
    def _stopped_early(self) -> bool:
        stopping = self.results.comparison.stopping
        return bool(stopping and stopping.look and stopping.cases < stopping.planned_cases)

    def _change(self, system: str) -> Change | None:
        """Since the study before: against the system of the same name there, or else against its only one."""
        from ..core.stats.change import change_between  # Loads numpy and scipy.

        if not (before := self.before) or self.breaks:
            return None
        names = [pair.b for pair in before.pairs]
        earlier = system if system in names else names[0] if len(names) == 1 else None
        then, now = before._differences(earlier) if earlier else {}, self._differences(system)
        if not (earlier and then and now):
            return None
        moved = change_between(then, now)
        low, high = (None, None) if self._stopped_early or before._stopped_early else (moved.low, moved.high)
        return Change(
            since=before.study.slug,
            system=earlier,
            difference=moved.difference,
            low=low,
            high=high,
            paired=moved.paired,
        )

    @cached_property
    def points(self) -> list[Point]:
        said = caveats(self.study)
        return [
            Point(
                slug=self.study.slug,
                system=pair.b,
                baseline=self.baseline,
                **{
                    name: getattr(pair, name)
                    for name in ("difference", "low", "high", "better", "winner", "margin")
                },
                cases=pair.assisted.cases if pair.assisted else pair.cases,
                assisted=bool(pair.assisted),
                change=self._change(pair.b),
                breaks=self.breaks,
                caveats=said,
            )
            for pair in self.pairs
        ]


def caveats_of(rounds: Sequence[Round]) -> dict[str, list[str]]:
    """Each sentence, with the studies whose results carry it."""
    said: dict[str, list[str]] = {}
    for round_ in rounds:
        for sentence in round_.points[0].caveats:
            said.setdefault(sentence, []).append(round_.study.slug)
    return said


def studies_of(name: str, person: Person) -> QuerySet[Study]:
    """Anyone may use any name, so a series is those of its studies whose results this person may read."""
    studies = Study.objects.visible_to(person, *READERS).exclude(series="").order_by("pk")
    return studies.filter(series=name) if name.isprintable() else studies.none()


class Series:
    """`read` gives an unblinded study's results, or None while they are being computed."""

    def __init__(
        self, name: str, studies: Sequence[Study], read: Callable[[Study], Results | None] = results_of
    ) -> None:
        self.name, self.rounds = name, list[Round]()
        ended = [(study, results) for study in studies if study.is_unblinded and (results := read(study))]
        for place, (study, results) in enumerate(ended):
            # One that compared all with all gets the baseline that its repeat was given.
            named = (later.baseline for _, later in ended[place:] if later.baseline)
            round_ = Round(study, results, next(named, ""), self.rounds[-1] if self.rounds else None)
            if round_.baseline in results.main.systems and round_.pairs:
                self.rounds.append(round_)
        charted = {round_.study.pk for round_ in self.rounds}
        self.pending = [study for study in studies if study.pk not in charted]

    def stretches(self) -> Iterator[list[Round]]:
        """The runs of studies that can be compared."""
        starts = [place for place, round_ in enumerate(self.rounds) if not place or round_.breaks]
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            yield self.rounds[start:end]

    def reply(self) -> SeriesReply:
        points = [point for round_ in self.rounds for point in round_.points]
        return SeriesReply(
            series=self.name,
            studies=points,
            pending=[
                Pending(slug=study.slug, title=study.title, state=study.state) for study in self.pending
            ],
        )
