"""A large study's agreement, rater figures and disputes, stored so that no page waits for them."""

from functools import cache
from importlib.metadata import version

from django.utils import timezone
from pydantic import TypeAdapter

from ..analysis.disputes import Dispute, disputes_among
from ..core import stages
from ..core.records import WHEN_USED
from ..core.stats.agreement import Agreement
from ..core.stats.rater_results import RaterQuality
from ..models import StoredFigures, Study
from . import evidence
from .agreement import agreement_of, study_agreement
from .quality import rater_qualities
from .results import results_of, stored_results

AGREEMENT = TypeAdapter(dict[str, Agreement], config=WHEN_USED)
QUALITIES = TypeAdapter(dict[str, RaterQuality], config=WHEN_USED)
DISPUTES = TypeAdapter(list[Dispute], config=WHEN_USED)


@cache
def _release() -> str:
    return version("blindeval")


def stored_figures(study: Study) -> StoredFigures | None:
    if study.is_unblinded and stored_results(study) is None:
        return None
    stored = StoredFigures.objects.filter(study=study, release=_release())
    return stored.defer("qualities", "disputes").first()


def is_current(stored: StoredFigures, study: Study) -> bool:
    return stored.state == study.state and (study.is_unblinded or stored.seq == study.seq)


def current_agreement(study: Study) -> dict[str, Agreement]:
    """Stored if that is current, and otherwise computed, however long it takes."""
    stored = stored_figures(study)
    if stored and is_current(stored, study) and not study.is_unblinded:
        return AGREEMENT.validate_json(stored.agreement)
    return study_agreement(study)


def store_figures(study: Study) -> None:
    basis = {"seq": study.seq, "state": study.state, "release": _release(), "at": timezone.now()}
    ratings = evidence.shown_ratings(study)
    packed = {
        "agreement": AGREEMENT.dump_json(agreement_of(study, ratings)),
        "qualities": QUALITIES.dump_json(rater_qualities(study, ratings)),
        "disputes": DISPUTES.dump_json(disputes_among(study, ratings.standing)),
    }
    if study.is_unblinded:
        del ratings
        results_of(study)
    stages.stage(stages.STORING)
    texts = {name: data.decode() for name, data in packed.items()}
    StoredFigures.objects.update_or_create(study=study, defaults=basis | texts)
