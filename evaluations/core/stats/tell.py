"""Something in an output that would give a system away."""

from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

from pydantic import JsonValue

from ..records import OutputRow

Kind = Literal[
    "self_naming",
    "system_name",
    "model_name",
    "stage_heading",
    "template",
    "empty",
    "same_trials",
    "same_text",
    "length",
    "format",
    "phrase",
    "copy",
    "size",
    "aspect",
    "byte_length",
    "duration",
    "sample_rate",
    "channels",
    "bandwidth",
    "loudness",
    "leading_silence",
    "trailing_silence",
]

EXAMPLES = 3
CONTEXT = 50


class Example(NamedTuple):
    case_id: str
    system: str
    snippet: str


@dataclass(frozen=True)
class Tell:
    kind: Kind
    feature: str
    outputs: int
    """How many of the system's outputs show it: of all for a rule, of those sampled for a test."""
    system: str
    examples: tuple[Example, ...]
    sentence: str
    p: float | None = None
    """Adjusted for all features of its family. None for a rule."""
    own_name: bool = False
    """Whether it is a plain word that counts only in the system of that name. To tell of it names that system."""

    def as_json(self) -> dict[str, JsonValue]:
        return {**asdict(self), "examples": [example._asdict() for example in self.examples]}


def example(output: OutputRow, start: int = 0, end: int = CONTEXT) -> Example:
    """The text around a place, on one line."""
    left, right = max(0, start - CONTEXT), end + CONTEXT
    text = " ".join(output.text[left:right].split())
    snippet = ("…" if left else "") + text + ("…" if right < len(output.text) else "")
    return Example(output.case_id, output.system, snippet)
