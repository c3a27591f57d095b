"""Reading a case's own criteria from its cell, and scoring them."""

import json
import re

import pytest

from evaluations.core.errors import Refused
from evaluations.core.reading.cells import BadCell
from evaluations.core.reading.documents import read_document
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.case_criteria import criteria_in
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.scoring import answer_problems, points
from evaluations.core.rubrics.subject import Subject
from evaluations.core.rubrics.writing import as_yaml
from evaluations.core.tables.study import read_study_tables

WEIGHED = [("Names the drug", 5), ("Says when to call", 1.5), ("Gives a dose", -4)]
ASKING = {"key": "met", "kind": "checklist", "items_from": "criteria"}


def rubric(**more):
    return Rubric.model_validate({"name": "own", "dimensions": [ASKING | more]})


def read(cell):
    return [(criterion.question, criterion.points) for criterion in criteria_in(cell)]


@pytest.mark.parametrize(
    "cell",
    [
        json.dumps([{"question": text, "points": weight} for text, weight in WEIGHED]),
        json.dumps(
            [{"criterion": text, "points": str(weight), "tags": []} for text, weight in WEIGHED], indent=1
        ),
        f"```json\n{json.dumps([{'text': text, 'weight': weight} for text, weight in WEIGHED])}\n```",
        "Names the drug (5 points)\nSays when to call (1.5 points)\nGives a dose (-4 points)",
        "- Names the drug [5 pts]\r\n\r\n- Says when to call [1,5 pts]\r\n- Gives a dose [−4 pts] \r\n",
        "1. Names the drug (5)\n2. Says when to call (1.5)\n3. Gives a dose (-4)",
        "(1) Names the drug (weight: 5)\n(2) Says when to call (weight: 1.5)\n(3) Gives a dose (weight: -4)",
        "• Names the drug - 5 points\n• Says when to call: 1.5 points\n• Gives a dose -4 points",
        "[+5] Names the drug\n[+1.5] Says when to call\n[-4] Gives a dose",
        "5: Names the drug\n1.5: Says when to call\n-4: Gives a dose",
        "+5 Names the drug\n+1.5 Says when to call\n-4 Gives a dose",
        "Names the drug | 5\nSays when to call|1.5\nGives a\u00a0dose\t–4",
    ],
)
def test_criteria_are_read_alike_however_they_are_typed(cell):
    assert read(cell) == WEIGHED


@pytest.mark.parametrize(
    "lines",
    [
        ["Names the drug"],
        ["Says it began in 1939", "Says it ended in 1945"],
        ["Finds x = 5", "Finds y = -7"],
        ["Lists 5 points", "Starts at 10:30", "2 examples are given", "[sic] is kept", "Gives the total: 12"],
    ],
)
def test_a_criterion_without_points_counts_one_and_keeps_its_numbers(lines):
    assert read("\n".join(lines)) == read(json.dumps(lines)) == [(line, 1) for line in lines]


def test_points_that_are_spelt_out_settle_a_doubt():
    assert read("Names the year (1969) (1 point)\nIs short") == [
        ("Names the year (1969)", 1),
        ("Is short", 1),
    ]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (" ", "it has no criteria"),
        ("[]", "it has no criteria"),
        ("Is short\nGives the answer (42)", 'the 42 in "Gives the answer (42)" may be its points'),
        ("Is short\nGives a dose: -4", "the -4 in"),
        ("Is short: 5\nIs kind: 3", "the 5 in"),
        ("5 Is short\n3 Is kind", "the 5 in"),
        ("Is short (1,000 points)", "could be 1.000 or 1000"),
        ("Is short (2 points); is kind (3 points)", 'raters would see "(2 points)"'),
        ("- question: Is short\n  points: 2", "criterion 2 has no text"),
        ('Here they are:\n[{"question": "Is short", "points": 2}]', "not a JSON list"),
        ("Is short (1001 points)", 'criterion 1 has "1001" points'),
        ("Is short\n(2 points)", "criterion 2 has no text"),
        ("[{“question”: “Is short”}]", "not a JSON list"),
        ("[{'question': 'Is short'}]", "not a JSON list"),
        ('{"question": "Is short"}', "not a JSON list"),
        ('[{"question": "Is short", "score": 5}]', 'a number under "score", and no "points"'),
        ('[{"question": "Is short", "points": true}]', "not a number"),
        ('[{"question": "Is short", "points": 1e-300}]', "Give a number from 0.001"),
        ('[{"points": 2}]', "criterion 1 has no text"),
        ('["a\\u0000"]', "NUL"),
        pytest.param("Is short\n" * 101, "101 criteria, and the limit is 100", id="many"),
        pytest.param("x" * 2001, "limit of 2,000 characters", id="long"),
    ],
)
def test_a_cell_that_is_broken_or_ambiguous_is_refused_with_the_cause(cell, cause):
    with pytest.raises(BadCell, match=re.escape(cause)):
        criteria_in(cell)


