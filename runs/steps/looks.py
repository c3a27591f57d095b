"""A look, as someone asks for it and as a worker takes it unasked."""

from evaluations.analysis.looks import Looks, looks_of
from evaluations.core.errors import Conflict
from evaluations.core.stages import READING
from evaluations.models import Person, Study
from evaluations.steps.base import Computation, Result, StudyStep

from ..studies.looks import take_looks


class LooksSoFar(Looks, Result):
    @classmethod
    def of(cls, study: Study) -> "LooksSoFar":
        if not study.has_looks:
            raise Conflict(f'Study "{study.slug}" was not set to stop early, so it has no looks.')
        if not study.commitment:
            raise Conflict(f'Study "{study.slug}" has no looks until it is launched.')
        return cls.model_validate(looks_of(study))


class TakeLooks(StudyStep[LooksSoFar]):
    key, title = "look", "Taking a look"
    stages = (READING,)

    def run(self, by: Person) -> LooksSoFar:
        if self.study.has_looks:
            take_looks(self.study, by=by)
        return LooksSoFar.of(self.study)

    def sentence(self, result: LooksSoFar) -> str:
        return result.sentence


class TakeDueLooks(Computation):
    key, title = "due look", TakeLooks.title

    def compute(self) -> None:
        take_looks(self.study, by=None)
