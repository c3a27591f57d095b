from datetime import date

from evaluations.core.reading.source import Source
from evaluations.core.tables.reading import read_table
from evaluations.core.tables.study import read_study_tables
from tests.evaluations.core.tables.files import problem, workbook

CASES = [["case_id", "prompt"], [1, "Why?"]]
OUTPUTS = [["case_id", "system", "output"], [1, "base", 42]]


def test_cells_are_read_as_the_spreadsheet_shows_them():
    rows = [
        ["Pilot"],
        [],
        [None, "case_id", "prompt"],
        [None, "007", 0.1 + 0.2],
        [None, 12, date(2024, 3, 1)],
    ]
    table = read_table(workbook({"Sheet": rows}))
    assert table.columns == ("case_id", "prompt")
    assert table.rows == [("007", "0.3"), ("12", "2024-03-01")]
    assert list(table.numbers) == [4, 5]


def test_a_cell_merged_down_holds_for_each_row():
    rows = [[], [None, "case_id", "system"], [None, "A", "x"], [None, None, "y"], [None, None, "z"]]
    source = workbook({"Sheet": rows}, change=lambda book: book["Sheet"].merge_cells("B3:B4"))
    assert read_table(source).rows == [("A", "x"), ("A", "y"), ("", "z")]


def test_one_workbook_may_hold_both_cases_and_outputs():
    source = workbook({"Outputs": OUTPUTS, "Cases": CASES})
    study = read_study_tables(source, [source])
    assert [(case.case_id, case.prompt) for case in study.cases] == [("1", "Why?")]
    assert [(output.system, output.text) for output in study.outputs] == [("base", "42")]


def test_a_cover_sheet_is_passed_over_but_two_tables_are_not_guessed_between():
    assert read_table(workbook({"About": [["Read me"]], "Data": CASES})).rows == [("1", "Why?")]
    assert '"May" and "June" could each be' in problem(read_table, workbook({"May": CASES, "June": CASES}))


def test_cells_without_a_value_are_named():
    notes = read_table(workbook({"Sheet": [*CASES, [2, "=A1"], [3, "#REF!"]]})).notes
    assert "(the first is B3) with a formula that was never calculated" in notes[0]
    assert "(the first is B4) with an error" in notes[1]


def test_a_workbook_that_was_cut_off_is_refused():
    assert "damaged" in problem(read_table, Source("a.xlsx", workbook({"Sheet": CASES}).data[:-200]))
