import io
import json
import zipfile

import pytest

from evaluations.core import limits
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.tables.reading import read_table
from evaluations.core.tables.study import read_cases
from tests.evaluations.core.tables.files import lines, problem, text, workbook

ENTRIES = [{"case_id": str(number), "prompt": f"Why {number}?"} for number in range(100)]
FORMS = {
    "csv": text("case_id,prompt\n" + "".join(f"{e['case_id']},{e['prompt']}\n" for e in ENTRIES)),
    "json": text(json.dumps(ENTRIES, indent=1)),
    "jsonl": lines(*ENTRIES),
    "xlsx": workbook({"Sheet": [["case_id", "prompt"], *(list(entry.values()) for entry in ENTRIES)]}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("MAX_FILE_BYTES", 100),
        ("MAX_ROWS", 50),
        ("MAX_COLUMNS", 1),
        ("MAX_CELLS", 150),
        ("MAX_TEXT_CHARACTERS", 6),
    ],
)
def test_a_file_past_a_limit_is_refused_in_every_format(monkeypatch, form, limit, value):
    assert len(read_cases(FORMS[form])) == 100
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(Refused, match="the limit of"):
        read_cases(FORMS[form])


@pytest.mark.parametrize("form", ["csv", "json", "jsonl"])
def test_the_limit_on_a_row_counts_each_row_afresh(monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 60)
    assert [case.prompt for case in read_cases(FORMS[form])] == [entry["prompt"] for entry in ENTRIES]
    long = Source("a", FORMS[form].data.replace(b"Why 50?", b"x" * 200))
    assert "60 characters for one row" in problem(read_cases, long)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "larger than the limit of 500 MB" in problem(Source.from_path, tmp_path / "big.csv")


def test_one_json_object_has_a_lower_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 100)
    assert "Export it as JSON Lines" in problem(read_table, text(json.dumps({"cases": ENTRIES})))


@pytest.mark.parametrize("depth", [60, 100_000])
def test_deep_json_is_refused(depth):
    assert "nested deeper" in problem(read_table, text('[{"prompt": ' + "[" * depth + "]" * depth + "}]"))


def test_an_archive_is_refused_by_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to more than" in problem(read_table, FORMS["xlsx"])


def test_a_stray_cell_in_the_far_corner_does_not_exhaust_memory():
    source = workbook({"Sheet": [["prompt"]]}, change=lambda book: book["Sheet"].cell(1_048_576, 16_384, "x"))
    assert "Delete stray cells" in problem(read_table, source)


def test_one_shared_text_in_many_cells_does_not_exhaust_memory():
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
        rows = '<row><c t="s"><v>0</v></c></row>' * 1000
        book.writestr("xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
        book.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 1_000_000}</t></si></sst>")
    assert "its cells hold more than the limit" in problem(read_table, Source("a.xlsx", saved.getvalue()))
