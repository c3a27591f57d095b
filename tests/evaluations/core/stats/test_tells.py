import random
from dataclasses import replace

import pytest

from evaluations.core.records import OutputRow
from evaluations.core.stats import tells
from evaluations.core.stats.tells import find_tells
from tests.evaluations.core.stats.samples import plain, public_outputs, shuffled


def alike(cases=18, systems=("baseline", "scaffold")):
    chance = random.Random(1)
    words = [f"w{rank}" for rank in range(300)]
    return [
        OutputRow(f"c{case:03}", system, " ".join(chance.choices(words, k=chance.randint(80, 120))))
        for case in range(cases)
        for system in systems
    ]


def planted(outputs, form, cases=1, system="scaffold"):
    return [
        replace(row, text=form.replace("TEXT", row.text))
        if row.system == system and int(row.case_id[1:]) < cases
        else row
        for row in outputs
    ]


def summary(found):
    return [(tell.kind, tell.feature, tell.outputs, tell.system) for tell in found]


def test_outputs_from_one_source_have_no_tells():
    assert find_tells(alike()) == []


@pytest.mark.parametrize(
    ("form", "kind", "feature"),
    [
        ("As an AI language model, TEXT", "self_naming", "As an AI language model"),
        ("I’m Claude. TEXT", "self_naming", "I’m Claude"),
        ("I was built by xAI. TEXT", "self_naming", "I was built by xAI"),
        ("TEXT, says Qwen2.5.", "model_name", "Qwen2.5"),
        ("TEXT\nASSISTANT: yes", "template", "ASSISTANT:"),
        ("TEXT [/INST]", "template", "[/INST]"),
        ("TEXT, says GPT-4.", "model_name", "GPT-4"),
        ("TEXT (house-model+2)", "model_name", "house-model+2"),
        ("The Scaffold finds TEXT", "system_name", "Scaffold"),
        ("TEXT\r\n**Stage 0: framing**\r\nMore", "stage_heading", "Stage 0"),
        ("TEXT\nFinal answer: yes", "stage_heading", "Final answer"),
        ("TEXT {{ stages.evidence }}", "template", "{{ stages.evidence }}"),
        ("TEXT<|im_end|>", "template", "<|im_end|>"),
    ],
)
def test_one_occurrence_is_enough_for_a_rule(form, kind, feature):
    (tell,) = find_tells(planted(alike(), form), names=["house-model+2"])
    assert summary([tell]) == [(kind, feature, 1, "scaffold")]
    assert plain(tell)["examples"][0]["case_id"] == "c000"
    assert feature in tell.examples[0].snippet


@pytest.mark.parametrize(
    "form",
    [
        "TEXT at this stage 3 things matter",
        "Phase invariance TEXT",
        "As an AI researcher, TEXT",
        "TEXT baseline",
    ],
)
def test_ordinary_prose_trips_no_rule(form):
    assert find_tells(planted(alike(), form)) == []


def test_a_name_that_every_system_takes_from_the_prompt_is_no_tell():
    assert find_tells(planted(planted(alike(), "OpenAI TEXT"), "OpenAI TEXT", system="baseline")) == []


def test_the_model_in_an_outputs_facts_is_looked_for():
    outputs = [replace(row, facts={"model": "kestrel-9"}) for row in planted(alike(), "TEXT kestrel-9")]
    assert summary(find_tells(outputs)) == [("model_name", "kestrel-9", 1, "scaffold")]


def test_an_empty_output_is_a_tell():
    assert summary(find_tells(planted(alike(), " \n"))) == [("empty", "empty output", 1, "scaffold")]


def test_a_heading_in_half_of_the_outputs_is_found_once_without_a_rule():
    found = find_tells(planted(alike(), "## Broad Picture\nTEXT", cases=9))
    assert summary(found) == [
        ("format", "headings", 9, "scaffold"),
        ("phrase", "Broad Picture", 9, "scaffold"),
    ]


@pytest.mark.parametrize("system", ["one", "two", "three"])
def test_a_phrase_is_traced_to_its_system_among_several(system):
    outputs = planted(alike(systems=("one", "two", "three")), "TEXT it bears noting", 12, system)
    found = find_tells(outputs)
    assert summary(found) == [("phrase", "it bears noting", 12, system)]
    assert found == find_tells(shuffled(outputs))


def test_a_phrase_is_found_in_text_without_spaces():
    assert ("phrase", "总之", 12, "scaffold") in summary(find_tells(planted(alike(), "TEXT 总之", 12)))


def test_a_system_that_writes_more_is_named():
    assert summary(find_tells(planted(alike(), "TEXT TEXT", 18))) == [("length", "words", 18, "scaffold")]


def test_the_test_reads_a_sample_and_the_rules_read_everything(monkeypatch):
    monkeypatch.setattr(tells, "MOST_CASES", 20)
    found = summary(find_tells(planted(alike(50), "Stage 1\nTEXT indeed", 50)))
    assert ("stage_heading", "Stage 1", 50, "scaffold") in found
    assert ("phrase", "indeed", 20, "scaffold") in found


@pytest.mark.parametrize(
    "outputs", [[], alike(1), alike(5, ("only",)), [replace(row, text="!") for row in alike(5)]]
)
def test_too_little_to_test_gives_no_tells(outputs):
    assert find_tells(outputs) == []


def test_stories_that_are_only_links_give_their_source_away():
    found = summary(find_tells(public_outputs("ttcw")))
    assert ("length", "words", 12, "NewYorker") in found
    assert ("system_name", "newyorker", 12, "NewYorker") in found


def test_the_delimiters_of_formulas_are_reported_as_a_tell_of_the_raw_text_and_prices_are_not():
    outputs = planted(planted(alike(), "TEXT $x^2$", 18), r"TEXT \(x^2\)", 18, "baseline")
    reported = find_tells(outputs)
    assert summary(reported) == [
        ("format", "formulas in backslashed brackets", 18, "baseline"),
        ("format", "formulas in dollar signs", 18, "scaffold"),
    ]
    assert all("typeset alike, but the raw text" in tell.sentence for tell in reported)
    assert find_tells(planted(planted(alike(), "TEXT $5 = $6", 18), "TEXT 5 = 6", 18, "baseline")) == []
