"""Small files for the reader's tests."""

import io
import json

import pytest

from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source


def text(content, name="table.csv", encoding="utf-8"):
    return Source(name, content.encode(encoding))


def lines(*entries, name="table.jsonl"):
    return text("".join(json.dumps(entry) + "\n" for entry in entries), name)


def workbook(sheets, name="book.xlsx", change=None):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    saved = io.BytesIO()
    book.save(saved)
    return Source(name, saved.getvalue())


def problems(read, *arguments, **options):
    with pytest.raises(Refused) as refusal:
        read(*arguments, **options)
    return list(refusal.value.problems)


def problem(read, *arguments, **options):
    (only,) = problems(read, *arguments, **options)
    return only
