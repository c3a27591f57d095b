"""The fields of a draft's settings for named raters, their tags and the deadline."""

from collections.abc import Mapping

from django import forms
from pydantic import ValidationError

from evaluations.core.errors import Refused
from evaluations.core.reading.documents import cause_of

from ..studies.settings import StudySettings
from ..studies.team import NamedRater


class TeamFields(forms.Form):
    team = forms.CharField(
        label="Raters by name",
        help_text="One on each line. Any tags follow a colon, as in “Bo: de, fr”. "
        "With names here, the number of raters follows from them. Names are never exported.",
        required=False,
        widget=forms.Textarea({"rows": 4}),
    )
    route_by = forms.ChoiceField(
        label="Send cases to raters by",
        help_text="A case then goes only to raters who have its value in this column as a tag.",
        required=False,
    )
    deadline = forms.CharField(
        label="Deadline",
        help_text="You see whether the raters' pace will meet it. It closes nothing, and can be moved later.",
        required=False,
        widget=forms.DateInput({"type": "date"}),
    )


def initial_team(settings: StudySettings) -> dict[str, str]:
    return {
        "team": "\n".join(rater.line for rater in settings.team),
        "route_by": settings.route_by or "",
        "deadline": str(settings.deadline or ""),
    }


def team_in(data: Mapping[str, str]) -> dict[str, object]:
    """The settings that the fields come to."""
    team = [_rater(line, number) for number, line in enumerate(data["team"].splitlines(), 1) if line.strip()]
    given = {"raters": team, "route_by": data["route_by"], "deadline": data["deadline"]}
    return {name: value for name, value in given.items() if value}


def _rater(line: str, number: int) -> NamedRater:
    try:
        return NamedRater.model_validate(NamedRater.in_line(line))
    except ValidationError as invalid:
        cause = cause_of(invalid.errors()[0])
    except ValueError as unreadable:
        cause = str(unreadable)
    raise Refused(f"Raters by name, line {number}: {cause}.")
