"""A study, its people and its protocol log."""

from typing import TYPE_CHECKING, TypeVar, cast

from django.db import models
from django.urls import reverse
from pydantic import JsonValue

from ..core.content.needs import AUDIO, IMAGE
from ..core.content.parts import MEDIA_TEXTS
from ..core.protocol import format_v1
from ..core.protocol.events import CaseWithdrawn, LogEvent, narrate
from ..core.protocol.settings import BlindSettings, DesignName, designs_for
from ..core.rubrics.outcome import Outcome
from ..core.rubrics.rubric import Rubric
from .materials import RubricVersion, Suite
from .media import MediaFile
from .people import Person

if TYPE_CHECKING:
    from .plans import StudyCase

E = TypeVar("E", bound=LogEvent)


class State(models.TextChoices):
    DRAFT = "draft"
    CALIBRATING = "calibrating"
    RATING = "rating"
    CLOSED = "closed"
    UNBLINDED = "unblinded"
    ABANDONED = "abandoned"


OPEN = (State.CALIBRATING, State.RATING)
BLIND = (*OPEN, State.CLOSED)


RATED_ELSEWHERE = (
    "These ratings were given elsewhere and imported. There is no commitment to a plan, and no proof that the "
    "raters were blind."
)


class Role(models.TextChoices):
    COORDINATOR = "coordinator"
    ADJUDICATOR = "adjudicator"
    VIEWER = "viewer"


READERS = (Role.COORDINATOR, Role.VIEWER)
"""Those who see the results and the cases, once there are any."""
STAFF = (Role.COORDINATOR, Role.ADJUDICATOR)


class StudyQuerySet(models.QuerySet["Study"]):
    def visible_to(self, person: Person, *roles: str) -> "StudyQuerySet":
        """The only way that a request or a command finds a study. With no role named, as a coordinator."""
        memberships = person.memberships.filter(active=True, role__in=roles or [Role.COORDINATOR])
        return self.filter(pk__in=memberships.values("study")).select_related("rubric_version")

    def states(self, *names: str) -> "models.QuerySet[Study, dict[str, object]]":
        """As `values`, which may name `rated_elsewhere` too."""
        imported = models.Q(state=State.UNBLINDED, commitment="")
        rows = self.annotate(rated_elsewhere=imported).values(*names)  # type: ignore[no-redef]
        return cast("models.QuerySet[Study, dict[str, object]]", rows)


