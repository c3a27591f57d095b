"""The steps that read all of a draft's outputs: its survey and its launch."""

from pydantic import Field

from evaluations.core import stages
from evaluations.core.protocol import events
from evaluations.models import Person
from evaluations.steps.base import Computation, R, Result, StudyStep

from ..studies.launch import launch
from ..studies.survey import is_large_draft, store_survey
from ..studies.tells import BlindTell, launched_tells


class AnyStateStep(StudyStep[R]):
    def is_long(self) -> bool:
        return is_large_draft(self.study) if not self.study.has_units else super().is_long()


class SurveyDraft(Computation):
    key, title = "survey", "Looking through the outputs"
    stages = (stages.TEXTS, stages.TELLS, stages.PLANNING)

    def compute(self) -> None:
        store_survey(self.study)


class Launched(Result):
    commitment: str
    loads: dict[str, int] = Field(description="The number of items for each rater.")
    tells: list[BlindTell]


class Launch(AnyStateStep[Launched]):
    key, title, event = "launch", "Launching the study", events.Launched
    stages = (stages.TEXTS, stages.TELLS, stages.PLANNING, stages.STORING)
    on_page: bool = False
    """A refusal then names settings by their labels. A job keeps no more of one than its sentences."""

    def run(self, by: Person) -> Launched:
        commitment = launch(self.study, by=by, on_page=self.on_page)
        loads = dict(self.study.seats.values_list("pseudonym", "total"))
        return Launched(commitment=commitment, loads=loads, tells=launched_tells(self.study))

    def sentence(self, result: Launched) -> str:
        launched = "Launched. The plan is frozen, and its commitment is below."
        if self.study.last(events.LinksKept):
            return f"{launched} Its raters find it under the links that they have."
        return launched
