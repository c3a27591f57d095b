"""Finding a person's judges and judgings, and what of them the blind hides."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from evaluations.core.errors import Conflict, Refused
from evaluations.core.wording import listed
from evaluations.models import BLIND, Person, State, Study

from ..exposure import blind_to, studies_blind_to
from ..models import Judge, JudgeScore, Judging, Run
from ..same_texts import runs_of, runs_with_same_texts, studies_using
from ..studies.shared_baseline import hides_scores
from ..studies.withholding import reading_of

WHILE_BLIND = "A judge's scores stay hidden while a study of the same texts is blind."
REPLACED = (
    "The draft's files were replaced after this judging, so its scores of the earlier ones are not shown."
)
ONLY_IF_EXPOSED = (
    "While a study is blind, a judging of one of its runs, of an abandoned study of its texts, or of a draft "
    "that has only some of them, is shown only to those who are logged as having seen the labels."
)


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


def withheld_from(person: Person, judgings: QuerySet[Judging]) -> QuerySet[Judging]:
    """Those that may have read only a part of a study that is blind to this person.

    A judge or its provider can fail on one known text. Any count would then say whether that part holds it.
    """
    if not studies_blind_to(person).exists():
        return judgings.none()
    judged = Run.objects.filter(pk__in=judgings.values("run"))
    runs = [run for study in blind_to(person, judged) for run in runs_with_same_texts(runs_of(study), judged)]
    # Whatever has become of the draft. One that a launch committed to read just what that study holds.
    of_drafts = Judging.objects.filter(pk__in=judgings.values("pk"), committed=False).exclude(basis="")
    of_drafts = of_drafts.exclude(author=person, author_saw_labels=True).select_related("study")
    partial = [judging.pk for judging in of_drafts if _read_a_part(judging, person)]
    # A later launch exposes nobody for how an abandoned study showed the texts.
    abandoned = Study.objects.filter(pk__in=judgings.values("study"), state=State.ABANDONED)
    ended = [study for study in abandoned if blind_to(person, runs_of(study))]
    return judgings.filter(Q(run__in=runs) | Q(pk__in=partial) | Q(study__in=ended))


def _read_a_part(judging: Judging, person: Person) -> bool:
    """By its draft as it was then. Files that were replaced are gone, and any study may have their texts."""
    if not (judging.reading and judging.study):
        return True
    return any(reading_of(study) != judging.reading for study in blind_to(person, runs_of(judging.study)))


def visible_judgings(person: Person, **which: object) -> QuerySet[Judging]:
    """The only way that a request or a command finds one. `which` filters first, and so spares comparing texts."""
    judgings = Judging.objects.of_work_seen_by(person).filter(**which)
    return judgings.exclude(pk__in=withheld_from(person, judgings).values("pk"))


def visible_scores(person: Person) -> QuerySet[JudgeScore]:
    of_judgings = JudgeScore.objects.filter(judging__in=visible_judgings(person).values("pk"))
    return JudgeScore.objects.sent_by(person) | of_judgings


def why_unlisted(person: Person) -> str:
    """Empty where no judging of their studies and runs is withheld."""
    return ONLY_IF_EXPOSED if withheld_from(person, Judging.objects.of_work_seen_by(person)).exists() else ""


def judging_named(person: Person, key: str) -> Judging:
    if key.isalnum() and (judging := visible_judgings(person, key=key).first()):
        return judging
    way_out = why_unlisted(person) or "`blindeval judge list` shows yours."
    raise Refused(f'You have no judging "{key}". {way_out}')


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


def why_scores_hidden(judging: Judging) -> str:
    return REPLACED if judging.of_earlier_files else why_hidden(judging.target)


def require_shown(study: Study) -> None:
    if reason := why_hidden(study):
        raise Conflict(reason)


def require_scores_shown(judging: Judging) -> None:
    if reason := why_scores_hidden(judging):
        raise Conflict(reason)
