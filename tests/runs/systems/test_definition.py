import json

import pytest
from django.conf import settings
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.records import CaseRow
from runs import schemas
from runs.generation.planning import estimate
from runs.jobs.batches import Spending
from runs.systems.files import read_system, system_from_path, system_yaml
from runs.systems.gates import Gate, gate_results
from runs.systems.prompts import messages_for
from tests.generating import STAGES, make_cases, make_system

CRITIC = {"id": "critic", "role": "Critic", "instructions": "Find faults.", "constraints": ["Be brief."]}


def one_stage(prompt, **more):
    return make_system(stages=[{"id": "only", "prompt": prompt}], **more)


def refusal(make, *args, **options):
    with pytest.raises(Refused) as caught:
        make(*args, **options)
    return str(caught.value)


def sent(system, case, **earlier):
    return messages_for(system, system.stages[-1], case, 1, earlier)


def test_the_example_scaffold_has_four_stages_that_feed_the_last():
    system = system_from_path(settings.EXAMPLES_DIR / "systems/scaffold.yaml")
    assert [stage.phase for stage in system.stages] == ["Find", "Create", "Critique", "Create"]
    read = [key for root, key in system.inputs_of(system.output_stage) if root == "stages"]
    assert read == ["evidence", "breakdown", "challenge"]


@pytest.mark.parametrize("name", schemas.NAMES)
def test_a_shipped_schema_is_valid_in_draft_2020_12(name):
    Draft202012Validator.check_schema(json.loads(schemas.schema_text(name)))


def test_the_hash_follows_all_that_runs_and_nothing_else():
    def build(guide=b"A\nB", critic=CRITIC, path="guide.md", **changes):
        beside = {path: guide, "p.yaml": json.dumps({"personas": [critic]}).encode()}
        return make_system(beside, files={"guide": path}, personas="p.yaml", **changes).content_hash

    assert build() == build(guide=b"\xef\xbb\xbfA\r\nB") == build(path="moved.md") == build(output="answer")
    changed = [
        build(),
        build(guide=b"A\nC"),
        build(critic=CRITIC | {"role": "Foe"}),
        build(model="other"),
        build(output="notes"),
        build(parameters={"temperature": 0.1, "max_tokens": 50}),
        build(stages=[STAGES[0], STAGES[1] | {"parameters": {"temperature": None}}]),
    ]
    assert len(set(changed)) == len(changed)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), max_size=30))
@pytest.mark.slow
def test_a_system_written_as_one_file_reads_back_with_the_same_hash(text):
    system = make_system(files={"f": {"text": text}}, personas=[CRITIC], version="1.10")
    again = read_system(Source("system.yaml", system_yaml(system).encode()), None)
    assert (again.content_hash, again.files["f"].text) == (system.content_hash, text)


