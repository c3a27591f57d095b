"""What a paper needs: the departures from the plan, a checklist and a methods paragraph."""

from collections.abc import Iterator

from evaluations.core.bundle.archive import release
from evaluations.core.content.cleaning import Cleaning
from evaluations.core.protocol.events import AMENDMENTS
from evaluations.core.protocol.stopping import look_sizes
from evaluations.core.rubrics.outcome import Outcome
from evaluations.core.stats.agreement import Agreement
from evaluations.core.stats.phrasing import figure, span
from evaluations.core.wording import counted, listed
from evaluations.models import RATED_ELSEWHERE, Event

from ...studies.assistance import committed_judging
from ...studies.material import withdrawn_before
from .provenance import Provenance
from .reproducibility import Reproducibility
from .study_record import StudyRecord

_DEPARTURES = (
    *(amendment.kind for amendment in AMENDMENTS),
    *("reopened", "calibration_waived", "exposure_overridden", "unblinded_elsewhere", "abandoned"),
    "looked_elsewhere",
)


def departures(record: StudyRecord) -> list[tuple[Event, str]]:
    by_a_stop = {look.number + 1 for look in record.every("look") if look.data["decision"] == "stop"}
    return [
        (event, event.sentence)
        for event in record.events
        if event.kind in _DEPARTURES
        or (
            event.kind == "closed"
            and event.number not in by_a_stop
            and event.data["ratings"] < event.data["ratings_planned"]
        )
        or (event.kind == "unblinded" and event.data["override"])
    ]


def checklist(record: StudyRecord, report: Reproducibility) -> dict[str, bool | None]:
    """Each point, and whether it is met: None for what only the authors can know."""
    without = {gap.rule.id for gap in report.gaps}.isdisjoint
    launched, results = bool(record.study.commitment), record.results
    explained = without(["case_rationale", "case_provenance"])
    calibrated = (
        record.blind_settings.calibration and record.raters and not record.every("calibration_waived")
    )
    blind = launched and without(["accepted_tells", "exposed_rater", "unblinded_elsewhere"])
    guessed = results and results.blinding and results.blinding.index is not None
    passed = record.receipt and record.every("agreement")[-1].data["passed"]
    intervals = results and any(pair.low is not None for pair in results.main.pairs)
    return {
        "The plan and the primary outcome were fixed before the first rating.": launched,
        "The cases say why they were chosen and where they came from.": explained,
        "Models, parameters and prompts are stated.": without(["model", "sampling", "prompt_templates"]),
        "The rubric has a guide with rules and scored examples.": without(
            ["rubric_edge_cases", "scored_examples"]
        ),
        "Raters were calibrated before they rated.": bool(calibrated),
        "No tell or exposure weakened the blind.": blind,
        "The blind was tested by raters' guesses.": bool(guessed),
        "Agreement was recorded before unblinding, and passed the gate.": bool(passed),
        "Differences are given with intervals, and p-values are adjusted.": bool(intervals),
        "The commitment was published at launch, and the receipt at close.": None,
        "The paper says who the raters were, and how they were recruited, paid and asked for consent.": None,
        "The paper reports every departure from the plan.": None,
        "The bundle is deposited in a public archive.": None,
    }


def design(record: StudyRecord) -> str:
    """The plan in words, with nothing that unblinds."""
    return " ".join(_design(record))


def _design(record: StudyRecord) -> Iterator[str]:
    settings, systems = record.blind_settings, record.systems
    launched = record.last("launched")
    cases = counted(launched.data["cases"] if launched else record.suite.cases, "case")
    rated = launched.data["cases"] if launched else record.cases_planned
    outputs = counted(record.outputs, "output")
    yield f"The study compares {counted(len(systems), 'system')} on {cases} ({outputs})."
    if withdrawn := withdrawn_before(record.study):
        yield f"It leaves out {counted(len(withdrawn), 'case')} that an earlier study of these outputs withdrew."
    if settings.sample and settings.sample < record.suite.cases:
        yield f"Its seed draws a random sample of {settings.sample:,} from the suite's {record.suite.cases:,} cases."
    yield from _screens(record, rated)
    yield from _cleaning(record.settings.cleaning)
    yield from _quality(record)
    yield from _analysis(record, rated)


