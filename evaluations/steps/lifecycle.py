"""The steps that end, reopen or trim a study."""

from pydantic import Field

from ..analysis import closing
from ..analysis.agreement import progress
from ..core.errors import Conflict
from ..core.protocol import events
from ..core.reading.documents import Line, Text
from ..core.stages import AGREEMENT, BINDING, READING, STORING
from ..models import Person, State
from ..protocol import amendments, lifecycle, members
from ..rating.guesses import still_guessing
from .base import REASON, Result, StudyState, StudyStep


class Receipt(Result):
    receipt: str = Field(description="The log's head, which binds every rating.")
    ratings_missing: int
    still_guessing: int = Field(exclude=True)


class Close(StudyStep[Receipt]):
    key, title, event = "close", "Closing the study", events.Closed
    stages = (BINDING, READING, AGREEMENT, STORING)

    def run(self, by: Person) -> Receipt:
        guessing = still_guessing(self.study)
        try:
            receipt = closing.close(self.study, by=by)
        except Conflict:
            # Whoever closes after the last rating may find that a look has just done so.
            self.study.refresh_from_db()
            if not (self.study.state == State.CLOSED and self.study.stopped_at):
                raise
            return Receipt(receipt=lifecycle.receipt(self.study), ratings_missing=0, still_guessing=0)
        return Receipt(receipt=receipt, ratings_missing=progress(self.study).missing, still_guessing=guessing)

    def sentence(self, result: Receipt) -> str:
        return "The study is closed, and agreement is on record."


class Reopen(StudyStep[StudyState]):
    key, title, event = "reopen", "Reopening the study", events.Reopened
    reason: Text = REASON

    def run(self, by: Person) -> StudyState:
        lifecycle.reopen(self.study, by=by, reason=self.reason)
        return StudyState.of(self.study)

    def sentence(self, result: StudyState) -> str:
        if self.study.stopped_at:
            return "The study takes ratings again, of the cases up to its stop. Closing it will give a new receipt."
        return "The study takes ratings again. Closing it will give a new receipt."


class Abandon(StudyStep[StudyState]):
    key, title, event = "abandon", "Abandoning the study", events.Abandoned
    reason: Text = REASON

    def run(self, by: Person) -> StudyState:
        lifecycle.abandon(self.study, by=by, reason=self.reason)
        return StudyState.of(self.study)

    def sentence(self, result: StudyState) -> str:
        return "The study is abandoned."


class WithdrawCase(StudyStep[StudyState]):
    key, title, event = "withdraw", "Withdrawing a case", events.CaseWithdrawn
    case: Line = Field(description="Its id in the cases, or its opaque id in a blind export.")
    reason: Text = REASON

    def run(self, by: Person) -> StudyState:
        amendments.withdraw_case(self.study, self.case, by=by, reason=self.reason)
        return StudyState.of(self.study)

    def sentence(self, result: StudyState) -> str:
        return f"{self.case} is withdrawn. Its ratings are kept, and left out of the figures."


class RemoveMember(StudyStep[StudyState]):
    key, title, event = "remove member", "Removing a member", events.MemberRemoved
    member: Text

    def run(self, by: Person) -> StudyState:
        members.remove_member(self.study, self.member, by=by)
        return StudyState.of(self.study)

    def sentence(self, result: StudyState) -> str:
        return f"{self.member} is removed."
