"""Studies of agents' conversations, from the files to raters, judges, exports and bundles."""

import csv
import io
import json

import pytest
import yaml
from django.test import Client
from playwright.sync_api import expect

from evaluations.accounts import add_person, owner
from evaluations.analysis.closing import close
from evaluations.analysis.results import results_of
from evaluations.core.errors import Refused
from evaluations.core.records import CaseRow, OutputRow
from evaluations.models import Rating, Study
from evaluations.protocol.seats import invite
from evaluations.rating import work
from runs.exposure import exposures
from runs.jobs.waiting import wait
from runs.judging import passes
from runs.judging.definition import Recipe, add_judge
from runs.publishing.bundles.replicating import replicate
from runs.same_texts import runs_of
from runs.studies.drafts import settings_of
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.material import gather
from runs.studies.review import Draft
from runs.studies.unblinding import unblind
from tests import agents
from tests.agents import ANSWER, MARKER, POLICY, QUESTION, THOUGHT
from tests.browsing import assert_accessible, sign_in
from tests.builders import Rater, create_from_path
from tests.bundling import bundled, edited, failures, packed, unpacked
from tests.evaluations.pages.rater.test_spans import drag
from tests.media_studies import maker, media_draft, picture
from tests.mock_model import model  # noqa: F401

pytestmark = pytest.mark.django_db
RUBRIC = {"name": "good", "dimensions": [{"key": "good", "kind": "scale", "min": 1, "max": 5}]}
OWN_POLICIES = [f"You are {MARKER} one.", f"You are {MARKER} two."]
PRACTICE = {"prompt": QUESTION, "output": agents.responses("No."), "answers": {"good": 1}}


