"""Columns that raters see, from the files to the rater, the judge and the bundle."""

import csv
import io
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.forms.models import model_to_dict

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.analysis.disputes import disputes
from evaluations.analysis.exports import export_blocks
from evaluations.core.content.panes import cell_content
from evaluations.core.content.parts import plain_text
from evaluations.core.errors import Refused
from evaluations.models import Item, Study, StudyCase
from runs.judging.prompt import Task
from runs.models import Output, Secret
from runs.publishing.bundles.replicating import replicate
from runs.studies.launch import launch
from runs.studies.review import Draft
from runs.studies.roles import add_member
from tests.api_client import Api, api  # noqa: F401
from tests.builders import PAIRWISE, answers, create_from_path
from tests.bundling import bundled, contrary, edited, failures, finish, packed, unpacked, work_on
from tests.judging import audited, judged, like_the_raters, make_judge
from tests.mock_model import model  # noqa: F401
from tests.panes import paned_draft, paned_study, passages, rows, source, write_study

pytestmark = pytest.mark.django_db


def numbered(texts):
    return f"1. {texts[0]}\n\n2. {texts[1]}"


def texts(panes):
    return [(pane["label"], pane["text"]) for pane in panes]


def assert_in_place(work):
    """The source is the case's, and the passages are those of the output that they stand with."""
    case = int(work["prompt"].split()[3])
    assert texts(work["panes"]) == [("Context", source(case))]
    for output in work["outputs"]:
        assert texts(output["panes"]) == [("Passages", numbered(passages(case, output["text"][-1])))]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('["One.", "Two\\nlines."]', "1. One.\n\n2. Two\nlines."),
        ("['It\\'s one.', \"It's two.\"]", "1. It's one.\n\n2. It's two."),
        ("['One.'\n 'Two.']", "1. One.\n\n2. Two."),
        ('[{"title": "Pumps", "year": 1.10}]', "1. title: Pumps\nyear: 1.10"),
        ('["a\\u0000b\\ud800"]', "1. a\ufffdb?"),
        ('[{"role": "user", "content": "Hello", "id": "msg_1"}]', "User: Hello"),
        ("[2, 3, 5]", "[2, 3, 5]"),
        ("[1] Smith, 2020", "[1] Smith, 2020"),
        ("['\\x']", "['\\x']"),
        (" [] ", ""),
    ],
)
def test_a_list_of_texts_is_numbered_and_any_other_cell_stays_as_written(cell, text):
    assert plain_text(cell_content(cell)) == text


def test_a_case_s_column_stands_beside_the_outputs_and_one_that_differs_with_each(tmp_path):
    show = {"Passages": None, "context": "Context"}
    study, [rater, _] = paned_study(tmp_path, rows(4), show=show, rubric=PAIRWISE, design="pairwise")
    firsts = set()
    for _ in range(4):
        work = Api(rater.token).post(f"/studies/{study.slug}/next")
        assert_in_place(work)
        firsts.add(work["outputs"][0]["text"][-1])
        rater.put(work["assignment"], answers={"winner": "a"})
    assert firsts == {"0", "1"}
    text = work["panes"][0]["text"]
    assert work["panes"] == [
        {"name": "context", "label": "Context", "text": text, "parts": [{"type": "text", "text": text}]}
    ]


def test_a_hidden_column_is_named_is_kept_once_and_changes_nothing_that_raters_get(tmp_path, by):
    table = rows(ticket=lambda case, system: f"T-{case}")
    created = create_from_path(write_study(tmp_path, table), by)
    assert [note.partition(". ")[0] for note in created.notes if "Raters will not" in note] == [
        'Raters will not see the column "ticket"',
        'Raters will not see the columns "context" and "passages"',
    ]
    assert json.dumps(list(Output.objects.values_list("columns"))).count(json.dumps(source(1))) == 1

    bare = [{name: row[name] for name in ("case_id", "prompt", "system", "output")} for row in table]
    create_from_path(write_study(tmp_path, bare, slug="bare"), by)
    kept, plain = Study.objects.order_by("pk")
    assert kept.suite == plain.suite and Output.objects.filter(columns__isnull=True).count() == len(bare)
    launch(kept, by=by)
    assert not any(word in Secret.objects.get().plan for word in ('"panes":', '"show":', '"columns":'))
    assert {*StudyCase.objects.values_list("panes"), *Item.objects.values_list("panes")} == {(None,)}


