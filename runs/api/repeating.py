"""The next study of a series."""

import json

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import coordinated
from evaluations.api.endpoints import FILE, checked, described
from evaluations.api.jobs import performed
from evaluations.api.uploads import MEDIA_FILES, Files, TakingFiles, json_or_files
from evaluations.core.errors import InvalidFields
from evaluations.core.reading.source import Source

from ..steps.repeating import Repeated, RepeatOptions, RepeatStudy
from .creating import TAG, Rows


class InlineRepeat(RepeatOptions):
    outputs: Rows = Field([], description="Rows with case_id, system and output.")


def _form_fields() -> dict[str, object]:
    fields = RepeatOptions.model_json_schema()["properties"]
    fields["columns"] = {
        "type": "string",
        "description": "As JSON: the role of each column that is not recognised.",
    }
    return {
        "outputs": FILE | {"description": "A table of outputs. It may be repeated."},
        **fields,
        **MEDIA_FILES,
    }


def _options(request: Request, files: Files) -> RepeatOptions:
    if not files.is_form:
        if rows := checked(InlineRepeat, files.body).outputs:
            files.attach("outputs", Source("outputs.json", json.dumps(rows).encode()))
        return checked(RepeatOptions, {key: value for key, value in files.body.items() if key != "outputs"})
    try:
        columns = json.loads(request.POST.get("columns") or "{}")
    except (ValueError, RecursionError):
        raise InvalidFields({"columns": 'Write it as JSON, as in {"reply": "output"}.'}) from None
    return checked(
        RepeatOptions, {**request.POST.dict(), "runs": request.POST.getlist("runs"), "columns": columns}
    )


class RepeatView(TakingFiles):
    @described(
        TAG,
        "Repeat a study with new outputs, from files or runs",
        Repeated,
        body=json_or_files(InlineRepeat, more=_form_fields()),
        status=201,
        later=True,
    )
    def post(self, request: Request, slug: str) -> Response:
        """All or nothing. The draft has the same cases, rubric, settings and baseline. It is logged as an exposure."""
        study, files = coordinated(request, slug), Files(request)
        return performed(
            request, RepeatStudy(source=study.pk, options=_options(request, files), files=files), 201
        )
