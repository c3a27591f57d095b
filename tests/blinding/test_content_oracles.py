"""Exposure follows an image or a text wherever it stands, and no provider's fields reach a rater unread."""

import io
import json

import pytest

from evaluations import media
from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.tables.study import read_study_tables
from evaluations.models import Item, Study
from runs.exposure import IN_TWO_STUDIES, exposures
from runs.publishing.bundles.replicating import replicate
from runs.same_texts import runs_of
from runs.studies import drafts
from runs.studies.launch import launch
from runs.studies.review import Draft
from runs.studies.roles import add_member
from runs.studies.unblinding import unblind
from tests import agents
from tests.api_client import Api
from tests.builders import create_from_path
from tests.bundling import bundled, edited, failures, packed, unpacked
from tests.panes import paned_draft, paned_study, rows
from tests.tagged_media import SCALE, picture, write_table

pytestmark = pytest.mark.django_db


@pytest.fixture
def colleague(by):
    return add_person("colleague", by=by)


@pytest.fixture
def upload(tmp_path):
    def draft(slug, by, cases=(0, 1), choices=None, **cells):
        """Each cell follows from the numbers of its case and its system."""
        cells = {"prompt": lambda case, _: f"Question {case}?", **cells}
        table = [
            {"case_id": f"c{case}", "system": f"s{system}"}
            | {column: cell(case, system) for column, cell in cells.items()}
            for case in cases
            for system in range(2)
        ]
        write_table(tmp_path, table)
        (tmp_path / "rubric.yaml").write_text(json.dumps(SCALE))
        files = [column for column, cell in table[0].items() if not isinstance(cell, str)]
        study = {"slug": slug, "outputs": "outputs.csv", "rubric": "rubric.yaml", "media": files}
        (tmp_path / "study.yaml").write_text(json.dumps(study | (choices or {})))
        return Study.objects.get(slug=create_from_path(tmp_path / "study.yaml", by=by).slug)

    return draft


def image(shade):
    return "png", picture(shade, (20, 20))


def drawing(case, system):
    return image(10 * case + system)


def essay(case, system):
    return f"Essay {case} in manner {system}. " * 10


def caption(words):
    return lambda case, system: f"{words} {case}, {system}"


def is_logged(person, study):
    assert bool(exposures(person, study)) == bool(study.every(events.ExposedOutside))
    return bool(exposures(person, study))


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize(("shade", "exposed"), [(0, True), (100, False)])
def test_a_short_text_counts_only_under_the_same_picture(upload, by, colleague, shade, exposed, deleted):
    def answer(_, system):
        return ("Yes", "No")[system]

    own = upload("own", colleague, prompt=lambda case, _: image(shade + case), output=answer)
    if deleted:
        drafts.delete(own)
    launch(study := upload("blind", by, prompt=lambda case, _: image(case), output=answer), by=by)
    assert is_logged(colleague, study) == exposed


@pytest.mark.parametrize(
    "cells",
    [
        {"prompt": lambda case, _: image(case)},
        {"prompt": lambda *_: "Sum it up.", "context": lambda case, _: f"Source {case}"},
    ],
)
def test_a_baseline_shared_on_a_few_cases_is_an_exposure_though_all_prompts_read_alike(
    upload, by, colleague, cells
):
    study = upload("blind", by, range(5), output=essay, **cells)
    pilot = upload("pilot", by, range(3, 8), output=lambda case, system: essay(case, 2 * system), **cells)
    for each in (study, pilot):
        launch(each, by=by)
        add_member(each, colleague, "coordinator", by=by)
    assert exposures(colleague, study) == [IN_TWO_STUDIES]


@pytest.mark.parametrize("before_the_launch", [False, True])
@pytest.mark.parametrize("in_the_study", ["output", "work"])
@pytest.mark.parametrize("work", [drawing, essay])
@pytest.mark.quick
def test_an_output_counts_in_a_column_and_a_column_as_an_output(
    upload, by, colleague, work, in_the_study, before_the_launch
):
    as_output, as_column = {"output": work}, {"output": caption("About"), "work": work}
    blind, other = (as_output, as_column) if in_the_study == "output" else (as_column, as_output)
    study = upload("blind", by, choices={"show": list(blind.keys() - {"output"})}, **blind)
    if not before_the_launch:
        launch(study, by=by)
    upload("own", colleague, **other)
    if before_the_launch:
        launch(study, by=by)
    assert is_logged(colleague, study)


@pytest.mark.parametrize("column", ["output", "work"])
def test_a_levelled_image_counts_in_a_column_under_any_prompt(upload, by, colleague, column):
    choices = {
        "cleaning": {"images": {"size": 16, "uncompressed": True}},
        "show": ["work"] * (column == "work"),
    }
    study = upload("blind", by, choices=choices, **{"output": caption("About"), column: drawing})
    launch(study, by=by)
    item = Item.objects.first()
    saved = "png", media.read((item.parts or item.panes[0]["parts"])[0]["file"])
    cells = {"prompt": lambda case, _: f"Other {case}", "output": caption("Of")}
    upload("own", colleague, work=lambda _, system: saved if system else image(200), **cells)
    assert is_logged(colleague, study)


