"""What would give a system away, for a draft and after its launch."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import NotRequired

from pydantic import JsonValue
from typing_extensions import TypedDict

from evaluations.core.canonical import content_hash
from evaluations.core.content.stored import files_in
from evaluations.core.errors import Conflict
from evaluations.core.protocol.events import Launched
from evaluations.core.records import OutputRow
from evaluations.core.stages import TELLS, stage
from evaluations.core.stats.tell import Tell
from evaluations.models import State, Study

from ..models import Setup
from .levelling import shown_facts
from .material import Material
from .pane_checks import pane_rows
from .settings import StudySettings

SEARCH = 2
"""A draft is searched again if its tells come from an earlier version of the search."""
MOST_LEVELLED = 200
"""So many files are levelled for the search, which is run again with each change of a rule."""


class BlindTell(TypedDict):
    kind: str
    feature: str | None
    """Null from launch to unblinding."""
    outputs: int


class LabelledTell(BlindTell):
    system: str
    examples: list[JsonValue]
    sentence: str
    p: float | None
    own_name: NotRequired[bool]


def draft_tells(study: Study, settings: StudySettings, material: Material) -> list[LabelledTell]:
    """With their systems and examples, which only an exposed person may see. Searched once for each content."""
    hashes = [
        output.shown_hash if output.bare_hash else output.original_hash
        for outputs in material.cases.values()
        for output in outputs.values()
    ]
    hashes += [f"{entry.column}: {entry.label}" for entry in settings.show or ()]
    hashes += [
        content_hash(o.panes) for outputs in material.cases.values() for o in outputs.values() if o.panes
    ]
    searched = content_hash([SEARCH, hashes, settings.cleaning.model_dump(), settings.seed])
    setup = Setup.objects.filter(study=study)
    stored = setup.values_list("tells", flat=True).get()
    if not stored or stored.get("searched") != searched:
        from evaluations.core.stats.tell_panes import copies_of_panes, in_pane
        from evaluations.core.stats.tells import find_tells

        stage(TELLS)
        models = {output.model for outputs in material.cases.values() for output in outputs.values()} - {""}
        tells = find_tells(material.rows(), names=sorted(models), seed=settings.seed)
        for number, column in enumerate(material.cells.own):
            own = find_tells(pane_rows(material, number), names=sorted(models), seed=settings.seed)
            tells += [in_pane(tell, column.label) for tell in own]
        if material.cells.of_cases:
            tells += copies_of_panes(
                material.rows(), {c: material.cells.case_panes(c) for c in material.cases}
            )
        tells += _media_tells(material, settings)
        stored = {"searched": searched, "found": [asdict(tell) for tell in tells]}
        # A search that outlasts the launch must not replace the tells that were committed to.
        setup.filter(study__state=State.DRAFT).update(tells=stored)
    return list(stored["found"])


def _media_tells(material: Material, settings: StudySettings) -> Iterator[Tell]:
    """Of each output's first image and its first clip, in the output or else in its own panes."""
    firsts: dict[str, list[OutputRow]] = {"image": [], "audio": []}
    for case_id, outputs in material.cases.items():
        for slot, output in outputs.items():
            if output.parts or output.panes:
                parts = [
                    *(output.parts or ()),
                    *(part for pane in output.panes or () for part in pane["parts"]),
                ]
                for type, rows in firsts.items():
                    if own := [part for part in parts if part["type"] == type]:
                        rows.append(OutputRow(case_id, slot.system, "", slot.trial, parts=own[:1]))
    for type, rows in firsts.items():
        if rows:
            from evaluations.core.stats import tell_media, tells

            most = MOST_LEVELLED if type in settings.cleaning.levelling else tells.MOST_OUTPUTS
            if sample := tells.sample_of(rows, settings.seed, most):
                files = list(files_in([output.parts for output in sample.outputs]))
                yield from tell_media.media_tells(type, sample, shown_facts(files, settings.cleaning))


def by_kind(tells: Iterable[BlindTell]) -> dict[str, int]:
    """For each kind, the most outputs that one of its tells touches."""
    most: Counter[str] = Counter()
    for tell in tells:
        most[tell["kind"]] = max(most[tell["kind"]], tell["outputs"])
    return dict(sorted(most.items()))


def told_while_blind(tells: Iterable[LabelledTell]) -> dict[str, int]:
    """By kind, those that stay the same when two systems swap names."""
    return by_kind(tell for tell in tells if not tell.get("own_name"))


def told_at_unblinding(study: Study) -> dict[str, int]:
    """All by kind, or none if the launch told them all."""
    tells = committed_tells(study)
    return {} if (every := by_kind(tells)) == told_while_blind(tells) else every


def unlabelled(tells: Iterable[BlindTell]) -> list[BlindTell]:
    return [BlindTell(kind=tell["kind"], feature=tell["feature"], outputs=tell["outputs"]) for tell in tells]


def launched_tells(study: Study) -> list[BlindTell]:
    """Never a system or an example; and until unblinding, only kinds and counts."""
    if study.rated_elsewhere:
        raise Conflict(
            f'Study "{study.slug}" was rated elsewhere, and its outputs were not searched for tells.'
        )
    if study.is_unblinded:
        return unlabelled(committed_tells(study))
    launched = study.last(Launched)
    assert launched
    return [BlindTell(kind=kind, feature=None, outputs=count) for kind, count in launched.tells.items()]


def committed_tells(study: Study) -> list[LabelledTell]:
    """Those that it was launched with."""
    return list((Setup.objects.values_list("tells", flat=True).get(study=study) or {})["found"])
