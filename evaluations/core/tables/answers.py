"""The answer in an output's cell, which may hold a provider's whole reply, reasoning or a conversation."""

import re
from collections.abc import Sequence

from ..content.conversations import Conversation, read_conversation
from ..content.parts import ASSISTANT, REASONING, SYSTEM, plain_text
from ..content.replies import problem_of
from ..content.shapes import Entry, are_entries, calls_in
from ..content.stored import loaded, stored
from ..reading import cells
from ..reading.jsontext import value_in
from ..reading.problems import quoted
from ..reading.source import Table
from ..records import Aside, CaseRow, Parts
from ..wording import counted, listed
from .tools import promptfoo
from .tools.results import LOGGED, at, is_logged, list_at, text_at

ORIGINAL = "original_reply"
"""The fact that holds a cell of which raters see only a part."""

_STRUCTURE = re.compile(r"""\s*(\[\s*[\[{"']|\{\s*["'])""")
_CALLING = re.compile(
    r"""["'](tool_calls["']: ?\[|tool_use["']|function_call_output["']|(tool_call_id|functionCall)["']:)"""
)
_SPEAKING = re.compile(r"""\s*[\[{].*?["']role["']: ?["'](user|assistant|system|model)["']""")
_ANSWERING = re.compile(r"""["'](role["']: ?["'](assistant|model)|type["']: ?["']ai)["']""")
_MESSAGE = re.compile(r"""["'](content|parts|tool_calls)["']:""")
_BESIDE_IT = re.compile(
    r"""["'](id|model|parts|usage|tool_calls|tool_call_id|(finish|stop)(_r|R)eason|reasoning(_content)?|thinking)["']:"""
)
_PROVIDERS_OWN = re.compile(
    r"""["'](functionCall|thought(S|_s)ignature|usageMetadata|toolUseId|response_metadata|additional_kwargs)["']:"""
)
UNREAD = (
    "holds messages in a shape that is not read, such as Gemini's or LangChain's, or in a list with an entry that is "
    "no message, so raters would see its provider's fields. Write them as a JSON list of OpenAI chat messages"
)
_KEPT = " The original is kept."
_UNWRAPPED = "only the text of the closing answer was taken from the JSON of {}." + _KEPT
_TURNS = (
    "{} will be shown as turns, tool calls and results, without ids or other fields of a provider's." + _KEPT
)
_REASONING = "raters will not see the reasoning that opens {}, unless the study says to show it." + _KEPT
_UNKNOWN = "raters will not see the parts of an unknown type, {kind}, in {}." + _KEPT
_RAW = "raters will see {} as JSON, brackets and all. If only a part is meant, give it a column of its own."
MOST_NOTES = 20


def is_structure(cell: str) -> bool:
    """Whether a cell looks like a list or an object, as JSON or Python writes them."""
    return bool(_STRUCTURE.match(cell)) and cell.rstrip().endswith(("]", "}"))


def has_providers_fields(cell: str) -> bool:
    """Whether it is JSON with more of a model's message than its role and text. A dialogue that a model wrote has not."""
    fields = (_ANSWERING, _MESSAGE, _BESIDE_IT)
    return is_structure(cell) and bool(_PROVIDERS_OWN.search(cell) or all(f.search(cell) for f in fields))


Answer = tuple[str, Parts | None, list[Aside] | None]
"""Its text, its parts and its asides."""


