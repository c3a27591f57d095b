"""A study's cases and outputs, checked against each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath
from typing import TypeVar

from ..content.conversations import counts
from ..content.replies import problem_of
from ..content.stored import loaded
from ..content.words import same_column
from ..errors import SHOWN_PROBLEMS, Refused
from ..reading import cells
from ..reading.problems import Problems, quoted, spelling_notes
from ..reading.source import Source, Table
from ..records import CaseRow, OutputRow
from ..rubrics.rubric import Rubric
from ..wording import listed
from .answers import Answer, Answers
from .cases import NUMBERED, CaseColumns, Suite, leave_to_outputs
from .chats import Asking, answered_conversations, told_differently
from .columns import check_mapping, lay_out
from .layout import IGNORE, PANE, Layout, settled_roles
from .media import MediaColumns
from .names import FACTS, closeness, plain
from .reading import read_table
from .spare_columns import SpareColumns
from .tools import openai_batch
from .tools.results import told_apart

T = TypeVar("T")
_NO_ANSWER: Answer = ("", None, None)
_ONE_FILE_EACH = " If each file holds one system's answers, give them all as outputs, and none as cases."


@dataclass(frozen=True)
class StudyTables:
    cases: list[CaseRow]
    outputs: list[OutputRow]
    notes: list[str]
    columns: dict[str, dict[str, str]]
    """For each file, the role that each of its columns was given."""


def read_study_tables(
    cases: Source | None,
    outputs: Sequence[Source],
    *,
    measures: Sequence[str] = (),
    mapping: Mapping[str, str] | None = None,
    earlier_cases: Sequence[CaseRow] = (),
    rubric: Rubric | None = None,
    media: MediaColumns | None = None,
    shown: Sequence[str] = (),
    route_by: str = "",
    tables_at_hand: Sequence[Table] = (),
    repeating: bool = False,
) -> StudyTables:
    """Reads all the files, or refuses with every problem of every file.

    `earlier_cases` are a draft's, and serve where none of the files has prompts. The `rubric` checks the
    columns that it reads of each case. `tables_at_hand` are outputs that need no reading.
    `repeating` a study, its cases serve whatever the files have, and one system's outputs are enough.
    """
    if cases is None and not (outputs or tables_at_hand):
        raise Refused("There is no file to read. Give a file of cases, of outputs, or both.")
    problems = Problems()
    case_table, output_tables = None, [*tables_at_hand]
    with problems.gathering():
        case_table = read_table(cases, kind="cases") if cases else None
    for source in outputs:
        with problems.gathering():
            output_tables.append(read_table(source, kind="outputs"))
    several = repeating or len(outputs) > 1
    if cases is None and len(outputs) == len(output_tables) == 1 and not repeating:
        case_table = _sheet_of_cases(outputs[0], output_tables[0], mapping or {})
        cases = outputs[0] if case_table else None
    # A batch whose other half could not be read is not lacking it.
    output_tables = told_apart(
        openai_batch.joined(output_tables, case_table, Problems() if problems.count else problems)
    )
    tables = [*([(case_table, "cases")] if case_table else []), *((t, "outputs") for t in output_tables)]
    if not problems.count:
        check_mapping(mapping or {}, tables)
    kept = rubric.reads_case if rubric else ()
    layouts = [
        lay_out(table, kind, mapping or {}, measures, alone=not several, kept=kept, shown=shown)
        for table, kind in tables
    ]

    media = media or MediaColumns()
    media.mark(layouts)
    study = _Study(problems, Suite(rubric), cases.name if cases else None, route_by, several_files=several)
    if repeating:
        study.keep_cases(earlier_cases, "the study that is repeated")
    elif earlier_cases and cases is None and not any(layout.has("prompt", "messages") for layout in layouts):
        study.keep_cases(earlier_cases, "the draft")
    differing = set() if study.cases_file else told_differently(layouts)
    if not study.cases_file:
        leave_to_outputs(layouts, differing, kept)
    for layout in layouts:
        if layout.kind == "cases":
            study.knows_cases = study.suite.read(layout, problems)
        else:
            study.read_outputs(layout, measures, differing)
    media.problems(layouts, problems).refuse()
    if any(output.parts for output in study.outputs):
        study.outputs = list(map(_with_counts, study.outputs))
    if media.files:
        media.files.rewrite()
        study.suite.cases = {case_id: media.case(case) for case_id, case in study.suite.cases.items()}
        study.outputs = list(map(media.output, study.outputs))
    return StudyTables(
        list(study.suite.cases.values()),
        study.outputs,
        [note for layout in layouts for note in (*layout.table.notes, *layout.notes)]
        + study.notes()
        + media.hints
        + media.files.notes,
        _roles_by_file(layouts),
    )


def _with_counts(output: OutputRow) -> OutputRow:
    """A column that the rubric measures under the same key stands."""
    own = {key: float(count) for key, count in counts(loaded(output.text, output.parts)).items()}
    return replace(output, measures=own | output.measures)


def _sheet_of_cases(source: Source, outputs: Table, mapping: Mapping[str, str]) -> Table | None:
    """Outputs that have no prompts take their cases from another sheet of their workbook."""
    if outputs.sheet and not lay_out(outputs, "outputs", mapping).has("prompt", "messages"):
        with suppress(Refused):
            table = read_table(source, kind="cases")
            return table if table.sheet != outputs.sheet else None
    return None


def _roles_by_file(layouts: Sequence[Layout]) -> dict[str, dict[str, str]]:
    """As a mapping, they read the files alike. Two sheets of one workbook share an entry."""
    roles: dict[str, dict[str, str]] = {}
    for layout in layouts:
        roles.setdefault(layout.table.name, {}).update(
            settled_roles(layout) | dict.fromkeys(layout.kept, PANE)
        )
    return roles


def read_cases(source: Source, *, mapping: Mapping[str, str] | None = None) -> list[CaseRow]:
    return read_study_tables(source, [], mapping=mapping).cases


def guess_columns(
    source: Source, kind: str, *, measures: Sequence[str] = (), mapping: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Each column's role, for a form in which to correct it. A tool's log or a broken file has none."""
    try:
        table = read_table(source, kind=kind)
    except Refused:
        return {}
    return {} if table.tool else settled_roles(lay_out(table, kind, mapping or {}, measures))


