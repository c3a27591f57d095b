"""Launch: freeze the plan, commit to it, and copy the texts out from under their labels."""

import secrets
from collections.abc import Iterable
from itertools import chain

from django.db.models import Model, QuerySet

from evaluations import media
from evaluations.bulk import insert, roomy
from evaluations.core.canonical import Keyed, canon, content_hash
from evaluations.core.content.needs import needs_of, needs_of_rows
from evaluations.core.content.parts import content_of, for_raters, plain_text
from evaluations.core.content.stored import stored, stored_panes
from evaluations.core.errors import overridden
from evaluations.core.protocol import events, format_v1
from evaluations.core.protocol import plan as planning
from evaluations.core.protocol.plan import Plan
from evaluations.core.protocol.stopping import look_sizes
from evaluations.core.protocol.units import Slot, case_key, check_key, item_key
from evaluations.core.rubrics.example import contents_of
from evaluations.core.stages import PLANNING, STORING, stage
from evaluations.models import BLIND, Item, Person, Place, Seat, State, Study, StudyCase, Unit
from evaluations.protocol.log import holding, move, record
from evaluations.protocol.members import coordinators
from evaluations.protocol.queues import assign
from evaluations.protocol.seats import keep_links
from evaluations.protocol.snapshots import snapshot
from evaluations.rubrics import freeze

from ..exposure import (
    expose_if_chosen,
    expose_if_in_two,
    exposed_at_launch,
    log_readers,
    log_who_chose_earlier,
    logging_with,
)
from ..models import Judging, Key, Secret, Setup
from ..same_texts import runs_of
from .assistance import basis_of, helping, judge_blockers, planned_help
from .execution import committed_execution
from .levelling import Levelled
from .material import Candidate
from .pane_exposure import note_shown_cells
from .panes import ShownCells
from .review import Draft
from .shared_baseline import holding_its_baseline
from .sharing import log_shared_texts
from .tells import LabelledTell, told_while_blind
from .ties import tie_at_launch
from .withholding import draft_for, tells_to_launch_with

BATCH = 1000


def launch(study: Study, *, by: Person, on_page: bool = False) -> str:
    """Returns the commitment."""
    key = secrets.token_bytes(32)
    secret = Keyed(key)
    before, generated = snapshot(study, State.DRAFT, to="be launched"), _generated(study)
    draft, plan, document, commitment = _prepared(study, secret, by, on_page)
    stage(STORING)
    with (
        roomy(),
        holding(study, State.DRAFT, to="be launched", also=logging_with(study, State.DRAFT, *BLIND)),
    ):
        if before.passed() or generated != _generated(study):
            study.refresh_from_db()
            draft, plan, document, commitment = _prepared(study, secret, by, on_page)
        insert(Secret, ["study", "key", "plan"], [(study.pk, key.hex(), document)])
        Setup.objects.filter(study=study).update(tells={"found": draft.tells})
        if draft.judging:
            Judging.objects.filter(pk=draft.judging.pk).update(committed=True)
        _seat(draft, plan, copy_out(draft, plan, secret))
        study.content_needs = " ".join(sorted(content_needs(draft)))
        media.hold_shown(study)
        tie_at_launch(study, note_shown_cells(study, draft.material, draft.levelled.as_uploaded))
        freeze(study.rubric_version)
        study.commitment = commitment
        study.save(update_fields=["commitment", "content_needs"])
        move(study, State.CALIBRATING if draft.blind_settings.calibration else State.RATING)
        record(
            study,
            events.Launched(
                commitment=study.commitment,
                cases=len(plan.units),
                units=sum(map(len, plan.units.values())),
                raters=draft.blind_settings.raters,
                ratings_per_output=draft.blind_settings.ratings_per_output,
                overlap=draft.overlap,
                tells=told_while_blind(draft.tells),
                exposed=exposed_at_launch(study),
                already_unblinded=draft.already_unblinded,
            ),
            by=by,
        )
        _join_series(study, by)
        log_readers(Study.objects.filter(pk=study.pk), Person.objects.all())
        log_shared_texts(study)
        for member in coordinators(study):
            expose_if_in_two(member.person, study)
        expose_if_chosen(study)
        log_who_chose_earlier(study)
        return study.commitment


