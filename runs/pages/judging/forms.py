"""The forms of the judges' pages. They gather values; the checks are those of the commands."""

from typing import Any

from django import forms
from pydantic import ValidationError

from evaluations.core.errors import Refused
from evaluations.core.reading.documents import cause_of, dump_yaml, load_yaml, validated
from evaluations.models import Person
from evaluations.rubrics import visible_rubrics

from ...judging.audits.sampling import Terms
from ...judging.definition import Recipe
from ...models import Judge
from ...providers.parameters import Parameters
from ..forms import require_valid
from ..spending import SpendingForm


class JudgeForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="A name that you have used makes a new version.")
    rubric = forms.ModelChoiceField(None, empty_label=None, help_text="Using a version freezes it.")  # type: ignore[var-annotated]
    provider = forms.CharField(initial="default", help_text="Providers are set up in the environment.")
    model = forms.CharField(help_text="Prefer a dated name, such as gpt-4o-2024-08-06.")
    parameters = forms.CharField(
        required=False,
        initial="temperature: 0\nseed: 42",
        widget=forms.Textarea({"rows": 3, "class": "code"}),
        help_text="As in a judge's file. For a model that takes no temperature, write temperature: null.",
    )
    instructions = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional. The rubric, its guide and a study's instructions are sent anyway.",
    )
    structured = forms.ChoiceField(
        label="Structured output",
        choices=[("auto", "Where the provider has it"), ("always", "Always"), ("never", "Never")],
    )
    reasons = forms.BooleanField(label="Ask for reasons", required=False, initial=True)

    def __init__(self, data: Any, person: Person, initial: dict[str, object]) -> None:
        super().__init__(data, initial=initial)
        self.fields["rubric"].queryset = visible_rubrics(person)  # type: ignore[attr-defined]

    @staticmethod
    def initial_from(judge: Judge) -> dict[str, object]:
        parameters = dump_yaml(judge.definition["parameters"])
        return {**judge.definition, "parameters": parameters, "rubric": judge.rubric_version_id}

    def recipe(self) -> Recipe:
        require_valid(self)
        given = {key: value for key, value in self.cleaned_data.items() if key != "rubric"}
        written = load_yaml(given["parameters"], "Parameters") or {}
        given["parameters"] = validated(Parameters, written, "Parameters")
        if given["parameters"].response_format is not None:
            raise Refused(
                "Parameters: the rubric decides response_format. Remove it, and see “Structured output”."
            )
        given["instructions"] = given["instructions"].replace("\r\n", "\n")
        try:
            return Recipe.model_validate(given)
        except ValidationError as error:
            raise Refused(
                *(f"{self[str(p['loc'][0])].label}: {cause_of(p)}." for p in error.errors())
            ) from None


class StartForm(SpendingForm):
    judge = forms.CharField()
    target = forms.CharField(label="What to judge")
    public = forms.BooleanField(
        label="Mark the scores as public", required=False, help_text="Audits draw public scores."
    )

    def kind_and_key(self) -> tuple[str, str]:
        require_valid(self)
        kind, _, key = self.cleaned_data["target"].partition(":")
        if kind not in ("study", "run"):
            raise Refused("Choose a study or a run to judge.")
        return kind, key


class AuditForm(SpendingForm):
    sample = forms.IntegerField(label="Scores", initial=25)
    days = forms.IntegerField(label="Days back", initial=30)
    seed = forms.IntegerField(required=False, help_text="Drawn if empty.")
    include_private = forms.BooleanField(label="Include private scores", required=False)
    twice = forms.BooleanField(
        label="Replay twice", required=False, help_text="Tells drift from the model's own noise."
    )

    def terms(self) -> Terms:
        require_valid(self)
        return Terms.given(**{name: self.cleaned_data[name] for name in Terms.__dataclass_fields__})
