import io
import json
import zipfile
from collections import Counter

import pytest

from evaluations.core.reading.source import Source
from evaluations.core.tables.study import read_cases, read_study_tables
from tests.evaluations.core.tables.files import lines, problem, problems, text
from tests.public_data import data_set


def read(*sources):
    return read_study_tables(None, sources)


def triples(study):
    return [(output.case_id, output.system, output.text) for output in study.outputs]


@pytest.mark.parametrize(
    ("files", "cases", "outputs"),
    [
        (
            ["promptfoo_output.json"],
            4,
            {"openai:gpt-4o-mini / prompt 1": 4, "openai:gpt-4o-mini / prompt 2": 4},
        ),
        (
            ["inspect_arc_qwen.json", "inspect_arc_sonnet.json"],
            5,
            {"ollama/qwen2.5:0.5b": 3, "anthropic/claude-sonnet-4-0": 5},
        ),
        (["inspect_popularity.eval"], 10, {"openai/gpt-4o-mini": 10}),
        (["openai_batch_output.jsonl", "openai_batch_input.jsonl"], 2, {"gpt-4o-mini": 2}),
    ],
)
def test_files_that_the_tools_wrote_give_the_right_counts(files, cases, outputs):
    study = read(*(Source.from_path(data_set("raw") / file) for file in files))
    assert len(study.cases) == cases
    assert Counter(output.system for output in study.outputs) == outputs
    assert all(output.text and output.facts["model"] for output in study.outputs)


def result(test, column, label, output, template="Explain {{topic}}"):
    return {
        "testIdx": test,
        "promptIdx": column,
        "provider": {"id": "openai:m", "label": label},
        "prompt": {"raw": template.replace("{{topic}}", "tides"), "label": template},
        "vars": {"topic": "tides"},
        "success": False,
        "error": "An assertion or the call failed",
        **({"response": {"output": output}} if output else {}),
    }


def test_promptfoo_repeats_are_trials_and_each_provider_keeps_its_settings():
    providers = [
        {"id": "openai:m", "label": n, "config": {"temperature": t}} for n, t in [("cold", 0), ("hot", 1)]
    ]
    results = [result(1, 0, "cold", "again"), result(0, 1, "hot", None), result(0, 0, "cold", "first")]
    study = read(text(json.dumps({"results": {"results": results}, "config": {"providers": providers}})))
    assert [case.prompt for case in study.cases] == ["Explain tides"]
    assert [(o.system, o.trial, o.text, o.facts["temperature"]) for o in study.outputs] == [
        ("cold", 1, "first", "0"),
        ("hot", 1, "", "1"),
        ("cold", 2, "again", "0"),
    ]
    assert "table.csv: 1 reply failed or empty (result 2)." in study.notes


def test_promptfoo_prompts_that_differ_are_hidden_from_raters():
    study = read(lines(result(0, 0, "", "x"), result(0, 1, "", "y", "As a pirate: {{topic}}")))
    assert [case.prompt for case in study.cases] == ["tides"]
    assert [output.facts["prompt_template"] for output in study.outputs] == [
        "Explain {{topic}}",
        "As a pirate: {{topic}}",
    ]


def header(temperature=0.5):
    plan = {"config": {"temperature": temperature, "stop_seqs": ["END"]}}
    return {"status": "success", "eval": {"task": "t", "model": "lab/m"}, "plan": plan}


def sample(epoch=1):
    content = [{"type": "reasoning", "reasoning": "Hidden."}, {"type": "text", "text": "attachment://k"}]
    return {
        "id": 7,
        "epoch": epoch,
        "input": "Pick one.",
        "choices": ["red", "blue"],
        "output": {"model": "m-1", "choices": [{"message": {"content": content}, "stop_reason": "stop"}]},
        "attachments": {"k": "B"},
    }


def archive(module=zipfile, method=zipfile.ZIP_DEFLATED):
    saved = io.BytesIO()
    with module.ZipFile(saved, "w", method) as log:
        log.writestr("header.json", json.dumps(header()))
        for epoch in (2, 1):
            log.writestr(f"samples/7_epoch_{epoch}.json", json.dumps(sample(epoch)))
    return Source("log.eval", saved.getvalue())


