"""The steps that make a finished study from ratings that were given elsewhere."""

from collections.abc import Mapping

from pydantic import Field

from evaluations.analysis.results import results_json
from evaluations.core import stages
from evaluations.core.errors import Refused, Unfit, refuse_if, worded_for_a_page
from evaluations.core.reading.documents import Line, Text, load_yaml, validated
from evaluations.core.tables.media import MediaColumns
from evaluations.core.tables.rated.reading import RatedFiles
from evaluations.core.wording import listed
from evaluations.gallery import gallery_entry
from evaluations.media import keep
from evaluations.models import Person, RubricVersion
from evaluations.rubrics import chosen_rubric
from evaluations.steps.base import StudyState, UploadStep

from ..studies.drafts import free_slug
from ..studies.rated_elsewhere import store_rated
from ..studies.settings import StudySettings
from ..studies.study_file import StudyFile, rubric_named, several

KEPT = (
    "title",
    "baseline",
    "series",
    "primary",
    "seed",
    "margin",
    "agreement_gate",
    "instructions",
    "show",
    "simulated",
)
"""The settings that mean something once the ratings are given. The others are about collecting them."""
IMPOSSIBLE = {
    "stopping": "A look is planned before the ratings, so there can be none",
    "judge_assist": "A judge's help needs people to rate cases that were drawn at random here",
    "runs": 'Give the outputs as a file, under "outputs", or in a column beside the ratings',
}


class ImportFile(StudyFile):
    ratings: Text | tuple[Text, ...] = ()
    lower_is_better: Line | tuple[Line, ...] = ()


class ImportedStudy(StudyState, extra="allow"):
    """With every key of its results."""

    headline: str
    caveats: list[str]
    notes: list[str] = Field(description="How the files were read.")


class _Import(UploadStep[ImportedStudy]):
    title = "Importing the ratings"
    stages = (stages.FILES, stages.STORING, stages.READING, stages.COMPARING)
    bytes_per_rating = 50
    columns: dict[Text, Text] = {}
    lower_is_better: tuple[Line, ...] = ()

    def _imported(
        self,
        slug: str,
        given: Mapping[str, object],
        files: RatedFiles,
        by: Person,
        version: RubricVersion | None = None,
    ) -> ImportedStudy:
        stages.stage(stages.FILES)
        # Before the transaction, for which raters on SQLite would wait.
        rated = files.read(slug)
        settings = StudySettings.model_validate({key: given[key] for key in KEPT if key in given})
        stages.stage(stages.STORING)
        study = store_rated(slug, settings, files, rated, by=by, version=version)
        notes = rated.tables.notes
        if not settings.primary and len(rated.rubric.asked) > 1 and not files.rubric:
            notes.append(
                f"The result rests on “{study.primary.name}”. To choose another outcome, name it as primary."
            )
        state = StudyState.of(study).model_dump()
        return ImportedStudy.model_validate(results_json(study) | state | {"notes": notes})

    def sentence(self, result: ImportedStudy) -> str:
        return "The ratings are imported."


class ImportFromFile(_Import):
    key = "import"

    def run(self, by: Person) -> ImportedStudy:
        source = self.files.field("study")
        where = source.name
        document = load_yaml(source.data, where)
        unused = [
            key for key in StudySettings.model_fields if isinstance(document, dict) and document.get(key)
        ]
        unused = [key for key in unused if key not in (*KEPT, *IMPOSSIBLE, "design", "media")]
        file = validated(
            ImportFile, {k: v for k, v in document.items() if k not in unused} if unused else document, where
        )
        refuse_if(
            f'{where}: "{key}" does not go with ratings that were given elsewhere. {cause}.'
            for key, cause in IMPOSSIBLE.items()
            if getattr(file, key)
        )
        open_file = self.files.open
        files = RatedFiles(
            self.files.every("ratings") or list(map(open_file, several(file.ratings))),
            open_file(file.cases) if file.cases else None,
            list(map(open_file, several(file.outputs))),
            {**file.columns, **self.columns},
            rubric_named(file, open_file, where, any_design=True) if file.rubric or file.question else None,
            (*several(file.lower_is_better), *self.lower_is_better),
            MediaColumns(file.media, keep),
            file.shown,
        )
        try:
            made = self._imported(
                file.slug, file.model_dump() | {"title": file.title.strip() or file.slug}, files, by
            )
        except Unfit as unfit:
            raise Refused(*(f"{where}: {problem}" for problem in unfit.problems)) from None
        if unused:
            made.notes.append(
                f"{where}: not used, since the ratings are given already: {listed(unused, 20)}."
            )
        return made


class ImportFromForm(_Import):
    key = "import form"
    settings: StudySettings
    rubric: int | None = None
    gallery: Text = ""

    def rated_files(self, by: Person, media: MediaColumns) -> tuple[RatedFiles, RubricVersion | None]:
        version = None if self.rubric is None else chosen_rubric(by, self.rubric)
        rubric = gallery_entry(self.gallery).rubric if self.gallery else version.rubric if version else None
        cases, every = next(reversed(self.files.every("cases")), None), self.files.every
        lower = () if rubric else self.lower_is_better
        shown = self.settings.shown
        return RatedFiles(
            every("ratings"), cases, every("outputs"), self.columns, rubric, lower, media, shown
        ), version

    def run(self, by: Person) -> ImportedStudy:
        files, version = self.rated_files(by, MediaColumns(self.settings.media, keep))
        with worded_for_a_page():
            return self._imported(
                free_slug(self.settings.title), self.settings.model_dump(), files, by, version
            )
