"""Which question each dimension of the ratings answers: one of a rubric's, or one that follows from the answers."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...errors import Refused
from ...reading import cells
from ...reading.documents import validated
from ...reading.problems import quoted
from ...records import Level
from ...rubrics.cells import folded, labelled_step, labels_in, listed_in, number_in
from ...rubrics.dimension import Question
from ...rubrics.kinds.choice import MAX_OPTIONS
from ...rubrics.kinds.scale import MAX_STEPS, MOST_BUTTONS
from ...rubrics.kinds.spans import categories_with, labels_of
from ...rubrics.rubric import RESERVED_KEYS, Rubric
from ...rubrics.scoring import Answers
from ...rubrics.sets import EACH
from ...wording import listed
from ..names import plain, snake_case
from ..tools import mqm

LONGEST_LABEL = 80
_DECIDING = ("total", "overall")
Definition = dict[str, object]


@dataclass
class Asked:
    """A dimension as the files have it."""

    form: str
    file: str
    cells: Counter[str] = field(default_factory=Counter)
    level: Level | None = None
    better: str = ""

    @property
    def has_spans(self) -> bool:
        lists = [listed_in(cell) for cell in self.cells]
        return None not in lists and all(isinstance(entry, dict) for own in lists for entry in own or ())


def fields_of(rubric: Rubric) -> dict[str, str]:
    """The key of each question and of each of its items, by the names that a column could give it."""
    items = [key for question in rubric.asked for key in question.wording() if key != question.key]
    bare = Counter(plain(key.partition(".")[2]) for key in items)
    return (
        {name: key for key in items if bare[name := plain(key.partition(".")[2])] == 1}
        | {
            plain(words): question.key
            for question in rubric.asked
            for words in (question.question, question.name)
            if words
        }
        | {plain(key): key for key in (*items, *(question.key for question in rubric.asked))}
    )


def matched(rubric: Rubric, asked: Mapping[str, Asked], notes: list[str]) -> tuple[Rubric, dict[str, str]]:
    """The rubric, with room for the files' categories, and the field of it that each dimension answers."""
    known, questions = fields_of(rubric), {question.key: question for question in rubric.asked}
    fields = {name: known[plain(name)] for name in asked if plain(name) in known}
    # The parts of a case's own criteria, and the figures that an export derives from an answer.
    fields |= {name: name for name in asked if name not in fields and name.partition(".")[0] in questions}
    others = [name for name in asked if name not in fields and name not in rubric.outcomes]
    open_keys = [
        key for key in questions if key not in {field.partition(".")[0] for field in fields.values()}
    ]
    for name in list(others):
        fitting = [key for key in open_keys if _fits(questions[key], asked[name])]
        if len(fitting) == 1 and sum(_fits(questions[fitting[0]], asked[other]) for other in others) == 1:
            fields[name] = fitting[0]
            others.remove(name)
            open_keys.remove(fitting[0])
            notes.append(f"{quoted(name)} was taken as the rubric's question {quoted(fitting[0])}.")
    if needed := [key for key in open_keys if not questions[key].may_be_absent]:
        raise Refused(
            f"The rubric asks {listed(map(quoted, needed))}, and the ratings answer {listed(map(quoted, asked), 20)}. "
            "Rename or map their columns, or give no rubric to take the questions from the ratings."
        )
    for name, key in fields.items():
        if key in questions and questions[key].comparative != (asked[name].form != "value"):
            what = "compares outputs" if questions[key].comparative else "is asked of each output"
            raise Refused(
                f"{asked[name].file}: the rubric's {quoted(key)} {what}, and these ratings of it do not."
            )
    if others:
        notes.append(f"Left out, since the rubric does not ask them: {listed(map(quoted, others), 20)}.")
    wider = {
        key: questions[key].taking(asked[name].cells) for name, key in fields.items() if key in questions
    }
    if changed := [key for key in wider if wider[key].as_json() != questions[key].as_json()]:
        notes.append(
            f"The ratings have categories that {listed(map(quoted, changed))} lacked. They were added to this study's "
            "rubric, and weigh as their severity does."
        )
        dimensions = [wider.get(dimension.key, dimension).as_json() for dimension in rubric.dimensions]
        rubric = validated(Rubric, {**rubric.as_json(), "dimensions": dimensions}, "The rubric")
    return rubric, fields


