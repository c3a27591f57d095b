"""Every registered kind of question, from the editor through a whole study to a verified bundle."""

import csv
import io
import json
import re
from dataclasses import dataclass

import pytest
from django.conf import settings
from jsonschema import validate
from playwright.sync_api import expect

from evaluations.analysis.closing import close
from evaluations.analysis.exports import export_blocks
from evaluations.analysis.results import results_json
from evaluations.core.rubrics.example import Example
from evaluations.core.rubrics.kinds import KINDS, QUESTION_KINDS
from evaluations.core.rubrics.kinds.checklist import Check
from evaluations.core.rubrics.rubric import Rubric
from evaluations.models import RubricVersion
from evaluations.rating import calibration
from runs.studies.unblinding import unblind
from tests.browsing import assert_accessible, sign_in
from tests.builders import make_study
from tests.bundling import bundled, failures, unpacked
from tests.evaluations.pages.rater.driving import at, begin, go_on, stored
from tests.evaluations.pages.rubrics.test_browser import press
from tests.judging import judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401

QUESTION = "How well does it do?"
COLUMNS = {"checks": "Is right (5 points)"}


@dataclass
class Answer:
    keys: str
    sent: object
    value: str
    """In the exports."""


@dataclass
class Sample:
    fields: dict[str, str]
    """What is typed into the editor, by label."""
    definition: dict[str, object]
    worse: Answer
    better: Answer
    unfit: object
    difference: float
    level: str
    buttons: tuple[str, ...] = ()
    """What is pressed in the editor first."""


SAMPLES = {
    "count": Sample(
        {f"From count, band {n + 1}": str(n) for n in range(3)}
        | {f"Points, band {n + 1}": str(n * n) for n in range(3)},
        {"bands": {"0": 0, "1": 1, "2": 4}},
        Answer("1", 1, "1"),
        Answer("7", 7, "4"),
        unfit=-1,
        difference=3,
        level="ordinal",
        buttons=("Add a band",) * 3,
    ),
    "checklist": Sample(
        {"Question of item 1": "Is it polite?"},
        {"items": [{"key": "polite", "question": "Is it polite?"}]},
        Answer("n", {"polite": False}, "0"),
        Answer("y", {"polite": True}, "1"),
        unfit={"polite": 1},
        difference=1,
        level="ordinal",
    ),
    "scale": Sample(
        {"Highest": "7"},
        {"min": 1, "max": 7},
        Answer("2", 2, "2"),
        Answer("6", 6, "6"),
        unfit=8,
        difference=4,
        level="ordinal",
    ),
    "slider": Sample(
        {"Highest": "200"},
        {"min": 0, "max": 200},
        Answer("21", 21, "21"),
        Answer("173", 173, "173"),
        unfit=72.5,
        difference=152,
        level="interval",
    ),
    "choice": Sample(
        {
            "Label of option 1": "Poor",
            "Points of option 1": "0",
            "Label of option 2": "Good",
            "Points of option 2": "2",
        },
        {
            "options": [
                {"key": "poor", "label": "Poor", "points": 0},
                {"key": "good", "label": "Good", "points": 2},
            ]
        },
        Answer("1", "poor", "0"),
        Answer("2", "good", "2"),
        unfit="Good",
        difference=2,
        level="ordinal",
    ),
    "criteria": Sample(
        {"Column of the cases": "checks"},
        {"kind": "checklist", "items_from": "checks"},
        Answer("n", {"c1": False}, "0.0"),
        Answer("y", {"c1": True}, "1.0"),
        unfit={"c1": True, "c2": True},
        difference=1,
        level="interval",
    ),
    "spans": Sample(
        {"Weight, severity 2": "2.5", "Cap": "20"},
        {"severities": {"minor": 1, "major": 2.5}, "cap": 20},
        Answer("l2", [{"start": None, "end": None, "severity": "major"}], "2.5"),
        Answer("n", [], "0"),
        unfit=[{"start": 0, "end": 999, "severity": "major"}],
        difference=-2.5,
        level="interval",
    ),
    # Here "better" means that the output on the left is.
    "preference": Sample(
        {}, {}, Answer("b", "b", "b"), Answer("a", "a", "a"), unfit="both", difference=1, level="nominal"
    ),
    "ranking": Sample(
        {},
        {"ties": True},
        Answer("21", {"a": 2, "b": 1}, "b"),
        Answer("12", {"a": 1, "b": 2}, "a"),
        unfit={"a": 1},
        difference=1,
        level="nominal",
    ),
}


@pytest.mark.quick
def test_every_kind_has_a_sample_and_its_three_other_files():
    # A text gives no figure, so it makes no study by itself. test_answers.py takes it through one.
    assert SAMPLES.keys() == QUESTION_KINDS.keys() - {"text"}
    for kind in QUESTION_KINDS:
        assert (settings.STATICFILES_DIRS[0] / f"js/rating/kinds/{kind}.js").is_file()
        for folder in ("rating", "rubrics"):
            assert (settings.TEMPLATES[0]["DIRS"][0] / f"{folder}/kinds/{kind}.html").is_file()


