"""How a step is declared, and the one function that takes it."""

from typing import Annotated, ClassVar, Generic, Self, TypeVar

from django.conf import settings
from django.db.models import Sum
from pydantic import BaseModel, ConfigDict, Field, InstanceOf, ValidationError
from pydantic.json_schema import SkipJsonSchema

from .. import media
from ..core.errors import InvalidFields, Refused
from ..core.protocol.events import LogEvent
from ..core.reading.documents import Document
from ..models import Person, Study
from ..yielding import giving_way
from .attachments import Attachments

STEPS: dict[str, type["Step[Result]"]] = {}
MOST_FIELDS_TOLD = 50
REASON = Field(default="", description="Goes into the protocol log.")


class Result(BaseModel):
    """What a step returns. The API sends it as it is."""

    model_config = ConfigDict(defer_build=True, from_attributes=True)


class StudyState(Result):
    slug: str
    title: str
    state: str = Field(description="draft, calibrating, rating, closed, unblinded or abandoned.")
    simulated: bool
    rated_elsewhere: bool = Field(
        description="Its ratings were imported, so it has no commitment and no proof that the raters were blind."
    )

    @classmethod
    def of(cls, study: Study, **more: object) -> Self:
        """`more` are the fields that a subclass adds."""
        return cls.model_validate({name: getattr(study, name) for name in StudyState.model_fields} | more)


R = TypeVar("R", bound=Result, covariant=True)
T = TypeVar("T")
Subject = Annotated[T, SkipJsonSchema(), Field(exclude=True)]
"""What a step is taken on, which is no part of a request's body or of a job's arguments."""


def invalid_fields(model: type[BaseModel], error: ValidationError) -> InvalidFields:
    fields: dict[str, str] = {}
    for problem in error.errors()[:MOST_FIELDS_TOLD]:
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            unsent = SkipJsonSchema()  # type: ignore[type-arg]
            keys = (key for key, field in model.model_fields.items() if unsent not in field.metadata)
            cause = f"Unknown key. The keys are {', '.join(keys)}"
        fields.setdefault(str(next(iter(problem["loc"]), "body"))[:100], f"{cause}.")
    return InvalidFields(fields)


class Step(Document, Generic[R]):
    """Its fields are its arguments. Making one with bad arguments is refused."""

    key: ClassVar[str]
    """Queued jobs hold it, so it never changes."""
    title: ClassVar[str]
    stages: ClassVar[tuple[str, ...]] = ()
    shown_once: ClassVar[bool] = False
    """Its result holds a link. No job may store that, so it is always taken at once."""
    do_not_call_in_templates: ClassVar[bool] = True

    def __init__(self, /, **arguments: object) -> None:
        try:
            super().__init__(**arguments)
        except ValidationError as error:
            raise invalid_fields(type(self), error) from None

    def __init_subclass__(cls) -> None:
        if "key" in vars(cls):
            STEPS[cls.key] = cls

    def permits(self, person: Person) -> bool:
        return person.is_active

    def is_long(self) -> bool:
        """Whether a page should hand it to a worker, and not wait for it."""
        return False

    def run(self, by: Person) -> R:
        raise NotImplementedError

    def sentence(self, result: R) -> str:  # type: ignore[misc]
        """What the coordinator is told."""
        return ""


class StudyStep(Step[R]):
    study: Subject[InstanceOf[Study]]

    event: ClassVar[type[LogEvent] | None] = None
    """What it logs, by which a job that starts again sees that it is done."""

    def permits(self, person: Person) -> bool:
        return person.is_active and self.study.is_coordinated_by(person)

    def is_long(self) -> bool:
        return bool(self.stages) and is_large(self.study)


class Computation(StudyStep[Result]):
    """It follows from what is stored, so it needs no author, can be taken again, and holds up no other step."""

    def compute(self) -> None:
        raise NotImplementedError

    def run(self, by: Person) -> Result:
        self.compute()
        return Result()


class UploadStep(Step[R]):
    """It makes a study from files."""

    files: Subject[InstanceOf[Attachments]]

    bytes_per_rating: ClassVar[int] = 200
    """How much of its files takes about as long as a rating does in other steps."""

    def brings_media(self) -> bool:
        files = self.files.files
        return any(
            field.startswith("media") or str(file.name).lower().endswith(".zip") for field, file in files
        )

    def is_long(self) -> bool:
        return bool(self.files.size > settings.LARGE_STUDY * self.bytes_per_rating)


def is_large(study: Study) -> bool:
    """For a launched study."""
    return bool(study.seats.aggregate(planned=Sum("total", default=0))["planned"] > settings.LARGE_STUDY)


def perform(step: Step[R], *, by: Person) -> R:
    """Take the step now. `queue.perform_later` has a worker call this."""
    if not step.permits(by):
        raise Refused(f"{by} may no longer take this step.", code="forbidden")
    with media.intake(), giving_way():
        return step.run(by)
