"""A judge's file, and its stored versions."""

from collections.abc import Callable
from typing import Annotated, Literal, Self

from django.db import transaction
from pydantic import Field, field_validator, model_validator

from evaluations.core.canonical import content_hash
from evaluations.core.errors import Refused
from evaluations.core.reading.documents import Document, Line, Text, load_yaml, read_document
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.checks import checked_rubric
from evaluations.core.rubrics.kinds.preference import Steps
from evaluations.gallery import FileOrGallery, FromGallery, gallery_entry
from evaluations.models import Person, RubricVersion
from evaluations.protocol.members import coordinated_study
from evaluations.rubrics import default_version, freeze, question_rubric, store_rubric

from ..models import Judge
from ..providers.parameters import Parameters, ProviderName, is_pinned
from .prompt import render


class Recipe(Document):
    name: Line
    provider: ProviderName = "default"
    model: Line
    parameters: Parameters = Field(default_factory=Parameters)
    instructions: Annotated[Text, Field(max_length=100_000)] = ""
    reasons: bool = True
    structured: Literal["auto", "always", "never"] = "auto"
    """Whether the answer's schema is sent. `auto` leaves it out where the provider refuses it."""

    @field_validator("name")
    @classmethod
    def _can_take_a_version(cls, name: str) -> str:
        if "@" in name or not name.isprintable():
            raise ValueError("cannot hold @ or a control character. Choose another name")
        return name

    @model_validator(mode="after")
    def _leaves_the_format_to_us(self) -> Self:
        if self.parameters.response_format is not None:
            raise ValueError('the rubric decides response_format. Remove it, and see "structured"')
        return self

    def as_json(self) -> dict[str, object]:
        """What is stored and hashed. The temperature is 0 unless it is written, if only as null."""
        return {
            "name": self.name,
            "provider": self.provider,
            "model": self.model,
            "parameters": {"temperature": None, **self.parameters.over(Parameters(temperature=0)).pinned()},
            "instructions": self.instructions,
            "reasons": self.reasons,
            "structured": self.structured,
        }


class JudgeFile(Recipe):
    rubric: FileOrGallery = ""
    question: Text | dict[Text, Text] = ""
    steps: Steps = 3
    study: Text = ""


def recipe_of(judge: Judge) -> Recipe:
    return Recipe.model_validate(judge.definition)


@transaction.atomic
def add_from_file(source: Source, opener: Callable[[str], Source], *, by: Person) -> Judge:
    file = read_document(JudgeFile, source.data, source.name)
    if sum(map(bool, (file.rubric, file.question, file.study))) > 1:
        raise Refused(f'{source.name}: give only one of "rubric", "question" and "study".')
    if "steps" in file.model_fields_set and not file.question:
        raise Refused(f'{source.name}: "steps" goes with "question".')
    if isinstance(file.rubric, FromGallery):
        rubric = store_rubric(gallery_entry(file.rubric.gallery, source.name).rubric, by=by)
    elif file.rubric:
        named = opener(file.rubric)
        rubric = store_rubric(checked_rubric(load_yaml(named.data, named.name), named.name), by=by)
    elif file.question:
        rubric = store_rubric(question_rubric(file.question, file.name, source.name, file.steps), by=by)
    else:
        rubric = coordinated_study(by, file.study).rubric_version if file.study else default_version()
    return add_judge(file, rubric, by=by)


@transaction.atomic
def add_judge(recipe: Recipe, rubric: RubricVersion, *, by: Person) -> Judge:
    """The newest version of this name. It is a new one if anything differs, the prompt's wording included."""
    # Two at once would take the same number.
    Person.objects.select_for_update(no_key=True).get(pk=by.pk)
    freeze(rubric)
    prompt = render(rubric.rubric, instructions=recipe.instructions, reasons=recipe.reasons).as_json()
    digest = content_hash([recipe.as_json(), str(rubric), rubric.content_hash, prompt])
    newest = Judge.objects.filter(author=by, name=recipe.name).order_by("version").last()
    if newest and newest.content_hash == digest:
        return newest
    return Judge.objects.create(
        name=recipe.name,
        version=newest.version + 1 if newest else 1,
        author=by,
        rubric_version=rubric,
        definition=recipe.as_json(),
        prompt=prompt,
        content_hash=digest,
    )


def warnings(judge: Judge) -> list[str]:
    recipe, sentences = recipe_of(judge), []
    if not is_pinned(recipe.model):
        sentences.append(f'"{recipe.model}" has no date or revision, so it may name another model tomorrow.')
    if recipe.parameters.temperature != 0:
        sentences.append(
            "The temperature is not 0, so a replay will differ by chance. Audit with two replays."
        )
    return sentences


def judge_json(judge: Judge) -> dict[str, object]:
    rubric = judge.rubric_version
    return {
        "judge": judge.name,
        "version": judge.version,
        "rubric": {"name": rubric.name, "version": rubric.version, "hash": rubric.content_hash},
        **{key: value for key, value in judge.definition.items() if key != "name"},
        "prompt_version": judge.prompt["version"],
    }