def draft(folder, rows, slug="agents", by=None, rubric=RUBRIC, **choices):
    (folder / "outputs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "rubric.yaml").write_text(yaml.safe_dump(rubric))
    study = {"slug": slug, "outputs": "outputs.jsonl", "rubric": "rubric.yaml", "ratings_per_output": 1}
    (folder / "study.yaml").write_text(yaml.safe_dump(study | choices))
    create_from_path(folder / "study.yaml", by=by or owner())
    return Study.objects.get(slug=slug)


def launched(study):
    launch(study, by=owner())
    return Rater(study, invite(study, by=owner())[0])


def texts(study):
    return [output.text for outputs in Draft(study).material.cases.values() for output in outputs.values()]


def all_that_a_rater_gets(rater):
    """Every reply on the way through the study, with its headers."""
    browser, study = Client(), f"/api/v1/studies/{rater.study.slug}"
    replies = [browser.get(rater.url, follow=True), rater.api.get(f"{study}/calibration?html=1")]
    replies += [rater.api.put(f"{study}/calibration/0", {"answers": {"good": 1}}, "application/json")]
    replies += [rater.api.get(study), browser.get(rater.url, follow=True)]
    while (reply := rater.api.post(f"{study}/next?html=1")).status_code == 200:
        replies += [reply, rater.put(reply.json()["assignment"], "?ahead=1&html=1", answers={"good": 3})]
    replies += [rater.api.get(f"{study}/desk?html=1&item=1")]
    assert [reply.status_code for reply in replies] == [200] * len(replies)
    return "\n".join(f"{dict(reply.headers)}\n{reply.text}" for reply in replies)


@pytest.mark.parametrize(
    ("keep", "seen"), [([], []), (["reasoning"], [THOUGHT]), (["system_prompts"], OWN_POLICIES)]
)
def test_no_call_id_system_prompt_or_reasoning_reaches_a_rater_unless_the_study_says_so(tmp_path, keep, seen):
    study = draft(
        tmp_path,
        agents.rows(policies=OWN_POLICIES),
        rubric=RUBRIC | {"examples": [PRACTICE]},
        calibration={"items": [PRACTICE]},
        attention_checks=[PRACTICE],
        guesses={"descriptions": {f"{MARKER}-0": "One way", f"{MARKER}-1": "Another"}},
        cleaning={"keep": keep},
    )
    assert any(
        "system prompts differ between the systems in 2 cases" in line for line in Draft(study).warnings()
    )
    sent = all_that_a_rater_gets(launched(study))
    assert '"stage":"guessing"' in sent.replace(" ", "") and "black ice" in sent
    assert all(item.parts for case in study.cases.all() for item in case.items.all())
    for words in seen:
        assert words in sent
        sent = sent.replace(words, "")
    assert MARKER not in sent and "toolu_" not in sent


def test_a_system_prompt_is_shown_only_where_every_system_had_it(tmp_path):
    rows = [*agents.rows(1), *agents.rows(3, OWN_POLICIES)[2:5]]
    shown = texts(draft(tmp_path, rows, missing_outputs="keep"))
    assert [text.startswith(f"System: {POLICY}\n\nAssistant: ") for text in shown] == [True] * 2 + [False] * 3
    assert MARKER not in "".join(shown)


def test_cleaning_reaches_each_turn_argument_and_result_or_leaves_the_final_answer(tmp_path):
    [text, _] = texts(
        draft(tmp_path, agents.rows(1), cleaning={"remove": ["Oslo", "Let me look.", "^Take.*", "weather"]})
    )
    assert text.startswith(
        'System: Check the  before you advise.\n\nAssistant: Call 1 to :\n{\n  "city": "",'
    )
    assert "Oslo" not in text and text.endswith("timed out.")
    final = draft(tmp_path, agents.rows(1), slug="final", cleaning={"final_answer_only": True})
    assert texts(final) == [f"{ANSWER} 0.0", f"{ANSWER} 0.1"]


def test_tells_are_found_in_arguments_results_and_habits_but_not_in_the_labels(tmp_path):
    def run(case, name):
        note = {"name": "note", "arguments": {"text": "Regards,\nClaude" if name == "b" else "Regards"}}
        said = {"role": "assistant", "content": "Noting." if name == "b" else None, "tool_calls": [note]}
        result = {"role": "tool", "content": "Served by Mistral" if (case, name) == (1, "a") else "ok"}
        return {
            "prompt": f"Task {case}",
            "system": name,
            "output": [said, result] if case else "No." if name == "a" else [said],
        }

    tells = Draft(draft(tmp_path, [run(case, name) for case in range(12) for name in "ab"])).tells
    found = {(tell["system"], tell["feature"]): tell["outputs"] for tell in tells}
    assert (found["b", "Claude"], found["a", "Mistral"]) == (12, 1)
    assert found["b", "turns with both a text and a call"] == 12
    assert "template" not in {tell["kind"] for tell in tells}


def test_the_same_conversation_in_another_shape_is_an_exposure(tmp_path):
    study = draft(tmp_path, agents.rows(1), cleaning={"remove": ["Málaga"]})
    shown = launched(study).next().json()["outputs"][0]["parts"]
    for name, output, exposed in [
        ("reshaped", agents.responses(f"{ANSWER} 0.1", "Another policy."), True),
        ("as-shown", shown, True),
        ("unrelated", agents.responses("Another answer."), False),
    ]:
        person = add_person(name, by=owner())
        draft(
            tmp_path,
            [{"prompt": QUESTION, "system": n, "output": o} for n, o in [("a", output), ("b", name)]],
            slug=name,
            by=person,
        )
        assert bool(exposures(person, study)) == exposed


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_conversations_reach_a_judge_the_results_the_exports_and_a_replication(tmp_path, coordinator, model):  # noqa: F811
    rows = agents.rows(3)
    for row in rows[::2]:
        row["output"] = row["output"][-1]["content"]
    study = draft(
        tmp_path, rows, cleaning={"keep": ["reasoning"], "remove": ["ice"]}, attention_checks=[PRACTICE]
    )
    before, rater = texts(study), launched(study)
    asked = []
    model.answer = lambda body: asked.append(body["messages"][-1]["content"]) or '{"answers": {"good": 3}}'
    judge = add_judge(
        Recipe(name="judge", model="judge-2024-01-01", reasons=False), study.rubric_version, by=owner()
    )
    assert wait(passes.start(judge, study, by=owner()).batch).failed == 0
    assert all(any(text in message for message in asked) for text in before)
    rater.rate(judge=lambda texts: {"good": 1})
    close(study, by=owner())
    unblind(study, by=owner(), override="The ratings are simulated.")
    study.refresh_from_db()

    means = {
        key: [own.mean for own in each.systems.values()] for key, each in results_of(study).measures.items()
    }
    assert means == {"turns": [1, 2], "tool_calls": [0, 2]}
    assert "Tool calls" in coordinator.get("/studies/agents/results").text
    exported = coordinator.get("/studies/agents/export/outputs.csv").getvalue().decode("utf-8-sig")
    table = list(csv.DictReader(io.StringIO(exported)))
    assert [(row["output"], float(row["tool_calls"])) for row in table] == list(
        zip(before, [0, 2] * 3, strict=True)
    )
    assert json.loads(table[1]["parts"])[1]["parts"][1]["name"] == "weather"

    data = bundled(study)
    assert failures(data) == {}
    assert texts(replicate(io.BytesIO(data), "agents.zip", by=owner()).study) == before
    for change, cause in [
        (lambda rows: rows[1].update(text="Shorter."), "the text is not that of the parts"),
        (lambda rows: rows[1].pop("parts"), "Not the committed text"),
        (lambda rows: rows[1].pop("original_parts"), "Not the committed text"),
    ]:
        assert cause in failures(packed(edited(unpacked(data), "outputs.jsonl", change)))["outputs"]


def test_practice_items_and_checks_are_images_by_their_paths_or_from_the_page(tmp_path, coordinator, store):
    (tmp_path / "practice.png").write_bytes(picture(7, 7))
    item = {"prompt": "Dim?", "output": "practice.png", "answers": {"light": 1}}
    with pytest.raises(Refused, match=r'item 1: "lost\.png"'):
        media_draft(tmp_path, calibration={"items": [item | {"output": "lost.png"}]})
    with pytest.raises(Refused, match="names a file that was not sent"):
        media_draft(tmp_path, attention_checks=[item | {"output": [{"type": "image", "file": "0" * 64}]}])
    study = media_draft(tmp_path, calibration={"items": [item]})
    (file := io.BytesIO(picture(6, 6))).name = "check.png"
    form = {"example.prompt": "Dim?", "media.example.output": file, "answer.light": 1}
    assert coordinator.post(f"/studies/{study.slug}/attention-checks", form).status_code == 302
    study.refresh_from_db()
    rater, api = launched(study), f"/api/v1/studies/{study.slug}"

    def seen(reply):
        return maker(rater.api.get(reply.json()["outputs"][0]["parts"][0]["url"]).getvalue())

    pictures = [seen(rater.api.get(f"{api}/calibration"))]
    rater.api.put(f"{api}/calibration/0", {"answers": {"light": 1}}, "application/json")
    while (reply := rater.next()).status_code == 200:
        pictures.append(seen(reply))
        rater.put(reply.json()["assignment"], answers={"light": 1})
    assert pictures[0] == (7, 7) and (6, 6) in pictures
    close(study, by=owner())
    unblind(study, by=owner(), override="The ratings are simulated.")
    study.refresh_from_db()
    assert failures(bundled(study)) == {}


def test_an_agent_study_runs_in_the_browser_from_its_files_to_its_results(page, new_page, tmp_path):
    def press(name):
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()

    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, agents.rows(2))))
    sign_in(page)
    page.goto("/studies/new")
    page.get_by_label("Did the agent get the task done?").check()
    expect(page.frame_locator("iframe").locator(".output .tool-call")).to_contain_text("cancel_order")
    page.get_by_label("Title").fill("Agents")
    page.get_by_label("Outputs", exact=True).set_input_files(tmp_path / "runs.jsonl")
    expect(page.locator("[data-readable]")).to_contain_text("2 cases and 4 outputs")
    page.get_by_label("Ratings for each output or pair").fill("2")
    press("Create the draft")
    press("Set cleaning rules")
    page.get_by_label("Show the models' reasoning").check()
    press("Save")
    press("Launch the study")
    press("Get the raters' links")

    rating = new_page()
    rating.goto(page.get_by_label("Link of r01").input_value())
    rating.get_by_role("button", name="Begin").click()
    output, expected = rating.locator(".workspace:visible .output"), []
    assert output.locator("h3").all_text_contents() == [
        "System",
        "Reasoning",
        "Assistant",
        "Tool",
        "Tool",
        "Assistant",
    ]
    for number in range(4):
        expect(rating.locator("[data-caption]").first).to_contain_text(f"{number + 1} of")
        text = output.locator(".raw").text_content()
        rating.keyboard.type("31")
        if number == 0:
            expect(output.locator(".prose").get_by_text("black ice")).to_be_hidden()
            output.get_by_text("more lines").click()
            output.locator(".prose").get_by_text("black ice").evaluate(
                "pre => pre.scrollIntoView({block: 'end'}) || scrollBy(0, 200)"
            )
            drag(rating, "black ice")
            words = "black ice"
        elif number == 1:
            output.locator("[data-step-name]", has_text="Call 2 to").first.click()
            words = 'Call 2 to weather:\n{\n  "city": "Málaga",\n  "days": 1\n}'
        elif number == 2:
            for _ in range(6):
                rating.keyboard.press("PageDown")
            words = f"Tool: Result of call 1 to weather:\n{json.dumps(agents.FORECAST, indent=2)}"
        else:
            assert_accessible(rating)
            output.locator("h3").last.click()
            words = text[text.rindex("Assistant") :]
        rating.keyboard.type("w2")
        expected.append((text.index(words), text.index(words) + len(words)))
        rating.keyboard.press("Enter")
    expect(rating.get_by_text("All done")).to_be_visible()
    marks = [each.answers["missteps"] for each in Rating.objects.order_by("pk")]
    assert [(mark["start"], mark["end"]) for (mark,) in marks] == expected

    second = Study.objects.get().seats.get(pseudonym="r02")
    while screen := work.next_screen(second):
        work.rate(
            second, screen.key, work.Submission({"outcome": "done", "report": "accurate", "missteps": []})
        )
    press("Back to the study")
    press("Close the study")
    press("Unblind…")
    page.get_by_role("textbox").fill("The ratings are simulated.")
    press("Unblind and see the results")
    expect(page.get_by_role("heading", name="Tool calls")).to_be_visible()
    press("Read the cases side by side")
    press("c0")
    expect(page.locator("mark").first).to_be_visible()
    assert_accessible(page)


def test_plain_answers_of_another_run_are_one_turn_and_no_call(tmp_path):
    study = draft(tmp_path, agents.rows())
    cases = [CaseRow(case.case_id, case.prompt) for case in study.suite.cases.all()]
    rows = [OutputRow(case.case_id, "plain", "No.") for case in cases]
    other = import_outputs(cases, rows, cases_name="cases.csv", outputs_name="plain.csv", by=owner())
    material = gather(study, settings_of(study), [*runs_of(study), other])
    measures = [
        o.measures for own in material.cases.values() for slot, o in own.items() if slot.system == "plain"
    ]
    assert measures == [{"turns": 1, "tool_calls": 0}] * len(cases)
