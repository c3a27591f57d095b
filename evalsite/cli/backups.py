"""`blindeval backup` and `blindeval restore`."""

import os
import zipfile
from pathlib import Path

import click

from evaluations.core.errors import Refused, unwritable
from evaluations.core.wording import counted, listed
from evaluations.models import Study
from evaluations.protocol.log import broken_at

from ..backups import schema
from ..backups.layout import Manifest
from ..backups.reading import open_backup
from ..backups.restoring import restore_backup
from ..backups.taking import write_backup
from ..database import prepare_database, refusing_outage
from .base import PATH, json_option, note, reply, writing


def _contents(manifest: Manifest) -> list[str]:
    studies, ratings = manifest.rows_of("evaluations.study"), manifest.rows_of("evaluations.rating")
    files = [counted(manifest.media, "media file")] if manifest.media else []
    return [counted(studies, "study", "studies"), counted(ratings, "rating"), *files]


def _lost(manifest: Manifest) -> list[str]:
    lost = listed(manifest.lost_media.values(), 10)
    return [f"The backup lacks what the store had lost: {lost}."] if manifest.lost_media else []


@click.command()
@click.argument("file", type=PATH)
@click.option(
    "--without-lost-media", is_flag=True, help="Go on where an image or a clip is missing or damaged."
)
@json_option
def backup(file: Path, without_lost_media: bool, as_json: bool) -> None:
    """Copy the whole installation into one file, also while it is in use."""
    with refusing_outage():
        _refuse_other_file(file)
        # A backup that is taken for the sake of an upgrade must not perform the upgrade.
        if not schema.applied():
            prepare_database()
        with writing(file) as scratch:
            scratch.unlink(missing_ok=True)
            with open(scratch, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                manifest = write_backup(stream, without_lost_media=without_lost_media)
                stream.flush()
                os.fsync(stream.fileno())
    if not manifest.rows_of("evaluations.study"):
        note("This installation holds no study. If it should, check BLINDEVAL_HOME and DATABASE_URL.")
    note(*_lost(manifest))
    lines = [
        f"Wrote {file}: {', '.join(_contents(manifest))}.",
        "It holds what would unblind every study. Keep it from raters.",
    ]
    reply(as_json, {"file": str(file), **manifest.summary()}, lines)


def _refuse_other_file(file: Path) -> None:
    """A slip of the hand must not replace the database itself, or a study's files."""
    try:
        if not file.exists() or (file.is_file() and not file.stat().st_size):
            return
        if file.is_file() and zipfile.is_zipfile(file):
            with open_backup(file):
                return
    except OSError as error:
        raise unwritable(file, error) from None
    except Refused:
        pass
    raise Refused(f"{file} exists and is not a backup that this release can replace. Choose another name.")


@click.command()
@click.argument("file", type=PATH)
@json_option
def restore(file: Path, as_json: bool) -> None:
    """Bring a backup into an empty installation, on either database."""
    with refusing_outage():
        manifest = restore_backup(file)
        broken = {study.slug: step for study in Study.objects.all() if (step := broken_at(study))}
    note(*(f"The protocol log of {slug} was altered at step {step}." for slug, step in broken.items()))
    note(*_lost(manifest))
    lines = [
        f"Restored {listed(_contents(manifest))}, as of {manifest.created_at}.",
        "Next: start the server, or restart it. Everyone signs in again; raters' links work as before.",
    ]
    reply(as_json, {"file": str(file), **manifest.summary(), "broken_logs": broken}, lines)
