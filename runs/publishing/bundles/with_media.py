"""A bundle's images and sound. They follow its texts in the zip, straight from the store."""

import json
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, TypeVar

from evaluations import media
from evaluations.core.bundle import archive
from evaluations.core.bundle.archive import MANIFEST, MEDIA, Writer, plain_entry
from evaluations.core.bundle.media import hash_in, media_name
from evaluations.core.content.stored import files_in
from evaluations.core.errors import Refused
from evaluations.core.limits import MEGABYTE, megabytes
from evaluations.core.wording import counted, listed
from evaluations.models import Study

from ...same_texts import runs_of

Row = TypeVar("Row", bound=Mapping[str, object])


def has_media(study: Study) -> bool:
    return study.media.exists() or study.suite.media.exists() or runs_of(study).exclude(media=None).exists()


def noting(rows: Iterable[Row], hashes: set[str]) -> Iterator[Row]:
    for row in rows:
        hashes.update(files_in(row))
        yield row


def list_media(writer: Writer, hashes: Iterable[str]) -> None:
    """In the manifest."""
    files = media.described(hashes).values()
    if len(files) > archive.MAX_MEDIA_FILES or sum(file.size for file in files) > archive.MAX_BYTES:
        raise Refused(
            f"The study has more media than a bundle takes: {archive.MAX_MEDIA_FILES:,} files, and "
            f"{megabytes(archive.MAX_BYTES)}. Publish its report and its exports."
        )
    writer.files |= {media_name(f.hash, f.type): {"sha256": f.hash, "bytes": f.size} for f in files}


def checked_media(texts: IO[bytes]) -> list[str]:
    """The names in the manifest of a bundle's texts. A download could not say why it broke off."""
    with zipfile.ZipFile(texts) as opened:
        names = [name for name in json.loads(opened.read(MANIFEST))["files"] if name.startswith(MEDIA)]
    if lost := [hash_in(name) for name in names if not media.is_whole(hash_in(name))]:
        raise Refused(
            f"The store has lost {counted(len(lost), 'file')} of this study, or holds a damaged copy: "
            f"{listed(lost, 3)}. Copy them from a backup, or import the same files again."
        )
    return names


def append_media(texts: IO[bytes], names: Iterable[str]) -> Iterator[int]:
    """After each file, gives how much of the zip is final."""
    with zipfile.ZipFile(texts, "a") as opened:
        for name in names:
            entry = plain_entry(name, zipfile.ZIP_STORED)
            with media.open_file(hash_in(name)) as source, opened.open(entry, "w") as member:
                shutil.copyfileobj(source, member, MEGABYTE)
            yield texts.tell()
    yield texts.tell()


def streamed(texts: IO[bytes], names: Iterable[str]) -> Iterator[bytes]:
    """The whole bundle. No more than one of its media is ever in the temporary file."""
    with texts:
        window = _Window(texts)
        for end in append_media(window, names):  # type: ignore[arg-type]
            yield from window.passed_on(end)


class _Window:
    """The end of a growing file. `zipfile` goes back only to the start of the member that it is writing."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.gone = file, 0
        self.read, self.write, self.flush, self.truncate = file.read, file.write, file.flush, file.truncate

    def tell(self) -> int:
        return self.gone + self.file.tell()

    def seek(self, offset: int, whence: int = 0) -> int:
        return self.gone + self.file.seek(offset - (0 if whence else self.gone), whence)

    def passed_on(self, end: int) -> Iterator[bytes]:
        self.file.seek(0)
        while block := self.file.read(min(MEGABYTE, end - self.tell())):
            yield block
        self.file.seek(0)
        self.file.truncate()
        self.gone = end
