"""The installation's library of rubric versions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError, Q, QuerySet

from .core.canonical import content_hash
from .core.errors import Conflict, InvalidFields, Refused
from .core.reading.documents import read_document, validated
from .core.rubrics.changes import same_answers_fit
from .core.rubrics.kinds.preference import asking
from .core.rubrics.rubric import Rubric
from .core.wording import listed
from .models import STAFF, Member, Person, RubricVersion, State


@cache
def default_rubric() -> Rubric:
    path = settings.EXAMPLES_DIR / "rubric.yaml"
    return read_document(Rubric, path.read_bytes(), path.name)


def default_version() -> RubricVersion:
    return store_rubric(default_rubric(), by=None)


def question_rubric(questions: str | Mapping[str, str], name: str, where: str, steps: int = 3) -> Rubric:
    """A pairwise study's questions are a rubric too, so that both designs share all that follows."""
    return validated(Rubric, {"name": name, "dimensions": asking(questions, steps)}, where)


def store_rubric(rubric: Rubric, *, by: Person | None) -> RubricVersion:
    """Never overwrites: under a label that is taken, it becomes `1.0+2`, then `1.0+3`.

    The version returned is one that `by` can see and that nobody else can change.
    """
    if by and rubric.name == default_rubric().name:
        default_version()  # The shipped rubric keeps its label, whoever comes first.
    definition = rubric.as_json()
    while True:
        # In this order, a twin that is stored meanwhile is either found or takes the label that we try.
        taken = _labels(rubric.name)
        if stored := _identical(rubric, by):
            return stored
        labels = (rubric.version if n == 1 else f"{rubric.version}+{n}" for n in count(1))
        label = next(label for label in labels if label not in taken)
        try:
            with transaction.atomic():
                return RubricVersion.objects.create(
                    name=rubric.name,
                    version=label,
                    definition=definition,
                    content_hash=content_hash(definition),
                    author=by,
                    frozen=by is None,
                )
        except IntegrityError:
            if label not in _labels(rubric.name):
                raise


def _identical(rubric: Rubric, person: Person | None) -> RubricVersion | None:
    """Another person's version counts only if it is frozen and in one of this person's studies."""
    usable = Q(author=None)
    if person:
        usable |= Q(author=person) | Q(_in_studies_of(person), frozen=True)
    same = RubricVersion.objects.filter(usable, content_hash=content_hash(rubric.as_json()))
    return same.order_by("pk").first()


def _in_studies_of(person: Person) -> Q:
    return Q(studies__members__person=person, studies__members__active=True, studies__members__role__in=STAFF)


def _labels(name: str) -> set[str]:
    return set(RubricVersion.objects.filter(name=name).values_list("version", flat=True))


def hold(version: RubricVersion) -> None:
    """Keep the version as it was read until the transaction ends. Refuses if it has been edited since."""
    as_read = RubricVersion.objects.filter(pk=version.pk, content_hash=version.content_hash)
    if not as_read.select_for_update(no_key=True).values_list("pk"):
        raise Conflict(f'The rubric "{version}" was edited or deleted just now. Look at it, then try again.')


@transaction.atomic
def freeze(version: RubricVersion) -> None:
    """Freezes the content that the caller read, or refuses: a plan must not commit to a stale rubric."""
    hold(version)
    RubricVersion.objects.filter(pk=version.pk).update(frozen=True)


def visible_rubrics(person: Person) -> QuerySet[RubricVersion]:
    """The shipped rubric, the person's own, and those of their studies."""
    default_version()
    mine = RubricVersion.objects.filter(Q(author=None) | Q(author=person) | _in_studies_of(person))
    return RubricVersion.objects.filter(pk__in=mine.values("pk")).order_by("name", "-pk")


def rubrics_in_place_of(version: RubricVersion, person: Person) -> list[RubricVersion]:
    """What a draft or a clone is offered. A pairwise rubric is one study's questions, so it is offered only there."""
    return [
        other for other in visible_rubrics(person) if other.name == version.name or not other.rubric.pairwise
    ]


