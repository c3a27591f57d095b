"""Making a draft from a study's files, and replacing them."""

import json

from pydantic import Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import coordinated, person
from evaluations.api.endpoints import FILE, described
from evaluations.api.jobs import performed
from evaluations.api.paging import paged
from evaluations.api.uploads import MEDIA_FILES, NAMED_FILES, Files, TakingFiles, json_or_files
from evaluations.core.protocol.settings import DesignName
from evaluations.core.reading.documents import Line, Text, dump_yaml
from evaluations.core.rubrics.kinds.preference import Steps
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.writing import as_yaml
from evaluations.gallery import FromGallery
from evaluations.models import Person, Study
from evaluations.rubrics import chosen_rubric
from evaluations.steps.base import StudyState

from ..steps.uploads import CreateFromFile, Replaced, ReplaceFiles
from ..studies.settings import StudySettings
from ..studies.study_file import Created

TAG = "Making a study"
Rows = list[dict[str, JsonValue]]


class InlineStudy(StudySettings):
    """A study file's keys, with content in place of file names."""

    slug: Line
    title: Text = ""
    cases: Rows = Field(
        [], description="Rows with case_id and prompt. Not needed if the outputs have prompts."
    )
    outputs: Rows = Field(
        [], description="Rows with case_id, system and output, or a column for each system."
    )
    runs: list[Line] = Field([], description="In place of outputs.")
    columns: dict[Text, Text] = Field({}, description="The role of a column whose name is not recognised.")
    design: DesignName = "rubric"
    rubric: Rubric | FromGallery | int | None = Field(
        None, description="A rubric, one from the gallery, or a stored one's id. Default: the shipped one."
    )
    question: Text | dict[Text, Text] = Field("", description="For a pairwise study.")
    steps: Steps = Field(3, description="Of the answer to `question`: 3, or 5 or 7 to say by how much.")


def set_aside_files(files: Files, by: Person) -> None:
    for key in ("cases", "outputs"):
        if isinstance(rows := files.body.get(key), list):
            if rows:
                files.set_aside(key, f"{key}.json", json.dumps(rows).encode())
            else:
                del files.body[key]
    rubric = files.body.pop("rubric", None)
    if isinstance(rubric, dict) and "gallery" in rubric:
        files.body["rubric"] = rubric
    elif rubric is not None:
        text = dump_yaml(rubric) if isinstance(rubric, dict) else as_yaml(chosen_rubric(by, rubric).rubric)
        files.set_aside("rubric", "rubric", text.encode())


class StudiesView(TakingFiles):
    @described(TAG, "List the studies that you coordinate, newest first", listing=StudyState)
    def get(self, request: Request) -> Response:
        studies = Study.objects.visible_to(person(request)).order_by("-pk")
        return paged(request, studies.states(*StudyState.model_fields))

    @described(
        TAG,
        "Make a draft, from JSON or from uploaded files",
        Created,
        body=json_or_files(InlineStudy, study="The study's YAML file.", more=NAMED_FILES | MEDIA_FILES),
        status=201,
        later=True,
    )
    def post(self, request: Request) -> Response:
        """All or nothing. Sending outputs is logged as an exposure."""
        by, files = person(request), Files(request)
        if not files.is_form:
            set_aside_files(files, by)
            files.attach("study", files.document("study"))
        return performed(request, CreateFromFile(files=files), 201)


class FilesView(TakingFiles):
    @described(
        TAG,
        "Replace a draft's outputs, and keep its settings",
        Replaced,
        body=json_or_files(
            None,
            outputs="A table of outputs. It may be repeated.",
            more={
                "cases": FILE,
                "baseline": {"type": "string", "description": "By default, the draft's."},
                "media_column": {
                    "type": "array",
                    "items": {"type": "string"},
                    "description": "The columns that hold paths of images or sound. By default, the draft's.",
                },
                **MEDIA_FILES,
            },
        ),
        later=True,
    )
    def post(self, request: Request, slug: str) -> Response:
        """All or nothing. It is logged as an exposure. Without `cases`, the draft's cases stay."""
        study, files = coordinated(request, slug), Files(request)
        files.upload("outputs")
        baseline, media = request.POST.get("baseline"), request.POST.getlist("media_column")
        return performed(
            request,
            ReplaceFiles(
                draft=study.pk,
                baseline=baseline,
                media=[*filter(None, media)] if media else None,
                files=files,
            ),
        )