class _Study:
    def __init__(
        self, problems: Problems, suite: Suite, cases_file: str | None, route_by: str, *, several_files: bool
    ) -> None:
        self.problems, self.cases_file, self.several_files = problems, cases_file, several_files
        self.suite, self.route_by = suite, route_by
        self.knows_cases = False
        self.outputs: list[OutputRow] = []
        self.seen: dict[tuple[str, str, int], tuple[Table, int, OutputRow]] = {}
        self.other_prompts: dict[str, None] = {}

    def keep_cases(self, cases: Sequence[CaseRow], whose: str) -> None:
        self.cases_file, self.knows_cases = whose, True
        for case in cases:
            self.suite.add(case, self.cases_file)

    def read_outputs(self, layout: Layout, measures: Sequence[str], differing: set[Asking]) -> None:
        table, case_columns = layout.table, CaseColumns(layout, differing)
        self._check_layout(layout, case_columns, measures)
        if layout.problems:
            self.problems.add(*layout.problems)
            return
        output_columns = _OutputColumns(layout, measures)
        layout.kept = [table.columns[position] for position in output_columns.others.kept.values()]
        for index in range(len(table.rows)):
            bad: list[str] = []
            try:
                case_id = self._case_of(case_columns, table, index)
            except cells.BadCell as problem:
                case_id = ""
                bad.append(str(problem))
            for output in output_columns.outputs(index, case_id, self.suite.cases.get(case_id), bad):
                place = (table, index, output)
                first = self.seen.setdefault((case_id, output.system, output.trial), place)
                if first is place:
                    self.outputs.append(output)
                # Where rows are pairs, one output stands in several of them.
                elif case_id and not (output_columns.paired and first[2].text == output.text):
                    bad.append(_repeated(output, table, *first[:2]))
            if bad:
                self.problems.add(*(f"{table.place(index)}: {problem}" for problem in dict.fromkeys(bad)))
        layout.notes += case_columns.notes() + output_columns.answers.notes()

    def _check_layout(self, layout: Layout, columns: CaseColumns, measures: Sequence[str]) -> None:
        table, wide = layout.table, layout.named("system")
        if self.cases_file is None and not columns.has_prompt:
            layout.add_problem(
                'there is no "prompt" column and no cases file. '
                "Give a cases file, add the column, or map one to prompt."
            )
        elif columns.id is None and (not columns.has_prompt or layout.has_misspelt("case_id")):
            layout.missing("case_id")
        elif columns.id is None and self.cases_file is None:
            layout.notes.append(NUMBERED.format(table.name))
        if self.cases_file is None and columns.has_prompt:
            self.suite.check_columns(layout, columns)
        if wide and (layout.has("output") or layout.position("system") is not None):
            layout.add_problem(
                "columns for single systems stand beside a system or output column. "
                "Keep to one of the two layouts, and map the other columns to ignore."
            )
        texts, systems = layout.groups("output"), layout.groups("system")
        if texts.keys() != systems.keys() or (
            texts and (layout.positions("output") or layout.positions("system"))
        ):
            layout.add_problem(
                "each output#N column needs a system#N column with the same number, "
                "and no plain output or system column beside them. Mend the mapping."
            )
        if not wide and not layout.has("output") and answered_conversations(layout) is None:
            layout.missing("output")
        if not wide and not layout.has("system"):
            if self.several_files and not layout.has_misspelt("system"):
                layout.notes.append(f"{table.name} has no system column, so the file's name is the system's.")
            else:
                layout.missing("system", _ONE_FILE_EACH if self.cases_file and columns.has_prompt else "")
        if (several := len(wide or texts)) > 1 and layout.named("measure"):
            layout.add_problem(
                f"a measure belongs to one output, but each row holds {several}. "
                "Write one row for each output, or map the measure's column to ignore."
            )
        if not table.rows:
            layout.add_problem("there are no outputs below the header. Add a row for each.")
        spare = {table.columns[i]: key for i, key in layout.named("measure").items() if key not in measures}
        for column, key in spare.items():
            if plain(key) != plain(column):
                layout.add_problem(f"the rubric has no measure {quoted(key)}. Add it, or mend the mapping.")
        idle = [column for column, role in settled_roles(layout).items() if role == IGNORE or column in spare]
        if unused := [
            column for column in idle if not (self.route_by and same_column(column, self.route_by))
        ]:
            layout.add_note(f"not used: {listed(map(quoted, unused), 20)}.")

    def _case_of(self, columns: CaseColumns, table: Table, index: int) -> str:
        row, suite = table.rows[index], self.suite
        case_id = columns.case_id(row)
        if self.cases_file is not None and not self.knows_cases:
            return case_id
        if not case_id:
            case = columns.case(row, "")
            case_ids = suite.by_prompt.get(case.prompt.strip(), [])
            if len(case_ids) > 1:
                raise cells.BadCell(
                    f"this prompt is that of {listed(map(quoted, case_ids))}. Add a case_id column to say which."
                )
            if not case_ids and self.cases_file is not None:
                raise cells.BadCell(
                    f"the prompt {quoted(case.prompt)} is not in {self.cases_file}. "
                    "Add the case, or a case_id column."
                )
            if not case_ids:
                return suite.add_checked(case, table.place(index))
            case_id = case_ids[0]
        if case_id not in suite.places:
            if self.cases_file is not None:
                raise cells.BadCell(self._unknown(case_id))
            return suite.add_checked(columns.case(row, case_id), table.place(index))
        known = suite.cases.get(case_id)
        if known and columns.differs(row, known):
            if self.cases_file is None:
                raise cells.BadCell(
                    f"case {quoted(case_id)} has another prompt in {suite.places[case_id]}. "
                    "Give each prompt its own id, or give a cases file with the prompt for raters."
                )
            self.other_prompts[case_id] = None
        if known and suite.rubric:
            suite.check_again(case_id, {name: row[position] for name, position in columns.extra.items()})
        return case_id

    def _unknown(self, case_id: str) -> str:
        def loose(name: str) -> str:
            return plain(name.removesuffix(".0")).lstrip("0")

        known = self.suite.places if self.problems.count < SHOWN_PROBLEMS // 10 else {}
        alike = next((other for other in known if loose(other) == loose(case_id)), None)
        return f"case {quoted(case_id)} is not in {self.cases_file}. " + (
            f"Write {quoted(alike)} if that is meant, or add the case."
            if alike
            else "Add the case or remove the row."
        )

    def notes(self) -> list[str]:
        notes = []
        if self.other_prompts:
            notes.append(
                f"The prompt beside the outputs differs from that in {self.cases_file} for "
                f"{listed(map(quoted, self.other_prompts))}. Raters see the one in {self.cases_file}."
            )
        return notes + spelling_notes({output.system: None for output in self.outputs}, "systems")


