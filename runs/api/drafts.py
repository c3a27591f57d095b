"""A draft's settings, its review and its launch."""

from dataclasses import asdict

from drf_spectacular.utils import OpenApiParameter
from pydantic import ConfigDict, Field, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.access import coordinated, person
from evaluations.api.endpoints import HTML, Endpoint, Reply, asks_for, checked, described
from evaluations.api.jobs import performed
from evaluations.api.uploads import BODY
from evaluations.core.errors import Blocker, Conflict, InvalidFields, Refused
from evaluations.core.reading.documents import Document, Line, Text, validated
from evaluations.models import State, Study
from evaluations.rating.screens import Work
from evaluations.rubrics import chosen_rubric, newer_version_note

from ..exposure import expose
from ..steps.launching import Launch, Launched
from ..studies.assistance import basis_of, judge_blockers, judge_warnings
from ..studies.drafts import change_draft, changing_settings, fitted, settings_of
from ..studies.pilots import pilot_named
from ..studies.power import Power, power
from ..studies.preview import preview
from ..studies.review import Draft
from ..studies.settings import StudySettings
from ..studies.tells import BlindTell
from ..studies.withholding import check_cleaning, draft_for, study_tells
from .creating import TAG


def _unlaunched(request: Request, slug: str) -> Study:
    study = coordinated(request, slug)
    if not study.is_draft:
        raise Conflict(f'Study "{study.slug}" is {study.state}. This is shown only before launch.')
    return study


class DraftReview(Reply):
    cases: int
    outputs: int
    systems: list[str]
    runs: list[str]
    hidden_columns: list[str] = Field(description="Those that raters would not see.")
    blockers: list[Blocker]
    warnings: list[str]


class DraftView(Endpoint):
    @described(TAG, "Read what a draft would launch with, and what stands in the way", DraftReview)
    def get(self, request: Request, slug: str) -> Response:
        draft = draft_for(_unlaunched(request, slug), person(request))
        newer = newer_version_note(draft.study.rubric_version, person(request))
        blockers, warnings = draft.blockers(), draft.warnings()
        if not blockers:
            basis = basis_of(draft)
            blockers, warnings = (
                judge_blockers(draft.study, basis),
                warnings + judge_warnings(draft.study, basis),
            )
        return Response(
            {
                **draft.counts(),
                "systems": draft.systems,
                "runs": [run.key for run in draft.runs],
                "hidden_columns": draft.hidden_columns,
                "blockers": list(map(asdict, blockers)),
                "warnings": warnings + ([newer] if newer else []),
            }
        )


class SettingsChange(StudySettings):
    """Only the keys to change. Null puts a key back to its default."""

    title: Line = ""
    rubric: int | None = Field(
        None, description="A stored rubric's id. Settings that do not fit it are reset."
    )


class SettingsReply(Reply):
    """With the other keys of a study file. From launch to unblinding, those that name a system are left out."""

    model_config = ConfigDict(extra="allow")
    title: str
    rubric: int
    ratings_per_output: int


def _settings_json(study: Study) -> dict[str, object]:
    named = study.state in (State.DRAFT, State.UNBLINDED)
    values = (
        settings_of(study).model_dump(mode="json") if named else study.blind_settings.model_dump(mode="json")
    )
    return values | {
        "title": study.title,
        "series": study.series,
        "rubric": study.rubric_version_id,
        "ratings_per_output": study.ratings_per_output,
        "deadline": study.deadline.isoformat() if study.deadline else None,
    }


class SettingsView(Endpoint):
    @described(TAG, "Read the settings", SettingsReply)
    def get(self, request: Request, slug: str) -> Response:
        return Response(_settings_json(coordinated(request, slug)))

    @described(TAG, "Change a draft's settings", SettingsReply, body=SettingsChange)
    def patch(self, request: Request, slug: str) -> Response:
        study = coordinated(request, slug)
        if not isinstance(request.data, dict):
            raise Refused("The body is not a JSON object. Send keys and values.")
        given = dict(request.data)
        with changing_settings(study):
            kept, number = settings_of(study), given.pop("rubric", None)
            rubric = study.rubric_version if number is None else chosen_rubric(person(request), number)
            merged = fitted(kept, rubric).model_dump(mode="json") | given
            values = {k: v for k, v in merged.items() if v is not None or k not in StudySettings.model_fields}
            settings = validated(StudySettings, values, BODY)
            if settings.media != kept.media:
                raise InvalidFields(
                    {"media": "It says how the files were read. Replace the files to change it."}
                )
            change_draft(study, settings, rubric)
            check_cleaning(study, person(request))
        return Response(_settings_json(study))


class PlanQuestion(Document):
    difference: float | None = None
    sd: float | None = None
    like: Text = ""


class PlanView(Endpoint):
    @described(
        TAG,
        "Read what a draft can find, what it asks of each rater, and what would be cheapest",
        Power,
        query=[
            OpenApiParameter("difference", float, description="The difference that you need to find."),
            OpenApiParameter("sd", float, description="The spread of case differences that you expect."),
            OpenApiParameter(
                "like", str, description="An unblinded pilot or study, for the advice to go by."
            ),
        ],
    )
    def get(self, request: Request, slug: str) -> Response:
        draft, asked = (
            draft_for(_unlaunched(request, slug), person(request)),
            checked(PlanQuestion, request.query_params.dict()),
        )
        pilot = pilot_named(draft.study, asked.like, person(request)) if asked.like else None
        return Response(power(draft, difference=asked.difference, sd=asked.sd, pilot=pilot).model_dump())


class PreviewView(Endpoint):
    @described(
        TAG,
        "Read one of a draft's cases as a rater would get it",
        Work,
        query=[OpenApiParameter("case", str, description="Its id. By default, the first case."), *HTML],
    )
    def get(self, request: Request, slug: str) -> Response:
        """Nothing is stored. Which of the case's outputs it has, and in what order, is left to chance."""
        study, case_id = coordinated(request, slug), request.query_params.get("case", "")
        return Response(
            preview(study, person(request), case_id, html=asks_for(request, "html")).work.as_json()
        )


class Tells(Reply):
    tells: list[BlindTell]


class TellsView(Endpoint):
    @described(TAG, "Read what in the outputs would give a system away", Tells)
    def get(self, request: Request, slug: str) -> Response:
        return Response({"tells": study_tells(coordinated(request, slug), person(request))})


class LabelledTells(Reply):
    tells: list[dict[str, JsonValue]]


class LabelledView(Endpoint):
    @described(TAG, "Read a draft's tells with their systems and examples", LabelledTells)
    def post(self, request: Request, slug: str) -> Response:
        """It is logged as an exposure."""
        draft = Draft(_unlaunched(request, slug))
        expose(person(request), draft.runs, "looked at labelled examples")
        return Response({"tells": draft.tells})


class LaunchView(Endpoint):
    @described(TAG, "Freeze the plan, and commit to it", Launched, later=True)
    def post(self, request: Request, slug: str) -> Response:
        return performed(request, Launch(study=coordinated(request, slug)))
