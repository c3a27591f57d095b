"""What the forms share."""

from collections.abc import Mapping

from django import forms

from evaluations.core.errors import Refused, refuse_if


def require_valid(form: forms.Form) -> None:
    if not form.is_bound:
        raise Refused("The form came empty. Fill it in, and send it again.")
    refuse_if(f"{form[name].label}: {' '.join(map(str, errors))}" for name, errors in form.errors.items())


def offer_choices(form: forms.Form, name: str, choices: Mapping[str, str]) -> None:
    field = form.fields[name]
    assert isinstance(field, forms.ChoiceField)
    field.choices = list(choices.items())
