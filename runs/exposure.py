"""Who has seen labelled outputs, and what follows from it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import product

from django.db import transaction
from django.db.models import Q, QuerySet

from evaluations.bulk import insert
from evaluations.core.canonical import text_hash
from evaluations.core.protocol import events
from evaluations.core.wording import listed
from evaluations.models import BLIND, Case, Person, Role, State, Study
from evaluations.protocol.log import holding, lock_in_order, record
from evaluations.protocol.members import coordinators, remove_member
from evaluations.protocol.seats import revoke

from .models import Exposure, Output, Run, SeenText
from .same_texts import (
    NO_TEXT,
    SHORT_TEXT,
    Likeness,
    alike_once_cleaned,
    asked,
    cleaned_while_blind,
    output_hashes,
    partly_in,
    runs_cleaned_to,
    runs_of,
    runs_with_same_texts,
    runs_writing,
    shown_how,
    studies_using,
    studies_with_same_texts,
)

IN_A_DELETED_RUN = "saw the same outputs in a run that has been deleted"
IN_TWO_STUDIES = "coordinated two studies that share only some of their systems"
COULD_CHOOSE = "coordinated a study that has some of the same texts from other runs, or shows them otherwise"


def exposures(person: Person, study: Study) -> list[str]:
    """The ways in which a person has seen this study's outputs under their labels."""
    seen, runs = Exposure.objects.filter(person=person), list(runs_of(study))
    direct = seen.filter(run__in=runs).values("how")
    alike = runs_with_same_texts(runs, Run.objects.filter(exposures__in=seen.exclude(how__in=direct)))
    ways = set(seen.filter(run__in=alike).values_list("how", flat=True))
    if ways:
        return sorted(ways)
    if remembered := set(SeenText.objects.filter(person=person).values_list("text_hash", "prompt_hash")):
        hashes = SeenText.objects.filter(person=person).values("text_hash")
        if remembered & output_hashes(Output.objects.filter(run__in=runs, text_hash__in=hashes)):
            return [IN_A_DELETED_RUN]
    return []


def blind_to(person: Person, runs: Iterable[Run]) -> list[Study]:
    """The blind studies that hold some of these runs' texts, and whose labels this person has not seen."""
    blind = studies_with_same_texts(list(runs), Study.objects.filter(state__in=BLIND))
    return [study for study in blind if not exposures(person, study)]


def exposures_told(person: Person, study: Study, reader: Person) -> list[str]:
    """A reader may have had a model repeat a blind text. Who has read that text would say which run holds it."""
    runs = list(runs_of(study))
    if all(list(runs_of(other)) == runs for other in blind_to(reader, runs)):
        return exposures(person, study)
    return sorted(set(Exposure.objects.filter(person=person, run__in=runs).values_list("how", flat=True)))


def roughly(tokens: int) -> int:
    """To its first digit. An exact count is the sum of some known texts' lengths, and so says which."""
    return round(tokens, 1 - len(str(tokens)))


@contextmanager
def _logging(studies: QuerySet[Study], ways: Mapping[int, str]) -> Iterator[None]:
    """Around a change after which these people may count as exposed. Whoever does is told everything."""
    blind = list(studies.filter(state__in=BLIND))
    lock_in_order(blind)
    readers = product(blind, Person.objects.filter(pk__in=ways))
    unexposed = [(study, person) for study, person in readers if not exposures(person, study)]
    yield
    for study, person in unexposed:
        if exposures(person, study):
            _log(study, person, ways[person.pk])


def remember_texts(run: Run, cells: Iterable[Likeness] = ()) -> None:
    """Call before deleting a run, which must not undo having read it, or its labelled `cells`."""
    if not (ways := dict.fromkeys(run.exposures.values_list("person", flat=True), IN_A_DELETED_RUN)):
        return
    texts = {*cells, *output_hashes(Output.objects.filter(run__in=[run, *run.alike_once_cleaned.all()]))}
    holders = runs_writing(texts, Run.objects.filter(setups__study__state__in=BLIND))
    with _logging(studies_using(Run.objects.filter(pk__in=holders)), ways):
        seen = ((reader, *text) for reader in ways for text in texts)
        insert(SeenText, ["person", "text_hash", "prompt_hash"], seen)


