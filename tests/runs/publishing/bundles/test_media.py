"""Images and sound in bundles, replications and the export that names their paths."""

import csv
import hashlib
import io
import tracemalloc
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, PngImagePlugin

from evaluations import media
from evaluations.analysis.exports import export_blocks, exports
from evaluations.core.bundle.archive import Reader, Writer
from evaluations.core.bundle.media import media_name
from evaluations.core.errors import Refused
from evaluations.models import Item, MediaFile, Study
from runs.publishing.bundles import with_media
from runs.publishing.bundles.copying_media import stored_copies
from runs.publishing.bundles.stored import store_bundle
from runs.same_texts import runs_of
from runs.studies import drafts
from runs.studies.launch import launch
from tests.builders import work_here
from tests.bundling import bundled, failures, packed, unpacked, verified
from tests.evaluations.test_media import on_disk
from tests.media_studies import SYSTEMS, clip, finished, maker, media_draft

pytestmark = pytest.mark.usefixtures("transactional_db", "store")


@pytest.mark.slow
def test_verify_names_a_file_that_is_altered_missing_swapped_or_added(tmp_path):
    data = bundled(finished(media_draft(tmp_path)))
    files = unpacked(data)
    names = {maker(data): name for name, data in files.items() if name.startswith("media/")}
    assert sorted(names) == [(case, system) for case in (0, 1) for system in (0, 1, 8, 9)]
    assert "8 files" in next(check.detail for check in verified(data).checks if check.name == "media")
    dim, mid, prompt = names[1, 0], names[1, 1], names[0, 9]
    of_dim, of_mid = (f'case "c1", system "{system}", trial 1' for system in SYSTEMS[:2])
    # Each with a manifest to match, so only the committed hashes can tell.
    for changed, cause in (
        (files | {dim: files[dim] + b"!"}, f"{dim}, of {of_dim}, was altered"),
        (files | {dim: files[mid], mid: files[dim]}, f"{dim}, of {of_dim}, is the file of {of_mid}"),
        ({n: data for n, data in files.items() if n != prompt}, f'{prompt[:-4]}, of case "c0", is missing'),
        ({n: data for n, data in files.items() if n not in names.values()}, "is missing"),
        (files | {"media/other.png": b""}, "media/other.png belongs to no case or output"),
    ):
        [(check, detail)] = failures(packed(changed)).items()
        assert check == "media" and cause in detail
    one, other = (name[6:-4].encode() for name in (dim, mid))
    turned = other.join(piece.replace(other, one) for piece in files["outputs.jsonl"].split(one))
    assert of_dim in failures(packed(files | {"outputs.jsonl": turned}))["outputs"]


@pytest.mark.slow
def test_a_download_has_the_commands_bytes_and_a_lost_file_is_named(coordinator, tmp_path, store):
    study = finished(media_draft(tmp_path, output=clip))
    address, written = f"/studies/{study.slug}/report/bundle", bundled(study)
    assert sum(name.endswith(".wav") for name in unpacked(written)) == 4
    assert coordinator.get(address).getvalue() == written
    store_bundle(study)
    assert coordinator.get(address).getvalue() == written
    (lost := next(store.glob("*/*"))).unlink()
    assert lost.name in coordinator.get(address, follow=True).text


def test_media_stream_through_neither_memory_nor_the_temporary_file(tmp_path):
    hashes = [media.put(bytes([n]) * 6_000_000, "audio", {}) for n in range(4)]
    texts, largest = (tmp_path / "texts").open("w+b"), 0
    with zipfile.ZipFile(texts, "w") as archive:
        with_media.list_media(writer := Writer(archive), hashes)
        writer.manifest()
    with (tmp_path / "whole").open("w+b") as whole:
        tracemalloc.start()
        for block in with_media.streamed(texts, with_media.checked_media(texts)):
            whole.write(block)
            largest = max(largest, (tmp_path / "texts").stat().st_size)
        read = [Reader(whole, "whole").hashed(media_name(sha256, "audio"))["sha256"] for sha256 in hashes]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert read == hashes and peak < 5_000_000 and largest < 7_000_000


@pytest.mark.slow
def test_a_replication_shows_the_same_files_after_the_original_is_gone(by, coordinator, settings, tmp_path):
    (tmp_path / "check.wav").write_bytes(clip(7, 7))
    check = {
        "prompt": "Listen.",
        "output": "check.wav",
        "answers": {"light": 3},
        "columns": {"reference": "None."},
    }
    options = {"show": ["reference"], "attention_checks": [check], "cleaning": {"images": {"size": 16}}}
    study = finished(media_draft(tmp_path, output=clip, **options))
    data, before, suite = bundled(study), on_disk(), study.suite.content_hash
    shown = set(study.media.values_list("pk", flat=True))
    drafts.delete(study)
    assert not on_disk()
    settings.LARGE_STUDY = 0
    coordinator.post("/replicate", {"bundle": SimpleUploadedFile("study.zip", data)})
    [upload] = on_disk()
    work_here()
    again, before = Study.objects.get(), before | {upload}
    assert again.suite.content_hash == suite
    assert all(run.media.count() == 2 for run in runs_of(again))
    launch(again, by=by)
    assert on_disk() == before and set(again.media.values_list("pk", flat=True)) == shown


def test_a_bundles_file_is_rewritten_or_refused_as_an_upload_is():
    (tags := PngImagePlugin.PngInfo()).add_text("parameters", "MARKER")
    Image.new("RGB", (4, 4)).save(tagged := io.BytesIO(), "PNG", pnginfo=tags)

    def copies(data):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr(media_name(hashlib.sha256(data).hexdigest(), "image"), data)
            Writer(archive).manifest()
        return stored_copies(Reader(file, "made.zip"))

    [copy] = copies(tagged.getvalue()).values()
    assert b"MARKER" in tagged.getvalue() and b"MARKER" not in media.read(copy["file"])
    with pytest.raises(Refused, match=r"made.zip: media/\w+.png is an SVG"):
        copies(b"<svg></svg>")
    assert MediaFile.objects.count() == 1


def test_an_export_ties_each_shown_file_to_its_path_but_only_after_unblinding(by, tmp_path):
    blind = media_draft(tmp_path / "blind", cases=1, output=clip)
    launch(blind, by=by)
    assert "media.csv" not in exports(blind)
    drafts.delete(blind)
    study = finished(media_draft(tmp_path, show=["reference"]))
    rows = list(csv.DictReader(io.StringIO(b"".join(export_blocks(study, "media.csv")).decode("utf-8-sig"))))
    assert [(row["system"], row["column"], row["path"]) for row in rows[:4]] == [
        ("dim", "output", "dim-0.png"),
        ("dim", "prompt", "prompt-0.png"),
        ("dim", "reference", "reference-0.png"),
        ("mid", "output", "mid-0.png"),
    ]
    assert len(rows) == 12 and {row["item"] for row in rows} == set(
        Item.objects.values_list("key", flat=True)
    )
    for row in rows:
        assert maker(media.read(row["sha256"])) == maker((tmp_path / row["path"]).read_bytes())
