import json

import pytest

from evaluations.core.records import CaseRow, OutputRow
from evaluations.core.tables.study import guess_columns, read_cases, read_study_tables
from tests.evaluations.core.tables.files import lines, problem, problems, text

CASES = text("case_id,prompt\nTC-001,Why?\nTC-002,How?\n", "cases.csv")
TURNS = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]


def outputs(content, name="outputs.csv"):
    return [text(content, name)]


def triples(study):
    return [(output.case_id, output.system, output.text) for output in study.outputs]


def test_a_case_keeps_its_details_and_its_other_columns():
    source = text("case_id,prompt,domain,rationale,provenance,tier\n1,Why?,law,hard,ours,2\n")
    assert read_cases(source) == [CaseRow("1", "Why?", (), "law", "hard", "ours", {"tier": "2"})]


@pytest.mark.parametrize("entry", [{"prompt": TURNS}, {"messages": TURNS}, {"messages": json.dumps(TURNS)}])
def test_a_conversation_fills_messages_and_is_written_out(entry):
    (case,) = read_cases(lines({"case_id": "1", **entry}))
    assert case.messages == tuple(TURNS)
    assert case.prompt == "System: Be brief.\n\nUser: Why?"


def test_a_prompt_that_is_other_json_stays_text():
    (case,) = read_cases(lines({"case_id": "1", "prompt": '[{"role": "admin"}]'}))
    assert (case.prompt, case.messages) == ('[{"role": "admin"}]', ())


def test_a_message_with_an_image_is_refused():
    turns = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}]
    assert "line 1: message 1 holds something other than text" in problem(
        read_cases, lines({"case_id": "1", "messages": turns})
    )


def test_an_output_keeps_its_trial_facts_and_measures():
    study = read_study_tables(
        CASES,
        outputs(
            "case_id;system;output;trial;model;temperature;Minutes;tokens\nTC-001;a;Hi;2;m-1;0,7;1,5;9\n"
        ),
        measures=["minutes"],
    )
    assert study.outputs == [
        OutputRow("TC-001", "a", "Hi", 2, {"model": "m-1", "temperature": "0.7"}, {"minutes": 1.5})
    ]
    assert study.columns["outputs.csv"]["Minutes"] == "measure:minutes"
    assert study.notes == ['outputs.csv: not used: "tokens".']


def test_ids_and_outputs_are_kept_as_typed():
    study = read_study_tables(
        text("case_id,prompt\n007,a\n7,b\n1e5,c\nNA,d\n"),
        outputs("case_id,system,output\n007,a,42\n7,a,null\n1e5,a, x \nNA,a,\n"),
    )
    assert triples(study) == [("007", "a", "42"), ("7", "a", "null"), ("1e5", "a", " x "), ("NA", "a", "")]


def test_ids_are_compared_in_nfc():
    study = read_study_tables(text("case_id,prompt\ne\u0301,a\n"), outputs("case_id,system,output\né,a,b\n"))
    assert study.cases[0].case_id == study.outputs[0].case_id == "é"


def test_every_problem_of_every_file_is_in_one_refusal():
    assert problems(
        read_study_tables,
        text("case_id,prompt\nTC-001,Why?\nTC-001,How?\nTC-002,\n", "cases.csv"),
        [
            *outputs(
                "case_id,system,output,trial,minutes\nTC-019,a,x,1,1\nTC-001,a,x,first,soon\nTC-002,a,x,,\n"
            ),
            *outputs("case_id,system,output\nTC-002,a,y\ntc-001,a,y\n", "more.csv"),
            *outputs("", "empty.csv"),
        ],
        measures=["minutes"],
    ) == [
        "empty.csv: the file is empty. It needs a row of column names and rows below it.",
        'cases.csv, row 3: case "TC-001" is already in row 2. Give each case its own id, or remove the row.',
        "cases.csv, row 4: the prompt is empty. Fill it in or remove the row.",
        'outputs.csv, row 2: case "TC-019" is not in cases.csv. Add the case or remove the row.',
        'outputs.csv, row 3: the minutes "soon" is not a number. Write one, or leave it empty.',
        'outputs.csv, row 3: the trial "first" is not a whole number from 1 to 10,000. '
        "Number the trials 1, 2, 3 and so on.",
        'more.csv, row 2: case "TC-002" already has an output of "a" in outputs.csv, row 4. '
        "Remove the duplicate, or number the two in a trial column.",
        'more.csv, row 3: case "tc-001" is not in cases.csv. '
        'Write "TC-001" if that is meant, or add the case.',
    ]


def test_one_bad_row_in_a_thousand_is_named():
    rows = "".join(f"TC-001,{'' if trial == 700 else 'a'},x,{trial}\n" for trial in range(1, 1001))
    assert problem(read_study_tables, CASES, outputs("case_id,system,output,trial\n" + rows)).startswith(
        "outputs.csv, row 701: the system is empty"
    )


def test_problems_past_those_shown_are_counted():
    found = problems(read_study_tables, CASES, outputs("case_id,system,output\n" + "X,a,x\n" * 1000))
    assert found[-1] == f"… and {1000 - (len(found) - 1)} more problems."