def _repeated(output: OutputRow, table: Table, first_table: Table, first: int) -> str:
    where = first_table.row(first) if first_table is table else first_table.place(first)
    return (
        f"case {quoted(output.case_id)} already has an output of {quoted(output.system)}"
        f"{f' for trial {output.trial}' if output.trial > 1 else ''} in {where}. "
        "Remove the duplicate, or number the two in a trial column."
    )


class _OutputColumns:
    """Reads the outputs that a row holds: one, or one for each system."""

    def __init__(self, layout: Layout, measures: Sequence[str]) -> None:
        table = layout.table
        system, self.trial = layout.position("system"), layout.position("trial")
        self.paired = {layout.groups("output")[n]: i for n, i in layout.groups("system").items()}
        self.table, output, wide = table, layout.position("output"), self.paired or layout.named("system")
        conversations = answered_conversations(layout) if output is None and not wide else None
        self.answers = Answers(table, in_conversations=conversations is not None)
        owner = PurePath(table.name).stem if system is None else system
        single = {position: owner for position in (output, conversations) if position is not None}
        self.texts: Mapping[int, int | str] = wide or single
        """Each column of outputs, with its system's name or the column that holds it."""
        self.name_of, self.trial_of = cache(cells.name), cache(cells.trial)
        self.facts = {fact: i for fact in FACTS if (i := layout.position(fact)) is not None}
        if system is not None and closeness(table.columns[system], "model") is not None:
            self.facts.setdefault("model", system)
        self.measures = {
            key: (i, cells.numbers((row[i] for row in table.values), key))
            for i, key in layout.named("measure").items()
        }
        self.spare = [key for key in self.measures if key not in measures]
        self.others = SpareColumns(layout)

    def outputs(self, index: int, case_id: str, case: CaseRow | None, bad: list[str]) -> Iterator[OutputRow]:
        """Adds to `bad` what is wrong with the row."""
        row, values = self.table.rows[index], self.table.values[index]

        def checked(meaning: Callable[..., T], *arguments: object) -> T | None:
            try:
                return meaning(*arguments)
            except cells.BadCell as problem:
                bad.append(str(problem))
                return None

        facts = {
            fact: checked(cells.fact, values[i], fact) or ""
            for fact, i in self.facts.items()
            if row[i].strip()
        }
        measures = {
            key: value
            for key, (i, number) in self.measures.items()
            if (value := checked(number, values[i])) is not None
        }
        spare = {key: measures.pop(key) for key in self.spare if key in measures}
        others = checked(self.others.cells, row) if self.others.kept else None
        for position, system in self.texts.items():
            own_facts = dict(facts)
            text, parts, asides = (
                checked(self.answers.read, row[position], index, own_facts, case) or _NO_ANSWER
            )
            trial = 1 if self.trial is None else checked(self.trial_of, row[self.trial])
            name = checked(self.name_of, row[system] if isinstance(system, int) else system, "system")
            if trial and name:
                problem = problem_of(own_facts.get("finish_reason", ""))
                yield OutputRow(
                    case_id, name, text, trial, own_facts, measures, problem, spare, parts, others, asides
                )
