"""The step that makes the next study of a series."""

from contextlib import nullcontext
from typing import Literal, Self

from django.db import transaction
from pydantic import Field, ValidationError

from evaluations.core import stages
from evaluations.core.errors import Blocker, Refused, overridden, worded_for_a_page
from evaluations.core.reading.documents import Document, Text
from evaluations.models import Person, Study
from evaluations.steps.base import StudyState, UploadStep, invalid_fields, is_large

from ..exposure import blind_to
from ..studies.repeating import Repetition
from ..studies.study_file import named_runs
from ..studies.withholding import EXPOSURE, draft_for


class Repeated(StudyState):
    series: str
    notes: list[str]


class RepeatOptions(Document):
    slug: Text = Field(default="", description="By default, the study's, counted up.")
    title: Text = Field(default="", max_length=200, description="Raters see it. By default, the study's.")
    runs: list[Text] = Field(default=[], max_length=200, description="In place of outputs, or beside them.")
    columns: dict[Text, Text] = Field(
        default={}, description="The role of a column whose name is not recognised."
    )
    baseline: Text = Field(default="", description="The system whose outputs stay. By default, the baseline.")
    series: Text = Field(default="", description="By default, the study's series, or else its short name.")
    missing_outputs: Literal["refuse", "drop", "keep"] | None = None
    new_raters: bool = Field(
        default=False, description="Leave the seats free, for others than the study's raters."
    )
    keep_team: bool = Field(default=False, description="The study's coordinators coordinate the repeat too.")

    @classmethod
    def of(cls, **given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid_fields(cls, error) from None

    @property
    def changed_settings(self) -> dict[str, str]:
        given = {"title": self.title.strip(), "series": self.series, "missing_outputs": self.missing_outputs}
        return {key: value for key, value in given.items() if value}


def _blockers(study: Study, by: Person) -> list[Blocker]:
    try:
        return draft_for(study, by).blockers()
    except Refused as refusal:
        return [Blocker("cleaning", str(refusal))]


class RepeatStudy(UploadStep[Repeated]):
    key, title = "repeat", "Repeating the study"
    stages = (stages.FILES, stages.STORING)
    source: int
    options: RepeatOptions
    on_page: bool = False
    """The draft's page then tells what blocks its launch. Elsewhere that is refused, as a study file's is."""

    def permits(self, person: Person) -> bool:
        return person.is_active and Study.objects.visible_to(person).filter(pk=self.source).exists()

    def is_long(self) -> bool:
        return super().is_long() or is_large(Study.objects.get(pk=self.source))

    def run(self, by: Person) -> Repeated:
        with worded_for_a_page() if self.on_page else nullcontext():
            return self._repeat(by)

    def _repeat(self, by: Person) -> Repeated:
        options, files = self.options, self.files.every("outputs")
        repetition = Repetition(Study.objects.get(pk=self.source), by, options.baseline)
        runs = named_runs(options.runs, by)
        if not (runs or files):
            raise Refused("There are no new outputs. Give a file of them, or a run.")
        # The file may expose them to a run's blind study. A refusal would undo that, and keep what it told.
        unaware = repetition.unaware or bool(runs and blind_to(by, runs))
        # Before the transaction, for which raters on SQLite would wait.
        rows = repetition.read(files, options.columns) if files else []
        stages.stage(stages.STORING)
        with transaction.atomic():
            runs += [repetition.store(rows, files[0].name)] if rows else []
            study = repetition.draft(
                options.slug, runs, options.changed_settings, same_raters=not options.new_raters
            )
            if options.keep_team:
                repetition.bring_team(study)
            blockers = [] if self.on_page else _blockers(study, by)
            if not unaware:
                overridden(blocker for blocker in blockers if blocker.kind not in ("run", EXPOSURE))
        notes = repetition.notes + [blocker.message for blocker in blockers]
        return Repeated.of(study, series=study.series, notes=notes)

    def sentence(self, result: Repeated) -> str:
        return "\n".join([f"{result.slug} is the next draft of the series {result.series}.", *result.notes])
