"""What a run came to. Pages and commands show these same figures."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from statistics import fmean, stdev

from evaluations.core.wording import counted, listed
from evaluations.models import Person

from ..exposure import blind_to, roughly
from ..jobs.batches import Progress, failures, progress
from ..models import Call, Run
from ..providers.replies import unquoted
from .lifecycle import recipe
from .planning import system_warnings
from .traces.comparing import ComparedTraces, mean

MEASURES = {"words": "Length in words", "seconds": "Latency in seconds", "gates_passed": "Gates passed"}
OF_THE_TEXTS = ("words", "gates_passed")
WITHHELD = (
    "A study of these outputs is blind, so their length, the gates that they passed, whether they came with "
    "reasoning, how a replay compares and a provider's own words are left out. From those, a rater could work "
    "out which outputs this system wrote."
)
ROUNDED = "For the same reason, tokens and cost are rounded to their first digit."
TO_SEE_ALL = (
    "To see every figure, read the traces. That is logged, and you would then need a written reason to rate."
)


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float | None
    """Of the sample. Undefined for one value."""

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(fmean(values), stdev(values) if len(values) > 1 else None)


@dataclass(frozen=True)
class Overall(Spread):
    sd_between_trials: float | None
    """The root of the mean variance among one case's trials."""


@dataclass(frozen=True)
class Replayed:
    """While a study is blind, it may have only the number compared."""

    compared: int
    identical_outputs: int | None = None
    identical: bool | None = None
    similarity: float | None = None
    word_similarity: float | None = None
    structure_differs: int | None = None
    gates_differ: int | None = None


@dataclass(frozen=True)
class Summary:
    progress: Progress
    kept_out: dict[str, int]
    accepted: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    overall: dict[str, Overall]
    by_case: dict[str, dict[str, Spread]]
    """Tells a case's outputs apart, so it is shown only to someone who is logged as exposed."""
    replayed: Replayed | None
    failures: list[tuple[str, int]]
    warnings: list[str]
    withheld: tuple[str, ...] = ()
    """The measures that are left out of `overall`."""
    why_withheld: tuple[str, ...] = ()

    @property
    def negative(self) -> bool:
        differs = self.replayed and (self.replayed.structure_differs or self.replayed.gates_differ)
        return bool(differs) or self.progress.done < self.progress.total

    def as_json(self) -> dict[str, object]:
        blanks = {name: dict.fromkeys(field.name for field in fields(Overall)) for name in self.withheld}
        return {
            "outputs": self.progress.done,
            "planned": self.progress.total,
            # Whatever did not become an output. `cancelled` is the part of it that never failed.
            "failed": self.progress.failed + self.progress.cancelled,
            "cancelled": self.progress.cancelled,
            "stopped": self.progress.stopped or None,
            "kept_out": self.kept_out,
            "calls": self.calls,
            "tokens": {"input": self.input_tokens, "output": self.output_tokens},
            "cost": self.cost,
            "figures": blanks | {name: asdict(spread) for name, spread in self.overall.items()},
            "errors": [cause for cause, _ in self.failures],
            "warnings": [*self.warnings, *self.why_withheld],
            **(asdict(self.replayed) if self.replayed else {}),
        }


def summary(run: Run) -> Summary:
    now = progress(run.generation)
    rows = list(
        run.outputs.order_by("case", "trial").values("case__case_id", "figures", "problem", "accepted")
    )
    trials = defaultdict(list)
    for row in rows:
        trials[row["case__case_id"]].append(row["figures"])
    by_case = {
        case: {name: Spread.of([figures[name] for figures in of_case]) for name in MEASURES}
        for case, of_case in trials.items()
    }
    overall = {}
    for name in MEASURES if rows else ():
        variances = [sd**2 for spreads in by_case.values() if (sd := spreads[name].sd) is not None]
        spread = Spread.of([row["figures"][name] for row in rows])
        overall[name] = Overall(spread.mean, spread.sd, fmean(variances) ** 0.5 if variances else None)
    return Summary(
        progress=now,
        kept_out=dict(Counter(row["problem"] for row in rows if row["problem"] and not row["accepted"])),
        accepted=sum(row["accepted"] for row in rows),
        calls=Call.objects.filter(job__batch=run.generation).count(),
        input_tokens=run.generation.input_tokens,
        output_tokens=run.generation.output_tokens,
        cost=run.generation.cost,
        overall=overall,
        by_case=by_case,
        replayed=_replayed([row["figures"]["replay"] for row in rows], now) if run.replay_of_id else None,
        failures=failures(run.generation),
        warnings=[*_warnings(run), *_of_reasoning(run)],
    )


