"""Where a study's looks stand, and the ratings as one of them found them. Nothing here names a system."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from django.db.models import Count, Exists, OuterRef
from pydantic import Field

from ..core.protocol import events
from ..core.protocol.stopping import LOOKS, look_sizes
from ..core.results.evidence import LooksTaken
from ..core.results.ratings import Ratings, StandingRating
from ..core.wording import counted, listed
from ..models import Look, Rating, Study
from ..protocol.looks import awaited, beyond
from ..replies import Reply
from . import binding, evidence


class Awaited(Reply):
    rater: str
    ratings: int


class NextLook(Reply):
    look: int
    cases: int
    complete: int = Field(description="How many of its cases have all their ratings.")
    waiting_for: list[Awaited] = Field(description="Whoever has the most left comes first.")


class Looks(Reply):
    decision: Literal["continue", "stop"] = Field(description="The last look's. Before the first, continue.")
    looks: int = Field(description="How many have been taken.")
    planned: list[int] = Field(description="How many cases each look takes in.")
    next: NextLook | None = Field(description="Null once the study has stopped or closed.")

    @property
    def sentence(self) -> str:
        return self.in_words({})

    def in_words(self, names: Mapping[str, str]) -> str:
        """With the raters' names by pseudonym, where they have one."""
        last = f"Look {self.looks} of {len(self.planned)}, at {counted(self.planned[self.looks - 1], 'case')}, said"
        if self.decision == "stop":
            return f"{last} stop."
        so_far = f"{last} go on." if self.looks else "No look has been taken."
        if self.next is None:
            return so_far
        if not self.next.waiting_for:
            return f"{so_far} Look {self.next.look} is due."
        behind = sorted((each.rater for each in self.next.waiting_for), key=lambda rater: (len(rater), rater))
        raters = listed(f"{rater} ({names[rater]})" if rater in names else rater for rater in behind)
        cases = f"{self.next.complete:,} of its {counted(self.next.cases, 'case')}"
        return f"{so_far} Look {self.next.look} has {cases}, and waits for {raters}."


def looks_of(study: Study) -> Looks:
    """For a launched study that has looks."""
    sizes, stop = look_sizes(study.every(events.Launched)[0].cases), study.stopped_at
    taken = stop or study.looks.count()
    following = _next(study, taken + 1, sizes[taken]) if study.is_open and not stop else None
    return Looks(decision="stop" if stop else "continue", looks=taken, planned=list(sizes), next=following)


def _next(study: Study, number: int, cases: int) -> NextLook:
    unrated = awaited(study, number)
    by_seat = unrated.values_list("seat__pseudonym").annotate(left=Count("pk")).order_by("-left", "seat")
    return NextLook(
        look=number,
        cases=cases,
        complete=cases - unrated.values("unit__case").distinct().count(),
        waiting_for=[Awaited(rater=rater, ratings=left) for rater, left in by_seat],
    )


def standing_at(look: Look) -> list[StandingRating]:
    """The ratings of its cases that counted when it was taken, each in the revision that stood then."""
    given = Rating.objects.filter(pk__lte=look.last_rating)
    revised = given.filter(assignment=OuterRef("assignment"), revision__gt=OuterRef("revision"))
    stood = given.filter(
        ~Exists(revised),
        assignment__seat__study=look.study_id,
        assignment__turn__lt=beyond(look.number),
        assignment__unit__reference__isnull=True,
    )
    left_out = set(map(tuple, look.left_out))
    counting = (each for each in evidence.standing_of(stood) if (each.unit, each.rater) not in left_out)
    return [each._replace(excluded="") for each in counting]


def looks_taken(study: Study, ratings: Ratings) -> LooksTaken | None:
    """For the results of an unblinded study, whose ratings these are."""
    if not study.has_looks:
        return None
    last = study.looks.last()
    if last and last.stop:
        then = Ratings(ratings.rubric, ratings.units, standing_at(last))
        dropped = sum(event.ratings for event in study.every(events.RestDropped))
        return LooksTaken(last.number, True, then=then, dropped=dropped)
    unrated = awaited(study, LOOKS).values_list("unit__case__case__case_id", flat=True)
    complete = {unit.case_id for unit in ratings.units.values()} - set(unrated)
    return LooksTaken(last.number if last else 0, complete=complete)


def placed_among_looks(study: Study) -> Iterator[dict[str, Any]]:
    """`rating_rows` for a bundle. A rating that came after a look says after which."""
    rows, marks = binding.rating_rows(study), list(study.looks.values_list("last_rating", flat=True))
    if not marks:
        return rows
    ratings = Rating.objects.filter(assignment__seat__study=study).order_by("assignment", "revision")
    looks = [bisect_left(marks, pk) for pk in ratings.values_list("pk", flat=True).iterator(evidence.CHUNK)]
    return (row | {"after_look": look} if look else row for row, look in zip(rows, looks, strict=True))
