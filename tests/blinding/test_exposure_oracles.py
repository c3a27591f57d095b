"""Whoever knows a label is logged, and whoever is told one was. The ratings are simulated."""

import pytest
from django.urls import reverse

from evaluations.accounts import add_person
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.records import OutputRow
from evaluations.suites import case_row
from runs.exposure import exposures
from runs.same_texts import runs_of
from runs.studies import drafts
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.review import Draft
from runs.studies.roles import add_member, take_seat
from runs.studies.settings import StudySettings
from tests.api_client import Api
from tests.blinding.test_content_oracles import colleague, drawing, essay, is_logged, upload  # noqa: F401
from tests.blinding.test_media import signed_in
from tests.blinding.test_series_oracles import CLEANED_BEFORE, CLEANED_HERE, unsigned
from tests.builders import make_draft
from tests.panes import paned_draft, paned_study
from tests.panes import rows as paned_rows
from tests.series import finish, first_week, scale

pytestmark = pytest.mark.django_db
OTHERWISE = {"text": lambda *at: f"Well. {unsigned(*at)}", "cleaning": {"remove": [r"^Well\. "]}}


def beside_a_run_of_ones_own(study, person):
    cases = [case_row(case) for case in study.suite.cases.all()]
    filler = [OutputRow(case.case_id, "filler", "Mine.") for case in cases]
    own = import_outputs(cases, filler, cases_name="c.csv", outputs_name="o.csv", by=person)
    choices = StudySettings(title="Mixed")
    return drafts.create_draft("mixed", choices, study.rubric_version, [*runs_of(study), own], by=person)


def test_a_run_of_ones_own_in_a_draft_does_not_open_a_blind_runs_pictures(upload, by, colleague):  # noqa: F811
    study = upload("blind", by, output=drawing)
    launch(study, by=by)
    add_member(study, colleague, "coordinator", by=by)
    beside_a_run_of_ones_own(study, colleague)
    # Outputs are numbered in the order of the file, so the number tells the system.
    first, browser = runs_of(study).get().outputs.earliest("pk").pk, signed_in(colleague)
    addresses = [address("mixed", f"{kind}-{first}") for kind in ("original", "labelled")]
    assert [browser.get(each).status_code for each in addresses] == [404, 404]
    assert not exposures(colleague, study)
    browser.post("/studies/mixed/labelled")
    assert [browser.get(each).status_code for each in addresses] == [200, 200]
    assert study.last(events.Exposed)


def address(slug, screen):
    return reverse("draft-media", args=[slug, screen, 0])


def test_nor_the_other_runs_cases_and_lengths(by, colleague):  # noqa: F811
    study = make_draft()
    add_member(study, colleague, "coordinator", by=by)
    beside_a_run_of_ones_own(study, colleague)
    assert Api(colleague).get("/studies/mixed/preview?case=TC-003", status=409)["code"] == "exposure"
    assert "Mean words" not in signed_in(colleague).get(reverse("study-setup", args=["mixed"])).text


def test_whoever_comes_to_count_as_exposed_by_deleting_a_cell_is_logged(upload, by, colleague):  # noqa: F811
    """Under other prompts, an upload from before the launch does not count. What is kept of a deleted one does."""
    own = upload("own", colleague, cases=(7,), output=lambda _, n: f"Mine {n}", note=lambda _, n: essay(0, n))
    study = upload("blind", by, output=essay)
    launch(study, by=by)
    drafts.delete(own)
    assert is_logged(colleague, study)


@pytest.mark.parametrize(
    ("read", "blind", "when"),
    [
        (CLEANED_HERE, CLEANED_BEFORE, "unblinded before"),
        (CLEANED_BEFORE, CLEANED_HERE, "a draft"),
        (CLEANED_BEFORE, CLEANED_HERE, "deleted"),
        (CLEANED_BEFORE, CLEANED_HERE, "unblinded after"),
        (CLEANED_HERE, OTHERWISE, "unblinded before"),
    ],
)
def test_a_reader_is_exposed_though_only_cleaning_makes_the_texts_the_same(by, colleague, read, blind, when):  # noqa: F811
    if "unblinded" in when:
        other, raters = first_week(series="", **read)
        add_member(other, colleague, "viewer", by=by)
    else:
        other = make_draft(by=colleague, **read)
    if when == "deleted":
        drafts.delete(other)
    if when == "unblinded before":
        finish(other, raters)
    study = make_draft(**blind)
    launch(study, by=by)
    if when == "unblinded after":
        assert not is_logged(colleague, study)
        finish(other, raters)
    assert is_logged(colleague, study)
    add_member(study, colleague, "coordinator", by=by)
    with pytest.raises(Refused, match="may recognise"):
        take_seat(study, colleague)


def test_so_is_a_reader_of_panes_that_are_the_same_once_cleaned(tmp_path, by, colleague):  # noqa: F811
    table = [
        row | {"output": f"Other {n}", "passages": [text[8:] for text in row["passages"]]}
        for n, row in enumerate(paned_rows())
    ]
    paned_draft(tmp_path, table, by=colleague, slug="own", show=[])
    study, _ = paned_study(tmp_path, cleaning={"remove": ["^Passage "]})
    assert is_logged(colleague, study)


def test_every_coordinator_of_a_study_that_cleans_its_way_to_a_blind_text_is_logged(by, colleague):  # noqa: F811
    """Whoever wrote its rules can leave the launch to another, and still read its log."""
    blind, _ = first_week(series="", **CLEANED_BEFORE)
    bait, other = make_draft(by=colleague, **CLEANED_HERE), add_person("other", by=by)
    add_member(bait, other, "coordinator", by=colleague)
    launch(bait, by=other)
    assert exposures(colleague, blind) and len(blind.every(events.ExposedOutside)) == 2


@pytest.mark.parametrize("recurs", [True, False])
def test_a_candidates_pane_that_recurs_does_not_pass_for_the_baseline(tmp_path, by, recurs):
    def week(number):
        table = paned_rows(systems=("prod", "next"))
        for row in table[1::2]:
            row["output"] = f"In week {number}: {row['output'][:-1]}4"
            row["passages"] = [f"Found for {row['case_id']} in week {1 if recurs else number}."]
        for row in table[::2]:
            row["output"] = row["output"][:-1] + row["case_id"][-1]
        return paned_study(tmp_path, table, slug=f"w{number}", series="bot", baseline="prod", rubric=scale())

    first, (second, _) = week(1), week(2)
    finish(*first)
    assert second.last(events.BaselineKnown).unblinded
    assert bool(second.last(events.UnblindedElsewhere)) == recurs
    assert week(3)[0].last(events.Launched).already_unblinded == recurs


@pytest.mark.parametrize(("groups", "size", "warned"), [(5, 9, True), (4, 9, False), (5, 10, False)])
def test_the_draft_warns_of_a_rater_of_many_small_groups(groups, size, warned):
    tags = [f"t{n}" for n in range(groups)]
    study = make_draft(
        cases=groups * size,
        columns=lambda case: {"topic": tags[case % groups]},
        route_by="topic",
        raters=[{"name": "Ana", "tags": tags}, {"name": "Bo", "tags": tags[:1]}],
        ratings_per_output=1,
    )
    assert any(w.startswith("Ana would rate 5 or more groups") for w in Draft(study).warnings()) == warned
