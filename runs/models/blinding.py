"""Everything about a study that would unblind it."""

from django.db import models

from evaluations.core.canonical import Keyed
from evaluations.models import Item, Person, Study

from .outputs import Output, Run

CLEANED = models.Q(cleaned_hash__gt="")


class Setup(models.Model):
    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    runs = models.ManyToManyField(Run, related_name="setups")
    choices = models.JSONField()
    """`StudySettings`: the study's options, with those that name systems."""
    withdrawn = models.JSONField(default=list)
    """For a clone: the ids of the cases that its source had withdrawn. They stay out of its plan."""
    raters_of = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="+")
    """For a repeat: the study whose raters get its seats at the launch, under the links that they have."""
    tells = models.JSONField(null=True)
    """As last found, with a hash of the texts that they were found in. From the launch on, those committed to."""
    survey = models.JSONField(null=True)
    """What a large draft's page shows, as a worker last found it."""

    def __str__(self) -> str:
        return str(self.study)


class Secret(models.Model):
    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64)
    plan = models.TextField()
    """The canonical JSON that the study's commitment is the keyed hash of."""

    def __str__(self) -> str:
        return str(self.study)

    @classmethod
    def of(cls, study: Study) -> Keyed:
        """Without reading the plan, which may be large."""
        return Keyed(bytes.fromhex(cls.objects.values_list("key", flat=True).get(study=study)))


class Key(models.Model):
    """The map from what raters see to where it came from."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="+")
    output = models.ForeignKey(Output, models.PROTECT, related_name="keys")
    system = models.TextField()
    """As the study calls it. Two runs of one system are told apart here."""
    cleaned_hash = models.CharField(max_length=64, default="")
    """Of the text that raters see, where cleaning changed it."""
    bare_size = models.PositiveIntegerField(null=True)
    """That text's length, where the item has more, such as a system prompt or reasoning."""

    class Meta:
        indexes = [models.Index(fields=["cleaned_hash"], condition=CLEANED, name="cleaned_texts")]

    def __str__(self) -> str:
        return str(self.item)


class ShownCell(models.Model):
    """A cell that a study shows with some of a case's outputs and not with all. Its label says whose they are."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    text_hash = models.CharField(max_length=64)
    prompt_hash = models.CharField(max_length=64, blank=True)
    """For a short text, which counts only under the same prompt."""

    class Meta:
        indexes = [models.Index(fields=["text_hash"], name="shown_cell_texts")]

    def __str__(self) -> str:
        return self.text_hash


class Exposure(models.Model):
    """Someone has seen a run's outputs under their systems' names."""

    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, related_name="exposures")
    how = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "run", "how"], name="exposure_once")]

    def __str__(self) -> str:
        return f"{self.person} {self.how}"


class LoggedExposure(models.Model):
    """A study's log has an exposure of this person, though perhaps with no name. Only that lifts its blind for them."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    how = models.TextField()
    """The first that was logged."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "person"], name="logged_exposure_once")]

    def __str__(self) -> str:
        return f"{self.person} {self.how}"


class SeenText(models.Model):
    """What is left of an exposure to a run that was deleted: a later run may give the same texts."""

    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    text_hash = models.CharField(max_length=64)
    prompt_hash = models.CharField(max_length=64, blank=True)
    """For a short text, which counts only under the same prompt."""

    def __str__(self) -> str:
        return self.text_hash
