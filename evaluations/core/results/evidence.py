"""All that an unblinded study's results are computed from, read from the database or from a bundle."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from ..protocol.settings import BlindSettings
from ..protocol.units import Order
from ..records import JudgeValues
from ..rubrics.scoring import Answers
from .disputes import disputed
from .ratings import Ratings


class Placed(NamedTuple):
    """An assignment that counts, rated or not."""

    rater: str
    position: int
    unit: str
    order: Order


class Placements:
    """Kept column by column, which takes a quarter of the memory. Each rater's come in the order of their positions."""

    def __init__(self, rows: Iterable[tuple[str, int, str, Order]] = ()) -> None:
        self._raters, self._units, self._orders = list[str](), list[str](), list[Order]()
        self._positions = array("I")
        for rater, position, unit, order in rows:
            self._raters.append(intern(rater))
            self._positions.append(position)
            self._units.append(intern(unit))
            self._orders.append(intern(order))

    def __len__(self) -> int:
        return len(self._positions)

    def __iter__(self) -> Iterator[Placed]:
        return map(Placed, self._raters, self._positions, self._units, self._orders)


class Guessed(NamedTuple):
    rater: str
    item: str
    choice: str


class LooksTaken(NamedTuple):
    """What the log says of a study's looks."""

    number: int
    """Of the last one taken, or 0."""
    stopped: bool = False
    """Whether the last of them said stop. If not, the study was closed by hand."""
    complete: Collection[str] = ()
    """For a study closed by hand: the ids of the cases that wait for no rating, the withdrawn among them."""
    then: Ratings | None = None
    """For one that stopped: the ratings as that look found them, if any can have changed since."""
    dropped: int = 0
    """The ratings beyond the stop that were still to come when it was reopened, and so left its plan."""


@dataclass(frozen=True)
class Evidence:
    ratings: Ratings
    """With the excluded ones."""
    settings: BlindSettings
    baseline: str | None = None
    placed: Placements = field(default_factory=Placements)
    rulings: Mapping[str, Answers] = field(default_factory=dict)
    guessed: Sequence[Guessed] = ()
    looks: LooksTaken | None = None
    """For a study that may stop early."""
    judged: JudgeValues | None = None
    """For a study with a judge's help: its scores or votes on the primary outcome, by case id and system."""

    @property
    def uses_rulings(self) -> bool:
        adjudication = self.settings.adjudication
        return adjudication is not None and adjudication.results == "adjudicated"

    def as_declared(self, ratings: Ratings) -> Ratings:
        """The values that the study declared its results would use."""
        return self.overruled(ratings) if self.uses_rulings else ratings

    def overruled(self, ratings: Ratings) -> Ratings:
        return ratings.overruled(self.standing_rulings(ratings))

    def standing_rulings(self, ratings: Ratings) -> dict[str, Answers]:
        """A ruling lapses with its dispute, as when the rater who caused it was excluded."""
        distance = self.settings.adjudication.distance if self.settings.adjudication else 0
        ruled = sorted(
            (each for each in ratings.standing if each.unit in self.rulings), key=attrgetter("unit")
        )
        standing = disputed(ratings.rubric, self.settings.primary, distance, ruled, ratings.subjects)
        return {unit: self.rulings[unit] for unit, _ in standing}
