import csv
import json
import subprocess
import sys
from importlib.metadata import version
from statistics import stdev
from urllib.parse import unquote

import pytest

from evaluations.accounts import add_person
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.records import CaseRow
from evaluations.core.tables.study import read_study_tables
from evaluations.models import Item
from evaluations.rubrics import default_version
from runs.generation import lifecycle
from runs.generation.deterministic import stand_in
from runs.generation.experiment import folder_names, write_experiment
from runs.generation.planning import estimate
from runs.generation.summary import summary
from runs.generation.traces.reading import as_file, read_trace
from runs.jobs.batches import Spending
from runs.jobs.waiting import wait
from runs.models import Call, Exposure, Run
from runs.studies.drafts import create_draft
from runs.studies.launch import launch
from runs.studies.settings import StudySettings
from runs.systems.versions import store_system
from tests.generating import MODEL, STAGES, make_cases, make_run, make_system
from tests.mock_model import Reply, error

pytestmark = pytest.mark.django_db(transaction=True)
PERSONAS = {
    "personas": [{"id": name, "role": name, "instructions": "Work."} for name in "ab"],
    "cross_references": [{"from": "a", "to": "b", "relation": "feeds"}],
}


@pytest.fixture
def in_turn(monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "1")


def test_each_stage_feeds_the_next_and_all_is_recorded(model):
    model.script("{{ notes }}", Reply("The answer", model="served"))
    stages = [STAGES[0] | {"persona": "a"}, STAGES[1] | {"parameters": {"top_p": 0.5, "stop": ["END"]}}]
    system = make_system(stages=stages, personas=PERSONAS, gates=[{"rule": "length", "min_words": 3}])
    run = make_run(system, cases=1)
    output = run.outputs.get()
    assert model.prompts == ["Notes on Question 1?", "Answer Question 1? with {{ notes }}"]
    assert (output.system, output.text, output.problem, run.busy) == ("two-step", "The answer", "", False)
    facts = {"model": MODEL, "temperature": "0.0", "top_p": "0.5", "max_tokens": "50", "stop": '["END"]'}
    assert output.facts.items() >= (facts | {"environment": "API", "served_model": "served"}).items()
    trace = read_trace(Source("trace", as_file(output.trace)))
    assert [(e["persona_id"], e["phase"], e["input"]) for e in trace["entries"]] == [
        ("a", "Find", model.prompts[0]),
        ("answer", "Create", model.prompts[1]),
    ]
    assert [(gate["rule"], gate["passed"]) for gate in trace["validation_results"]] == [("length", False)]
    assert trace["started_at"] <= trace["entries"][0]["timestamp"] <= trace["completed_at"]
    assert (run.recorded["registry"]["personas"], run.recorded["registry"]["cross_references"]) == (2, 1)
    assert run.recorded["package_version"] == version("blindeval")
    assert any('"served" answered' in warning for warning in summary(run).warnings)


def test_only_the_output_stage_reaches_raters_and_making_the_study_exposes_nobody(model, by):
    model.answer = lambda body: body["messages"][-1]["content"].split()[0]
    runs = [make_run(make_system(name=name, output=name)) for name in ("notes", "answer")]
    study = create_draft("from-runs", StudySettings(title="T"), default_version(), runs, by=by)
    launch(study, by=by)
    assert sorted(Item.objects.values_list("text", flat=True)) == ["Answer", "Answer", "Notes", "Notes"]
    assert not Exposure.objects.exists()


def test_completion_time_is_in_minutes_and_leaves_out_back_off(model):
    model.script(Reply("a", delay=0.2), error(429, retry_after=1), Reply("b", delay=0.2))
    output = make_run(cases=1).outputs.get()
    first, last = Call.objects.order_by("pk")
    seconds = output.measures["completion_time"] * 60
    assert 0.4 <= seconds <= (last.ended_at - first.started_at).total_seconds() - 0.99


def test_trials_are_separate_calls_with_a_mean_and_a_deviation(model, in_turn):
    model.script(*("word " * n for n in (2, 10, 4, 10, 9, 10)))
    gates = [{"rule": "length", "min_words": 4}]
    found = summary(make_run(make_system(stages=STAGES[:1], gates=gates), trials=3))
    assert model.prompts == ["Notes on Question 1?", "Notes on Question 2?"] * 3
    first = found.by_case["TC-1"]
    assert (first["words"].mean, first["words"].sd) == (5, pytest.approx(13**0.5))
    assert first["gates_passed"].mean == pytest.approx(2 / 3)
    assert found.overall["words"].sd == stdev([2, 4, 9, 10, 10, 10])
    assert found.overall["words"].sd_between_trials == pytest.approx(6.5**0.5)


