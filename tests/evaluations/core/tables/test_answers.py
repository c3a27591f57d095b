"""Ratings and votes that are not plain numbers or a, b and tie, and tables whose columns are items."""

import csv
import io
import json

import pytest

from evaluations.core import agreement, compare
from evaluations.core.errors import Refused
from evaluations.core.tables.judgements import read_judgements
from tests.evaluations.core.tables.files import lines, problem, problems, text, workbook


def votes(*winners, **more):
    sides = {"generator_1": "old", "generator_2": "new", "annotator": "r"}
    return [{"instruction": f"Why {n}?", **sides, "preference": w, **more} for n, w in enumerate(winners)]


def winners(rows, **options):
    return [vote.winner for vote in read_judgements(lines(*rows), **options).preferences]


def test_a_winner_of_1_or_2_is_the_side_with_that_number():
    assert winners(votes(1, 2.0, 1.5, 0, "2", "tie", "Model 1")) == ["a", "b", "tie", "tie", "b", "tie", "a"]
    assert winners(votes(1, 2), mapping={"generator_2": "system_a", "generator_1": "system_b"}) == ["b", "a"]
    (pair,) = compare(votes(2, 2, 1.5, 1), baseline="old").dimensions["winner"].pairs
    assert (pair.wins, pair.ties, pair.losses) == (2, 1, 1)


def test_a_weighted_vote_goes_to_the_nearer_side_and_a_note_says_so():
    table = read_judgements(lines(*votes(1.00002, 1.7)))
    assert [vote.winner for vote in table.preferences] == ["a", "b"]
    assert any("nearer side" in note for note in table.notes)


@pytest.mark.parametrize(
    "source",
    [
        lines(*votes(0, 1)),
        lines(*votes(3)),
        text("case_id,system_a,system_b,rater,winner\n1,x,y,r,1\n"),
        text("case_id,system_1,system_2,rater,winner\n1,2,1,r,1\n"),
    ],
)
def test_a_number_that_could_mean_either_side_is_refused(source):
    assert "the winner" in problem(read_judgements, source)


def test_long_prompts_that_start_alike_are_different_cases():
    rows = [
        *votes(1, instruction="Read:\n" + "x" * 300 + "a"),
        *votes(2, instruction="Read:\n" + "x" * 300 + "b"),
    ]
    assert len({vote.case_id for vote in read_judgements(lines(*rows)).preferences}) == 2


@pytest.mark.parametrize(
    "labels",
    [("polite", "Rude", "rude "), ("A", "B", "b"), ("typo", "none", "None"), ("yes", "unsure", "unsure")],
)
def test_words_are_labels_at_the_nominal_level_and_at_no_other(labels):
    one, other, other_respelt = labels
    units = [(one, one), (other, other_respelt), (one, other), (one, one), (one, "n/a")]
    wide = [{"item": n, "rater1": a, "rater2": b} for n, (a, b) in enumerate(units)]
    long = [
        {"item": n, "rater": r, "label": cell} for n, unit in enumerate(units) for r, cell in enumerate(unit)
    ]
    for rows in (wide, long):
        (figure,) = agreement(rows, level="nominal").values()
        # By hand: 8 pairable values, 5 of one label and 3 of the other, and one unit that disagrees.
        assert figure.alpha == pytest.approx(1 - (8 - 1) * 1 / (5 * 3))
        for read in (agreement, compare):
            with pytest.raises(Refused, match="--level nominal"):
                read(rows)


def test_a_slip_among_numbers_is_no_label_even_beside_a_dimension_in_words():
    rows = "1,r,tone,rude\n1,r,depth,1\n2,r,depth,2\n3,r,depth,x\n"
    source = text(f"case_id,rater,dimension,value\n{rows}")
    assert 'row 5: the value "x"' in problem(read_judgements, source, nominal=True)


OWN = ["StartDate", "Status", "Progress", "Duration (in seconds)", "ResponseId"]
SURVEY = [
    [*OWN, "Q1", "Q2", "Q2_Page Submit", "Q3"],
    [
        "Start Date",
        "Response Type",
        "Progress",
        "Duration (in seconds)",
        "Response ID",
        "A?",
        "B?",
        "Timing",
        "Why?",
    ],
    [json.dumps({"ImportId": name}) for name in (*OWN, "QID1", "QID2", "QID9_PAGE_SUBMIT", "QID3_TEXT")],
    ["2026-01-05", "1", "100", "20", "R_0", "1", "1", "2.5", "A preview"],
    ["2026-01-05", "0", "100", "600", "R_1", "5", "2", "9.5", "Fine"],
    ["2026-01-05", "0", "50", "300", "R_2", "4", "", "", ""],
]


def survey(header=SURVEY[0]):
    csv.writer(saved := io.StringIO()).writerows([header, *SURVEY[1:]])
    return text(saved.getvalue())


@pytest.mark.parametrize(
    "source", [survey(), workbook({"Sheet0": SURVEY[:2] + SURVEY[3:]})], ids=["csv", "xlsx"]
)
@pytest.mark.parametrize("mapping", [{}, {"ResponseId": "rater"}])
def test_a_qualtrics_export_has_a_rater_in_each_row_and_an_item_in_each_question(source, mapping):
    table = read_judgements(source, mapping=mapping)
    assert [(s.rater, s.case_id, s.value) for s in table.scores] == [
        ("R_1", "Q1", 5),
        ("R_1", "Q2", 2),
        ("R_2", "Q1", 4),
    ]
    assert f"{source.name}: left out 1 preview or test response." in table.notes


def test_a_mapping_gives_a_column_its_case_system_and_dimension():
    mapping = {"Q1": "case:s1,system:old, 2024,dimension:flow", "Q2": "dimension:flow, system:new, case:s1"}
    scores = read_judgements(survey(), mapping=mapping).scores
    assert [(s.case_id, s.system, s.dimension, s.value) for s in scores[:2]] == [
        ("s1", "old, 2024", "flow", 5),
        ("s1", "new", "flow", 2),
    ]
    assert (
        '"Q2" has no case' in problems(read_judgements, survey(), mapping=mapping | {"Q2": "system:new"})[0]
    )
    assert "which ratings do not have" in problem(read_judgements, survey(), mapping={"Q1": "case:a,case:b"})


def test_a_surveys_column_names_may_be_retyped():
    table = read_judgements(survey([f"{name.upper()} " for name in SURVEY[0]]))
    assert table.scores == read_judgements(survey()).scores


def test_one_prompt_is_one_case_however_its_accents_and_spaces_are_stored():
    rows = [
        *votes(1, instruction="Où ça ?"),
        *votes("2.0E+00", instruction="Ou\u0300 ça\xa0?", annotator="s"),
    ]
    assert [(v.case_id, v.winner) for v in read_judgements(lines(*rows)).preferences] == [
        ("Où ça ?", "a"),
        ("Où ça ?", "b"),
    ]


@pytest.mark.parametrize("slip", ["R1", "r1.", "\uff52\uff11"])
def test_names_that_nearly_match_are_noted(slip):
    notes = read_judgements(text(f"case_id,rater,value\n1,r1,3\n2,{slip},4\n")).notes
    assert any("count as different raters" in note for note in notes)
