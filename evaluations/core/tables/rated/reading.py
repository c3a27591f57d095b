"""All the files of an import, checked against each other."""

from collections import defaultdict
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...errors import Refused
from ...protocol.settings import MAX_SEATS, DesignName
from ...reading.problems import Problems, quoted
from ...reading.source import Source, Table
from ...rubrics.rubric import Rubric
from ...wording import counted, listed
from ..columns import check_mapping, column_named
from ..layout import IGNORE
from ..media import MediaColumns
from ..names import plain
from ..reading import read_table
from ..study import StudyTables, read_study_tables
from ..tools import mqm
from .answers import Collector, Given, dimensions_of
from .columns import lay_out_ratings
from .questions import inferred, matched, no_answers, required_where_answered
from .sheets import RatingsFile, ratings_table, read_said
from .texts import Beside, case_ids, check_rated

NO_TEXTS = "The files hold no outputs' texts, so the cases show scores alone, and a judge would have nothing to read."


@dataclass(frozen=True)
class Rated:
    rubric: Rubric
    design: DesignName
    tables: StudyTables
    """The cases and outputs that were rated, with the notes and the columns of every file."""
    unrated: StudyTables
    ratings: list[Given]
    simulated: bool
    """Whether a file is marked so, as the exports of a simulated study are."""

    @property
    def raters(self) -> set[str]:
        return {rating.rater for rating in self.ratings}

    @property
    def systems(self) -> list[str]:
        return sorted({output.system for output in self.tables.outputs})