def _join_series(study: Study, by: Person) -> None:
    if holders := holding_its_baseline(study):
        record(study, events.BaselineKnown(unblinded=any(other.is_unblinded for other in holders)), by=None)
    earlier = Setup.objects.only("raters_of").get(study=study).raters_of
    # Whoever holds a rater's seat can end their link in every study.
    if earlier and coordinators(earlier).filter(person__in=coordinators(study).values("person")).exists():
        keep_links(study, earlier, by=by)


def _generated(study: Study) -> list[tuple[bool, int]]:
    """A run that is retried during the launch could come to hold a blind study's text."""
    return [(run.busy, run.outputs.count()) for run in runs_of(study).exclude(batch=None)]


def _prepared(study: Study, secret: Keyed, by: Person, on_page: bool) -> tuple[Draft, Plan, str, str]:
    """All that takes long and stores nothing. The last two are the plan's document and its commitment."""
    draft = draft_for(study, by)
    draft.on_page = on_page
    overridden(draft.blockers())
    overridden(judge_blockers(study, basis := basis_of(draft), on_page=on_page))
    draft.judging = helping(study, basis)
    draft.tells = tells = tells_to_launch_with(draft)
    stage(PLANNING)
    if draft.settings.cleaning.levelling:
        outputs = (output for case_id in draft.slots for output in draft.material.cases[case_id].values())
        checks = [(check.written, check.column_parts) for check in draft.blind_settings.attention_checks]
        draft.levelled = Levelled([checks, [(o.parts, o.panes) for o in outputs]], draft.settings.cleaning)
        draft.material = draft.levelled.material(draft.material)
    plan = draft.plan(secret)
    document = canon(_plan_document(draft, plan, tells))
    commitment = planning.commitment(secret, document)
    return draft, plan, document.decode(), commitment


def _plan_document(draft: Draft, plan: Plan, tells: list[LabelledTell]) -> format_v1.PlanDocument:
    study, settings, cells = draft.study, draft.settings, draft.material.cells
    rated = {output.output for case_id in plan.units for output in draft.material.cases[case_id].values()}
    document: format_v1.PlanDocument = {
        "format": planning.format_for(draft.slots, draft.design),
        "study": study.slug,
        "title": study.title,
        "simulated": study.simulated,
        "suite": {"binding_id": study.suite.binding_id, "hash": study.suite.content_hash},
        "rubric": {"version": study.rubric_version.version, "hash": content_hash(study.rubric.as_json())},
        "options": format_v1.settings(draft.blind_settings),
        "execution": committed_execution(study, draft.runs, rated),
        "baseline": settings.baseline,
        "descriptions": settings.guesses.descriptions if settings.guesses else {},
        "cleaning": format_v1.settings(settings.cleaning),
        "tells": [{name: tell[name] for name in ("kind", "feature", "outputs")} for tell in tells],
        "outputs": {
            case_id: [_planned(slot, output, cells) for slot, output in draft.material.cases[case_id].items()]
            for case_id in plan.units
        },
        "orders": format_v1.queues(plan.orders, draft.blind_settings),
    }
    if cells.of_cases:
        document["panes"] = {case_id: content_hash(cells.case_panes(case_id)) for case_id in plan.units}
    if draft.withdrawn:
        document["withdrawn_before"] = draft.withdrawn
    if draft.judging:
        document["judged"] = planned_help(draft, draft.judging)
    if draft.routing:
        document["groups"] = draft.routing.groups
    if plan.looks:
        document["looks"] = list(look_sizes(len(plan.looks)))
    return document


def _planned(slot: Slot, output: Candidate, cells: ShownCells) -> format_v1.PlannedOutput:
    planned: format_v1.PlannedOutput = {
        "system": slot.system,
        "trial": slot.trial,
        "original": output.original_hash,
        "shown": output.shown_hash,
        "measures": output.measures,
    }
    if output.asides_hash:
        planned["asides"] = output.asides_hash
    if output.panes:
        planned["panes"] = content_hash(output.panes)
        planned["columns"] = content_hash(cells.written(output.output, output.panes))
    return planned


