"""Outputs and prompts that are conversations with tool calls."""

import json
from collections import Counter

import pytest

from evaluations.core.content.stored import identity
from evaluations.core.limits import MAX_NESTING, MAX_TURNS
from evaluations.core.reading.source import Source
from evaluations.core.tables.study import read_cases, read_study_tables
from tests import agents
from tests.agents import ANSWER, FORECAST, MARKER, POLICY, QUESTION, THOUGHT
from tests.evaluations.core.tables.files import lines, problem, text
from tests.evaluations.core.tables.test_replies import chat, noted
from tests.evaluations.core.tables.test_tools import header, read, reply, request, result
from tests.public_data import data_set


def said(words):
    return {"type": "text", "text": words}


def turn(role, *parts):
    return {"type": "message", "role": role, "parts": list(parts)}


def call(number, arguments, name="weather"):
    return {
        "type": "tool_call",
        "name": name,
        "number": number,
        "arguments": json.dumps(arguments, indent=2, ensure_ascii=False),
    }


def returned(number, words, name="weather"):
    return turn("tool", {"type": "tool_result", "name": name, "number": number, "text": words})


EXPECTED = [
    turn(
        "assistant",
        said("Let me look."),
        call(1, {"city": "Oslo", "days": 1}),
        call(2, {"city": "Málaga", "days": 1}),
    ),
    returned(1, json.dumps(FORECAST, indent=2)),
    returned(2, "Call [id] timed out."),
    turn("assistant", said(ANSWER)),
]


def table(output, prompt=QUESTION):
    return lines({"prompt": prompt, "system": "s", "output": output})


def inspect_log():
    sample = {
        "id": 1,
        "input": QUESTION,
        "messages": agents.inspect_messages(),
        "attachments": {"k": json.dumps(FORECAST)},
    }
    return text(json.dumps(header() | {"samples": [sample]}))


def promptfoo(**response):
    entry = result(0, 0, "", "")
    return lines(entry | {"response": response, "prompt": entry["prompt"] | {"raw": QUESTION}})


