"""What is known of how each system's outputs were made, and on whose word."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet

from evaluations.core.canonical import Keyed
from evaluations.models import Study

from ...models import Output, Run, Secret
from ...same_texts import runs_of
from ...studies.drafts import settings_of
from ...studies.execution import declared_facts, recipes
from ...studies.material import system_names
from ...studies.measures import measuring
from ...systems.definition import System

RECORDED, DECLARED = "recorded", "declared"
KEPT_VALUES = 20
"""Of one fact of one system. The bundle's execution.jsonl has them all."""


@dataclass
class Provenance:
    name: str
    made: dict[str, Any]
    """Its `mode`, `recipe` and `software`."""
    declared: dict[str, str]
    label: str = ""
    """What a report may call it: until unblinding, a number."""
    outputs: int = 0
    trials: set[int] = field(default_factory=set)
    having: Counter[str] = field(default_factory=Counter)
    """For each fact, the outputs that record it."""
    measured: Counter[str] = field(default_factory=Counter)
    values: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    period: tuple[str, str] | None = None

    @cached_property
    def recipe(self) -> System | None:
        return System.model_validate(self.made["recipe"]) if self.made["recipe"] else None

    @property
    def placeholder(self) -> bool:
        return bool(self.made["mode"] == Run.Mode.DETERMINISTIC)

    def records(self, fact: str) -> bool:
        return bool(self.recipe) or 0 < self.outputs == self.having[fact]

    def knows(self, *facts: str) -> bool:
        return all(self.records(fact) or fact in self.declared for fact in facts)

    def stated(self, fact: str) -> list[tuple[str, str]]:
        """Each value of a fact, with whether it is recorded or declared."""
        recorded = [(value, RECORDED) for value in sorted(self.values.get(fact, ()))]
        return recorded + ([(self.declared[fact], DECLARED)] if fact in self.declared else [])

    @property
    def models(self) -> list[str]:
        if self.recipe:
            return [] if self.placeholder else sorted(set(map(self.recipe.model_of, self.recipe.stages)))
        return [value for value, _ in self.stated("model")]

    @property
    def stages(self) -> int:
        """Imported outputs count as one stage's, unless more are declared."""
        return len(self.recipe.stages) if self.recipe else int(self.declared.get("stages", 1))

    def add(self, trial: int, facts: dict[str, str], measures: dict[str, float]) -> None:
        self.outputs += 1
        self.trials.add(trial)
        self.measured.update(measures.keys())
        for fact, value in facts.items():
            if value:
                self.having[fact] += 1
                if value in self.values[fact] or len(self.values[fact]) < KEPT_VALUES:
                    self.values[fact][value] += 1
        if at := facts.get("generated_at"):
            first, last = self.period or (at, at)
            self.period = (min(first, at), max(last, at))


def rated_outputs(study: Study) -> QuerySet[Output]:
    """As a set: it does not follow which item is which output."""
    if study.has_units:
        return Output.objects.filter(keys__item__case__study=study).order_by("pk")
    return _usable_outputs(study)


def _usable_outputs(study: Study) -> QuerySet[Output]:
    whole = Q() if settings_of(study).accept_incomplete else Q(problem="")
    usable = Q(accepted=True) | (whole & ~Q(text=""))
    return Output.objects.filter(usable, run__in=runs_of(study)).order_by("pk")


def provenances(study: Study) -> list[Provenance]:
    runs, declared = list(runs_of(study)), declared_facts(study)
    names = system_names(runs)
    systems = {name: Provenance(name, made, declared.get(name, {})) for name, made in recipes(runs).items()}
    # Read from a clone's few cases, a system's facts would say whether it has an output in one of them.
    outputs = rated_outputs(study) if study.is_unblinded else _usable_outputs(study)
    rows = outputs.values_list("run", "system", "trial", "facts", "measures", "spare_measures")
    measures_of = measuring(study)
    for run, system, trial, facts, measures, spare in rows.iterator(2000):
        systems[names[run, system]].add(trial, facts, measures_of(measures, spare))
    order = list(systems)
    if not study.is_unblinded:
        key = Secret.objects.filter(study=study).values_list("key", flat=True).first() or settings.SECRET_KEY
        order = Keyed(key.encode()).shuffled(systems, "report/v1", study.slug)
    for number, name in enumerate(order, 1):
        systems[name].label = f"“{name}”" if study.is_unblinded else f"system {number}"
    return [systems[name] for name in order]
