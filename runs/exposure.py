"""Who has seen labelled outputs, and what follows from it."""

from collections.abc import Collection, Iterable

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
from evaluations.transactions import writing

from .models import Exposure, Key, LoggedExposure, Output, Run, SeenText
from .models.blinding import CLEANED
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
    runs_with_as_cell,
    runs_with_same_texts,
    runs_writing,
    shown_how,
    studies_using,
    studies_with_same_texts,
    texts_as_launched,
    texts_held,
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
    return list(LoggedExposure.objects.filter(person=person, study=study).values_list("how", flat=True))


def studies_blind_to(person: Person) -> QuerySet[Study]:
    """It goes by the log and not by `exposures`, so a way to see labels that the log has missed opens nothing more."""
    logged = LoggedExposure.objects.filter(person=person).values("study")
    return Study.objects.filter(state__in=BLIND).exclude(pk__in=logged)


def blind_to(person: Person, runs: Iterable[Run]) -> list[Study]:
    """The blind studies that hold some of these runs' texts, and have not logged this person as exposed."""
    return list(studies_with_same_texts(list(runs), studies_blind_to(person)))


def exposures_told(person: Person, study: Study, reader: Person) -> list[str]:
    """A reader may have had a model repeat a blind text. Who has read that text would say which run holds it."""
    # In this order, since the text may be stored between the two.
    runs, ways = list(runs_of(study)), exposures(person, study)
    if all(list(runs_of(other)) == runs for other in blind_to(reader, runs)):
        return ways
    return sorted(set(Exposure.objects.filter(person=person, run__in=runs).values_list("how", flat=True)))


def roughly(tokens: int) -> int:
    """To its first digit. An exact count is the sum of some known texts' lengths, and so says which."""
    return round(tokens, 1 - len(str(tokens)))


def remember_texts(run: Run, cells: Iterable[Likeness] = ()) -> None:
    """Call before deleting a run, which must not undo having read it, or its labelled `cells`."""
    # On PostgreSQL, a reader who came after this would be deleted with the run.
    list(Run.objects.select_for_update().filter(pk=run.pk).values_list("pk"))
    if not (readers := set(run.exposures.values_list("person", flat=True))):
        return
    texts = {*cells, *output_hashes(run.outputs.all()), *_read_through_ties(run)}
    holders = runs_writing(texts, Run.objects.filter(setups__study__state__in=BLIND))
    seen = ((reader, *text) for reader in readers for text in texts)
    insert(SeenText, ["person", "text_hash", "prompt_hash"], seen)
    log_readers(studies_using(Run.objects.filter(pk__in=holders)), Person.objects.filter(pk__in=readers))


def _read_through_ties(run: Run) -> set[Likeness]:
    """The texts of other runs that its readers count as having read.

    A model's run that no blind study uses may be tied by a guess. Its other texts would say that this run had it.
    """
    tied = run.alike_once_cleaned.all()
    whole = tied.filter(Q(batch=None) | Q(setups__study__state__in=BLIND))
    cleaned = Key.objects.filter(
        CLEANED, output__run__in=tied, cleaned_hash__in=run.outputs.values("text_hash")
    )
    return output_hashes(Output.objects.filter(Q(run__in=whole) | Q(pk__in=cleaned.values("output"))))


def has_seen_all(person: Person, runs: Iterable[Run]) -> bool:
    """What opens a draft's outputs. `exposures` does not: a run of one's own beside another's would give one."""
    return all(run.exposures.filter(person=person).exists() for run in runs)


@transaction.atomic
def expose(person: Person, runs: Iterable[Run], how: str) -> None:
    """Call before showing labelled outputs. `how` completes "They …", and names no system.

    A person who rates or adjudicates a blind study of those outputs loses that role, until a written
    override gives it back.
    """
    runs = list(runs)
    new = [run for run in runs if Exposure.objects.get_or_create(person=person, run=run, how=how)[1]]
    blind = Study.objects.filter(state__in=BLIND)
    so_far = list(blind.values_list("pk", flat=True))
    if so_far:
        logging = {*studies_with_same_texts(new, blind)} if new else set()
        logging.update(blind_to(person, runs) if new != runs else ())
        for study in sorted(logging, key=lambda study: study.pk):
            _log(study, person, how)
    if new:
        launched_meanwhile = blind.exclude(pk__in=so_far)
        transaction.on_commit(lambda: _log_unlogged(launched_meanwhile, Person.objects.filter(pk=person.pk)))


def log_readers(studies: QuerySet[Study], people: QuerySet[Person]) -> None:
    """Call after a step that can make what these people have read earlier an exposure to these studies.

    On PostgreSQL two steps at one time, such as a launch and an upload, do not see each other. So each looks
    again once it is stored, and the later of the two finds the other.
    """
    _log_unlogged(studies, people)
    transaction.on_commit(lambda: _log_unlogged(studies, people))