class Answers:
    """Reads the outputs of one table, and notes the rows in which raters will not see just what stands."""

    def __init__(self, table: Table, *, in_conversations: bool) -> None:
        self.table, self.in_conversations = table, in_conversations
        self.holds_texts = not (in_conversations or table.tool)
        self.noted: dict[tuple[str, str], dict[int, None]] = {}

    def read(self, cell: str, index: int, facts: dict[str, str], case: CaseRow | None) -> Answer:
        """Adds to `facts` what the cell holds besides the answer."""
        cells.text(cell, "output")
        if self.holds_texts and not _STRUCTURE.match(cell):
            return cell, None, None
        if not (entries := self._entries(cell, index, facts)):
            if has_providers_fields(cell):
                raise cells.BadCell(
                    f"the output {UNREAD}. If a model wrote this JSON, put it in a code fence."
                )
            return cell, None, None
        conversation = read_conversation(entries)
        if case:
            conversation = conversation.after(loaded(case.prompt, case.parts, case.messages))
        if self.in_conversations and not conversation.is_answered and cells.before_answer(entries) == entries:
            raise cells.BadCell("the messages do not end with the assistant's answer. Add it.")
        text, parts, asides = _answer(conversation)
        # A chat that ends in just this text has no more to it than its case.
        is_whole = self.in_conversations and not (parts or asides) and text == entries[-1].get("content")
        if text != cell and not is_whole:
            facts[ORIGINAL] = cell
        if parts:
            self._note(_TURNS, index)
        elif self.holds_texts:
            self._note(_UNWRAPPED, index)
        if any(aside["role"] == REASONING for aside in conversation.asides):
            self._note(_REASONING, index)
        for kind in conversation.unknown:
            self._note(_UNKNOWN, index, kind if len(self.noted) < MOST_NOTES else "…")
        return text, parts, asides

    def _entries(self, cell: str, index: int, facts: dict[str, str]) -> Sequence[Entry]:
        """None where the cell is the answer itself."""
        if self.in_conversations:
            return cells.turns_in(cell) or [{"role": "user", "content": cell}]
        if self.table.tool:
            if is_logged(cell):
                return list_at(value_in(cell), LOGGED)
            if self.table.tool == promptfoo.TOOL:
                return promptfoo.entries_in(cell, whole=not problem_of(facts.get("finish_reason", "")))
            return [{"role": ASSISTANT, "content": cell}] if "think" in cell else []
        value = value_in(cell)
        if value is None and _CALLING.search(cell) and _SPEAKING.match(cell.replace("\n", " ")):
            raise cells.BadCell(
                "the output looks like messages with tool calls, but is not valid JSON, so raters would see its ids. "
                "Check that it was not cut off, as a spreadsheet does to a long cell, and write it with json.dumps."
            )
        entries, ending = _reply_in(value)
        if ending:
            facts["finish_reason"] = ending
        if not entries and is_structure(cell):
            self._note(_RAW, index)
        return entries

    def _note(self, note: str, index: int, kind: str = "") -> None:
        self.noted.setdefault((note, kind), {})[self.table.numbers[index]] = None

    def notes(self) -> list[str]:
        word = self.table.row_word
        return [
            f"{self.table.name}: "
            + note.format(
                f"{counted(len(rows), 'output')} ({word} {listed(map(str, rows), 5)})", kind=quoted(kind)
            )
            for (note, kind), rows in self.noted.items()
        ]


def _answer(conversation: Conversation) -> Answer:
    for aside in conversation.asides:
        cells.text(aside["text"], "output")
    if (text := conversation.only_answer) is not None:
        asides = [Aside(before=0, role=aside["role"], text=aside["text"]) for aside in conversation.asides]
        return cells.text(text, "output"), None, asides or None
    content = conversation.content
    return cells.text(plain_text(content), "output"), stored(content), list(conversation.asides) or None


def read_again(turns: Parts) -> Answer:
    """What an upload makes of a stored conversation. Cleaning can leave turns that it joins, or one plain answer."""
    try:
        return _answer(read_conversation(turns))
    except cells.BadCell:
        return "", None, None


def _reply_in(value: object) -> tuple[list[Entry], str]:
    """Its messages and the reason why it ended, where it is a reply or a conversation in a shape that is known."""
    choices = list_at(value, "choices") or list_at(value)
    if len(choices) == 1 and at(choices, 0, "message", "role") == ASSISTANT:
        return [{"content": None, **at(choices, 0, "message")}], text_at(choices, 0, "finish_reason")
    if isinstance(value, dict) and cells.speaker(value) == ASSISTANT:
        return [value], text_at(value, "stop_reason")
    is_response = at(value, "object") == "response"
    entries = list_at(value) or list_at(value, "output" if is_response else "messages")
    if not entries and isinstance(value, dict):
        runs = [each for each in value.values() if are_entries(each) and calls_in(each)]
        entries = runs[0] if len(runs) == 1 else []
    if not (are_entries(entries) or (is_response and all(isinstance(entry, dict) for entry in entries))):
        return [], ""
    if all(cells.speaker(entry) not in ("", ASSISTANT) for entry in entries) and not calls_in(entries):
        return [], ""
    told = at(value, "instructions" if is_response else "system")
    return [*([{"role": SYSTEM, "content": told}] if told else []), *entries], text_at(
        value, "incomplete_details", "reason"
    )
