"""An unblinded study's results: computed once, stored, and read by every page, reply, report and bundle."""

from dataclasses import replace

from pydantic import JsonValue

from ..core.errors import Conflict
from ..core.protocol import events
from ..core.records import JudgeValues, Score, Vote
from ..core.results.evidence import Evidence, Guessed, Placements
from ..core.results.results import VERSION, Results
from ..core.stages import COMPARING, stage
from ..models import RATED_ELSEWHERE, Assignment, Guess, RevealedJudge, StoredCases, StoredResults, Study
from ..transactions import writing
from . import evidence
from .case_index import case_parts
from .looks import looks_taken
from .replication import replication


def stored_results(study: Study) -> Results | None:
    stored = StoredResults.objects.filter(study=study, version=VERSION).first()
    return Results.loads(stored.text) if stored else None


def results_of(study: Study) -> Results:
    """Computed and stored first if they are missing, however long that takes."""
    if not study.is_unblinded:
        raise Conflict(f'Study "{study.slug}" is {study.state}. There are no results until it is unblinded.')
    if results := stored_results(study):
        return results
    from ..core.results.computing import compute_results  # Loads numpy and scipy.

    study_evidence = _evidence(study)
    stage(COMPARING)
    results = compute_results(study_evidence)
    # Nobody knows in which order another tool showed the outputs.
    text = (replace(results, balance={}, position_bias=None) if study.rated_elsewhere else results).dumps()
    parts = case_parts(study, study_evidence)
    with writing():
        StoredResults.objects.update_or_create(study=study, defaults={"version": VERSION, "text": text})
        StoredCases.objects.filter(study=study).delete()
        StoredCases.objects.bulk_create(parts, batch_size=1)
    # Read back, so that the first reader gets exactly what later ones do.
    return Results.loads(text)


def _evidence(study: Study) -> Evidence:
    assignments = Assignment.objects.filter(seat__study=study, excluded="", unit__reference__isnull=True)
    placed = assignments.values_list("seat__pseudonym", "position", "unit__key", "order")
    guesses = Guess.objects.filter(seat__study=study, seat__excluded=False)
    ratings = evidence.ratings_of(study)
    return Evidence(
        ratings,
        study.blind_settings,
        evidence.baseline(study),
        Placements(placed.order_by("seat", "position").iterator(evidence.CHUNK)),
        evidence.adjudicated(study),
        sorted(Guessed(*row) for row in guesses.values_list("seat__pseudonym", "item__key", "choice")),
        looks_taken(study, ratings),
        _judged(study) if study.blind_settings.judge_assist else None,
    )


def _judged(study: Study) -> JudgeValues:
    revealed = RevealedJudge.objects.get(study=study)
    cases = set(revealed.cases).difference(study.withdrawn_ids)
    if study.primary.comparative:
        return JudgeValues(cases, [Vote(*row) for row in revealed.rows])
    return JudgeValues(cases, [Score(*row) for row in revealed.rows])


def caveats(study: Study) -> list[str]:
    """What anyone who reads the results must be told with them. They follow the log, so are not stored."""
    sentences = ["These ratings are simulated. No person gave them."] if study.simulated else []
    if study.rated_elsewhere:
        sentences.append(RATED_ELSEWHERE)
    if evidence.reveals(study).filter(deterministic=True).exists():
        sentences.append(
            "Some outputs were made in deterministic mode: they are placeholders, not a model's answers."
        )
    if study.forgoes_agreement:
        sentences.append(
            "Everything was rated once, as the plan declared, so nobody knows how far other raters would agree."
        )
    unblinded = study.last(events.Unblinded)
    if unblinded and unblinded.override:
        passed_over = " ".join(unblinded.overridden.values())
        sentences.append(f"{passed_over} The study was unblinded all the same, because: {unblinded.override}")
    if _open_to_change_after_labels_were_out(study):
        sentences.append(
            "Another study of some of these texts was unblinded before this one was last closed."
        )
    if _logged_before_close(study, events.BaselineKnown):
        sentences.append(
            "The baseline's texts were known from another study of this series. Whoever rated that study, or saw "
            "its results, may have recognised them."
        )
    if _logged_before_close(study, events.SharedElsewhere):
        sentences.append(
            "Before this study was last closed, a link showed some of these texts under their systems' names."
        )
    if _logged_before_close(study, events.LookedElsewhere):
        sentences.append(
            "Before this study was last closed, another of some of these texts took a look that can hint at "
            "which system is which."
        )
    for event in study.every(events.ExposureOverridden):
        sentences.append(f"{event.who} had seen labelled outputs and took part, because: {event.reason}")
    return sentences


def _open_to_change_after_labels_were_out(study: Study) -> bool:
    launched = study.last(events.Launched)
    return bool(launched and launched.already_unblinded) or _logged_before_close(
        study, events.UnblindedElsewhere
    )


def _logged_before_close(study: Study, event: type[events.LogEvent]) -> bool:
    first = study.events.filter(kind=event.kind).first()
    return bool(first and study.events.filter(kind=events.Closed.kind, number__gt=first.number).exists())


def results_json(study: Study) -> dict[str, JsonValue]:
    results = results_of(study)
    return results.as_json() | {
        "simulated": study.simulated,
        **({"rated_elsewhere": True} if study.rated_elsewhere else {}),
        "caveats": [*caveats(study)],
        "replication": replication(study, results),
    }