def newer_version_note(version: RubricVersion, person: Person) -> str:
    """Empty if this person can see no newer version of a study's rubric."""
    newest = visible_rubrics(person).filter(name=version.name, pk__gt=version.pk).first()
    uses = f"This study uses version {version.version} of the rubric “{version.name}”."
    return f"{uses} There is a newer version, {newest.version}." if newest else ""


def named_version(person: Person, name: str, label: str | None = None) -> RubricVersion:
    """Without a label, the newest."""
    visible = visible_rubrics(person).defer("definition")
    versions = [version for version in visible if version.name == name]
    if not versions:
        names = listed(dict.fromkeys(f'"{version.name}"' for version in visible), last="or")
        raise Refused(f'You have no rubric "{name}". Choose {names}.')
    for version in versions:
        if label in (None, version.version):
            return version
    labels = listed((version.version for version in versions), last="or")
    raise Refused(f'The rubric "{name}" has no version "{label}". Choose {labels}.')


def next_label(rubric: Rubric) -> str:
    """The first free label after the rubric's own: 1.0 gives 1.1, v2 gives v3, pilot gives pilot-2."""
    numbered = re.fullmatch(r"(.*?)([0-9]{1,9})", rubric.version[:190], re.DOTALL)
    stem, digits = numbered.groups() if numbered else (f"{rubric.version[:180]}-", "1")
    taken = _labels(rubric.name)
    labels = (f"{stem}{number:0{len(digits)}}" for number in count(int(digits) + 1))
    return next(label for label in labels if label not in taken)


def why_kept(version: RubricVersion, person: Person, edited: Rubric | None = None) -> str:
    """Why an edit must leave this version as it is. Empty if it may be changed in place."""
    if version.author_id is None:
        return "it ships with blindeval"
    if version.frozen or version.studies.exclude(state=State.DRAFT).exists():
        return "it is frozen"
    if version.author_id != person.pk:
        return "it is another person's"
    if Member.objects.filter(study__rubric_version=version, active=True).exclude(person=person).exists():
        return "another person's draft study uses it"
    if edited is None:
        return ""
    if (edited.name, edited.version) != (version.name, version.rubric.version):
        return "the name or the label differs"
    if not same_answers_fit(version.rubric, edited) and version.studies.exists():
        return "a draft study relies on its keys, kinds and ranges"
    return ""


@dataclass(frozen=True)
class Saved:
    version: RubricVersion
    kept: str = ""
    """Why the edited version was left as it was, if it was."""


@transaction.atomic
def save_edit(version: RubricVersion, edited: Rubric, *, by: Person) -> Saved:
    """In place where that harms nobody; otherwise as a new version. `version` is as the editor read it."""
    # A launch freezes under this row's lock, so it comes wholly before the edit or is refused by `hold`.
    current = RubricVersion.objects.select_for_update().filter(pk=version.pk).first()
    if current is None or current.content_hash != version.content_hash:
        kept = "it was changed elsewhere while you were editing"
    else:
        kept = why_kept(current, by, edited)
        if not kept:
            current.definition = edited.as_json()
            current.content_hash = content_hash(current.definition)
            current.save(update_fields=["definition", "content_hash"])
            return Saved(current)
    if edited.version in _labels(edited.name) and not _identical(edited, by):
        edited = edited.model_copy(update={"version": next_label(edited)})
    return Saved(store_rubric(edited, by=by), kept)


def why_undeletable(version: RubricVersion, person: Person) -> str:
    if version.author_id != person.pk:
        return "it is not yours"
    if version.frozen:
        return "it is frozen"
    return "a study uses it. Give that study another rubric first" if version.studies.exists() else ""


@transaction.atomic
def delete_version(version: RubricVersion, *, by: Person) -> None:
    for current in RubricVersion.objects.select_for_update().filter(pk=version.pk):
        if reason := why_undeletable(current, by):
            raise Refused(f'"{current}" cannot be deleted: {reason}.')
        try:
            current.delete()
        except ProtectedError:
            raise Refused(f'"{current}" cannot be deleted: it is in use.') from None


def chosen_rubric(by: Person, number: object) -> RubricVersion:
    version = visible_rubrics(by).filter(pk=number).first() if type(number) is int else None
    if version is None:
        advice = "Give the id of one of your rubrics, as GET /api/v1/rubrics lists them."
        raise InvalidFields({"rubric": advice})
    return version
