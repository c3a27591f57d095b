"""Files in which one cell holds both a case and its answer, as `{"messages": […]}` on each line does."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from ..content.conversations import read_conversation
from ..content.parts import USER, plain_text
from ..content.shapes import SYSTEM_ROLES, Entry, events_of, is_plain
from ..reading import cells
from ..reading.jsontext import as_text
from .layout import Layout

SAMPLED_ROWS = 20
_TOLD = re.compile(r'"(system|developer)"', re.IGNORECASE)


def answered_conversations(layout: Layout) -> int | None:
    """The column of conversations, if they hold the assistant's answer and no other column does."""
    position = next(iter(layout.positions("messages") + layout.positions("prompt")), None)
    if position is None or layout.table.tool or layout.has("output") or layout.named("system"):
        return None
    conversations = (cells.turns_in(row[position]) for row in layout.table.rows[:SAMPLED_ROWS])
    return position if any(question_in(turns) != turns for turns in conversations) else None


def question_in(turns: Sequence[Entry]) -> Sequence[Entry]:
    """Up to the user's last turn that was answered. An agent's answer starts with its calls."""
    if all(map(is_plain, turns)):
        return cells.before_answer(turns)
    said = [{(event.kind, event.role) for event in events_of([turn])} for turn in turns]
    answers = [n for n, own in enumerate(said) if own & {("text", "assistant"), ("call", "assistant")}]
    asking = [n for n, own in enumerate(said[: max(answers, default=0)], 1) if ("text", USER) in own]
    return turns[: asking[-1]] if asking else cells.before_answer(turns)


def without_system_prompts(turns: Sequence[Entry]) -> list[Entry]:
    return [turn for turn in turns if cells.speaker(turn) not in SYSTEM_ROLES]


class Asking(NamedTuple):
    case_id: str
    gist: str
    """Alike for one question under any system prompt, and in any shape."""
    told: str
    """Its system prompts."""


def asking(case_id: str, asked: Sequence[Entry]) -> Asking:
    told = [
        [cells.speaker(t), t.get("content", t.get("value"))]
        for t in asked
        if cells.speaker(t) in SYSTEM_ROLES
    ]
    return Asking(case_id.strip(), plain_text(read_conversation(asked).content), as_text(told))


def told_differently(layouts: Iterable[Layout]) -> set[Asking]:
    """The system prompts that are a system's, and not their question's.

    There are such if two systems have none in common for some question. Then so is each that a system did not get.
    Several that every system got make different cases.
    """
    prompts: dict[tuple[str, str], dict[str, set[Asking]]] = defaultdict(lambda: defaultdict(set))
    outputs = (layout for layout in layouts if layout.kind == "outputs")
    chats = [(layout, at) for layout in outputs if (at := answered_conversations(layout)) is not None]
    any_told = any(_TOLD.search(row[at]) for layout, at in chats for row in layout.table.rows)
    for layout, position in chats if any_told else ():
        case_id, system = layout.position("case_id"), layout.position("system")
        for row in layout.table.rows:
            with suppress(cells.BadCell):
                own = asking(
                    "" if case_id is None else row[case_id], question_in(cells.turns_in(row[position]))
                )
                prompts[own.case_id, own.gist][layout.table.name if system is None else row[system]].add(own)
    if not any(a.isdisjoint(b) for each in prompts.values() for a, b in combinations(each.values(), 2)):
        return set()
    systems = {system for by_system in prompts.values() for system in by_system}
    got = Counter(own for each in prompts.values() for of_system in each.values() for own in of_system)
    return {own for own, count in got.items() if count < len(systems)}
