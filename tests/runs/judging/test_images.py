"""Judges of images, and what takes no media."""

import base64
import json
import re

import pytest

from evaluations.core.errors import Refused
from evaluations.models import Unit
from runs.generation.lifecycle import start_run
from runs.jobs import batches
from runs.jobs.batches import Spending
from runs.judging import passes, results
from runs.judging.estimating import estimate_pass
from runs.judging.prompt import Task
from runs.judging.scores import score_now
from runs.judging.targets import askings_about
from runs.models import Call
from runs.providers.images import mark
from runs.same_texts import runs_of
from runs.studies.launch import launch
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.judging import audited, judged, make_judge, says
from tests.media_studies import clip, finished, maker, media_draft
from tests.mock_model import Reply

pytestmark = pytest.mark.usefixtures("transactional_db", "store")
RANKED = {
    "name": "ranked",
    "dimensions": [{"key": "order", "kind": "ranking", "question": "Brightest first?"}],
}


def seen(request):
    """By the label of each block, the case and system of the picture that stands inside it."""
    pieces, pictures = request["messages"][1]["content"], {}
    for before, image, after in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        label = re.search(r"BEGIN (.+) \w+\n\[image\]\Z", before["text"])[1]
        assert after["text"].startswith(f"\nEND {label} ")
        data = image["image_url"]["url"].removeprefix("data:image/png;base64,")
        pictures[label] = maker(base64.b64decode(data, validate=True))
    return pictures


def brightest_first(request):
    systems = {label[-1].lower(): system for label, (_, system) in seen(request).items() if "OUTPUT" in label}
    return says({"order": {letter: 3 - system for letter, system in systems.items()}})


@pytest.mark.slow
def test_a_judge_sees_each_image_in_its_block_and_an_audit_sends_the_same(
    model, by, coordinator, tmp_path, store
):
    study = finished(
        media_draft(tmp_path, systems=3, rubric=RANKED, design="side_by_side", show=["reference"])
    )
    model.answer = brightest_first
    judging = judged(make_judge(study.rubric), study, public=True)
    asked = [json.dumps(request) for request in model.requests]
    assert len(asked) == 4
    for pictures in map(seen, model.requests):
        assert len({case for case, _ in pictures.values()}) == 1 and pictures["PROMPT"][1] == 9
        assert sorted(system for _, system in pictures.values()) == [0, 1, 2, 8, 9]
    means = {name: means["order"] for name, means in results.summary(judging)["systems"].items()}
    assert means == {"dim": 0, "mid": 0.5, "bright": 1}
    hashes = list(study.media.values_list("pk", flat=True))
    assert not any(sha256 in request for sha256 in hashes for request in asked)
    logged = str(list(Call.objects.values_list("request")))
    assert "base64" not in logged and all(f"sha256:{sha256}" in logged for sha256 in hashes)
    assert len({score.seal["promptHash"] for score in judging.scores.all()}) == 4
    page = coordinator.get(f"/studies/{study.slug}/judge").text
    assert "Balanced accuracy" in page and "length bias" not in page.lower()

    assert audited().report["verdict"] == "honest"
    assert {json.dumps(request) for request in model.requests[4:]} == set(asked)
    next(store.glob(f"*/{hashes[0]}")).write_bytes(b"another")
    report = audited().report
    assert report["verdict"] == "inconclusive" and "missing from the store, or damaged" in str(report)


@pytest.mark.slow
def test_the_order_in_which_a_judge_gets_images_is_not_that_of_the_unit(model, by, tmp_path):
    """Or a provider's log would put a picture to each row of a blind export."""
    orders = []
    for folder in "abc":
        study = media_draft(tmp_path / folder, systems=3, rubric=RANKED, design="side_by_side")
        launch(study, by=by)
        units = Unit.objects.filter(case__study=study).order_by("case__case__case_id")
        orders.append([next(askings_about(unit, study, study.rubric)).task.outputs for unit in units])
    assert orders[0] == orders[1] == orders[2]


def test_estimates_and_budgets_count_images(model, by, tmp_path):
    study = media_draft(tmp_path)
    [run], judge = runs_of(study), make_judge(study.rubric)
    # Four outputs, each sent with its prompt's picture, and a few hundred tokens of text.
    estimates = [estimate_pass(judge, run, Spending())]
    launch(study, by=by)
    estimates += [estimate_pass(judge, target, Spending()) for target in (study, run)]
    assert [(each.calls, each.input_tokens // 3000) for each in estimates] == [(4, 4)] * 3
    model.answer = Reply(says({"light": 3}), usage=None)
    judging = judged(judge, study, spending=Spending(token_budget=5000))
    assert len(model.requests) == 2 and "budget" in batches.progress(judging.batch).stopped


def test_a_typed_text_cannot_have_a_stored_image_sent(model, by, tmp_path):
    study = media_draft(tmp_path)
    typed, model.answer = mark(study.suite.media.first().pk), says({"light": 3})
    score_now(make_judge(study.rubric), Task("Look:", [typed]), by=by)
    assert typed in model.prompts[0]


def test_sound_is_refused_for_a_judge_and_a_picture_for_generating(model, by, coordinator, tmp_path):
    study = media_draft(tmp_path, output=clip)
    launch(study, by=by)
    for target in (study, *runs_of(study)):
        with pytest.raises(Refused, match="holds sound, and a judge is sent only text and images"):
            passes.start(make_judge(study.rubric), target, by=by)
    assert "holds sound" in coordinator.get(f"/studies/{study.slug}/judge").text
    for column in ("prompt", "reference"):
        stage = {"id": "answer", "prompt": "Describe {{ case.%s }}" % column}  # noqa: UP031
        system = store_system(System.model_validate({"name": "s", "model": "m", "stages": [stage]}), by=by)
        with pytest.raises(Refused, match=f'case "c0": "case.{column}" holds an image or sound'):
            start_run(system, study.suite, by=by)
    assert not model.requests