def is_blind_to(reader: Person, run: Run) -> bool:
    return bool(blind_to(reader, filter(None, [run, run.replay_of])))


def progress_for(run: Run, reader: Person) -> Progress:
    """A provider that refuses a later stage may quote the output, which would stand under its system's name."""
    now = progress(run.generation)
    return now.unquoted() if now != now.unquoted() and is_blind_to(reader, run) else now


def summary_for(run: Run, reader: Person) -> Summary:
    """Someone who knows a blind study's texts could find those whose lengths give a run's mean and spread."""
    whole = summary(run)
    if not is_blind_to(reader, run):
        return whole
    causes = [(unquoted(cause), count) for cause, count in whole.failures]
    whole = replace(whole, failures=causes, progress=whole.progress.unquoted(), warnings=_warnings(run))
    overall = {name: spread for name, spread in whole.overall.items() if name not in OF_THE_TEXTS}
    why = (WITHHELD, TO_SEE_ALL) if reader == run.author else (WITHHELD, ROUNDED, TO_SEE_ALL)
    replayed = whole.replayed and Replayed(whole.replayed.compared)
    if reader != run.author:
        sent, received = roughly(whole.input_tokens), roughly(whole.output_tokens)
        whole = replace(
            whole, input_tokens=sent, output_tokens=received, cost=run.generation.cost_of(sent, received)
        )
    return replace(
        whole, overall=overall, by_case={}, replayed=replayed, withheld=OF_THE_TEXTS, why_withheld=why
    )


def _replayed(stored: list[object], now: Progress) -> Replayed:
    comparisons = [ComparedTraces.model_validate(each) for each in stored]
    same = sum(each.identical for each in comparisons)
    return Replayed(
        compared=len(comparisons),
        identical_outputs=same,
        identical=same == now.total,
        similarity=mean([each.similarity for each in comparisons]),
        word_similarity=mean([each.word_similarity for each in comparisons]),
        structure_differs=sum(not each.structure_match for each in comparisons),
        gates_differ=sum("DIFFER" in each.gates.values() for each in comparisons),
    )


def served_models(run: Run) -> dict[str, set[str]]:
    """For each model that was asked for, those that answered."""
    system, served = recipe(run), defaultdict(set)
    asked = {stage.id: system.model_of(stage) for stage in system.stages}
    calls = Call.objects.filter(job__batch=run.batch_id, kept=True).exclude(served_model="")
    for step, model in calls.values_list("step", "served_model").distinct():
        served[asked[step]].add(model)
    return dict(served)


def _warnings(run: Run) -> list[str]:
    """Of the recipe and the provider. They say nothing of any text."""
    if run.mode != Run.Mode.AI_POWERED:
        return []
    warnings = system_warnings(recipe(run), run.trials)
    served = served_models(run)
    before = served_models(run.replay_of) if run.replay_of else {}
    for model, names in served.items():
        quoted = listed(f'"{name}"' for name in sorted(names))
        if names != {model}:
            warnings.append(f'The served model differs: "{model}" was asked for, and {quoted} answered.')
        if before.get(model, names) != names:
            warnings.append(
                f"The original was served by {listed(sorted(before[model]))}, the replay by {quoted}."
            )
    if Call.objects.filter(job__batch=run.batch_id, kept=True, output_tokens=None).exists():
        warnings.append("The provider did not count the tokens of some calls, so those are estimated.")
    return warnings


def _of_reasoning(run: Run) -> list[str]:
    if not (reasoned := run.outputs.filter(figures__has_key="reasoned").count()):
        return []
    return [
        f"The model's reasoning was left out of {counted(reasoned, 'output')}, so that raters and judges "
        "see only the answer. The traces keep it."
    ]
