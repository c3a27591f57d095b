"""The store of images and sound: bytes under their SHA-256, kept while a suite, run or study holds them.

A file's row is its lock. `put` claims the row and then writes the file; `sweep` removes a file only while it has
the row locked and nothing points at it. So whichever comes first, whatever is held is there.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from typing import IO, Any, Literal, Protocol

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, storages
from django.db import transaction
from django.db.models import Exists, ForeignObjectRel, OuterRef, QuerySet
from django.utils import timezone

from .bulk import erase
from .core.content.media.copy import Copy
from .core.content.stored import files_in
from .core.errors import Refused
from .models import Item, MediaClaim, MediaFile, Study
from .transactions import writing

CLAIMED_FOR = timedelta(hours=1)
"""After an intake's latest file. Only one that was killed leaves its claims to run out."""
AT_ONCE = 500


class Holder(Protocol):
    """A suite, a run or a study."""

    @property
    def media(self) -> Any: ...


@dataclass
class _Intake:
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    files: dict[str, MediaFile] = field(default_factory=dict)


_intake: ContextVar[_Intake | None] = ContextVar("intake", default=None)


def _storage() -> Storage:
    return storages["media"]


def _name(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


@contextmanager
def intake() -> Iterator[None]:
    """Of the files that are put meanwhile, those that nothing holds at its end are removed. Every step is one."""
    if _intake.get():
        yield
        return
    arrived = _Intake()
    token = _intake.set(arrived)
    try:
        yield
    finally:
        _intake.reset(token)
        if arrived.files and not transaction.get_connection().needs_rollback:
            # A transaction that was rolled back took its rows along, and left its files.
            MediaFile.objects.bulk_create(arrived.files.values(), ignore_conflicts=True)
            erase(MediaClaim.objects.filter(intake=arrived.key))
            sweep_on_commit()


def put(data: bytes, type: Literal["image", "audio"], facts: Mapping[str, object]) -> str:
    """Stores a rewritten copy and gives its hash. `facts` follow from these bytes alone.

    Best called outside a transaction, for which raters on SQLite would wait.
    """
    return _put(MediaFile(hashlib.sha256(data).hexdigest(), type, len(data), dict(facts)), ContentFile(data))


def put_upload(file: "File[bytes]") -> str:
    """For a worker, which reads it from the store. It is never in memory."""
    hashed, size = hashlib.sha256(), 0
    for block in file.chunks():
        hashed.update(block)
        size += len(block)
    return _put(MediaFile(hashed.hexdigest(), "upload", size), file)


def _put(row: MediaFile, file: "File[bytes]") -> str:
    arrived = _intake.get() or _Intake()
    if row.hash not in arrived.files:
        with writing():
            # An update, so that it waits for a sweep that has the row.
            MediaFile.objects.bulk_create(
                [row],
                update_conflicts=True,
                unique_fields=["hash"],
                update_fields=["size"] if row.type == "upload" else ["type", "facts"],
            )
            MediaClaim.objects.create(file=row, intake=arrived.key)
        arrived.files[row.hash] = row
    if not is_whole(row.hash):
        write(row.hash, file)
    return row.hash


def has_arrived(sha256: str) -> bool:
    """Whether it was put in this intake."""
    return sha256 in (_intake.get() or _Intake()).files


def write(sha256: str, file: "File[bytes]") -> None:
    """The bytes alone, for a file whose row is claimed or held."""
    storage, name = _storage(), _name(sha256)
    try:
        # Another storage would save a second copy beside a damaged one.
        if storage.get_available_name(name) != name:
            storage.delete(name)
        storage.save(name, file)
    except OSError as error:
        raise Refused(f"An image or a sound cannot be stored: {error.strerror or error}.") from None


def open_file(sha256: str) -> IO[bytes]:
    """It can seek. Its length is its row's `size`. Raises `FileNotFoundError` if the store has lost it."""
    return _storage().open(_name(sha256), "rb")


def read(sha256: str) -> bytes:
    with open_file(sha256) as file:
        return file.read()


def open_whole(sha256: str) -> IO[bytes] | None:
    """After a pass over its bytes. None where it is missing or damaged."""
    with ExitStack() as unless_whole:
        try:
            file = unless_whole.enter_context(open_file(sha256))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Refused(f"{error.filename}: cannot be read ({error.strerror}). Check its rights.") from None
        if hashlib.file_digest(file, "sha256").hexdigest() != sha256:  # type: ignore[call-overload]
            return None
        unless_whole.pop_all()
    file.seek(0)
    return file


def is_whole(sha256: str) -> bool:
    if file := open_whole(sha256):
        file.close()
    return file is not None


def remove(sha256: str) -> None:
    """The bytes alone, of a file that no row holds."""
    _storage().delete(_name(sha256))


def described(hashes: Iterable[str]) -> dict[str, MediaFile]:
    return MediaFile.objects.in_bulk(set(hashes))


def hold(holder: Holder, hashes: Iterable[str]) -> None:
    """In the transaction that stores the rows which name these files. They stay until the holder is deleted."""
    ordered = sorted(set(hashes))
    for start in range(0, len(ordered), AT_ONCE):
        holder.media.add(*ordered[start : start + AT_ONCE])


def hold_shown(study: Study) -> None:
    """At launch, once its needs are known: the files of its cases and items, which a rule may have made from its runs'."""
    shown = [
        rows.exclude(parts__isnull=True, panes__isnull=True).values_list("parts", "panes")
        for rows in (study.cases.all(), Item.objects.filter(case__study=study))
    ]
    rows = shown[0].union(shown[1], all=True).iterator() if study.has_media else ()
    named = {sha256 for row in (study.settings, *rows) for sha256 in files_in(row)}
    if dropped := set(study.media.values_list("pk", flat=True)) - named:
        # Those of practice items that the draft had for a while.
        study.media.remove(*described(dropped).values())
        sweep_on_commit()
    hold(study, named)


def _unheld() -> QuerySet[MediaFile]:
    files = MediaFile.objects.all()
    for relation in MediaFile._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.one_to_many:
            holders = relation.field.model._base_manager.filter(**{relation.field.name: OuterRef("pk")})
            files = files.exclude(Exists(holders))
    return files


def sweep_on_commit() -> None:
    """For whatever deletes a holder. What a failed sweep leaves, the next one takes."""
    transaction.on_commit(sweep, robust=True)


def sweep() -> None:
    """Removes the files that nothing holds."""
    alive = MediaClaim.objects.filter(made_at__gt=timezone.now() - CLAIMED_FOR).values("intake")
    if (abandoned := MediaClaim.objects.exclude(intake__in=alive)).exists():
        erase(abandoned)
    hashes = list(_unheld().values_list("pk", flat=True))
    for start in range(0, len(hashes), AT_ONCE):
        with writing():
            some = MediaFile.objects.filter(pk__in=hashes[start : start + AT_ONCE])
            locked = list(some.select_for_update(skip_locked=True).values_list("pk", flat=True))
            # Asked again, since one may have been claimed before it was locked.
            unheld = list(_unheld().filter(pk__in=locked).values_list("pk", flat=True))
            for sha256 in unheld:
                remove(sha256)
            erase(MediaFile.objects.filter(pk__in=unheld))


def keep(copy: Copy) -> str:
    return put(copy.data, copy.type, copy.facts)
