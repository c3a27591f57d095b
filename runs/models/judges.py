"""Model judges, their sealed scores, and the audits that replay them."""

import secrets
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from evaluations.models import Person, Role, RubricVersion, Study, Unit

from .jobs import Batch, Call, Job
from .outputs import Output, Run


def new_key() -> str:
    return secrets.token_hex(8)


def with_its_log(collector: Any, field: Any, doomed: Any, using: str) -> None:
    """A cascade that takes the row's calls along, since they quote the texts that are being deleted."""
    models.CASCADE(collector, field, doomed, using)
    log, column = (Batch, "batch") if field.model is Judging else (Job, "job")
    collector.collect(log.objects.filter(pk__in=list(doomed.values_list(column, flat=True))))


class JudgeQuerySet(models.QuerySet["Judge"]):
    def visible_to(self, person: Person) -> Self:
        """Their own, and to read but not to use, those that judged their studies and runs."""
        used = Judging.objects.of_work_seen_by(person).values("judge")
        visible = self.filter(Q(author=person) | Q(pk__in=used))
        return visible.select_related("rubric_version", "author").order_by("name", "-version")

    def usable_by(self, person: Person) -> Self:
        return self.visible_to(person).filter(author=person)


class JudgingQuerySet(models.QuerySet["Judging"]):
    def of_work_seen_by(self, person: Person) -> Self:
        """Of the studies and runs that they have now. A request takes `visible_judgings`, which heeds the blind."""
        coordinated = person.memberships.filter(role=Role.COORDINATOR, active=True).values("study")
        visible = self.filter(Q(study__in=coordinated) | Q(run__in=Run.objects.visible_to(person)))
        return visible.select_related("judge__rubric_version", "study", "run", "batch").order_by("-pk")


class ScoreQuerySet(models.QuerySet["JudgeScore"]):
    def sent_by(self, person: Person) -> Self:
        """Of the texts that they sent to the API."""
        return self.filter(author=person, judging=None)


class AuditQuerySet(models.QuerySet["Audit"]):
    def visible_to(self, person: Person) -> Self:
        return self.filter(author=person).select_related("batch").order_by("-pk")


class Judge(models.Model):
    """One immutable version of a judge."""

    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField()
    author = models.ForeignKey(Person, models.PROTECT, related_name="+")
    rubric_version = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+")
    definition = models.JSONField()
    """A `Recipe`."""
    prompt = models.JSONField()
    """A `Prompt`, rendered when the version was added. Later releases replay it as it stands."""
    content_hash = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = JudgeQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["author", "name", "version"], name="judge_once")]

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


class Judging(models.Model):
    """One judge's pass over a study or a run."""

    key = models.CharField(max_length=24, unique=True, default=new_key)
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="judgings")
    study = models.ForeignKey(Study, with_its_log, null=True, related_name="+")
    run = models.ForeignKey(Run, with_its_log, null=True, related_name="+")
    author = models.ForeignKey(Person, models.PROTECT, related_name="+")
    public = models.BooleanField(default=False)
    batch = models.OneToOneField(Batch, models.CASCADE, related_name="judging")
    basis = models.CharField(max_length=64, default="")
    """Where it judges a draft, to help its raters: a hash of all that it is asked."""
    reading = models.CharField(max_length=64, default="")
    """Of a draft: `reading_of` it at the start. Empty once its files are replaced."""
    author_saw_labels = models.BooleanField(default=False)
    """Of that draft's runs. They may be deleted since."""
    committed = models.BooleanField(default=False)
    """Whether the study was launched with its scores."""
    created_at = models.DateTimeField(auto_now_add=True)

    objects = JudgingQuerySet.as_manager()

    def __str__(self) -> str:
        return self.key

    @property
    def of_earlier_files(self) -> bool:
        """Of a draft that has other texts now. Its unblinding exposes nobody to those that were read."""
        return bool(self.basis) and not (self.reading or self.committed)

    @property
    def takes_more(self) -> bool:
        """A launch commits to a draft's scores as they stand."""
        return not (self.basis and self.study and self.study.commitment)

    @property
    def target(self) -> Study | Run:
        target = self.study or self.run
        assert target
        return target


class JudgeScore(models.Model):
    """Never changed. It is no `Rating`, so no figure of the people's can count it."""

    key = models.CharField(max_length=24, unique=True, default=new_key)
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="scores")
    author = models.ForeignKey(Person, models.PROTECT, related_name="+")
    judging = models.ForeignKey(Judging, models.CASCADE, null=True, related_name="scores")
    """Empty for a text that was sent to the API."""
    unit = models.ForeignKey(Unit, models.CASCADE, null=True, related_name="+")
    swapped = models.BooleanField(default=False)
    """Whether it saw the unit's outputs from the last to the first."""
    place = models.PositiveSmallIntegerField(null=True)
    """Where it judged one output of a set alone, that output's place in the unit."""
    output = models.ForeignKey(Output, models.CASCADE, null=True, related_name="+")
    about = models.JSONField(null=True)
    """A draft has no units. So this has the `case_id`, and the system and trial of each of the task's `outputs`."""
    task = models.JSONField()
    """A `Task`: the texts as they were judged."""
    answers = models.JSONField()
    reasons = models.JSONField(default=dict)
    metrics = models.JSONField(default=dict)
    composite = models.FloatField(null=True)
    """Empty for a preference."""
    seal = models.JSONField()
    public = models.BooleanField(default=False)
    call = models.ForeignKey(Call, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    objects = ScoreQuerySet.as_manager()

    def __str__(self) -> str:
        return self.key


class ImportedScores(models.Model):
    """What a judge that ran elsewhere made of a study's outputs. They have no seal."""

    key = models.CharField(max_length=24, unique=True, default=new_key)
    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    rows = models.JSONField()
    """`Score`s or `Preference`s, under the study's own ids."""
    author = models.ForeignKey(Person, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="imported_judge_once")]

    def __str__(self) -> str:
        return self.name


class Audit(models.Model):
    key = models.CharField(max_length=24, unique=True, default=new_key)
    author = models.ForeignKey(Person, models.PROTECT, related_name="+")
    batch = models.OneToOneField(Batch, models.PROTECT, related_name="audit")
    scheduled_for = models.CharField(max_length=8, blank=True)
    """The quarter, as in 2026-q4, where the schedule started it."""
    sample = models.JSONField()
    """How it was drawn, and the ids of the scores."""
    report = models.JSONField(null=True)
    """Written once, when the last replay has ended."""
    file = models.TextField(blank=True)
    """Where the report was appended."""
    created_at = models.DateTimeField(default=timezone.now)

    objects = AuditQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["author", "scheduled_for"], condition=~Q(scheduled_for=""), name="quarter_once"
            )
        ]

    def __str__(self) -> str:
        return self.key


class Replay(models.Model):
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="replays")
    score = models.ForeignKey(JudgeScore, with_its_log, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="+")
    """Empty where nothing could be asked."""
    row = models.JSONField()
    """A `Row` of the report."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "score"], name="replay_once")]

    def __str__(self) -> str:
        return f"replay {self.pk}"


class AuditNote(models.Model):
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="notes")
    author = models.ForeignKey(Person, models.PROTECT, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text
