import json

import pytest

from evaluations.core.reading.source import Source
from evaluations.core.tables.judgements import read_judgements
from evaluations.core.tables.reading import read_table
from tests.evaluations.core.tables.files import lines, problem, problems, text

CLEAN = 'case_id,system,rater,dimension,value\n"A, 1",café,José,depth,2.5\nB,café,Zoë,depth,0\n'
SEMICOLONS = "case_id;system;rater;dimension;value\nA, 1;café;José;depth;2,5\nB;café;Zoë;depth;0\n"
HEADER, BODY = CLEAN.split("\n", 1)
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman", "cp850"]
VARIANTS = {
    **{encoding: text(CLEAN, encoding=encoding) for encoding in ENCODINGS},
    "semicolons and decimal commas": text(SEMICOLONS),
    "tabs": text(SEMICOLONS.replace(";", "\t")),
    "bars": text(SEMICOLONS.replace(";", "|")),
    "a sep line": text("sep=;\r\n" + SEMICOLONS, encoding="utf-8-sig"),
    "CRLF": text(CLEAN.replace("\n", "\r\n")),
    "CR": text(CLEAN.replace("\n", "\r")),
    "a title": text("Ratings, second round\nRater:,José\n\n" + CLEAN),
    "a title with semicolons": text("Ratings, round 2, May;;;;\n" + SEMICOLONS),
    "empty rows": text("\n,,,,\n" + CLEAN.replace("\n", "\n\n,,,,\n")),
    "empty columns": text(
        "".join(f",{line.replace(',depth', ',,depth')},,\n" for line in BODY.splitlines()).join(
            [",case_id,system,rater,,dimension,value,,\n", ""]
        )
    ),
    "other case and spaces": text(" Case ID ,SYSTEM,Rater ,Dimension,Value\n" + BODY),
    "spaces after commas": text(HEADER.replace(",", ", ") + "\n" + BODY.replace(",café,", ', "café", ')),
    "usual names": text("question_id,model,annotator,criterion,score\n" + BODY),
    "decomposed accents": text(CLEAN.replace("é", "e\u0301")),
    "two files joined": text(CLEAN.replace("B,", HEADER + "\nB,")),
    "a code fence": text(f"```csv\n{CLEAN}```\n"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_ordinary_variant_reads_as_the_clean_file(variant):
    scores = read_judgements(VARIANTS[variant]).scores
    assert [(s.case_id, s.system, s.rater, s.dimension, s.value) for s in scores] == [
        ("A, 1", "café", "José", "depth", 2.5),
        ("B", "café", "Zoë", "depth", 0),
    ]


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("cp1251", "Почему небо голубое, а трава зелёная? Объясните это простыми словами."),
        ("cp932", "空はなぜ青いのですか。簡単な言葉で説明してください。"),
        ("cp1250", "Dlaczego łąka jest zielona, a słońce żółte? Proszę wyjaśnić dokładnie."),
        ("cp1254", "Gökyüzü neden mavi? Lütfen doğru şekilde açıklayın."),
        ("cp1252", "“Größe”, naïve – ça coûte 5 €… ¿Qué pasó? Ação"),
    ],
)
def test_a_legacy_encoding_is_read_and_the_guess_is_told(encoding, sentence):
    table = read_table(text(f'case_id,prompt\n1,"{sentence}"\n', encoding=encoding))
    assert table.rows == [("1", sentence)]
    assert "is not UTF-8" in table.notes[0]


def test_an_encoding_that_cannot_be_told_is_refused():
    assert "cannot be told" in problem(read_table, text("rater,value\n田中,1\n", encoding="cp932"))


def test_a_stray_byte_in_utf8_is_refused_by_line_rather_than_garbling_the_rest():
    assert "a.csv, line 4: holds bytes that are not UTF-8" in problem(
        read_table, Source("a.csv", CLEAN.encode() + b"C,caf\xe9,x,depth,1\n")
    )


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    table = read_table(text('Title\n\ncase_id,prompt\n1,"two\nlines"\n\n2,b\n'))
    assert list(table.numbers) == [4, 6]
    assert table.place(1) == "table.csv, row 6"


def test_a_long_cell_with_line_breaks_is_read_whole():
    cell = "a line\n" * 30_000
    assert read_table(text(f'case_id,prompt\n1,"{cell}"\n2,b\n')).rows == [("1", cell), ("2", "b")]


def test_line_breaks_in_cells_follow_a_file_that_was_converted_to_crlf():
    assert read_table(text('case_id,prompt\r\n1,"a\r\nb"\r\n')).rows == [("1", "a\nb")]


def test_a_list_of_prompts_is_not_split_at_its_commas():
    assert read_table(text("prompt\nWhy, and how?\nWhen?\n")).rows == [("Why, and how?",), ("When?",)]


def test_tab_separated_text_may_have_bare_quotation_marks():
    assert read_table(text('case_id\tprompt\n1\t"Hi" she said\n')).rows == [("1", '"Hi" she said')]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('case_id,prompt\n1,a\n2,"open\n3,c\n', "row 3: a quotation mark opens a cell and is never closed"),
        ('case_id,prompt\n1,"a" b\n', "row 2: text follows a cell's closing quotation mark"),
        ("case_id,prompt\n1,a\n2,Why, then?\n", 'row 3: " then?" stands beyond the last named column'),
        ("case_id,prompt,prompt\n1,a,b\n", 'row 1: 2 columns are named "prompt"'),
        ("\n \n", "the file is empty"),
        ("%PDF-1.7", "this is a PDF"),
        ("<!DOCTYPE html><html>", "this is a web page"),
        ('[{"a": 1}, {"a": 2}', "a comma or ] should follow entry 2"),
        ('[\n{"a": 1},\n{"a": }]', "line 3: not valid JSON"),
        ('{"a": 1, "a": 2}', 'the key "a" is repeated'),
        ('[{"a": 1}, "b"]', "entry 2: not an object"),
        ('{"x": [{"a": 1}], "y": [{"a": 2}]}', '"x" and "y" could each be the rows'),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(content, expected):
    assert expected in problem(read_table, text(content))


def test_json_keeps_numbers_as_typed_and_null_is_empty():
    table = read_table(text('[{"id": 1.10, "x": null}, {"id": 1e5, "y": [1.50, {"k": true}]}]', "a.json"))
    assert table.columns == ("id", "x", "y")
    assert table.rows == [("1.10", "", ""), ("1e5", "", '[1.50, {"k": true}]')]


ENTRIES = [{"case_id": "1", "prompt": "a\u2028b"}, {"case_id": "2", "prompt": "c"}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ENTRIES, indent=2),
        json.dumps({"version": 1, "cases": ENTRIES}),
        "\r\n\r\n".join(json.dumps(entry, ensure_ascii=False) for entry in ENTRIES),
        "\n".join(json.dumps(entry, indent=1) for entry in ENTRIES),
    ],
)
def test_json_is_known_by_its_content_in_any_usual_shape(content):
    assert read_table(text(content, "upload")).rows == [("1", "a\u2028b"), ("2", "c")]


def test_every_bad_line_of_json_lines_is_named():
    source = Source("a.jsonl", lines(*ENTRIES).data + b'{"case_id": \n{"case_id": "4"}\nnot json\n')
    assert [found.split(":")[0] for found in problems(read_table, source)] == [
        "a.jsonl, line 3",
        "a.jsonl, line 5",
    ]


def test_a_path_that_is_no_file_is_refused(tmp_path):
    assert "there is no such file" in problem(Source.from_path, tmp_path / "absent.csv")
    assert "this is a folder" in problem(Source.from_path, tmp_path)