def has_seen_all(person: Person, runs: Iterable[Run]) -> bool:
    """What opens a draft's outputs. `exposures` does not: a run of one's own beside another's would give one."""
    return all(run.exposures.filter(person=person).exists() for run in runs)


@transaction.atomic
def expose(person: Person, runs: Iterable[Run], how: str) -> None:
    """Call before showing labelled outputs. `how` completes "They …", and names no system.

    A person who rates or adjudicates a blind study of those outputs loses that role, until a written
    override gives it back.
    """
    new = [run for run in runs if Exposure.objects.get_or_create(person=person, run=run, how=how)[1]]
    if not new:
        return
    blind = Study.objects.filter(state__in=BLIND)
    so_far = list(blind.values_list("pk", flat=True))
    for study in studies_with_same_texts(new, blind.filter(pk__in=so_far)) if so_far else ():
        _log(study, person, how)
    # See `log_late_exposures`.
    transaction.on_commit(lambda: _log_late(blind.exclude(pk__in=so_far), person))


def expose_readers(run: Run, case: int, text: str) -> None:
    """Call before storing an output, in its transaction. Its text can tie a run that was read to a blind study.

    They then count as exposed, and are told everything, so the study's log must say so.
    """
    digest, short = text_hash(text), len(text) < SHORT_TEXT
    if digest in NO_TEXT:
        return
    prompt = Case.objects.values_list(asked(""), flat=True).get(pk=case) if short else ""
    same = Output.objects.alias(asked=asked()).filter(
        text_hash=digest, **({"asked": prompt} if short else {})
    )
    runs = Run.objects.filter(Q(pk=run.pk) | Q(pk__in=same.values("run")))
    remembered = SeenText.objects.filter(text_hash=digest, prompt_hash=text_hash(prompt) if short else "")
    for study in studies_using(runs).filter(state__in=[State.DRAFT, *BLIND]):
        ways = dict.fromkeys(remembered.values_list("person", flat=True), IN_A_DELETED_RUN)
        ways.update(Exposure.objects.filter(run__in=runs).values_list("person", "how"))
        # Those who read the study's own runs are left out first, which spares comparing its texts.
        for person in Person.objects.filter(pk__in=ways).exclude(pk__in=_readers(study)):
            # On PostgreSQL, two outputs that are stored at once would each log it, and a launch would miss it.
            lock_in_order([study])
            if Study.objects.filter(pk=study.pk, state__in=BLIND).exists() and not exposures(person, study):
                _log(study, person, ways[person.pk])


def tie_to_cleaned(run: Run, stored: QuerySet[Output], also: Collection[int] = ()) -> None:
    """Call after storing outputs. If a text as raters see it did not count, a rater could tell that it was cleaned.

    `also` are further runs to tie it to.
    """
    tie(run, {*also, *runs_cleaned_to(stored, cleaned_while_blind())} - {run.pk})


def tie(run: Run, originals: Collection[int]) -> None:
    """From now on they count as holding the same texts, and whoever has read one is exposed to the others."""
    if not originals:
        return
    tied = Run.objects.filter(pk__in=[run.pk, *originals])
    ways = dict(Exposure.objects.filter(run__in=tied).values_list("person", "how"))
    with _logging(studies_using(tied), ways):
        run.alike_once_cleaned.add(*originals)


def lock_with(run: Run, studies: Iterable[Study]) -> None:
    """Call after storing outputs and before any lock, if the step changes these studies too. See `logging_with`."""
    cleaned = cleaned_while_blind().filter(cleaned_hash__in=run.outputs.values("text_hash"))
    blind = Study.objects.filter(state__in=BLIND)
    tied = studies_using(Run.objects.filter(pk__in=cleaned.values("output__run"))).filter(pk__in=blind)
    lock_in_order([*studies, *tied, *studies_with_same_texts([run], blind)])


