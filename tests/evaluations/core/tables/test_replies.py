"""Outputs that come inside something else: a log, a conversation, a provider's reply, or after reasoning."""

import csv
import io
import json

import pytest

from evaluations.core.reading.source import Source
from evaluations.core.tables.study import read_study_tables
from tests.evaluations.core.tables.files import lines, problem, problems, text
from tests.evaluations.core.tables.test_tools import header, read, reply, request, result, sample, triples
from tests.public_data import data_set


def chat(*contents):
    roles = ["user", "assistant"] * len(contents)
    return [{"role": role, "content": content} for role, content in zip(roles, contents, strict=False)]


def noted(study, words):
    return any(words in note for note in study.notes)


def test_a_chats_closing_answer_is_the_output_and_the_turns_before_it_are_the_case():
    old, new = (
        lines({"messages": chat("Hi", "Hello", "A bird?", answer), "set": "a", "use": "b"}, name=name)
        for name, answer in [("old.jsonl", "An emu."), ("new.jsonl", "<think>Hm.</think>A kiwi.")]
    )
    study = read(old, new)
    assert [case.messages for case in study.cases] == [tuple(chat("Hi", "Hello", "A bird?"))]
    assert triples(study) == [("TC-001", "old", "An emu."), ("TC-001", "new", "A kiwi.")]


def test_a_chat_with_no_answer_among_answered_ones_is_refused_by_line():
    source = lines({"model": "m", "messages": chat("A?", "B.")}, {"model": "m", "messages": chat("C?")})
    assert "line 2: the messages do not end with the assistant's answer" in problem(read, source)


def test_a_chats_closing_answer_never_becomes_the_prompt():
    study = read_study_tables(lines({"messages": chat("A?", "B.")}, {"messages": chat("C?")}), [])
    assert [case.prompt for case in study.cases] == ["User: A?", "User: C?"]
    assert noted(study, "that is no part of the case")
    beside = read(lines({"messages": chat("A?", "B."), "system": "s", "output": "C."}))
    assert (beside.cases[0].prompt, beside.outputs[0].text) == ("User: A?", "C.")
    assert "all the assistant's" in problem(read_study_tables, lines({"messages": chat("A?", "B.")[1:]}), [])


MESSAGE = {"role": "assistant", "content": "So."}
PARTS = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "So."}]


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        (MESSAGE, ""),
        ([MESSAGE], ""),
        (chat("Why?", "So."), ""),
        (PARTS, ""),
        ({"role": "assistant", "content": PARTS, "stop_reason": "max_tokens"}, "cut off"),
        ({"choices": [{"message": MESSAGE, "finish_reason": "length"}]}, "cut off"),
        ([{"message": MESSAGE, "finish_reason": "stop"}], ""),
        ({"object": "response", "output": [{"type": "message", "content": PARTS[1:]}]}, ""),
    ],
)
def test_a_providers_reply_gives_its_text_in_json_and_in_csv(cell, problem):
    sheet = io.StringIO()
    csv.writer(sheet).writerows([["prompt", "system", "output"], ["Why?", "s", json.dumps(cell)]])
    for source in (lines({"prompt": "Why?", "system": "s", "output": cell}), text(sheet.getvalue())):
        (output,) = (study := read(source)).outputs
        assert (output.text, output.problem) == ("So.", problem)
        assert json.loads(output.facts["original_reply"]) == cell
        assert noted(study, "only the text of the closing answer")


@pytest.mark.parametrize("cell", [{"name": "Ann", "role": "cook"}, ["a", "b"], [{"type": "text"}]])
def test_other_json_stays_as_it_is_with_a_note(cell):
    study = read(lines({"prompt": ["A?", "B?"], "system": "s", "output": cell}))
    assert study.outputs[0].text == json.dumps(cell)
    assert noted(study, "raters will see 1 output (line 1) as JSON")
    assert noted(study, "some prompts are JSON")


def harness(resps, prompt="Q: 6 x 4?", **more):
    arguments = {"gen_args_0": {"arg_0": prompt, "arg_1": {"until": ["Q:"], "temperature": 0.7}}}
    return {"doc_id": 0, "arguments": arguments, "resps": [resps], "filtered_resps": ["[invalid]"], **more}


def test_the_harness_repeats_a_document_for_each_filter_and_its_samples_are_trials():
    source = lines(*(harness(["24.", "It is 24."], filter=name) for name in "ab"), name="small.jsonl")
    for mapping in ({}, {"arguments": "prompt", "resps": "output"}):
        study = read_study_tables(None, [source], mapping=mapping)
        assert [case.prompt for case in study.cases] == ["Q: 6 x 4?"]
        assert [(o.system, o.trial, o.text) for o in study.outputs] == [
            ("small", 1, "24."),
            ("small", 2, "It is 24."),
        ]
        assert study.outputs[0].facts == {"temperature": "0.7", "stop": '["Q:"]'}


