"""The steps that make a draft from files."""

from django.db import transaction

from evaluations.core import stages
from evaluations.core.content.panes import Show
from evaluations.core.errors import worded_for_a_page
from evaluations.core.protocol.settings import DesignName
from evaluations.core.reading.documents import Text
from evaluations.core.tables.media import MediaColumns
from evaluations.gallery import gallery_entry
from evaluations.media import keep
from evaluations.models import BLIND, Person, Study
from evaluations.rubrics import chosen_rubric, default_version, question_rubric, store_rubric
from evaluations.steps.base import StudyState, UploadStep

from ..exposure import logging_with
from ..studies.drafts import create_draft, free_slug, replace_outputs, settings_of
from ..studies.importing import Upload
from ..studies.settings import StudySettings
from ..studies.study_file import Created, create_from_file, named_runs


class CreateFromFile(UploadStep[Created]):
    key, title = "create", "Making the study"
    stages = (stages.FILES, stages.STORING)
    columns: dict[Text, Text] = {}

    def run(self, by: Person) -> Created:
        return create_from_file(self.files.field("study"), self.files.open, by=by, columns=self.columns)


class CreateFromForm(UploadStep[StudyState]):
    key, title = "upload", "Making the study"
    stages = (stages.FILES, stages.STORING)
    settings: StudySettings
    design: DesignName
    question: Text
    steps: int = 3
    rubric: int | None
    gallery: Text = ""
    runs: list[Text]
    columns: dict[Text, Text]

    def run(self, by: Person) -> StudyState:
        slug, runs = free_slug(self.settings.title), named_runs(self.runs, by)
        unstored = gallery_entry(self.gallery).rubric if self.gallery else None
        if self.design == "pairwise" and self.rubric is None:
            unstored = question_rubric(self.question, slug, "The question", self.steps)
        version = default_version() if self.rubric is None else chosen_rubric(by, self.rubric)
        settings = self.settings.model_copy(
            update={"design": self.design} if self.design == "side_by_side" else {}
        )
        media = MediaColumns(settings.media, keep)
        upload = Upload.of(self.files, self.columns, unstored or version.rubric, None, media, settings.shown)
        # Before the transaction, for which raters on SQLite would wait.
        tables = None if runs else upload.read()
        settings = settings.model_copy(update={"media": media.setting})
        stages.stage(stages.STORING)
        with transaction.atomic():
            version = store_rubric(unstored, by=by) if unstored else version
            runs = [upload.store(tables, by=by)] if tables else runs
            with worded_for_a_page():
                return StudyState.of(create_draft(slug, settings, version, runs, by=by))


class Replaced(StudyState):
    notes: list[str]


class ReplaceFiles(UploadStep[Replaced]):
    key, title = "replace files", "Replacing the files"
    stages = (stages.FILES, stages.STORING)
    draft: int
    baseline: Text | None = None
    media: tuple[Text, ...] | None = None
    show: Show | None = None
    """For all three, None keeps the draft's."""
    columns: dict[Text, Text] = {}

    def permits(self, person: Person) -> bool:
        return person.is_active and Study.objects.visible_to(person).filter(pk=self.draft).exists()

    def run(self, by: Person) -> Replaced:
        study = Study.objects.get(pk=self.draft)
        baseline = settings_of(study).baseline if self.baseline is None else self.baseline
        declared = settings_of(study).media if self.media is None else self.media
        media = MediaColumns(declared, keep, earlier=self.media is None)
        shown = [*study.blind_settings.shown, *(entry.column for entry in self.show or ())]
        upload = Upload.of(self.files, self.columns, study.rubric, study.suite, media, shown)
        tables = upload.read()
        stages.stage(stages.STORING)
        with transaction.atomic():
            run = upload.store(tables, by=by, also=logging_with(study, *BLIND))
            with worded_for_a_page():
                notes = media.hints + replace_outputs(
                    study, run, baseline=baseline, media=media.setting, show=self.show, by=by
                )
        return Replaced.of(study, notes=notes)

    def sentence(self, result: Replaced) -> str:
        return "\n".join(["The files are replaced, and the settings are kept.", *result.notes])
