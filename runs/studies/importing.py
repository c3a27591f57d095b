"""Storing outputs that were made elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from django.db import transaction

from evaluations import media
from evaluations.bulk import insert
from evaluations.core.content.stored import files_in, identity
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.records import CaseRow, OutputRow
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.stages import FILES, stage
from evaluations.core.tables.media import MediaColumns
from evaluations.core.tables.study import StudyTables, read_study_tables
from evaluations.models import BLIND, Person, Study, Suite
from evaluations.steps.attachments import Attachments
from evaluations.suites import cases_of, store_suite

from ..exposure import expose, lock_with, tie_to_cleaned
from ..models import Output, Run
from ..same_texts import studies_using
from .pane_exposure import runs_showing_cells_of
from .panes import packed_columns
from .ties import tie_to_later_launches


@transaction.atomic
def import_outputs(
    cases: Sequence[CaseRow],
    outputs: Sequence[OutputRow],
    *,
    cases_name: str,
    outputs_name: str,
    by: Person,
    also: Sequence[Study] = (),
    how: str = "uploaded the outputs",
) -> Run:
    """`also` are the studies that the caller goes on to change. `how` is the exposure that it is logged as."""
    suite = store_suite(cases_name, cases)
    run = Run.objects.create(suite=suite, label=outputs_name, author=by)
    case_ids = dict(suite.cases.values_list("case_id", "pk"))
    rows = (
        (
            *(run.pk, case_ids[o.case_id], o.system, o.trial, o.text, identity(o.text, o.parts)),
            *(o.facts, o.measures, o.spare_measures, o.problem, o.parts, o.asides, o.paths, columns),
        )
        for o, columns in zip(outputs, packed_columns(outputs), strict=True)
    )
    fields = ["run", "case", "system", "trial", "text", "text_hash", "facts", "measures", "spare_measures"]
    insert(Output, [*fields, "problem", "parts", "asides", "paths", "columns"], rows)
    media.hold(run, files_in([(o.parts, o.columns) for o in outputs if o.parts or o.columns]))
    tie_to_later_launches(run)
    alike = runs_showing_cells_of(run)
    if also:
        lock_with(run, [*also, *studies_using(Run.objects.filter(pk__in=alike)).filter(state__in=BLIND)])
    tie_to_cleaned(run, run.outputs.all(), alike)
    expose(by, [run], how)
    return run


@dataclass(frozen=True)
class Upload:
    cases: Source | None
    outputs: list[Source]
    columns: Mapping[str, str]
    """The role of a column whose name is not recognised."""
    rubric: Rubric | None
    earlier: Suite | None = None
    """The cases of the draft whose files these replace."""
    media: MediaColumns = field(default_factory=MediaColumns)
    shown: Sequence[str] = ()
    repeating: bool = False
    """The `earlier` cases stay, and so does a baseline."""
    route_by: str = ""

    @classmethod
    def of(
        cls,
        files: Attachments,
        columns: Mapping[str, str],
        rubric: Rubric | None,
        earlier: Suite | None = None,
        media: MediaColumns | None = None,
        shown: Sequence[str] = (),
    ) -> Self:
        cases = next(reversed(files.every("cases")), None)
        return cls(cases, files.every("outputs"), columns, rubric, earlier, media or MediaColumns(), shown)

    @property
    def measures(self) -> list[str]:
        return [measure.key for measure in self.rubric.measures] if self.rubric else []

    def read(self) -> StudyTables:
        if not self.outputs:
            raise Refused("Choose the file that holds the outputs.")
        stage(FILES)
        earlier = cases_of(self.earlier) if self.earlier else []
        return read_study_tables(
            self.cases,
            self.outputs,
            measures=self.measures,
            mapping=self.columns,
            earlier_cases=earlier,
            rubric=self.rubric,
            media=self.media,
            shown=self.shown,
            route_by=self.route_by,
            repeating=self.repeating,
        )

    def store(self, tables: StudyTables, *, by: Person, also: Sequence[Study] = ()) -> Run:
        cases = self.cases or self.earlier or self.outputs[0]
        names = {"cases_name": cases.name, "outputs_name": self.outputs[0].name}
        return import_outputs(tables.cases, tables.outputs, **names, by=by, also=also)
