"""A finished study from ratings that were given elsewhere. It has no plan, no secret and no commitment."""

import hashlib
import re
import secrets
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from statistics import median_low

from django.db import transaction

from evaluations import media
from evaluations.bulk import insert
from evaluations.core.canonical import Keyed
from evaluations.core.protocol import events
from evaluations.core.protocol.plan import Plan
from evaluations.core.protocol.units import PlannedUnit, Slot, Task, item_key, seat_name
from evaluations.core.tables.rated.answers import Given
from evaluations.core.tables.rated.reading import Rated, RatedFiles
from evaluations.models import Assignment, Person, Rating, Reveal, RubricVersion, Seat, State, Study
from evaluations.protocol.log import holding, move, record
from evaluations.protocol.queues import assign
from evaluations.rubrics import freeze, store_rubric

from ..models import Run
from ..same_texts import NO_TEXT, blind_twins
from .drafts import create_draft, delete_unused
from .importing import import_outputs
from .launch import content_needs, copy_out
from .material import Candidate
from .measures import measuring
from .review import Draft
from .settings import StudySettings
from .unblinding import REVEALED, announce, reveals_of


@transaction.atomic
def store_rated(
    slug: str,
    settings: StudySettings,
    files: RatedFiles,
    rated: Rated,
    *,
    by: Person,
    version: RubricVersion | None = None,
) -> Study:
    """`version` is the stored rubric that the files were read by, if they were."""
    if version is None or version.rubric.as_json() != rated.rubric.as_json():
        version = store_rubric(rated.rubric, by=by)
    run = _upload(files, rated, by)
    ratings = Counter((each.case_id, each.slots) for each in rated.ratings)
    as_rated = {
        "design": rated.design if rated.design == "side_by_side" else None,
        "raters": len(rated.raters),
        "ratings_per_output": median_low(ratings.values()),
        "media": files.media.setting,
        "simulated": settings.simulated or rated.simulated,
        "missing_outputs": "keep",
        "accept_incomplete": True,
    }
    study = create_draft(slug, settings.model_copy(update=as_rated), version, [run], by=by, alone=True)
    with holding(study, State.DRAFT, to="take ratings", also=blind_twins(study)):
        draft, secret = _draft(study, run), Keyed(secrets.token_bytes(32))
        units = {unit: PlannedUnit(_unit_key(secret, *unit), unit[1]) for unit in ratings}
        by_case = defaultdict(list)
        for (case_id, _), unit in units.items():
            by_case[case_id].append(unit)
        _rate(study, rated.ratings, units, copy_out(draft, Plan(by_case, {}), secret))
        study.content_needs = " ".join(sorted(content_needs(draft)))
        study.save(update_fields=["content_needs"])
        media.hold_shown(study)
        freeze(study.rubric_version)
        insert(Reveal, REVEALED, reveals_of(study))
        move(study, State.UNBLINDED)
        digests = [hashlib.sha256(source.data).hexdigest() for source in files.ratings]
        counts = {"ratings": len(rated.ratings), "raters": len(rated.raters), "cases": len(by_case)}
        record(study, events.Imported(**counts, files=digests), by=by)
        announce(study, by)
    return study


def _upload(files: RatedFiles, rated: Rated, by: Person) -> Run:
    outputs = (files.outputs or files.ratings)[0].name
    cases = files.cases.name if files.cases else outputs
    store = partial(import_outputs, cases_name=cases, outputs_name=outputs, by=by)
    if rated.unrated.outputs:
        # They are no part of the study, but uploading them is an exposure like any other.
        seen = store(rated.unrated.cases, rated.unrated.outputs)
        delete_unused([seen], seen.suite)
    return store(rated.tables.cases, rated.tables.outputs)


def _draft(study: Study, run: Run) -> Draft:
    """An output with no text was rated all the same."""
    draft, measures_of = Draft(study), measuring(study)
    cases = defaultdict(dict, draft.material.cases)
    fields = ("pk", "case__case_id", "system", "trial", "measures", "spare_measures")
    for pk, case_id, system, trial, *measures in run.outputs.values_list(*fields).iterator(2000):
        if (slot := Slot(system, trial)) not in cases[case_id]:
            cases[case_id][slot] = Candidate(pk, NO_TEXT[1], "", measures_of(*measures), "")
    draft.material = replace(draft.material, cases=dict(cases))
    return draft


def _unit_key(secret: Keyed, case_id: str, slots: tuple[Slot, ...]) -> str:
    """A unit of one item has that item's key."""
    return (
        item_key(secret, case_id, slots[0])
        if len(slots) == 1
        else "u-" + secret("unit/v1", case_id, slots)[:16]
    )


def _in_number_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _rate(
    study: Study,
    ratings: list[Given],
    units: dict[tuple[str, tuple[Slot, ...]], PlannedUnit],
    stored: dict[str, int],
) -> None:
    """Each rater gets a seat under a pseudonym. Their name is the coordinator's note on it."""
    given: dict[str, list[Given]] = defaultdict(list)
    for rating in ratings:
        given[rating.rater].append(rating)
    seats = [
        Seat(
            study=study,
            pseudonym=seat_name(n),
            name=name,
            invited=True,
            done=len(given[name]),
            total=len(given[name]),
        )
        for n, name in enumerate(sorted(given, key=_in_number_order), 1)
    ]
    Seat.objects.bulk_create(seats, batch_size=1000)
    tasks = (
        [Task(units[each.case_id, each.slots].key, each.order) for each in given[seat.name]] for seat in seats
    )
    assign(((seat, own, 0) for seat, own in zip(seats, tasks, strict=True)), stored, {})
    assignments = Assignment.objects.filter(seat__study=study)
    assignments.update(revision=1)
    ids = list(assignments.order_by("seat", "position").values_list("pk", flat=True))
    in_order = (rating for seat in seats for rating in given[seat.name])
    rows = ((pk, 1, each.answers, each.comment, each.seconds) for pk, each in zip(ids, in_order, strict=True))
    insert(Rating, ["assignment", "revision", "answers", "comment", "seconds"], rows)
