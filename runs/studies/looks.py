"""Taking a look. It reads the labels of a blind study, and nothing but stop or go on leaves this module."""

from collections import defaultdict
from contextlib import suppress

from django.db.models import Max

from evaluations.analysis import closing, evidence
from evaluations.analysis.looks import standing_at
from evaluations.core.errors import Conflict
from evaluations.core.protocol import events
from evaluations.core.protocol.stopping import look_sizes
from evaluations.core.results.ratings import Origin, Ratings, UnitFacts
from evaluations.core.stages import READING, listening, stage
from evaluations.models import Assignment, Look, Person, Place, Rating, State, Study
from evaluations.protocol.log import holding, record
from evaluations.protocol.looks import due
from evaluations.protocol.snapshots import snapshot

from ..models import Key, Secret
from ..same_texts import blind_twins
from .drafts import settings_of

TO = "take a look"


def take_looks(study: Study, *, by: Person | None) -> None:
    """Each that is due, once, whoever else is at it. A stop closes the study."""
    while Study.objects.filter(pk=study.pk, state=State.RATING).exists() and due(study):
        # The study was closed or amended meanwhile, or someone else was quicker. So ask again.
        with suppress(Conflict):
            _take(study, by)
    study.refresh_from_db()


def _take(study: Study, by: Person | None) -> None:
    """Raters go on meanwhile. What they add comes after the look, and a stop keeps it."""
    from evaluations.core.results.looks import stops  # Loads numpy and scipy.

    stage(READING)
    units, baseline = _labelled_units(study), settings_of(study).baseline or None
    with holding(study, State.RATING, to=TO):
        before, number = snapshot(study, State.RATING, to=TO), due(study)
    if not number:
        return
    left_out = Assignment.objects.filter(seat__study=study).exclude(excluded="")
    # One of its own: a restored backup gives out the ids of another study's deleted ratings again.
    given = Rating.objects.filter(assignment__seat__study=study, pk__lte=before.rating)
    look = Look(study=study, number=number, last_rating=given.aggregate(last=Max("pk", default=0))["last"])
    look.left_out = list(left_out.values_list("unit__key", "seat__pseudonym"))
    ratings = Ratings(study.rubric, units, standing_at(look))
    systems = {origin.system for unit in units.values() for origin in unit.origins}
    if study.blind_settings.margin or (baseline and len(systems) > 2):
        _tell_twins(study)
    look.stop = stops(ratings, study.blind_settings, baseline, number)
    taken = events.LookTaken(
        look=number,
        cases=look_sizes(len({unit.case_id for unit in units.values()}))[number - 1],
        decision="stop" if look.stop else "continue",
        seal=ratings.seal(Secret.of(study)),
    )

    def log() -> None:
        if before.amended() or due(study) != number:
            raise Conflict("The study has moved on.")
        look.save()
        record(study, taken, by=by)

    if look.stop:
        # The stages of closing would tell of a stop before it is logged.
        with listening(lambda name: None):
            closing.close(study, by=by, first=log)
    else:
        with holding(study, State.RATING, to=TO):
            log()


def _labelled_units(study: Study) -> dict[str, UnitFacts]:
    keys = Key.objects.filter(item__case__study=study).values_list("item", "item__key", "system")
    origins = {item: Origin(key, system, 0, 0, {}) for item, key, system in keys.iterator(evidence.CHUNK)}
    places = Place.objects.filter(unit__case__study=study, unit__reference__isnull=True)
    items = defaultdict(list)
    for unit, item in places.values_list("unit__key", "item").iterator(evidence.CHUNK):
        items[unit].append(origins[item])
    case_ids = dict(study.cases.values_list("key", "case__case_id"))
    return {
        unit: facts._replace(case_id=case_ids[facts.case_id], origins=tuple(items[unit]))
        for unit, facts in evidence.unit_facts(study).items()
    }


def _tell_twins(study: Study) -> None:
    """This look treats the baseline otherwise than the rest, so ratings made to order would find it out."""
    for other in blind_twins(study):
        with holding(other, *State.values, to="log this"):
            if not other.last(events.LookedElsewhere):
                record(other, events.LookedElsewhere(), by=None)