def test_a_shown_column_of_a_wide_table_is_neither_a_system_nor_the_prompt(tmp_path, by):
    table = [
        {"instruction": f"Why {n}?", "input": f"Brief {n}", "article": "Long.", "old": "So.", "new": "Thus."}
        for n in (1, 2)
    ]
    draft = Draft(paned_draft(tmp_path, table, show="input"))
    assert (draft.systems, draft.hidden_columns) == (["new", "old"], ["article"])


@pytest.mark.parametrize(
    ("more", "choices", "cause"),
    [
        ({}, {"show": ["contxt"]}, 'no column "contxt" to show. Choose from "(context|passages)" and'),
        ({}, {"show": ["context", "Context"]}, 'names the column "Context" twice'),
        ({"model": lambda c, s: f"m-{s}"}, {"show": ["model"]}, '"model" says how an output was made'),
        (
            {"index": lambda c, s: f"ix-{s}"},
            {"show": ["index"]},
            'pick out "dense" by the column "index", which is the same',
        ),
        (
            {"hits": lambda c, s: [f"Hit {c}"] * s},
            {"show": ["hits"]},
            '"sparse" by the column "hits", which it always leaves empty',
        ),
        ({"x": lambda c, s: "a\0"}, {"show": ["x"]}, 'line 1: the "x" cell holds a NUL'),
        (
            {},
            {
                "attention_checks": [
                    {"prompt": "?", "output": "!", "answers": answers(), "columns": {"context": "Here."}}
                ]
            },
            'check 1 has no "passages". Give each item its cells under "columns"',
        ),
    ],
)
def test_a_column_that_cannot_be_shown_is_refused_with_the_reason(tmp_path, more, choices, cause):
    with pytest.raises(Refused, match=cause):
        paned_draft(tmp_path, rows(**more), **choices)
    assert not Study.objects.exists() and not Output.objects.exists()


def test_an_output_s_own_column_is_searched_for_tells_and_cleaned(tmp_path, api):  # noqa: F811
    table = rows(
        notes=lambda case, system: [f"Note {case}." + " Ranked by Claude." * system],
        reference=lambda case, system: f"Answer {case} is that the pumps failed twice, of quality 1",
    )
    paned_draft(tmp_path, table, show=["notes", "reference"])
    assert [
        (tell["kind"], tell["feature"], tell["outputs"]) for tell in api.get("/studies/panes/tells")["tells"]
    ] == [
        ("model_name", "Claude under “Notes”", 3),
        ("copy", "the same as “Reference”", 3),
    ]
    api.patch("/studies/panes/settings", {"show": ["notes"], "cleaning": {"remove": [r" Ranked by \w+\."]}})
    assert api.get("/studies/panes/tells")["tells"] == []
    assert texts(api.get("/studies/panes/preview?case=c2")["outputs"][0]["panes"]) == [
        ("Notes", "1. Note 2.")
    ]


def test_the_preview_is_what_a_rater_then_gets_and_stores_nothing(tmp_path, api, by):  # noqa: F811
    study = paned_draft(tmp_path, rows(2), design="side_by_side")
    before = model_to_dict(study), study.events.count()
    previews = {
        f"What does report {n} say?": api.get(f"/studies/panes/preview?html=1&case=c{n}") for n in (1, 2)
    }
    assert 'no case "c3"' in api.get("/studies/panes/preview?case=c3", status=400)["detail"]
    assert (model_to_dict(Study.objects.get()), study.events.count()) == before and not Item.objects.exists()

    launch(study, by=by)
    api.get("/studies/panes/preview", status=409)
    token = api.post("/studies/panes/invite", {})["raters"][0]["token"]
    work = Api(token).post("/studies/panes/next?html=1")

    def unplaced(reply):
        outputs = sorted(json.dumps(output | {"label": ""}) for output in reply["outputs"])
        return reply | {"outputs": outputs, "assignment": "", "progress": ""}

    assert_in_place(work)
    assert unplaced(previews[work["prompt"]]) == unplaced(work)