def _screens(record: StudyRecord, rated: int) -> Iterator[str]:
    settings, rubric = record.blind_settings, record.rubric
    ratings = counted(settings.ratings_per_output, "independent rating")
    questions = listed((f"“{dimension.name}”" for dimension in rubric.asked), 12)
    if record.study.side_by_side:
        scopes = (("of the set", rubric.of_set), ("of each output", rubric.of_each))
        covered = (
            f"{listed((f'“{q.name}”' for q in part.asked), 12)} {scope}"
            for scope, part in scopes
            if part.asked
        )
        yield (
            f"The plan sets all of a case's outputs side by side, with {ratings} of each case on the rubric "
            f"“{rubric.name}” (version {record.study.rubric_version.version}), which asks {', and '.join(covered)}."
        )
    elif record.study.in_pairs:
        pairs = {"all": "every pair of systems", "baseline": "each system with the baseline"}
        chosen = pairs.get(str(settings.pairs)) or f"up to {settings.pairs} pairs"
        asked = listed((f"“{dimension.question}”" for dimension in rubric.asked), 12)
        yield f"For each case, the plan sets {chosen} side by side, with {ratings} of each pair on {asked}"
    else:
        yield (
            f"The plan gives each output {ratings} on the rubric “{rubric.name}” (version "
            f"{record.study.rubric_version.version}), which covers {questions}."
        )
    if settings.overlap:
        again = counted(min(settings.overlap, rated), "case")
        yield f"For agreement, one more rater rates a random {again}, drawn by the seed."
    sides = {"pairwise": " and sides", "side_by_side": " and places on the screen"}.get(
        record.study.design, ""
    )
    yield (
        f"Outputs are shown without their source, under opaque ids, in a random order for each rater, with "
        f"positions{sides} balanced across systems."
    )
    if settings.route_by:
        yield f"A case goes only to raters tagged with its “{settings.route_by}”, and the balance is within each tag."
    if settings.show:
        yield f"Beside them, raters see {listed((f'“{entry.label}”' for entry in settings.show), 12)}."


def _cleaning(cleaning: Cleaning) -> Iterator[str]:
    rules = [f"removing {counted(len(cleaning.remove), 'pattern')}"] if cleaning.remove else []
    if rules := rules + (["flattening formatting"] if cleaning.flatten else []) + cleaning.levelling_phrases:
        yield f"All outputs are cleaned alike, by {listed(rules)}."
    if cleaning.final_answer_only:
        yield "Of a conversation, raters see only the final answer."
    if cleaning.keep:
        yield f"Raters see each system's own {listed(name.replace('_', ' ') for name in cleaning.keep)}."


def _quality(record: StudyRecord) -> Iterator[str]:
    """How the ratings are checked."""
    settings = record.blind_settings
    if settings.calibration:
        items = counted(len(settings.calibration.items), "item")
        yield f"Raters first take a calibration round of {items}, with a pass mark of {settings.calibration.pass_mark:.0%}."
    if settings.attention_checks:
        yield f"Each rater also meets {counted(len(settings.attention_checks), 'attention check')}."
    if settings.adjudication:
        values = (
            "adjudicated values" if settings.adjudication.results == "adjudicated" else "independent ratings"
        )
        yield f"Large disagreements go to a blind adjudicator, and the results use the {values}."
    if settings.guesses:
        yield f"Afterwards, each rater guesses the source of up to {counted(settings.guesses.sample, 'output')}."
    primary = record.primary
    yield f"The primary outcome is {_named(primary)}."
    if settings.forgoes_agreement(settings.ratings_per_output):
        yield "The plan declares that agreement between raters is not measured."
    else:
        yield (
            f"Agreement on it (Krippendorff's alpha, {primary.level}, with a jackknife interval over cases) is "
            f"recorded before unblinding, against a gate of {settings.agreement_gate:g}."
        )


def _analysis(record: StudyRecord, rated: int) -> Iterator[str]:
    settings, rubric = record.blind_settings, record.rubric
    against = "each with the baseline" if record.settings.baseline else "in all pairs"
    if not rubric.of_set.pairwise:
        yield "A ranking gives one vote for each two outputs."
    if not all(question.always_answered for question in rubric.asked):
        yield "An answer that is left out, not asked or not applicable is missing, and never counts as zero."
    if rubric.of_set.asked:
        yield (
            "Systems are ranked by a Bradley-Terry model, with a tie as half a win and intervals from a "
            "bootstrap over cases; p-values for pairs are adjusted by Holm's method."
        )
    if rubric.of_each.asked:
        yield (
            f"Ratings are averaged within each case, and systems are compared {against} by a paired t-test "
            "over cases, with 95% intervals and Holm's adjustment."
        )
    yield from _looks_and_margin(record, rated)
    if assist := settings.judge_assist:
        yield (
            f"Before launch, a model judge (“{assist.judge}”) scores every case, and the plan commits to its scores, "
            f"which stay hidden until unblinding. People rate a random {assist.cases:,} of those cases, drawn by the "
            "seed. On the primary outcome, their mean difference is extended to all cases by a regression on the "
            "judge's, with the slope cut to between 0 and 1 and a floor under the residual variance. People's own "
            "result is given beside it."
        )


