"""Repeating a study: its cases, rubric, settings and baseline, with new outputs in place of the others'."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import QuerySet

from evaluations.core.errors import Conflict, Misfit, Refused, Unfit
from evaluations.core.reading.problems import quoted
from evaluations.core.reading.source import Source
from evaluations.core.records import CaseRow, Columns, OutputRow
from evaluations.core.tables.media import MediaColumns
from evaluations.core.wording import listed
from evaluations.media import keep
from evaluations.models import BLIND, Person, Study
from evaluations.protocol.members import coordinators, share
from evaluations.suites import cases_of

from ..exposure import blind_to, expose, log_earlier_exposures, logging_with
from ..models import Declaration, Run, Setup
from ..same_texts import runs_of
from .drafts import GUESSING_OFF, create_draft, free_slug, settings_of, withdrawn_cases
from .importing import Upload, import_outputs
from .material import system_names
from .panes import ShownCells, is_among, unpacked_columns
from .settings import StudySettings
from .team import team_at_work

REPEATED = "repeated a study with its baseline's outputs"
_COPIED = (
    "system",
    "text",
    "trial",
    "facts",
    "measures",
    "problem",
    "spare_measures",
    "parts",
    "asides",
    "paths",
)


def next_slug(study: Study) -> str:
    """After `week-07` comes `week-08`. A date is not counted up."""
    numbered = re.fullmatch(r"(.*[A-Za-z][-_]?)([0-9]{1,3})", study.slug)
    stem, digits = numbered.groups() if numbered else (f"{study.slug[:50]}-", "1")
    taken = set(Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    later = (f"{stem}{int(digits) + step:0{len(digits)}}" for step in range(1, len(taken) + 2))
    slug = next(slug for slug in later if slug not in taken)
    return slug if len(slug) <= 60 else free_slug(study.slug)


def runs_on_offer(study: Study, person: Person) -> QuerySet[Run]:
    same_cases = (
        Run.objects.visible_to(person).generated().filter(suite__content_hash=study.suite.content_hash)
    )
    return same_cases.exclude(pk__in=runs_of(study))


@dataclass
class Repetition:
    """`baseline` is one of the source's systems, as the source calls it. Left empty, it is the source's."""

    source: Study
    by: Person
    baseline: str = ""

    def __post_init__(self) -> None:
        source = self.source
        if source.is_draft:
            raise Conflict(f'Study "{source}" is a draft. Launch it first, or replace its files.')
        self.settings, self.notes = settings_of(source), list[str]()
        self.baseline = self.baseline or self.settings.baseline
        runs = {run.pk: run for run in runs_of(source)}
        self.names = system_names(runs.values())
        held = next((held for held, called in self.names.items() if called == self.baseline), None)
        if held is None:
            lacks = f"no system {quoted(self.baseline)}" if self.baseline else "no baseline"
            names = listed(map(quoted, sorted(self.names.values())), 20, "or")
            known = f": {names}" if source.is_unblinded else ""
            cause = f'study "{source}" has {lacks}. Name the system whose outputs stay{known}.'
            raise Unfit(Misfit("baseline", "Baseline", cause))
        self.holder, self.written = runs[held[0]], held[1]
        self.unaware = bool(blind_to(self.by, [self.holder]))
        """Whether they have yet to be exposed. A refusal would undo that, so it may say nothing of any output."""

    @cached_property
    def _cases(self) -> list[CaseRow]:
        return cases_of(self.source.suite)

    def read(self, files: list[Source], columns: Mapping[str, str]) -> list[OutputRow]:
        """The files' outputs, but for the baseline's."""
        media = MediaColumns(self.settings.media, keep, earlier=True)
        rubric, suite = self.source.rubric, self.source.suite
        tables = Upload(
            None, files, columns, rubric, suite, media, self.settings.shown, repeating=True
        ).read()
        rows = [row for row in tables.outputs if row.system not in (self.written, self.baseline)]
        if not rows:
            raise Refused(
                f"{files[0].name}: all its outputs have the baseline's name, and the baseline's "
                "stay as they were. Give the new system another name."
            )
        self.notes += tables.notes
        if len(rows) < len(tables.outputs):
            self.notes.append("The baseline's outputs stay as they were, so those in the file are not used.")
        return self._with_case_panes(rows)

    def _with_case_panes(self, rows: list[OutputRow]) -> list[OutputRow]:
        """A source text that stood beside each output of a case need not be sent again."""
        own = {name for row in rows for name in row.columns or ()}
        lacking = [entry for entry in self.settings.show or () if not is_among(entry.column, own)]
        if not lacking:
            return rows
        differing = ShownCells(lacking, self.source.suite, list(runs_of(self.source))).differing
        wanted = [entry.column for entry in lacking if entry.column not in differing]
        cells: dict[str, Columns] = {
            case_id: {name: cell for name, cell in every.items() if is_among(name, wanted)}
            for _, case_id, every in unpacked_columns(self.holder)
        }
        return [
            replace(row, columns=cells.get(row.case_id, {}) | (row.columns or {}) or None) for row in rows
        ]

    def store(self, rows: Sequence[OutputRow], name: str, how: str = "uploaded the outputs") -> Run:
        names = {"cases_name": self.source.suite.name, "outputs_name": name}
        also = logging_with(self.source, *BLIND)
        return import_outputs(self._cases, rows, **names, by=self.by, also=also, how=how)

    def _baseline_run(self) -> Run:
        """Its own run, or a copy where it shares one. Two studies of a series show which texts are its."""
        holder = self.holder
        if sum(run == holder.pk for run, _ in self.names) == 1:
            if self.unaware:
                expose(self.by, [holder], REPEATED)
            return holder
        cells = {pk: own for pk, _, own in unpacked_columns(holder)}
        outputs = holder.outputs.filter(system=self.written).order_by("pk")
        rows = [
            OutputRow(case_id, columns=cells.get(pk) or None, **dict(zip(_COPIED, rest, strict=True)))
            for pk, case_id, *rest in outputs.values_list("pk", "case__case_id", *_COPIED).iterator(2000)
        ]
        copy = self.store(rows, f"the baseline of {self.source}", REPEATED)
        # A blind study may hold the others' outputs, and these show which they are.
        if self.unaware and blind_to(self.by, [holder]):
            expose(self.by, [holder], REPEATED)
        Run.objects.filter(pk=copy.pk).update(recorded=holder.recorded)
        return copy

    def draft(
        self, slug: str, new: Sequence[Run], changes: Mapping[str, object], *, same_raters: bool
    ) -> Study:
        """In a transaction. `changes` are of the settings."""
        source = self.source
        for run in new:
            if run == self.holder:
                raise Unfit(Misfit("runs", "Runs", f"{run} holds the baseline, which stays. Name a new run."))
            if run.suite.content_hash != source.suite.content_hash:
                cause = (
                    f'{run} was made on other cases than study "{source}". Generate it from the same file.'
                )
                raise Unfit(Misfit("runs", "Runs", cause))
        kept = self._baseline_run()
        settings = self._settings(system_names([kept, *new]), kept, changes)
        runs, rubric = [kept, *new], source.rubric_version
        study = create_draft(slug or next_slug(source), settings, rubric, runs, by=self.by, clone_of=source)
        Study.objects.filter(pk=source.pk, series="").update(series=study.series)
        Setup.objects.filter(study=study).update(
            withdrawn=withdrawn_cases(source), raters_of=source if same_raters else None
        )
        for declared in Declaration.objects.filter(study=source, system=self.baseline):
            Declaration.objects.create(study=study, system=settings.baseline, facts=declared.facts)
        if self.unaware:
            self.notes.append(
                "A blind study holds this baseline, and two studies together show which outputs are its. "
                "So you are logged as exposed, and need a written reason to rate in either."
            )
        return study

    def _settings(
        self, names: Mapping[tuple[int, str], str], kept: Run, changes: Mapping[str, object]
    ) -> StudySettings:
        baseline, guesses = names[kept.pk, self.written], self.settings.guesses
        if guesses:
            described = dict(guesses.descriptions)
            described[baseline] = described.pop(self.baseline)
            gone, added = described.keys() - names.values(), set(names.values()) - described.keys()
            if len(gone) == len(added) == 1:
                described[added.pop()] = described.pop(gone.pop())
                self.notes.append(
                    "For guessing, the new system has the description of the one that it replaces."
                )
            guesses = None if gone or added else guesses.model_copy(update={"descriptions": described})
            if guesses is None:
                self.notes.append(GUESSING_OFF)
        series = self.source.series or self.source.slug
        if self.settings.team and len(team := team_at_work(self.source)) >= self.settings.fewest_raters:
            changes = {"raters": team, **changes}
        return self.settings.model_copy(
            update={"baseline": baseline, "guesses": guesses, "series": series, "deadline": None, **changes}
        )

    def bring_team(self, study: Study) -> None:
        for member in coordinators(self.source).filter(person__is_active=True):
            if share(study, member.person):
                log_earlier_exposures(member.person, [study])
