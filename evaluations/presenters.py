"""What pages, the API and commands say alike."""

from collections.abc import Iterable
from operator import not_

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from pydantic import Field, JsonValue

from .accounts import public_url
from .analysis.agreement import progress, study_agreement
from .analysis.attention import KINDS, matters_for
from .analysis.case_choice import Cases
from .analysis.case_tables import chosen_cases
from .analysis.exports import export_blocks, in_blocks
from .analysis.pace import Pace, Schedule
from .analysis.rating_tables import Table
from .core.errors import InvalidFields, Refused
from .core.tables.writing import csv_lines
from .models import Person, Study
from .protocol.lifecycle import receipt
from .steps.base import Result, StudyState

CSV = "text/csv; charset=utf-8"


class SeatProgress(Result):
    rater: str = Field(validation_alias="pseudonym")
    done: int
    total: int
    invited: bool


class Status(StudyState):
    commitment: str | None
    receipt: str | None
    ratings: int
    ratings_planned: int
    flags: int
    raters: list[SeatProgress]
    agreement: dict[str, JsonValue]
    deadline: str | None = Field(None, exclude_if=not_, description="Present where the study has one.")


class RaterPace(Result):
    last_seen: str | None = Field(description="When they last saved or skipped something, to the minute.")
    expected_finish: str | None = Field(
        description="The day that their pace so far gives, once there is one."
    )
    late: bool = Field(description="Whether that day, or today, is after the deadline.")
    reminder: str = Field(description="A message to send them, while they have a link and work left.")

    @classmethod
    def of(cls, pace: Pace) -> "RaterPace":
        return cls(
            last_seen=pace.last_seen.isoformat() if pace.last_seen else None,
            expected_finish=pace.finish.isoformat() if pace.finish else None,
            late=pace.late,
            reminder=pace.reminder,
        )


class StudyPace(Result):
    deadline: str | None
    expected_finish: str | None = Field(description="Once every rater who has work left has a pace.")
    late: bool
    sentence: str

    @classmethod
    def of(cls, schedule: Schedule) -> "StudyPace":
        deadline, finish = schedule.study.deadline, schedule.expected_finish
        return cls(
            deadline=deadline.isoformat() if deadline else None,
            expected_finish=finish.isoformat() if finish else None,
            late=schedule.late,
            sentence=schedule.sentence,
        )


class Attention(Result):
    slug: str
    title: str
    kind: str = Field(description=f"One of {', '.join(KINDS)}.")
    message: str
    url: str = Field(description="Of the page that deals with it.")


def attention(person: Person) -> list[Attention]:
    return [
        Attention(
            slug=matter.study.slug,
            title=matter.study.title,
            kind=matter.kind,
            message=matter.message,
            url=public_url(matter.route, matter.study.slug),
        )
        for matter in matters_for(person)
    ]


def study_status(study: Study) -> Status:
    counts = progress(study)
    return Status.of(
        study,
        commitment=study.commitment or None,
        receipt=receipt(study) or None,
        ratings=counts.ratings,
        ratings_planned=counts.planned,
        flags=counts.flags,
        raters=[SeatProgress.model_validate(seat) for seat in study.seats.all()],
        agreement={"dimensions": {key: figure.as_json() for key, figure in study_agreement(study).items()}},
        deadline=study.deadline.isoformat() if study.deadline else None,
    )


def download(content: Iterable[bytes], name: str, media_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return StreamingHttpResponse(content, media_type, headers=headers)


def text_download(text: str, name: str, media_type: str, *, attach: bool = True) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(attach, name) or ""}
    return HttpResponse(text, f"{media_type}; charset=utf-8", headers=headers)


def csv_download(study: Study, name: str) -> StreamingHttpResponse:
    file_name = f"{study.slug}-{'' if study.is_unblinded else 'blind-'}{name}"
    return download(export_blocks(study, name), file_name, CSV)


def table_download(table: Table, name: str) -> StreamingHttpResponse:
    return download(in_blocks(csv_lines(*table)), name, CSV)


def cases_download(cases: Cases) -> StreamingHttpResponse:
    return table_download(chosen_cases(cases), f"{cases.study.slug}-chosen-cases.csv")


def refusal_json(refusal: Refused) -> dict[str, JsonValue]:
    """In the API's terms, in which a field is a key of the body."""
    problems = [_sendable(problem) for problem in refusal.worded(' as "{}"'.format)]
    body: dict[str, JsonValue] = {"detail": " ".join(problems), "code": refusal.code}
    if isinstance(refusal, InvalidFields):
        return body | {"fields": {_sendable(key): _sendable(text) for key, text in refusal.fields.items()}}
    return body | {"problems": [*problems], "field": refusal.field or None}


def _sendable(text: str) -> str:
    """A message may quote half of a surrogate pair, which UTF-8 cannot carry."""
    return str(text).encode(errors="replace").decode()
