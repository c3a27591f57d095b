"""Choosing among an unblinded study's cases, and putting them in order. Pages, the API and commands all ask here."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ..core.content.words import same_column
from ..core.errors import InvalidFields
from ..core.reading.problems import quoted
from ..core.results.case_values import CaseValues
from ..core.results.results import Results
from ..core.rubrics.outcome import Outcome
from ..core.stats.results import SIGN
from ..core.stats.slices import Column, Slice, slice_name, slices
from ..core.wording import listed
from ..models import Item, Study
from ..replies import Reply
from .case_index import CaseIndex, case_cells, case_index, case_values, cut, written

LONGEST_SEARCH = 200


class CaseFilter(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    system: str = Field("", description="By default each but the baseline, or with no baseline the leader.")
    question: str = Field("", description="An outcome's key. By default, the primary one.")
    answer: str = Field("", description="Some rater gave the system's output this answer, such as 2 or No.")
    where: str = Field("", description="A case column and its value, as in language=de.")
    search: str = Field("", description="In ids, prompts, outputs and comments.")
    disagreement: bool = Field(False, description="Raters stood half the scale apart, or on opposite sides.")
    comments: bool = Field(False, description="A rater wrote something.")
    order: Literal["worst", "best", "id"] = Field("worst", description="worst, best or id.")

    @property
    def narrows(self) -> bool:
        return any((self.answer, self.where, self.search, self.disagreement, self.comments))


class CaseDifference(Reply):
    case_id: str
    system: str
    difference: float = Field(
        description="The system minus the baseline, as measured. For the baseline or with none, minus the others' mean."
    )


def _unknown(field: str, given: str, known: Sequence[str]) -> InvalidFields:
    choice = f"Choose {listed(map(quoted, known), 20, 'or')}." if known else "There is none to choose."
    return InvalidFields({field: f"This study has no {quoted(given)}. {choice}"})


@dataclass
class Cases:
    """Those of one study, as a filter has them. It refuses a name that the study lacks."""

    study: Study
    results: Results
    asked: CaseFilter

    def drop_unknown(self) -> dict[str, str]:
        """Takes what the study lacks out of the filter, and says why, by field. Call it before all else."""
        checks: dict[str, Callable[[], object]] = {
            "system": lambda: self.system,
            "where": lambda: self._slice,
            "question": lambda: self.outcome,
            "answer": lambda: self._answered,
        }
        problems: dict[str, str] = {}
        for name, check in checks.items():
            try:
                if getattr(self.asked, name):
                    check()
            except InvalidFields as unknown:
                problems |= unknown.fields
                self.asked = self.asked.model_copy(update={name: ""})
        return problems

    @cached_property
    def index(self) -> CaseIndex:
        return case_index(self.study)

    @cached_property
    def outcome(self) -> Outcome:
        outcomes = self.study.rubric.outcomes
        if (key := self.asked.question or self.results.primary) not in outcomes:
            raise _unknown("question", key, list(outcomes))
        return outcomes[key]

    @cached_property
    def values(self) -> CaseValues:
        return case_values(self.study, self.outcome.key)

    @property
    def sign(self) -> int:
        return SIGN[self.results.dimensions[self.outcome.key].better]

    @property
    def direction(self) -> int:
        """The sign of a gain, or 0 where neither way is better."""
        return 0 if self.results.dimensions[self.outcome.key].neutral else self.sign

    @cached_property
    def systems(self) -> list[str]:
        """The best first, and the baseline last."""
        compared = (self.results.main, *self.results.comparison.dimensions.values())
        names = dict.fromkeys(name for each in compared for name in each.best_first)
        return sorted(names, key=lambda name: name == self.results.baseline)

    @cached_property
    def system(self) -> str:
        if self.asked.system and self.asked.system not in self.systems:
            raise _unknown("system", self.asked.system, self.systems)
        return self.asked.system or next(iter(self.systems), "")

    def others(self, system: str) -> list[str]:
        baseline = self.results.baseline
        if baseline and baseline != system:
            return [baseline]
        return [name for name in self.systems if name != system]

    @property
    def against_several(self) -> bool:
        return len(self.others(self.system)) > 1

    @property
    def against(self) -> str:
        others = self.others(self.system)
        return others[0] if len(others) == 1 else "the others"

    @cached_property
    def differences(self) -> dict[int, float]:
        return self.values.differences(self.system, self.others(self.system))

    @cached_property
    def numbers(self) -> list[int]:
        """Of the chosen cases, in order. Those with no difference come last."""
        chosen, differences = self._chosen(self.system), self.differences
        if self.asked.order == "id":
            return chosen
        rated = [case for case in chosen if case in differences]
        rated.sort(key=differences.__getitem__, reverse=(self.sign > 0) == (self.asked.order == "best"))
        return rated + [case for case in chosen if case not in differences]

    def listing(self) -> list[CaseDifference]:
        every = self.results.baseline and not self.asked.system
        rows = []
        for system in sorted(set(self.systems) - {self.results.baseline}) if every else [self.system]:
            own = self.values.differences(system, self.others(system))
            rows += [(case, system, own[case]) for case in self._chosen(system) if case in own]
        sign = self.sign * {"worst": 1, "best": -1, "id": 0}[self.asked.order]
        rows.sort(key=lambda row: (sign * row[2], row[0]))
        ids = self.index.ids
        return [CaseDifference(case_id=ids[case], system=name, difference=d) for case, name, d in rows]

    def slices(self) -> list[Slice]:
        """Of all the cases, whatever the filter: the guard holds only for those."""
        return slices(self.differences, self.index.columns, self.sign)

    def columns_named(self, names: Sequence[str], *, free_text: bool) -> dict[str, Column]:
        """With `free_text`, also those that put no cases into groups, and so are not stored."""
        stored = self.index.columns
        cells = case_cells(self.study, self.index.ids) if free_text and set(names) - stored.keys() else {}
        columns = {}
        for name in names:
            known = [own for own in (*stored, *cells) if same_column(own, name)]
            if not known:
                raise _unknown("by", name, list(cells or stored))
            columns[known[0]] = stored.get(known[0]) or cut(cells[known[0]])
        return columns

    def _chosen(self, system: str) -> list[int]:
        kept = [*self._kept, *([set(self._answered.get(system, ()))] if self.asked.answer else [])]
        return sorted(set.intersection(*kept)) if kept else list(range(len(self.index.ids)))

    @cached_property
    def _answered(self) -> dict[str, list[int]]:
        """By system."""
        for word, systems in self.values.answers.items():
            if word.casefold() == self.asked.answer.casefold():
                return systems
        raise _unknown("answer", self.asked.answer, list(self.values.answers))

    @cached_property
    def _kept(self) -> list[set[int]]:
        """By each filter that is the same for every system."""
        asked = self.asked
        return [
            *([set(self._slice)] if asked.where else []),
            *([set(self.values.disputed)] if asked.disagreement else []),
            *([set(self.index.commented)] if asked.comments else []),
            *([set(self._searched())] if asked.search.strip() else []),
        ]

    @cached_property
    def _slice(self) -> list[int]:
        """Only by a stored column: a reader with a link could otherwise try values of one that is not shown."""
        every = {
            slice_name(name, value): cases
            for name, column in self.index.columns.items()
            for value, cases in column.items()
        }
        for name, cases in every.items():
            if name.casefold() == self.asked.where.casefold():
                return cases
        raise _unknown("where", self.asked.where, list(every))

    def _searched(self) -> Iterator[int]:
        text = self.asked.search.replace("\0", "").strip()[:LONGEST_SEARCH]
        # SQLite, and PostgreSQL in the C locale, know the letter case of ASCII only.
        either = "".join(
            f"(?:{'|'.join(map(re.escape, dict.fromkeys([c, c.lower(), c.upper()])))})" for c in text
        )
        lookup, wanted = ("icontains", text) if text.isascii() else ("regex", either)
        items = Item.objects.filter(case__study=self.study, **{f"text__{lookup}": wanted})
        rows = {
            *self.study.own_cases.filter(**{f"prompt__{lookup}": wanted}).values_list("pk", flat=True),
            *items.values_list("case", flat=True),
        }
        folded, cases = text.casefold(), enumerate(zip(self.index.ids, self.index.rows, strict=True))
        yield from (case for case, (case_id, row) in cases if row in rows or folded in case_id.casefold())
        yield from (case for case, said in written(self.study).items() if folded in said)