def _looks_and_margin(record: StudyRecord, cases: int) -> Iterator[str]:
    settings, primary = record.blind_settings, record.primary
    if settings.margin:
        limit = (
            f"wins at least {50 - 100 * settings.margin:g}% of the votes against the baseline"
            if primary.comparative
            else f"is no more than {settings.margin:g} worse than the baseline"
        )
        yield (
            f"The primary question is one of non-inferiority: whether each system {limit}. It is answered by a "
            "two-sided 95% interval, each end of which counts one imagined case at that extreme of the scale."
        )
    if settings.stopping:
        yield (
            f"The plan has looks at {listed(f'{size:,}' for size in look_sizes(cases))} cases, in a committed order, "
            "with a two-sided alpha of 0.05 spent in proportion to the square of the share of cases (Kim-DeMets), "
            "and a stop for futility from half of the cases on. Intervals and p-values use the last look's boundary."
        )
    if settings.stopping and not settings.margin:
        yield "At an early look, each end of an interval counts half an imagined case at that extreme of the scale."
    if (settings.stopping or settings.margin) and len(record.systems) > 2:
        yield "The comparisons on the primary outcome share the alpha equally (Bonferroni), in place of Holm's method."


def _made(system: Provenance) -> str:
    if system.placeholder:
        return f"{system.label} (placeholder text, no model)"
    details = [listed(system.models, 4) or "model unknown"]
    if recipe := system.recipe:
        set_to = {recipe.parameters_of(stage).temperature for stage in recipe.stages}
        temperatures = sorted("default" if value is None else f"{value:g}" for value in set_to)
    else:
        temperatures = [value for value, _ in system.stated("temperature")]
    details += [f"temperature {listed(temperatures, 4)}"] if temperatures else []
    details += [counted(system.stages, "stage")] if system.stages > 1 else []
    declared = "; as declared" if system.declared.keys() & {"model", "temperature", "stages"} else ""
    return f"{system.label} ({', '.join(details)}{declared})"


def _systems(record: StudyRecord) -> Iterator[str]:
    yield f"The systems are {listed(map(_made, record.systems), 20)}."
    if record.settings.baseline:
        yield f"The baseline is “{record.settings.baseline}”."


def _named(primary: Outcome) -> str:
    return f"“{primary.name}”" + (", on which lower is better" if primary.better == "lower" else "")


def methods_paragraph(record: StudyRecord) -> str:
    return " ".join(_methods(record))


def _alpha(agreement: Agreement) -> str:
    if agreement.alpha is None:
        return "Agreement was undefined."
    low, high = agreement.low, agreement.high
    return f"Alpha was {figure(agreement.alpha)}{'' if low is None or high is None else f' ({span(low, high)})'}."


def _imported(record: StudyRecord) -> Iterator[str]:
    """It says nothing of how the ratings were given, which only the authors know."""
    primary, questions = record.primary, listed((f"“{q.name}”" for q in record.rubric.asked), 12)
    yield RATED_ELSEWHERE
    yield (
        f"In all, {counted(record.raters, 'rater')} gave {counted(record.progress.ratings, 'rating')} of "
        f"{counted(record.suite.cases, 'case')}, on {questions}."
    )
    yield from _systems(record)
    yield f"The primary outcome, named after the ratings were given, is {_named(primary)}."
    yield f"Agreement on it is Krippendorff's alpha ({primary.level}, with a jackknife interval over cases)."
    yield _alpha(record.agreement[primary.key])
    yield from _analysis(record, record.suite.cases)


def _methods(record: StudyRecord) -> Iterator[str]:
    study = record.study
    if study.simulated:
        yield "The ratings are simulated; no person gave them."
    if study.rated_elsewhere:
        yield from _imported(record)
        return
    opening, *rest = _design(record)
    yield opening
    if study.is_unblinded:
        yield from _systems(record)
    yield from rest
    if not study.commitment:
        return
    yield f"The plan was fixed before the first rating (blindeval {release()}, commitment {study.commitment})."
    if record.receipt:
        rater = "simulated rater" if study.simulated else "rater"
        counts, agreement = record.progress, record.agreement[record.primary.key]
        yield f"In all, {counted(record.raters, rater)} gave {counts.ratings:,} of {counts.planned:,} planned ratings."
        yield _alpha(agreement)
    for kind, noun, verb in (
        ("rater_excluded", "rater", "Excluded"),
        ("case_withdrawn", "case", "Withdrawn"),
    ):
        if events := record.every(kind):
            yield f"{verb} before unblinding: {counted(len(events), noun)}."
    if raised := record.last("ratings_raised"):
        yield f"While the study was blind, the ratings were raised to {raised.data['ratings_per_output']} each."
    if exposed := record.every("exposure_overridden"):
        yield f"{counted(len(exposed), 'person', 'people')} took part after seeing labelled outputs."
    if (unblinded := record.last("unblinded")) and unblinded.data["override"]:
        for kind, message in sorted(unblinded.data["overridden"].items()):
            yield "The gate was not passed." if kind == "gate" else message
        yield f"The study was unblinded all the same, for this reason: “{unblinded.data['override']}”"
    if record.results and record.results.comparison.stopping:
        yield record.results.remarks[0]
    if record.results and record.blind_settings.judge_assist:
        judge = committed_judging(study).judge
        yield f"The judge was {judge.definition['model']} ({judge})."
        yield from record.results.remarks
    if record.results and record.results.blinding:
        yield record.results.blinding.sentence