def test_a_column_that_names_the_system_is_not_previewed_without_an_exposure(tmp_path, by, colleague):
    study = paned_draft(tmp_path, rows(index=lambda _, system: f"marker-{system}"))
    add_member(study, colleague, "coordinator", by=by)
    api = Api(colleague)
    api.patch("/studies/panes/settings", {"show": ["index"]})
    assert api.get("/studies/panes/preview", status=409)["code"] == "exposure"
    api.post("/studies/panes/labelled")
    assert "marker-" in str(api.get("/studies/panes/preview"))


GOOD = {"name": "good", "dimensions": [{"key": "good", "kind": "scale", "min": 1, "max": 5}]}
GEMINI = {"role": "model", "parts": [{"text": "Hi."}]}
LANGCHAIN = {"type": "ai", "content": "", "tool_calls": [{"name": "find", "args": {}, "id": "toolu_01"}]}
SAID = {"role": "assistant", "content": "Hi."}
UNREAD = [
    [{"role": "user", "parts": [{"text": "Hello?"}]}, GEMINI],
    {"candidates": [{"content": GEMINI}], "modelVersion": "gemini-2.5-pro"},
    [{"functionCall": {"name": "find", "args": {}}, "thoughtSignature": "CiQB"}],
    [{"type": "human", "content": "Hello?"}, LANGCHAIN],
    [{"type": "ai", "data": LANGCHAIN}],
    {"lc": 1, "kwargs": {"content": "Hi.", "response_metadata": {"model_name": "gpt-4o"}}},
    [*agents.openai_chat(), None],
    [SAID | {"id": "msg_01"}, "stray"],
    {"id": "chatcmpl-1", "choices": [{"message": SAID}, {"message": SAID}]},
    {"model": "llama3", "message": SAID},
    {"output": {"message": SAID}, "stopReason": "end_turn"},
]


def read(output):
    line = json.dumps({"prompt": "Why?", "system": "s", "output": output})
    return read_study_tables(None, [Source("outputs.jsonl", line.encode())]).outputs[0].text


@pytest.mark.parametrize("written", [json.dumps, repr])
def test_messages_in_a_shape_that_is_not_read_are_refused(written):
    for cell in UNREAD:
        with pytest.raises(Refused, match=r"line 1.*raters would see its (ids|provider's fields)"):
            read(written(cell))
    fenced = f"```json\n{json.dumps(UNREAD[0])}\n```"
    for own in (written({"dialogue": [SAID]}), written({"id": 1, "role": "model", "name": "Ann"}), fenced):
        assert read(own) == own


def test_such_messages_are_not_shown_in_an_outputs_pane_either(tmp_path):
    def trace(case, system):
        return {"id": f"chatcmpl-{case}{system}", "choices": [{"message": SAID}]}

    table = rows(trace=trace, steps=lambda case, system: agents.openai_chat(f"{case} {system}"))
    with pytest.raises(Refused, match=r'"trace" holds messages.*provider\'s fields'):
        paned_draft(tmp_path, table, show=["trace"])
    assert not Draft(paned_draft(tmp_path, table, show=["steps"])).blockers()


def test_a_bundle_commits_to_the_reasoning_that_a_replication_shows(tmp_path, by):
    table = [row | {"output": [SAID | {"content": row["output"], "reasoning": "Hm."}]} for row in rows(2)]
    study, raters = paned_study(
        tmp_path, table, rubric=Rubric.model_validate(GOOD), show=[], cleaning={"keep": ["reasoning"]}
    )
    for rater in raters:
        rater.rate(judge=lambda texts: {"good": 3})
    close(study, by=by)
    unblind(study, by=by, override="The ratings are simulated.")
    study.refresh_from_db()
    data = bundled(study)
    copy = replicate(io.BytesIO(data), "study.zip", by=by).study
    assert {output.asides[0]["text"] for run in runs_of(copy) for output in run.outputs.all()} == {"Hm."}
    for change in (lambda own: own[0]["asides"][0].update(text="I lie."), lambda own: own[0].pop("asides")):
        forged = packed(edited(unpacked(data), "outputs.jsonl", change))
        assert "system prompts and reasoning" in failures(forged).get("outputs", "")


@pytest.mark.parametrize("keep", ["system_prompts", "reasoning"])
def test_what_is_kept_beside_a_final_answer_does_not_mark_the_system_without_tools(upload, by, keep):
    def output(case, system):
        call = {"role": "assistant", "tool_calls": [{"name": "search", "arguments": {}}]}
        steps = [call, {"role": "tool", "content": "Nothing."}] * system
        answer = {"role": "assistant", "content": f"Answer {case}.", "reasoning_content": "Easy."}
        return json.dumps([{"role": "system", "content": "Be brief."}, *steps, answer])

    study = upload(
        "final", by, choices={"cleaning": {"keep": [keep], "final_answer_only": True}}, output=output
    )
    launch(study, by=by)
    kept = {"system_prompts": "System: Be brief.", "reasoning": "Reasoning: Easy."}[keep]
    assert sorted(Item.objects.values_list("text", flat=True)) == [
        f"{kept}\n\nAssistant: Answer {case}." for case in (0, 0, 1, 1)
    ]
