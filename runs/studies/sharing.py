"""A link to an unblinded study's results. A rater of a blind study with the same texts may be sent it."""

from evaluations.accounts import new_token, public_url
from evaluations.core.protocol import events
from evaluations.core.wording import listed
from evaluations.models import Person, ShareLink, State, Study
from evaluations.protocol.log import holding, record

from ..same_texts import blind_twins, studies_sharing_texts


def link_to(study: Study) -> str | None:
    link = ShareLink.objects.filter(study=study).first()
    return public_url("shared-results", link.token) if link else None


def share(study: Study, *, by: Person) -> None:
    """A study has one link, so sharing it again changes nothing."""
    with holding(study, State.UNBLINDED, to="be shared", also=blind_twins(study)):
        if ShareLink.objects.get_or_create(study=study, defaults={"token": new_token()})[1]:
            record(study, events.Shared(), by=by)
            for other in blind_twins(study):
                with holding(other, *State.values, to="log this"):
                    record(other, events.SharedElsewhere(), by=None)


def revoke(study: Study, *, by: Person) -> None:
    with holding(study, State.UNBLINDED, to="have a link"):
        if ShareLink.objects.filter(study=study).delete()[0]:
            record(study, events.ShareRevoked(), by=by)


def sharing_warning(study: Study, reader: Person) -> str:
    """It names only the studies that the reader coordinates."""
    if not (twins := blind_twins(study)):
        return ""
    own = Study.objects.visible_to(reader).filter(pk__in=[twin.pk for twin in twins]).order_by("pk")
    names = [f'"{twin}"' for twin in own]
    if len(names) < len(twins):
        names.append("a study that you do not coordinate")
    return (
        f"Some of these texts are still blind in {listed(names)}. The link shows who wrote them, so keep it from "
        "the raters there. Sharing is noted in that log, and with its results."
    )


def log_shared_texts(study: Study) -> None:
    """Call at launch, since a link can be older than the study."""
    shared = Study.objects.filter(pk__in=ShareLink.objects.values("study"), state=State.UNBLINDED)
    if shared.exists() and studies_sharing_texts(study, shared):
        record(study, events.SharedElsewhere(), by=None)
