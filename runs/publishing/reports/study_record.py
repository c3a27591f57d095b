"""What a study holds, read once for all the parts of a report or a bundle."""

from functools import cached_property

from django.db.models import Exists, OuterRef

from evaluations.analysis.agreement import Progress, progress
from evaluations.analysis.results import results_of
from evaluations.analysis.stored import current_agreement
from evaluations.core.protocol.chain import first_break
from evaluations.core.results.results import Results
from evaluations.core.rubrics.outcome import Outcome
from evaluations.core.stats.agreement import Agreement
from evaluations.models import Assignment, Event, Person, Study
from evaluations.protocol.lifecycle import logged_tells, receipt

from ...same_texts import runs_of
from ...studies.drafts import settings_of
from ...studies.tells import by_kind
from ...studies.withholding import Withheld, draft_for
from .provenance import Provenance, provenances, rated_outputs
from .suite import SuiteCheck, check_suite


class StudyRecord:
    def __init__(self, study: Study, reader: Person | None = None) -> None:
        """Without a `reader`, it says nothing of a draft's tells."""
        self.study, self.rubric, self.reader = study, study.rubric, reader
        self.settings, self.blind_settings = settings_of(study), study.blind_settings
        self.events = list(study.events.all())
        self.receipt = receipt(study)

    def every(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    def last(self, kind: str) -> Event | None:
        return next(reversed(self.every(kind)), None)

    @cached_property
    def broken_at(self) -> int | None:
        return first_break(event.as_json() for event in self.events)

    @cached_property
    def systems(self) -> list[Provenance]:
        return provenances(self.study)

    @cached_property
    def outputs(self) -> int:
        return rated_outputs(self.study).count()

    @cached_property
    def suite(self) -> SuiteCheck:
        return check_suite(self.study.suite)

    @cached_property
    def cases_planned(self) -> int:
        """How many people are to rate, if none lacks an output."""
        cases, assist = self.suite.cases, self.settings.judge_assist
        return min(cases, self.settings.sample or cases, assist.cases if assist else cases)

    @cached_property
    def progress(self) -> Progress:
        return progress(self.study)

    @cached_property
    def raters(self) -> int:
        """Those with a rating in the figures."""
        counted = Assignment.objects.filter(
            seat=OuterRef("pk"), excluded="", revision__gt=0, flagged=False, unit__reference__isnull=True
        )
        return self.study.seats.filter(Exists(counted)).count()

    @cached_property
    def results(self) -> Results | None:
        return results_of(self.study) if self.study.is_unblinded else None

    @cached_property
    def agreement(self) -> dict[str, Agreement]:
        return self.results.agreement if self.results else current_agreement(self.study)

    @property
    def primary(self) -> Outcome:
        return self.rubric.outcomes[self.blind_settings.primary]

    @cached_property
    def tells(self) -> dict[str, int] | None:
        """By kind. None while outputs are still being generated, where a draft's are withheld, or for an import."""
        if self.last("launched"):
            return logged_tells(self.study)
        if self.study.rated_elsewhere or not self.reader or any(run.busy for run in runs_of(self.study)):
            return None
        draft = draft_for(self.study, self.reader)
        return None if isinstance(draft, Withheld) else by_kind(draft.blind_tells())
