"""The job that takes one case through a system's stages, and stores the output with its trace."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from evaluations.core.canonical import text_hash
from evaluations.core.content.parts import REASONING
from evaluations.core.content.replies import problem_of, split_reasoning
from evaluations.core.content.words import count_words
from evaluations.core.records import Aside, CaseRow
from evaluations.models import Case
from evaluations.suites import case_row

from ..exposure import expose_author, expose_if_retried, log_readers_of, tie_to_cleaned
from ..jobs.lease import Lease
from ..models import Call, Output, Run
from ..providers.calls import Request
from ..providers.environment import scrub
from ..providers.replies import BROKEN_OFF, CUT_OFF, EMPTY, REFUSED
from ..same_texts import could_tie, runs_with_as_cell
from ..systems.definition import Stage, System
from ..systems.gates import GateResult, gate_results
from ..systems.prompts import Messages, messages_for
from ..systems.versions import system_of
from .deterministic import stand_in
from .traces.comparing import compare_traces
from .traces.reading import Trace

BUILT_ON_CUT_OFF = "built on a cut-off stage"
NO_MODEL = "none (deterministic)"


@dataclass(frozen=True)
class Finished:
    stage: Stage
    messages: Messages
    text: str
    """The answer, without the reasoning before it."""
    call: Call | None
    reasoning: str = ""

    @property
    def problem(self) -> str:
        if not self.call:
            return ""
        # A call that an earlier release kept for a retry may lack its mark.
        return (
            self.call.problem or problem_of(self.call.finish_reason) or ("" if self.text.strip() else EMPTY)
        )


def generate(lease: Lease) -> None:
    run = Run.objects.select_related("system").defer("system__definition").get(pk=lease.payload["run"])
    assert run.system
    system, trial = system_of(run.system), lease.payload["trial"]
    case = case_row(Case.objects.get(pk=lease.payload["case"]))
    finished = _through_the_stages(lease, run, system, case, trial)
    text, problem = _outcome(system, finished)
    gates = gate_results(
        system.gates, {step.stage.id: step.text for step in finished}, system.output_stage.id
    )
    trace = _trace(run, system, case, trial, finished) | {"validation_results": gates, "problem": problem}
    calls = [step.call for step in finished if step.call]
    # The completion time: first request to last reply, less queueing and back-off.
    seconds = round(sum(call.latency for call in calls), 4)
    figures = _figures(text, gates, calls) | {"seconds": seconds}
    if any(step.reasoning for step in finished):
        figures["reasoned"] = True
    if run.replay_of_id:
        original = Output.objects.filter(run=run.replay_of_id, case=lease.payload["case"], trial=trial)
        recorded = cast(Trace, original.values_list("trace", flat=True).get())
        figures["replay"] = compare_traces(recorded, cast(Trace, trace), skip_long=True).as_json()
    with lease.finishing():
        digest = text_hash(text)
        may_expose = could_tie(run, digest)
        output = Output.objects.create(
            run=run,
            case_id=lease.payload["case"],
            system=system.name,
            trial=trial,
            text=text,
            asides=_asides(system, finished),
            text_hash=digest,
            problem=problem,
            facts=_facts(system, finished),
            measures={"completion_time": seconds / 60},
            job=lease.job,
            trace=trace,
            figures=figures,
        )
        if may_expose:
            log_readers_of(output)
            tie_to_cleaned(run, Output.objects.filter(pk=output.pk), runs_with_as_cell(output))
            expose_author(output)
            expose_if_retried(output)


def _through_the_stages(lease: Lease, run: Run, system: System, case: CaseRow, trial: int) -> list[Finished]:
    finished: list[Finished] = []
    for stage in system.stages:
        messages = messages_for(system, stage, case, trial, {step.stage.id: step.text for step in finished})
        if run.mode == Run.Mode.DETERMINISTIC:
            text = stand_in(system.persona_of(stage), stage.id, stage.phase, messages)
            finished.append(Finished(stage, messages, text, None))
            continue
        request = Request(system.provider, system.model_of(stage), messages, system.parameters_of(stage))
        call = lease.ask(stage.id, request)
        answer, reasoning = split_reasoning(call.text)
        finished.append(Finished(stage, scrub(messages), answer, call, reasoning))
        if finished[-1].problem in (REFUSED, BROKEN_OFF) or not answer.strip():
            break  # Later stages would be paid to build on nothing.
    return finished


def _outcome(system: System, finished: list[Finished]) -> tuple[str, str]:
    """Only the output stage's text is ever an output."""
    for index, step in enumerate(finished):
        if step.stage.id == system.output_stage.id:
            earlier_cut = any(earlier.problem == CUT_OFF for earlier in finished[:index])
            return step.text, step.problem or (BUILT_ON_CUT_OFF if earlier_cut else "")
    return "", finished[-1].problem