def test_the_commands_name_a_hidden_column_and_print_the_preview(installation, tmp_path):
    created = installation.run("study", "create", write_study(tmp_path, show=["passages"]))
    assert 'Raters will not see the column "context"' in created.stderr
    [output] = installation.json("study", "preview", "panes", "--case", "c2")["outputs"]
    assert texts(output["panes"]) == [("Passages", numbered(passages(2, output["text"][-1])))]


def test_a_check_is_given_its_panes_in_the_browser_and_a_source_counts_as_reading(tmp_path, coordinator, api):  # noqa: F811
    paned_draft(tmp_path, rows(2, words=2500), rubric=PAIRWISE, design="pairwise")
    # 5,000 words of sources, at the 200 to 300 a minute at which people read.
    assert 16 < api.get("/studies/panes/plan")["loads"][0]["minutes"] < 27
    form = {"example.prompt": "?", "example.output": "Good", "example.output_b": "Bad", "answer.winner": "a"}
    cells = {"context": "A source.", "passages": "", "passages.a": "Found.", "passages.b": "Lost."}
    coordinator.post(
        "/studies/panes/attention-checks", form | {f"example.pane.{n}": cell for n, cell in cells.items()}
    )
    [check] = api.get("/studies/panes/settings")["attention_checks"]
    assert check["columns"] == {name: cell for name, cell in cells.items() if cell}
    assert api.get("/studies/panes/draft")["blockers"] == []


def test_settings_and_other_files_keep_the_choice_or_say_what_is_lost(tmp_path, coordinator, api):  # noqa: F811
    paned_draft(tmp_path, show={"passages": "Found"})
    form = {"title": "T", "rubric": Study.objects.get().rubric_version_id, "ratings_per_output": 2}
    ticks = {"show:passages": "on", "heading:passages": "Found", "show:context": "on", "heading:context": " "}
    assert coordinator.post("/studies/panes/settings", form | ticks).status_code == 302
    found, context = {"column": "passages", "label": "Found"}, {"column": "context", "label": "Context"}
    assert api.get("/studies/panes/settings")["show"] == [found, context]

    table = [{name.replace("passages", "evidence"): cell for name, cell in row.items()} for row in rows()]
    outputs = SimpleUploadedFile("outputs.json", json.dumps(table).encode())
    notes = api.post("/studies/panes/files", form={"outputs": outputs})["notes"]
    assert 'no longer see "passages"' in notes[0] and 'will not see the column "evidence"' in notes[1]
    assert api.get("/studies/panes/settings")["show"] == [context]


def test_practice_items_checks_disputes_and_guesses_have_the_panes(tmp_path, by):
    columns = {"context": source(9), "passages.a": passages(9, 1), "passages.b": passages(9, 0)}
    item = {"prompt": "What does report 9 say?", "output": "Good 1", "output_b": "Bad 0", "columns": columns}
    item["answers"] = {"winner": "a"}
    study, raters = paned_study(
        tmp_path,
        rows(2),
        rubric=PAIRWISE,
        design="pairwise",
        calibration={"items": [item]},
        attention_checks=[item],
        adjudication={},
        guesses={"descriptions": {"sparse": "One way", "dense": "Another"}},
    )
    rater = Api(raters[0].token)
    assert_in_place(rater.get("/studies/panes/desk")["practice"])
    work_on(study, "r01")
    work_on(study, "r02", judge=contrary)
    for assignment in raters[0].seat.assignments.all():
        assert_in_place(rater.get(f"/assignments/{assignment.key}"))
    assert_in_place(rater.get("/studies/panes/desk")["guess"])
    close(study, by=by)
    add_member(study, arbiter := add_person("arbiter", by=by), "adjudicator", by=by)
    assert_in_place(Api(arbiter).get(f"/studies/panes/disputes/{disputes(study)[0].unit}"))