def test_an_inspect_log_gives_choices_epochs_and_parameters_but_no_reasoning():
    study = read(archive())
    assert [case.prompt for case in study.cases] == ["Pick one.\n\nA) red\nB) blue"]
    assert [(output.trial, output.text) for output in study.outputs] == [(1, "B"), (2, "B")]
    assert study.outputs[0].facts == {
        "model": "m-1",
        "temperature": "0.5",
        "stop": '["END"]',
        "finish_reason": "stop",
    }
    assert read_cases(archive()) == study.cases


def test_an_inspect_log_may_be_compressed_with_zstandard():
    module = zipfile if hasattr(zipfile, "ZIP_ZSTANDARD") else pytest.importorskip("backports.zstd.zipfile")
    assert triples(read(archive(module, module.ZIP_ZSTANDARD))) == [("7", "lab/m", "B")] * 2


def test_two_logs_of_one_model_are_two_systems_but_one_log_twice_is_refused():
    cold, hot = (
        text(json.dumps(header(t) | {"samples": [sample()]}), n)
        for n, t in [("cold.json", 0), ("hot.json", 1)]
    )
    assert [output.system for output in read(cold, hot).outputs] == ["lab/m (cold)", "lab/m (hot)"]
    assert "already has an output" in problem(read, cold, cold)


def test_a_log_without_samples_is_refused():
    assert "holds no results" in problem(read, text(json.dumps(header())))


def request(custom_id, model="m", instructions="Be brief."):
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": f"Why {custom_id}?"}]
    return {
        "custom_id": custom_id,
        "body": {"model": model, "messages": messages, "max_completion_tokens": 9},
    }


def reply(custom_id, content, model="m-2024"):
    body = {"model": model, "choices": [{"message": {"content": content}, "finish_reason": "stop"}]}
    return {"custom_id": custom_id, "response": {"status_code": 200, "body": body}, "error": None}


def failure(custom_id):
    return {"custom_id": custom_id, "response": None, "error": {"code": "batch_expired"}}


def test_batch_replies_are_joined_by_id_and_none_is_lost_in_silence():
    study = read(
        lines(reply("2", "two"), reply("1", "one"), name="out.jsonl"),
        lines(failure("3"), failure("1"), name="errors.jsonl"),
        lines(*map(request, "1234"), name="in.jsonl"),
    )
    assert triples(study) == [("2", "m", "two"), ("1", "m", "one"), ("3", "m", "")]
    assert study.outputs[0].facts == {"model": "m-2024", "max_tokens": "9", "finish_reason": "stop"}
    assert study.cases[0].prompt == "System: Be brief.\n\nUser: Why 2?"
    assert 'The output files hold no reply to 1 request: "4".' in study.notes


def test_batches_are_paired_by_model_and_their_own_instructions_are_hidden():
    study = read(
        lines(request("1", "m", "Be brief."), name="a.jsonl"),
        lines(request("1", "m-mini", "Be long."), name="b.jsonl"),
        lines(reply("1", "small", "m-mini-2024"), name="c.jsonl"),
        lines(reply("1", "large", "m-2024"), name="d.jsonl"),
    )
    assert [(o.system, o.text, o.facts["prompt_template"]) for o in study.outputs] == [
        ("m-mini", "small", "Be long."),
        ("m", "large", "Be brief."),
    ]
    assert [case.prompt for case in study.cases] == ["User: Why 1?"]


def test_a_batch_of_the_responses_endpoint_is_read_with_its_input_as_the_cases():
    output = [{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": "So."}]}]
    study = read_study_tables(
        lines({"custom_id": "1", "body": {"model": "m", "input": "Why?", "top_p": 1}}, name="in.jsonl"),
        [lines({"custom_id": "1", "response": {"body": {"model": "m-1", "output": output}}})],
    )
    assert [(case.prompt, case.extra) for case in study.cases] == [("Why?", {})]
    assert [(o.text, o.facts) for o in study.outputs] == [("So.", {"model": "m-1", "top_p": "1"})]


def test_half_a_batch_is_refused():
    assert "Give its output file too" in problem(read, lines(request("1")))
    assert "Give its input file too" in problem(read, lines(reply("1", "x")))
    assert 'the custom_id "2" is not in' in problems(read, lines(request("1")), lines(reply("2", "x")))[0]
