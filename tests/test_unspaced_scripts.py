"""Length means the same in every figure, in scripts that put no spaces between words. The texts are model-written."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from hypothesis import given
from hypothesis import strategies as st

from evaluations.analysis.results import results_of
from evaluations.core.content.words import WORD, count_words
from evaluations.core.records import OutputRow
from evaluations.core.stats.tell_phrases import TOKEN
from evaluations.core.stats.tells import find_tells
from evaluations.models import Reveal
from runs.generation import summary_script
from runs.generation.summary import summary
from runs.studies.loads import loads_of
from runs.studies.review import Draft
from tests.builders import answers, make_draft, make_study
from tests.bundling import bundled, failures, finish, unpacked
from tests.generating import make_run, make_system
from tests.mock_model import Reply, model

__all__ = ["model"]

CHINESE, THAI = "出门以前关好窗户。", "ปิดหน้าต่างก่อนออกจากบ้าน"


def chinese(case, system):
    """The second system writes three times the characters of the first."""
    return CHINESE * case * (1 + 2 * system)


def finished_in_chinese():
    study, raters = make_study(cases=5, systems=("brief", "wordy"), text=chinese)
    for rater in raters:
        rater.rate(judge=lambda texts: answers(fluency=1 + len(texts[0]) % 5))
    return finish(study)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", 0),
        ("Don’t re-read it — 3.5 times!", 6),
        ("창문을 닫으세요", 2),
        ("关好窗户", 4),
        ("用 Python 3 写", 4),
        ("用Python写𠮷", 4),
        ("窓を閉めてください", 9),
        ("หน้าต่าง", 2),
        ("ປ່ອງຢ້ຽມ", 2),
        ("បង្អួច", 2),
        ("ပြတင်းပေါက်", 3),
    ],
)
def test_a_word_is_spaced_or_a_fixed_number_of_characters(text, words):
    assert count_words(text) == words


@given(st.text(st.sampled_from("ab é\n\x1c\xa0\u3000。窗をก") | st.characters()))
def test_the_shortcut_and_an_experiments_own_script_count_alike(text):
    assert count_words(text) == len(WORD.findall(text))
    assert summary_script.WORD.pattern == WORD.pattern


def test_three_times_the_characters_is_three_times_the_length_in_results_and_bundle(by):
    study = finished_in_chinese()
    (length,) = results_of(study).lengths
    assert length.ratio == pytest.approx(3)
    assert length.sentence.startswith("wordy writes 3.00 times as much as brief")
    assert failures(bundled(study)) == {}


def test_a_bundle_that_counted_by_spaces_verifies_and_its_study_is_counted_again(by, monkeypatch):
    with monkeypatch.context() as as_released:
        as_released.setattr("runs.studies.unblinding.count_words", lambda text: len(text.split()))
        as_released.setattr("runs.publishing.bundles.writing.METHODS", 1)
        as_released.setattr("evaluations.analysis.results.VERSION", 1)
        study = finished_in_chinese()
        released = bundled(study)
    assert json.loads(unpacked(released)["results.json"])["length"][0]["ratio"] == 1
    assert failures(released) == {}

    import_module("evaluations.migrations.0007_count_words_again").count_again(apps, None)
    assert min(Reveal.objects.values_list("words", flat=True)) == len(CHINESE)
    assert results_of(study).lengths[0].ratio == pytest.approx(3)
    assert failures(bundled(study)) == {}


@pytest.mark.parametrize("sentence", [CHINESE, THAI])
def test_the_longer_system_is_a_tell(sentence):
    outputs = [
        OutputRow(f"c{case}", system, sentence * times * (1 + case % 3))
        for case in range(12)
        for system, times in (("brief", 1), ("wordy", 3))
    ]
    lengths = [(tell.system, tell.outputs) for tell in find_tells(outputs) if tell.kind == "length"]
    assert lengths == [("wordy", 12)]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("हिंदी में", ["हिंदी", "में"]),
        ("เพื่อนช่วย", ["เพื่", "อนช่", "วย"]),
        ("it's 好 — ok", ["it's", "好", "—", "ok"]),
    ],
)
def test_a_vowel_sign_is_no_phrase_of_its_own(text, pieces):
    assert TOKEN.findall(text) == pieces


def test_reading_time_follows_the_characters(by):
    study = make_draft(cases=2, text=lambda case, system: "窗" * 597 + "户门"[system])
    # Four outputs of 598 characters, each under a prompt of two words, at 240 a minute.
    assert {load.minutes for load in loads_of(Draft(study))} == {10}


def test_a_runs_length_and_its_gate_follow_the_characters(model, transactional_db):
    model.script("Notes", Reply(CHINESE * 2))
    run = make_run(make_system(gates=[{"rule": "length", "min_words": 10}]), cases=1)
    figures = summary(run).overall
    assert (figures["words"].mean, figures["gates_passed"].mean) == (18, 1)
