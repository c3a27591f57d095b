"""The form for a draft's settings. `StudySettings` checks the values, as it does for a study file."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.conf import settings as django_settings
from django.http import QueryDict

from evaluations.core.errors import refuse_if
from evaluations.core.protocol.settings import designs_for
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.example import Example
from evaluations.core.rubrics.outcome import Outcome
from evaluations.models import RubricVersion
from evaluations.pages.merging import Merge, clash
from evaluations.rubrics import default_rubric
from evaluations.steps.attachments import Attachments, as_source

from ..studies.item_media import with_media
from ..studies.settings import StudySettings
from ..studies.study_file import read_items
from .forms import offer_choices, require_valid
from .levelling_form import initial_levelling, levelling_in
from .settings_fields import USUAL_RATED, SettingsFields, question_in, settings_from, text_field
from .shown_columns import HEADING, TICK, Offer, answered, as_chosen
from .team_form import initial_team, team_in

PLAIN = (
    *("title", "instructions", "baseline", "primary", "raters", "ratings_per_output"),
    *("agreement_gate", "missing_outputs", "accept_incomplete", "seed", "overlap", "sample", "series"),
)
DESIGNS = {
    "rubric": "One at a time",
    "pairwise": "A pair",
    "side_by_side": "All, side by side",
}
SHIPPED_ITEMS = {"calibration": "calibration.yaml", "attention_checks": "attention-checks.yaml"}


def _margin_hint(primary: Outcome) -> str:
    if primary.comparative:
        unit = "as a share of the votes: 0.05 means that it must win at least 45%"
    elif primary.in_percent:
        unit = "as a share: 0.05 is 5 percentage points"
    else:
        unit = f"in points of “{primary.name}”"
    return f"How much worse than the baseline will do, {unit}. Left empty, it is {primary.usual_margin:g}."


class SettingsForm(SettingsFields):
    def __init__(
        self,
        data: QueryDict,
        files: Any,
        *,
        settings: StudySettings,
        rubric: RubricVersion,
        rubrics: Sequence[RubricVersion],
        systems: Sequence[str],
        columns: Sequence[str],
        judges: Sequence[str] = (),
        routable: Sequence[str] = (),
    ) -> None:
        super().__init__(data or None, files or None, initial=_initial(settings, rubric), label_suffix="")
        self.settings, self.systems = settings, systems
        offer_choices(self, "rubric", {str(version.pk): str(version) for version in rubrics})
        offer_choices(self, "design", {name: DESIGNS[name] for name in designs_for(rubric.rubric)})
        offer_choices(
            self, "primary", {key: outcome.name for key, outcome in rubric.rubric.primaries.items()}
        )
        offer_choices(
            self, "baseline", {"": "None: compare all with all"} | {system: system for system in systems}
        )
        named = [*judges, *([settings.judge_assist.judge] if settings.judge_assist else [])]
        offer_choices(self, "judge", {"": "None: people rate every case"} | {name: name for name in named})
        routes = [*routable, *filter(None, [settings.route_by])]
        offer_choices(
            self, "route_by", {"": "Nothing: any rater may get any case"} | {name: name for name in routes}
        )
        self.outcome = rubric.rubric.outcomes[self.initial["primary"]]
        self.fields["margin"].help_text = _margin_hint(self.outcome)
        shipped = (
            {"shipped": "The model-written examples"}
            if rubric.rubric.asked == default_rubric().asked and settings.design != "side_by_side"
            else {}
        )
        for name, held in self._held_items.items():
            kept = {"kept": f"The {len(held)} that the study has"} if held else {}
            offer_choices(self, name, {"none": "None, or those of the file"} | kept | shipped)
        for number, system in enumerate(systems):
            self.fields[f"describe_{number}"] = text_field(f"Describe “{system}” as")
            self.initial[f"describe_{number}"] = (
                settings.guesses.descriptions.get(system) if settings.guesses else ""
            )
        self.columns = as_chosen(settings.show or (), columns)
        for column, heading, ticked, _ in self.columns:
            self.fields[TICK + column] = forms.BooleanField(label=f"Show {column}", required=False)
            self.fields[HEADING + column] = text_field(f"Heading of {column}")
            self.initial.update({TICK + column: ticked, HEADING + column: heading})
        self.merge = Merge(data, {name: self.initial.get(name) for name in self.fields})
        self.data = self.merge.data

    @property
    def _held_items(self) -> dict[str, tuple[Example, ...]]:
        calibration = self.settings.calibration
        return {
            "calibration": calibration.items if calibration else (),
            "attention_checks": self.settings.attention_checks,
        }

    @property
    def asks_for_fewer(self) -> bool:
        settings = self.settings
        return bool(
            settings.ratings_per_output == 1 or settings.overlap or settings.sample or settings.judge_assist
        )

    @property
    def descriptions(self) -> list[forms.BoundField]:
        return [self[f"describe_{number}"] for number in range(len(self.systems))]

    @property
    def offers(self) -> list[Offer]:
        given = {
            offer.column: offer
            for offer in answered({name: str(sent) for name, sent in self.merge.data.items()})
        }
        return [given.get(offer.column, offer) for offer in self.columns]

    def _items(self, name: str) -> tuple[Example, ...]:
        if file := self.cleaned_data[f"{name}_file"]:
            folder = Attachments(self.files.lists()).beside(file.name)
            return with_media(read_items(as_source(file)), self.settings.media, folder, file.name)
        if self.cleaned_data[name] == "shipped":
            return read_items(Source.from_path(django_settings.EXAMPLES_DIR / "demo" / SHIPPED_ITEMS[name]))
        return self._held_items[name] if self.cleaned_data[name] == "kept" else ()

    def _clash(self, name: str) -> str:
        theirs, field = self.merge.stored[name], self.fields[name]
        return clash(field.label, dict(getattr(field, "choices", ())).get(theirs, theirs))

    def chosen(self) -> StudySettings:
        refuse_if(map(self._clash, self.merge.clashing))
        require_valid(self)

        def given(*names: str) -> dict[str, Any]:
            return {name: value for name in names if (value := self.cleaned_data[name]) not in (None, "")}

        data = self.cleaned_data
        values = given(*PLAIN) | {
            "simulated": self.settings.simulated,
            **team_in(data),
            **question_in(data, self.outcome),
            "media": self.settings.media,
            "attention_checks": self._items("attention_checks"),
        }
        shown = {offer.column: offer.heading for offer in self.offers if offer.ticked}
        # Saving other settings is no decision to hide a column.
        values["show"] = shown or (None if self.settings.show is None else ())
        values["pairs"] = (data["pair_budget"] or 1) if data["pairs"] == "budget" else data["pairs"] or "all"
        # The other designs follow from the rubric, and so follow a change of it.
        values["design"] = "side_by_side" if data["design"] == "side_by_side" else None
        values["cleaning"] = {
            "remove": list(filter(None, data["remove"].splitlines())),
            "flatten": data["flatten"],
            "keep": [name for name in ("system_prompts", "reasoning") if data[f"keep_{name}"]],
            "final_answer_only": data["final_answer_only"],
            **levelling_in(data),
        }
        if items := self._items("calibration"):
            values["calibration"] = {"items": items, **given("pass_mark")}
        if data["adjudication"] not in ("", "none"):
            values["adjudication"] = {"results": data["adjudication"], **given("distance")}
        if data["judge"]:
            values["judge_assist"] = {"judge": data["judge"], "cases": data["judge_cases"] or USUAL_RATED}
        if data["guess_sample"]:
            described = {
                system: text for n, system in enumerate(self.systems) if (text := data[f"describe_{n}"])
            }
            values["guesses"] = {"sample": data["guess_sample"], "descriptions": described}
        if given("consent", "completion_code", "redirect"):
            values["crowd"] = given("consent", "completion_code", "redirect", "idle_minutes")
        return settings_from(values)


def _initial(settings: StudySettings, rubric: RubricVersion) -> dict[str, Any]:
    blind, budget = settings.blind_settings(rubric.rubric), isinstance(settings.pairs, int)
    outcome = rubric.rubric.outcomes[blind.primary]
    return {
        **settings.model_dump(include=set(PLAIN)),
        "rubric": str(rubric.pk),
        "design": settings.design_with(rubric.rubric),
        "primary": blind.primary,
        "raters": None if settings.team else blind.raters,
        "ask": "no_worse" if settings.margin else "better",
        "margin": settings.margin,
        "judge": settings.judge_assist.judge if settings.judge_assist else "",
        "judge_cases": settings.judge_assist and settings.judge_assist.cases,
        "stopping": bool(settings.stopping),
        "pairs": "budget" if budget else settings.pairs,
        "pair_budget": settings.pairs if budget else None,
        "remove": "\n".join(settings.cleaning.remove),
        "flatten": settings.cleaning.flatten,
        **{f"keep_{name}": True for name in settings.cleaning.keep},
        "final_answer_only": settings.cleaning.final_answer_only,
        **initial_levelling(settings.cleaning),
        **initial_team(settings),
        "calibration": "kept" if settings.calibration else "none",
        "pass_mark": settings.calibration.pass_mark if settings.calibration else 0.8,
        "attention_checks": "kept" if settings.attention_checks else "none",
        "adjudication": settings.adjudication.results if settings.adjudication else "none",
        "distance": settings.adjudication.distance
        if settings.adjudication
        else max(1, (outcome.high - outcome.low) // 4),
        "guess_sample": settings.guesses.sample if settings.guesses else 0,
        **(settings.crowd.model_dump() if settings.crowd else {"idle_minutes": 60}),
    }
