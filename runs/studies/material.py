"""The outputs that a draft would put before raters, and those that are missing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice

from django.db.models import QuerySet

from evaluations.bulk import parser, unparsed
from evaluations.core.canonical import content_hash
from evaluations.core.content.cleaning import Cleaning
from evaluations.core.content.conversations import TOOL_CALLS, counts, final_answer, searchable
from evaluations.core.content.parts import (
    ASSISTANT,
    MEDIA_TEXTS,
    Content,
    for_raters,
    is_text,
    messages_in,
    plain_text,
)
from evaluations.core.content.stored import StoredPane, identity, loaded, stored
from evaluations.core.protocol.stopping import first_cases
from evaluations.core.protocol.units import Slot
from evaluations.core.records import OutputRow, Parts
from evaluations.core.stages import TEXTS, stage
from evaluations.core.tables.answers import read_again
from evaluations.core.wording import counted, listed
from evaluations.models import Case, Study

from ..models import Output, Run, Setup
from .asides import Asides
from .measures import measuring
from .panes import ShownCells
from .settings import StudySettings

EMPTIED = "empty after cleaning"
SHOWN_GAPS = 20


@dataclass(frozen=True)
class Candidate:
    output: int
    original_hash: str
    text: str
    """As raters would see it, after cleaning."""
    measures: dict[str, float]
    model: str
    parts: Parts | None = None
    panes: list[StoredPane] | None = None
    asides_hash: str = ""
    """Of its system prompts and reasoning as they came, shown or not."""
    bare_hash: str = ""
    """As an upload of it would be known: without the system prompts and reasoning that it was given back, with
    its cleaned turns read again, and with its levelled images compressed."""
    bare_size: int | None = None
    """Its length in that form."""

    @cached_property
    def shown_hash(self) -> str:
        return identity(self.text, self.parts)

    @property
    def searched(self) -> str:
        """For tells."""
        return searchable(loaded("", self.parts)) if self.parts else self.text

    @property
    def is_media(self) -> bool:
        return bool(self.parts) and self.text in MEDIA_TEXTS

    @property
    def changed(self) -> bool:
        return (self.bare_hash or self.shown_hash) != self.original_hash

    @property
    def cleaned_hash(self) -> str:
        """Empty unless cleaning changed it."""
        digest = self.bare_hash or self.shown_hash
        return digest if self.text and digest != self.original_hash else ""

    def with_turns_read_again(self) -> "Candidate":
        """If only an answer that never had another turn counted, a reply would say whether cleaning took one."""
        text, parts, _ = read_again(self.parts or [])
        if not text or parts == self.parts:
            return self
        return replace(self, bare_hash=identity(text, parts), bare_size=len(text))


@dataclass(frozen=True)
class Gap:
    case_id: str
    slot: Slot
    cause: str

    @property
    def is_incomplete(self) -> bool:
        return self.cause != "missing" and not self.cause.startswith("empty")

    @property
    def what(self) -> str:
        trial = f", trial {self.slot.trial}," if self.slot.trial > 1 else ""
        return f'the output of "{self.slot.system}"{trial} is {self.cause}'

    def __str__(self) -> str:
        return f'case "{self.case_id}": {self.what}'


def gaps_in_words(gaps: Sequence[Gap]) -> str:
    """Those of one system and cause are named together, since a system often lacks many cases."""
    alike: dict[tuple[Slot, str], list[Gap]] = defaultdict(list)
    for gap in gaps:
        alike[gap.slot, gap.cause].append(gap)

    def together(group: list[Gap]) -> str:
        cases = listed((f'"{gap.case_id}"' for gap in group), SHOWN_GAPS)
        return f"{group[0].what} in cases {cases}" if len(group) > 1 else str(group[0])

    return f"{counted(len(gaps), 'output')} cannot be rated: {listed(map(together, alike.values()), SHOWN_GAPS)}."


@dataclass(frozen=True)
class Material:
    systems: list[str]
    cases: dict[str, dict[Slot, Candidate]]
    """Those that go into the study, under its rule for missing outputs."""
    gaps: list[Gap]
    left_out: list[str]
    incomplete: int
    """The outputs that were accepted though they were cut off, broken off or refused."""
    cells: ShownCells
    aside_warnings: list[str]

    @property
    def size(self) -> int:
        return sum(map(len, self.cases.values()))

    @property
    def emptied(self) -> bool:
        """Whether a cleaning rule leaves nothing of some output."""
        return any(gap.cause == EMPTIED for gap in self.gaps)

    def rows(self) -> list[OutputRow]:
        return [
            OutputRow(case_id, slot.system, output.searched, slot.trial, parts=output.parts)
            for case_id, outputs in self.cases.items()
            for slot, output in outputs.items()
        ]


def withdrawn_before(study: Study) -> list[str]:
    """The cases that a clone leaves out, because the study that it was made from had withdrawn them."""
    return list(Setup.objects.values_list("withdrawn", flat=True).get(study=study))


def cases_on_offer(study: Study) -> QuerySet[Case]:
    return study.suite.cases.exclude(case_id__in=withdrawn_before(study))


def cases_taken(study: Study, settings: StudySettings) -> set[str]:
    """All, or the sample. It is drawn from the ids alone, so no output has a say in it."""
    offered = set(cases_on_offer(study).values_list("case_id", flat=True))
    return first_cases(offered, settings.seed, settings.sample) or offered


def system_names(runs: Iterable[Run]) -> dict[tuple[int, str], str]:
    """What a study calls each run's systems. A name that two runs share gets the run's id."""
    named = [
        (run, system)
        for run in runs
        for system in (
            run.outputs.values_list("system", flat=True).distinct()
            if run.mode == Run.Mode.IMPORTED
            else [run.label]
        )
    ]
    uses = Counter(system for _, system in named)
    return {
        (run.pk, system): system if uses[system] == 1 else f"{system} ({run.key})" for run, system in named
    }


def _only_answer(whole: Content, cleaning: Cleaning) -> Content | None:
    """Not yet cleaned, where cleaning leaves no more of a conversation. As a turn it would show that a rule struck."""
    if not (turns := messages_in(whole)):
        return None
    if cleaning.final_answer_only:
        return final_answer(whole)
    if not cleaning.rewrites_text:
        return None
    left = list(islice((turn for turn in turns if for_raters((turn,), cleaning.apply)), 2))
    return left[0].parts if len(left) == 1 and left[0].role == ASSISTANT and is_text(left[0].parts) else None


def gather(study: Study, settings: StudySettings, runs: Sequence[Run], only: Sequence[str] = ()) -> Material:
    """Of every case that the study takes, or `only` of those with these ids."""
    stage(TEXTS)
    names = system_names(runs)
    usable: dict[str, dict[Slot, Candidate]] = defaultdict(dict)
    causes: dict[tuple[str, Slot], str] = {}
    trials: dict[str, set[int]] = {name: set() for name in names.values()}
    fields = ("pk", "run", "case__case_id", "system", "trial", "text", "text_hash")
    rows = Output.objects.filter(run__in=runs).values_list(
        *fields, *unparsed("measures", "facts", "spare_measures"), "problem", "accepted", "parts", "asides"
    )
    parsed, slot_of = parser(), cache(Slot)
    rows = rows.filter(case__case_id__in=only) if only else rows
    measures_of, incomplete, conversing = measuring(study), 0, False
    cells = ShownCells(settings.show or (), study.suite, runs)
    asides = Asides(settings.cleaning)
    taken = set(only).difference(withdrawn_before(study)) if only else cases_taken(study, settings)
    for row in rows.iterator(2000):
        pk, run, case_id, system, trial, text, digest, measures, facts, spare, problem, accepted = row[:12]
        if settings.sample and case_id not in taken:
            continue
        parts, own_asides = row[12:]
        asides_hash = content_hash(own_asides) if own_asides else ""
        slot = slot_of(names[run, system], trial)
        if parts or own_asides:
            whole = loaded(text, parts)
            conversing |= TOOL_CALLS in parsed(measures)
            if parts and (answer := _only_answer(whole, settings.cleaning)) is not None:
                whole, parts = answer, None
                # As a plain answer has them. Dropped here alone, those that are kept would mark the other system.
                own_asides = [aside | {"before": 0} for aside in own_asides or ()]
            content = for_raters(whole, settings.cleaning.apply)
            shown = plain_text(content)
        else:
            shown = settings.cleaning.apply(text)
        trials[slot.system].add(trial)
        barred = "" if settings.accept_incomplete and text.strip() else problem
        if accepted or (shown and not shown.isspace() and not barred):
            incomplete += bool(problem)
            if own_asides:
                asides.add(case_id, slot, whole, own_asides)
            usable[case_id][slot] = Candidate(
                pk,
                digest,
                shown,
                measures_of(parsed(measures), parsed(spare)),
                parsed(facts).get("model", ""),
                parts and stored(content),
                cells.output_panes(pk, settings.cleaning.apply) if cells.differing else None,
                asides_hash,
            )
            if parts and settings.cleaning.rewrites_text and messages_in(content):
                usable[case_id][slot] = usable[case_id][slot].with_turns_read_again()
        else:
            causes[case_id, slot] = barred or (EMPTIED if text.strip() else "empty")
    for case_id, slot, content in asides.restored({c: list(usable[c]) for c in asides.outputs}, len(trials)):
        bare = usable[case_id][slot]
        usable[case_id][slot] = replace(
            bare,
            text=plain_text(content),
            parts=stored(content),
            bare_hash=bare.bare_hash or bare.shown_hash,
            bare_size=bare.bare_size or len(bare.text),
        )
    if conversing:
        # Only an upload that has a conversation is counted on import. Another run's answers are plain.
        plain = {key: float(count) for key, count in counts(()).items()}
        for outputs in usable.values():
            outputs |= {slot: replace(each, measures=plain | each.measures) for slot, each in outputs.items()}
    expected = [Slot(system, trial) for system in sorted(trials) for trial in sorted(trials[system] or [1])]
    case_ids = sorted(taken)
    gaps = [
        Gap(case_id, slot, causes.get((case_id, slot), "missing"))
        for case_id in case_ids
        for slot in expected
        if slot not in usable[case_id]
    ]
    dropped = {gap.case_id for gap in gaps} if settings.missing_outputs == "drop" else set()
    cases = {c: dict(sorted(usable[c].items())) for c in case_ids if usable[c] and c not in dropped}
    left_out = [case_id for case_id in case_ids if case_id not in cases]
    return Material(sorted(trials), cases, gaps, left_out, incomplete, cells, asides.warnings())
