"""Version 1 of what a study hashes, field by field. Published commitments and receipts rest on it.

Nothing here follows a class's fields, so a new field changes no hash until it is given a value.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NotRequired, TypedDict

from pydantic import BaseModel, JsonValue

from ..content.cleaning import Cleaning
from ..records import CaseRow
from ..rubrics.example import Example
from ..rubrics.scoring import Answers
from .settings import Adjudication, BlindSettings, Calibration, Crowd, Guesses
from .units import SWAPPED, Order, Task

CASE = ("case_id", "prompt", "messages", "domain", "rationale", "provenance", "extra")
EVENT = ("number", "at", "kind", "actor", "data", "previous")
# A crowd's completion code and redirect are for participants alone, and the plan will be published.
_PRIVATE = ("completion_code", "redirect")
_ALWAYS_WRITTEN: dict[type[BaseModel], tuple[str, ...]] = {
    BlindSettings: (
        *("instructions", "ratings_per_output", "agreement_gate", "missing_outputs", "pairs"),
        *("raters", "primary", "seed", "attention_checks"),
    ),
    Adjudication: ("distance", "results"),
    Calibration: ("items", "pass_mark"),
    Crowd: ("consent", "idle_minutes"),
    Guesses: ("sample", "choices"),
    Example: ("prompt", "output", "answers", "reasons"),
    Cleaning: ("remove", "flatten"),
}


class PlannedOutput(TypedDict):
    system: str
    trial: int
    original: str
    shown: str
    """Both are hashes of the text: as it came, and after cleaning."""
    measures: Mapping[str, float]
    asides: NotRequired[str]
    """If it has system prompts or reasoning, their hash: a replication may show them."""
    panes: NotRequired[str]
    columns: NotRequired[str]
    """If it has panes of its own, their hashes: as raters see them, and as their cells came."""


class PlannedHelp(TypedDict):
    judge: str
    cases: list[str]
    """The ids of all that it was asked about. People rate the first of them in the committed order."""
    digest: str
    """Of its scores, each a `HelpingScore`."""


class HelpingScore(TypedDict):
    """What a judge answered before launch, with all that it takes to ask again."""

    case_id: str
    outputs: list[tuple[str, int]]
    """Each system and trial, in the order of the task."""
    task: Mapping[str, Any]
    answers: Answers
    reasons: Mapping[str, str]
    seal: Mapping[str, JsonValue]


class PlanDocument(TypedDict):
    """What the commitment covers."""

    format: int
    study: str
    title: str
    simulated: bool
    suite: dict[str, str]
    rubric: dict[str, str]
    options: Mapping[str, object]
    execution: Mapping[str, JsonValue]
    baseline: str
    descriptions: Mapping[str, str]
    cleaning: Mapping[str, object]
    tells: list[dict[str, JsonValue]]
    outputs: dict[str, list[PlannedOutput]]
    orders: dict[str, list[tuple[str, bool | Order]]]
    panes: NotRequired[dict[str, str]]
    """By case id, the hash of its panes, if cases have any."""
    withdrawn_before: NotRequired[list[str]]
    """The ids of the cases that a clone leaves out, if there are any."""
    looks: NotRequired[list[int]]
    """How many cases each look takes in, where the study may stop early."""
    judged: NotRequired[PlannedHelp]
    groups: NotRequired[Mapping[str, str]]
    """By case id, its tag, where cases go to raters by one."""


def case(row: CaseRow) -> dict[str, object]:
    """A suite's hash covers the list of these, in the order of their ids."""
    written = {name: getattr(row, name) for name in CASE}
    if row.parts:
        written["parts"] = row.parts
    if row.columns:
        written["columns"] = row.columns
    return written


def settings(model: BaseModel) -> dict[str, object]:
    always, fields = _ALWAYS_WRITTEN.get(type(model), ()), type(model).model_fields
    return {
        name: _setting(value)
        for name, value in model
        if name not in _PRIVATE
        and (name in always or value != fields[name].get_default(call_default_factory=True))
    }


def _setting(value: object) -> object:
    if isinstance(value, tuple):
        return [_setting(each) for each in value]
    return settings(value) if isinstance(value, BaseModel) else value


def queue(tasks: Iterable[Task], options: BlindSettings) -> list[tuple[str, bool | Order]]:
    """A set's order is written out. That of one item or a pair is one bit."""
    return [(unit, order if options.design else order == SWAPPED) for unit, order in tasks]


def queues(
    orders: Mapping[str, Iterable[Task]], options: BlindSettings
) -> dict[str, list[tuple[str, bool | Order]]]:
    """Each seat's. A task that several seats have is held in memory once."""
    written = cache(lambda task: queue([task], options)[0])
    return {seat: list(map(written, tasks)) for seat, tasks in orders.items()}
