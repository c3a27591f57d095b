"""The rows that tables hold and that calculations take."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, NotRequired, TypedDict

from pydantic import ConfigDict

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Winner = Literal["a", "b", "tie"]
LEAN = {"a": -1.0, "tie": 0.0, "b": 1.0}
WHEN_USED = ConfigDict(defer_build=True)
"""So that importing a module does not build its validators."""
SECOND_PASS = "#2"
"""Ends a judge's name where it saw a pair again in the other order: a table has each rater's vote once."""


class StoredPart(TypedDict):
    type: str
    text: NotRequired[str]
    role: NotRequired[str]
    name: NotRequired[str]
    number: NotRequired[int]
    arguments: NotRequired[str]
    file: NotRequired[str]
    parts: NotRequired[list["StoredPart"]]


class Aside(TypedDict):
    """A system prompt or a model's reasoning, which a study may put back into its conversation."""

    before: int
    """The position of the turn that follows it."""
    role: str
    text: str


Parts = list[StoredPart]
Columns = dict[str, str | Parts]
"""Cells that may be shown in panes, by the name of their column."""


@dataclass(frozen=True)
class CaseRow:
    case_id: str
    prompt: str
    """For a conversation, its turns written out as text."""
    messages: tuple[dict[str, str], ...] = ()
    """A conversation's turns, each with `role` and `content`; empty for a plain prompt."""
    domain: str = ""
    rationale: str = ""
    provenance: str = ""
    extra: dict[str, str] = field(default_factory=dict)
    parts: Parts | None = None
    """Of a prompt that is more than text or turns of text."""
    columns: Columns | None = None
    """The cells of `extra` that are more than text."""


@dataclass(frozen=True)
class OutputRow:
    case_id: str
    system: str
    text: str
    trial: int = 1
    facts: dict[str, str] = field(default_factory=dict)
    """How it was made, where the file says: model, temperature and so on."""
    measures: dict[str, float] = field(default_factory=dict)
    problem: str = ""
    """Why it is no whole answer, such as `cut off`."""
    spare_measures: dict[str, float] = field(default_factory=dict, compare=False)
    """The row's other numbers, which a later rubric may have as measures."""
    parts: Parts | None = None
    """Of an output that is more than text. `text` is then their plain text."""
    columns: Columns | None = None
    """The other cells of its row, which a study may show with it."""
    asides: list[Aside] | None = None
    paths: dict[str, list[str]] | None = field(default=None, compare=False)
    """Of its images and sound, and its case's, as written: under `output`, `prompt` or the column's name."""


class Score(NamedTuple):
    """One rater's value for one dimension of one output."""

    case_id: str
    system: str
    """Empty while blind."""
    unit: str
    """Tells this output from the case's others: an item id, or system and trial."""
    rater: str
    dimension: str
    value: float


class Vote(NamedTuple):
    """One rater's choice between two outputs. `a` is the one that was shown first."""

    case_id: str
    system_a: str
    system_b: str
    """Empty while blind, as is `system_a`."""
    unit_a: str
    unit_b: str
    """Tell the two outputs from the case's others: item ids, or system and trial."""
    rater: str
    dimension: str
    winner: Winner
    grade: float | None = None
    """Where raters said by how much: from -1, wholly for `a`, to 1, wholly for `b`."""


class JudgeValues(NamedTuple):
    """What a judge made of one outcome."""

    cases: Collection[str]
    """The ids of all that it was asked about, whether it answered or not."""
    rows: Sequence[Score] | Sequence[Vote]
