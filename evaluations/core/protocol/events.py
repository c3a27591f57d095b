"""The events of a protocol log. Each is a typed record with its own sentence, and names no person or system.

An event's hash covers its data as stored. A field that is added needs a default, for the logs that lack it.
"""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from ..wording import counted, listed

EVENTS: dict[str, type["LogEvent"]] = {}


class LogEvent(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: ClassVar[str]
    words: ClassVar[str]
    """A template, which is given the event as `e`."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            EVENTS[cls.kind] = cls

    def sentence(self) -> str:
        return self.words.format(e=self)

    def as_json(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json")


class WithReason(LogEvent):
    reason: str

    def sentence(self) -> str:
        return super().sentence() + (self.reason and f" Reason: {self.reason}")


class Created(LogEvent):
    kind, words = "created", "Created the study."


class Copied(LogEvent):
    kind, words = "copied", "Made another study of these outputs: {e.slug}."
    slug: str


class Replicates(LogEvent):
    kind, words = "replicates", "Set it up to replicate the study with the commitment {e.commitment}."
    model_config = ConfigDict(extra="allow")
    commitment: str


class Launched(LogEvent):
    kind = "launched"
    words = "Launched: {e.cases:,} cases, {e.raters:,} raters, {e.ratings_per_output} ratings each."
    commitment: str
    cases: int
    units: int
    raters: int
    ratings_per_output: int
    tells: dict[str, int]
    """For each kind of tell, the most outputs that one of them touches."""
    exposed: list[str]
    already_unblinded: bool
    overlap: int = 0
    """How many cases get one more rating."""

    def as_json(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def sentence(self) -> str:
        tells = listed(f"{kind} ({outputs})".replace("_", " ") for kind, outputs in self.tells.items())
        accepted = f" One more for {counted(self.overlap, 'case')}, for agreement." if self.overlap else ""
        accepted += f" Tells accepted: {tells}." if self.tells else ""
        return f"{super().sentence()} Commitment {self.commitment}.{accepted}"


class Imported(LogEvent):
    kind = "imported"
    ratings: int
    raters: int
    cases: int
    files: list[str]
    """The SHA-256 of each file of ratings."""

    def sentence(self) -> str:
        size = f"{counted(self.ratings, 'rating')} by {counted(self.raters, 'rater')} of {counted(self.cases, 'case')}"
        return f"Imported {size}. They were given elsewhere, with no commitment and no proof of blindness."


class Invited(LogEvent):
    kind = "invited"
    raters: list[str]

    def sentence(self) -> str:
        return f"Invited {listed(self.raters)}."


class LinksKept(LogEvent):
    kind = "links_kept"
    raters: list[str]

    def sentence(self) -> str:
        return f"Gave {listed(self.raters)} to raters of the study that this repeats, who keep their links."


class LinkReissued(LogEvent):
    kind, words = "link_reissued", "Gave {e.rater} a new link."
    rater: str


class LinkRevoked(LogEvent):
    kind, words = "link_revoked", "Revoked the link of {e.rater}."
    rater: str


class OpenLinkIssued(LogEvent):
    kind, words = "open_link_issued", "Issued an open link for a crowd."


class Consented(LogEvent):
    kind, words = "consented", "Consented and took a seat."


class SeatTaken(LogEvent):
    kind, words = "seat_taken", "Took the seat {e.rater}."
    rater: str


class MemberAdded(LogEvent):
    kind, words = "member_added", "Added {e.member} as {e.role}."
    member: str
    role: str


class MemberRemoved(LogEvent):
    kind, words = "member_removed", "Removed {e.member}."
    member: str


class Exposed(LogEvent):
    kind, words = "exposed", "Was exposed to labelled outputs: they {e.how}."
    how: str


class ExposedInCopy(LogEvent):
    kind = "exposed_in_copy"
    words = "Someone who is only in a copy of this study was exposed to labelled outputs: they {e.how}."
    how: str


class ExposedOutside(LogEvent):
    kind = "exposed_outside"
    words = "Someone outside this study was exposed to some of its texts under labels: they {e.how}."
    how: str


class ExposureOverridden(WithReason):
    kind, words = "exposure_overridden", "Let {e.who} take part although they had seen labelled outputs."
    who: str


class Calibrated(LogEvent):
    kind, words = "calibrated", "Passed calibration on try {e.attempt}, with a score of {e.score}."
    attempt: int
    score: str


class CalibrationWaived(WithReason):
    kind, words = "calibration_waived", "Let {e.rater} rate without passing calibration."
    rater: str


class Tagged(LogEvent):
    kind = "tagged"
    rater: str
    tags: list[str]

    def sentence(self) -> str:
        tags = listed((f"“{tag}”" for tag in self.tags), 20)
        return f"Let {self.rater} have the cases of {tags or 'no tag'}."


class Move(BaseModel):
    """Cases that were appended to the queue of the seat `to`, after the place `after`."""

    model_config = LogEvent.model_config
    to: str
    after: int
    copied: bool
    cases: dict[str, str]
    """Each case's key, with the seat that it came from."""


class Moving(LogEvent):
    moves: list[Move]

    @property
    def moved(self) -> str:
        return counted(sum(len(move.cases) for move in self.moves), "case")


class RaterAdded(Moving):
    kind, words = "rater_added", "Added {e.rater}, who took over {e.moved}."
    rater: str


class Reassigned(Moving, WithReason):
    kind, words = "reassigned", "Handed {e.moved} from {e.rater} to {e.to}."
    rater: str
    to: str


class RaterExcluded(Reassigned):
    kind, words = "rater_excluded", "Excluded {e.rater}, and gave {e.moved} to {e.to} to rate afresh."


class RatingsRaised(Moving):
    kind, words = "ratings_raised", "Raised the ratings of each output to {e.ratings_per_output}."
    ratings_per_output: int


class FlagsResent(Moving, WithReason):
    kind, words = "flags_resent", "Sent {e.moved} with a flagged item out again, to other raters."


class CaseWithdrawn(WithReason):
    kind, words = "case_withdrawn", "Withdrew the case {e.case}."
    case: str


class LookTaken(LogEvent):
    kind = "look"
    look: int
    cases: int
    decision: Literal["continue", "stop"]
    seal: str
    """Of the ratings that it was taken on, under the study's secret."""

    def sentence(self) -> str:
        return f"Took look {self.look}, at {counted(self.cases, 'case')}: {'stop' if self.decision == 'stop' else 'go on'}."


class RestDropped(LogEvent):
    kind = "rest_dropped"
    ratings: int

    def sentence(self) -> str:
        return f"Took {counted(self.ratings, 'rating')} beyond the stop out of the plan."


class LookedElsewhere(LogEvent):
    kind = "looked_elsewhere"
    words = "Another study that holds some of these texts took a look that can hint at which system is which."


class GuessesBound(LogEvent):
    kind, words = "guesses_bound", "Recorded the guesses, which went on after the stop."
    guesses_digest: str


class Closed(LogEvent):
    kind, words = "closed", "Closed with {e.ratings:,} of {e.ratings_planned:,} ratings."
    ratings: int
    ratings_planned: int
    ratings_digest: str
    guesses_digest: str
    salted: bool = False
    """With the salt that unblinding gives: the ratings' digest, and the guesses' if the study asks for any."""

    def as_json(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude_defaults=True)


class AgreementRecorded(LogEvent):
    kind = "agreement"
    primary: str
    threshold: float
    passed: bool
    alpha: dict[str, str | None]
    """As text: PostgreSQL rewrites a JSON number such as -0.0, which would break the hash."""

    @property
    def primary_alpha(self) -> float | None:
        text = self.alpha[self.primary]
        return None if text is None else float(text)

    def sentence(self) -> str:
        alpha = "undefined" if self.primary_alpha is None else f"{self.primary_alpha:.3f}"
        verdict = "passes" if self.passed else "does not pass"
        return f"Recorded agreement: alpha on {self.primary} is {alpha}, which {verdict} the gate of {self.threshold}."


class Reopened(WithReason):
    kind, words = "reopened", "Reopened for more ratings."


class Abandoned(WithReason):
    kind, words = "abandoned", "Abandoned the study."


class Unblinded(LogEvent):
    kind = "unblinded"
    override: str
    overridden: dict[str, str]
    """The message of each blocker that gave way, by its kind."""
    adjudications_digest: str
    salt: str = ""
    """Of the last close's digests."""
    tells: dict[str, int] = {}
    """In place of the launch's, where those left out one that would have named a system."""

    def as_json(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def sentence(self) -> str:
        reason = [f"Reason: {self.override}"] if self.override else []
        return " ".join(["Unblinded.", *self.overridden.values(), *reason])


class UnblindedElsewhere(LogEvent):
    kind, words = "unblinded_elsewhere", "Another study that holds some of these texts was unblinded."


class BaselineKnown(LogEvent):
    kind = "baseline_known"
    words = "The baseline's texts were known: another study of the series, which holds them, {e.state}."
    unblinded: bool

    @property
    def state(self) -> str:
        return "was unblinded" if self.unblinded else "had been launched"


class Shared(LogEvent):
    kind, words = "shared", "Made a link to the results, for people with no account."


class ShareRevoked(LogEvent):
    kind, words = "share_revoked", "Revoked the link to the results."


class SharedElsewhere(LogEvent):
    kind = "shared_elsewhere"
    words = "Another study has a link that shows some of these texts under their systems' names. A rater may be sent it."


class OriginalRevealed(LogEvent):
    kind, words = "original_revealed", "Entered the original study's findings, for comparison."
    model_config = ConfigDict(extra="allow")


class FactsDeclared(LogEvent):
    kind, words = "facts_declared", "Declared how imported outputs were made."
    facts: list[str]
    seal: str


AMENDMENTS = (RaterAdded, Reassigned, RaterExcluded, RatingsRaised, FlagsResent, CaseWithdrawn)


def narrate(kind: str, data: Mapping[str, JsonValue]) -> str:
    """An entry that was tampered with is still listed, by its kind."""
    try:
        return EVENTS[kind].model_validate(data).sentence()
    except (KeyError, ValidationError):
        return kind.replace("_", " ").capitalize() + "."
