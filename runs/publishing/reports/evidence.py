"""The checks behind the gaps. Each gives its evidence where it fails, "" where it passes, and None where it
does not apply. Until unblinding none may name a system, a model or a run, so systems go by their `label`.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from evaluations.core.wording import counted, listed
from evaluations.models import RATED_ELSEWHERE

from ...providers.parameters import is_pinned
from .provenance import Provenance
from .study_record import StudyRecord

Evidence = str | None
SAMPLING = ("temperature", "top_p", "max_tokens")
FEWEST_EXAMPLES = 3
_OF_TIME = re.compile(
    r"(?<![a-z])(time|duration|latency|m?s|(milli)?sec(ond)?s?|min(ute)?s?|h(ours?)?)\b", re.I
)


def _among(systems: Sequence[Provenance], passes: Callable[[Provenance], object], sentence: str) -> Evidence:
    failing = [system.label for system in systems if not passes(system)]
    return None if not systems else sentence.format(listed(failing)) if failing else ""


def _ids(case_ids: Iterable[str]) -> str:
    return listed((f"“{case_id}”" for case_id in case_ids), 5)


def missing_prompts(record: StudyRecord) -> Evidence:
    return f"There is no prompt for {_ids(ids)}." if (ids := record.suite.missing_prompts) else ""


def repeated_cases(record: StudyRecord) -> Evidence:
    repeats = {
        "the same prompt": record.suite.repeated_prompts,
        "nearly the same id": record.suite.lookalike_ids,
    }
    return " ".join(f"An earlier case has {what} as {_ids(ids)}." for what, ids in repeats.items() if ids)


def _lacking(record: StudyRecord, having: int, what: str) -> str:
    cases = record.suite.cases
    return f"No {what} is given for {cases - having:,} of {counted(cases, 'case')}." if having < cases else ""


def case_rationale(record: StudyRecord) -> Evidence:
    return _lacking(record, record.suite.with_rationale, "rationale")


def case_provenance(record: StudyRecord) -> Evidence:
    return _lacking(record, record.suite.with_provenance, "provenance")


def missing_outputs(record: StudyRecord) -> Evidence:
    cases = record.cases_planned if record.study.commitment else record.suite.cases
    expected = cases * sum(len(system.trials) or 1 for system in record.systems)
    missing = expected - record.outputs
    return (
        f"Missing, unusable or left out: {missing:,} of {counted(expected, 'output')}." if missing > 0 else ""
    )


def model(record: StudyRecord) -> Evidence:
    return _among(record.systems, lambda s: s.knows("model"), "The model is unknown for outputs of {}.")


def sampling(record: StudyRecord) -> Evidence:
    unknown = listed((fact for fact in SAMPLING if not all(s.knows(fact) for s in record.systems)), last="or")
    return _among(
        record.systems, lambda s: s.knows(*SAMPLING), f"Outputs of {{}} have no {unknown} on record."
    )


def prompt_templates(record: StudyRecord) -> Evidence:
    sentence = "The wording that was sent with each case is unknown for outputs of {}."
    return _among(record.systems, lambda s: s.knows("prompt_template"), sentence)


def execution_logs(record: StudyRecord) -> Evidence:
    sentence = "Outputs of {} have no trace, nor a record of when and in which environment they were made."
    return _among(record.systems, lambda s: s.knows("generated_at", "environment"), sentence)


def unpinned_model(record: StudyRecord) -> Evidence:
    sentence = "For {}, a model's name has no date or revision, so it may mean another model later."
    return _among([s for s in record.systems if s.models], lambda s: all(map(is_pinned, s.models)), sentence)


def default_sampling(record: StudyRecord) -> Evidence:
    def pinned(system: Provenance) -> bool:
        if recipe := system.recipe:
            return all(recipe.parameters_of(stage).temperature is not None for stage in recipe.stages)
        return system.declared.get("temperature") != "default"

    known = [system for system in record.systems if system.knows("temperature") and not system.placeholder]
    return _among(
        known, pinned, "For {}, the temperature was left to the provider, whose default may change."
    )


def stage_transitions(record: StudyRecord) -> Evidence:
    sentence = "For {}, nothing says what each stage was given by the earlier ones."
    return _among(
        [s for s in record.systems if s.stages > 1], lambda s: s.knows("stage_transitions"), sentence
    )


def evidence_retrieval(record: StudyRecord) -> Evidence:
    could_search = [
        system
        for system in record.systems
        if system.stages > 1 or any(value.lower() == "web" for value, _ in system.stated("environment"))
    ]
    sentence = "For {}, a stage or a web interface may have searched or read documents, and nothing says how."
    return _among(could_search, lambda s: s.knows("evidence_retrieval"), sentence)


def time_measurement(record: StudyRecord) -> Evidence:
    keys = [m.key for m in record.rubric.measures if _OF_TIME.search(f"{m.key} {m.unit}".replace("_", " "))]

    def explained(system: Provenance) -> bool:
        return keys == ["completion_time"] if system.recipe else "time_measurement" in system.declared

    sentence = "The rubric compares times, and for {} nothing says whether and how they were taken."
    return _among(record.systems if keys else [], explained, sentence)


def placeholder_outputs(record: StudyRecord) -> Evidence:
    sentence = "Outputs of {} were made in deterministic mode. No model wrote them."
    return _among([s for s in record.systems if s.recipe], lambda s: not s.placeholder, sentence)


def rubric_edge_cases(record: StudyRecord) -> Evidence:
    bare = [f"“{dimension.name}”" for dimension in record.rubric.asked if not dimension.rules]
    return f"The guide has no rules for borderline cases of {listed(bare)}." if bare else ""


def scored_examples(record: StudyRecord) -> Evidence:
    number = len(record.rubric.examples)
    if number >= FEWEST_EXAMPLES:
        return ""
    return f"The guide has {counted(number, 'scored example')}. Raters need at least {FEWEST_EXAMPLES}."


def rated_elsewhere(record: StudyRecord) -> Evidence:
    return RATED_ELSEWHERE if record.study.rated_elsewhere else None


def blind_protocol(record: StudyRecord) -> Evidence:
    if record.study.rated_elsewhere:
        return None
    return (
        "" if record.study.commitment else "The study was not launched, so no plan or order is committed to."
    )


def altered_log(record: StudyRecord) -> Evidence:
    return f"The log's hash chain breaks at step {record.broken_at}." if record.broken_at else ""


def no_agreement(record: StudyRecord) -> Evidence:
    if record.study.ratings_per_output < 2 and not (record.study.overlap or record.study.rated_elsewhere):
        return "With one rating for each output, agreement cannot be measured."
    if record.study.is_draft:
        return "Nothing is rated yet."
    agreement = record.agreement[record.primary.key]
    return (
        f"Agreement on the primary outcome is undefined. {agreement.note}" if agreement.alpha is None else ""
    )


def gate_override(record: StudyRecord) -> Evidence:
    if (event := record.last("unblinded")) is None or record.study.forgoes_agreement:
        return None
    gate = event.data["overridden"].get("gate")
    return f"{gate} The reason given: {event.data['override']}" if gate else ""


def exposed_rater(record: StudyRecord) -> Evidence:
    if not record.study.commitment:
        return None
    return " ".join(
        f"{event.data['who']} had seen labelled outputs and took part, because: {event.data['reason']}"
        for event in record.every("exposure_overridden")
    )


def unblinded_elsewhere(record: StudyRecord) -> Evidence:
    if (launched := record.last("launched")) is None:
        return None
    if launched.data["already_unblinded"] or record.every("unblinded_elsewhere"):
        return "Some of these texts stood in an unblinded study while this one was blind."
    if any(event.data["unblinded"] for event in record.every("baseline_known")):
        return "The baseline's texts stood in an unblinded study of its series while this one was blind."
    return ""


def accepted_tells(record: StudyRecord) -> Evidence:
    if not record.tells:
        return None if record.tells is None else ""
    kinds = listed(f"{kind.replace('_', ' ')} ({counted(n, 'output')})" for kind, n in record.tells.items())
    return f"{'It was launched' if record.study.commitment else 'It would launch'} with these tells: {kinds}."


def broken_blind(record: StudyRecord) -> Evidence:
    blinding = record.results.blinding if record.results else None
    if blinding is None or blinding.verdict == "undefined":
        return None
    return blinding.sentence if blinding.verdict == "broken" else ""


def simulated_ratings(record: StudyRecord) -> Evidence:
    return "The ratings are simulated. No person gave them." if record.study.simulated else ""