def expose_author(output: Output) -> None:
    """Call after storing a generated output. Its run's page would confirm a guess at what cleaning took out."""
    # Unrelated models do write the same short text.
    if len(output.text) < SHORT_TEXT:
        return
    run, same = output.run, Output.objects.filter(text_hash=output.text_hash).exclude(run=output.run)
    if cleaned_while_blind().filter(output__in=same).exists() and blind_to(run.author, [run]):
        expose(run.author, [run], "had a model write one of them as it was before cleaning")


def log_earlier_exposures(person: Person, joined: Collection[Study]) -> None:
    """Call once someone coordinates these studies, and so can reach their sources' runs too."""
    ids = [study.pk for study in joined]
    sources = Study.objects.filter(copies__in=ids).exclude(pk__in=Study.objects.visible_to(person))
    for study in Study.objects.filter(Q(pk__in=ids) | Q(pk__in=sources), state__in=BLIND).order_by("pk"):
        if ways := exposures(person, study):
            _log(study, person, listed(ways))
    for study in Study.objects.filter(pk__in=ids).exclude(commitment="").order_by("pk"):
        expose_if_in_two(person, study)
        expose_if_chosen(study, [person])


def expose_if_chosen(study: Study, people: Iterable[Person] | None = None) -> None:
    """Call when a study begins to answer for its texts to all its coordinators, in its log or through a judge.

    One of them may have chosen the texts, or how they are shown, and left the step to another.
    By default it is for former coordinators too, who may be let in again.
    """
    if people is None:
        ever = study.members.filter(role=Role.COORDINATOR).values("person")
        people = Person.objects.filter(pk__in=ever).order_by("pk")
    runs = _answered_for(study)
    for other in studies_with_same_texts(runs, Study.objects.filter(state__in=BLIND).exclude(pk=study.pk)):
        unexposed = [person for person in people if not exposures(person, other)]
        # From the launch on, `expose_if_in_two` answers for a choice among the runs.
        alike = shown_how(study) == shown_how(other) and (study.commitment or {*runs} == {*runs_of(other)})
        # Whoever chose an upload's texts is exposed by uploading them.
        chosen = runs.exclude(batch=None).exclude(setups__study=other) if alike else runs
        if unexposed and studies_with_same_texts(chosen, Study.objects.filter(pk=other.pk)).exists():
            for person in unexposed:
                expose(person, runs, COULD_CHOOSE)


def _answered_for(study: Study) -> QuerySet[Run]:
    """Without a run that has grown since it was abandoned. Its log says nothing of the new texts, so nor may an exposure."""
    runs = runs_of(study)
    if study.state != State.ABANDONED:
        return runs
    ended = study.events.get(kind=events.Abandoned.kind).at
    retried = Output.objects.filter(run__in=runs, run__batch__queued_at__gte=ended)
    return runs.exclude(pk__in=retried.exclude(keys__item__case__study=study).values("run"))


def expose_if_retried(output: Output) -> None:
    """Call after storing a generated output. A retry can add a text to a launched study's run."""
    for study in studies_using([output.run]).filter(state__in=BLIND):
        same = Output.objects.filter(text_hash=output.text_hash).exclude(run=output.run)
        if same.exists() or output.run.alike_once_cleaned.exists():
            expose_if_chosen(study)


def expose_if_in_two(person: Person, study: Study) -> None:
    """Call once someone coordinates a launched study. Scores or texts that recur in another are the shared system's.

    One of the two may have ended: its scores were exported all the same.
    """
    runs = list(runs_of(study))
    theirs = Study.objects.filter(members__person=person, members__role=Role.COORDINATOR)
    theirs = theirs.exclude(commitment="").exclude(pk=study.pk)
    if not theirs.exists():
        return
    alike = list(studies_with_same_texts(runs, theirs))
    once_cleaned = alike_once_cleaned(study, theirs.exclude(pk__in=[other.pk for other in alike]))
    for other in [*alike, *once_cleaned.order_by("pk")]:
        blind = Study.objects.filter(pk__in=[study.pk, other.pk], state__in=BLIND)
        unexposed = not all(exposures(person, each) for each in blind)
        if unexposed and (partly_in(study, other) or partly_in(other, study)):
            expose(person, runs if other in alike else [*runs, *runs_of(other)], IN_TWO_STUDIES)


