import json
import re
from pathlib import Path

import pytest

from evaluations.analysis.closing import close
from evaluations.core.errors import Refused
from evaluations.core.records import CaseRow, OutputRow
from evaluations.models import Event, Study
from evaluations.protocol.lifecycle import abandon
from evaluations.suites import store_suite
from runs.publishing.reports.declaring import declare
from runs.publishing.reports.document import report_html
from runs.publishing.reports.publication import departures, methods_paragraph
from runs.publishing.reports.reproducibility import links, reproducibility
from runs.publishing.reports.rules import RULES
from runs.publishing.reports.study_record import StudyRecord
from runs.publishing.reports.suite import check_suite
from runs.studies.launch import launch
from runs.studies.roles import take_seat
from runs.studies.unblinding import unblind
from tests import bundling
from tests.builders import PAIRWISE, finished_study, make_draft, make_study

CRITICAL = ["model", "sampling", "prompt_templates", "execution_logs"]
FACTS = {
    "model": "marker-model-2025-01-31",
    "temperature": "0",
    "top_p": "1",
    "max_tokens": "500",
    "prompt_template": "Marker-template: {question}",
    "environment": "API",
    "generated_at": "2025-03-14",
}


def report(study):
    return reproducibility(StudyRecord(Study.objects.get(pk=study.pk))).as_json()


def gaps(study, severity=None):
    return {
        gap["id"]: gap["evidence"] for gap in report(study)["gaps"] if severity in (None, gap["severity"])
    }


def stages(study, by, judge=bundling.by_quality):
    yield
    launch(study, by=by)
    yield
    for seat in study.seats.all():
        bundling.work_on(study, seat.pseudonym, judge=judge)
    close(study, by=by)
    yield
    unblind(study, by=by, override="A test.")
    yield


def rows(facts):
    return [
        OutputRow(f"TC-00{case}", name, f"Answer {case} of quality {n}", facts=facts(case, name))
        for case in range(1, 5)
        for n, name in enumerate(("marker-a", "marker-b"))
    ]


def test_bare_imports_and_no_guide_have_every_critical_gap_at_every_stage(by):
    study = make_draft()
    for _ in stages(study, by):
        assert list(gaps(study, "critical")) == CRITICAL
        assert list(report(study)["verdicts"].items()) == [
            ("blind_evaluation", "sufficient"),
            ("independent_execution", "insufficient"),
            ("independent_evaluation", "partial"),
            ("peer_review", "partial"),
        ]
        assert "rubric_edge_cases" in gaps(study) and "stage_transitions" not in gaps(study)
        assert ("blind_protocol" in gaps(study)) == (study.state == "draft")


@pytest.mark.slow
def test_a_generated_pinned_study_is_sufficient_and_blind_until_unblinded(transactional_db, by, model):
    study = bundling.generated_draft()
    for _ in stages(study, by, bundling.by_checksum):
        found, held = report(study), StudyRecord(study)
        assert gaps(study, "critical") == {} and list(found["verdicts"].values()) == ["sufficient"] * 4
        assert found["completeness"]["inputs"] == found["completeness"]["execution"] == 100
        shown = json.dumps([found, links(held)]) + report_html(held)
        assert bool(re.search("marker|run-", shown, re.IGNORECASE)) == study.is_unblinded


@pytest.mark.slow
def test_a_generated_study_is_told_of_an_alias_and_an_unset_temperature(transactional_db, by, model):
    study = bundling.generated_draft(model="marker-latest", parameters={})
    assert {"unpinned_model", "default_sampling"} <= gaps(study).keys()
    assert report(study)["verdicts"]["independent_execution"] == "partial"


def test_a_fact_counts_only_if_every_output_has_it(by):
    assert gaps(make_draft(rows=rows(lambda case, name: FACTS)), "critical") == {}
    study = finished_study(rows=rows(lambda case, name: {} if (case, name) == (2, "marker-b") else FACTS))
    assert list(gaps(study, "critical")) == CRITICAL
    assert "marker-b" in gaps(study)["model"] and "marker-a" not in gaps(study)["model"]


def test_declared_facts_close_gaps_are_marked_and_can_be_taken_back(by):
    study, _ = make_study(systems=("marker-a", "marker-b"))
    assert declare(study, "marker-a", FACTS, by=by) == 1
    assert re.fullmatch(r"The model is unknown for outputs of system [12]\.", gaps(study)["model"])
    assert declare(study, "", FACTS, by=by) == 1
    assert (
        gaps(study, "critical") == {} and report(study)["verdicts"]["independent_execution"] == "sufficient"
    )
    assert report(study)["declared"] == {"system 1": sorted(FACTS), "system 2": sorted(FACTS)}
    logged = list(study.events.filter(kind="facts_declared").values_list("data", flat=True))
    assert len(logged) == 2 and "marker" not in (str(logged) + report_html(StudyRecord(study))).lower()
    declare(study, "marker-b", {"model": ""}, by=by)
    assert list(gaps(study, "critical")) == ["model"]


