"""What a rubric is: its dimensions, its guide, and the outcomes that it yields."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Self, Union

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from ..content.conversations import TOOL_CALLS, TURNS
from ..content.stored import files_in
from ..content.words import same_column
from ..reading.documents import Line, Text
from ..records import Level
from ..wording import listed
from .answering import condition_problems, problems_of
from .comparing import of_the_set
from .dimension import Dimension, Question
from .example import Example
from .fields import repeated_keys
from .kinds import KINDS, QUESTION_KINDS, respelt
from .kinds.measure import Measure
from .outcome import Outcome
from .sets import prefix, set_problems
from .stored import Stored
from .subject import Subject

TOTAL = "total"
# The columns of the outputs table and of the exports, beside which dimension keys stand as columns.
RESERVED_KEYS = frozenset(
    {
        *("case_id", "system", "output", "prompt", "trial", "model", "temperature", "top_p", "max_tokens"),
        *("stop", "prompt_template", "environment", "generated_at", "rater", "dimension", "value", "item_id"),
        *("answer", "rubric_version", "seconds", "excluded", "total", "comment", "flag", "revision"),
        *("rated_at", "domain", "simulated", "level", "adjudicator"),
    }
)

if TYPE_CHECKING:
    AnyKind = Dimension
else:
    AnyKind = Annotated[Union[*KINDS.values()], Field(discriminator="kind"), BeforeValidator(respelt)]


def clashes(keys: Sequence[str], kinds: Sequence[str]) -> Iterator[tuple[int | None, str]]:
    """Where dimensions do not go together: the position of the one whose key is at fault, and the cause.

    It takes only their keys and kinds, so that it can be asked of dimensions that are not yet complete.
    """
    yield from repeated_keys(keys)
    for position, key in enumerate(keys):
        if key.lower() in RESERVED_KEYS:
            yield position, f'the key "{key}" is a column of the exports. Choose another'
    of_each = [name for name, kind in QUESTION_KINDS.items() if not kind.comparative]
    if kinds and set(kinds) <= KINDS.keys() - QUESTION_KINDS.keys():
        yield None, f"raters would have nothing to answer. Add {listed((f'a {n}' for n in of_each), 3, 'or')}"


class Rubric(Stored):
    name: Line
    version: Line = "1"
    description: Text = ""
    dimensions: tuple[AnyKind, ...] = Field(min_length=1, max_length=100)
    guide_credit: Text = ""
    """Who wrote the rules and examples; shown with the guide."""
    examples: tuple[Example, ...] = ()

    stored = ("name", "version", "description", "dimensions", "guide_credit", "examples")
    stored_always = ("version",)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for _, cause in clashes([d.key for d in self.dimensions], [d.kind for d in self.dimensions]):
            raise ValueError(cause)
        for _, cause in condition_problems(self.dimensions):
            raise ValueError(cause)
        if not self.primaries:
            raise ValueError("no answer gives a figure to compare. Add a question that is not a text")
        for number, example in enumerate(self.examples, 1):
            if example.files:
                raise ValueError(f"example {number}: a rubric holds no files. Make it a calibration item")
            if cause := self.unfit_outputs(len(example.contents)):
                raise ValueError(f"example {number}: {cause}")
            if any(files_in([example.prompt_parts, *example.written])):
                raise ValueError(
                    f"example {number}: a rubric holds no images or sound. Make it a calibration item"
                )
            for key, problem in self.problems(example.subject, example.reference).items():
                raise ValueError(f"example {number}, {key}: {problem.rstrip('.')}")
            for key in example.reasons.keys() - self._reasoned(example):
                raise ValueError(
                    f'example {number} gives a reason for "{key}", which the rubric does not ask'
                )
        return self

    @cached_property
    def asked(self) -> tuple[Question, ...]:
        return tuple(d for d in self.dimensions if isinstance(d, Question))

    @cached_property
    def measures(self) -> tuple[Measure, ...]:
        return tuple(d for d in self.dimensions if isinstance(d, Measure))

    def measures_with(self, present: Collection[str]) -> tuple[Measure, ...]:
        """Its own, and those that conversations bring, where their keys are `present`."""
        brought = {TURNS: "Turns of the assistant", TOOL_CALLS: "Tool calls"}
        taken = {dimension.key for dimension in self.dimensions}
        free = (key for key in brought if key in present and key not in taken)
        return (*self.measures, *(Measure(key=key, name=brought[key], kind="measure") for key in free))

    @cached_property
    def reads_text(self) -> bool:
        return any(question.reads_text for question in self.asked)

    @cached_property
    def reads_case(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for question in self.asked for column in question.reads_case))

    @cached_property
    def reads_subject(self) -> bool:
        """If not, `about` changes nothing, and no subject need be loaded."""
        return any(question.reads_subject for question in self.asked)

    def about(self, subject: Subject) -> Self:
        """As it is asked of this subject. Answers are checked, scored and worded by that rubric."""
        if not self.reads_subject:
            return self
        dimensions = tuple(dimension.about(subject) for dimension in self.dimensions)
        return self.replacing(dimensions=dimensions, outcomes=self.outcomes)

    def widest(self, key: str, subjects: Iterable[Subject]) -> float:
        """The most by which two systems can differ on an outcome, in any of these subjects' cases."""
        own = [question for question in self.asked if question.key == key and question.reads_case]
        below = (question.about(subject).shortfall for question in own for subject in subjects)
        return self.outcomes[key].widest + max(below, default=0.0)

    def columns_of(self, cells: Mapping[str, str]) -> dict[str, str]:
        """Those of a case's further columns that questions read."""
        alike = {c: cell for c in self.reads_case for header, cell in cells.items() if same_column(header, c)}
        return alike | {column: cells[column] for column in self.reads_case if column in cells}

    def case_problems(self, cells: Mapping[str, str]) -> Iterator[str]:
        """Why a case with these further columns could not be rated."""
        subject = Subject(columns=dict.fromkeys(self.reads_case, "") | self.columns_of(cells))
        return filter(None, (question.about(subject).case_problem for question in self.asked))

    @property
    def of_set(self) -> Self:
        """With only the questions that are asked of several outputs together. There may be none."""
        return self._parts.get(True, self)

    @property
    def of_each(self) -> Self:
        """With only the questions that are asked of one output. There may be none."""
        return self._parts.get(False, self)

    @cached_property
    def _parts(self) -> dict[bool, Self]:
        """Without the one that is the whole: a rubric that held itself could not be compared with another."""
        parts = {sort: tuple(q for q in self.asked if q.comparative == sort) for sort in (True, False)}
        return {
            sort: self.replacing(dimensions=own) for sort, own in parts.items() if len(own) < len(self.asked)
        }

    @cached_property
    def pairwise(self) -> bool:
        """Whether all its questions compare exactly two outputs. That need not be a study's design."""
        return not self.of_each.asked and all(q.most_outputs == 2 for q in of_the_set(self.asked).values())

    @property
    def graded(self) -> bool:
        """Whether some of its votes say by how much."""
        return any(question.graded for question in of_the_set(self.asked).values())

    def unfit_outputs(self, count: int) -> str:
        """Why it cannot be asked of so many outputs at once. Of one, the questions of the set are left out."""
        if count == 1 and not self.of_each.asked:
            return "the rubric compares outputs, and there is one. Give output_b too, or a list of outputs"
        for key, question in of_the_set(self.asked).items():
            if count > question.most_outputs:
                return f'"{key}" compares {question.most_outputs} outputs, not {count}. Ask for a ranking instead'
        return ""

    def problems(self, subject: Subject, answers: object) -> dict[str, str]:
        """What is wrong with answers about one output or several, as they would be stored, by field."""
        if subject.outputs == 1:
            return problems_of(self.of_each.about(subject).asked, answers)
        each = [self.of_each.about(subject.at(place)).asked for place in range(subject.outputs)]
        return set_problems(self.of_set.about(subject).asked, each, answers)

    def _reasoned(self, example: Example) -> set[str]:
        """The fields for which an example may give a reason."""
        bound, places = self.about(example.subject), range(len(example.contents))
        return {*bound.names, *(prefix(place) + key for place in places for key in bound.of_each.names)}

    @property
    def summed(self) -> list[str]:
        """The keys of the questions that add up to the total."""
        return [question.key for question in self.asked if question.adds_to_total]

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """The total first, if there is one, then each question's."""
        outcomes = {outcome.key: outcome for question in self.asked for outcome in question.all_outcomes()}
        summed = [outcomes[key] for key in self.summed]
        if not summed:
            return outcomes
        level: Level = "interval" if all(outcome.level == "interval" for outcome in summed) else "ordinal"
        low, high = round(sum(o.low for o in summed), 9), round(sum(o.high for o in summed), 9)
        bounded = all(outcome.bounded for outcome in summed)
        return {TOTAL: Outcome(TOTAL, "Total", level, low, high, bounded=bounded), **outcomes}

    @cached_property
    def primaries(self) -> dict[str, Outcome]:
        """The outcomes that may decide a study. The first does, unless another is chosen."""
        return {key: o for key, o in self.outcomes.items() if not (o.conditional or o.counts_not_applicable)}

    def why_not_primary(self, key: str) -> str:
        if key in self.outcomes and self.outcomes[key].conditional:
            return "is asked only after certain answers, so it cannot decide the study"
        known = key in self.outcomes or key in self.names
        return "has no figure that could decide the study" if known else "is not in the rubric"

    @cached_property
    def names(self) -> dict[str, str]:
        """Of all that an example or a judge may give a reason for: the total, each question and its parts."""
        names = {TOTAL: "Total"} if TOTAL in self.outcomes else {}
        for question in self.asked:
            parts = {key: text for key, text in question.wording().items() if key != question.key}
            names |= {question.key: question.name} | parts
            names |= {outcome.key: outcome.name for outcome in question.outcomes()}
        return names

    @property
    def criteria(self) -> dict[str, dict[str, str]]:
        """By question, those of the case that it is bound to, without their points."""
        return {question.key: of_case for question in self.asked if (of_case := question.of_case())}

    def for_raters(self) -> dict[str, JsonValue]:
        """Without measures, and without the points of the examples' criteria."""
        shown = self.as_json()
        shown["dimensions"] = [question.as_json() for question in self.asked]
        if self.examples:
            shown["examples"] = list(map(self._shown, self.examples))
        return shown

    def _shown(self, example: Example) -> JsonValue:
        criteria: dict[str, JsonValue] = {
            question: [{"key": key, "question": text} for key, text in of_case.items()]
            for question, of_case in self.about(example.subject).criteria.items()
        }
        return example.replacing(columns={}).as_json() | ({"criteria": criteria} if criteria else {})
