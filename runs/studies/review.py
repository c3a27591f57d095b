"""What a draft would launch with, and what stands in its way. It names systems: see `withholding`."""

from dataclasses import dataclass
from functools import cached_property

from evaluations.core.canonical import Keyed
from evaluations.core.content.parts import for_raters, plain_text
from evaluations.core.errors import Blocker
from evaluations.core.limits import MAX_PLANNED
from evaluations.core.protocol import plan as planning
from evaluations.core.protocol.designs import design_for
from evaluations.core.protocol.plan import Plan
from evaluations.core.protocol.routing import Routing
from evaluations.core.protocol.settings import FEWEST_RATED
from evaluations.core.protocol.stopping import first_cases
from evaluations.core.protocol.units import MOST_ITEMS, Slot
from evaluations.core.rubrics.example import Example
from evaluations.core.rubrics.marks import Mark
from evaluations.core.rubrics.scoring import answer_marks
from evaluations.core.rubrics.sheet import Sheet
from evaluations.core.rubrics.subject import Subject
from evaluations.core.tables.bookkeeping import is_for_raters
from evaluations.core.wording import counted, listed
from evaluations.models import BLIND, State, Study
from evaluations.suites import unfit_cases

from ..models import Judging, Run, Setup
from ..same_texts import (
    cleaning_in,
    outputs_as_criteria,
    runs_of,
    studies_sharing_texts,
    studies_using,
    studies_with_same_texts,
)
from . import cautions
from .drafts import settings_of
from .groups import Groups
from .levelling import Levelled, idle_rules
from .material import Material, gaps_in_words, gather, system_names, withdrawn_before
from .pane_checks import pane_blockers, pane_warnings, uneven_case_blockers
from .panes import hidden_columns, hiding_note
from .shared_baseline import shares_only_its_baseline
from .tells import BlindTell, LabelledTell, draft_tells, unlabelled


