"""What a coordinator should know before a launch, though none of it stops one."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence

from django.utils import timezone

from evaluations.core.protocol.designs import Design
from evaluations.core.protocol.stopping import FEWEST_CASES, look_sizes
from evaluations.core.protocol.units import Slot
from evaluations.core.wording import counted, listed
from evaluations.models import Study

from .groups import Groups
from .material import Material, cases_on_offer, gaps_in_words
from .settings import StudySettings


def of_gaps(material: Material, usable: Container[str]) -> list[str]:
    warnings = [gaps_in_words(material.gaps)] if material.gaps else []
    if any(gap.case_id in usable for gap in material.gaps):
        warnings.append(
            "A case that lacks an output is less blind: what it shows or lacks can tell who wrote the rest. "
            "Leave such cases out if that matters."
        )
    if material.incomplete:
        warnings.append(
            f"{counted(material.incomplete, 'output')} will be rated though cut off, broken off or refused."
        )
    if left_out := [*material.left_out, *(case_id for case_id in material.cases if case_id not in usable)]:
        warnings.append(
            f"Left out, for lack of outputs: {counted(len(left_out), 'case')} ({listed(left_out)})."
        )
    return warnings


def of_trials(design: Design, cases: Mapping[str, list[Slot]]) -> list[str]:
    warnings, rated, unpaired = [], set[Slot](), list[str]()
    for case_id, slots in cases.items():
        rated.update(usable := design.usable(slots))
        alone = sorted(set(slots).difference(usable))
        unpaired += [f'case "{case_id}", "{slot.system}", trial {slot.trial}' for slot in alone]
    if len(set(Counter(slot.system for slot in rated).values())) > 1:
        warnings.append(
            "Some systems have more trials than others. A coordinator can then tell who is winning while blind, "
            "from how many of a case's outputs do well. Give each system the same number to avoid that."
        )
    if unpaired:
        warnings.append(
            f"{counted(len(unpaired), 'output')} would not be rated, for lack of a partner in the same trial: "
            f"{listed(unpaired)}."
        )
    return warnings


def of_size(study: Study, cases: int, *, on_page: bool) -> list[str]:
    warnings, blind = [], study.blind_settings
    if blind.forgoes_agreement(blind.ratings_per_output):
        warnings.append(
            "With one rating for each output and an overlap of 0, the study will have no agreement figure. "
            "The plan declares that, so unblinding needs no reason, and the results will say so."
        )
    elif blind.fewest_raters < 2:
        way = "“How many get one more rating” in the settings" if on_page else "overlap"
        warnings.append(
            "With one rating for each output, agreement cannot be measured, and unblinding needs a reason. "
            f"Set {way} to 30 to have that many cases rated twice, or to 0 to declare that the study will have "
            "no agreement figure."
        )
    if blind.stopping and cases and len(look_sizes(cases)) == 1:
        warnings.append(
            f"With {counted(cases, 'case')} the study cannot stop early: it takes no look at fewer "
            f"than {FEWEST_CASES}, and will run to its end."
        )
    if blind.sample and blind.sample > (offered := cases_on_offer(study).count()):
        warnings.append(
            f"The sample of {blind.sample:,} is more than the {offered:,} that there are, so every case is used."
        )
    return warnings


def of_team(study: Study, settings: StudySettings, groups: Groups | None, *, on_page: bool) -> list[str]:
    warnings = groups.warnings() if groups else []
    if not groups and any(rater.tags for rater in settings.team):
        way = "“Send cases to raters by” in the settings" if on_page else "route_by"
        warnings.append(f"Any rater may get any case, whatever their tags. To go by them, set {way}.")
    if study.deadline and study.deadline < timezone.localdate():
        warnings.append(f"The deadline, {study.deadline}, has passed.")
    return warnings


def of_names(study: Study, systems: Sequence[str]) -> list[str]:
    def named_in(words: str) -> list[str]:
        return [f'"{name}"' for name in systems if len(name) > 3 and name.lower() in words.lower()]

    warnings, blind = [], study.blind_settings
    if named := named_in(f"{study.title} {blind.instructions}"):
        warnings.append(f"Raters will see the title and the instructions, which name {listed(named)}.")
    if named := named_in(" ".join(f"{entry.column} {entry.label}" for entry in blind.show or ())):
        warnings.append(
            f"Raters get the names and headings of the shown columns, which name {listed(named)}."
        )
    return warnings