SHAPES = {
    "chat": lambda: table(agents.openai_chat()),
    "chat as a string": lambda: table(json.dumps(agents.openai_chat(), indent=1)),
    "responses": lambda: table(agents.responses()),
    "a whole response": lambda: table(
        {"object": "response", "instructions": POLICY, "output": agents.responses()[1:]}
    ),
    "anthropic": lambda: table(agents.anthropic()),
    "under another key": lambda: table({"trajectory": agents.openai_chat(), "cost": 1}),
    "with an odd entry": lambda: table([*agents.openai_chat(), {"role": "assistant"}]),
    "inspect": inspect_log,
    "promptfoo": lambda: promptfoo(output="User: …", metadata={"messages": agents.openai_chat()}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_turns_and_keeps_the_rest_apart(shape):
    (output,) = (study := read(SHAPES[shape]())).outputs
    assert output.parts == EXPECTED
    assert output.text.startswith('Assistant: Let me look.\n\nCall 1 to weather:\n{\n  "city": "Oslo",')
    assert [(aside["role"], aside["text"]) for aside in output.asides] == [
        ("system", POLICY),
        ("reasoning", THOUGHT),
    ]
    assert output.measures == {"turns": 2, "tool_calls": 2}
    assert MARKER in output.facts["original_reply"] and MARKER not in output.text
    assert noted(study, "will be shown as turns") and noted(study, "will not see the reasoning")


def test_the_parts_that_raters_get_can_be_imported_again():
    (output,) = read(table(EXPECTED)).outputs
    assert identity(output.text, output.parts) == identity("", EXPECTED)


ONE_CALL = {
    "id": "call_1x",
    "type": "function",
    "function": {"name": "weather", "arguments": '{"city":"Oslo"}'},
}
BLOCK = json.dumps({"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {"city": "Oslo"}})


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        ([promptfoo(output=[ONE_CALL])], []),
        ([promptfoo(output=ONE_CALL["function"])], []),
        ([promptfoo(output={"content": "Wait.", "tool_calls": [ONE_CALL]})], ["Wait."]),
        ([promptfoo(output=f"Thinking: Hm.\nSignature: Eq0=\n\nWait.\n\n{BLOCK}")], ["Wait."]),
        ([table({"choices": [{"message": {"role": "assistant", "tool_calls": [ONE_CALL]}}]})], []),
        ([table([{"role": "assistant", "content": None, "function_call": ONE_CALL["function"]}])], []),
        ([table([{"role": "planner", "tool_calls": [ONE_CALL]}])], []),
        ([table([{"from": "function_call", "value": json.dumps(ONE_CALL["function"])}])], []),
    ],
)
def test_a_reply_that_only_calls_a_tool_is_not_empty(sources, words):
    assert read(*sources).outputs[0].parts == [
        turn("assistant", *map(said, words), call(1, {"city": "Oslo"}))
    ]


def test_a_batch_and_an_agents_provider_keep_their_calls():
    answered = reply("1", None)
    answered["response"]["body"]["choices"][0]["message"]["tool_calls"] = [ONE_CALL]
    assert read(lines(request("1")), lines(answered)).outputs[0].parts == [
        turn("assistant", call(1, {"city": "Oslo"}))
    ]
    made = [{"id": "toolu_1", "name": "weather", "input": {}, "output": "Cold."}]
    assert read(promptfoo(output="Yes.", metadata={"toolCalls": made})).outputs[0].parts == [
        turn("assistant", call(1, {})),
        returned(1, "Cold."),
        turn("assistant", said("Yes.")),
    ]


def test_a_dialogue_that_a_model_wrote_as_its_answer_in_a_log_stays_its_text():
    written = json.dumps(chat("A?", "B.", "C?", "D."))
    assert read(lines(request("1")), lines(reply("1", written))).outputs[0].text == written


def test_tools_that_the_provider_runs_are_calls_too():
    hit = {
        "type": "web_search_result",
        "title": "Yr",
        "url": "https://yr.example",
        "encrypted_content": MARKER,
    }
    blocks = [
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "Oslo"}},
        {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [hit]},
        said("Cold."),
    ]
    asked = turn("assistant", call(1, {"query": "Oslo"}, "web_search"))
    assert read(table({"role": "assistant", "content": blocks})).outputs[0].parts == [
        asked,
        returned(1, "Yr https://yr.example", "web_search"),
        turn("assistant", said("Cold.")),
    ]
    searched = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"query": "Oslo"}}
    assert read(table([searched])).outputs[0].parts == [asked]


def calling(arguments, content="ok"):
    made = {"id": "1", "function": {"name": "f", "arguments": arguments}}
    return [
        {"role": "assistant", "tool_calls": [made]},
        {"role": "tool", "tool_call_id": "1", "content": content},
    ]


DEEP = "[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('{"b":1e400,"a":1.10,"a":NaN}', '{\n  "a": 1.10,\n  "a": NaN,\n  "b": 1e400\n}'),
        ('{"a": "\\ud83d\\u0000"}', '{\n  "a": "\\ud83d\\u0000"\n}'),
        ('{"city": "Os', '{"city": "Os'),
        ("", "{}"),
        (DEEP, DEEP),
        ("[" * 100_000, "[" * 100_000),
    ],
    ids=range(6),
)
def test_arguments_lose_nothing_and_what_does_not_parse_stays_as_typed(written, shown):
    assert read(table(calling(written))).outputs[0].parts[0]["parts"][0]["arguments"] == shown


def test_a_reused_id_a_lost_call_and_a_list_of_things_are_all_shown():
    things = [{"type": "image", "name": "a poster"}]
    stray = {"role": "tool", "tool_call_id": "9", "content": "Late."}
    parts = read(table([*calling("{}", "1"), *calling("{}", things), stray])).outputs[0].parts
    assert parts[1::2] == [returned(1, "1", "f"), returned(2, json.dumps(things, indent=2), "f")]
    assert parts[-1] == returned(0, "Late.", "a tool")


def test_a_part_that_cannot_be_shown_is_named_with_its_row():
    screenshot = [{"type": "image", "source": {"data": MARKER}}, said("The page.")]
    study = read(table([*calling("{}", screenshot), {"type": "compaction", "id": MARKER}]))
    assert study.outputs[0].parts[1:] == [returned(1, "[image not shown]\nThe page.", "f")]
    assert all(noted(study, f'type, "{kind}", in 1 output (line 1)') for kind in ("image", "compaction"))


