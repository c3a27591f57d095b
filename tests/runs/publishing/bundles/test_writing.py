import time

import pytest
from markdown_it import MarkdownIt

from evaluations.analysis.closing import close
from evaluations.analysis.results import results_json
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.records import OutputRow
from evaluations.core.tables.study import read_cases
from evaluations.models import Study
from evaluations.protocol import amendments
from evaluations.protocol.seats import rename
from evaluations.suites import suite_hash
from runs.models import Secret
from runs.publishing.bundles.protocol import registration
from runs.publishing.bundles.writing import name_warnings
from runs.publishing.reports.declaring import declare
from runs.studies.launch import launch
from runs.studies.unblinding import unblind
from runs.systems.files import read_system
from tests import bundling
from tests.builders import PAIRWISE, RUBRIC, finished_study, make_draft, make_study
from tests.bundling import bundled, eventful_study, failures, read, unpacked
from tests.mock_model import KEY


@pytest.mark.slow
def test_the_same_log_head_gives_the_same_bytes_and_a_declaration_moves_both(by, monkeypatch):
    study = eventful_study()
    first, later = bundled(study), time.time() + 10**6
    monkeypatch.setattr(time, "time", lambda: later)
    assert bundled(Study.objects.get(pk=study.pk)) == first
    declare(study, "new", {"model": "new-2025-01-31"}, by=by)
    before, after = unpacked(first), unpacked(second := bundled(study))
    assert read(before, "manifest.json")["head"] != read(after, "manifest.json")["head"]
    assert b"| model | new-2025-01-31 | declared |" in after["documents/execution-parameters.md"]
    assert failures(second) == {}


@pytest.mark.slow
def test_it_holds_the_results_as_the_product_shows_them_and_marks_what_is_simulated(by):
    study = eventful_study()
    files = unpacked(bundled(study))
    assert (
        read(files, "results.json")["dimensions"]["total"]["systems"]
        == results_json(study)["dimensions"]["total"]["systems"]
    )
    assert all(row["simulated"] for row in read(files, "ratings.jsonl"))
    for name in ("README.md", "report.html", "documents/blind-protocol.md"):
        assert b"No person gave them" in files[name]


@pytest.mark.slow
def test_it_holds_no_name_token_or_address(by, settings):
    study = eventful_study()
    everything = b"".join(unpacked(bundled(study)).values()).decode()
    private = [
        "Marker Name",
        "arbiter",
        "owner",
        "CODE-5731",
        "://",
        settings.SECRET_KEY,
        study.commitment[::-1],
    ]
    private += study.seats.exclude(token_hash=None).values_list("token_hash", flat=True)
    assert [word for word in private if word in everything] == []


@pytest.mark.slow
def test_a_generated_study_brings_its_recipes_and_traces_but_not_its_provider(transactional_db, by, model):
    study = bundling.generated_draft()
    launch(study, by=by)
    files = unpacked(data := bundled(bundling.finish(study, bundling.by_checksum)))
    everything = b"".join(files.values()).decode()
    assert failures(data) == {} and KEY not in everything and "127.0.0.1" not in everything
    traces = [row["trace"] for row in read(files, "execution.jsonl")]
    assert sorted(entry["input"] for trace in traces for entry in trace["entries"]) == sorted(model.prompts)
    system = read_system(Source("system.yaml", files["reference/system-1/system.yaml"]), None)
    assert system.content_hash in {trace["system"]["hash"] for trace in traces}
    assert (
        suite_hash(read_cases(Source("cases.csv", files["reference/cases.csv"]))) == study.suite.content_hash
    )
    assert b"\nopenai==" in files["reference/system-1/requirements.txt"]
    assert b"blindeval run reference/system-1/system.yaml" in files["documents/reference-implementation.md"]
    assert b"Marker-template, at length: {{ stages.answer }}" in files["documents/prompt-templates.md"]
    assert bundling.PINNED.encode() in files["documents/execution-parameters.md"]


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE])
def test_trials_missing_outputs_and_many_systems_verify(by, rubric):
    rows = [
        OutputRow(f"TC-00{case}", f"s{system}", f"Answer {case} try {trial} of quality {system}", trial)
        for case in range(1, 5)
        for system in range(4)
        for trial in (1, 2)
        if case != 4 and (case + system + trial) % 5
    ]
    study = finished_study(rows=rows, rubric=rubric, missing_outputs="keep", ratings_per_output=2)
    assert failures(bundled(study)) == {}


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE])
def test_a_study_that_nobody_rated_verifies(by, rubric):
    study, _ = make_study(rubric=rubric)
    close(study, by=by)
    unblind(study, by=by, override="Nobody came.")
    assert failures(bundled(study)) == {}


def test_users_text_stays_text_in_every_document(by):
    hostile = "<script>x</script> ``` | [a](b)"
    study = finished_study(systems=(hostile, "../other"), title=hostile, instructions=f"```\n{hostile}")
    declare(study, "", {"model": hostile, "prompt_template": f"````\n{hostile}"}, by=by)
    files = unpacked(data := bundled(study))
    assert failures(data) == {} and b"<script>" not in files["report.html"]
    for name in (name for name in files if name.endswith(".md")):
        html = MarkdownIt("commonmark").enable("table").render(files[name].decode())
        assert "<script>" not in html and "<a " not in html, name


def test_a_blind_study_has_a_registration_and_no_bundle(by):
    study = make_draft(title="Plain", seed=918273, **bundling.full_choices(False, ("marker-a", "marker-b")))
    declare(study, "", {"model": "marker-model"}, by=by)
    with pytest.raises(Refused, match="Launch it first"):
        registration(study)
    launch(study, by=by)
    with pytest.raises(Refused, match="study registration"):
        bundled(study)
    text = registration(study)
    assert study.commitment in text and "How many factors?" in text and "gate of 0.667" in text
    private = ["marker", "918273", "Kind 0", "Certainly", "Practice?", "of quality", Secret.objects.get().key]
    assert [word for word in private if word in text] == []


def test_a_name_typed_into_a_reason_or_a_comment_is_pointed_out(by):
    study, raters = make_study()
    rename(study, "r01", "Marker Name")
    raters[0].rate(1, comment="A marker of quality.")
    assert name_warnings(study) == []
    raters[1].rate(1, comment="As marker name said.")
    amendments.reassign(study, "r01", by=by, reason="Marker Name left.")
    assert "step 4 of the log and a comment by r02" in name_warnings(study)[0]
