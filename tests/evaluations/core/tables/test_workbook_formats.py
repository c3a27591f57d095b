"""The files in saved/ are one workbook, as LibreOffice saved it in each format."""

import io
import zipfile
from pathlib import Path

import pytest

from evaluations.core import limits
from evaluations.core.reading.source import Source
from evaluations.core.tables.judgements import read_judgements
from evaluations.core.tables.reading import read_table
from evaluations.core.tables.study import read_study_tables
from tests.evaluations.core.tables.files import problem, workbook


@pytest.fixture(params=["xlsx", "xls", "ods"])
def book(request):
    return Source("book", Path(__file__).with_name("saved").joinpath(f"book.{request.param}").read_bytes())


def test_every_format_gives_the_study_that_its_two_sheets_show(book):
    study = read_study_tables(None, [book], measures=["share"])
    assert [(case.case_id, case.prompt) for case in study.cases] == [
        ("007", "Où ça ?"),
        ("2", "When?"),
        ("3", "Is it?"),
    ]
    assert [(o.case_id, o.system, o.text, o.measures) for o in study.outputs] == [
        ("007", "old", "Two  spaces and\na line ", {"share": 0.256}),
        ("007", "new", "25.0%", {"share": 1}),
        ("2", "old", "2024-03-01", {"share": 0.5}),
        ("2", "new", "", {"share": 0.5}),
        ("3", "old", "TRUE", {}),
        ("3", "new", "0.3", {}),
    ]
    assert any("1 cell (the first is D7) with an error" in note for note in study.notes)
    assert list(read_table(book, kind="outputs").numbers) == [4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize(("limit", "value"), [("MAX_SHEET_CELLS", 40), ("MAX_ROWS", 5), ("MAX_COLUMNS", 3)])
def test_every_format_is_held_to_the_limits(book, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert "more than the limit" in problem(read_table, book, kind="outputs")


def test_every_format_is_refused_when_cut_off(book):
    assert "damaged, cut off" in problem(read_table, Source("book", book.data[:3000]))


def test_an_xls_file_whose_sectors_lead_round_in_a_circle_is_refused():
    data = bytearray(Path(__file__).with_name("saved").joinpath("book.xls").read_bytes())
    # The header names the sector of the table in which each small sector names the next.
    table = 512 * (1 + int.from_bytes(data[60:64], "little"))
    data[table + 4 : table + 8] = bytes(4)
    assert "damaged" in problem(read_table, Source("book", bytes(data)))


def ods(rows):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("content.xml", f'<table name="Sheet">{rows}</table>')
    return Source("a.ods", saved.getvalue())


def ods_row(text, rows=1, columns=1):
    cell = f'<table-cell number-columns-repeated="{columns}"><p>{text}</p></table-cell>'
    return f'<table-row number-rows-repeated="{rows}">{cell}</table-row>'


def test_an_ods_cell_keeps_its_spacing_and_may_be_repeated():
    source = ods(ods_row("prompt") + ods_row('a<tab/>b<s c="3"/><span>c</span><line-break/>d', rows=2))
    assert read_table(source).rows == [("a\tb   c\nd",)] * 2


@pytest.mark.parametrize(
    "rows", [ods_row("x", 10**6, 10**3), ods_row("x", 10**4, 10**4), ods_row(f'<s c="{10**12}"/>')]
)
def test_repeats_in_an_ods_file_do_not_exhaust_memory(rows):
    assert "more than the limit" in problem(read_table, ods(rows))


def formatted(rows, code, *cells):
    def change(book):
        for cell in cells:
            book["Sheet"][cell].number_format = code

    return workbook({"About": [], "Sheet": rows}, change=change)


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.25, "0%", "25%"),
        (1, "0%", "100%"),
        (0.125, "0%", "13%"),
        (0.07, "0.00%", "7.00%"),
        (0.1005, "0.0%", "10.1%"),
        (0.255, "0.0#%", "25.5%"),
        (12.5, "#,##0%", "1,250%"),
        (0.25, "0\\ %", "25 %"),
        (-0.25, "0%", "-25%"),
        (0.25, "+0%;-0%", "+25%"),
        (-0.25, "0.0%_);[Red]\\(0.0%\\)", "(25.0%)"),
        (0, "0%", "0%"),
        (25, '0"%"', "25%"),
        (0.25, "0.000", "0.25"),
        ("0.25", "0%", "0.25"),
    ],
)
def test_a_percentage_is_the_text_that_the_sheet_shows(number, code, shown):
    source = formatted([[None, "prompt", "output"], [None, 0.5, number]], code, "C2")
    assert read_table(source).rows == [("0.5", shown)]


def test_a_percentage_is_rated_by_its_number_and_not_by_its_rounding():
    source = formatted([["case_id", "rater", "recall"], [1, "r", 0.256], [2, "r", 0.259]], "0%", "C2", "C3")
    assert [score.value for score in read_judgements(source).scores] == [0.256, 0.259]


def test_sheets_of_any_name_are_told_apart_by_their_columns():
    cases, outputs = [["id", "question"], [1, "Why?"]], [["id", "model", "response"], [1, "m", "So."]]
    study = read_study_tables(None, [workbook({"Sheet1": outputs, "Sheet2": cases})])
    assert (study.cases[0].prompt, study.outputs[0].text) == ("Why?", "So.")
    lone = workbook({"Sheet1": outputs, "About": [["Read me"]]})
    assert "Give a cases file" in problem(read_study_tables, None, [lone])
