"""One rating each with an overlap, and a sample of a larger file, from the plan to a verified bundle."""

import io
import random
from collections import Counter
from contextlib import suppress

import pytest

from evaluations.analysis.closing import close
from evaluations.analysis.results import results_json
from evaluations.core.errors import Refused
from evaluations.core.protocol.events import Launched
from evaluations.core.records import OutputRow
from evaluations.models import Assignment
from evaluations.protocol import amendments
from runs.publishing.bundles.replicating import replicate
from runs.publishing.reports.publication import methods_paragraph
from runs.publishing.reports.reproducibility import reproducibility
from runs.publishing.reports.study_record import StudyRecord
from runs.studies.drafts import settings_of
from runs.studies.launch import launch
from runs.studies.review import Draft
from runs.studies.unblinding import unblind, unblinding_blockers
from tests import side_by_side
from tests.api_client import Api
from tests.builders import PAIRWISE, RUBRIC, make_draft, make_study
from tests.bundling import bundled, edited, failures, finish, packed, unpacked, verified, work_on
from tests.runs.publishing.bundles.test_amended_studies import one_step
from tests.stopping import early_study, in_committed_order, looked, rate_up_to

pytestmark = pytest.mark.django_db


def ids(numbers):
    return [f"TC-{number:03d}" for number in numbers]


def raters_by_case(study):
    held = Assignment.objects.filter(seat__study=study, excluded="")
    return Counter(case for case, _ in set(held.values_list("unit__case__case__case_id", "seat")))


def gaps(study):
    return {gap.rule.id for gap in reproducibility(StudyRecord(study)).gaps}


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE])
def test_the_overlap_gives_the_agreement_that_passes_the_gate(by, rubric):
    study, raters = make_study(cases=10, rubric=rubric, ratings_per_output=1, overlap=6)
    order = ids(in_committed_order(10))
    assert raters_by_case(study) == dict.fromkeys(order[:6], 2) | dict.fromkeys(order[6:], 1)
    assert len(raters) == 2 and "One more for 6 cases" in study.last(Launched).sentence()
    for rater in raters:
        rater.rate()
    close(study, by=by)
    unblind(study, by=by)
    agreement = results_json(study)["agreement"]["dimensions"][study.primary.key]
    assert (agreement["alpha"], agreement["paired_units"]) == (1, 6 if rubric.pairwise else 12)
    assert "no_agreement" not in gaps(study)
    assert "one more rater rates a random 6 cases" in methods_paragraph(StudyRecord(study))
    files = unpacked(bundled(study))
    assert failures(packed(files)) == {}
    forged = edited(files, "plan.json", lambda plan: plan["options"].update(overlap=5))
    assert "do not give every output its ratings" in failures(packed(forged))["orders"]


def test_sets_have_an_overlap_too(by):
    study, raters = side_by_side.set_study(cases=7, ratings_per_output=1, overlap=4, raters=3)
    assert sorted(raters_by_case(study).values()) == [1, 1, 1, 2, 2, 2, 2]
    for rater in raters:
        rater.rate(judge=side_by_side.careful())
    close(study, by=by)
    unblind(study, by=by)
    assert failures(bundled(study)) == {}


@pytest.mark.slow
def test_a_study_that_stops_at_its_first_look_has_had_its_overlap(by):
    study, raters = early_study(ratings_per_output=1, overlap=10, raters=3)
    rate_up_to(20, raters)
    assert looked(study) == [(20, "stop")]
    study.refresh_from_db()
    unblind(study, by=by)
    stopping = results_json(study)["stopping"]
    assert (stopping["ratings_planned"], stopping["ratings_saved"]) == (60, 30)
    assert failures(bundled(study)) == {}


@pytest.mark.parametrize("seed", range(4))
def test_any_repairs_of_a_study_with_an_overlap_verify(by, seed):
    chance = random.Random(seed)
    study, _ = make_study(
        cases=6, ratings_per_output=1, overlap=3, raters=3, rubric=(RUBRIC, PAIRWISE)[seed % 2]
    )
    for _ in range(12):
        with suppress(Refused):
            one_step(study, chance, by)
    assert failures(bundled(finish(study))) == {}


