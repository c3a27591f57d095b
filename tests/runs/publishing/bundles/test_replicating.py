import io

import pytest

from evaluations.accounts import add_person
from evaluations.analysis.results import caveats, results_json
from evaluations.core.errors import Refused
from evaluations.core.records import OutputRow
from evaluations.models import Item, Study
from runs.exposure import exposures
from runs.jobs.waiting import wait
from runs.models import Output, Run, Secret
from runs.publishing.bundles.replicating import replicate
from runs.publishing.reports.reproducibility import reproducibility
from runs.publishing.reports.study_record import StudyRecord
from runs.studies.execution import declared_facts
from runs.studies.launch import launch
from tests import bundling
from tests.builders import by_quality, finished_study
from tests.bundling import bundled, edited, eventful_study, failures, finish, packed, unpacked


def again(data, by, **options):
    return replicate(io.BytesIO(data), "study.zip", by=by, **options)


def texts(study, **more):
    return sorted(Item.objects.filter(case__study=study, **more).values_list("text", flat=True))


@pytest.mark.parametrize("pairwise", [False, True])
def test_the_draft_has_the_plan_as_it_ended_and_a_secret_of_its_own(by, pairwise):
    original = eventful_study(pairwise=pairwise)
    other = add_person("other", by=by)
    made = again(bundled(original), other, slug="again")
    study, options = made.study, made.study.blind_settings
    assert (study.slug, study.state, study.simulated, study.rubric) == (
        "again",
        "draft",
        False,
        original.rubric,
    )
    assert (options.ratings_per_output, options.calibration) == (3, original.blind_settings.calibration)
    assert declared_facts(study) == declared_facts(original) and "1 case" in made.notes[0]
    assert exposures(other, study) == ["imported a bundle of them"]
    launch(study, by=other)
    assert texts(study) == texts(original, case__withdrawn=False)
    assert len(set(Secret.objects.values_list("key", flat=True))) == 2


@pytest.mark.parametrize(
    ("judge", "status"),
    [
        (by_quality, "held"),
        (lambda shown: by_quality([shown[0][:-1] + str(1 - int(shown[0][-1]))]), "reversed"),
        (lambda shown: by_quality([shown[0][:-1] + "1"]), "no_longer_clear"),
    ],
)
def test_its_results_show_whether_each_finding_held(by, coordinator, judge, status):
    original = finished_study(cases=9, baseline="old", ratings_per_output=2)
    study = again(bundled(original), by).study
    launch(study, by=by)
    assert "new" not in str(list(study.events.values_list("data", flat=True)))
    found = results_json(finish(study, judge))
    first = found["replication"]["findings"][0]
    assert (first["dimension"], first["status"]) == ("total", status)
    for side, source in (("original", results_json(original)), ("replication", found)):
        assert first[side]["difference"] == source["dimensions"]["total"]["pairs"][0]["difference"]
    assert found["replication"]["sentence"] in coordinator.get(f"/studies/{study.slug}/results").text
    data = bundled(study)
    assert failures(data) == {}
    flipped = edited(
        unpacked(data), "results.json", lambda r: r["replication"]["findings"][0].update(held=None)
    )
    assert "results" in failures(packed(flipped))


def test_a_bundle_that_fails_or_a_taken_slug_stores_nothing(by):
    original = finished_study()
    data, stored = bundled(original), Output.objects.count()
    altered = packed(edited(unpacked(data), "ratings.jsonl", list.pop))
    for bundle, options, cause in (
        (altered, {}, "ratings: "),
        (data, {"slug": original.slug}, "already a study"),
        (data, {"generate": True}, "nothing can be generated"),
    ):
        with pytest.raises(Refused, match=cause):
            again(bundle, by, **options)
    assert (Study.objects.count(), Output.objects.count()) == (1, stored)


@pytest.mark.quick
def test_a_bundle_that_verifies_is_still_checked_as_an_upload_is(by):
    rows = [OutputRow("TC-001", name, f"Answer 1 of quality {n}", trial=10**6) for n, name in enumerate("ab")]
    data = bundled(finished_study(cases=1, rows=rows))
    assert failures(data) == {}
    with pytest.raises(Refused, match=r"outputs\.jsonl, line 1, trial"):
        again(data, by)


def test_outputs_are_generated_again_by_the_same_requests(transactional_db, by, model, monkeypatch):
    original = bundling.generated_draft()
    launch(original, by=by)
    data, requests = bundled(finish(original, bundling.by_checksum)), list(model.requests)
    with pytest.raises(Refused, match="deterministic mode"):
        again(data, add_person("thrifty", by=by), generate=True)
    assert Run.objects.count() == 2
    made = again(data, by, generate=True)
    for run in made.started:
        wait(run.batch)
    assert sorted(map(repr, model.requests[len(requests) :])) == sorted(map(repr, requests))
    launch(made.study, by=by)
    found = results_json(finish(made.study, bundling.by_checksum))["replication"]
    assert found["original"]["generated"] and found["findings"][0]["held"]


def test_the_same_outputs_keep_their_recipes_and_their_caveat(transactional_db, by):
    original = bundling.generated_draft(mode="deterministic")
    launch(original, by=by)
    files = unpacked(data := bundled(finish(original, bundling.by_checksum)))
    study = again(data, by).study
    assert [gap for gap in reproducibility(StudyRecord(study)).gaps if gap.rule.severity == "critical"] == []
    launch(study, by=by)
    second = unpacked(bundled(finish(study, bundling.by_checksum)))
    assert "deterministic mode" in " ".join(caveats(study))
    assert second["systems.json"] == files["systems.json"]
    assert sorted(second["execution.jsonl"].splitlines()) == sorted(files["execution.jsonl"].splitlines())