@pytest.mark.parametrize(
    ("met", "values"),
    [
        ((True, False, True), {"met": 0.125, "met.n/a": 0}),
        ((False, False, True), {"met": -0.5, "met.n/a": 0}),
        ((True, "n/a", False), {"met": 1, "met.n/a": 0}),
        (("n/a", "n/a", True), {"met.n/a": 1}),
    ],
)
def test_the_value_is_the_points_met_over_the_positive_points_that_apply(met, values):
    bound = rubric(not_applicable=True).about(Subject(columns={"criteria": "A (5)\nB (3)\nC (-4)"}))
    answers = {"met": dict(zip(("c1", "c2", "c3"), met, strict=True))}
    assert (answer_problems(bound, answers), points(bound, answers)) == ({}, values)
    assert "total" not in bound.outcomes


def test_each_criterion_needs_a_yes_or_no_and_no_other_is_taken():
    bound = rubric().about(Subject(columns={"criteria": "A\nB\nC\nD"}))
    problems = answer_problems(bound, {"met": {"c1": 1, "c2": "n/a", "c4": False, "c5": True}})
    assert list(problems) == ["met.c1", "met.c2", "met.c3", "met.c5"]


def test_it_is_stored_and_written_as_a_checklist():
    assert rubric().as_json()["dimensions"] == [ASKING | {"name": "Met"}]
    assert read_document(Rubric, as_yaml(rubric()), "again") == rubric()


def tables(outputs, cases=None):
    cases = cases and Source("cases.csv", cases.encode())
    return read_study_tables(cases, [Source("outputs.csv", outputs.encode())], rubric=rubric())


@pytest.mark.parametrize(
    "outputs",
    [
        'prompt,Criteria ,old,new\nWhy?,"A\nB",So.,Thus.\n',
        'case_id,prompt,criteria,system,output\n1,Why?,"A\nB",old,So.\n1,Why?,,new,Thus.\n',
    ],
)
def test_the_criteria_may_stand_beside_the_outputs(outputs):
    read = tables(outputs)
    assert [rubric().columns_of(case.extra) for case in read.cases] == [{"criteria": "A\nB"}]
    assert [output.system for output in read.outputs] == ["old", "new"]


@pytest.mark.parametrize(
    ("outputs", "cases", "problem"),
    [
        (
            "case_id,old,new\na,x,y\n",
            "case_id,prompt,criteria\na,Why?,A\nb,How?,\n",
            'cases.csv, row 3: case "b": it has no',
        ),
        (
            "case_id,old,new\na,x,y\n",
            "case_id,prompt,checks\na,Why?,A\n",
            'reads each case\'s "criteria" column',
        ),
        (
            "prompt,criteria,system,output\nWhy?,A,old,x\nWhy?,B,new,y\n",
            None,
            'row 3: case "TC-001" has another "criteria"',
        ),
    ],
)
def test_files_with_unfit_criteria_are_refused_by_row(outputs, cases, problem):
    with pytest.raises(Refused) as refusal:
        tables(outputs, cases)
    assert [problem in sentence for sentence in refusal.value.problems] == [True]
