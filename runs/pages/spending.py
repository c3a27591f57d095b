"""The fields for prices and budgets, which every form that calls a model has."""

from django import forms

from ..jobs.batches import Spending
from .forms import require_valid


class SpendingForm(forms.Form):
    input_price = forms.FloatField(label="Price of a million input tokens", required=False, min_value=0)
    output_price = forms.FloatField(label="Price of a million output tokens", required=False, min_value=0)
    token_budget = forms.IntegerField(label="Budget in tokens", required=False, min_value=0)
    cost_budget = forms.FloatField(label="Budget in money", required=False, min_value=0)

    def spending(self) -> Spending:
        require_valid(self)
        return Spending(**{name: self.cleaned_data[name] for name in SpendingForm.base_fields})

    def money_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in SpendingForm.base_fields]
