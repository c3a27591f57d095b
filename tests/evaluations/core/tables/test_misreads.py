"""Files that could be read as something that they are not."""

import pytest

from evaluations.core.tables.judgements import read_judgements
from evaluations.core.tables.reading import read_table
from evaluations.core.tables.study import read_study_tables
from tests.evaluations.core.tables.files import problem, text


def study(content, **options):
    return read_study_tables(None, [text(content)], **options)


def triples(tables):
    return [(output.case_id, output.system, output.text) for output in tables.outputs]


@pytest.mark.parametrize("separator", "\t,;|")
@pytest.mark.parametrize(
    "rows",
    [
        'c1/Go?/No./"Wait\nc2/Fish?/Cod./Eel.\nc3/Wide?/A foot./12"',
        'c1/Go?/No./"Wait\nc2/Wide?/A foot./12"',
        'c1/"Go?/No./Wait\nc2/Fish?/Cod./Eel.\n\nc3/Wide?/12"/A foot.',
        'c1/Go?/No./"Wait\nc2/Is it 12"/Yes./No.',
        '"c1/Go?/No./Wait\nc2/Wide?/A foot./12"',
    ],
)
def test_a_stray_quotation_mark_never_swallows_rows(rows, separator):
    content = f"case_id/prompt/old/new\n{rows}\nc9/Root?/Beet./Yam.\n".replace("/", separator)
    assert "row 2: the quotation mark before" in problem(study, content)


def test_a_stray_quotation_mark_never_swallows_ratings_or_the_cells_of_one_row():
    ratings = 'case_id\tsystem\trater\tvalue\tcomment\nA\tx\tr\t3\t"odd\nB\tx\tr\t4\tunder 2"\n'
    assert "row 2: the quotation mark" in problem(read_judgements, text(ratings))
    assert "row 2: the quotation mark" in problem(study, 'prompt\told\tnew\nWide?\t"About\t12"\n')


def test_text_with_no_quoting_at_all_keeps_every_mark():
    table = read_table(text('case_id\tprompt\n1\t"Wait\n2\t12"\n3\t"Hi" she said\n'))
    assert table.rows == [("1", '"Wait'), ("2", '12"'), ("3", '"Hi" she said')]


@pytest.mark.parametrize(
    ("separator", "cell"),
    [
        ("\t", "Two\nlines"),
        ("\t", "def f():\n\t\treturn 1"),
        ("\t", "a\tb"),
        (",", "Dear all\nRed, green, blue"),
        (",", "A table:\nid,name,age\n1,Ann,30"),
    ],
)
def test_a_properly_quoted_cell_stays_one_cell(separator, cell):
    content = "case_id/system/output\n1/x/".replace("/", separator) + f'"{cell}"\n'
    assert read_table(text(content)).rows == [("1", "x", cell)]


SIDES = "d1,Why?,So.,Thus.,lead,tuned\nd2,How?,Well.,Badly.,tuned,lead\nd1,Why?,Thus.,So.,tuned,lead\n"


@pytest.mark.parametrize(
    "names",
    [
        "sum1,sum2,system1,system2",
        "Text A,Text B,Model A,Model B",
        "left,right,left_model,right_model",
        "Input.hyp_1,Input.hyp_2,Input.sys_1,Input.sys_2",
        "model_a_answer,model_b_answer,modelA,modelB",
    ],
)
def test_columns_that_name_systems_are_refused_with_a_mapping_that_reads_them(names):
    content, (one, two, first, second) = f"id,input,{names}\n{SIDES}", names.split(",")
    assert (
        f'map "{first}" to system#1 and "{one}" to output#1; "{second}" to system#2 and "{two}" to output#2'
        in problem(study, content)
    )
    mapping = {first: "system#1", one: "output#1", second: "system#2", two: "output#2"}
    assert triples(study(content, mapping=mapping)) == [
        ("d1", "lead", "So."),
        ("d1", "tuned", "Thus."),
        ("d2", "tuned", "Well."),
        ("d2", "lead", "Badly."),
    ]
    assert "needs a system#N" in problem(study, content, mapping=mapping | {second: "ignore"})
    assert "already has an output" in problem(study, content + "d3,Who?,I.,You.,x,x\n", mapping=mapping)


def test_numbered_systems_that_hold_their_outputs_stay_systems():
    assert [output.system for output in study("prompt,system1,system2,human\nWhy?,a,b,c\n").outputs] == [
        "system1",
        "system2",
        "human",
    ]


def dimensions(column):
    table = read_judgements(text(f"item,system,annotator,fluency,{column}\ns1,old,r1,3,2\n"))
    return [score.dimension for score in table.scores], table.notes


@pytest.mark.parametrize(
    "column",
    [
        "lead_time",
        "WorkTimeInSeconds",
        "Duration (in seconds)",
        "time.s",
        "tim.min",
        "elapsed_ms",
        "RT",
        "Time spent (min)",
        "thinking time",
        "list_number",
        "listnumber",
        "List",
        "Batch No.",
        "block",
        "HITId",
        "presentation order",
        "sentence_nr",
        "session_idx",
    ],
)
def test_times_and_the_numbers_of_lists_are_no_ratings(column):
    rated, notes = dimensions(column)
    assert rated == ["fluency"]
    assert f'table.csv: not used: "{column}".' in notes


@pytest.mark.parametrize(
    "column",
    [
        "timeliness",
        "sentiment",
        "time_management",
        "use_of_time",
        "word_order",
        "number_agreement",
        "list_formatting",
        "listenability",
        "task_completion",
        "readability_index",
        "second_language",
        "rating",
    ],
)
def test_a_dimension_whose_name_resembles_bookkeeping_stays(column):
    assert dimensions(column)[0] == ["fluency", column]


def test_a_score_beside_bookkeeping_is_the_value_and_a_mapping_overrules_the_guess():
    source = text("item,system,annotator,score,lead_time\ns1,old,r1,3,44.5\n")
    assert [score.value for score in read_judgements(source).scores] == [3]
    assert 'table.csv: not used: "lead_time".' in read_judgements(source).notes
    assert [s.value for s in read_judgements(source, mapping={"lead_time": "dimension:time"}).scores] == [
        44.5
    ]
