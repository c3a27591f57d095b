"""A conversation in the one form that raters get, whichever shape it came in."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import itemgetter

from .. import limits
from ..reading import cells
from ..records import Aside
from .parts import (
    ASIDES,
    ASSISTANT,
    REASONING,
    ROLES,
    SYSTEM,
    TOOL,
    USER,
    Content,
    Media,
    Message,
    Part,
    TextPart,
    ToolCall,
    ToolResult,
    content_of,
    messages_in,
    plain_text,
)
from .shapes import SYSTEM_ROLES, Entry, Event, events_of, is_plain
from .tool_json import laid_out

TURNS, TOOL_CALLS = "turns", "tool_calls"
"""The keys of the two measures that come with a conversation."""

_BREAK = re.compile(r"\\[nrt]")
_TOKEN = re.compile(r"[\w-]{9,}", re.ASCII)
_MADE_UP = re.compile(r"(?=.*\d).*[A-Za-z]|(call|toolu)[_-]")


@dataclass(frozen=True)
class Conversation:
    """Each of the assistant's turns is a text and then its calls. Each result is a turn, in the calls' order."""

    turns: tuple[Message, ...]
    asides: tuple[Aside, ...] = ()
    unknown: tuple[str, ...] = ()
    """The types of the parts that cannot be shown."""

    @property
    def has_tools(self) -> bool:
        return any(isinstance(part, ToolCall | ToolResult) for part in leaves(self.turns))

    @property
    def is_answered(self) -> bool:
        return any(turn.role == ASSISTANT for turn in self.turns)

    @property
    def only_answer(self) -> str | None:
        """Its closing text, if the assistant said and did nothing else."""
        if self.has_tools or any(turn.role == ASSISTANT for turn in self.turns[:-1]):
            return None
        return plain_text(self.turns[-1].parts) if self.is_answered else ""

    @property
    def content(self) -> Content:
        """Without the blanks that providers leave around a text, or in place of one."""
        return tuple(Message(turn.role, parts) for turn in self.turns if (parts := _trimmed(turn.parts)))

    def after(self, prompt: Content) -> "Conversation":
        """Without what only repeats the prompt: its system prompt, and its turns or its last turn at the start."""
        given = messages_in(prompt) or [Message(USER, prompt)]
        told = [turn for turn in given if turn.role in SYSTEM_ROLES]
        asked = [turn for turn in given if turn.role not in SYSTEM_ROLES]
        repeated = self._repeating(asked) or self._repeating(asked[-1:])
        calls, known = counts(self.turns[:repeated])[TOOL_CALLS], {_squeezed([turn]) for turn in told}
        turns = (
            Message(t.role, tuple(_renumbered(p, calls) for p in t.parts)) for t in self.turns[repeated:]
        )
        asides = (
            Aside(before=max(0, aside["before"] - repeated), role=aside["role"], text=aside["text"])
            for aside in self.asides
            if (
                "".join(aside["text"].split()) not in known
                if aside["role"] == SYSTEM
                else aside["before"] >= repeated
            )
        )
        return Conversation(tuple(turns), tuple(asides), self.unknown)

    def _repeating(self, asked: Sequence[Message]) -> int:
        """How many turns at its start say just that."""
        wanted = _squeezed(asked)
        for number, turn in enumerate(self.turns, 1):
            if not wanted.startswith(own := _squeezed([turn])):
                break
            if not (wanted := wanted[len(own) :]):
                return 0 if turn.role == ASSISTANT else number
        return 0

    def as_written(self) -> Content:
        """For a prompt or an example, which is no system's: its system prompts stay."""
        return with_asides(self.content, [aside for aside in self.asides if aside["role"] == SYSTEM])


def read_conversation(entries: Sequence[Entry]) -> Conversation:
    events = list(islice(events_of(entries), limits.MAX_TURNS + 1))
    if len(events) > limits.MAX_TURNS:
        raise cells.BadCell(
            f"the conversation has more than the limit of {limits.MAX_TURNS:,} turns, calls and results. Shorten it."
        )
    reader = _Reader(_id_words(events))
    for event in events:
        reader.take(event)
    turns = tuple(Message(role, tuple(parts)) for role, parts in reader.turns)
    unknown = dict.fromkeys(event.name for event in events if event.kind == "unknown")
    return Conversation(turns, tuple(reader.asides), tuple(unknown))


def read_prompt(entries: Sequence[Entry]) -> Content:
    """Turns of text stay just as they were written, which is what released suites hash."""
    if all(map(is_plain, entries)):
        return content_of("", cells.conversation(entries))
    conversation = read_conversation(entries)
    for number, entry in enumerate(entries if conversation.unknown else (), 1):
        if any(event.kind == "unknown" for event in events_of([entry])):
            raise cells.BadCell(
                f"message {number} holds something other than text and tool calls, which raters cannot see. "
                "Make it text, or give an image or a clip a column of its own."
            )
    content = conversation.as_written()
    cells.text(plain_text(content), "prompt")
    return content


def _id_words(events: Iterable[Event]) -> set[str]:
    """The ids that a text may repeat, as an error does. One such as `1` or a tool's name may mean something else."""
    ids = {event.call_id for event in events if _MADE_UP.match(event.call_id[:200])}
    return ids - {event.name for event in events}


