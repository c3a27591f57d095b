"""What is rated, and by whom. Rows are stored in the order of their opaque keys."""

from collections.abc import Iterable

from django.db import models

from ..core.content.panes import Panes
from ..core.content.parts import Content
from ..core.content.stored import loaded, loaded_panes
from ..core.protocol.units import ALONE, MOST_ITEMS
from .materials import Case
from .people import Person
from .studies import Study

TURNS_A_LOOK = 100_000_000
"""Keeps a queue in the order of the looks with no further column, which every study would pay for."""


class StudyCase(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="cases")
    key = models.CharField(max_length=24)
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    """Empty for an attention check."""
    prompt = models.TextField()
    messages = models.JSONField(default=list)
    parts = models.JSONField(null=True)
    """Of a prompt that is more than text or turns of text."""
    panes = models.JSONField(null=True)
    tag = models.TextField(null=True)  # noqa: DJ001
    """Where cases go to raters by a column: its value."""
    withdrawn = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="study_case_once")]

    def __str__(self) -> str:
        return self.key

    @property
    def content(self) -> Content:
        return loaded(self.prompt, self.parts, self.messages)

    def panes_with(self, items: Iterable["Item"]) -> Panes:
        return Panes(loaded_panes(self.panes), [loaded_panes(item.panes) for item in items])


class Item(models.Model):
    """An output as raters see it. It refers to no output and no system."""

    case = models.ForeignKey(StudyCase, models.CASCADE, related_name="items")
    key = models.CharField(max_length=24)
    text = models.TextField()
    parts = models.JSONField(null=True)
    """Of an output that is more than text."""
    panes = models.JSONField(null=True)
    """The shown columns that differ between its case's outputs."""

    def __str__(self) -> str:
        return self.key

    @property
    def content(self) -> Content:
        return loaded(self.text, self.parts)


class Unit(models.Model):
    """What is on a rater's screen at once: one item or more, each in a place."""

    case = models.ForeignKey(StudyCase, models.CASCADE, related_name="units")
    key = models.CharField(max_length=24, db_index=True)
    reference = models.JSONField(null=True)
    """The right answers, for an attention check."""

    def __str__(self) -> str:
        return self.key

    @property
    def items(self) -> list[Item]:
        """For many units, prefetch `places__item`."""
        return [place.item for place in self.places.all()]


class Place(models.Model):
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="places", db_index=False)
    number = models.PositiveSmallIntegerField()
    """Counts from 0."""
    item = models.ForeignKey(Item, models.CASCADE, related_name="places")

    class Meta:
        ordering = ["unit_id", "number"]
        constraints = [models.UniqueConstraint(fields=["unit", "number"], name="place_once")]

    def __str__(self) -> str:
        return f"place {self.number}"


class Seat(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="seats")
    pseudonym = models.CharField(max_length=12)
    name = models.CharField(max_length=200, blank=True)
    """The coordinator's note of who holds it, or a crowd participant's id. Never exported."""
    tags = models.JSONField(null=True)
    """A list, where the seat was made for a named rater or for some tags' cases. Any other is for whoever comes."""
    token_hash = models.CharField(max_length=64, null=True, blank=True)  # noqa: DJ001  Nulls do not clash.
    """A rater who keeps their link has the same in each repeat of the study."""
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    """Set where someone with an account took the seat."""
    from_crowd = models.BooleanField(default=False)
    invited = models.BooleanField(default=False)
    retired = models.BooleanField(default=False)
    """Its unfinished work was handed on."""
    excluded = models.BooleanField(default=False)
    calibrated = models.BooleanField(default=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    """Kept beside the assignments so that progress costs the same in a study of any size."""
    active_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "pseudonym"], name="seat_once"),
            models.UniqueConstraint(fields=["token_hash", "study"], name="one_seat_for_a_link"),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def is_authenticated(self) -> bool:
        """In the API a seat stands where a user would."""
        return True

    @property
    def finished(self) -> bool:
        return self.done >= self.total

    def last_turn(self) -> int:
        """The end of its queue, whatever the look."""
        return int(self.assignments.aggregate(last=models.Max(models.F("turn") % TURNS_A_LOOK))["last"] or 0)


class Exclusion(models.TextChoices):
    """Why a rating is kept but left out of the figures."""

    REPLACED = "replaced"
    WITHDRAWN = "withdrawn"
    RATER = "rater"


class Assignment(models.Model):
    key = models.CharField(max_length=32)
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="assignments", db_index=False)
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="assignments")
    order = models.CharField(max_length=MOST_ITEMS, default=ALONE)
    """The numbers of the unit's places, as this rater sees them from left to right."""
    position = models.PositiveIntegerField()
    """Its place in the plan."""
    turn = models.PositiveIntegerField()
    """Its place in the queue, which skipping changes, plus `TURNS_A_LOOK` times the number of its look, if any."""
    revision = models.PositiveIntegerField(default=0)
    """Of the rating that stands; 0 until there is one."""
    flagged = models.BooleanField(default=False)
    excluded = models.CharField(max_length=12, choices=Exclusion, blank=True)

    class Meta:
        constraints = [
            # With `unique` on the field, PostgreSQL would get a second index, for LIKE.
            models.UniqueConstraint(fields=["key"], name="assignment_once"),
            models.UniqueConstraint(fields=["seat", "unit"], name="nobody_rates_a_unit_twice"),
        ]
        indexes = [
            models.Index(fields=["seat", "revision", "turn"], name="next_assignment"),
            models.Index(fields=["seat"], condition=models.Q(flagged=True), name="flagged_assignment"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def look(self) -> int:
        """The first that takes its case in, or 0 in a study with none."""
        return self.turn // TURNS_A_LOOK


class Reveal(models.Model):
    """Where an item came from. There are none until the study is unblinded."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="reveal")
    system = models.TextField()
    trial = models.PositiveIntegerField()
    words = models.PositiveIntegerField()
    measures = models.JSONField(default=dict)
    is_baseline = models.BooleanField(default=False)
    description = models.TextField(blank=True)
    """How the system was described to raters who guessed."""
    deterministic = models.BooleanField(default=False)
    paths = models.JSONField(null=True)
    """Of the images and sound that were shown with it, as the tables gave them: by column."""

    def __str__(self) -> str:
        return self.system
