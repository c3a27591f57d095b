import csv
import io
from itertools import count, islice

import pytest

from evaluations.core.tables.reading import read_table
from evaluations.core.tables.writing import csv_lines
from tests.evaluations.core.tables.files import text


def cells(*row):
    return list(csv.reader(io.StringIO("".join(csv_lines(["x"] * len(row), [row])), newline="")))[1]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "'=1"])
def test_text_that_a_spreadsheet_would_run_gets_an_apostrophe(formula):
    assert cells(formula, "a") == ["'" + formula, "a"]


def test_numbers_stay_numbers_and_nothing_stays_empty():
    assert cells(-3, -0.25, 0, None, float("nan"), "'Tis") == ["-3", "-0.25", "0", "", "", "'Tis"]


def test_a_semicolon_cannot_start_a_cell_in_another_locale():
    assert list(csv_lines(["x"], [["a;=1"]]))[1] == '"a;=1"\n'


def test_rows_are_streamed_after_a_byte_order_mark():
    endless = ((number, "é") for number in count())
    start = "".join(islice(csv_lines(["n", "name"], endless), 3))
    assert start.encode() == b"\xef\xbb\xbfn,name\n0,\xc3\xa9\n1,\xc3\xa9\n"


@pytest.mark.slow
def test_fifty_thousand_rows_come_back_whole():
    rows = [(str(number), f"={number}") for number in range(50_000)]
    assert read_table(text("".join(csv_lines(["case_id", "comment"], rows)))).rows == rows