@dataclass
class RatedFiles:
    ratings: Sequence[Source]
    cases: Source | None = None
    outputs: Sequence[Source] = ()
    mapping: Mapping[str, str] = field(default_factory=dict)
    rubric: Rubric | None = None
    """With none, the questions follow from the answers."""
    lower_is_better: Collection[str] = ()
    media: MediaColumns = field(default_factory=MediaColumns)
    shown: Sequence[str] = ()
    roles: dict[str, dict[str, str]] = field(default_factory=dict)
    """Of the columns of each file of ratings, as far as `read` came."""

    def read(self, name: str, *, checking_lower: bool = True) -> Rated:
        """`name` is for a rubric that follows from the answers. A form may name a question that it has since lost."""
        if not self.ratings:
            raise Refused("Choose the file that holds the ratings.")
        if self.rubric and self.lower_is_better:
            raise Refused("A rubric says itself where lower is better. Say it there, or give no rubric.")
        files, mapping = self._files()
        notes = [note for file in files for note in file.notes]
        asked = dimensions_of(files)
        if self.rubric:
            rubric, fields = matched(self.rubric, asked, notes)
        else:
            rubric, fields = inferred(name, asked, self.lower_is_better, notes)
            known = {plain(spelling) for each in fields.items() for spelling in each}
            if checking_lower and (
                unknown := [key for key in self.lower_is_better if plain(key) not in known]
            ):
                raise Refused(
                    f"Lower is to be better for {listed(map(quoted, unknown))}, which the ratings do not answer. "
                    f"Choose from {listed(map(quoted, fields.values()), 20)}."
                )
        tables, ids = self._texts(files, mapping, rubric)
        check_rated(tables, files, ids)
        collector = Collector(rubric, tables)
        collector.take(files, asked, fields, ids)
        ratings = collector.ratings()
        if not self.rubric:
            rubric = required_where_answered(rubric, [each.answers for each in ratings])
        for file, roles in self.roles.items():
            if unused := [c for c, role in roles.items() if role == IGNORE and not c.startswith("(")]:
                notes.append(f"{file}: not used: {listed(map(quoted, unused), 20)}.")
        notes += tables.notes
        if not any(output.text for output in tables.outputs):
            notes.append(NO_TEXTS)
        rated = {(each.case_id, *slot) for each in ratings for slot in each.slots}
        tables, unrated = (_part(tables, rated, among=among) for among in (True, False))
        if unrated.outputs:
            notes.append(f"Left out, since nobody rated them: {counted(len(unrated.outputs), 'output')}.")
        tables = replace(tables, notes=notes, columns=tables.columns | self.roles)
        design: DesignName = (
            "pairwise" if rubric.pairwise else "side_by_side" if rubric.of_set.asked else "rubric"
        )
        marked = (file.table.column("simulated") for file in files if "simulated" in file.table.columns)
        simulated = any(cell.strip().lower() == "true" for cells in marked for cell in cells)
        return _checked(Rated(rubric, design, tables, unrated, ratings, simulated), self.ratings[0].name)

    def _files(self) -> tuple[list[RatingsFile], dict[str, str]]:
        """And the part of the mapping that is for the cases and the outputs."""
        problems, tables, files = Problems(), list[Table](), []
        for source in self.ratings:
            with problems.gathering():
                tables.append(ratings_table(source))
        problems.refuse()
        if len({table.name for table in tables}) < len(tables):
            raise Refused("Two files of ratings have the same name. Rename one, or give it once.")
        marks = [table for table in tables if table.tool == mqm.OUR_OWN]
        if marks and (len(marks) == len(tables) or not self.rubric):
            raise Refused(
                f"{marks[0].name} lists the marks, and not the outputs in which a rater found none. "
                "Give the study's ratings.csv with it, and its rubric."
            )
        mapping = {_bare(key, tables): role for key, role in self.mapping.items()}
        kept = [*self.shown, *(self.rubric.reads_case if self.rubric else ())]
        kept += [measure.key for measure in self.rubric.measures] if self.rubric else []
        for table in tables:
            with problems.gathering():
                columns = lay_out_ratings(table, mapping, self.rubric, kept)
                self.roles[table.name] = {c: columns.roles.get(c, IGNORE) for c in table.columns}
                files.append(read_said(columns, self.rubric))
        problems.refuse()
        return files, self._mapping_of_texts(mapping, tables)

    def _mapping_of_texts(self, mapping: Mapping[str, str], tables: Sequence[Table]) -> dict[str, str]:
        ours = {key for key in mapping if any(column_named(table, key) for table in tables)}
        others = {key: role for key, role in mapping.items() if key not in ours}
        if not (sources := [*filter(None, [self.cases]), *self.outputs]):
            check_mapping(others, [(table, "ratings") for table in tables])
        # A column such as the cases' ids may stand in all the files.
        shared = [key for key in ours if mapping[key] in ("case_id", "prompt", "system", "trial")]
        shared = [key for key in shared if not key.startswith(tuple(f"{table.name}:" for table in tables))]
        theirs = [read_table(source, kind="outputs") for source in sources] if shared else []
        return others | {key: mapping[key] for key in shared if any(column_named(t, key) for t in theirs)}

    def _texts(
        self, files: Sequence[RatingsFile], mapping: Mapping[str, str], rubric: Rubric
    ) -> tuple[StudyTables, dict[str, str]]:
        """And the id of each case that the ratings know by its prompt."""
        measures = [measure.key for measure in rubric.measures]

        def read(outputs: Sequence[Source], beside: Beside | None = None, *at_hand: Table) -> StudyTables:
            return read_study_tables(
                self.cases,
                outputs,
                measures=measures,
                mapping=mapping,
                earlier_cases=beside.bare_cases() if beside else (),
                rubric=rubric,
                media=self.media if outputs or at_hand else None,
                shown=self.shown,
                tables_at_hand=at_hand,
            )

        beside = Beside(files)
        if self.outputs:
            tables = read(self.outputs, beside if not beside.has_prompts else None)
            return tables, case_ids(files, beside, tables.cases)
        for name, roles in beside.roles.items():
            self.roles[name] |= roles
        ids = case_ids(files, beside, read([]).cases if self.cases else None)
        table = beside.outputs_table(with_cases=beside.has_prompts and not self.cases, ids=ids)
        tables = read([], beside, table)
        return replace(
            tables, notes=[note for note in tables.notes if f"{table.name}: not used" not in note]
        ), ids


def _part(tables: StudyTables, rated: Container[tuple[str, str, int]], *, among: bool) -> StudyTables:
    outputs = [row for row in tables.outputs if ((row.case_id, row.system, row.trial) in rated) == among]
    cases = {row.case_id for row in outputs}
    return replace(tables, cases=[case for case in tables.cases if case.case_id in cases], outputs=outputs)


def _bare(key: str, tables: Sequence[Table]) -> str:
    """A mapping may name a column of Mechanical Turk's with its prefix."""
    bare = key.removeprefix("Input.").removeprefix("Answer.")
    return bare if any(table.tool and bare in table.columns for table in tables) else key


def _checked(rated: Rated, name: str) -> Rated:
    if not rated.ratings:
        raise no_answers(name)
    if len(rated.raters) > MAX_SEATS:
        raise Refused(
            f"{name}: it has {len(rated.raters):,} raters, and the limit is {MAX_SEATS:,}. Split it."
        )
    systems = defaultdict(set)
    for output in rated.tables.outputs:
        systems[output.case_id].add(output.system)
    if len(rated.systems) > 1 and all(len(own) == 1 for own in systems.values()):
        raise Refused(
            f"{name}: no case was rated for two systems, so none can be compared. If its ids are those of single "
            "outputs, map that column to ignore, and the cases' ids or prompts to case_id or prompt."
        )
    return rated