def test_transitions_and_retrieval_apply_only_to_stages_or_a_web_interface(by):
    study, both = make_draft(), {"stage_transitions", "evidence_retrieval"}
    for facts, raised in (
        ({"stages": "1", "environment": "API"}, set()),
        ({"environment": "web"}, {"evidence_retrieval"}),
        ({"stages": "4"}, both),
        (dict.fromkeys(both, "As described."), set()),
    ):
        declare(study, "", facts, by=by)
        assert gaps(study).keys() & both == raised


def test_time_measurement_applies_only_where_the_rubric_compares_times(by):
    study = make_draft()
    assert "time_measurement" in gaps(study) and "time_measurement" not in gaps(make_draft(rubric=PAIRWISE))
    declare(study, "", {"time_measurement": "By stopwatch."}, by=by)
    assert "time_measurement" not in gaps(study)


@pytest.mark.parametrize(
    ("system", "facts", "cause"),
    [
        ("", {}, "Nothing was declared"),
        ("", {"colour": "red"}, "cannot be declared"),
        ("", {"temperature": "warm"}, "temperature: this value does not fit"),
        ("", {"stop": "a\x00"}, "plain text"),
        ("", {"model": "another"}, "cannot replace a record"),
        ("unknown", {"top_p": "1"}, "no imported system of that name"),
    ],
)
def test_a_bad_declaration_is_refused_and_names_no_system(by, system, facts, cause):
    study, _ = make_study(rows=rows(lambda case, name: {"model": "marker-model"}))
    with pytest.raises(Refused, match=cause) as refusal:
        declare(study, system, facts, by=by)
    assert "marker" not in str(refusal.value) and report(study)["declared"] == {}


@pytest.mark.slow
def test_the_numbers_of_blind_systems_follow_neither_name_nor_import(by):
    def number():
        study, _ = make_study(cases=1, rows=rows(lambda case, name: FACTS if name == "marker-a" else {})[:2])
        return gaps(study)["model"][-2]

    assert next(n for n in (number() for _ in range(30)) if n == "1")
    assert next(n for n in (number() for _ in range(30)) if n == "2")


def test_an_abandoned_study_stays_blind(by):
    study, _ = make_study(systems=("marker-a", "marker-b"))
    abandon(study, by=by)
    assert "marker" not in report_html(StudyRecord(study))


def test_what_weakened_a_study_is_raised_with_its_reason(by):
    study = make_draft(
        ratings_per_output=1, text=lambda case, n: f"Answer {case} {'as an AI language model ' * n}{n}"
    )
    launch(study, by=by)
    take_seat(study, by, override="Nobody else could.")
    bundling.finish(study)
    found = gaps(study)
    assert "Nobody else could." in found["exposed_rater"] and "simulated." in found["gate_override"]
    assert {"no_agreement", "accepted_tells"} <= found.keys()
    assert report(study)["verdicts"]["blind_evaluation"] == "partial"
    Event.objects.filter(study=study, number=1).update(actor="c9")
    assert (
        "step 1" in gaps(study)["altered_log"] and report(study)["verdicts"]["peer_review"] == "insufficient"
    )


def test_completeness_is_the_share_of_the_checks_that_apply(by):
    study = make_draft(rows=rows(lambda case, name: {})[1:], missing_outputs="keep")
    assert "1 of 8 outputs" in gaps(study)["missing_outputs"]
    # Of five checks, prompts and repeats pass; outputs, rationale and provenance do not.
    assert report(study)["completeness"]["inputs"] == 40


def test_the_suite_check_finds_what_a_reader_would_trip_over(db):
    cases = [
        CaseRow("TC-1", "Why?", domain="law", rationale="Short."),
        CaseRow("tc 1", " Why? ", domain="law", provenance="A book."),
        CaseRow("TC-2", "", rationale="Empty."),
    ]
    found = check_suite(store_suite("cases", cases))
    assert (found.lookalike_ids, found.repeated_prompts, found.missing_prompts) == (
        ["tc 1"],
        ["tc 1"],
        ["TC-2"],
    )
    assert (found.shortest_prompt, found.longest_prompt, found.domains) == (0, 6, {"law": 2, "": 1})
    assert (found.with_rationale, found.with_provenance) == (2, 1)


def test_departures_and_methods_tell_what_happened(by):
    held = StudyRecord(bundling.eventful_study())
    assert [event.kind for event, _ in departures(held)] == [
        *(
            "reassigned",
            "rater_added",
            "rater_excluded",
            "ratings_raised",
            "case_withdrawn",
            "closed",
            "unblinded",
        )
    ]
    methods = methods_paragraph(held)
    for part in (
        "simulated",
        "2 systems on 6 cases",
        "old-2024-01-31",
        "as declared",
        "raised to 3",
        "1 rater",
    ):
        assert part in methods


def test_the_table_in_the_docs_is_the_rules():
    def uses(names):
        return ", ".join(names).replace("_", " ")

    docs = (Path(__file__).parents[4] / "docs" / "reproducibility.md").read_text(encoding="utf-8")
    table = re.findall(
        r"^\| `(\w+)` \| (critical|important|minor) \| (\w+) \|[^|]+\|([^|]*)\|([^|]*)\|$", docs, re.M
    )
    assert [tuple(cell.strip() for cell in row) for row in table] == [
        (rule.id, rule.severity, rule.area, uses(rule.insufficient), uses(rule.partial)) for rule in RULES
    ]
