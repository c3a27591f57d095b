"""Which system prompts and reasoning a study puts back into its conversations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Q

from evaluations.core.content.cleaning import Cleaning
from evaluations.core.content.conversations import TOOL_CALLS, with_asides
from evaluations.core.content.parts import REASONING, SYSTEM, Content, for_raters, messages_in
from evaluations.core.protocol.units import Slot
from evaluations.core.records import Aside
from evaluations.core.wording import counted
from evaluations.models import Study

from ..models import Output


def has_conversations(study: Study) -> bool:
    """Whether some output has turns, a system prompt or reasoning."""
    conversations = Q(asides__isnull=False) | Q(measures__has_key=TOOL_CALLS)
    return Output.objects.filter(conversations, run__setups__study=study).exists()


class Whole(NamedTuple):
    content: Content
    """Before cleaning."""
    asides: Sequence[Aside]


@dataclass
class Asides:
    cleaning: Cleaning
    outputs: dict[str, dict[Slot, Whole]] = field(default_factory=dict)
    """By case, those that have any."""
    differing: set[str] = field(default_factory=set)
    """The cases whose systems had different system prompts."""

    def add(self, case_id: str, slot: Slot, content: Content, asides: Sequence[Aside]) -> None:
        self.outputs.setdefault(case_id, {})[slot] = Whole(content, asides)

    def restored(
        self, slots: Mapping[str, Sequence[Slot]], systems: int
    ) -> Iterator[tuple[str, Slot, Content]]:
        """The outputs that get some back, as raters see them. `slots` are all that each case has."""
        agreed = {case_id: self._agreed(case_id, slots[case_id]) for case_id in self.outputs}
        # Where a system is missing, the others may agree on a prompt that it never had.
        complete = {case_id for case_id in agreed if len({slot.system for slot in slots[case_id]}) == systems}
        common = {text for case_id in complete for text in agreed[case_id]}
        # Shown beside a lone output, one that only some systems always have would say that it is theirs.
        if any(self._has_more(case_id, agreed[case_id] & common) for case_id in agreed):
            agreed = {case_id: agreed[case_id] if case_id in complete else set() for case_id in agreed}
        kept = {SYSTEM: "system_prompts" in self.cleaning.keep, REASONING: "reasoning" in self.cleaning.keep}
        for case_id, outputs in self.outputs.items():
            alike = agreed[case_id] & common
            if self._has_more(case_id, alike):
                self.differing.add(case_id)
            for slot, (content, asides) in outputs.items():
                # A plain answer stays plain.
                harmless = alike if messages_in(content) else set()
                shown = [
                    a for a in asides if kept[a["role"]] or (a["role"] == SYSTEM and a["text"] in harmless)
                ]
                # With nothing left before it, a plain answer would stand alone under a heading.
                if any(self.cleaning.apply(aside["text"]).strip() for aside in shown):
                    yield case_id, slot, for_raters(with_asides(content, shown), self.cleaning.apply)

    def _agreed(self, case_id: str, slots: Sequence[Slot]) -> set[str]:
        outputs = self.outputs[case_id]
        own = (outputs[slot].asides if slot in outputs else () for slot in slots)
        return set.intersection(*({a["text"] for a in asides if a["role"] == SYSTEM} for asides in own))

    def _has_more(self, case_id: str, prompts: set[str]) -> bool:
        """Whether one of its outputs has a system prompt besides these."""
        asides = (aside for whole in self.outputs[case_id].values() for aside in whole.asides)
        return any(aside["role"] == SYSTEM and aside["text"] not in prompts for aside in asides)

    def warnings(self) -> list[str]:
        warnings, keep = [], self.cleaning.keep
        if self.differing:
            differ = (
                f"The system prompts differ between the systems in {counted(len(self.differing), 'case')}"
            )
            warnings.append(
                f"{differ}, and raters will see them. They can give a system away."
                if "system_prompts" in keep
                else f"{differ}, so raters will not see them there. The settings for cleaning can keep them."
            )
        if "reasoning" in keep:
            warnings.append(
                "Raters will see the models' reasoning. Whether there is any can give a system away."
            )
        return warnings