def _log_unlogged(studies: QuerySet[Study], people: QuerySet[Person]) -> None:
    for study in studies.filter(state__in=BLIND).order_by("pk"):
        for person in _may_have_read(study, people):
            if ways := exposures(person, study):
                with writing():
                    lock_in_order([study])
                    if studies_blind_to(person).filter(pk=study.pk).exists():
                        _log(study, person, listed(ways))


def _may_have_read(study: Study, people: QuerySet[Person]) -> Iterable[Person]:
    """Of those who are not in its log, by one comparison of texts for all of them."""
    logged = LoggedExposure.objects.filter(study=study).values("person")
    # As a list, since SQLite's parser takes only so many queries within one another.
    if not (unlogged := list(people.exclude(pk__in=logged).values_list("pk", flat=True))):
        return ()
    read = runs_with_same_texts(runs_of(study), Run.objects.filter(exposures__person__in=unlogged))
    readers, former = (
        Exposure.objects.filter(run__in=read).values("person"),
        SeenText.objects.values("person"),
    )
    return Person.objects.filter(Q(pk__in=readers) | Q(pk__in=former), pk__in=unlogged).order_by("pk")


def _written_alike(output: Output) -> tuple[QuerySet[Output], str]:
    """The other runs' outputs that count as the same text, and its prompt's hash where that must match too."""
    same = Output.objects.filter(text_hash=output.text_hash).exclude(run=output.run)
    if len(output.text) >= SHORT_TEXT:
        return same, ""
    prompt = Case.objects.values_list(asked(""), flat=True).get(pk=output.case_id)
    return same.alias(asked=asked()).filter(asked=prompt), text_hash(prompt)


def log_readers_of(output: Output) -> None:
    """Call after storing a generated output. Its text can tie a run that was read to a blind study."""
    if output.text_hash in NO_TEXT:
        return
    same, prompt_hash = _written_alike(output)
    _log_across(output.run, Run.objects.filter(pk__in=same.values("run")))
    former = SeenText.objects.filter(text_hash=output.text_hash, prompt_hash=prompt_hash).values("person")
    log_readers(studies_using([output.run]), Person.objects.filter(pk__in=former))


def _log_across(run: Run, others: QuerySet[Run]) -> None:
    """Each side's readers, in the other side's studies only.

    A log may have missed a reader of its own run. Their entry would now say which run holds a repeated text.
    """
    for read, held in (([run], others), (others, [run])):
        readers = Exposure.objects.filter(run__in=read).values("person")
        log_readers(studies_using(held), Person.objects.filter(pk__in=readers))


def tie_to_cleaned(run: Run, stored: QuerySet[Output], also: Collection[int] = ()) -> None:
    """Call after storing outputs. If a text as raters see it did not count, a rater could tell that it was cleaned.

    `also` are further runs to tie it to.
    """
    tie(run, {*also, *runs_cleaned_to(stored, cleaned_while_blind())} - {run.pk})


def tie(run: Run, originals: Collection[int]) -> None:
    """From now on they count as holding the same texts, and whoever has read one is exposed to the others."""
    if not originals:
        return
    run.alike_once_cleaned.add(*originals)
    _log_across(run, Run.objects.filter(pk__in=originals))


def lock_with(run: Run, studies: Iterable[Study]) -> None:
    """Call after storing outputs and before any lock, if the step changes these studies too. See `logging_with`."""
    cleaned = cleaned_while_blind().filter(cleaned_hash__in=run.outputs.values("text_hash"))
    blind = Study.objects.filter(state__in=BLIND)
    tied = studies_using(Run.objects.filter(pk__in=cleaned.values("output__run"))).filter(pk__in=blind)
    lock_in_order([*studies, *tied, *studies_with_same_texts([run], blind)])


def expose_author(output: Output) -> None:
    """Call after storing a generated output, and tying its run.

    Many answers about a run turn on who else holds its texts. To have a model repeat a known one is to ask them all.
    """
    if output.text_hash in NO_TEXT:
        return
    run, itself = output.run, Output.objects.filter(pk=output.pk)
    held = _written_alike(output)[0].filter(keys__item__case__study__state__in=BLIND).exists()
    shown = held or runs_cleaned_to(itself, cleaned_while_blind()) or runs_with_as_cell(output)
    if shown and blind_to(run.author, [run]):
        expose(run.author, [run], "had a model write one of them, or what is shown with one")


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
    people = _ever_coordinating(study) if people is None else people
    runs = _answered_for(study)
    for other in studies_with_same_texts(runs, Study.objects.filter(state__in=BLIND).exclude(pk=study.pk)):
        unexposed = [person for person in people if not _exposed_by_either(person, other, study)]
        # From the launch on, `expose_if_in_two` answers for a choice among the runs.
        alike = shown_how(study) == shown_how(other) and (study.commitment or {*runs} == {*runs_of(other)})
        # Whoever chose an upload's texts is exposed by uploading them.
        chosen = runs.exclude(batch=None).exclude(setups__study=other) if alike else runs
        if unexposed and studies_with_same_texts(chosen, Study.objects.filter(pk=other.pk)).exists():
            for person in unexposed:
                expose(person, runs, COULD_CHOOSE)


