"""A bundle's log and answers as plain values, and the figures that they give."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from ..errors import Refused
from ..protocol.chain import digest
from ..protocol.units import SWAPPED, Order, case_key, straight
from ..records import JudgeValues
from ..results.evidence import Evidence, Guessed, LooksTaken, Placements
from ..results.judged import judge_values
from ..results.ratings import Ratings, StandingRating
from ..results.results import Results
from ..rubrics.scoring import Answers
from ..rubrics.subject import UNBOUND, Subject
from .archive import Failed
from .committed import Committed, Json, part
from .recomputing import BY_METHODS
from .replay import CaseUnits, Replay

MAX_EVENTS = 500_000


class Revision(NamedTuple):
    after_look: int
    answers: Answers | None
    """None for a flag."""


@dataclass
class RatingRows:
    digest: str = ""
    standing: list[StandingRating] = field(default_factory=list)
    rated: dict[str, dict[str, tuple[Order, str]]] = field(default_factory=lambda: defaultdict(dict))
    """By rater and unit: the order that it was shown in, and why it does not count."""
    flagged: set[tuple[str, str]] = field(default_factory=set)
    revisions: dict[tuple[str, str], list[Revision]] = field(default_factory=lambda: defaultdict(list))
    """By rater and unit, oldest first. Only where the study has looks."""


class Contents(Committed):
    """With all that came after launch."""

    @part("log.jsonl")
    def events(self) -> list[Json]:
        events = list(islice(self.reader.rows("log.jsonl"), MAX_EVENTS + 1))
        if len(events) > MAX_EVENTS:
            raise Refused(f"log.jsonl in the bundle passes the limit of {MAX_EVENTS:,} steps.")
        return events

    def every(self, *kinds: str) -> list[Json]:
        return [event for event in self.events if event["kind"] in kinds]

    def last(self, kind: str) -> Json:
        if not (steps := self.every(kind)):
            raise Failed(f'The log has no step "{kind}".')
        return steps[-1]

    def order_in(self, row: Json) -> Order:
        if self.settings.design:
            return str(row["order"])
        return SWAPPED if row["swapped"] else straight(self.design.sizes[0])

    def _subject(self, unit: str, order: Order) -> Subject:
        subject = self.subjects.get(unit)
        return subject.at(*map(int, order)) if subject else Subject.counting(len(order))

    def _answers(self, answers: Any, where: str, subject: Subject) -> Answers:
        known = (subject.outputs, repr(answers))
        if (self.rubric.reads_subject or known not in self._shared) and self.rubric.problems(
            subject, answers
        ):
            raise Failed(f"{where}: the answers do not fit the rubric.")
        shared: Answers = self._shared.setdefault(known, answers)
        return shared

    def _unmarked(self, name: str) -> Iterator[Json]:
        """The rows as the log binds them."""
        simulated = self.plan["simulated"]
        for number, row in enumerate(self.reader.rows(name), 1):
            if row.pop("simulated", False) is not simulated:
                raise Failed(f"{name}, line {number:,}: it is {'not ' * simulated}marked as simulated.")
            yield row

    @part("ratings.jsonl")
    def ratings(self) -> RatingRows:
        read = RatingRows()
        read.digest = digest(self._standing(read))
        read.standing.sort(key=attrgetter("rater"))
        read.standing.sort(key=attrgetter("unit"))
        return read

    def _standing(self, read: RatingRows) -> Iterator[Json]:
        """Passes every revision on, and keeps the last of each."""
        before, stands = None, False
        for number, row in enumerate(self._unmarked("ratings.jsonl"), 1):
            rater, unit, revision = self._one_copy(row["rater"]), self._one_copy(row["unit"]), row["revision"]
            state = self._one_copy((self.order_in(row), row["excluded"]))
            revised = unit in read.rated[rater]
            if (before != (rater, unit, state, revision - 1)) if revised else (revision != 1):
                raise Failed(f"ratings.jsonl, line {number:,}: a revision is missing, doubled or misplaced.")
            if revised and stands:
                read.standing.pop()
            read.rated[rater][unit], before = state, (rater, unit, state, revision)
            if row["flag"]:
                read.flagged.add((rater, unit))
            elif revised:
                read.flagged.discard((rater, unit))
            if stands := not row["flag"] and not unit.startswith("check-"):
                subject = self._subject(unit, state[0])
                answers = self._answers(row["answers"], f"ratings.jsonl, line {number:,}", subject)
                read.standing.append(StandingRating(unit, rater, answers, *state))
            if self.settings.stopping:
                given = Revision(row.pop("after_look", 0), answers if stands else None)
                read.revisions[rater, unit].append(given)
            yield row

    @part("guesses.jsonl")
    def guesses(self) -> list[Json]:
        return list(self._unmarked("guesses.jsonl"))

    @part("adjudications.jsonl")
    def adjudications(self) -> list[Json]:
        return list(self._unmarked("adjudications.jsonl"))

    @part("calibration.jsonl")
    def calibration(self) -> dict[tuple[str, int], Answers]:
        round_ = self.settings.calibration
        subjects = [item.subject for item in round_.items] if round_ else [UNBOUND]
        return {
            (row["rater"], row["step"]): self._answers(
                row["answers"], "calibration.jsonl", subjects[row["step"] % len(subjects)]
            )
            for row in self._unmarked("calibration.jsonl")
        }

    @part("the log's amendments")
    def replay(self) -> Replay:
        cases = {
            case_key(self.secret, case_id): CaseUnits(case_id, [unit.key for unit in units])
            for case_id, units in self.derived.units.items()
        }
        given = self.ratings
        replay = Replay(
            self.derived.orders,
            cases,
            given.rated,
            given.flagged,
            self.settings,
            self.design,
            self.derived.looks,
            self.routing,
        )
        for event in self.events:
            replay.apply(event)
        return replay

    def at_look(self, number: int) -> Ratings:
        """The ratings of a look's cases that counted when it was taken, each in the revision that stood then."""
        standing = []
        for rater, unit, order in self.replay.at_looks[number - 1]:
            before = [
                each for each in self.ratings.revisions.get((rater, unit), ()) if each.after_look < number
            ]
            if not before:
                raise Failed(f"Look {number} was taken before {rater} had rated {unit}.")
            if (answers := before[-1].answers) is not None:
                standing.append(StandingRating(unit, rater, answers, order))
        return Ratings(self.rubric, self.units, sorted(standing, key=attrgetter("unit", "rater")))

    def _looks_taken(self) -> LooksTaken:
        replay, rated, number = self.replay, self.ratings.rated, len(self.replay.at_looks)
        if replay.stopped:
            return LooksTaken(number, True, then=self.at_look(number), dropped=replay.ratings_dropped)
        unrated = (unit for rater, _, unit, _ in replay.counting() if unit not in rated.get(rater, ()))
        return LooksTaken(
            number, complete=self.derived.looks.keys() - {self.units[u].case_id for u in unrated}
        )

    def _judged(self) -> JudgeValues:
        withdrawn = {self.replay.cases[key].case_id for key in self.replay.withdrawn}
        cases = set(self.plan["judged"]["cases"]) - withdrawn
        return judge_values(self.rubric, self.settings.primary, cases, self.helping_scores())

    @part("the cases, outputs or ratings")
    def evidence(self) -> Evidence:
        units = self.units
        rulings = sorted(self.adjudications, key=lambda row: row["revision"])
        excluded = self.replay.excluded
        guesses = (row for row in self.guesses if row["rater"] not in excluded)
        evidence = Evidence(
            Ratings(self.rubric, units, self.ratings.standing),
            self.settings,
            self.plan["baseline"] or None,
            Placements(sorted(self.replay.counting())),
            {
                row["unit"]: self._answers(
                    row["answers"],
                    "adjudications.jsonl",
                    self._subject(row["unit"], straight(len(units[row["unit"]].origins))),
                )
                for row in rulings
            },
            sorted(Guessed(row["rater"], row["item"], row["choice"]) for row in guesses),
            self._looks_taken() if self.settings.stopping else None,
            self._judged() if self.settings.judge_assist else None,
        )
        # The statistics need the room. The checks on these have run, and any other would read them again.
        del self.derived, self.ratings, self.replay
        return evidence

    @part("the cases, outputs or ratings")
    def recomputed(self) -> Results:
        methods, evidence = self.reader.manifest["methods"], self.evidence
        if methods not in BY_METHODS:
            raise Failed(f"This release lacks version {methods!r:.20} of the methods. Upgrade blindeval.")
        try:
            return BY_METHODS[methods](evidence)
        except Refused as refusal:
            raise Failed(f"The figures cannot be computed: {refusal}") from None

    @part("the cases, outputs or ratings")
    def computed(self) -> Json:
        return self.recomputed.as_json()

    @part("results.json")
    def results(self) -> Json:
        return self.reader.document("results.json")
