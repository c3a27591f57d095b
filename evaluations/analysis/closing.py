"""Closing a study, and what then stands in the way of unblinding it."""

from collections.abc import Callable, Sequence

from ..core.errors import Blocker
from ..core.protocol import events
from ..core.protocol.chain import digest, digest_of_hashes, salted
from ..core.results.ratings import Ratings
from ..core.stages import BINDING, STORING, stage
from ..core.wording import counted
from ..models import Person, State, Study
from ..protocol.log import broken_at, holding, move, record
from ..protocol.snapshots import Snapshot, snapshot
from . import binding, evidence
from .agreement import agreement_of, progress
from .disputes import Dispute, disputes


def close(study: Study, *, by: Person | None, first: Callable[[], None] = lambda: None) -> str:
    """Stop the rating, bind every rating to the log and record agreement. Returns the receipt.

    `first` is done in the same transaction.
    """
    before = snapshot(study, State.RATING, to="be closed")
    stage(BINDING)
    hashes, ratings = binding.hashes_and_ratings(study, pk__lte=before.rating)
    agreement = agreement_of(study, ratings)
    stage(STORING)
    with holding(study, State.RATING, to="be closed"):
        first()
        if before.amended():
            hashes, ratings = binding.hashes_and_ratings(study)
            agreement = agreement_of(study, ratings)
        elif late := binding.rating_hashes(study, pk__gt=before.rating):
            hashes, agreement = hashes + late, agreement_of(study, _caught_up(ratings, before))
        move(study, State.CLOSED)
        counts, settings = progress(study), study.blind_settings
        # A few guesses, a few votes' sides, or the times of a few ratings since the last close can be found by trying.
        guessable = settings.guesses or study.design != "rubric" or study.last(events.Closed)
        salt = binding.salt(study) if guessable else ""
        closed = events.Closed(
            ratings=counts.ratings,
            ratings_planned=counts.planned,
            ratings_digest=salted(digest_of_hashes(hashes), salt),
            guesses_digest=salted(digest(binding.guess_rows(study)), salt if settings.guesses else ""),
            salted=bool(salt),
        )
        record(study, closed, by=by)
        recorded = events.AgreementRecorded(
            primary=settings.primary,
            threshold=settings.agreement_gate,
            passed=agreement[settings.primary].passes,
            alpha={key: None if each.alpha is None else repr(each.alpha) for key, each in agreement.items()},
        )
        return record(study, recorded, by=by).hash


def _caught_up(ratings: Ratings, before: Snapshot) -> Ratings:
    """With the ratings given since. A revision or a flag takes the place of what stood."""
    late = evidence.study_ratings(before.study).filter(pk__gt=before.rating)
    changed = set(late.values_list("assignment__unit__key", "assignment__seat__pseudonym"))
    kept = [each for each in ratings.standing if (each.unit, each.rater) not in changed]
    return Ratings(ratings.rubric, ratings.units, kept + evidence.standing_of(late))


def salt_at_close(study: Study) -> str:
    closed = study.last(events.Closed)
    return binding.salt(study) if closed and closed.salted else ""


def _ratings_digest(study: Study) -> str:
    return salted(digest_of_hashes(binding.rating_hashes(study)), salt_at_close(study))


def unblinding_blockers(study: Study, known: Sequence[Dispute] | None = None) -> list[Blocker]:
    """With `known` disputes no rating is read, and so none is checked: that is for showing, not for deciding."""
    stage(BINDING)
    closed, recorded = study.last(events.Closed), study.last(events.AgreementRecorded)
    if study.state != State.CLOSED or not closed or not recorded:
        message = f"Only a closed study can be unblinded, and this one is {study.state}."
        return [Blocker("not_closed", message)]
    blockers = []
    if number := broken_at(study):
        blockers.append(Blocker("log", f"The protocol log was altered at step {number}. Restore a backup."))
    if known is None and closed.ratings_digest != _ratings_digest(study):
        message = "The stored ratings differ from those at close. Restore a backup."
        blockers.append(Blocker("ratings", message))
    if not (recorded.passed or study.forgoes_agreement):
        alpha, name = recorded.primary_alpha, study.rubric.outcomes[recorded.primary].name
        falls_short = "is undefined, so it cannot reach" if alpha is None else f"is {alpha:.3f}, below"
        message = f'Agreement on "{name}" {falls_short} the gate of {recorded.threshold}.'
        blockers.append(Blocker("gate", message, overridable=True))
    adjudication = study.blind_settings.adjudication
    if adjudication and adjudication.results == "adjudicated":
        unsettled = sum(not dispute.settled for dispute in (disputes(study) if known is None else known))
        message = (
            f"The results are to use adjudicated values, with {counted(unsettled, 'disagreement')} unsettled."
        )
        blockers += [Blocker("adjudication", message, overridable=True)] if unsettled else []
    return blockers
