"""The steps on a study's raters: their links, and the amendments that move their work."""

from operator import not_
from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from ..accounts import link_warning
from ..analysis.pace import day_in_words
from ..core.protocol import events
from ..core.protocol.routing import Tags
from ..core.protocol.settings import MAX_SEATS, Day
from ..core.reading.documents import Text
from ..core.stages import PLANNING, STORING
from ..core.wording import counted, listed
from ..models import Person
from ..protocol import amendments, lifecycle, seats
from ..protocol.seats import Invitation
from ..protocol.tags import retag
from ..rating.calibration import waive_calibration
from ..rating.crowd import issue_open_link
from .base import REASON, R, Result, StudyStep


class SeatLoad(Result):
    rater: str = Field(description="The seat's pseudonym.", validation_alias="pseudonym")
    name: str = Field(description="Your note of who holds it, or a participant's id. It is never exported.")
    tags: Annotated[list[str], BeforeValidator(lambda tags: tags or [])] = Field(
        default=[], exclude_if=not_, description="Present where the seat has any."
    )
    done: int
    total: int
    invited: bool
    calibrated: bool
    retired: bool = Field(description="Its unfinished work was handed on.")
    excluded: bool

    def sentence(self) -> str:
        if not self.total:
            return f"No case was left for {self.rater} to take over. Hand a rater's work to it, or get more ratings."
        invite_next = "" if self.invited else " Invite someone to the seat."
        return f"{self.rater} has {counted(self.total - self.done, 'item')} to rate.{invite_next}"


class Invitations(Result):
    raters: list[Invitation]
    warning: str = Field(default_factory=link_warning, description="Why others could not open these links.")


class Invite(StudyStep[Invitations]):
    shown_once = True
    names: list[Text] = Field(
        default=[], max_length=MAX_SEATS, description="Invite only these, noting who is who."
    )

    def run(self, by: Person) -> Invitations:
        return Invitations(raters=seats.invite(self.study, by=by, names=self.names))


class OpenLink(Result):
    url: str
    warning: str = Field(default_factory=link_warning)


class IssueOpenLink(StudyStep[OpenLink]):
    shown_once = True

    def run(self, by: Person) -> OpenLink:
        return OpenLink(url=issue_open_link(self.study, by=by))


class SeatStep(StudyStep[R]):
    rater: SkipJsonSchema[Text]

    def load(self) -> SeatLoad:
        return SeatLoad.model_validate(seats.seat_named(self.study, self.rater))


class Reissue(SeatStep[Invitations]):
    shown_once = True

    def run(self, by: Person) -> Invitations:
        return Invitations(raters=[seats.reissue(self.study, self.rater, by=by)])


class Revoke(SeatStep[SeatLoad]):
    key, title, event = "revoke", "Revoking a link", events.LinkRevoked

    def run(self, by: Person) -> SeatLoad:
        seats.revoke(self.study, self.rater, by=by)
        return self.load()

    def sentence(self, result: SeatLoad) -> str:
        return f"The link of {self.rater} no longer works."


class NameRater(SeatStep[SeatLoad]):
    key, title = "name rater", "Naming a rater"
    name: Text

    def run(self, by: Person) -> SeatLoad:
        seats.rename(self.study, self.rater, self.name)
        return self.load()

    def sentence(self, result: SeatLoad) -> str:
        return "The name is saved."


class TagRater(SeatStep[SeatLoad]):
    key, title, event = "tag rater", "Changing a rater's tags", events.Tagged
    tags: Tags = Field(description="All that they are to have. No case moves.")

    def run(self, by: Person) -> SeatLoad:
        retag(self.study, self.rater, self.tags, by=by)
        return self.load()

    def sentence(self, result: SeatLoad) -> str:
        return f"{self.rater} can be given the cases of {listed(result.tags, 20) or 'no tag'}."


class Deadline(Result):
    deadline: str | None


class MoveDeadline(StudyStep[Deadline]):
    key, title = "deadline", "Moving the deadline"
    deadline: Day | None = Field(description="The last day for rating, or null for none. It closes nothing.")

    def run(self, by: Person) -> Deadline:
        lifecycle.move_deadline(self.study, self.deadline)
        return Deadline(deadline=self.deadline.isoformat() if self.deadline else None)

    def sentence(self, result: Deadline) -> str:
        return f"The deadline is {day_in_words(self.deadline)}." if self.deadline else "There is no deadline."