def copy_out(draft: Draft, plan: Plan, secret: Keyed) -> dict[str, int]:
    """Store cases, items and units in the order of their keys: a row id must not follow the import."""
    study, cells, clean = draft.study, draft.material.cells, draft.settings.cleaning.apply
    prompts = study.suite.cases.values_list("case_id", "pk", "prompt", "messages", "parts")
    cases = {case_key(secret, row[0]): row for row in prompts if row[0] in plan.units}
    tags = draft.routing.groups if draft.routing else {}
    rows = (
        (study.pk, key, *row[1:], cells.case_panes(row[0]), tags.get(row[0]))
        for key, row in sorted(cases.items())
    )
    insert(StudyCase, ["study", "key", "case", "prompt", "messages", "parts", "panes", "tag"], rows)
    case_pks = _ids(study.cases.all(), (cases[key][0] for key in sorted(cases)))

    outputs = draft.material.cases
    keys = {(c, slot): item_key(secret, c, slot) for c in plan.units for slot in outputs[c]}
    places = [(keys[c, s], c, s, outputs[c][s]) for c, s in sorted(keys, key=keys.__getitem__)]
    shown = ((case_pks[c], key, output.text, output.parts, output.panes) for key, c, _, output in places)
    insert(Item, ["case", "key", "text", "parts", "panes"], shown)
    by_key = _ids(Item.objects.filter(case__study=study), (key for key, *_ in places))
    items = {place: by_key[key] for place, key in keys.items()}
    origins = ((by_key[key], o.output, s.system, o.cleaned_hash, o.bare_size) for key, _, s, o in places)
    insert(Key, ["item", "output", "system", "cleaned_hash", "bare_size"], origins)

    units: list[tuple[str, int, object, list[int]]] = sorted(
        (unit.key, case_pks[c], None, [items[c, slot] for slot in unit.slots])
        for c, planned in plan.units.items()
        for unit in planned
    )
    for number, check in enumerate(draft.blind_settings.attention_checks, 1):
        key = check_key(number)
        panes = check.panes(cells.shown, cells.differing, clean)
        case = study.cases.create(
            key=key,
            prompt=check.prompt,
            messages=list(check.messages or ()),
            parts=check.prompt_parts,
            panes=stored_panes(panes.of_case) or None,
        )
        contents = [for_raters(output, clean) for output in check.contents]
        made = [
            case.items.create(
                key=key,
                text=plain_text(content),
                parts=None if isinstance(written, str) else draft.levelled(stored(content)),
                panes=draft.levelled(stored_panes(own)) or None,
            ).pk
            for written, content, own in zip(check.written, contents, panes.of_outputs, strict=True)
        ]
        units.append((key, case.pk, check.reference, made))
    insert(Unit, ["key", "case", "reference"], (unit[:3] for unit in units))
    unit_pks = _ids(Unit.objects.filter(case__study=study), (key for key, *_ in units))
    filled = ((unit_pks[key], *place) for key, _, _, members in units for place in enumerate(members))
    insert(Place, ["unit", "number", "item"], filled)
    return unit_pks


def _ids(stored: QuerySet[Model], names: Iterable[str]) -> dict[str, int]:
    """Of the rows that were just inserted under these names. An index has them, so no text is read back."""
    return dict(zip(names, sorted(stored.values_list("pk", flat=True)), strict=True))


def content_needs(draft: Draft) -> set[str]:
    """Once the texts are copied out. The plain outputs, which are most of them, are not read back."""
    study, blind = draft.study, draft.blind_settings
    practice = blind.calibration.items if blind.calibration else ()
    examples = contents_of([*study.rubric.examples, *practice, *blind.attention_checks])
    outputs = (output for case_id in draft.slots for output in draft.material.cases[case_id].values())
    with_panes = Item.objects.filter(case__study=study, panes__isnull=False)
    rows = chain(
        ((output.text, output.parts, None) for output in outputs),
        study.cases.values_list("prompt", "parts", "panes").iterator(BATCH),
        with_panes.values_list("text", "parts", "panes").iterator(BATCH) if draft.settings.show else (),
    )
    notes = [blind.instructions, blind.crowd.consent if blind.crowd else ""]
    return needs_of_rows(rows) | needs_of([*map(content_of, notes), *examples])


def _seat(draft: Draft, plan: Plan, units: dict[str, int]) -> None:
    calibrated = draft.blind_settings.calibration is None
    seats = [
        Seat(study=draft.study, pseudonym=name, total=len(order), calibrated=calibrated)
        for name, order in plan.orders.items()
    ]
    for seat, rater in zip(seats, draft.settings.team, strict=False):
        seat.name, seat.tags = rater.name, list(rater.tags)
    Seat.objects.bulk_create(seats, batch_size=BATCH)
    looks = {unit.key: look for case, look in plan.looks.items() for unit in plan.units[case]}
    assign(((seat, plan.orders[seat.pseudonym], 0) for seat in seats), units, looks)