@dataclass
class _Reader:
    ids: Container[str]
    turns: list[tuple[str, list[Part]]] = field(default_factory=list)
    asides: list[Aside] = field(default_factory=list)
    unanswered: list[tuple[Event, int]] = field(default_factory=list)
    calls: int = 0

    def take(self, event: Event) -> None:
        text = _TOKEN.sub(lambda word: "[id]" if word[0] in self.ids else word[0], event.text)
        if event.kind == "call":
            self.calls += 1
            self.unanswered.append((event, self.calls))
            self._turn(ASSISTANT).append(ToolCall(event.name, laid_out(text, sort=True) or "{}", self.calls))
        elif event.kind == "result":
            self._add_result(event, laid_out(text))
        elif event.kind == "text" and text.strip():
            self._add_text(event.role, text)

    def _turn(self, role: str) -> list[Part]:
        """Messages of one role that follow each other are one turn, as some shapes cannot tell them apart."""
        if not self.turns or self.turns[-1][0] != role:
            self.turns.append((role if role in ROLES else cells.name(role, "role"), []))
        return self.turns[-1][1]

    def _add_text(self, role: str, text: str) -> None:
        if role in ASIDES:
            within = role == REASONING and bool(self.turns) and self.turns[-1][0] == ASSISTANT
            aside = Aside(before=len(self.turns) - within, role=role, text=text.strip())
            # Some logs have the system prompt both as a field and as a message. Shown twice, it would mark them.
            if role != SYSTEM or self.asides[-1:] != [aside]:
                self.asides.append(aside)
        elif (parts := self._turn(role)) and isinstance(parts[0], TextPart):
            parts[0] = TextPart(f"{parts[0].text.rstrip()}\n\n{text}")
        else:
            parts.insert(0, TextPart(text))

    def _add_result(self, event: Event, text: str) -> None:
        fitting = [
            (call, number)
            for call, number in self.unanswered
            if (
                call.call_id == event.call_id
                if call.call_id and event.call_id
                else event.name in ("", call.name)
            )
        ]
        call, number = fitting[0] if fitting else (event, 0)
        if fitting:
            self.unanswered.remove(fitting[0])
        # Parallel calls return in any order.
        place = len(self.turns)
        while (
            place
            and isinstance(earlier := self.turns[place - 1][1][0], ToolResult)
            and earlier.number > number > 0
        ):
            place -= 1
        self.turns.insert(place, (TOOL, [ToolResult(call.name or "a tool", text, number)]))


def _renumbered(part: Part, fewer: int) -> Part:
    return (
        replace(part, number=max(0, part.number - fewer)) if isinstance(part, ToolCall | ToolResult) else part
    )


def _trimmed(parts: Content) -> Content:
    return tuple(
        TextPart(p.text.replace("\r\n", "\n").strip()) if isinstance(p, TextPart) else p for p in parts
    )


def _squeezed(turns: Iterable[Message]) -> str:
    return "".join(word for turn in turns for word in plain_text(turn.parts).split())


def leaves(content: Iterable[Part]) -> Iterator[TextPart | ToolCall | ToolResult | Media]:
    for part in content:
        if isinstance(part, Message):
            yield from leaves(part.parts)
        else:
            yield part


def counts(content: Content) -> dict[str, int]:
    """The assistant's turns, and its calls. A plain answer is one turn."""
    roles = Counter(turn.role for turn in messages_in(content))
    calls = sum(isinstance(part, ToolCall) for part in leaves(content))
    return {TURNS: roles[ASSISTANT] if roles else 1, TOOL_CALLS: calls}


def searchable(content: Content) -> str:
    """What its systems and tools wrote, without the words that label each turn, and with JSON's line breaks made real."""
    lines = []
    for part in content:
        match part:
            case Message():
                lines += ([part.role] if part.role not in ROLES else []) + [searchable(part.parts)]
            case ToolCall(name, text) | ToolResult(name, text):
                lines += [name, _BREAK.sub("\n", text)]
            case _:
                lines.append(part.plain_text())
    return "\n\n".join(lines)


def habits(content: Content) -> dict[str, int]:
    """What a rater could count in a conversation."""
    talking = sum({TextPart, ToolCall} <= set(map(type, turn.parts)) for turn in messages_in(content))
    own = counts(content)
    return {"turns": own[TURNS], "tool calls": own[TOOL_CALLS], "turns with both a text and a call": talking}


def with_asides(content: Content, asides: Sequence[Aside]) -> Content:
    if not asides:
        return content
    turns: list[Part] = [*messages_in(content)] or [Message(ASSISTANT, content)]
    for aside in sorted(asides, key=itemgetter("before"))[::-1]:
        turns.insert(aside["before"], Message(aside["role"], (TextPart(aside["text"]),)))
    return tuple(turns)


def final_answer(content: Content) -> Content:
    """The last text that the assistant wrote."""
    if not (turns := messages_in(content)):
        return content
    own = leaves(turn for turn in turns if turn.role == ASSISTANT)
    return tuple(part for part in own if isinstance(part, TextPart))[-1:]