def test_raising_the_ratings_brings_the_other_cases_level_with_the_overlap(by):
    study, _ = make_study(cases=6, ratings_per_output=1, overlap=2)
    amendments.raise_ratings(study, 2, by=by)
    assert set(raters_by_case(study).values()) == {2}
    data = bundled(finish(study))
    assert failures(data) == {}
    again = settings_of(replicate(io.BytesIO(data), "study.zip", by=by).study)
    assert (again.ratings_per_output, again.overlap) == (2, None)


@pytest.mark.slow
def test_one_rating_needs_a_reason_at_unblinding_unless_the_plan_declared_no_overlap(by):
    unsaid, declared = (make_draft(ratings_per_output=1, **more) for more in ({}, {"overlap": 0}))
    assert any("unblinding needs a reason. Set overlap to 30" in each for each in Draft(unsaid).warnings())
    assert any("will have no agreement figure" in each for each in Draft(declared).warnings())
    assert not any(
        "agreement" in each for each in Draft(make_draft(ratings_per_output=1, overlap=2)).warnings()
    )
    for study in (unsaid, declared):
        launch(study, by=by)
        work_on(study, "r01")
        close(study, by=by)
    assert "overlap" not in unsaid.settings
    assert [blocker.kind for blocker in unblinding_blockers(unsaid)] == ["gate"]
    unblind(declared, by=by)
    assert "Everything was rated once" in results_json(declared)["caveats"][0]
    checks = {check.name: check for check in verified(bundled(declared)).checks}
    assert all(check.ok for check in checks.values()) and "no agreement figure" in checks["protocol"].detail


@pytest.mark.slow
def test_no_overlap_waives_no_gate_that_ratings_could_fail(by):
    raised, twice = (make_study(ratings_per_output=ratings, overlap=0)[0] for ratings in (1, 2))
    amendments.raise_ratings(raised, 2, by=by)
    for study in (raised, twice):
        work_on(study, "r01")
        close(study, by=by)
        assert [blocker.kind for blocker in unblinding_blockers(study)] == ["gate"]
    unblind(raised, by=by, override="Nobody else came.")
    assert failures(bundled(raised)) == {}


def test_an_overlap_needs_one_more_rater():
    with pytest.raises(Refused, match="1 cannot give the cases of the overlap 2 ratings"):
        make_draft(ratings_per_output=1, overlap=2, raters=1)


@pytest.mark.slow
def test_a_sample_is_drawn_by_the_seed_whatever_the_other_cases_lack(by):
    order = in_committed_order(12)
    rows = [
        OutputRow(f"TC-{case:03d}", system, f"Answer {case} of quality {quality}")
        for case in range(1, 13)
        for quality, system in enumerate(("old", "new"))
        if (case, system) != (order[-1], "new")
    ]
    study = make_draft(cases=12, rows=rows, sample=5, ratings_per_output=2)
    api, path = Api(by), f"/studies/{study.slug}"
    assert api.get(f"{path}/preview")["prompt"] == f"Question {min(order[:5])}?"
    assert (
        "not in the draft's sample" in api.get(f"{path}/preview?case=TC-{order[5]:03d}", status=400)["detail"]
    )
    launch(study, by=by)
    assert raters_by_case(study) == dict.fromkeys(ids(order[:5]), 2)
    files = unpacked(data := bundled(finish(study)))
    assert failures(data) == {} and "missing_outputs" not in gaps(study)
    assert "a random sample of 5 from the suite's 12 cases" in methods_paragraph(StudyRecord(study))
    for size, cause in ((4, "does not hold"), (6, "leaves out")):
        forged = edited(files, "plan.json", lambda plan, size=size: plan["options"].update(sample=size))
        assert cause in failures(packed(forged))["sample"]
    again = Draft(replicate(io.BytesIO(data), "study.zip", by=by).study)
    assert not again.blockers() and sorted(again.slots) == sorted(ids(order[:5]))