def _fits(question: Question, asked: Asked) -> bool:
    return question.comparative == (asked.form != "value") and question.reads_text == asked.has_spans


def inferred(
    name: str, asked: Mapping[str, Asked], lower: Collection[str], notes: list[str]
) -> tuple[Rubric, dict[str, str]]:
    """A question for each dimension, which any rating may leave out. They have no total."""
    keys = dict(zip(asked, _keys(asked, RESERVED_KEYS), strict=True))
    lowered = {own for own, key in keys.items() if {plain(own), plain(key)} & set(map(plain, lower))}
    dimensions: list[Definition] = []
    for own in sorted(asked, key=lambda own: plain(own) not in _DECIDING):
        if asked[own].better == "neither" or all(map(cells.is_missing, asked[own].cells)):
            notes.append(
                f"{quoted(own)} was left out, as it has no answers on which a system could do better."
            )
            del keys[own]
            continue
        definition = {"key": keys[own], "name": own[0].upper() + own[1:].replace("_", " "), "optional": True}
        better = {"better": "lower"} if own in lowered or asked[own].better == "lower" else {}
        dimensions.append(definition | _question(own, asked[own], notes) | better)
    ranges: dict[str, list[str]] = {}
    for each in (each for each in dimensions if "max" in each):
        ranges.setdefault(f"{each['min']} to {each['max']}", []).append(quoted(str(each["key"])))
    notes += (
        f"The scale of {listed(own)} was taken as {ends}, from the answers." for ends, own in ranges.items()
    )
    where = next(iter(asked.values())).file
    if not dimensions:
        raise no_answers(where)
    about = "Its questions were taken from ratings that were given elsewhere."
    return validated(Rubric, {"name": name, "description": about, "dimensions": dimensions}, where), keys


def no_answers(file: str) -> Refused:
    return Refused(f"{file}: holds no ratings, as no cell has an answer. Add some, or choose another file.")


def required_where_answered(rubric: Rubric, answers: Sequence[Answers]) -> Rubric:
    """A question that no rating leaves out is required of a judge too, and of the raters of a clone."""
    parts = [(given, list(given.get(EACH, {}).values()) or [given]) for given in answers]

    def is_left(question: Question) -> bool:
        return any(
            question.key not in own
            for whole, each in parts
            for own in ([whole] if question.comparative else each)
        )

    return rubric.replacing(dimensions=tuple(q.replacing(optional=is_left(q)) for q in rubric.asked))


def _keys(names: Iterable[str], reserved: Collection[str] = (), start: str = r"[^\W\d_]") -> list[str]:
    keys: dict[str, str] = {}
    for name in names:
        stem = name if re.fullmatch(r"[\w-]{1,55}", name) else snake_case(name)[:55].rstrip("_")
        stem = stem if re.match(start, stem) else f"q_{stem}".rstrip("_")
        stem = {"value": "score"}.get(stem, f"{stem}_rated") if stem.lower() in reserved else stem
        key = next(
            key
            for key in (stem, *(f"{stem}_{n}" for n in range(2, len(keys) + 3)))
            if key.lower() not in keys
        )
        keys[key.lower()] = key
    return list(keys.values())


def _question(name: str, asked: Asked, notes: list[str]) -> Definition:
    if asked.form == "rank":
        return {"kind": "ranking", "question": "Rank the outputs.", "ties": True}
    if asked.form == "vote":
        sizes = {abs(float(cell)) for cell in asked.cells if cells.looks_numeric(cell)}
        steps = 3 if not sizes else 5 if sizes <= {0, 0.5, 1} else 7
        return {"kind": "preference", "question": "Which output is better?", "steps": steps}
    if asked.has_spans:
        return _spans(name, asked, notes)
    given = {cell: times for cell, times in asked.cells.items() if not cells.is_missing(cell)}
    numeric = sum(times for cell, times in given.items() if cells.looks_numeric(cell) or labelled_step(cell))
    is_yes_or_no = {folded(cell) for cell in given} <= {"yes", "no", "y", "n", "true", "false", "0", "1"}
    in_digits = sum(times for cell, times in given.items() if any(map(str.isdigit, cell)))
    # Where most are digits, a word is a slip, and is refused by its row.
    if is_yes_or_no or (2 * min(numeric, in_digits) > sum(given.values()) and asked.level != "nominal"):
        return _numbers(name, asked, given) | {"in_total": False}
    return _words(name, asked, notes)


