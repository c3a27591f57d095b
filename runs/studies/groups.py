"""The groups into which `route_by` sorts a draft's cases, and whether each has its raters."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from evaluations.core.content.words import same_column
from evaluations.core.errors import Blocker, Misfit
from evaluations.core.protocol.routing import LONGEST_TAG, Routing, folded
from evaluations.core.protocol.units import seat_name
from evaluations.core.reading.problems import quoted
from evaluations.core.wording import counted, listed
from evaluations.models import Suite

from ..models import Run
from .panes import DETAILS, available_columns, is_among, output_columns, unpacked_columns
from .settings import StudySettings

FEW_CASES = 5
SMALL_GROUP, MANY_GROUPS = 10, 5
MOST_TAGS_TOLD = 20


def _details(suite: Suite) -> list[str]:
    return [detail for detail in DETAILS if suite.cases.exclude(**{detail: ""}).exists()]


def routable_columns(suite: Suite, runs: Sequence[Run]) -> list[str]:
    return [*available_columns(suite, runs), *_details(suite)]


def unknown_route(column: str | None, suite: Suite, runs: Sequence[Run]) -> list[Misfit]:
    if not column or is_among(column, columns := routable_columns(suite, runs)):
        return []
    way = f"Choose from {listed(map(quoted, columns), 20)}" if columns else "Add it to the cases"
    return [
        Misfit("route_by", "Send cases to raters by", f"the cases have no column {quoted(column)}. {way}.")
    ]


def _cells(column: str, suite: Suite, runs: Sequence[Run]) -> Iterator[tuple[str, object]]:
    """Each case's id with a cell. Where the cases came in one table with the outputs, so did the column."""
    if is_among(column, extra := available_columns(suite, ())):
        name = next(name for name in extra if same_column(name, column))
        yield from ((case_id, own.get(name)) for case_id, own in suite.cases.values_list("case_id", "extra"))
    elif is_among(column, details := _details(suite)):
        yield from suite.cases.values_list("case_id", next(d for d in details if same_column(d, column)))
    else:
        for run in runs:
            for name in (name for name in output_columns(run) if same_column(name, column)):
                yield from ((case_id, own.get(name)) for _, case_id, own in unpacked_columns(run))


class Groups:
    """Of the cases that people are to rate."""

    def __init__(
        self, settings: StudySettings, suite: Suite, runs: Sequence[Run], case_ids: Collection[str]
    ) -> None:
        self.settings, self.column = settings, settings.route_by or ""
        spellings: dict[str, str] = {}
        values: dict[str, set[str]] = defaultdict(set)
        for case_id, cell in _cells(self.column, suite, runs):
            if case_id in case_ids and (value := " ".join(str(cell or "").split())):
                values[case_id].add(spellings.setdefault(folded(value), value))
        self.unfit = {
            "is empty": [case_id for case_id in case_ids if not values[case_id]],
            "differs between the outputs": [case_id for case_id in case_ids if len(values[case_id]) > 1],
            f"is longer than a tag's {LONGEST_TAG} characters": [
                case_id for case_id in case_ids if any(len(tag) > LONGEST_TAG for tag in values[case_id])
            ],
        }
        groups = {case_id: min(values[case_id], default="") for case_id in case_ids}
        self.routing = Routing(groups, [rater.tags for rater in settings.team])
        self.sizes = Counter(groups.values())
        self.names = {seat_name(n): rater.name or seat_name(n) for n, rater in enumerate(settings.team, 1)}

    def blockers(self) -> list[Blocker]:
        """Only a value that could be a tag is quoted: a column may hold anything."""
        messages = [
            f"Cases go to raters by {quoted(self.column)}, which {cause} in {counted(len(cases), 'case')}: "
            f"{listed(map(quoted, cases))}. Give each case one value there, or choose another column."
            for cause, cases in self.unfit.items()
            if cases
        ]
        return [Blocker("raters", message) for message in messages or self._understaffed()]

    def _understaffed(self) -> Iterator[str]:
        needed = self.settings.fewest_raters
        short = [tag for tag in sorted(self.sizes) if len(self.routing.seats_with(tag)) < needed]
        why = counted(self.settings.ratings_per_output, "rating") + " of each output"
        why += ", and one more in the overlap" if self.settings.overlap else ""
        for tag in short[:MOST_TAGS_TOLD]:
            holders = [self.names[seat] for seat in self.routing.seats_with(tag)]
            have = (
                f"only {listed(holders)} {'has' if len(holders) == 1 else 'have'}"
                if holders
                else "nobody has"
            )
            yield (
                f"The tag {quoted(tag)} needs {counted(needed, 'rater')}, for {why}, and {have} it. It is the "
                f"{quoted(self.column)} of {counted(self.sizes[tag], 'case')}. Give it to "
                f"{counted(needed - len(holders), 'more rater' if holders else 'rater')}"
                f"{', or plan fewer ratings' if holders else ', or take those cases out'}."
            )
        if untold := short[MOST_TAGS_TOLD:]:
            yield f"{counted(len(untold), 'more tag')} have too few raters. Is {quoted(self.column)} the right column?"

    def warnings(self) -> list[str]:
        if self.blockers():
            return []
        warnings = []
        busy = {seat for tag in self.sizes for seat in self.routing.seats_with(tag)}
        if idle := [name for seat, name in self.names.items() if seat not in busy]:
            warnings.append(
                f"{listed(idle)} would get no work, for lack of a tag that a case has as its "
                f"{quoted(self.column)}. The cases have {listed(map(quoted, sorted(self.sizes)), 12)}."
            )
        names = {folded(rater.name) for rater in self.settings.team}
        if personal := sorted({tag for own in self.routing.seat_tags for tag in own if folded(tag) in names}):
            warnings.append(f"A bundle holds the tags, and so would name {listed(personal)}.")
        small = [f"{quoted(tag)} ({size})" for tag, size in sorted(self.sizes.items()) if size < FEW_CASES]
        if small and len(self.sizes) > 1:
            warnings.append(
                f"Few cases have the tag {listed(small)}. A blind export names each row's rater, so it shows "
                "which rows are about those cases, though not which output is whose. Join small groups to avoid that."
            )
        under = (tag for tag, size in self.sizes.items() if size < SMALL_GROUP)
        held = Counter(seat for tag in under for seat in self.routing.seats_with(tag))
        if many := [name for seat, name in self.names.items() if held[seat] >= MANY_GROUPS]:
            warnings.append(
                f"{listed(many)} would rate {MANY_GROUPS} or more groups of under {SMALL_GROUP} cases. Each group is "
                "balanced by itself, so a rater of many can guess whether one system is far ahead. Join small groups "
                "to avoid that."
            )
        return warnings
