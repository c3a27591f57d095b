"""Cases, from a file of their own or from the prompts beside outputs."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..content.conversations import read_prompt
from ..content.parts import Content, is_text, plain_text, turns_of
from ..content.shapes import is_plain
from ..content.stored import stored
from ..content.words import same_column
from ..reading import cells
from ..reading.problems import Problems, quoted
from ..records import CaseRow
from ..rubrics.rubric import Rubric
from ..wording import listed
from .answers import is_structure
from .chats import Asking, answered_conversations, asking, question_in, without_system_prompts
from .layout import EXTRA, PANE, Layout, settled_roles

NUMBERED = "{} has no case_id column, so its cases were numbered from TC-001."


class CaseColumns:
    """Reads the case that a row describes."""

    def __init__(self, layout: Layout, told_differently: Container[Asking] = ()) -> None:
        self.told_differently = told_differently
        self.in_chats = layout.kind == "outputs" and answered_conversations(layout) is not None
        self.id, self.messages = layout.position("case_id"), layout.position("messages")
        self.prompts = layout.positions("prompt")
        self.has_prompt = bool(self.prompts) or self.messages is not None
        self.details = {
            role: position
            for role in ("domain", "rationale", "provenance")
            if (position := layout.position(role)) is not None
        }
        self.table = layout.table
        self.had_answers = self.had_structures = self.had_own_instructions = self.had_tools = False
        roles = settled_roles(layout)
        self.extra = {c.strip(): i for i, c in enumerate(layout.table.columns) if roles[c] == EXTRA}
        for position, name in layout.named(EXTRA).items():
            self.extra = {c: i for c, i in self.extra.items() if not same_column(c, name)} | {name: position}

    def case_id(self, row: tuple[str, ...]) -> str:
        return "" if self.id is None else cells.name(row[self.id], "case_id")

    def repeats(self, row: tuple[str, ...], prompts: Container[str]) -> bool:
        return self.id is None and self.case(row, "").prompt.strip() in prompts

    def differs(self, row: tuple[str, ...], known: CaseRow) -> bool:
        """Whether the row has a prompt, and another than `known`."""
        if self.is_blank(row) or (self.messages is None and [row[i] for i in self.prompts] == [known.prompt]):
            return False
        return self.case(row, "").prompt.strip() != known.prompt.strip()

    def disagree(self, position: int, firsts: dict[str, str]) -> bool:
        """Whether a filled cell says something else than its case's first, which `firsts` keeps."""
        for row in self.table.rows:
            if cell := row[position].strip():
                first = firsts.setdefault(
                    (self.id is not None and row[self.id].strip()) or self._asked(row), cell
                )
                if cell != first and cell.casefold().split() != first.casefold().split():
                    return True
        return False

    def _asked(self, row: tuple[str, ...]) -> str:
        with suppress(cells.BadCell):
            return self.case(row, "").prompt.strip()
        return str(row)

    def is_blank(self, row: tuple[str, ...]) -> bool:
        return not any(row[i].strip() for i in (*self.prompts, self.messages) if i is not None)

    def case(self, row: tuple[str, ...], case_id: str) -> CaseRow:
        if self.is_blank(row):
            raise cells.BadCell("the prompt is empty. Fill it in or remove the row.")
        prompt = "\n\n".join(row[i] for i in self.prompts if row[i].strip())
        turns = self._conversation(prompt, row)
        details = {role: cells.text(row[i], role).strip() for role, i in self.details.items()}
        domain = details.get("domain", "")
        return CaseRow(
            case_id,
            cells.text(plain_text(turns) if turns else prompt, "prompt"),
            tuple(turns_of(turns)),
            cells.name(domain, "domain") if domain else "",
            details.get("rationale", ""),
            details.get("provenance", ""),
            {column: cells.text(row[i], f"{quoted(column)} cell") for column, i in self.extra.items()},
            None if is_text(turns) else stored(turns),
        )

    def _conversation(self, prompt: str, row: tuple[str, ...]) -> Content:
        messages = "" if self.messages is None else row[self.messages]
        turns = cells.turns_in(messages, required=True) if messages.strip() else cells.turns_in(prompt)
        # A tool's log holds what was sent, which may end with the start of an answer.
        asked = turns if self.table.tool else (question_in if self.in_chats else cells.before_answer)(turns)
        if turns and not asked:
            raise cells.BadCell("the messages are all the assistant's. Add the one that it answers.")
        self.had_answers |= len(asked) < len(turns)
        self.had_structures |= not turns and is_structure(prompt)
        if (
            self.told_differently
            and asking("" if self.id is None else row[self.id], asked) in self.told_differently
        ):
            asked, self.had_own_instructions = without_system_prompts(asked), True
        self.had_tools |= not all(map(is_plain, asked))
        return read_prompt(asked) if asked else ()

    def notes(self) -> list[str]:
        """On the rows that were read so far."""
        notes = {
            "where a conversation ends with the assistant's answer, that is no part of the case.": self.had_answers,
            "a system prompt that differs between the systems is no part of the case.": self.had_own_instructions,
            "the prompts' turns, tool calls and results are kept without ids or reasoning.": self.had_tools,
            "some prompts are JSON, and raters will see them with brackets and all.": self.had_structures,
        }
        return [f"{self.table.name}: {note}" for note, holds in notes.items() if holds]


