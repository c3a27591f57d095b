import json
from difflib import SequenceMatcher

import pytest

from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from runs.generation.traces.comparing import compare_traces, marked_words
from runs.generation.traces.reading import read_trace


def trace(*entries, **gates):
    """As another program would write it, with only what the schema asks for."""
    return {
        "scenario_id": "s",
        "workflow_graph": "review",
        "mode": "ai_powered",
        "entries": [
            {"persona_id": p, "phase": phase, "input": "", "output": out} for p, phase, out in entries
        ],
        "validation_results": [{"rule": rule, "passed": passed} for rule, passed in gates.items()],
    }


def read(document):
    return read_trace(Source("t.json", json.dumps(document).encode()))


def test_similarity_is_the_mean_over_entries_whose_personas_match():
    a = trace(("p", "Find", "ab cd"), ("q", "Create", "same"), ("r", "Create", "x"))
    b = trace(("p", "Critique", "ab ce"), ("q", "Create", "same"), ("s", "Create", "y"), ("t", "Find", "z"))
    found = compare_traces(a, b)
    assert (found.similarity, found.word_similarity) == ((0.8 + 1) / 2, (0.5 + 1) / 2)
    assert not found.structure_match


def test_long_texts_get_difflibs_default_by_characters_and_no_junk_rule_by_words():
    old, new = "one two three " * 100, "zero " + "one two three " * 100
    found = compare_traces(trace(("p", "Find", old)), trace(("p", "Find", new)))
    assert found.similarity == SequenceMatcher(None, old, new).ratio() < 0.1
    assert found.word_similarity == 600 / 601
    assert not found.differs and not found.identical


def test_a_phase_alone_changes_the_structure_and_no_shared_persona_has_no_similarity():
    assert compare_traces(trace(("p", "Find", "")), trace(("p", "Create", ""))).differs
    assert compare_traces(trace(("p", "Find", "")), trace(("q", "Find", ""))).similarity is None


def test_a_gate_missing_on_either_side_differs():
    found = compare_traces(
        trace(same=False, flipped=True, left=False), trace(same=False, flipped=False, right=True)
    )
    assert found.gates == {"same": "MATCH", "flipped": "DIFFER", "left": "DIFFER", "right": "DIFFER"}


def test_outputs_too_long_to_match_are_refused():
    with pytest.raises(Refused, match="100,000 characters"):
        compare_traces(trace(("p", "Find", "a" * 100_001)), trace(("p", "Find", "b")))


def test_a_diff_marks_the_changed_words_and_loses_no_character():
    assert marked_words("a b\nc", "a x\nc") == (
        [(False, "a "), (True, "b\n"), (False, "c")],
        [(False, "a "), (True, "x\n"), (False, "c")],
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"mode": "manual"}, 'mode: "manual" is not a choice'),
        ({"workflow_graph": [1]}, "workflow_graph, entry 1"),
        ({"entries": [{"persona_id": "p", "phase": "Find", "input": ""}]}, '"output" is missing'),
        ({"entries": [{"persona_id": "p", "phase": "find", "input": "", "output": ""}]}, "Find, Create or"),
        ({"started_at": "2025-02-30T10:00:00Z"}, "no date-time"),
        ({"completed_at": "yesterday"}, "no date-time"),
        ({"validation_results": [{"rule": "r", "passed": "yes"}]}, "true or false"),
    ],
)
def test_an_invalid_trace_is_refused_with_its_place(changes, words):
    with pytest.raises(Refused, match=words):
        read(trace() | changes)


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff\x00\xfe", b"[" * 100_000])
def test_a_file_that_is_no_trace_is_refused(data):
    with pytest.raises(Refused, match=r"t\.json"):
        read_trace(Source("t.json", data))


def test_the_commands_validate_and_compare_another_programs_traces(installation, tmp_path):
    documents = {
        "a": trace(("p", "Find", "ab cd"), length=True)
        | {"started_at": "2025-01-31T09:30:00.5+01:00", "x": 1},
        "reworded": trace(("p", "Find", "ab ce"), length=True),
        "ungated": trace(("p", "Find", "ab cd")),
        "broken": {},
    }
    for name, document in documents.items():
        (tmp_path / name).write_text(json.dumps(document))
    installation.run("trace", "validate", "a", "reworded")
    assert (
        'broken: "entries" is missing'
        in installation.run("trace", "validate", "a", "broken", status=1).stdout
    )
    assert installation.json("trace", "compare", "a", "reworded") == {
        "structure_match": True,
        "similarity": 0.8,
        "word_similarity": 0.5,
        "gates": {"length": "MATCH"},
        "identical": False,
    }
    assert "Gate length: DIFFER" in installation.run("trace", "compare", "a", "ungated", status=1).stdout
    installation.run("trace", "compare", "a", "broken", status=2)
    assert not installation.home.exists()
