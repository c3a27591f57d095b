"""Supplying what imported outputs do not record. It is marked as declared wherever it shows."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from evaluations.core.canonical import Keyed
from evaluations.core.errors import Conflict, Misfit, Refused, Unfit, refuse_if
from evaluations.core.limits import is_storable
from evaluations.core.protocol import events
from evaluations.core.wording import listed
from evaluations.models import BLIND, Person, State, Study
from evaluations.protocol.log import holding, record

from ...exposure import blind_to
from ...models import Declaration, Secret
from ...same_texts import runs_of
from ...studies.execution import declared_facts
from ...studies.withholding import EXPOSURE
from .provenance import Provenance, provenances

_DECIMAL = r"[0-9]{1,3}(\.[0-9]{1,9})?|default"
DECLARED_BEFORE = (
    "Some of that is declared already. While a study of these texts is blind, changing it could show you which "
    "system wrote what. Leave it to someone who has seen the labels, or wait for the unblinding."
)


@dataclass(frozen=True)
class Fact:
    label: str
    hint: str
    pattern: str = ""
    long: bool = False

    @property
    def limit(self) -> int:
        return 200_000 if self.long else 200

    def problem(self, value: str) -> str:
        if len(value) > self.limit or not is_storable(value):
            return f"give at most {self.limit:,} characters of plain text."
        if value and self.pattern and not re.fullmatch(self.pattern, value):
            return f"this value does not fit. {self.hint}"
        return ""


FACTS = {
    "model": Fact("Model", "Its exact name, with the date or revision."),
    "temperature": Fact("Temperature", "A number, or default where none was set.", _DECIMAL),
    "top_p": Fact("Top p", "A number, or default where none was set.", _DECIMAL),
    "max_tokens": Fact("Token limit", "A whole number, or default where none was set.", "[0-9]{1,9}|default"),
    "stop": Fact("Stop sequences", "If there were any."),
    "environment": Fact("Environment", "API or web.", "API|api|web|Web"),
    "generated_at": Fact("When", "The date or the period, as in 2025-03-14."),
    "stages": Fact("Stages", "The number of prompts behind one output, from 1 to 99.", "[1-9][0-9]?"),
    "prompt_template": Fact("Prompt templates", "Word for word, with any system message.", long=True),
    "stage_transitions": Fact(
        "Stage transitions", "What each stage was given by the earlier ones.", long=True
    ),
    "evidence_retrieval": Fact(
        "Evidence retrieval", "Any search, tool or document used, or none.", long=True
    ),
    "time_measurement": Fact("Time measurement", "When the clock started and stopped.", long=True),
}


def check_facts(facts: Mapping[str, str]) -> None:
    known = listed(FACTS, 20, "or")
    if not facts:
        raise Refused(f"Nothing was declared. Give at least one of {known}.")
    refuse_if(f"{name[:60]!a} cannot be declared. Choose {known}." for name in facts if name not in FACTS)
    _refuse({name: cause for name, value in facts.items() if (cause := FACTS[name].problem(value))})


def _refuse(causes: Mapping[str, str]) -> None:
    if causes:
        raise Unfit(*(Misfit(name, FACTS[name].label, cause) for name, cause in causes.items()))


def imported_systems(study: Study) -> list[Provenance]:
    return [system for system in provenances(study) if not system.recipe]


def declare(study: Study, system: str, facts: Mapping[str, str], *, by: Person) -> int:
    """For one imported system, or with no name, for all. An empty value takes a declared fact back.

    Returns the number of systems that changed. A refusal names none, since the study may be blind.
    """
    facts = {name: value.replace("\r\n", "\n").strip() for name, value in facts.items()}
    check_facts(facts)
    with holding(study, State.DRAFT, *BLIND, State.UNBLINDED, to="take declared facts"):
        study.refresh_from_db()
        wanted = unicodedata.normalize("NFC", system.strip())
        chosen = [imported for imported in imported_systems(study) if wanted in ("", imported.name)]
        if not chosen:
            raise Refused(
                f"The study has no imported system{' of that name' if wanted else ''}. Write the name as it "
                "stands in the outputs file. What was generated here has its facts on record."
            )
        recorded = [name for name in facts if facts[name] and all(system.records(name) for system in chosen)]
        cause = "the outputs record this, and a declaration cannot replace a record. Leave it out."
        _refuse(dict.fromkeys(recorded, cause))
        # That nothing changed, or that the seal is as before, would confirm a guess at a system's prompt.
        if any(system.declared.keys() & facts.keys() for system in chosen) and blind_to(by, runs_of(study)):
            raise Conflict(DECLARED_BEFORE, code=EXPOSURE)
        changed = 0
        for imported in chosen:
            merged = {k: v for k, v in (imported.declared | facts).items() if v and not imported.records(k)}
            if merged != imported.declared:
                Declaration.objects.filter(study=study, system=imported.name).delete()
                if merged:
                    Declaration.objects.create(study=study, system=imported.name, facts=merged)
                changed += 1
        if changed:
            record(study, events.FactsDeclared(facts=sorted(facts), seal=_seal(study)), by=by)
        return changed


def _seal(study: Study) -> str:
    """Binds the facts to the log without showing them. A draft's are bound by the commitment."""
    key = Secret.objects.filter(study=study).values_list("key", flat=True).first()
    return Keyed(bytes.fromhex(key))("declared/v1", declared_facts(study)) if key else ""
