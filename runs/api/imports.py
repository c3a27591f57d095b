"""Bringing ratings that were given elsewhere."""

import json

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import person
from evaluations.api.endpoints import FILE, described
from evaluations.api.jobs import performed
from evaluations.api.uploads import MEDIA_FILES, NAMED_FILES, Files, TakingFiles, json_or_files
from evaluations.core.reading.documents import Line
from evaluations.core.rubrics.rubric import Rubric
from evaluations.gallery import FromGallery

from ..steps.imports import ImportedStudy, ImportFromFile
from .creating import TAG, InlineStudy, Rows, set_aside_files

RATINGS = {"ratings": {"type": "array", "items": FILE, "description": "Each file of ratings."}}


class InlineImport(InlineStudy):
    """A study file's keys, with content in place of file names. Those about collecting ratings are not used."""

    ratings: Rows = Field(
        description="The rows of a table of ratings, or the tasks of a Label Studio export."
    )
    rubric: Rubric | FromGallery | int | None = Field(
        None,
        description="A rubric, one from the gallery, or a stored one's id. Default: what the answers show.",
    )
    lower_is_better: list[Line] = Field(
        [], description="Without a rubric: the dimensions on which less wins."
    )


class ImportView(TakingFiles):
    @described(
        TAG,
        "Make a finished study from ratings that were given elsewhere",
        ImportedStudy,
        body=json_or_files(
            InlineImport, study="The study's YAML file.", more=RATINGS | NAMED_FILES | MEDIA_FILES
        ),
        status=201,
        later=True,
    )
    def post(self, request: Request) -> Response:
        """All or nothing. It is logged as an exposure. The study has no commitment and no proof of blindness."""
        by, files = person(request), Files(request)
        if not files.is_form:
            set_aside_files(files, by)
            if isinstance(rows := files.body.get("ratings"), list):
                files.set_aside("ratings", "ratings.json", json.dumps(rows).encode())
            files.attach("study", files.document("study"))
        return performed(request, ImportFromFile(files=files), 201)