class Study(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    state = models.CharField(max_length=12, choices=State, default=State.DRAFT)
    seq = models.BigIntegerField(default=0)
    """Raised by every change, which is how a change takes the study's lock."""
    suite = models.ForeignKey(Suite, models.PROTECT, related_name="+")
    rubric_version = models.ForeignKey(RubricVersion, models.PROTECT, related_name="studies")
    settings = models.JSONField()
    """`BlindSettings`, as they stood at launch."""
    ratings_per_output = models.PositiveIntegerField()
    """Starts as in the settings; an amendment may raise it."""
    simulated = models.BooleanField(default=False)
    commitment = models.CharField(max_length=64, blank=True)
    content_needs = models.CharField(max_length=100, default="formulas code")
    """What its pages must load, as launch found it. Until then, and for an older study, all that a text can need."""
    series = models.CharField(max_length=60, default="", blank=True)
    """The studies of one series share a baseline. It is no part of the plan, so a finished study can start one."""
    open_link_hash = models.CharField(max_length=64, blank=True, db_index=True)
    deadline = models.DateField(null=True)
    """The last day for rating. It closes nothing, and is no part of the plan, so it can be moved."""
    created_at = models.DateTimeField(auto_now_add=True)
    sources = models.ManyToManyField("self", symmetrical=False, related_name="copies")
    """The studies, not then unblinded, that its outputs were taken from, at first or second hand."""
    media = models.ManyToManyField(MediaFile, related_name="+")
    """The files that its raters get."""

    objects = StudyQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.slug

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    @property
    def rubric(self) -> Rubric:
        return self.rubric_version.rubric

    @property
    def blind_settings(self) -> BlindSettings:
        return BlindSettings.model_validate(self.settings)

    @property
    def own_cases(self) -> "models.QuerySet[StudyCase]":
        """Without the attention checks."""
        return self.cases.filter(case__isnull=False)

    @property
    def withdrawn_ids(self) -> list[str]:
        return list(self.cases.filter(withdrawn=True).values_list("case__case_id", flat=True))

    @property
    def needs(self) -> list[str]:
        return self.content_needs.split()

    @property
    def has_media(self) -> bool:
        return IMAGE in self.content_needs or AUDIO in self.content_needs

    @property
    def rates_words(self) -> bool:
        """Whether any output is more than an image or a clip, and so has a length in words."""
        if self.rated_elsewhere and not self.cases.filter(items__text__gt="").exists():
            return False
        if {IMAGE, AUDIO}.isdisjoint(self.needs):
            return True
        texts = self.own_cases.values_list("items__text", flat=True)
        return any(text not in MEDIA_TEXTS for text in texts.distinct()[: len(MEDIA_TEXTS) + 1])

    @property
    def primary(self) -> Outcome:
        return self.rubric.outcomes[self.settings["primary"]]

    @property
    def design(self) -> DesignName:
        return "side_by_side" if self.side_by_side else designs_for(self.rubric)[0]

    @property
    def side_by_side(self) -> bool:
        return bool(self.settings.get("design") == "side_by_side")

    @property
    def in_pairs(self) -> bool:
        return self.design == "pairwise"

    @property
    def overlap(self) -> int:
        """At most so many cases have one more rating than the rest. Raising the ratings levels them."""
        raised = self.ratings_per_output > self.settings["ratings_per_output"]
        return 0 if raised else int(self.settings.get("overlap", 0))

    @property
    def forgoes_agreement(self) -> bool:
        return self.blind_settings.forgoes_agreement(self.ratings_per_output)

    @property
    def route_by(self) -> str:
        return str(self.settings.get("route_by", ""))

    @property
    def has_looks(self) -> bool:
        return bool(self.settings.get("stopping"))

    @property
    def stopped_at(self) -> int:
        """The number of the look that said stop, or 0. Reopening does not undo that."""
        stop = self.looks.filter(stop=True).first() if self.has_looks else None
        return stop.number if stop else 0

    @property
    def is_draft(self) -> bool:
        return self.state == State.DRAFT

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_blind(self) -> bool:
        """Launched, and on its way to being unblinded."""
        return self.state in BLIND

    @property
    def is_unblinded(self) -> bool:
        return self.state == State.UNBLINDED

    @property
    def rated_elsewhere(self) -> bool:
        """Only an import ends with no launch."""
        return self.is_unblinded and not self.commitment

    @property
    def knows_places(self) -> bool:
        """A file of votes has their sides. In which places another tool showed a set is not known."""
        return not (self.rated_elsewhere and self.side_by_side)

    @property
    def has_units(self) -> bool:
        """Whether it was launched or imported."""
        return bool(self.commitment) or self.is_unblinded

    def is_coordinated_by(self, person: Person) -> bool:
        return Study.objects.visible_to(person).filter(pk=self.pk).exists()

    def every(self, event: type[E]) -> list[E]:
        """The log's events of one kind, oldest first."""
        return [event.model_validate(entry.data) for entry in self.events.filter(kind=event.kind)]

    def last(self, event: type[E]) -> E | None:
        return next(reversed(self.every(event)), None)


class Look(models.Model):
    """A look that was taken: its one bit, and what it takes to find the ratings as they then stood."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="looks", db_index=False)
    number = models.PositiveSmallIntegerField()
    stop = models.BooleanField()
    last_rating = models.BigIntegerField()
    """Each later rating of the study has a higher id."""
    left_out = models.JSONField(default=list)
    """The unit and rater of each rating that did not count then."""

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="look_once")]

    def __str__(self) -> str:
        return f"look {self.number}"


class Member(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    person = models.ForeignKey(Person, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    pseudonym = models.CharField(max_length=12)
    active = models.BooleanField(default=True)
    """A removed member keeps their row, so that their pseudonym is never given to another."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "person", "role"], name="role_once")]

    def __str__(self) -> str:
        return self.pseudonym


class Event(models.Model):
    """One step of the protocol. It holds pseudonyms only, so that it can be shown while blind."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="events")
    number = models.PositiveIntegerField()
    at = models.CharField(max_length=32)
    """ISO 8601 text, exactly as it was hashed."""
    kind = models.CharField(max_length=32)
    actor = models.CharField(max_length=12)
    data = models.JSONField()
    previous = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="event_number_once")]

    def __str__(self) -> str:
        return f"{self.number} {self.kind}"

    @property
    def sentence(self) -> str:
        if self.kind != CaseWithdrawn.kind:
            return narrate(self.kind, self.data)
        # The entry holds the opaque id, which means nothing to a reader.
        case = self.study.cases.filter(key=self.data.get("case")).values("case__case_id").first()
        return narrate(self.kind, self.data | ({"case": case["case__case_id"]} if case else {}))

    def as_json(self) -> dict[str, JsonValue]:
        return {name: getattr(self, name) for name in (*format_v1.EVENT, "hash")}