def _asides(system: System, finished: list[Finished]) -> list[Aside] | None:
    """The reasoning behind the output, which a study may show."""
    own = (step.reasoning for step in finished if step.stage.id == system.output_stage.id)
    return [Aside(before=0, role=REASONING, text=text) for text in own if text] or None


def _timestamp(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _trace(
    run: Run, system: System, case: CaseRow, trial: int, finished: list[Finished]
) -> dict[str, object]:
    """A deterministic trace holds nothing of the time or of this installation."""
    assert run.system
    trace: dict[str, object] = {
        "scenario_id": case.case_id,
        "trial": trial,
        "system": {"name": system.name, "version": system.version, "hash": run.system.content_hash},
        "workflow_graph": system.name,
        "stages": [stage.id for stage in system.stages],
        "output_stage": system.output_stage.id,
        "mode": str(run.mode),
        "entries": [_entry(system, step) for step in finished],
    }
    if (first := finished[0].call) and (last := finished[-1].call):
        trace |= {"started_at": _timestamp(first.started_at), "completed_at": _timestamp(last.ended_at)}
    return trace


def _entry(system: System, step: Finished) -> dict[str, object]:
    stage, call = step.stage, step.call
    entry: dict[str, object] = {
        "stage": stage.id,
        "persona_id": stage.persona or stage.id,
        "phase": stage.phase,
        "preceding_messages": step.messages[:-1],
        "input": step.messages[-1]["content"],
        "output": step.text,
    }
    if step.reasoning:
        entry["reasoning"] = step.reasoning
    if call:
        logged = ("served_model", "fingerprint", "finish_reason", "input_tokens", "output_tokens", "latency")
        entry["timestamp"] = _timestamp(call.ended_at)
        entry["call"] = {name: getattr(call, name) for name in logged} | {
            "model": system.model_of(stage),
            "parameters": system.parameters_of(stage).body(),
            "problem": step.problem,
            "attempts": len(call.attempts),
        }
    return entry


def _figures(text: str, gates: list[GateResult], calls: list[Call]) -> dict[str, object]:
    return {
        "words": count_words(text),
        "input_tokens": sum(call.input_tokens or 0 for call in calls),
        "output_tokens": sum(call.output_tokens or 0 for call in calls),
        "gates": len(gates),
        "gates_passed": sum(result["passed"] for result in gates),
    }


def _facts(system: System, finished: list[Finished]) -> dict[str, str]:
    """Of the output stage. The system holds those of the others."""
    stage = system.output_stage
    facts = {"prompt_template": stage.prompt}
    call = next((step.call for step in finished if step.stage.id == stage.id), finished[-1].call)
    if not call:
        return facts | {"model": NO_MODEL, "environment": "deterministic"}
    parameters = system.parameters_of(stage)
    pinned = parameters.pinned() | {"max_tokens": parameters.token_limit}
    for name in ("temperature", "top_p", "max_tokens", "stop", "seed", "reasoning_effort"):
        if (value := pinned.get(name)) is not None:
            facts[name] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return facts | {
        "model": system.model_of(stage),
        "served_model": call.served_model,
        "environment": "API",
        "generated_at": _timestamp(call.ended_at),
        "finish_reason": call.finish_reason,
    }
