"""Raters choose one option, or all that apply. Each option yields its share, and may give points."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator

from ...reading.cells import is_missing
from ...reading.documents import Line
from ...wording import listed
from ..cells import folded, labels_in
from ..differences import Change, differs
from ..dimension import MISSING, SLIP, Passage, Question
from ..fields import DecimalPoints, EntryError, Keyed, repeated_keys
from ..outcome import Outcome

MAX_OPTIONS = 50
NONE = "None of these"

Answer = str | list[str]


def _option_key(key: str) -> str:
    if not re.fullmatch(r"[^\W_][\w-]{0,63}", key):
        cause = f'"{key[:80]}" cannot be an option\'s key. Use up to 64 letters, digits, _ or -'
        raise EntryError(cause + ", as in {key: very_good, label: Very good}", in_form=cause)
    return key


class Option(Keyed):
    key: Annotated[str, AfterValidator(_option_key)]
    label: Line | None = None
    points: DecimalPoints | None = None

    stored = ("key", "label", "points")

    @model_validator(mode="before")
    @classmethod
    def _plain_key(cls, given: object) -> object:
        if isinstance(given, bool):
            return {"key": str(given).lower()}
        return {"key": given} if isinstance(given, str | int | float) else given

    @property
    def words(self) -> str:
        return self.label or self.key[0].upper() + self.key[1:].replace("_", " ")


class Button(NamedTuple):
    value: str
    words: str
    keys: str
    points: float


class Choice(Question):
    kind: Literal["choice"]
    multiple: bool = False
    options: tuple[Option, ...] = Field(min_length=2, max_length=MAX_OPTIONS)

    stored = (*Question.stored, "multiple", "options")
    answered_as = "an option's key; with `multiple` a list of them, or `[]` for none"
    starter = {"options": [{"label": ""}, {"label": ""}]}

    @field_validator("options")
    @classmethod
    def _options_fit(cls, options: tuple[Option, ...], info: ValidationInfo) -> tuple[Option, ...]:
        for position, cause in repeated_keys([option.key for option in options]):
            raise EntryError(cause, position, "key")
        points = [option.points for option in options]
        if None in points and set(points) != {None}:
            cause = (
                f'"{options[points.index(None)].key}" has no points. Give points to all options or to none'
            )
            raise EntryError(cause, points.index(None), "points")
        if None not in points and len({*points, 0} if info.data.get("multiple") else {*points}) == 1:
            raise ValueError("every answer gives the same points. Change one, or give no points")
        return options

    @cached_property
    def _points(self) -> dict[str, float]:
        return {option.key: option.points for option in self.options if option.points is not None}

    @property
    def has_points(self) -> bool:
        return bool(self._points)

    @property
    def labelled(self) -> str:  # type: ignore[override]
        return "" if self.multiple else "the option chosen"

    def part_labels(self, answer: str) -> list[str]:
        return [answer]

    @property
    def buttons(self) -> list[Button]:
        """Past nine, every number has two digits, so that none is the start of another."""
        width = len(str(len(self.options)))
        buttons = [
            Button(option.key, option.words, f"{number:0{width}}", option.points or 0)
            for number, option in enumerate(self.options, 1)
        ]
        return buttons + ([Button("", NONE, "0" * width, 0)] if self.multiple else [])

    def _chosen(self, answer: Answer) -> list[Option]:
        return [option for option in self.options if option.key in (answer if self.multiple else [answer])]

    def outcomes(self) -> list[Outcome]:
        own, leanings, points = [], dict(self._points), self._points.values()
        if self.has_points and self.multiple:
            low, high = (round(sum(side(0, each) for each in points), 9) for side in (min, max))
            own = [Outcome(self.key, self.name, "ordinal", low, high)]
        elif self.has_points:
            own = [Outcome(self.key, self.name, "ordinal", min(points), max(points))]
            # More of an option in the middle may have come from above or from below.
            leanings = {key: (p == max(points)) - (p == min(points)) for key, p in self._points.items()}
        return own + [
            Outcome(
                *(f"{self.key}.{option.key}", f"{self.name}: {option.words}", "nominal", 0, 1, self.key),
                opposed=leanings.get(option.key, 1) < 0,
                neutral=leanings.get(option.key, 1) == 0,
            )
            for option in self.options
        ]

    def values(self, answer: Answer) -> dict[str, float]:
        chosen = [option.key for option in self._chosen(answer)]
        own = {self.key: round(sum(self._points[key] for key in chosen), 9)} if self.has_points else {}
        return own | {f"{self.key}.{option.key}": int(option.key in chosen) for option in self.options}

    def problems(self, answer: object) -> dict[str, str]:
        if answer is None:
            return {self.key: MISSING}
        keys = [option.key for option in self.options]
        known = listed((f'"{key}"' for key in keys), MAX_OPTIONS, "or")
        if not self.multiple:
            return {} if answer in keys else {self.key: f"Answer {known}."}
        if not isinstance(answer, list) or not all(key in keys for key in answer):
            return {self.key: f"Give a list of any of {known}, or [] for none."}
        return {} if len(set(answer)) == len(answer) else {self.key: "Give each option only once."}

    def missed(self, answer: Answer, reference: Answer) -> list[str]:
        return [] if self._chosen(answer) == self._chosen(reference) else [self.key]

    def accepts(self) -> object:
        return self.multiple, {option.key for option in self.options}

    def conditions(self) -> dict[str, dict[str, str]]:
        return {self.key: {option.key: option.words for option in self.options}}

    def from_form(self, fields: Mapping[str, str]) -> JsonValue:
        if not self.multiple:
            return fields.get(self.key) or None
        ticked: list[JsonValue] = [o.key for o in self.options if f"{self.key}.{o.key}" in fields]
        return ticked if ticked or f"{self.key}." in fields else None

    def from_table(self, given: Mapping[str, str]) -> JsonValue:
        """An option is known by its key or its label, and a single one also by its points."""
        cell = given.get(self.key, "")
        keys = {folded(option.key): option.key for option in self.options}
        keys |= {folded(option.words): option.key for option in self.options}
        scored = {f"{points:g}": key for key, points in self._points.items() if not self.multiple}
        scored = scored if len(scored) == len(self._points) else {}
        exact = {option.words.casefold(): option.key for option in self.options}

        def key_of(label: str) -> str:
            label = " ".join(label.split())
            if label in exact.values():
                return label
            return exact.get(label.casefold()) or scored.get(label) or keys.get(folded(label), label)

        if folded(cell) not in keys and is_missing(cell):
            return [] if self.multiple and folded(cell) == "none" else None
        labels = labels_in(cell)
        if not self.multiple:
            return key_of(labels[0]) if len(labels) == 1 else cell
        if labels == [cell] and folded(cell) not in keys:
            labels = [] if folded(cell) == "none" else re.split(r"[;|,]", cell)
        return list(dict.fromkeys(map(key_of, labels)))

    def cells(self, answer: Answer) -> dict[str, object]:
        return {self.key: "; ".join(option.key for option in self._chosen(answer)) or "(none)"}

    def words(self, answer: Answer) -> dict[str, str]:
        return {self.key: ", ".join(option.words for option in self._chosen(answer)) or NONE}

    def named_values(self) -> dict[float, str]:
        names: dict[float, list[str]] = {}
        for option in self.options if self.has_points and not self.multiple else ():
            names.setdefault(self._points[option.key], []).append(option.words)
        return {points: " or ".join(words) for points, words in names.items()}

    def judge_instructions(self) -> Iterator[str]:
        several = "Give a list of the keys of all options that apply, or [] if none does."
        yield several if self.multiple else "Give the key of one option."
        yield from (f"- {option.key}: {option.words}" for option in self.options)

    def judge_blank(self) -> str:
        keys = listed((f'"{option.key}"' for option in self.options), MAX_OPTIONS, "or")
        return f"[<any of {keys}>]" if self.multiple else f"<{keys}>"

    def judge_schema(self) -> Mapping[str, object]:
        key = {"type": "string", "enum": [option.key for option in self.options]}
        return {"type": "array", "items": key} if self.multiple else key

    def from_judge(self, given: JsonValue) -> JsonValue:
        """A strict schema cannot forbid naming an option twice."""
        if isinstance(given, list) and all(isinstance(key, str) for key in given):
            return list(dict.fromkeys(given))
        return given

    def sample(self, chance: Random, near: Answer | None = None) -> JsonValue:
        keys = [option.key for option in self.options]
        if not self.multiple:
            return chance.choice(keys) if near is None or chance.random() < SLIP else str(near)
        slip = 0.5 if near is None else SLIP / 2
        return [key for key in keys if (key in (near or ())) != (chance.random() < slip)]

    def explanation(self) -> Iterator[Passage]:
        header: Sequence[str] = ("Option", "Key", "Points")[: 2 + self.has_points]
        rows = [(option.words, option.key, option.points)[: len(header)] for option in self.options]
        text = (
            "Raters choose all options that apply, or none." if self.multiple else "Raters choose one option."
        )
        yield Passage(text, header=header, rows=rows)

    def changes_since(self, old: Self) -> Iterator[Change]:
        numbers = ("several" if choice.multiple else "one" for choice in (old, self))
        yield from differs("range", "incomparable", "how many options may be chosen", *numbers)
        was, now = ({option.key: option for option in choice.options} for choice in (old, self))
        for key in (key for key in was if key not in now):
            yield Change("options", "incomparable", f'the option "{key}" was removed.', was[key].words)
        for key in (key for key in now if key not in was):
            yield Change("options", "incomparable", f'the option "{key}" was added.', "", now[key].words)
        kept = [key for key in was if key in now]
        orders = (", ".join(keys) for keys in (kept, [key for key in now if key in was]))
        yield from differs("reordered", "may_shift", "the order of the options", *orders)
        for key in kept:
            labels = was[key].label or "", now[key].label or ""
            yield from differs("labels", "may_shift", f'the label of "{key}"', *labels)
            points = ("" if option.points is None else str(option.points) for option in (was[key], now[key]))
            yield from differs("points", "incomparable", f'what "{key}" earns', *points)