def test_the_harness_older_list_and_its_chat_prompts_are_read_but_not_likelihoods():
    old = harness(["24."], arguments=[["Q?", {"until": []}]])
    assert triples(read(text(json.dumps([old]), "old.jsonl"))) == [("0", "old", "24.")]
    assert read(lines(harness(["24."], [json.dumps(chat("Q?"))]))).cases[0].prompt == "User: Q?"
    scored = harness([[-1.5, False]], arguments=[["Q?", " yes"], ["Q?", " no"]])
    assert "wrote nothing to rate" in problem(read, lines(scored))


def test_samples_that_the_harness_wrote_are_read():
    path = data_set("raw") / "lm_eval_samples.jsonl"
    written = [json.loads(line)["resps"][0][0] for line in path.read_text().splitlines()]
    assert [output.text for output in read(Source.from_path(path)).outputs] == written


@pytest.mark.parametrize("mapping", [{}, {"turns": "prompt", "choices": "output"}])
def test_mt_bench_gives_first_turns_as_plain_text_and_says_so(mapping):
    questions = lines({"question_id": 1, "category": "math", "turns": ["9 x 8?", "Half?"]}, name="q.jsonl")
    choices = [{"index": 0, "turns": ["72.", "36."]}, {"index": 1, "turns": ["$ERROR$"]}]
    answers = lines({"question_id": 1, "model_id": "m", "choices": choices})
    study = read_study_tables(questions, [answers], mapping=mapping)
    assert [(case.prompt, case.domain) for case in study.cases] == [("9 x 8?", "math")]
    assert [(o.system, o.trial, o.text) for o in study.outputs] == [("m", 1, "72."), ("m", 2, "")]
    assert noted(study, "q.jsonl: only first turns were read")


def in_each_tool(content, ending="stop"):
    batch, inspected, foo = reply("1", content), sample(), result(0, 0, "", content)
    batch["response"]["body"]["choices"][0]["finish_reason"] = ending
    inspected["output"]["choices"] = [{"message": {"content": content}, "stop_reason": ending}]
    foo["response"]["finishReason"] = ending
    return [
        read(lines(request("1")), lines(batch)),
        read(text(json.dumps(header() | {"samples": [inspected]}))),
        read(lines(foo)),
    ]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("stop", ""),
        ("length", "cut off"),
        ("MAX_TOKENS", "cut off"),
        ("abort", "broken off"),
        ("content_filter", "refused"),
    ],
)
def test_every_import_that_records_why_a_reply_ended_marks_it(ending, expected):
    own = read(text(f"prompt,system,output,finish_reason\nWhy?,s,So,{ending}\n"))
    assert [study.outputs[0].problem for study in [own, *in_each_tool("So", ending)]] == [expected] * 4


@pytest.mark.parametrize("content", ["<think>Hm.\n\nAh.</think>\nSaturn.", "Hm.\n</think>\n\nSaturn."])
def test_reasoning_is_left_out_of_every_tools_replies_and_the_original_is_kept(content):
    for study in in_each_tool(content):
        assert (study.outputs[0].text, study.outputs[0].facts["original_reply"]) == ("Saturn.", content)
        assert noted(study, "raters will not see the reasoning that opens 1 output")


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ("Thinking: Hm.\nAh.\n\nSaturn.", "Saturn."),
        ("Thinking: Hm.\n\nAh.\nSignature: Eq0=\n\nSaturn.\n\nOr Uranus.", "Saturn.\n\nOr Uranus."),
        ("Redacted Thinking: Em9\n\nSaturn.", "Saturn."),
        ("I was Thinking: of Saturn.\n\nYes.", "I was Thinking: of Saturn.\n\nYes."),
    ],
)
def test_promptfoos_thinking_is_left_out(output, answer):
    assert read(lines(result(0, 0, "", output))).outputs[0].text == answer


@pytest.mark.parametrize("output", ["Thinking: Hm.\n\nAh.\n\nSaturn.", "Thinking: Hm."])
def test_promptfoos_thinking_with_no_clear_end_is_refused(output):
    assert (
        "line 1: the output opens with the model's reasoning"
        in problems(read, lines(result(0, 0, "", output)))[0]
    )


def test_other_columns_of_numbers_are_kept_beside_the_rubrics_measures():
    source = text(
        "prompt,system,output,Cost,latencyMs,user_id,odd,seen\nA?,s,B.,2,30,7,1,1\nC?,s,D.,3,,7,x,2\n"
    )
    study = read_study_tables(None, [source], measures=["cost"], mapping={"seen": "ignore"})
    assert [(o.measures, o.spare_measures) for o in study.outputs] == [
        ({"cost": 2}, {"latency_ms": 30}),
        ({"cost": 3}, {}),
    ]
    assert (
        read_study_tables(None, [source], measures=["cost"], mapping=study.columns["table.csv"]).outputs
        == study.outputs
    )


def test_a_batch_whose_replies_are_damaged_is_not_also_said_to_lack_them():
    assert "not valid JSON" in problem(read, lines(request("1")), text('{"custom_id": ', "out.jsonl"))
