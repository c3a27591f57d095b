import io
import json
import zipfile

from hypothesis import given
from hypothesis import strategies as st

from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.tables.judgements import read_judgements
from evaluations.core.tables.reading import read_table
from evaluations.core.tables.study import read_cases, read_study_tables
from evaluations.core.tables.writing import csv_lines
from tests.evaluations.core.tables import test_tools as tools
from tests.evaluations.core.tables.files import lines, text, workbook

AWKWARD = st.sampled_from([*"'=+-@\t\r\n\",;| \ufeff`é😀", "\r\n", "case_id", "sep=", "007"])
TEXTS = st.lists(AWKWARD | st.characters(codec="utf-8"), max_size=8).map("".join)
SAMPLES = [
    text('case_id,prompt,system,output,trial\n1,"a\nb",x,y,1\n1,"a\nb",z,y,2\n').data,
    text("case_id;system;rater;dimension;value;level\n1;é;r;d;2,5;ratio\n", encoding="utf-16").data,
    text("case_id,system_a,system_b,rater,winner\n1,x,y,r,a\n").data,
    text("case_id,rater,model1,model2,d1,d2\n1,r,a,b,3,4\n").data,
    lines({"case_id": 1, "messages": [{"role": "user", "content": "a"}], "x": "b", "y": "c"}).data,
    tools.archive().data,
]
BOOK = workbook({"Sheet": [["case_id", "prompt", "a", "b"], [1, "Why?", "x", 2.5]]})
DOCUMENTS = [
    {"results": {"results": [tools.result(0, 0, "a", "x")]}, "config": {"providers": [{"id": "openai:m"}]}},
    tools.header() | {"samples": [tools.sample()]},
    tools.request("1"),
    tools.reply("1", "x"),
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "a", "[{", "\ud800", "\x00"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "role", "content"]), inner)
    ),
    max_leaves=4,
)


def assert_read_or_refused(data, *others):
    source = Source("upload", data)
    for read in (read_cases, read_judgements, lambda one: read_study_tables(None, [one, *others])):
        try:
            assert read(source)
        except Refused as refusal:
            assert refusal.problems
            assert all(problem.isprintable() for problem in refusal.problems)


def damaged(data, draw):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        added = draw(st.binary(max_size=3) | AWKWARD.map(str.encode))
        data = data[:start] + added + data[start + draw(st.integers(0, 4)) :]
    return data


@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=6))
def test_written_text_is_read_back_exactly(pairs):
    rows = [(str(number), *pair) for number, pair in enumerate(pairs)]
    assert read_table(text("".join(csv_lines(["case_id", "system", "output"], rows)))).rows == rows


@given(st.lists(st.floats(-1e15, 1e15) | st.integers(-1000, 1000), min_size=1, max_size=6))
def test_written_numbers_are_read_back_exactly(values):
    rows = [(number, "-a", "=r", "d", value) for number, value in enumerate(values)]
    source = text("".join(csv_lines(["case_id", "system", "rater", "dimension", "value"], rows)))
    assert [(s.system, s.rater, s.value) for s in read_judgements(source).scores] == [
        ("-a", "=r", value) for value in values
    ]


@given(st.binary(max_size=200) | TEXTS.map(str.encode))
def test_any_bytes_are_read_or_refused(data):
    assert_read_or_refused(data)


@given(st.sampled_from(SAMPLES), st.data())
def test_a_damaged_file_is_read_or_refused(sample, data):
    assert_read_or_refused(damaged(sample, data.draw))


@given(st.sampled_from(["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml"]), st.data())
def test_a_workbook_with_a_damaged_part_is_read_or_refused(part, data):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(BOOK.data)) as whole, zipfile.ZipFile(saved, "w") as book:
        for name in whole.namelist():
            book.writestr(name, damaged(whole.read(name), data.draw) if name == part else whole.read(name))
    assert_read_or_refused(saved.getvalue())


@given(st.sampled_from(DOCUMENTS), st.data())
def test_a_tools_file_with_any_value_anywhere_is_read_or_refused(document, data):
    def changed(value):
        if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 5)) == 5:
            return data.draw(VALUES)
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        copy = value.copy()
        copy[key] = changed(value[key])
        return copy

    batch = [lines(tools.request("1")), lines(tools.reply("1", "x"))] if "custom_id" in document else []
    assert_read_or_refused(json.dumps(changed(document)).encode(), *batch)