def test_the_same_file_twice_makes_no_duplicates():
    twice = outputs("case_id,system,output\nTC-001,a,x\n") * 2
    assert "already has an output" in problem(read_study_tables, CASES, twice)


@pytest.mark.parametrize(
    ("broken", "cause"), [("a\x00b", "a NUL character"), ("a\ud83db", "half of a surrogate")]
)
def test_text_that_a_database_cannot_store_is_refused_in_a_printable_message(broken, cause):
    found = problem(read_study_tables, CASES, [lines({"case_id": "TC-001", "system": "a", "output": broken})])
    assert f"line 1: the output holds {cause}" in found
    assert found.isprintable()


def test_one_sheet_of_prompts_and_systems_is_a_study():
    study = read_study_tables(None, outputs("Question,gpt,Claude 3,Notes\nWhy?,So.,42,ok\nHow?,,Thus.,\n"))
    assert [(case.case_id, case.prompt) for case in study.cases] == [("TC-001", "Why?"), ("TC-002", "How?")]
    assert triples(study) == [
        ("TC-001", "gpt", "So."),
        ("TC-001", "Claude 3", "42"),
        ("TC-002", "gpt", ""),
        ("TC-002", "Claude 3", "Thus."),
    ]


def test_long_outputs_bring_their_own_cases_under_usual_names():
    study = read_study_tables(None, outputs("input,model,completion\nWhy?,m1,a\nHow?,m1,b\nWhy?,m2,c\n"))
    assert triples(study) == [("TC-001", "m1", "a"), ("TC-002", "m1", "b"), ("TC-001", "m2", "c")]
    assert study.outputs[0].facts == {"model": "m1"}


def test_files_without_a_system_column_are_named_after_the_file():
    files = [text("id,response\nTC-001,x\n", name) for name in ("old.csv", "new.csv")]
    assert triples(read_study_tables(CASES, files)) == [("TC-001", "old", "x"), ("TC-001", "new", "x")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("case_id,system,response,completion\nTC-001,a,x,y\n", '"response" and "completion" could each be'),
        ("case_id,sytem,output\nTC-001,a,x\n", 'Rename "sytem"'),
        ("case_id,sytem,outptu\nTC-001,a,x\n", 'Rename "outptu"'),
        (
            "case_id,model_a,model_b,response_a,response_b\nTC-001,m,n,x,y\n",
            "some columns seem to name systems",
        ),
        ("case_id,system,output\n", "no outputs below the header"),
    ],
)
def test_doubtful_columns_are_explained_rather_than_guessed(content, expected):
    assert expected in problems(read_study_tables, CASES, outputs(content))[0]


def test_one_id_with_two_prompts_is_refused():
    assert 'row 3: case "1" has another prompt in outputs.csv, row 2' in problem(
        read_study_tables, None, outputs("case_id,prompt,system,output\n1,Why?,a,x\n1,How?,b,y\n")
    )


def test_a_mapping_names_columns_that_are_not_recognised():
    mapping = {
        "Nr": "case_id",
        "frage": "prompt",
        "kontext": "prompt",
        "alt": "system:old",
        "neu": "system:new",
    }
    study = read_study_tables(
        None, outputs("Nr,Frage,Kontext,alt,neu,answer\n5,Wie?,Hier.,x,y,z\n"), mapping=mapping
    )
    assert study.cases[0].prompt == "Wie?\n\nHier."
    assert triples(study) == [("5", "old", "x"), ("5", "new", "y")]


def test_a_mapping_may_be_for_one_file_only():
    study = read_study_tables(
        text("id,body\n1,Why?\n", "c.csv"),
        outputs("id,system,body\n1,a,So.\n"),
        mapping={"body": "prompt", "outputs.csv:body": "output"},
    )
    assert (study.cases[0].prompt, study.outputs[0].text) == ("Why?", "So.")


def test_a_mapping_with_a_wrong_column_or_role_is_refused():
    first, second = problems(read_cases, CASES, mapping={"nope": "prompt", "prompt": "promt"})
    assert 'the column "nope", which is not in cases.csv' in first
    assert 'the role "promt"' in second


def test_guessed_columns_can_be_corrected_and_sent_back():
    (source,) = outputs("id,model,response,completion\nTC-001,a,x,y\n")
    guess = guess_columns(source, "outputs")
    assert guess == {"id": "case_id", "model": "system", "response": "ignore", "completion": "ignore"}
    study = read_study_tables(CASES, [source], mapping=guess | {"completion": "output"})
    assert triples(study) == [("TC-001", "a", "y")]
    assert guess_columns(text(""), "cases") == {}


def test_systems_that_differ_only_in_letter_case_are_pointed_out():
    study = read_study_tables(CASES, outputs("case_id,system,output\nTC-001,gpt,x\nTC-002,GPT,y\n"))
    assert study.notes == ['"gpt" and "GPT" count as different systems. If they are one, spell them alike.']


def test_a_column_of_criteria_is_no_system_though_the_rubric_does_not_read_it():
    study = read_study_tables(None, outputs("prompt,Criteria,old,new\nWhy?,Gives a cause,No idea,Rain\n"))
    assert [output.system for output in study.outputs] == ["old", "new"]
