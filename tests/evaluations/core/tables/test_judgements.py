import csv
from collections import Counter

import pytest

from evaluations.core.reading.source import Source
from evaluations.core.records import Score, Vote
from evaluations.core.tables.judgements import read_judgements
from tests.evaluations.core.tables.files import problem, problems, text
from tests.public_data import data_set

RATINGS = "case_id,system,rater,dimension,value\n"
PREFERENCES = "case_id,system_a,system_b,rater,winner\n"


def read(content, **options):
    return read_judgements(text(content), **options)


def facts(judgements):
    return [(s.system, s.rater, s.dimension, s.value) for s in judgements.scores]


def values(*cells):
    return [
        s.value for s in read(RATINGS + "".join(f'{n},a,r,d,"{c}"\n' for n, c in enumerate(cells))).scores
    ]


def test_zero_and_no_are_values_but_an_empty_cell_is_none():
    assert values("0", "no", "", "NA", "Yes", "−2") == [0, 0, 1, -2]


def test_the_column_settles_what_a_comma_means():
    assert values("1,234", "2,5") == [1.234, 2.5]
    assert values("1.234", "1,234.5", "1 000") == [1.234, 1234.5, 1000]
    assert '"1,234" could be 1.234 or 1234' in problem(values, "1,234", "2")
    assert '"1.234" could be 1.234 or 1234' in problem(values, "1.234", "2,5")


@pytest.mark.parametrize("cell", ["good", "inf", "1e999", "4/5", "80%", "1_000"])
def test_a_value_that_is_no_number_is_refused_by_row(cell):
    assert problem(values, "1", cell).startswith(f'table.csv, row 3: the value "{cell}"')


def test_a_blind_export_is_read_by_item_without_its_excluded_rows():
    found = read(
        "item_id,case_id,rater,dimension,value,answer,level,excluded\n"
        "i1,c1,R1,depth,4,5,ordinal,\ni1,c1,R1,depth,2,3,ordinal,replaced\ni2,c1,R1,e.cited,1,yes,Nominal,FALSE\n"
    )
    assert found.scores == [
        Score("c1", "", "i1", "R1", "depth", 4),
        Score("c1", "", "i2", "R1", "e.cited", 1),
    ]
    assert found.levels == {"depth": "ordinal", "e.cited": "nominal"}


def test_trials_are_units_of_their_own():
    scores = read("case_id,system,trial,rater,dimension,value\n1,a,,r,d,1\n1,a,2,r,d,1\n1,a,1,s,d,1\n").scores
    assert scores[0].unit == scores[2].unit != scores[1].unit


def test_a_rater_twice_on_one_unit_is_refused_with_both_rows():
    assert 'row 4: "r" already rated "d" of "a" on case "1" in row 2' in problem(
        read, RATINGS + "1,a,r,d,1\n1,b,r,d,1\n1,a,r,d,2\n"
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "case_id,system,rater,score,depth,seconds\n1,a,r,3,4,60\n",
            [("a", "r", "score", 3), ("a", "r", "depth", 4)],
        ),
        ("case_id,system,dimension,Ann,Bo\n1,a,d,3,4\n", [("a", "Ann", "d", 3), ("a", "Bo", "d", 4)]),
        ("item,rater 1,rater 2\n1,3,4\n", [("", "rater 1", "value", 3), ("", "rater 2", "value", 4)]),
        ("case_id,rater,dimension,old,new\n1,r,d,3,4\n", [("old", "r", "d", 3), ("new", "r", "d", 4)]),
        ("case_id,rater,model1,model2,d1,d2\n1,r,a,b,3,4\n", [("a", "r", "d", 3), ("b", "r", "d", 4)]),
        ("case_id,system,rater,score\n1,a,r,3\n", [("a", "r", "score", 3)]),
    ],
)
def test_wide_sheets_are_read(content, expected):
    assert facts(read(content)) == expected


def test_a_slip_in_a_wide_sheet_is_named_by_row_and_column():
    assert problem(read, "case_id,system,rater,x,y\n1,a,r,3,4\n2,a,r,3,4o\n").startswith(
        'table.csv, row 3, column "y": the value "4o"'
    )


def test_columns_that_could_be_raters_or_dimensions_need_a_mapping():
    content = "case_id,system,Grace,Joy\n1,a,3,4\n"
    assert "could be raters or dimensions" in problem(read, content)
    assert facts(read(content, mapping={"Grace": "rater:G", "Joy": "ignore"})) == [("a", "G", "value", 3)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("case_id,system,dimension,value\n1,a,d,1\n", 'no "rater" column'),
        ("case_id,sistem,rater,dimension,value\n1,a,r,d,1\n", 'Rename "sistem"'),
        (RATINGS + "1,a,r,d,\n", "holds no ratings"),
        ("case_id,system,rater,dimension,value,level\n1,a,r,d,1,hard\n", 'the level "hard" is not'),
        (PREFERENCES + "1,x,x,r,a\n", '"x" is compared with itself'),
        (PREFERENCES + "1,x,y,r,1\n", 'the winner "1" is not a, b, tie'),
        (PREFERENCES + "1,B,A,r,A\n", "could mean either side"),
        (PREFERENCES + "1,x,y,r,a\n1,y,x,r,a\n", 'row 3: "r" already compared'),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(content, expected):
    assert expected in problems(read, content)[0]


def test_a_winner_is_a_side_or_a_system():
    cells = ["a", "B", "Tie", "model_a", "y", "tie (bothbad)", ""]
    found = read(PREFERENCES + "".join(f"{n},x,y,r,{cell}\n" for n, cell in enumerate(cells)))
    assert [p.winner for p in found.preferences] == ["a", "b", "tie", "a", "b", "tie"]
    assert {p.dimension for p in found.preferences} == {"winner"}
    assert found.scores == []


def test_exported_preferences_are_read_blind_or_with_trials():
    assert read("case_id,item_a,item_b,rater,winner\nc,i1,i2,r,b\n").preferences == [
        Vote("c", "", "", "i1", "i2", "r", "winner", "b")
    ]
    (pair,) = read("case_id,system_a,system_b,trial_a,trial_b,rater,winner\nc,x,x,1,2,r,a\n").preferences
    assert pair.unit_a != pair.unit_b


RECIPE_SCALES = ["grammar", "fluency", "verbosity", "structure", "success", "overall"]
RESTAURANT_SCALES = ["informativeness", "naturalness", "quality"]


@pytest.mark.parametrize(
    ("file", "mapping", "separator", "system", "scales", "groups"),
    [
        ("crowdflower_likert.csv", {"mr_id": "case_id"}, ",", "team", RESTAURANT_SCALES, [""]),
        (
            "crowdflower_three_systems_per_row.csv",
            {"mr_id": "case_id"},
            ",",
            "team",
            RESTAURANT_SCALES,
            "123",
        ),
        (
            "recipes_wide_tab_separated.csv",
            {"recipeid": "case_id", **{scale: f"dimension:{scale}" for scale in RECIPE_SCALES}},
            "\t",
            "condition",
            RECIPE_SCALES,
            [""],
        ),
    ],
)
def test_published_wide_sheets_give_every_rating(file, mapping, separator, system, scales, groups):
    path = data_set("raw") / file
    with path.open(encoding="utf-8", newline="") as stream:
        expected = Counter(
            (row[system + group], scale, float(row[scale + group]))
            for row in csv.DictReader(stream, delimiter=separator)
            for scale in scales
            for group in groups
        )
    scores = read_judgements(Source.from_path(path), mapping=mapping).scores
    assert Counter((s.system, s.dimension, s.value) for s in scores) == expected
