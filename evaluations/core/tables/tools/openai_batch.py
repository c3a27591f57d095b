"""OpenAI's Batch files: requests in one, replies in another, joined by `custom_id`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePath
from statistics import median_high
from typing import Any

from ...reading.jsontext import Entry, as_text, list_in
from ...reading.problems import Problems, quoted
from ...reading.source import Table
from ...wording import counted, listed
from ..json_rows import table_of
from .results import at, list_at, logged, parameters, results_table, text_at, visible_text

REQUESTS, REPLIES = "an OpenAI Batch input file", "an OpenAI Batch output file"
_Row = dict[str, str]


def is_request(value: Any) -> bool:
    return at(value, "custom_id") is not None and isinstance(at(value, "body"), dict)


def is_reply(value: Any) -> bool:
    failed = isinstance(at(value, "error"), dict) and at(value, "response") is None
    return at(value, "custom_id") is not None and (failed or at(value, "response", "body") is not None)


def read_requests(name: str, entries: Iterable[Entry], row_word: str, notes: list[str]) -> Table:
    rows = ((number, _request(entry)) for number, entry in entries)
    return results_table(name, REQUESTS, rows, row_word, notes)


def read_replies(name: str, entries: Iterable[Entry], row_word: str, notes: list[str]) -> Table:
    rows = [(number, row) for number, entry in entries for row in _replies(entry)]
    models = Counter(row["model"] for _, row in rows if row["model"])
    for _, row in rows:
        # A request that failed names no model.
        row["system"] = row["model"] or (next(iter(models)) if len(models) == 1 else PurePath(name).stem)
    return results_table(name, REPLIES, rows, row_word, notes)


def _request(entry: Any) -> _Row:
    body = at(entry, "body")
    prompt = at(body, "messages") or at(body, "input") or at(body, "prompt")
    if instructions := at(body, "instructions"):
        turns = prompt if isinstance(prompt, list) else [{"role": "user", "content": prompt}]
        prompt = [{"role": "system", "content": instructions}, *turns]
    return {
        "case_id": text_at(entry, "custom_id"),
        "prompt": as_text(prompt),
        "model": text_at(body, "model"),
        **parameters(body, {"reasoning_effort": at(body, "reasoning", "effort")}),
    }


def _replies(entry: Any) -> Iterator[_Row]:
    body = at(entry, "response", "body")
    created = text_at(body, "created") or text_at(body, "created_at")
    is_time = created.isascii() and created.isdigit() and len(created) <= 10
    for trial, choice in enumerate(list_at(body, "choices") or [None], 1):
        message, refusal = at(choice, "message"), text_at(choice, "message", "refusal")
        messages = (item for item in list_at(body, "output") if at(item, "type") == "message")
        yield {
            "case_id": text_at(entry, "custom_id"),
            "system": "",
            "output": logged(
                [{"role": "assistant", "content": None, **message}]
                if isinstance(message, dict)
                else list_at(body, "output")
            )
            or visible_text(at(message, "content"))
            or text_at(choice, "text")
            or refusal
            or "\n".join(visible_text(at(item, "content")) for item in messages),
            "trial": str(trial),
            "model": text_at(body, "model"),
            "generated_at": datetime.fromtimestamp(int(created), UTC).isoformat() if is_time else "",
            "finish_reason": "refusal" if refusal else _ending(choice, body),
        }


def _ending(choice: Any, body: Any) -> str:
    if at(choice, "error") or at(body, "status") in ("failed", "cancelled"):
        return "error"
    return text_at(choice, "finish_reason") or text_at(body, "incomplete_details", "reason")


def joined(tables: Sequence[Table], cases: Table | None, problems: Problems) -> list[Table]:
    """`tables` without the files of requests, whose prompts and parameters go to the replies."""
    inputs = [table for table in tables if table.tool == REQUESTS]
    outputs = [table for table in tables if table.tool == REPLIES]
    others = [table for table in tables if table.tool not in (REQUESTS, REPLIES)]
    if inputs and not outputs:
        problems.add(*(f"{t.name}: holds a batch's requests only. Give its output file too." for t in inputs))
        return others
    if not inputs and cases is not None and cases.tool == REQUESTS:
        inputs = [cases]
    if not inputs and cases is None and outputs:
        problems.add(*(f"{t.name}: holds a batch's replies only. Give its input file too." for t in outputs))
        return others
    if not inputs:
        return list(tables)

    requests: dict[str, list[tuple[Table, _Row]]] = {}
    for table in inputs:
        for _, row in table.entries():
            requests.setdefault(row["case_id"], []).append((table, row))
    answered = {(row["case_id"], row["model"]) for t in outputs for _, row in t.entries() if row["model"]}
    models = {model for _, model in answered}
    done, own_instructions = [], _told_differently(requests)
    for position, table in enumerate(outputs):
        partner = inputs[position] if len(inputs) == len(outputs) else None
        rows, notes = [], list(table.notes)
        for number, reply in table.entries():
            place = f"{table.name}, {table.row_word} {number}: the custom_id {quoted(reply['case_id'])}"
            asked = requests.get(reply["case_id"], [])
            matches = _matching(asked, reply)
            if len(matches) > 1 and partner is not None:
                matches = [request for source, request in asked if source is partner]
                if (note := f"{table.name} was paired with {partner.name}, by their order.") not in notes:
                    notes.append(note)
            if not matches:
                problems.add(
                    f"{place} is not in {listed((t.name for t in inputs), last='or')}. Add its input file."
                )
            elif len(matches) > 1:
                problems.add(
                    f"{place} fits several requests. Give one input file for each output file, in order."
                )
            elif reply["model"] or not _was_retried(matches[0], answered, models, len(asked)):
                rows.append((number, _merged(matches[0], reply, reply["case_id"] in own_instructions)))
        if rows:
            done.append(replace(table_of(table.name, rows, table.row_word, notes), tool=REPLIES))
    replied = {case_id for table in outputs for case_id in table.column("case_id")}
    if done and (unanswered := [case_id for case_id in requests if case_id not in replied]):
        done[-1].notes.append(
            f"The output files hold no reply to {counted(len(unanswered), 'request')}: "
            f"{listed(map(quoted, unanswered))}."
        )
    return [*others, *done]


def _matching(asked: Sequence[tuple[Table, _Row]], reply: _Row) -> list[_Row]:
    """A reply names a dated snapshot, such as gpt-4o-mini-2024-07-18 for gpt-4o-mini."""
    requests = list({tuple(request.items()): request for _, request in asked}.values())
    fitting = [request for request in requests if reply["system"].startswith(request["model"])]
    longest = max((len(request["model"]) for request in fitting), default=0)
    return [request for request in fitting if len(request["model"]) == longest] or requests


def _was_retried(request: _Row, answered: set[tuple[str, str]], models: set[str], times: int) -> bool:
    return times == 1 and any((request["case_id"], model) in answered for model in models)


def _told_differently(requests: Mapping[str, Sequence[tuple[Table, _Row]]]) -> set[str]:
    """The cases whose requests differ. If there are any, so might those that some batch lacks."""
    differing = {case for case, asked in requests.items() if len({row["prompt"] for _, row in asked}) > 1}
    usual = median_high([len(requests[case]) for case in differing] or [0])
    # A system may have only a few of the cases. A request that was sent again is no further system.
    systems = (len({(row["model"], row["prompt"]) for _, row in requests[case]}) for case in differing)
    batches = max([usual, *systems])
    return differing | {case for case, asked in requests.items() if len(asked) < batches}


def _merged(request: _Row, reply: _Row, own_instructions: bool) -> _Row:
    row = request | {key: value for key, value in reply.items() if value or key not in request}
    row["system"] = request["model"] or reply["system"]
    if own_instructions and request["prompt"].startswith("[{"):
        # Instructions that differ between batches are part of the system, and would give it away.
        turns = list_in(request["prompt"])
        given = [turn for turn in turns if at(turn, "role") in ("system", "developer")]
        if given:
            row["prompt"] = as_text([turn for turn in turns if turn not in given])
            row["prompt_template"] = "\n\n".join(visible_text(at(turn, "content")) for turn in given)
    return row
