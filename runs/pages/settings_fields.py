"""The fields of a draft's settings, and refusals that name a setting by its field's label."""

from collections.abc import Mapping

from django import forms
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from evaluations.core.errors import Refused
from evaluations.core.protocol.settings import FEWEST_RATED
from evaluations.core.reading.documents import cause_of
from evaluations.core.rubrics.outcome import Outcome

from ..studies.settings import StudySettings
from .levelling_form import LevellingFields
from .team_form import TeamFields

ASKS = {"better": "Which is better?", "no_worse": "Is the new one no worse?"}
USUAL_RATED = 60
GROUPS = {
    "media": "Images or sound",
    "guesses": "Guessing",
    "judge_assist": "Cases that people rate",
    "show": "Columns that raters see",
}
"""The settings that have no field of their own name."""


def text_field(label: str, hint: str = "", rows: int = 0) -> forms.CharField:
    widget = forms.Textarea({"rows": rows}) if rows else None
    return forms.CharField(label=label, help_text=hint, required=False, widget=widget)


def _number(label: str, hint: str = "", least: int = 1) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=hint, min_value=least, required=False)


def _share(label: str, hint: str) -> forms.FloatField:
    return forms.FloatField(label=label, help_text=hint, min_value=0, max_value=1, required=False)


def _choice(label: str, hint: str = "", **choices: str) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, help_text=hint, choices=list(choices.items()), required=False)


class SettingsFields(LevellingFields, TeamFields):
    title = forms.CharField(label="Title", max_length=200, help_text="Raters see it.")
    instructions = text_field("Instructions for raters", "Markdown. Do not name the systems.", rows=5)
    rubric = _choice("Rubric")
    design = _choice("Outputs on a screen")
    primary = _choice("Primary outcome", "The one figure that decides. The gate looks at it.")
    baseline = _choice("Baseline", "Each other system is compared with it.")
    series = text_field(
        "Series", "Optional, such as support-bot. Studies with this name share a baseline and a chart."
    )
    ratings_per_output = _number("Ratings for each output", "With one, see “Fewer ratings” below.")
    overlap = _number(
        "How many get one more rating",
        "With one rating each, 30 show whether raters agree. 0 declares that you will do without knowing.",
        least=0,
    )
    sample = _number("Use a random sample of the cases", "How many. Left empty, all are used.")
    raters = _number("Raters", "More raters share the same work.")
    agreement_gate = _share("Agreement gate", "Below this alpha, unblinding takes a written reason.")
    missing_outputs = _choice(
        "Missing or empty outputs",
        refuse="Do not launch",
        drop="Leave those cases out",
        keep="Rate what there is",
    )
    accept_incomplete = forms.BooleanField(
        label="Rate incomplete outputs as they are",
        help_text="Otherwise an output that was cut off, broken off or refused counts as missing.",
        required=False,
    )
    seed = _number("Seed", "Repeats who rates which cases, but not the blind.", least=0)
    ask = _choice(
        "What the result should say", "To ask whether a system is no worse, choose a baseline above.", **ASKS
    )
    margin = forms.FloatField(label="Margin", required=False)
    stopping = forms.BooleanField(
        label="Stop as soon as the answer is clear",
        help_text="The study looks at the ratings up to five times, still blind, and closes itself once more of them "
        "would add little. It pays from about 60 cases.",
        required=False,
    )
    judge = _choice("A judge's help", "It scores every case before the launch. You see the cost first.")
    judge_cases = _number(
        "Cases that people rate",
        f"With a judge: at least {FEWEST_RATED}, drawn at random. Left empty, {USUAL_RATED}.",
    )
    pairs = _choice(
        "Pairs",
        all="Every pair",
        baseline="Each system against the baseline",
        budget="A number for each case",
    )
    pair_budget = _number("Pairs for each case")

    remove = text_field(
        "Remove from every output", "Regular expressions, one on each line, such as ^Stage \\d.*$", rows=3
    )
    flatten = forms.BooleanField(label="Flatten headings, lists and emphasis", required=False)
    keep_system_prompts = forms.BooleanField(
        label="Show system prompts that differ between the systems", required=False
    )
    keep_reasoning = forms.BooleanField(label="Show the models' reasoning", required=False)
    final_answer_only = forms.BooleanField(
        label="Show only the final answer of a conversation", required=False
    )

    calibration = _choice("Calibration items")
    calibration_file = forms.FileField(label="Calibration file (YAML)", required=False)
    pass_mark = _share("Pass mark", "The share of questions that must match the reference.")
    attention_checks = _choice("Attention checks")
    attention_checks_file = forms.FileField(label="Attention checks file (YAML)", required=False)

    adjudication = _choice(
        "Adjudication",
        none="None",
        means="Yes; results use the means of the ratings",
        adjudicated="Yes; results use the adjudicated values",
    )
    distance = forms.FloatField(
        label="Distance",
        help_text="Ratings further apart than this on the primary outcome are queued. "
        "For a ranking, it counts the pairs that raters put opposite ways round. "
        "For a case's own criteria it is a share, such as 0.3.",
        min_value=0,
        required=False,
    )

    guess_sample = _number("Outputs that each rater guesses at", "0 for no guessing.", least=0)

    consent = text_field(
        "Consent text", "Markdown. With it, the study can have one open link for a crowd.", rows=4
    )
    completion_code = text_field("Completion code")
    redirect = text_field("Redirect when done", "An address that starts with https://")
    idle_minutes = _number("Minutes until an idle seat is freed")


def question_in(fields: Mapping[str, object], primary: Outcome) -> dict[str, object]:
    """The settings that a page's question and its tick for stopping early come to."""
    margin = None if fields.get("margin") == "" else fields.get("margin")
    if fields.get("ask") == "better":
        margin = None
    elif fields.get("ask") == "no_worse" and margin is None:
        margin = primary.usual_margin
    return {"margin": margin, "stopping": "early" if fields.get("stopping") else None}


def settings_from(values: Mapping[str, object]) -> StudySettings:
    """A refusal names each field by its label."""
    try:
        return StudySettings.model_validate(values)
    except ValidationError as invalid:
        raise Refused(*dict.fromkeys(map(_labelled, invalid.errors()))) from None


def _labelled(error: ErrorDetails) -> str:
    fields = SettingsFields.base_fields
    if group := GROUPS.get(str(error["loc"][0])):
        return f"{group}: {cause_of(error)}."
    field = next(fields[key] for key in reversed(error["loc"]) if key in fields)
    if error["type"] in ("missing", "string_too_short"):
        return f"{field.label}: fill it in."
    if error["type"] == "string_pattern_mismatch":
        return f"{field.label}: this does not fit. {field.help_text}"
    return f"{field.label}: {cause_of(error)}."