def logging_with(study: Study, *states: str) -> list[Study]:
    """The studies whose logs a step on this one can write to, with those in `states` that hold the same texts.

    Lock them all at the start. Two steps that took their own study first would deadlock, or miss each other.
    """
    family = Study.objects.filter(Q(pk=study.pk) | Q(sources=study))
    runs = Run.objects.filter(setups__study__in=family)
    tied = Run.objects.filter(Q(pk__in=runs) | Q(alike_once_cleaned__in=runs))
    alike = studies_with_same_texts(tied, Study.objects.filter(state__in=states).exclude(pk=study.pk))
    return [*family, *Study.objects.filter(copies__in=family), *alike]


def log_others_exposures(study: Study) -> None:
    """Call at launch, whose own entry in the log names only the study's coordinators."""
    others = Person.objects.exclude(pk__in=coordinators(study).values("person"))
    read = runs_with_same_texts(runs_of(study), Run.objects.filter(exposures__person__in=others))
    readers = Exposure.objects.filter(run__in=read).values("person")
    remembered = SeenText.objects.values("person")
    for person in others.filter(Q(pk__in=readers) | Q(pk__in=remembered)).order_by("pk"):
        if ways := exposures(person, study):
            _log(study, person, listed(ways))


def log_late_exposures(study: Study) -> None:
    """Call at launch, before it reads who is exposed.

    On PostgreSQL a launch and an exposure at one time do not see each other. So each looks again once it is
    stored, and the later of the two finds the other.
    """
    read = Exposure.objects.exclude(how__in=[IN_TWO_STUDIES, COULD_CHOOSE])
    so_far = set(read.values_list("pk", flat=True))

    def look_again() -> None:
        for late in read.filter(pk__in=set(read.values_list("pk", flat=True)) - so_far).order_by("pk"):
            _log_late(Study.objects.filter(pk=study.pk, state__in=BLIND), late.person)

    transaction.on_commit(look_again)


def _log_late(studies: QuerySet[Study], person: Person) -> None:
    """By all that they have seen, since the step may also have stored a run and deleted it again."""
    for study in studies.order_by("pk"):
        named = [pseudonym for launched in study.every(events.Launched) for pseudonym in launched.exposed]
        if study.members.filter(person=person, pseudonym__in=named).exists():
            continue
        if ways := exposures(person, study):
            _log(study, person, listed(ways))


def _readers(study: Study) -> QuerySet[Exposure, int]:
    return Exposure.objects.filter(run__in=runs_of(study)).values_list("person", flat=True)


def _log(study: Study, person: Person, how: str) -> None:
    # A former member may have ratings here, and may be added again.
    if not study.members.filter(person=person).exists():
        # Any account may be a rater's, and whoever counts as exposed is told who else has read a text.
        in_copy = study.copies.filter(members__person=person).exists()
        with holding(study, *BLIND, to="log an exposure"):
            record(study, (events.ExposedInCopy if in_copy else events.ExposedOutside)(how=how), by=None)
        return
    members = list(study.members.filter(person=person, active=True))
    seats = list(study.seats.filter(person=person, token_hash__isnull=False))
    with holding(study, *BLIND, to="log an exposure"):
        record(study, events.Exposed(how=how), by=person)
        allowed = {event.who for event in study.every(events.ExposureOverridden)}
        for seat in seats:
            if seat.pseudonym not in allowed:
                revoke(study, seat.pseudonym, by=None)
        for member in members:
            if member.role == Role.ADJUDICATOR and member.pseudonym not in allowed:
                remove_member(study, member.pseudonym, by=None)
