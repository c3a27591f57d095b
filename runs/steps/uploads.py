"""The steps that make a draft from files."""

from typing import IO, cast

from django.db import transaction
from pydantic import Field

from evaluations.core import stages
from evaluations.core.bundle.archive import Reader
from evaluations.core.bundle.media import media_held
from evaluations.core.content.panes import Show
from evaluations.core.errors import Refused, worded_for_a_page
from evaluations.core.protocol.settings import DesignName
from evaluations.core.reading.documents import Text
from evaluations.core.tables.media import MediaColumns
from evaluations.gallery import gallery_entry
from evaluations.models import BLIND, Person, Study
from evaluations.rubrics import default_version, question_rubric, store_rubric
from evaluations.steps.base import UploadStep
from evaluations.steps.lifecycle import StudyState

from ..exposure import logging_with
from ..jobs.batches import Spending
from ..studies.drafts import create_draft, free_slug, replace_outputs, settings_of
from ..studies.importing import Upload, keep
from ..studies.settings import StudySettings
from ..studies.study_file import Created, create_from_file, named_runs
from .studies import chosen_rubric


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


class Replicated(StudyState):
    runs: list[str] = Field(description="Those that are generating its outputs.")
    notes: list[str]


class Replicate(UploadStep[Replicated]):
    key, title = "replicate", "Replicating the bundle"
    stages = (stages.VERIFYING, stages.STORING)
    bytes_per_rating = 20
    slug: Text = ""
    generate: bool = False
    spending: Spending = Spending()

    def brings_media(self) -> bool:
        try:
            return bool(media_held(Reader(cast(IO[bytes], self.files.upload("bundle")), "")))
        except Refused:
            return False

    def run(self, by: Person) -> Replicated:
        from ..publishing.bundles.replicating import replicate  # Loads Jinja and the verifier.

        bundle = self.files.upload("bundle")
        assert bundle.file
        name = bundle.name or "The upload"
        made = replicate(
            bundle.file, name, by=by, slug=self.slug, generate=self.generate, spending=self.spending
        )
        return Replicated.of(made.study, runs=[run.key for run in made.started], notes=made.notes)

    def sentence(self, result: Replicated) -> str:
        return "\n".join(["The bundle verifies. This draft replicates it.", *result.notes])