def test_a_stage_overrides_parameters_and_null_takes_one_out():
    own = {"parameters": {"temperature": None, "stop": "END"}}
    system = make_system(stages=[STAGES[0], STAGES[1] | own])
    assert [system.parameters_of(stage).body() for stage in system.stages] == [
        {"temperature": 0, "max_tokens": 50},
        {"max_tokens": 50, "stop": ["END"]},
    ]


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("{{ question }}", 'unknown variable "question"'),
        ("{% if trial == 9 %}{{ stages.later }}{% endif %}", 'unknown variable "stages.later"'),
        ("{{ stages.only }}", "No stage comes before this one"),
        ("{{ files['guide'] }}", 'unknown variable "files.guide"'),
        ("{{ persona.role }}", "the stage has none"),
        ("{{ case.prompt", "is no valid template"),
        ("{{ case.prompt.__class__ }}", "not allowed"),
        ("{{ case.prompt.upper() }}", "goes beyond"),
        ("{% include 'other.txt' %}", "goes beyond"),
        ("{{ 'a' * 10 ** 10 }}", "goes beyond"),
        ("{% for a in case.prompt %}{% for b in case.prompt %}{% endfor %}{% endfor %}", "goes beyond"),
        ("{{ case.prompt | center(999999999) }}", 'no filter "center"'),
        ("{{ " + "(" * 500 + "trial" + ")" * 500 + " }}", "too involved"),
    ],
)
def test_a_template_that_cannot_be_trusted_is_refused_with_its_place(prompt, words):
    said = refusal(one_stage, prompt)
    assert said.startswith('system.yaml, stages, "only", prompt: ') and words in said


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"output": "final"}, 'no stage "final"'),
        ({"stages": [STAGES[0], STAGES[0]]}, 'two have the id "notes"'),
        ({"stages": [STAGES[0] | {"persona": "ghost"}], "personas": [CRITIC]}, 'no persona "ghost"'),
        ({"parameters": {"temprature": 0}}, 'Write "temperature"'),
        ({"provider": "http://127.0.0.1/v1"}, "provider"),
        ({"api_key": "x"}, 'unknown key "api_key"'),
        ({"gates": [{"rule": "length", "text": "x"}]}, '"text" does not go with the rule length'),
        ({"gates": [{"rule": "valid_json", "stage": "ghost"}]}, 'no stage "ghost"'),
        ({"personas": [CRITIC, CRITIC]}, 'two personas have the id "critic"'),
        ({"personas": [{"id": "a", "role": "A"}]}, '"a": "instructions" is missing'),
        ({"personas": [CRITIC | {"constraint": []}]}, 'unknown key "constraint". Write constraints'),
    ],
)
def test_a_faulty_system_is_refused_by_name(changes, words):
    assert words in refusal(make_system, **changes)


def test_every_dangling_cross_reference_is_named():
    references = [
        {"from": "critic", "to": "ghost", "relation": "feeds"},
        {"from": "x", "to": "critic", "relation": "feeds"},
    ]
    said = refusal(make_system, personas={"personas": [CRITIC], "cross_references": references})
    assert 'entry 1: there is no persona "ghost"' in said and 'entry 2: there is no persona "x"' in said


def test_a_column_that_the_cases_lack_is_refused_also_in_a_branch_not_taken():
    system = one_stage("{% if trial == 2 %}{{ case.source }}{% endif %}")
    assert '"case.source"' in refusal(estimate, system, make_cases(1), "ai_powered", 1, Spending())


def test_braces_in_a_case_a_file_or_an_earlier_output_stay_text():
    odd = "{{ 7*7 }} {% raw %} {} {0} {# x #} <b>"
    stage = {"id": "b", "prompt": "{{ case.prompt }}|{{ case.items }}|{{ files.f }}|{{ stages.notes }}"}
    system = make_system({"f.txt": odd.encode()}, stages=[STAGES[0], stage], files={"f": "f.txt"})
    case = CaseRow("1", odd, extra={"items": odd})
    assert sent(system, case, notes=odd) == [{"role": "user", "content": "|".join([odd] * 4)}]


def test_a_persona_becomes_the_system_message():
    stage = {"id": "a", "persona": "critic", "system": "In {{ case.domain }}.", "prompt": "Go"}
    messages = sent(make_system(stages=[stage], personas=[CRITIC]), CaseRow("1", "?", domain="law"))
    assert messages[0] == {
        "role": "system",
        "content": "Your role: Critic\n\nFind faults.\n\nConstraints:\n- Be brief.\n\nIn law.",
    }


def test_a_conversation_is_sent_as_messages():
    roles = ("system", "user", "assistant", "user")
    turns = tuple({"role": role, "content": f"Turn {n}"} for n, role in enumerate(roles))
    case = CaseRow("1", "All turns", turns)
    assert sent(one_stage("{{ case.prompt }}"), case) == list(turns)
    assert sent(one_stage("Briefly: {{ case.prompt }}"), case) == [
        *turns[:3],
        {"role": "user", "content": "Briefly: Turn 3"},
    ]
    assert sent(one_stage("{{ case.transcript }}"), case) == [{"role": "user", "content": "All turns"}]