@pytest.mark.django_db(transaction=True)
def test_a_judge_reads_the_panes_where_raters_do_and_an_audit_asks_the_same(tmp_path, model, api):  # noqa: F811
    study, _ = paned_study(tmp_path, rows(2), rubric=PAIRWISE, design="pairwise")
    model.answer = like_the_raters
    judged(make_judge(PAIRWISE), study, public=True)
    asked = [request["messages"][1]["content"] for request in model.requests]
    assert len(set(asked)) == 4
    for prompt in asked:
        blocks = dict(block.split("\n", 1) for block in re.findall(r"BEGIN (.*?)\nEND ", prompt, re.DOTALL))
        blocks = {head.rpartition(" ")[0]: text for head, text in blocks.items()}
        case = int(blocks["PROMPT"].split()[3])
        assert blocks["CONTEXT (Context)"] == source(case)
        for name in ("OUTPUT A", "OUTPUT B"):
            assert blocks[f"CONTEXT OF {name} (Passages)"] == numbered(passages(case, blocks[name][-1]))

    make_judge(name="alone")
    body = {
        "judge": "alone",
        "prompt": "?",
        "output": "Answer 1 of quality 1",
        "show": ["source"],
        "public": True,
    }
    api.post("/score", body, status=400)
    api.post("/score", body | {"columns": {"source": ["One.", "Two."], "other": "Unsent."}})
    sent = model.requests[-1]["messages"][1]["content"]
    assert "1. One.\n\n2. Two.\nEND CONTEXT (Source)" in sent and "Unsent" not in sent
    audited()
    assert [request["messages"][1]["content"] for request in model.requests[4:]] == [sent, sent]
    assert [*Task("?", ["!"]).as_json()] == ["prompt", "outputs", "messages", "instructions"]


@pytest.mark.slow
def test_a_bundle_proves_the_panes_and_its_replication_shows_the_same(tmp_path, by, coordinator):
    table = rows(secret=lambda case, system: "Never shown")
    study = finish(paned_study(tmp_path, table, cleaning={"remove": ["^Passage ", "^one "]})[0])
    files = unpacked(data := bundled(study))
    assert not failures(data) and not any(b"Never shown" in held for held in files.values())

    def reword(table):
        table[1]["panes"][0]["parts"][0]["text"] += "!"

    def swap(table):
        table[0]["columns"], table[1]["columns"] = table[1]["columns"], table[0]["columns"]

    for altered, place in (
        (edited(files, "panes.jsonl", reword), 'case "c2".'),
        ({name: held for name, held in files.items() if name != "panes.jsonl"}, 'case "c1"; case "c2"'),
        (edited(files, "outputs.jsonl", reword), 'case "c1", system "dense"'),
        (edited(files, "outputs.jsonl", swap), 'case "c1", system "dense"'),
    ):
        [(check, detail)] = failures(packed(altered)).items()
        assert check == "panes" and place in detail

    def seen(of):
        items = Item.objects.filter(case__study=of).order_by("text")
        return list(items.values_list("text", "panes", "case__panes"))

    again = replicate(io.BytesIO(data), "panes.zip", by=by).study
    launch(again, by=by)
    assert seen(again) == seen(study)

    def exported(name):
        return list(csv.DictReader(io.StringIO(b"".join(export_blocks(study, name)).decode("utf-8-sig"))))

    assert [row["context"] for row in exported("cases.csv")] == [source(case) for case in (1, 2, 3)]
    for row in exported("outputs.csv"):
        assert row["passages"].endswith(
            f"2. two for case {row['case_id'][1]}, ranked in way {row['output'][-1]}."
        )
    page = coordinator.get(f"/studies/panes/cases/{study.cases.get(case__case_id='c2').key}").text
    assert page.count("Sentence 0 of report 2") == 1 and page.count("two for case 2") == 2