def _exposed_by_either(person: Person, study: Study, beside: Study) -> bool:
    """Whether the study has ended, or has logged someone who read its texts in a run of one of the two.

    A third run may have repeated a guess. That no further exposure follows would say that this study has the text.
    """
    if studies_blind_to(person).filter(pk=study.pk).exists():
        return False
    if not Study.objects.filter(pk=study.pk, state__in=BLIND).exists():
        return True
    read = Run.objects.filter(setups__study__in=[study, beside], exposures__person=person)
    return read.filter(pk__in=runs_with_same_texts(runs_of(study), read)).exists()


def log_who_chose_earlier(study: Study) -> None:
    """Call at launch. A study that was launched first may hold a guess at a text, and goes on answering for it.

    Only this log has them. An entry in another blind study's would say that this one has a text which a model repeated.
    """
    logged = LoggedExposure.objects.filter(study=study).values("person")
    earlier = Study.objects.exclude(commitment="").exclude(pk=study.pk)
    for other in studies_with_same_texts(runs_of(study), earlier):
        # Its runs' authors may have left it to a colleague, and an unblinding exposes only those who stay.
        authors = runs_of(other).exclude(batch=None).exclude(setups__study=study).values("author")
        choosers = _ever_coordinating(other) | Person.objects.filter(pk__in=authors)
        if (unlogged := list(choosers.exclude(pk__in=logged))) and _answers_for_text_of(other, study):
            for person in unlogged:
                _log(study, person, COULD_CHOOSE)


def _answers_for_text_of(earlier: Study, study: Study) -> bool:
    """From another generated run. A text that a retry added after its end could be one of a third, blind study."""
    chosen = runs_of(earlier).exclude(batch=None).exclude(setups__study=study)
    whole = list(_answered_for(earlier))
    grown = [run for run in chosen if run not in whole]
    if studies_with_same_texts([run for run in chosen if run in whole], Study.objects.filter(pk=study.pk)):
        return True
    return bool(grown) and not texts_as_launched(earlier, grown).isdisjoint(texts_held(study))


def _ever_coordinating(study: Study) -> QuerySet[Person]:
    ever = study.members.filter(role=Role.COORDINATOR).values("person")
    return Person.objects.filter(pk__in=ever).order_by("pk")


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
        exposed = _exposed_by_either(person, study, other) and _exposed_by_either(person, other, study)
        if not exposed and (partly_in(study, other) or partly_in(other, study)):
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


def exposed_at_launch(study: Study) -> list[str]:
    """The coordinators whom the launch's own entry in the log is to name. `log_readers` finds everyone else."""
    named = []
    for member in coordinators(study):
        if ways := exposures(member.person, study):
            LoggedExposure.objects.create(study=study, person=member.person, how=listed(ways))
            named.append(member.pseudonym)
    return named


def _log(study: Study, person: Person, how: str) -> None:
    with holding(study, *BLIND, to="log an exposure"):
        LoggedExposure.objects.get_or_create(study=study, person=person, defaults={"how": how})
        # A former member may have ratings here, and may be added again.
        if study.members.filter(person=person).exists():
            record(study, events.Exposed(how=how), by=person)
            _end_blind_roles(study, person)
        else:
            # Any account may be a rater's, and whoever counts as exposed is told who else has read a text.
            in_copy = study.copies.filter(members__person=person).exists()
            record(study, (events.ExposedInCopy if in_copy else events.ExposedOutside)(how=how), by=None)


def _end_blind_roles(study: Study, person: Person) -> None:
    allowed = [event.who for event in study.every(events.ExposureOverridden)]
    for seat in study.seats.filter(person=person, token_hash__isnull=False).exclude(pseudonym__in=allowed):
        revoke(study, seat.pseudonym, by=None)
    ruling = study.members.filter(person=person, active=True, role=Role.ADJUDICATOR)
    for member in ruling.exclude(pseudonym__in=allowed):
        remove_member(study, member.pseudonym, by=None)