class WaiveCalibration(SeatStep[SeatLoad]):
    key, title, event = "waive", "Waiving calibration", events.CalibrationWaived
    reason: Text = REASON

    def run(self, by: Person) -> SeatLoad:
        waive_calibration(self.study, self.rater, by=by, reason=self.reason)
        return self.load()

    def sentence(self, result: SeatLoad) -> str:
        return f"{self.rater} can start rating."


class AddRater(StudyStep[SeatLoad]):
    key, title, event = "add rater", "Adding a rater", events.RaterAdded
    stages = (PLANNING, STORING)
    name: Text = Field(default="", description="Your note of who is to hold it.")
    tags: Tags = Field(default=(), description="Needed where cases go to raters by tag.")

    def run(self, by: Person) -> SeatLoad:
        return SeatLoad.model_validate(
            amendments.add_rater(self.study, by=by, name=self.name, tags=self.tags)
        )

    def sentence(self, result: SeatLoad) -> str:
        return result.sentence()


class Reassign(SeatStep[SeatLoad]):
    key, title, event = "reassign", "Handing work on", events.Reassigned
    stages = (PLANNING,)
    to: Text = Field(default="", description="The rater who takes the work. By default, a new seat.")
    split: bool = Field(
        default=False, description="Give each tag's cases a new seat. The reply is the first."
    )
    reason: Text = REASON

    def run(self, by: Person) -> SeatLoad:
        seat = amendments.reassign(
            self.study, self.rater, by=by, to=self.to, reason=self.reason, split=self.split
        )
        return SeatLoad.model_validate(seat)

    def sentence(self, result: SeatLoad) -> str:
        if self.split:
            return f"Each tag's cases have a new seat, from {result.rater} on. Invite someone to each, or hand it on."
        return result.sentence()


class Exclude(Reassign):
    key, title, event = "exclude", "Excluding a rater", events.RaterExcluded

    def run(self, by: Person) -> SeatLoad:
        seat = amendments.exclude_rater(
            self.study, self.rater, by=by, to=self.to, reason=self.reason, split=self.split
        )
        return SeatLoad.model_validate(seat)

    def sentence(self, result: SeatLoad) -> str:
        return f"{self.rater} is excluded. {super().sentence(result)}"


class RatingsRaised(Result):
    ratings_per_output: int
    raters_added: list[str]


class RaiseRatings(StudyStep[RatingsRaised]):
    key, title, event = "raise", "Planning more ratings", events.RatingsRaised
    stages = (PLANNING, STORING)
    ratings_per_output: int = Field(ge=1, le=MAX_SEATS)

    def run(self, by: Person) -> RatingsRaised:
        added = amendments.raise_ratings(self.study, self.ratings_per_output, by=by)
        return RatingsRaised(ratings_per_output=self.ratings_per_output, raters_added=list(map(str, added)))

    def sentence(self, result: RatingsRaised) -> str:
        seats = f", with {counted(len(result.raters_added), 'new seat')}" if result.raters_added else ""
        return f"Each output now gets {result.ratings_per_output} ratings{seats}."


class Resent(Result):
    raters: list[SeatLoad] = Field(description="The seats that were given work.")


class ResendFlagged(StudyStep[Resent]):
    key, title, event = "resend", "Sending flagged items out again", events.FlagsResent
    stages = (PLANNING, STORING)
    case: Text = Field(default="", description="Its id in the cases. By default, every flagged case.")
    reason: Text = REASON

    def run(self, by: Person) -> Resent:
        given = amendments.resend_flagged(self.study, by=by, case_id=self.case, reason=self.reason)
        return Resent(raters=[SeatLoad.model_validate(seat) for seat in given])

    def sentence(self, result: Resent) -> str:
        free = [seat.rater for seat in result.raters if not seat.invited]
        invite_next = f" Invite someone to {listed(free)}." if free else ""
        return f"The flagged work went to {listed(seat.rater for seat in result.raters)}.{invite_next}"