@pytest.mark.parametrize(
    ("replies", "problem", "text"),
    [
        (["Notes", Reply("Half", finish_reason="length")], "cut off", "Half"),
        (["Notes", Reply(None, refusal="No.")], "refused", "No."),
        (["Notes", Reply("")], "empty", ""),
        (["Notes", Reply("Half", finish_reason="model_length")], "cut off", "Half"),
        (["Notes", "<think>It never gets to an answer"], "empty", ""),
        ([Reply("Half", finish_reason="model_length"), "Whole"], "built on a cut-off stage", "Whole"),
        ([Reply("Half", finish_reason="length"), "Whole"], "built on a cut-off stage", "Whole"),
        ([Reply(None, refusal="No.")], "refused", ""),
    ],
)
def test_a_doubtful_reply_is_kept_out_of_studies_until_it_is_accepted(model, by, replies, problem, text):
    model.script(*replies)
    run = make_run(cases=1)
    assert (run.outputs.get().problem, run.outputs.get().text) == (problem, text)
    assert len(model.requests) == len(replies)
    runs = [run, make_run(make_system(name="other"), cases=1)]
    study = create_draft("doubtful", StudySettings(title="T"), default_version(), runs, by=by)
    with pytest.raises(Refused, match=f"is {problem}"):
        launch(study, by=by)
    assert lifecycle.accept(run, by=run.author, problem=problem) == 1
    launch(study, by=by)
    assert Item.objects.filter(text=text).count() == 1


def test_a_refused_parameter_stops_the_run_and_is_never_dropped(model, in_turn):
    model.answer = error(400, "Unsupported value", param="temperature")
    found = summary(make_run(cases=5))
    assert [body["temperature"] for body in model.requests] == [0]
    assert "refuses temperature" in found.progress.stopped and found.as_json()["failed"] == 5


def test_a_retry_calls_only_what_is_unfinished(model, by, in_turn):
    model.script("Notes", error(400, "Not this one."))
    run = make_run()
    assert (run.outputs.count(), summary(run).progress.failed) == (1, 1)
    lifecycle.retry(run, by=by)
    wait(run.batch)
    assert (run.outputs.count(), model.prompts[4:]) == (2, ["Answer Question 1? with Notes"])
    with pytest.raises(Refused, match="nothing to retry"):
        lifecycle.retry(run, by=by)


def test_the_estimate_counts_earlier_replies_and_the_cost_comes_from_real_tokens(model):
    prices = Spending(input_price=2, output_price=10)
    before = estimate(make_system(), make_cases(2), "ai_powered", 3, prices)
    assert (before.calls, before.output_tokens) == (12, 600)
    assert 6 * 50 < before.input_tokens < 6 * 70
    after = summary(make_run(trials=3, spending=prices))
    assert (after.calls, after.input_tokens, after.output_tokens) == (12, 120, 60)
    assert after.cost == pytest.approx((120 * 2 + 60 * 10) / 1e6)


def test_an_alias_and_a_temperature_with_one_trial_are_warned_of():
    def warnings(trials, **changes):
        return " ".join(
            estimate(make_system(**changes), make_cases(1), "ai_powered", trials, Spending()).warnings
        )

    warm = {"temperature": 0.7, "max_tokens": 9}
    assert warnings(1) == warnings(3, parameters=warm) == ""
    assert "one trial" in warnings(1, parameters=warm)
    assert "unpinned alias" in warnings(1, model="gpt-4o")


def test_only_someone_who_may_spend_calls_a_model(model, by):
    guest = add_person("guest", by=by)
    with pytest.raises(Refused, match="may not call"):
        make_run(by=guest)
    assert not Run.objects.exists()
    assert make_run(by=guest, mode="deterministic").outputs.count() == 2
    assert not model.requests


def test_a_stand_in_follows_the_persona_the_stage_and_the_input_and_never_changes():
    given = [{"id": "p"}, "notes", "Find", "input"]
    varied = [stand_in(*given[:n], "other", *given[n + 1 :]) for n in range(4)]
    assert len({stand_in(*given), *varied}) == 5
    assert stand_in(*given).startswith(
        "Deterministic stand-in 479ea76bda1b. No model wrote this.\n\nTrial value goal trial dir"
    )


def test_a_replay_sends_the_recorded_recipe_though_the_system_has_moved_on(model, by, in_turn):
    model.script("Notes", "ab cd")
    original = make_run(cases=1)
    store_system(make_system(model="newer", parameters={"temperature": 1}), by=by)
    model.script("Notes", "ab ce")
    again = lifecycle.replay(original, by=by)
    wait(again.batch)
    assert model.requests[2:] == model.requests[:2]
    found = summary(again).replayed
    assert (found.identical, found.similarity, found.word_similarity) == (False, 0.9, 0.75)
    assert set(Exposure.objects.values_list("run", flat=True)) == {original.pk, again.pk}


def test_a_run_that_is_busy_cannot_be_replayed(model, by):
    with pytest.raises(Refused, match="still running"):
        lifecycle.replay(make_run(finish=False), by=by)


