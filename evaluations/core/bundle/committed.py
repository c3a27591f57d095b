"""The files of a bundle that launch fixed, as plain values. Each is read once, when a check first needs it."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

from ..canonical import Keyed, content_hash
from ..content.parts import plain_text
from ..content.stored import identity, loaded
from ..errors import Refused
from ..limits import MAX_PLANNED
from ..protocol.designs import Design, design_for
from ..protocol.format_v1 import HelpingScore
from ..protocol.plan import FORMATS, Plan, commitment, make_plan, ratings_planned
from ..protocol.routing import Routing
from ..protocol.settings import BlindSettings
from ..protocol.stopping import first_cases
from ..protocol.units import Slot
from ..records import Parts
from ..results.ratings import Origin, UnitFacts
from ..rubrics.rubric import Rubric
from ..rubrics.subject import UNBOUND, Subject
from .archive import MAX_PLAN_BYTES, Failed, Reader, parsed
from .recomputing import length_by

T = TypeVar("T")
Files = TypeVar("Files", bound="Committed")
Json = dict[str, Any]
MAX_PLAN_STEPS = 1_000_000_000
# What reading a value of the wrong shape raises. pydantic's error is a ValueError.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def part(files: str) -> Callable[[Callable[[Files], T]], "functools.cached_property[T]"]:
    """Cached, and so is its failure: several checks may need a large file that is broken at its end."""

    def decorate(read: Callable[[Files], T]) -> "functools.cached_property[T]":
        @functools.wraps(read)
        def guarded(self: Files) -> T:
            if read.__name__ not in self.failures:
                try:
                    return read(self)
                except Failed as failure:
                    self.failures[read.__name__] = str(failure)
                except MALFORMED:
                    self.failures[read.__name__] = f"A value in {files} is missing or of the wrong kind."
            raise Failed(self.failures[read.__name__])

        return functools.cached_property(guarded)

    return decorate


class Shown(NamedTuple):
    """A row of outputs.jsonl, with hashes in place of its texts."""

    origin: Origin
    original: str
    shown: str
    panes: tuple[str | None, ...]
    """As raters saw them, and as their cells came."""
    asides: str | None


def _identity(text: str, parts: Parts | None, line: int) -> str:
    """The plan commits to parts, and the figures come from their text."""
    if parts and plain_text(loaded(text, parts)) != text:
        raise Failed(f"outputs.jsonl, line {line:,}: the text is not that of the parts.")
    return identity(text, parts)


class Committed:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.failures: dict[str, str] = {}
        self._shared: dict[Any, Any] = {}

    def _one_copy(self, value: T) -> T:
        """A million ratings repeat few values."""
        shared: T = self._shared.setdefault(value, value)
        return shared

    @part("secret.txt")
    def secret(self) -> Keyed:
        return Keyed(bytes.fromhex(self.reader.whole("secret.txt").decode()))

    @part("plan.json")
    def commitment(self) -> str:
        """Of the plan's bytes as they stand."""
        return commitment(self.secret, self.reader.whole("plan.json", MAX_PLAN_BYTES))

    @part("plan.json")
    def plan(self) -> Json:
        """Each seat's order is kept only as its length and its hash."""
        plan = parsed(self.reader.whole("plan.json", MAX_PLAN_BYTES), "plan.json")
        plan["orders"] = {seat: (len(order), content_hash(order)) for seat, order in plan["orders"].items()}
        return plan

    @part("plan.json")
    def settings(self) -> BlindSettings:
        return BlindSettings.model_validate(self.plan["options"])

    @part("rubric.json")
    def rubric(self) -> Rubric:
        return Rubric.model_validate(self.reader.document("rubric.json"))

    @part("plan.json")
    def routing(self) -> Routing | None:
        if not self.settings.route_by:
            return None
        return Routing(self.plan["groups"], self.settings.seat_tags or ())

    @part("plan.json")
    def derived(self) -> Plan:
        """The plan as the secret and the seed give it."""
        settings = self.settings
        slots = {
            c: [Slot(o["system"], o["trial"]) for o in given] for c, given in self.plan["outputs"].items()
        }
        units = {case_id: self.design.count(given) for case_id, given in slots.items()}
        # A small file must not be able to ask for a large computation.
        idle = sum(not n for n, _ in self.plan["orders"].values()) if settings.route_by else 0
        checks = (settings.raters - idle) * len(settings.attention_checks)
        if ratings_planned(units, settings) + checks != sum(n for n, _ in self.plan["orders"].values()):
            raise Failed("The plan's orders do not give every output its ratings.")
        if (format := self.plan["format"]) not in FORMATS:
            raise Failed(f"This release lacks format {format!r:.20} of the plan. Upgrade blindeval.")
        steps = sum(n * n * settings.fewest_raters for n in units.values()) if format == 1 else 0
        if steps > MAX_PLAN_STEPS or sum(map(self.design.choices, slots.values())) > MAX_PLANNED:
            raise Refused("The bundle's plan has more outputs in a case than can be derived again.")
        return make_plan(
            slots,
            self.design,
            secret=self.secret,
            seed=settings.seed,
            seats=settings.raters,
            ratings=settings.ratings_per_output,
            overlap=settings.overlap or 0,
            checks=len(settings.attention_checks),
            looks=bool(settings.stopping),
            crowd=bool(settings.crowd),
            routing=self.routing,
            format=format,
        )

    @part("cases.jsonl")
    def sampled(self) -> set[str]:
        """The ids of the cases that the study was to take, whether they had outputs or not."""
        ids = {row["case_id"] for row in self.reader.rows("cases.jsonl")}
        ids.difference_update(self.plan.get("withdrawn_before", ()))
        return first_cases(ids, self.settings.seed, self.settings.sample) or ids

    @part("plan.json")
    def design(self) -> Design:
        return design_for(self.rubric, self.settings, self.plan["baseline"])

    @part("outputs.jsonl")
    def outputs(self) -> dict[tuple[str, Slot], Shown]:
        outputs = {}
        for number, row in enumerate(self.reader.rows("outputs.jsonl"), 1):
            system, text = self._one_copy(row["system"]), row["text"]
            place = (self._one_copy(row["case_id"]), Slot(system, row["trial"]))
            if place in outputs:
                raise Failed(f"outputs.jsonl, line {number:,}: this case, system and trial came before.")
            measures = {self._one_copy(key): value + 0.0 for key, value in row["measures"].items()}
            description = self.plan["descriptions"].get(system, "")
            words = length_by(self.reader.manifest["methods"], text)
            origin = Origin(row["item"], system, row["trial"], words, measures, description)
            shown = original = _identity(text, row.get("parts"), number)
            if "original" in row:
                original = _identity(row["original"], row.get("original_parts"), number)
            panes = tuple(content_hash(row[name]) if name in row else None for name in ("panes", "columns"))
            asides = content_hash(row["asides"]) if row.get("asides") else None
            outputs[place] = Shown(origin, original, shown, self._one_copy(panes), asides)
        return outputs

    def case_panes(self) -> Iterator[Json]:
        """The rows of panes.jsonl, which only a study that showed its cases' columns has."""
        return self.reader.rows("panes.jsonl") if "panes.jsonl" in self.reader.entries else iter(())

    @part("the cases or outputs")
    def subjects(self) -> dict[str, Subject]:
        """By unit; none unless the rubric reads them."""
        rubric = self.rubric
        if not rubric.reads_subject:
            return {}
        columns = {row["case_id"]: rubric.columns_of(row["extra"]) for row in self.reader.rows("cases.jsonl")}
        outputs = self.reader.rows("outputs.jsonl") if rubric.reads_text else ()
        texts = {(row["case_id"], Slot(row["system"], row["trial"])): row["text"] for row in outputs}
        return {
            unit.key: Subject(tuple(texts.get((c, slot), "") for slot in unit.slots), columns[c])
            for c, planned in self.derived.units.items()
            for unit in planned
        }

    @part("the cases or outputs")
    def units(self) -> dict[str, UnitFacts]:
        domains = {row["case_id"]: row["domain"] for row in self.reader.rows("cases.jsonl")}
        units = {
            unit.key: UnitFacts(
                c,
                domains[c],
                tuple(self.outputs[c, slot].origin for slot in unit.slots),
                self.subjects.get(unit.key, UNBOUND),
            )
            for c, planned in self.derived.units.items()
            for unit in planned
        }
        return dict(sorted(units.items()))

    def helping_scores(self) -> Iterator[HelpingScore]:
        return cast(Iterator[HelpingScore], self.reader.rows("judged.jsonl"))
