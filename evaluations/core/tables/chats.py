"""Files in which one cell holds both a case and its answer, as `{"messages": […]}` on each line does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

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


def gist(asked: Sequence[Entry]) -> str:
    """Alike for one question under any system prompt, and in any shape."""
    return plain_text(read_conversation(asked).content)


def told_differently(layouts: Iterable[Layout]) -> set[tuple[str, str]]:
    """By case id and gist, the questions for which each system had one system prompt, and not all the same.

    That prompt is then the system's. Where one system had several, they make different cases.
    If there is such a question, those that lack a system count too: it may never have had the others' prompt.
    """
    prompts: dict[tuple[str, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    outputs = (layout for layout in layouts if layout.kind == "outputs")
    chats = [(layout, at) for layout in outputs if (at := answered_conversations(layout)) is not None]
    any_told = any(_TOLD.search(row[at]) for layout, at in chats for row in layout.table.rows)
    for layout, position in chats if any_told else ():
        case_id, system = layout.position("case_id"), layout.position("system")
        for row in layout.table.rows:
            with suppress(cells.BadCell):
                asked = question_in(cells.turns_in(row[position]))
                told = [
                    [cells.speaker(t), t.get("content", t.get("value"))]
                    for t in asked
                    if cells.speaker(t) in SYSTEM_ROLES
                ]
                key = ("" if case_id is None else row[case_id].strip(), gist(asked))
                prompts[key][layout.table.name if system is None else row[system]].add(as_text(told))
    systems = {system for by_system in prompts.values() for system in by_system}
    one_each = {key: each for key, each in prompts.items() if all(len(own) == 1 for own in each.values())}
    differing = {key for key, each in one_each.items() if len(set().union(*each.values())) > 1}
    return differing and differing | {key for key, each in one_each.items() if len(each) < len(systems)}
