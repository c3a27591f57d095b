"""Label Studio's JSON export: tasks, each with its data and its annotations."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...errors import Refused
from ...reading.jsontext import Entry, as_text, value_in
from ...reading.problems import quoted
from ...reading.source import Table
from ...wording import counted, listed
from ..json_rows import table_of
from ..names import closeness, is_known, snake_case
from ..wide import side_of
from .results import at, list_at, text_at

TOOL = "Label Studio"
TASK, RATER, SECONDS = "(task)", "(annotator)", "(seconds)"
_FIELDS = {"rating": "rating", "number": "number", "pairwise": "selected", "textarea": "text"}
_LISTS, _SPANS = ("choices", "taxonomy"), "labels"


def is_export(table: Table) -> bool:
    if not {"data", "annotations"} <= set(table.columns):
        return False
    return any(isinstance(value_in(cell), dict) for cell in table.column("data")[:20])


def annotations(table: Table) -> Table:
    """A row for each annotation, with its task's data and a column for each control."""
    left_out = Counter[str]()
    kept = list(_standing(table, left_out))
    results = [result for *_, annotation in kept for result in list_at(annotation, "result")]
    types = {_control(result): text_at(result, "type") for result in results if _is_read(result)}
    if not types:
        raise Refused(
            f"{table.name}: no task has an annotation with a rating, choice or marked text. Check the export."
        )
    fields = {key for _, _, data, _ in kept for key in data}
    stems = _asked_of_several(results, fields)
    names = {control: stems.get(control, control) for control in types}
    names = {control: f"{name} (answer)" if name in fields else name for control, name in names.items()}
    several = {_control(r) for r in results if len(list_at(r, "value", text_at(r, "type"))) > 1}
    about = {_control(result): _object(result) for result in results}
    objects = sorted({about[control] for control in stems})
    types = {c: kind for c, kind in types.items() if not objects or about[c] in objects or kind == "textarea"}

    def rows() -> Iterator[Entry]:
        for number, task, data, annotation in kept:
            own = {TASK: task, RATER: _annotator(annotation), SECONDS: text_at(annotation, "lead_time")}
            given = list_at(annotation, "result")
            for rated in objects or [""]:
                answers = {
                    names[c]: _answer(c, kind, given, data, several=c in several)
                    for c, kind in types.items()
                    if about[c] == rated or about[c] not in objects
                }
                yield number, _about(data, rated, objects) | own | answers

    notes = [f"{table.name} was read as a {TOOL} export.", *table.notes]
    notes += [f"{table.name}: left out {counted(count, what)}." for what, count in left_out.items()]
    if unread := about.keys() - types.keys():
        notes.append(f"{table.name}: {listed(map(quoted, sorted(unread)))} gave no answers of their own.")
    roles = {
        names[c]: "comment" if kind == "textarea" else f"dimension:{names[c]}" for c, kind in types.items()
    }
    roles |= {TASK: "ignore", RATER: "rater", SECONDS: "seconds"}
    roles |= {} if objects else _rated_field({about[control] for control in types}, fields)
    read = table_of(table.name, rows(), table.row_word, notes)
    return replace(read, tool=TOOL, roles=roles, folder=table.folder)


def _rated_field(objects: set[str], fields: set[str]) -> dict[str, str]:
    """Where no field is named like an output, it is the one that all the controls are about."""
    if len(objects) > 1 or any(
        closeness(field, "output") is not None or side_of(field) in ("b", "2") for field in fields
    ):
        return {}
    return {name: "output" for name in objects & fields if not is_known(name)}


def _standing(table: Table, left_out: Counter[str]) -> Iterator[tuple[int, str, dict[str, Any], Any]]:
    """Each annotator's last annotation of each task, with the task's place, id and data."""
    for number, task in table.entries():
        data, latest = value_in(task["data"]), {}
        given = list_at(value_in(task["annotations"]))
        for annotation in sorted(given, key=lambda each: text_at(each, "updated_at")):
            if at(annotation, "was_cancelled"):
                left_out["skipped annotation"] += 1
                continue
            if _annotator(annotation) in latest:
                left_out["superseded annotation"] += 1
            latest[_annotator(annotation)] = annotation
        if not latest:
            left_out["unannotated task"] += 1
        for annotation in latest.values():
            yield number, task.get("id") or str(number), data if isinstance(data, dict) else {}, annotation


def _annotator(annotation: Any) -> str:
    who = at(annotation, "completed_by")
    return (
        text_at(who, "email") or text_at(who, "id") if isinstance(who, dict) else as_text(who)
    ) or "unknown"


def _is_read(result: Any) -> bool:
    """What is said of a marked stretch belongs to that span."""
    if at(result, "value", "start") is not None:
        return text_at(result, "type") == _SPANS and text_at(result, "value", "start").isdecimal()
    return text_at(result, "type") in (*_FIELDS, *_LISTS) and at(result, "value", "x") is None


def _control(result: Any) -> str:
    return text_at(result, "from_name") or text_at(result, "type")


def _object(result: Any) -> str:
    return text_at(result, "to_name").removeprefix("$")


def _asked_of_several(results: Sequence[Any], fields: set[str]) -> dict[str, str]:
    """The common name of controls such as quality_a and quality_b, where each is about another field of the data."""
    controls: dict[str, dict[str, str]] = defaultdict(dict)
    for control, rated in {(_control(r), _object(r)) for r in results if _is_read(r)}:
        words = snake_case(control).replace(snake_case(rated), "")
        stem = (words if words != snake_case(control) else words.removesuffix(side_of(control))).strip("_")
        if rated in fields and stem:
            controls[stem][control] = rated
    return {c: stem for stem, own in controls.items() if len(set(own.values())) > 1 for c in own}


def _about(data: Mapping[str, Any], rated: str, objects: Sequence[str]) -> dict[str, Any]:
    """Of a task with several outputs, the data about one. A field such as model_a names the system of answer_a."""
    if not rated:
        return dict(data)
    naming = {
        side_of(key): key
        for key in data
        if closeness(key, "system_a") is not None or closeness(key, "system_b") is not None
    }
    shared = {key: cell for key, cell in data.items() if key not in (*objects, *naming.values())}
    return shared | {"system": data.get(naming.get(side_of(rated), ""), rated), "output": data.get(rated)}


def _answer(
    control: str, kind: str, results: Sequence[Any], data: Mapping[str, Any], *, several: bool
) -> str:
    own = [result for result in results if _control(result) == control and _is_read(result)]
    if kind == _SPANS:
        return json.dumps([span for result in own for span in _spans(result, results, data)])
    if not own:
        return ""
    if kind in _LISTS:
        chosen = list_at(own[0], "value", kind)
        labels = [
            "/".join(map(as_text, each)) if isinstance(each, list) else as_text(each) for each in chosen
        ]
        return json.dumps(labels) if several else "".join(labels)
    value = at(own[0], "value", _FIELDS[kind])
    return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _spans(result: Any, results: Sequence[Any], data: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """A choice that was made for the same region is its severity."""
    beside = (other for other in results if at(other, "id") and at(other, "id") == at(result, "id"))
    severity = next(filter(None, (text_at(other, "value", "choices", 0) for other in beside)), "")
    place = {name: text_at(result, "value", name) for name in ("start", "end")}
    words = text_at(result, "value", "text")
    if not any(isinstance(field, str) and words in field for field in data.values()):
        # The export may write a line break in the marked words as a backslash and an n.
        words = words.replace("\\n", "\n")
    for label in list_at(result, "value", _SPANS) or [""]:
        yield place | {"text": words, "category": as_text(label), "severity": severity}
