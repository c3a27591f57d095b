"""Finding a person's judges and judgings by name, and when the blind hides their scores from everyone."""

from collections.abc import Iterable

from django.db.models import QuerySet

from evaluations.core.errors import Conflict, Refused
from evaluations.core.wording import listed
from evaluations.models import BLIND, Person, Study

from ..exposure import blind_to
from ..models import Judge, Judging, Run
from ..same_texts import runs_of, runs_with_same_texts, studies_using
from ..studies.shared_baseline import hides_scores

WHILE_BLIND = "A judge's scores stay hidden while a study of the same texts is blind."


def newest_judges(person: Person) -> list[Judge]:
    own = Judge.objects.usable_by(person).order_by("name", "version")
    return list({judge.name: judge for judge in own}.values())


def judge_named(person: Person, written: str) -> Judge:
    """`NAME` for the newest version, or `NAME@2`."""
    own = Judge.objects.usable_by(person)
    name, at, version = written.partition("@")
    for judge in own.filter(name=name) if name.isprintable() else ():
        if not at or str(judge.version) == version:
            return judge
    names = listed((str(judge) for judge in newest_judges(person)), last="or")
    way_out = f"Choose {names}" if names else "Add one with `blindeval judge add`"
    raise Refused(f'You have no judge "{written[:200]}". {way_out}.')


def judging_named(person: Person, key: str) -> Judging:
    if key.isalnum() and (judging := Judging.objects.visible_to(person).filter(key=key).first()):
        return judging
    raise Refused(f'You have no judging "{key}". `blindeval judge list` shows yours.')


def blind_holders(runs: Iterable[Run]) -> QuerySet[Study]:
    return studies_using(runs_with_same_texts(runs)).filter(state__in=BLIND)


def why_hidden(target: Study | Run) -> str:
    """Empty where a judge's scores of these outputs may be shown. It is the texts that count."""
    if isinstance(target, Study) and not target.is_unblinded:
        return "A judge's scores stay hidden until the study is unblinded."
    runs = runs_of(target) if isinstance(target, Study) else [target]
    if any(hides_scores(study, target) for study in blind_holders(runs)):
        return WHILE_BLIND
    return ""


def why_hidden_from(reader: Person, target: Study | Run) -> str:
    """A series shows a run's scores, which is no exposure. So it does so only to those who are exposed already."""
    return why_hidden(target) or (
        WHILE_BLIND if isinstance(target, Run) and blind_to(reader, [target]) else ""
    )


def require_shown(target: Study | Run) -> None:
    if reason := why_hidden(target):
        raise Conflict(reason)