@dataclass
class Draft:
    """A draft study with the outputs that it would launch with."""

    study: Study
    on_page: bool = False
    """Its blockers then name a setting by its label, and otherwise by its key."""

    def __post_init__(self) -> None:
        self.settings, self.blind_settings = settings_of(self.study), self.study.blind_settings
        self.runs, self.withdrawn = list(runs_of(self.study)), withdrawn_before(self.study)
        self.design = design_for(self.study.rubric, self.blind_settings, self.settings.baseline)
        self.levelled = Levelled((), self.settings.cleaning)
        """Of no file until the launch."""
        self.judging: Judging | None = None
        """At the launch: the pass of the judge that helps, if one does."""

    @cached_property
    def systems(self) -> list[str]:
        return sorted(set(system_names(self.runs).values()))

    @cached_property
    def material(self) -> Material:
        return gather(self.study, self.settings, self.runs)

    @cached_property
    def usable(self) -> dict[str, list[Slot]]:
        """The cases that have something to rate. A lone output can be neither in a pair nor in a set."""
        return {
            case_id: list(outputs)
            for case_id, outputs in self.material.cases.items()
            if self.design.usable(list(outputs))
        }

    @cached_property
    def slots(self) -> dict[str, list[Slot]]:
        """Those that people rate: all, or with a judge's help a random part."""
        if not (assist := self.blind_settings.judge_assist):
            return self.usable
        rated = first_cases(self.usable, self.blind_settings.seed, assist.cases)
        return {case_id: slots for case_id, slots in self.usable.items() if case_id in rated}

    @cached_property
    def groups(self) -> Groups | None:
        return (
            Groups(self.settings, self.study.suite, self.runs, self.slots) if self.settings.route_by else None
        )

    @property
    def routing(self) -> Routing | None:
        return self.groups.routing if self.groups else None

    @property
    def overlap(self) -> int:
        return min(self.blind_settings.overlap or 0, len(self.slots))

    @cached_property
    def tells(self) -> list[LabelledTell]:
        return draft_tells(self.study, self.settings, self.material)

    def blind_tells(self) -> list[BlindTell]:
        return unlabelled(self.tells)

    def counts(self) -> dict[str, int]:
        return {
            "cases": len(self.material.cases),
            "systems": len(self.systems),
            "outputs": self.material.size,
        }

    def plan(self, secret: Keyed) -> Plan:
        return planning.make_plan(
            self.slots,
            self.design,
            secret=secret,
            seed=self.blind_settings.seed,
            seats=self.blind_settings.raters,
            ratings=self.blind_settings.ratings_per_output,
            overlap=self.overlap,
            checks=len(self.blind_settings.attention_checks),
            looks=bool(self.blind_settings.stopping),
            crowd=bool(self.blind_settings.crowd),
            routing=self.routing,
        )

    def blockers(self) -> list[Blocker]:
        gaps, blind = self.material.gaps, self.blind_settings
        blockers = [
            Blocker("run", f"{run} is still generating. Wait for it, or cancel it.")
            for run in self.runs
            if run.busy
        ]
        if blockers:
            return blockers
        if gaps and blind.missing_outputs == "refuse":
            rule = "set missing_outputs to drop (leave those cases out) or keep (rate what there is)"
            accept = "set accept_incomplete to true"
            if self.on_page:
                rule = "choose another rule for “Missing or empty outputs” in the settings"
                accept = "tick that box in the settings"
            message = f"{gaps_in_words(gaps)} Supply what is missing, or {rule}."
            if any(gap.is_incomplete for gap in gaps):
                message += f" To rate incomplete outputs as they are, {accept}."
            return [Blocker("missing_outputs", message)]
        places = len(self.slots) * blind.ratings_per_output + self.overlap
        if not places:
            return [
                Blocker("no_cases", "No case is left that has outputs to rate. Supply the missing outputs.")
            ]
        if crowded := self.crowded(self.usable):
            return [Blocker("side_by_side", crowded)]
        if too_large := self._too_large():
            return [Blocker("size", too_large)]
        if copied := outputs_as_criteria(self.study.rubric, self.study.suite, self.runs):
            blockers.append(Blocker("criteria", copied))
        elif unfit := unfit_cases(self.study.rubric, self.study.suite, self.usable):
            blockers.append(Blocker("cases", unfit))
        if unmarkable := self._unmarkable():
            blockers.append(Blocker("rubric", unmarkable))
        if moved := self._checks_with_moved_marks():
            message = (
                f"Cleaning would move the text from under the marks of attention check {listed(moved)}. "
                "Write its output as it is after cleaning, and mark it again."
            )
            blockers.append(Blocker("attention_checks", message))
        if unhelpful := self._unhelpful_judge():
            blockers.append(Blocker("judge_assist", unhelpful))
        blockers += self._pane_blockers()
        if self.groups:
            blockers += self.groups.blockers()
        elif blind.raters > places:
            message = f"There is work for at most {counted(places, 'rater')}, not {blind.raters}. Have fewer."
            blockers.append(Blocker("raters", message))
        present = {slot.system for slots in self.slots.values() for slot in slots}
        if absent := [f'"{system}"' for system in self.material.systems if system not in present]:
            blockers.append(Blocker("systems", f"No output of {listed(absent)} would be rated. Supply some."))
        elif groups := self.design.unlinked(self.slots):
            apart = "; ".join(listed(group) for group in groups)
            blockers.append(
                Blocker("pairs", f"These groups of systems would never meet: {apart}. Allow more pairs.")
            )
        return blockers

    def _unhelpful_judge(self) -> str:
        if not (assist := self.blind_settings.judge_assist):
            return ""
        in_outputs = runs_of(self.study).filter(media__type="audio")
        if in_outputs.exists() or self.study.suite.media.filter(type="audio").exists():
            return "A judge is sent only text and images, and this study holds sound. Do without its help."
        if assist.cases >= len(self.usable):
            return (
                f"A judge helps only with cases that people do not rate, but they are to rate {assist.cases:,}, and "
                f"the study has {len(self.usable):,}. Add cases, have people rate fewer, or do without its help."
            )
        shown, chosen_from = (
            sum(map(n, self.slots.values())) for n in (self.design.count, self.design.choices)
        )
        if (each := assist.cases * shown // chosen_from) < FEWEST_RATED:
            return (
                f"With so few pairs for each case, people would compare each two systems in about {each} cases, and "
                f"a judge's help needs {FEWEST_RATED}. Have them rate more cases, or more pairs."
            )
        return ""

    def _unmarkable(self) -> str:
        """It names no case, since which outputs are no text may differ by system."""
        marking = [f"“{question.name}”" for question in self.study.rubric.asked if question.reads_text]
        outputs = (output for outputs in self.material.cases.values() for output in outputs.values())
        if not (marking and any(output.is_media for output in outputs)):
            return ""
        return (
            f"Raters cannot mark words in an image or a clip, as {listed(marking)} would have them do. "
            "Choose a rubric without spans, and ask for the faults with a choice or a text question."
        )

    def _checks_with_moved_marks(self) -> list[str]:
        """A check is cleaned like any output, but its marks were set on the text as it was written."""
        rubric, clean = self.study.rubric, self.settings.cleaning.apply

        def marks(check: Example, subject: Subject) -> list[dict[str, list[Mark]]]:
            return [answer_marks(s.rubric, s.own(check.reference)) for s in Sheet(rubric, subject).sections]

        return [
            str(number)
            for number, check in enumerate(
                self.blind_settings.attention_checks if rubric.reads_text else (), 1
            )
            if marks(check, check.subject)
            != marks(
                check, Subject(tuple(plain_text(for_raters(c, clean)) for c in check.contents), check.columns)
            )
        ]

    def crowded(self, cases: dict[str, list[Slot]]) -> str:
        """Whether some case has more outputs than a screen or a question takes."""
        if not self.study.side_by_side:
            return ""
        case_id = max(cases, key=lambda case_id: len(cases[case_id]))
        slots = cases[case_id]
        trials = ", with every trial" if len({slot.system for slot in slots}) < len(slots) else ""
        has = f'Case "{case_id}" has {len(slots)} outputs{trials}'
        if len(slots) > MOST_ITEMS:
            design = "a side-by-side study" if self.on_page else "design: side_by_side"
            return (
                f"{has}, and {design} shows at most {MOST_ITEMS}. "
                "Leave some systems or trials out, or choose another design."
            )
        cause = self.study.rubric.unfit_outputs(len(slots))
        return cause and f"{has} side by side, and {cause}, or make the design pairwise."

    def _too_large(self) -> str:
        """Counted without making the units, whose number grows with the square of the systems."""
        units = {case_id: self.design.count(slots) for case_id, slots in self.slots.items()}
        ratings = planning.ratings_planned(units, self.blind_settings)
        pairs = sum(map(self.design.choices, self.usable.values()))
        if max(ratings, pairs) <= MAX_PLANNED:
            return ""
        size = f"have {ratings:,} ratings" if ratings > MAX_PLANNED else f"choose among {pairs:,} pairs"
        way_out = ", or compare each system with the baseline only" if self.study.in_pairs else ""
        return (
            f"The plan would {size}, and the limit is {MAX_PLANNED:,}. Use fewer cases or systems{way_out}."
        )

    def _gap_warnings(self) -> list[str]:
        if self.material.gaps and self.blind_settings.missing_outputs == "refuse":
            return []  # They block the launch, and nothing is left out yet.
        return cautions.of_gaps(self.material, self.usable) + cautions.of_trials(self.design, self.slots)

    def _pane_blockers(self) -> list[Blocker]:
        uneven = uneven_case_blockers(self.material, self.slots)
        return [*pane_blockers(self.material, self.blind_settings, self.on_page), *uneven]

    def _content_warnings(self) -> list[str]:
        return pane_warnings(self.material, self.blind_settings, self.on_page) + self.material.aside_warnings

    @cached_property
    def hidden_columns(self) -> list[str]:
        return hidden_columns(self.study, self.runs)

    def warnings(self) -> list[str]:
        """What the coordinator should know. None of it stops a launch."""
        warnings, blind = self._gap_warnings() + self._content_warnings(), self.blind_settings
        warnings += idle_rules(self.study, self.settings.cleaning)
        if blind.show is None:
            warnings += hiding_note(list(filter(is_for_raters, self.hidden_columns)), on_page=self.on_page)
        if self.withdrawn:
            warnings.append(
                f"Left out, as withdrawn from the study that this was cloned from: {listed(self.withdrawn)}."
            )
        warnings += cautions.of_size(self.study, len(self.slots), on_page=self.on_page)
        warnings += cautions.of_team(self.study, self.settings, self.groups, on_page=self.on_page)
        if any(run.mode == Run.Mode.DETERMINISTIC for run in self.runs):
            warnings.append(
                "Some outputs were made in deterministic mode: they are placeholders, not a model's answers."
            )
        warnings += cautions.of_names(self.study, self.systems)
        if self.told_as_unblinded:
            warnings.append(
                "Some of these texts are in an unblinded study. Whoever saw its results should not rate."
            )
        if self.partly_blind:
            warnings.append(
                "A blind study holds some of these runs, but not the same set. Whoever rates in both can tell "
                "the shared systems' outputs from the others. So can whoever coordinates both, who is therefore "
                "logged as exposed, and then needs a written reason to rate."
            )
        if self.cleaned_otherwise:
            warnings.append(
                "A blind study has some of these texts and cleans them by other rules. Someone who rates in either "
                "and has an account here could use that to find out whose a text is. Keep the rules the same, or "
                "unblind that study first."
            )
        return warnings

    @cached_property
    def already_unblinded(self) -> bool:
        """Leaving aside the baseline that a series shares."""
        alike = studies_sharing_texts(self.study, Study.objects.filter(state=State.UNBLINDED))
        return bool(alike) and not shares_only_its_baseline(self.study, alike)

    @cached_property
    def told_as_unblinded(self) -> bool:
        """Not where a model has repeated a blind text, as it may have since the reader's exposure was checked."""
        if not self.already_unblinded:
            return False
        apart = Study.objects.filter(state__in=BLIND).exclude(pk__in=studies_using(self.runs))
        return not studies_with_same_texts([run for run in self.runs if run.batch_id], apart).exists()

    @cached_property
    def partly_blind(self) -> bool:
        sharing = studies_using(self.runs).filter(state__in=BLIND)
        return any(list(runs_of(other)) != self.runs for other in sharing)

    @cached_property
    def cleaned_otherwise(self) -> bool:
        """A generated run counts only where that study uses it too, since a model may have repeated a blind text."""
        chosen = Setup.objects.filter(study__state__in=BLIND).values_list("study", "choices")
        others = [study for study, choices in chosen if cleaning_in(choices) != self.settings.cleaning]
        uploads = [run for run in self.runs if not run.batch_id]
        return bool(others) and (
            studies_using(self.runs).filter(pk__in=others).exists()
            or studies_with_same_texts(uploads, Study.objects.filter(pk__in=others)).exists()
        )