@pytest.mark.parametrize("part", [Rubric, Example, Check, *KINDS.values()])
def test_no_field_of_a_rubric_is_left_out_of_its_stored_form(part):
    assert sorted(part.stored) == sorted(part.model_fields)


@pytest.mark.quick
def test_a_new_field_at_its_default_changes_no_stored_form():
    class Later(KINDS["scale"]):
        upright: bool = False
        stored = (*KINDS["scale"].stored, "upright")

    scale = {"key": "tone", "name": "Tone", "kind": "scale", "min": 1, "max": 5}
    assert Later.model_validate(scale).as_json() == scale
    assert Later.model_validate(scale | {"upright": True}).as_json() == scale | {"upright": True}


def written_in_the_editor(page, kind, sample):
    sign_in(page)
    page.goto("/rubrics/new")
    page.get_by_label("Rubric name").fill("sample")
    page.get_by_role("button", name=re.compile(f"^{kind.capitalize()}")).click()
    dimension = page.get_by_role("region", name="Dimension 1")
    for name in sample.buttons:
        press(page, name)
    dimension.get_by_label("Name").fill("Merit")
    dimension.get_by_label("Key").first.fill("merit")
    dimension.locator("[name='dimensions.0.question']").fill(QUESTION)
    for label, text in sample.fields.items():
        dimension.get_by_label(label).fill(text)
    expect(page.locator("#part-preview")).to_contain_text(QUESTION)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved as sample 1.")
    expect(page.get_by_role("main")).to_contain_text(QUESTION)
    return RubricVersion.objects.get(name="sample")


def table(study, name):
    return list(csv.DictReader(io.StringIO(b"".join(export_blocks(study, name)).decode("utf-8-sig"))))


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_kind_goes_through_a_whole_study(kind, page, model, by):  # noqa: F811
    sample = SAMPLES[kind]
    version = written_in_the_editor(page, kind, sample)
    common = {"key": "merit", "name": "Merit", "kind": kind, "question": QUESTION}
    assert version.definition["dimensions"] == [common | sample.definition]

    def answer_to(texts):
        return sample.better if texts[0].endswith("1") else sample.worse

    rubric = version.rubric
    practice = {"prompt": "Practice?", "output": "Good", "answers": {"merit": sample.better.sent}}
    practice |= {"output_b": "Bad"} if rubric.of_set.asked else {}
    practice |= {"columns": COLUMNS} if rubric.reads_case else {}
    study, (first, *others) = make_study(
        rubric=rubric, cases=3, columns=lambda _: COLUMNS, baseline="old", calibration={"items": [practice]}
    )

    begin(page, first)
    at(page, "Practice item 1 of 1")
    go_on(page)
    expect(page.locator(".missing")).to_have_count(1)
    page.keyboard.type(sample.better.keys)
    go_on(page)
    expect(page.locator(".feedback")).to_contain_text("Right")
    go_on(page)
    at(page, f"Item 1 of {first.seat.assignments.count()}")
    given = answer_to([page.locator("#work .output .prose").first.inner_text().strip()])
    page.keyboard.type(given.keys)
    page.reload()
    assert_accessible(page)
    go_on(page)
    assert stored(page, 1)[0].answers == {"merit": given.sent}
    page.close()

    refusal = first.put(first.next().json()["assignment"], answers={"merit": sample.unfit})
    assert refusal.status_code == 400 and "merit" in str(refusal.json()["fields"])
    for rater in others:
        calibration.answer_step(rater.seat, calibration.current_step(rater.seat).number, practice["answers"])
    for rater in (first, *others):
        rater.rate(judge=lambda texts: {"merit": answer_to(texts).sent})

    as_judge = rubric.asked[0].for_judge
    model.answer = lambda body: says(
        {"merit": as_judge(answer_to(outputs_in(body)).sent)}, merit="It reads so."
    )
    judge = make_judge(rubric)
    scores = [score.answers["merit"] for score in judged(judge, study).scores.all()]
    assert scores.count(sample.better.sent) == scores.count(sample.worse.sent) == 3
    assert QUESTION in model.requests[0]["messages"][0]["content"]
    schema = rubric.about(Example.model_validate(practice).subject).asked[0].judge_schema()
    for answer in (sample.worse, sample.better):
        validate(as_judge(answer.sent), schema)

    close(study, by=by)
    unblind(study, by=by, override="The ratings are simulated.")
    if rubric.of_set.asked:
        exported = {(row["system_a"], row["winner"]) for row in table(study, "preferences.csv")}
    else:
        exported = {(row["system"], row["merit"]) for row in table(study, "scores.csv")}
    assert exported == {("old", sample.worse.value), ("new", sample.better.value)}
    agreement = next(row for row in table(study, "agreement.csv") if row["dimension"] == "merit")
    assert (agreement["level"], float(agreement["exact_agreement"])) == (sample.level, 1)
    (pair,) = results_json(study)["dimensions"]["merit"]["pairs"]
    assert (pair["a"], pair["b"], pair["difference"]) == ("old", "new", pytest.approx(sample.difference))

    bundle = bundled(study)
    assert not failures(bundle)
    assert json.loads(unpacked(bundle)["rubric.json"]) == version.definition
