"""The steps that publish a study, or make one from a bundle."""

from typing import IO, cast

from pydantic import Field

from evaluations.core import stages
from evaluations.core.bundle.archive import Reader
from evaluations.core.bundle.media import media_held
from evaluations.core.errors import Refused
from evaluations.core.reading.documents import Text
from evaluations.core.wording import counted
from evaluations.models import Person
from evaluations.steps.base import Computation, Result, StudyState, StudyStep, UploadStep

from ..jobs.batches import Spending
from ..publishing.bundles.stored import store_bundle
from ..publishing.reports.declaring import declare


class WriteBundle(Computation):
    key, title = "bundle", "Writing the bundle"
    stages = (stages.TEXTS, stages.READING, stages.STORING)

    def compute(self) -> None:
        store_bundle(self.study)


class Declared(Result):
    systems: int = Field(description="How many changed.")


class Declare(StudyStep[Declared]):
    key, title = "declare", "Declaring facts"
    system: Text = Field(
        default="", description="As it stands in the outputs. By default, every imported system."
    )
    facts: dict[Text, Text] = Field(
        description="Such as model and temperature. An empty value takes one back."
    )

    def run(self, by: Person) -> Declared:
        return Declared(systems=declare(self.study, self.system, self.facts, by=by))

    def sentence(self, result: Declared) -> str:
        return f"Declared for {counted(result.systems, 'system')}." if result.systems else "Nothing changed."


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