@pytest.mark.parametrize(
    ("gate", "passes", "fails"),
    [
        ({"rule": "length", "min_words": 2, "max_words": 3}, ["a b", "a\nb  c"], ["a", "a b c d"]),
        ({"rule": "length", "max_words": 0}, [""], ["a"]),
        ({"rule": "must_contain", "text": ["a.", "B"]}, ["a. B"], ["ax B", "a. b"]),
        ({"rule": "must_not_contain", "text": "AI", "ignore_case": True}, ["a i"], ["said"]),
        ({"rule": "valid_json"}, ['{"a": 1}', " [] "], ["{'a': 1}", "NaN", "[" * 100_000]),
    ],
)
def test_a_gate_passes_and_fails_what_it_should(gate, passes, fails):
    assert [text for text in passes + fails if Gate(**gate).check(text)[0]] == passes


def test_gates_of_one_rule_are_told_apart():
    gates = [Gate(rule="must_contain", text="a"), Gate(rule="must_contain", text="a", stage="notes")]
    results = gate_results(gates, {"notes": "b", "answer": "a"}, "answer")
    assert {r["rule"]: r["passed"] for r in results} == {"must_contain": True, "must_contain (2)": False}


def test_a_number_in_extra_is_sent_as_a_number_however_it_is_spelt():
    extra = b"{penalty: 1.10, min_p: 1e-5, tau: 0.00001, tag: '1.5', user: 007, huge: 1e999}"
    text = b"{name: s, model: m, stages: [{id: a, prompt: Hi}], parameters: {extra: %s}}" % extra
    system = read_system(Source("s.yaml", text), None)
    wanted = {"penalty": 1.1, "min_p": 0.00001, "tau": 0.00001, "tag": "1.5", "user": "007", "huge": "1e999"}
    assert system.parameters.body() == wanted
    assert read_system(Source("s.yaml", system_yaml(system).encode()), None) == system


def test_a_hyphen_in_a_variable_is_refused_with_the_way_to_write_it():
    first = {"id": "first-draft", "prompt": "Hi"}
    said = refusal(make_system, stages=[first, {"id": "b", "prompt": "{{ stages.first-draft }}"}])
    assert 'stages["first-draft"]' in said
    system = make_system(stages=[first, {"id": "b", "prompt": '{{ stages["first-draft"] }}'}])
    assert sent(system, CaseRow("1", "Why?"), **{"first-draft": "Text"})[0]["content"] == "Text"


def test_an_empty_registry_is_called_so():
    assert "is empty" in refusal(make_system, {"p.yaml": b""}, personas="p.yaml")


@pytest.mark.parametrize(
    ("template", "length", "limit"),
    [
        ("{% for c in case.prompt %}{% endfor %}", 50_001, "50,000 steps"),
        (
            "{% for c in case.prompt %}" + "{% if loop.last %}{% endif %}" * 100 + "{% endfor %}",
            500,
            "50,000 steps",
        ),
        ("{% for c in case.prompt %}{% endfor %}" * 51, 1000, "50,000 steps"),
        ("{% for c in case.prompt %}{% if case.prompt|upper == c %}{% endif %}{% endfor %}", 5000, "read"),
        ("{% if case.prompt|wordcount %}{% endif %}" * 50, 500_000, "20,000,000 characters read"),
        ("{{ case.prompt|join('" + "x" * 200 + "')|length }}", 500_000, "50,000 steps"),
    ],
    ids=range(6),
)
def test_a_template_that_works_and_prints_nothing_is_refused_at_its_limit(template, length, limit):
    assert limit in refusal(sent, one_stage(template), CaseRow("1", "x" * length))


def test_a_loop_within_the_limit_is_filled_in_for_case_after_case():
    system = one_stage("{% for c in case.prompt %}{% if loop.last %}{{ loop.index }}{% endif %}{% endfor %}")
    assert [sent(system, CaseRow("1", "x" * 4000))[0]["content"] for _ in range(2)] == ["4000"] * 2