def leave_to_outputs(
    layouts: Sequence[Layout], told_differently: Container[Asking], read_by_rubric: Sequence[str]
) -> None:
    """Takes its role from a column of cases in which one case's rows disagree. It then stays with each output.

    The case would get its first row's cell, and that would say which output the first system wrote.
    """
    firsts: dict[str, dict[str, str]] = {}
    differing: set[str] = set()
    readers = [CaseColumns(layout, told_differently) for layout in layouts]
    for columns in readers:
        for name, position in (columns.details | columns.extra).items():
            # `Suite.check_again` refuses those.
            if any(same_column(name, column) for column in read_by_rubric):
                continue
            if columns.disagree(position, firsts.setdefault(name, {})):
                differing.add(name)
    for layout, columns in zip(layouts, readers, strict=True):
        for name, position in (columns.details | columns.extra).items():
            if name in differing:
                column = layout.table.columns[position]
                layout.roles[column] = PANE
                layout.add_note(
                    f"{quoted(column)} differs between the rows of a case, so it stays with each output. "
                    "If it belongs to the case, make those cells alike or give a cases file."
                )


class Suite:
    """The cases met so far."""

    def __init__(self, rubric: Rubric | None = None) -> None:
        self.rubric = rubric if rubric and rubric.reads_case else None
        """Where it reads some of a case's columns."""
        self.cases: dict[str, CaseRow] = {}
        self.places: dict[str, str] = {}
        """Where each id first stood, also where the rest of its row was refused."""
        self.by_prompt: dict[str, list[str]] = {}

    def add(self, case: CaseRow, place: str) -> str:
        if not case.case_id:
            number = len(self.places) + 1
            while f"TC-{number:03}" in self.places:
                number += 1
            case = replace(case, case_id=f"TC-{number:03}")
        self.cases[case.case_id] = case
        self.places[case.case_id] = place
        self.by_prompt.setdefault(case.prompt.strip(), []).append(case.case_id)
        return case.case_id

    def add_checked(self, case: CaseRow, place: str) -> str:
        case_id = self.add(case, place)
        for problem in self.rubric.case_problems(case.extra) if self.rubric else ():
            raise cells.BadCell(f"case {quoted(case_id)}: {problem}")
        return case_id

    def check_columns(self, layout: Layout, columns: CaseColumns) -> None:
        for name in self.rubric.reads_case if self.rubric else ():
            if not any(same_column(header, name) for header in columns.extra):
                layout.add_problem(
                    f"the rubric reads each case's {quoted(name)} column, and there is none among "
                    f"{listed(map(quoted, layout.table.columns), 12)}. Add it, or map one to it."
                )

    def check_again(self, case_id: str, extra: Mapping[str, str]) -> None:
        """A later row of a case may leave out the cells that the rubric reads, but not contradict them."""
        first = self.cases[case_id].extra
        for name, cell in self.rubric.columns_of(extra).items() if self.rubric else ():
            if cell.strip() and cell.split() not in (known.split() for known in first.values()):
                raise cells.BadCell(
                    f"case {quoted(case_id)} has another {quoted(name)} cell in {self.places[case_id]}. "
                    "Make them alike, or fill in the first alone."
                )

    def read(self, layout: Layout, problems: Problems) -> bool:
        """Takes in a cases file. False where its rows could not be read at all."""
        table, columns = layout.table, CaseColumns(layout)
        if not columns.has_prompt:
            layout.missing("prompt")
        if columns.id is None and layout.has_misspelt("case_id"):
            layout.missing("case_id")
        self.check_columns(layout, columns)
        if not table.rows:
            layout.add_problem("there are no cases below the header. Add a row for each.")
        if layout.problems:
            problems.add(*layout.problems)
            return False
        if columns.id is None:
            layout.notes.append(NUMBERED.format(table.name))
        for index, row in enumerate(table.rows):
            try:
                case_id = columns.case_id(row)
                if table.tool and (case_id in self.places or columns.repeats(row, self.by_prompt)):
                    continue  # A log has a row for each output, so its cases recur.
                if case_id in self.places:
                    raise cells.BadCell(
                        f"case {quoted(case_id)} is already in {self.places[case_id]}. "
                        "Give each case its own id, or remove the row."
                    )
                if case_id:
                    self.places[case_id] = table.row(index)
                self.add_checked(columns.case(row, case_id), table.row(index))
            except cells.BadCell as problem:
                problems.add(f"{table.place(index)}: {problem}")
        layout.notes += columns.notes()
        return True
