"""A document and the files that it names, as uploads or as JSON. No name is ever a path on the server."""

import json
from collections.abc import Mapping
from typing import IO, Any

from django.http import QueryDict
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request

from ..core import limits
from ..core.errors import Refused
from ..core.reading.documents import dump_yaml
from ..core.reading.jsontext import check_document
from ..core.reading.source import Source
from ..steps.attachments import Attachments
from .endpoints import FILE, Endpoint

BODY = "The request"


class _LargeJSON(BaseParser):
    """Held to the limits of a JSON file, not to the far lower one of other requests."""

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        data = stream.read(limits.MAX_DOCUMENT_BYTES + 1)
        check_document(BODY, data)
        try:
            return json.loads(data)
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None


class TakingFiles(Endpoint):
    """Its methods check who is calling before they touch the body, which is only then read."""

    parser_classes = (_LargeJSON, MultiPartParser)
    takes_files = True


def json_or_files(inline: Any, *, more: Any = None, **files: str) -> dict[str, Any]:
    """For the schema: a JSON body, or a form with these files and `more` fields, as a schema or a model."""
    fields = {name: FILE | {"description": description} for name, description in files.items()}
    others = more.model_json_schema() if isinstance(more, type) else {"properties": more or {}}  # type: ignore[attr-defined]
    required = [*files, *others.get("required", ())]
    form = {"type": "object", "properties": fields | others["properties"], "required": required}
    return ({"application/json": inline} if inline else {}) | {"multipart/form-data": form}


NAMED_FILES = {"files": {"type": "array", "items": FILE, "description": "Each file that it names."}}
MEDIA_FILES = {
    "media": {
        "type": "array",
        "items": FILE,
        "description": "The images and clips that the tables name, or zips of them. "
        "Where names repeat, send each in a field such as media:images/a/1.png.",
    }
}


class Files(Attachments):
    def __init__(self, request: Request) -> None:
        self.is_form = isinstance(request.data, QueryDict)
        self.body: Any = None if self.is_form else request.data
        if not self.is_form and not isinstance(self.body, dict):
            raise Refused("The body is not a JSON object. Send keys and values, or a form with files.")
        super().__init__(request.FILES.lists())

    def document(self, field: str) -> Source:
        """The YAML file in this field, or else the JSON body, which then passes the same checks."""
        return self.field(field) if self.is_form else Source(BODY, dump_yaml(self.body).encode())

    def set_aside(self, key: str, name: str, data: bytes) -> None:
        """Make a file of a part of the JSON body, and leave its name in its place."""
        self.attach(name, Source(name, data))
        self.body[key] = name