def test_a_dialogue_is_shown_whole_but_for_the_prompt_that_it_repeats():
    dialogue = chat("Hi", "Hello", "A bird?", "An emu.")
    for prompt, expected in [
        ("Ask for a bird.", "User: Hi\n\nAssistant: Hello\n\nUser: A bird?\n\nAssistant: An emu."),
        ("Hi", "Assistant: Hello\n\nUser: A bird?\n\nAssistant: An emu."),
        (dialogue[:3], "An emu."),
    ]:
        assert read(table(dialogue, prompt)).outputs[0].text == expected
    assert read(table(chat("Say it", "Hi")[1:], "Hi")).outputs[0].text == "Hi"


def test_in_a_file_of_chats_the_answer_starts_at_the_first_call_and_a_system_prompt_that_differs_is_the_systems():
    plain = [{"role": "system", "content": "Guess."}, *chat(QUESTION, "No.")]
    study = read(
        lines({"messages": agents.openai_chat()}, name="a.jsonl"), lines({"messages": plain}, name="b.jsonl")
    )
    assert [case.prompt for case in study.cases] == [f"User: {QUESTION}"]
    assert [(o.parts, o.measures["tool_calls"], o.asides[0]["text"]) for o in study.outputs] == [
        (EXPECTED, 2, POLICY),
        (None, 0, "Guess."),
    ]
    assert noted(study, "a system prompt that differs between the systems is no part of the case")


def test_one_systems_several_system_prompts_stay_different_cases():
    personas = [
        {"messages": [{"role": "system", "content": role}, *chat("Hi", "Ho")]}
        for role in ("A cook.", "A vet.")
    ]
    study = read(lines(*personas, name="a.jsonl"), lines(*personas[::-1], name="b.jsonl"))
    assert [case.messages[0]["content"] for case in study.cases] == ["A cook.", "A vet."]
    assert [output.asides for output in study.outputs] == [None] * 4


def test_a_prompt_holds_tool_calls_alike_in_each_shape():
    asked = [agents.openai_chat(), [{"role": "system", "content": POLICY}, *agents.anthropic()["messages"]]]
    first, second = read_cases(lines(*({"messages": turns} for turns in asked)))
    assert (
        first.parts
        == second.parts
        == [turn("system", said(POLICY)), turn("user", said(QUESTION)), *EXPECTED[:3]]
    )
    assert MARKER not in repr(first) + repr(second)
    assert first.messages[-1] == {
        "role": "tool",
        "content": "Result of call 2 to weather:\nCall [id] timed out.",
    }


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (calling("{}") * (MAX_TURNS // 2 + 1), "more than the limit of 5,000 turns"),
        (calling("[" + "1," * 500_000 + "1]"), "longer than the limit of 2,000,000 characters"),
        (calling("{}", "a\0b"), "NUL character"),
        (json.dumps(agents.openai_chat())[:500], "is not valid JSON, so raters would see its ids"),
        (repr(agents.openai_chat()), "write it with json.dumps"),
    ],
    ids=range(5),
)
@pytest.mark.slow
def test_a_conversation_that_cannot_be_shown_is_refused_by_its_row(output, cause):
    refusal = problem(read, table(output))
    assert "line 1: " in refusal and cause in refusal


def test_the_runs_of_tau_bench_have_the_counts_that_were_taken_from_them():
    folder = data_set("agents")
    study = read_study_tables(
        Source.from_path(folder / "cases.jsonl"), [Source.from_path(folder / "outputs.jsonl")]
    )
    for system, expected in json.loads((folder / "expected.json").read_text())["by_system"].items():
        own = [output for output in study.outputs if output.system == system]
        roles = Counter(each["role"] for output in own for each in (*output.parts, *output.asides))
        assert roles == expected["messages"]
        assert sum(output.measures["tool_calls"] for output in own) == expected["tool_calls"]
        assert sum(output.measures["turns"] for output in own) == expected["messages"]["assistant"]
        assert Counter(output.parts[-1]["role"] for output in own) == expected["last_role"]
        assert sum(output.text.count("503 Service") for output in own) == expected["simulated_503"]
        assert not any("call_" in output.text for output in own)