def test_case_ids_become_distinct_and_harmless_folder_names():
    ids = ["TC-1", "v1.2", "..", "../up", "a/b", "a%2Fb", "NUL", "Same", "same", "é?"]
    names = folder_names([*ids, "語" * 200])
    assert [unquote(names[case_id]) for case_id in ids] == ids
    assert [names[case_id] for case_id in ids[:4]] == ["TC-1", "v1.2", "%2E%2E", "%2E.%2Fup"]
    assert names["NUL"] == "%4EUL"
    assert len({name.lower() for name in names.values()}) == 11 and max(map(len, names.values())) <= 200


def test_the_experiment_folder_rebuilds_its_results_without_the_package(model, by, tmp_path, in_turn):
    model.script("Notes", "=One two three", "Notes", Reply("Half", finish_reason="length"))
    run = make_run(cases=[CaseRow("=a/b", "First?"), CaseRow("z", "Second?")])
    write_experiment(run, tmp_path, by=by)
    assert (tmp_path / "traces/%3Da%2Fb/trial_001.json").exists() and run.exposures.exists()
    results = tmp_path / "analysis/results.csv"
    written = results.read_text()
    results.unlink()
    subprocess.run([sys.executable, "-I", "-S", tmp_path / "analysis/summary.py"], check=True, cwd="/")
    assert results.read_text() == written
    rows = [(row["case_id"], row["words"], row["problem"]) for row in csv.DictReader(written.splitlines())]
    assert rows == [("'=a/b", "3", ""), ("z", "1", "cut off")]
    assert json.loads((tmp_path / "config/llm_config.json").read_text())["model"] == MODEL
    log = [json.loads(line) for line in (tmp_path / "calls.jsonl").read_text().splitlines()]
    assert [call["request"] for call in log] == model.requests
    cases, outputs = Source("c.csv", b"case_id,prompt\n=a/b,First?\nz,Second?"), tmp_path / "outputs.csv"
    again = read_study_tables(cases, [Source.from_path(outputs)], measures=["completion_time"]).outputs
    assert [(row.text, row.facts["model"]) for row in again] == [("=One two three", MODEL), ("", MODEL)]
    with pytest.raises(Refused, match="something there already"):
        write_experiment(run, tmp_path, by=by)


def test_a_stage_that_is_cut_off_before_its_first_word_ends_the_pipeline(model):
    model.answer = Reply(None, finish_reason="length")
    output = make_run(cases=1).outputs.get()
    assert (len(model.requests), output.text, output.problem) == (1, "", "cut off")


def test_a_stages_own_extra_drops_none_of_the_systems(model):
    stages = [{**STAGES[0], "parameters": {"extra": {"top_k": 5, "typical_p": None}}}, STAGES[1]]
    extra = {"top_k": 40, "min_p": 0.1, "typical_p": 0.9}
    make_run(make_system(parameters={"extra": extra}, stages=stages), cases=1)
    sent = [{key: body[key] for key in extra if key in body} for body in model.requests]
    assert sent == [{"top_k": 5, "min_p": 0.1}, extra]


@pytest.mark.parametrize("whole", [[], ["Notes"]])
def test_a_reply_that_broke_off_at_any_stage_gives_no_output_until_a_retry(model, by, whole):
    model.script(*whole, *[Reply("Half", finish_reason="error")] * 3)
    run = make_run(cases=1)
    assert (run.outputs.count(), summary(run).progress.failed) == (0, 1)
    lifecycle.retry(run, by=by)
    wait(run.batch)
    assert run.outputs.get().problem == "" and "Half" not in str(model.requests)


@pytest.mark.parametrize("opening", ["", "<think>"])
def test_reasoning_reaches_neither_a_later_stage_nor_a_rater_and_stays_in_the_trace(model, opening):
    model.script(f"{opening}Which notes?</think>Rings", f"{opening}Several have them.\n</think>\n\nSaturn.")
    run = make_run(cases=1)
    output = run.outputs.get()
    assert (model.prompts[1], output.text) == ("Answer Question 1? with Rings", "Saturn.")
    assert [entry["reasoning"] for entry in output.trace["entries"]] == ["Which notes?", "Several have them."]
    assert [aside["text"] for aside in output.asides] == ["Several have them."]
    assert any("reasoning was left out of 1 output" in warning for warning in summary(run).warnings)


def test_one_cases_refusal_leaves_the_others_to_finish(model, in_turn):
    model.script(error(403, "Your input was flagged by moderation."))
    now = summary(make_run(cases=3)).progress
    assert (now.done, now.failed, now.stopped) == (2, 1, "")


def test_a_trace_names_its_workflow_and_one_with_a_list_there_equals_its_replay(by):
    run = make_run(cases=1, mode="deterministic")
    trace = run.outputs.get().trace
    assert (trace["workflow_graph"], trace["stages"]) == ("two-step", ["notes", "answer"])
    earlier = {key: value for key, value in trace.items() if key != "stages"}
    run.outputs.update(trace=earlier | {"workflow_graph": ["notes", "answer"]})
    read_trace(Source("earlier.json", as_file(run.outputs.get().trace)))
    again = lifecycle.replay(run, by=by)
    wait(again.batch)
    assert summary(again).replayed.identical