def _numbers(name: str, asked: Asked, given: Iterable[str]) -> Definition:
    numbers = {number for cell in given if (number := _number(cell)) is not None} or {0}
    low, high = math.floor(min(numbers)), math.ceil(max(numbers))
    if max(-low, high) > 1000:
        raise Refused(
            f"{asked.file}: {quoted(name)} runs from {min(numbers):g} to {max(numbers):g}, and an answer lies from "
            "-1,000 to 1,000. Divide its values, or map the column to ignore."
        )
    low, high = (low, high) if low < high else (0, 1) if low == 0 else (low - 1, high)
    most = {"ordinal": MAX_STEPS, "nominal": 2, None: MOST_BUTTONS}.get(asked.level, 0)
    if high - low >= most or any(number % 1 for number in numbers):
        return {"kind": "slider", "min": low, "max": high}
    labels = dict(filter(None, map(labelled_step, sorted(given))))
    return {"kind": "scale", "min": low, "max": high, "labels": {k: _line(v) for k, v in labels.items()}}


def _number(cell: str) -> float | None:
    try:
        return number_in(cell)
    except cells.BadCell:
        return None


def _line(label: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in label).split())[:200]


def _words(name: str, asked: Asked, notes: list[str]) -> Definition:
    answers = [cell for cell in asked.cells if not cells.is_missing(cell) or folded(cell) == "none"]
    spellings = sorted({_line(label) for cell in answers for label in labels_in(cell)} - {""})
    # Punctuation tells A+ from A-, and letter case tells nothing.
    labels = sorted({label.casefold(): label for label in spellings}.values(), key=str.casefold)
    if not labels or len(labels) > MAX_OPTIONS or max(map(len, labels)) > LONGEST_LABEL:
        notes.append(f"{quoted(name)} was read as free text, which gives no figure.")
        return {"kind": "text"}
    notes.append(
        f"{quoted(name)} has words for answers, so each is counted as a share, of which more is taken as better. "
        "To give them points, use a rubric."
    )
    if len(labels) == 1:
        labels.append("(anything else)")
    keys = _keys([label.lower() for label in labels], start=r"[^\W_]")
    multiple = any(listed_in(cell) is not None for cell in answers)
    options = [{"key": key, "label": label} for key, label in zip(keys, labels, strict=True)]
    return {"kind": "choice", "multiple": multiple, "options": options}


def _spans(name: str, asked: Asked, notes: list[str]) -> Definition:
    severities = {folded(label): label for label in sorted(labels_of(asked.cells, "severity"))}
    if unknown := [label for label in severities.values() if folded(label) not in mqm.SEVERITIES]:
        raise Refused(
            f"{asked.file}: it is not known what the severity {listed(map(quoted, unknown))} weighs. "
            f"Write {listed(mqm.SEVERITIES, last='or')}, or give a rubric that has it."
        )
    categories = categories_with((), asked.cells)
    weights = {
        category: own
        for category in categories
        if (own := {s: w for s in severities.values() if (w := mqm.exception(category, s)) is not None})
    }
    notes.append(
        f"{quoted(name)} is weighed as WMT does: 5 for a major error, 1 for a minor one, 0.1 for minor punctuation, 25 "
        "for a non-translation, and 0 for a source issue or a reinterpretation. For other weights, use a rubric."
        if severities
        else f"{quoted(name)} counts the marked stretches, and fewer are taken as better."
    )
    return {
        "kind": "spans",
        "question": "Mark each error.",
        "categories": categories,
        "severities": {label: mqm.SEVERITIES[key] for key, label in severities.items()},
        "weights": weights,
    }
