import io
import subprocess
import sys
import zipfile

import pytest

from evaluations.core.bundle import archive
from evaluations.core.canonical import canon
from evaluations.core.errors import Refused
from tests.bundling import edited, failures, packed, read, verified


@pytest.mark.parametrize("data", [b"", b"plain text", b"PK\x05\x06", packed({"a.txt": b""}, rehash=False)])
def test_what_is_no_bundle_is_refused(data):
    with pytest.raises(Refused, match=r"study\.zip is no"):
        verified(data)


@pytest.mark.slow
def test_a_file_that_is_cut_off_is_refused_and_a_damaged_one_fails(files):
    data = packed(files)
    with pytest.raises(Refused, match="cut off"):
        verified(data[:-40])
    at = data.index(b"ratings.jsonl") + 60
    assert failures(data[:at] + bytes(20) + data[at + 20 :])["ratings"] == "ratings.jsonl is damaged."


@pytest.mark.parametrize("name", ["../out.txt", "/out.txt", "documents/../../out.txt", "C:\\out.txt", "a\n"])
def test_a_path_that_leads_outside_is_refused(files, name):
    with pytest.raises(Refused, match="path that no bundle has"):
        verified(packed(files | {name: b""}))


def test_a_link_a_doubled_name_and_other_packing_are_refused(files):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    for entry, method, cause in (
        (link, None, "a link"),
        ("PLAN.json", None, "one name"),
        ("b", 12, "Deflate"),
    ):
        with zipfile.ZipFile(file := io.BytesIO(packed(files)), "a") as extended:
            extended.writestr(entry, b"plan.json", method)
        with pytest.raises(Refused, match=cause):
            verified(file.getvalue())


@pytest.mark.parametrize(
    "limit", ["BYTES", "UNPACKED_BYTES", "DIRECTORY_BYTES", "DOCUMENT_BYTES", "VALUES", "ROWS"]
)
def test_each_limit_refuses(files, monkeypatch, limit):
    monkeypatch.setattr(archive, f"MAX_{limit}", 10)
    with pytest.raises(Refused, match=r"limit|more files"):
        verified(packed(files))


def test_a_small_plan_cannot_ask_for_a_large_computation(pairwise_files):
    plan = read(pairwise_files, "plan.json")
    plan["outputs"]["TC-001"] = [{"system": f"s{n}", "trial": 1} for n in range(20_000)]
    assert (
        "every output its ratings" in failures(packed(pairwise_files | {"plan.json": canon(plan)}))["orders"]
    )


def test_a_newer_format_asks_for_an_upgrade(files):
    # Release 0.1.0 reads version 1 alone, and lacks today's methods.
    assert read(files, "manifest.json")["version"] == 2
    with pytest.raises(Refused, match="Upgrade"):
        verified(packed(edited(files, "manifest.json", lambda manifest: manifest.update(version=3))))


@pytest.mark.parametrize("start", [b'{"headline": "Another.",', b'{"x": NaN,', b"[" * 100_000, b"\xff"])
def test_json_that_readers_could_take_differently_fails(files, start):
    assert (
        "well-formed"
        in failures(packed(files | {"results.json": start + files["results.json"][1:]}))["results"]
    )


def test_a_bundle_that_was_unpacked_and_zipped_again_verifies(files):
    with zipfile.ZipFile(file := io.BytesIO(packed(dict(reversed(files.items())))), "a") as again:
        again.mkdir("documents")
    assert failures(file.getvalue()) == {}


def test_the_verifier_loads_neither_django_nor_a_model_client():
    code = "import sys, evaluations.core.bundle.verification; print({'django', 'openai', 'jinja2'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
