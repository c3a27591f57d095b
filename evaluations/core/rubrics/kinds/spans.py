"""Raters mark the errors in an output. Each weighs by its category and severity, and their sum is a penalty."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from string import ascii_lowercase
from typing import Annotated, Literal, NotRequired, Self, TypedDict

from pydantic import Field, JsonValue, ValidationInfo, field_validator

from ...reading.cells import BadCell
from ...reading.documents import Line
from ...reading.jsontext import as_text
from ...reading.problems import quoted
from ...wording import counted, listed
from ..cells import folded, listed_in
from ..differences import Change, differs
from ..dimension import MISSING, SLIP, Passage, Question, braced, closed_object
from ..fields import EntryError, Weight, whole_number
from ..marks import WORD, Mark, agree, located, marked_words
from ..outcome import Better, Outcome

MAX_SPANS = 500
MAX_CATEGORIES = 100
MAX_SEVERITIES = 9
FREE_LETTERS = [letter for letter in ascii_lowercase if letter not in "nl"]
"""N and L say that there is nothing to mark, and that something is left out."""


class Span(TypedDict):
    start: int | None
    end: int | None
    category: NotRequired[str | None]
    severity: NotRequired[str | None]


def top_of(category: str) -> str:
    return category.partition("/")[0].strip()


def labels_of(given: Iterable[str], name: str) -> set[str]:
    """The categories or the severities in cells that hold lists of spans."""
    spans = (entry for cell in given for entry in listed_in(cell) or () if isinstance(entry, dict))
    return {" ".join(as_text(span.get(name)).split()) for span in spans} - {""}


def categories_with(known: Sequence[str], given: Iterable[str]) -> list[str]:
    """And each further one in these cells, under its top category as that was first spelt."""
    categories = {folded(own): own for own in known}
    tops = {folded(top_of(own)): top_of(own) for own in known}
    for category in sorted(labels_of(given, "category")):
        top = tops.setdefault(folded(top_of(category)), top_of(category))
        categories.setdefault(folded(category), "/".join([top, *category.split("/", 1)[1:]]))
    return list(categories.values())


class Spans(Question):
    kind: Literal["spans"]
    better: Better = "lower"
    categories: tuple[Line, ...] = Field((), max_length=MAX_CATEGORIES)
    """What stands before a slash is the top category."""
    severities: dict[Line, Weight] = Field({}, max_length=MAX_SEVERITIES)
    weights: dict[Line, dict[Line, Weight]] = {}
    """Exceptions to `severities`, by category or top category."""
    cap: Annotated[Weight, Field(gt=0)] | None = None

    stored = (*Question.stored, "categories", "severities", "weights", "cap")
    answered_as = "a list of `{start, end, category, severity}` in code points, or `[]` for none"
    starter = {"severities": {"minor": 1, "major": 5}}
    reads_text = True
    identifies_case = True
    labelled = "which words are marked"

    @field_validator("categories")
    @classmethod
    def _distinct(cls, categories: tuple[str, ...]) -> tuple[str, ...]:
        spellings: dict[str, str] = {}
        for position, category in enumerate(categories):
            top = top_of(category)
            if not top:
                raise EntryError(
                    f'"{category}" has nothing before its slash. Name its top category', position
                )
            if category in categories[:position]:
                raise EntryError(f'"{category}" is listed twice. Remove one', position)
            if spellings.setdefault(top.lower(), top) != top:
                raise EntryError(f'"{top}" is also spelt "{spellings[top.lower()]}". Choose one', position)
        return categories

    @field_validator("weights")
    @classmethod
    def _known(cls, weights: dict[str, dict[str, float]], info: ValidationInfo) -> object:
        if {"categories", "severities"} <= info.data.keys():
            categories = {*info.data["categories"], *map(top_of, info.data["categories"])}
            for category, own in weights.items():
                if category not in categories:
                    raise EntryError(
                        f'"{category}" is not among the categories. Add it there', category, "[key]"
                    )
                for severity in own.keys() - info.data["severities"].keys():
                    cause = f'"{severity}" is not among the severities. Add it there'
                    raise EntryError(cause, category, severity, "[key]")
        return weights

    @property
    def has_points(self) -> bool:
        return False

    @cached_property
    def tops(self) -> list[str]:
        return list(dict.fromkeys(map(top_of, self.categories)))

    @property
    def rising_severities(self) -> dict[str, float]:
        """Their written order is no part of the rubric: a database may not keep it."""
        return dict(sorted(self.severities.items(), key=lambda entry: entry[::-1]))

    @property
    def exceptions(self) -> list[tuple[str, str, float]]:
        return sorted((c, severity, w) for c, own in self.weights.items() for severity, w in own.items())

    @property
    def category_keys(self) -> dict[str, list[tuple[str, str, str]]]:
        """By top category, or "" for those without a slash: each category, its own name, and its key."""
        names = {c: c.partition("/")[2].strip() or c for c in self.categories}
        keys: dict[str, str] = {}
        for initial_only in (True, False):
            for category, name in names.items():
                wanted = name.lower()[:1] if initial_only else [*name.lower(), *FREE_LETTERS]
                free = (key for key in wanted if key in FREE_LETTERS and key not in keys.values())
                keys[category] = keys.get(category) or next(free, "")
        groups: dict[str, list[tuple[str, str, str]]] = {}
        for category, name in names.items():
            group = "" if name == category else top_of(category)
            groups.setdefault(group, []).append((category, name, keys[category]))
        return groups

    @property
    def none_words(self) -> str:
        return "No errors" if self.better == "lower" else "Nothing to mark"

    @property
    def most(self) -> int:
        return MAX_SPANS

    def _weight(self, category: str, severity: str) -> float:
        tables = (self.weights.get(category, {}), self.weights.get(top_of(category), {}), self.severities)
        return next((table[severity] for table in tables if severity in table), 1)

    def marks(self, answer: Sequence[Span]) -> list[Mark]:
        def mark(span: Span) -> Mark:
            start, end = span["start"], span["end"]
            labels = span.get("category") or "", span.get("severity") or ""
            text = "" if start is None else self.subject.text[start:end]
            return Mark(start, end, text, *labels, self._weight(*labels))

        return list(map(mark, answer))

    def without_crlf(self, answer: object) -> object:
        def moved(span: object) -> object:
            if not isinstance(span, dict):
                return span
            ends = {end: span[end] for end in ("start", "end") if type(span.get(end)) is int}
            return span | {end: at - self.subject.text.count("\r\n", 0, at) for end, at in ends.items()}

        return list(map(moved, answer)) if isinstance(answer, list) else answer

    def outcomes(self) -> list[Outcome]:
        heaviest = max([1, *self.severities.values(), *(weight for _, _, weight in self.exceptions)])
        whole = Outcome(
            self.key, self.name, "interval", 0, self.cap or MAX_SPANS * heaviest, bounded=bool(self.cap)
        )
        parts = (
            replace(
                whole,
                key=f"{self.key}.{top}",
                name=f"{self.name}: {top[0].upper()}{top[1:]}",
                parent=self.key,
            )
            for top in self.tops
        )
        return [whole, *parts]

    def values(self, answer: Sequence[Span]) -> dict[str, float]:
        weights: dict[str, list[float]] = {self.key: [], **{f"{self.key}.{top}": [] for top in self.tops}}
        for mark in self.marks(answer):
            weights[self.key].append(mark.weight)
            if mark.category:
                weights[f"{self.key}.{top_of(mark.category)}"].append(mark.weight)
        # Rounded, so that three tenths are 0.3 in an export.
        return {key: min(round(sum(own), 9), self.cap or math.inf) for key, own in weights.items()}

    def part_labels(self, answer: Sequence[Span]) -> list[int]:
        return marked_words(self.subject.text, self.marks(answer))

    def problems(self, answer: object) -> dict[str, str]:
        if not isinstance(answer, list):
            return {self.key: MISSING if answer is None else "Give a list of spans, or [] for none."}
        if len(answer) > MAX_SPANS:
            return {self.key: f"An answer takes at most {MAX_SPANS} spans, and this has {len(answer):,}."}
        for number, span in enumerate(answer, 1):
            for problem in self._span_problems(span):
                return {self.key: f"Span {number}: {problem}."}
        return {}

    def _span_problems(self, span: object) -> Iterator[str]:
        """No sentence repeats what was sent, since a judge's may be shown while a study is blind."""
        if isinstance(span, dict) and "quote" in span and "start" not in span:
            yield "a judge's quote must stand in the output, letter for letter. A rater gives start and end"
        if not isinstance(span, dict) or not {"start", "end"} <= span.keys() <= Span.__annotations__.keys():
            yield "give an object with start and end, and no other key but category and severity"
            return
        start, end, length = span["start"], span["end"], len(self.subject.text)
        if type(start) is not int or type(end) is not int:
            if (start, end) != (None, None):
                yield "start and end are whole numbers, or both null for something left out"
        elif start >= end:
            yield "end must be above start"
        elif start < 0 or end > length:
            yield f"it lies outside the output. Offsets count code points, from 0 to {length:,}"
        for name, known in self._choices.items():
            if not known and span.get(name) is not None:
                yield f"this question takes no {name}"
            elif known and span.get(name) not in known:
                lead = "give a" if span.get(name) is None else "the rubric has no such"
                yield f"{lead} {name}. Choose {listed(known, 8, 'or')}"

    @property
    def _choices(self) -> dict[str, list[str]]:
        return {"category": list(self.categories), "severity": list(self.rising_severities)}

    def accepts(self) -> object:
        return set(self.categories), set(self.severities)

    def missed(self, answer: Sequence[Span], reference: Sequence[Span]) -> list[str]:
        return [] if agree(self.marks(answer), self.marks(reference)) else [self.key]

    def from_form(self, fields: Mapping[str, str]) -> JsonValue:
        try:
            answer: JsonValue = json.loads(fields.get(self.key, ""))
        except (ValueError, RecursionError):
            return None
        return answer

    def from_table(self, given: Mapping[str, str]) -> JsonValue:
        """The cell is a JSON list of spans. One that comes with its `text` is moved to where that stands."""
        cell = given.get(self.key, "")
        if (entries := listed_in(cell)) is None:
            return [] if cell == self.none_words else cell or None
        return [self._span_in(entry) if isinstance(entry, dict) else None for entry in entries]

    def _span_in(self, entry: Mapping[str, object]) -> JsonValue:
        start, end = (whole_number(as_text(entry.get(name))) for name in ("start", "end"))
        quote, text = as_text(entry.get("text")), self.subject.text
        if start is not None and quote and text[start:end] != quote:
            # Some tools count UTF-16 units, or a line break as two.
            places = [match.span() for match in re.finditer(re.escape(quote), text)]
            nearest = min(places, key=lambda place: abs(place[0] - (start or 0)), default=None)
            if not (place := nearest or located(quote, text, ())):
                raise BadCell(
                    f"the marked words {quoted(quote)} are not in the output. Give it as it was rated."
                )
            start, end = place
        labels = {
            name: next((own for own in known if folded(own) == folded(label)), label or None)
            for name, known in self._choices.items()
            for label in [as_text(entry.get(name))]
            if known
        }
        return {"start": start, "end": end, **labels}

    def taking(self, given: Iterable[str]) -> Self:
        categories = categories_with(self.categories, given) if self.categories else ()
        return self.replacing(categories=tuple(categories))

    def cells(self, answer: Sequence[Span]) -> dict[str, object]:
        marks = (mark.quote + (mark.labels and f" ({mark.labels})") for mark in self.marks(answer))
        return {self.key: "; ".join(marks) or self.none_words}

    def words(self, answer: Sequence[Span]) -> dict[str, str]:
        """Pages show the marks themselves on the text."""
        summary = f"{counted(len(answer), 'mark')}, weighing {self.values(answer)[self.key]:g}"
        return {self.key: summary if answer else self.none_words}

    def judge_instructions(self) -> Iterator[str]:
        yield "Give a list with one entry for each place to mark, or [] if there is none."
        yield (
            "Its quote is copied from the output letter for letter, and is no longer than it takes to find "
            'that one place. For something that is left out, the quote is "".'
        )
        for name, known in self._choices.items():
            if known:
                yield f"Its {name} is one of: {json.dumps(known, ensure_ascii=False)}"

    def judge_blank(self) -> str:
        labels = {name: f'"<{name}>"' for name, known in self._choices.items() if known}
        return "[" + braced({"quote": '"<words of the output>"', **labels}) + ", ...]"

    def judge_schema(self) -> Mapping[str, object]:
        labels = {name: {"type": "string", "enum": known} for name, known in self._choices.items() if known}
        return {"type": "array", "items": closed_object({"quote": {"type": "string"}, **labels})}

    def for_judge(self, answer: Sequence[Span]) -> JsonValue:
        entries = (
            {"quote": m.text, "category": m.category, "severity": m.severity} for m in self.marks(answer)
        )
        return [{name: text for name, text in e.items() if text or name == "quote"} for e in entries]

    def from_judge(self, given: JsonValue) -> JsonValue:
        """An entry whose quote is not in the output gets no offsets, and so has a problem."""
        if not isinstance(given, list) or len(given) > MAX_SPANS:
            return given
        spans: list[JsonValue] = []
        taken: set[tuple[int, int]] = set()
        for entry in given:
            entry = entry if isinstance(entry, dict) else {}
            labels = {name: entry[name] for name, known in self._choices.items() if known and name in entry}
            quote = entry.get("quote", False)
            if quote in ("", None):
                spans.append({"start": None, "end": None, **labels})
            elif isinstance(quote, str) and (place := located(quote, self.subject.text, taken)):
                taken.add(place)
                spans.append({"start": place[0], "end": place[1], **labels})
            else:
                spans.append({"quote": ""})
        return spans

    def sample(self, chance: Random, near: list[JsonValue] | None = None) -> JsonValue:
        if near is not None:
            return [span for span in near if chance.random() >= SLIP]
        words = list(WORD.finditer(self.subject.text))
        return [
            {"start": word.start(), "end": word.end()}
            | {name: chance.choice(known) for name, known in self._choices.items() if known}
            for word in chance.sample(words, min(len(words), chance.randint(0, 2)))
        ]

    @property
    def scoring_words(self) -> str:
        weighs = ", ".join(f"{name} {weight:g}" for name, weight in self.rising_severities.items())
        capped = f", up to {self.cap:g} for one rating" if self.cap else ""
        each = f"Each mark weighs by its severity: {weighs}" if weighs else "Each mark weighs 1"
        return f"{each}. The weights are added{capped}."

    def explanation(self) -> Iterator[Passage]:
        yield Passage(f"Raters mark stretches of the output, or something left out. {self.scoring_words}")
        if self.categories:
            yield Passage(title="Categories", bullets=self.categories)
        if self.exceptions:
            yield Passage(header=("Category", "Severity", "Weighs instead"), rows=self.exceptions)

    def changes_since(self, old: Self) -> Iterator[Change]:
        same = set(old.categories) == set(self.categories)
        lists = (", ".join(spans.categories) for spans in (old, self))
        yield from differs("categories", "may_shift" if same else "incomparable", "the categories", *lists)
        yield from differs("weights", "incomparable", "the scoring", old.scoring_words, self.scoring_words)
        tables = ("\n".join("{}, {}: {:g}".format(*row) for row in each.exceptions) for each in (old, self))
        yield from differs("weights", "incomparable", "the exceptions", *tables)
