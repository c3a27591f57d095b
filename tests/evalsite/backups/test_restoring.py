"""Backups that must be refused, with nothing changed."""

import io
import json
import zipfile

import pytest
from django.core.management import call_command

from evalsite.backups import layout
from evalsite.backups.restoring import restore_backup
from evalsite.backups.taking import write_backup
from evaluations.accounts import add_person, api_token, owner
from evaluations.core.errors import Refused
from evaluations.models import Person, Rating, Study
from tests.builders import make_study

SEATS, AUDIT = "tables/evaluations.seat.jsonl", "audits/REPRODUCIBILITY-AUDIT-2026-q1.jsonl"


@pytest.fixture
def members(transactional_db, settings, tmp_path):
    """A backup's files by name, for an installation that is empty again but for its owner."""
    settings.HOME = tmp_path / "home"
    settings.AUDIT_DIR = tmp_path / "elsewhere"
    for name, text in ((layout.SECRET_KEY, "the backup's key"), (AUDIT, "{}\n")):
        layout.place_of(name).parent.mkdir()
        layout.place_of(name).write_text(text)
    make_study(cases=1)[1][0].rate()
    write_backup(file := io.BytesIO())
    call_command("flush", interactive=False)
    Person.objects.filter(pk=owner().pk).update(username="was here")
    layout.place_of(AUDIT).unlink()
    layout.place_of(layout.SECRET_KEY).write_text("this key")
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(members, folder):
    with zipfile.ZipFile(folder / "backup.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "backup.zip"


def assert_refused(file, cause):
    with pytest.raises(Refused, match=cause):
        restore_backup(file)
    assert owner().username == "was here" and not Study.objects.exists()
    assert layout.place_of(layout.SECRET_KEY).read_text() == "this key"
    assert not list(file.parent.rglob(".restore-*"))


def with_manifest(members, **changes):
    return members | {"manifest.json": json.dumps(json.loads(members["manifest.json"]) | changes)}


def with_seat(members, **changes):
    columns = json.loads(members["manifest.json"])["tables"]["evaluations.seat"]["columns"]
    first, rest = members[SEATS].split(b"\n", 1)
    row = dict(zip(columns, json.loads(first), strict=True)) | changes
    return members | {SEATS: json.dumps(list(row.values())).encode() + b"\n" + rest}


@pytest.mark.quick
def test_a_whole_backup_restores_with_its_audits_where_this_installation_keeps_them(members, tmp_path):
    restore_backup(packed(members, tmp_path))
    assert (Rating.objects.count(), owner().username) == (2, "owner")
    assert [path.read_text() for path in (tmp_path / "elsewhere").iterdir()] == ["{}\n"]


def test_what_is_no_backup_or_a_newer_one_is_refused(members, tmp_path):
    assert_refused(tmp_path / "none.zip", "cannot be read")
    (file := packed(members, tmp_path)).write_bytes(file.read_bytes()[:-100])
    assert_refused(file, "cut short")
    assert_refused(packed({"manifest.json": "{}"}, tmp_path), "not a blindeval backup")
    assert_refused(packed({"manifest.json": "[" * 10**5}, tmp_path), "damaged")
    assert_refused(packed(with_manifest(members, format=2), tmp_path), "newer release")
    later = with_manifest(members, migrations=[["runs", "9999_later"]])
    assert_refused(packed(later, tmp_path), "lacks the migration runs.9999_later")


def test_a_backup_cannot_put_a_file_anywhere_else(members, tmp_path):
    for name in ("../escaped", str(tmp_path / "escaped"), "audits/../../escaped.jsonl", "blindeval.sqlite3"):
        changed = with_manifest(members, files=[name]) | {f"home/{name}": "x"}
        assert_refused(packed(changed, tmp_path), "which no backup does")
    assert_refused(packed(members | {"home/secret_key": ""}, tmp_path), "secret key")
    assert not list(tmp_path.rglob("escaped*"))


def test_damage_that_shows_only_halfway_leaves_nothing_behind(members, tmp_path, monkeypatch):
    (file := packed(members, tmp_path)).write_bytes(file.read_bytes().replace(b'"r02"', b'"r07"'))
    assert_refused(file, "is damaged")
    assert_refused(packed(members | {SEATS: members[SEATS].split(b"\n", 1)[1]}, tmp_path), "2 of its 3 rows")
    assert_refused(packed(with_seat(members, done="many"), tmp_path), "does not fit its column")
    assert_refused(packed(with_seat(members, study_id=10**6), tmp_path), "the database refuses it")
    assert_refused(packed(with_manifest(members, tables={}), tmp_path), "disagree")
    # Its tables are dropped and made again before this shows.
    assert_refused(
        packed(with_manifest(members, migrations=[["runs", "0001_initial"]]), tmp_path), "disagree"
    )
    monkeypatch.setattr(layout, "MAX_ROW_BYTES", 50)
    assert_refused(packed(members, tmp_path), "too large")
    assert not layout.place_of(AUDIT).exists()


def test_a_person_a_token_or_another_audit_file_is_data_that_is_not_overwritten(members, tmp_path):
    file = packed(members, tmp_path)
    other = add_person("other", by=owner())
    assert_refused(file, r"already holds data \(person\)")
    other.delete()
    layout.place_of(AUDIT).write_text("other\n")
    assert_refused(file, "exists with other content")
    layout.place_of(AUDIT).unlink()
    api_token(owner())
    assert_refused(file, r"already holds data \(credential\)")
