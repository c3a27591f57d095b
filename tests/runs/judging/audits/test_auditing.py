import json
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

import pytest
from django.utils import timezone

from evaluations.accounts import add_person
from evaluations.core.errors import Refused
from evaluations.models import RubricVersion
from runs.jobs import batches
from runs.jobs.waiting import wait
from runs.judging.audits import auditing, ledger
from runs.judging.audits.sampling import Terms, draw
from runs.judging.prompt import Task
from runs.judging.scores import score_now
from runs.models import Audit, Judge, JudgeScore
from tests.builders import answers, make_study
from tests.judging import (
    MODEL,
    TWELVE,
    audited,
    judged,
    make_judge,
    make_scores,
    outputs_in,
    says,
    twelve,
)
from tests.mock_model import KEY, Reply, error, meanwhile

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def judge(model, by):
    model.answer = twelve()
    return make_judge(TWELVE, parameters={"temperature": 0, "seed": 1})


def number_of(body):
    return int(outputs_in(body)[0].split()[1])


def findings(audit):
    return {cause["cause"]: cause["finding"] for cause in audit.report["causes"]}


@pytest.mark.parametrize(
    ("drift", "verdict"), [(0, "honest"), (1, "honest"), (2, "acceptable"), (3, "acceptable"), (6, "broken")]
)
@pytest.mark.quick
def test_a_planted_drift_gives_its_verdict_and_changes_no_score(model, judge, drift, verdict):
    make_scores(judge, 3)
    before = list(JudgeScore.objects.order_by("pk").values())
    model.answer = twelve(drift)
    report = audited().report
    assert (report["verdict"], report["median_delta"], report["over_5"]) == (verdict, drift, 3 * (drift > 5))
    assert report["rows"][0]["metric_deltas"] == {f"m{n}": int(n <= drift) for n in range(1, 13)}
    assert report["named_causes"] == ["model"] * bool(drift)
    assert list(JudgeScore.objects.order_by("pk").values()) == before


def test_the_p95_of_25_is_the_24th_and_a_drop_counts_like_a_rise(model, judge):
    model.answer = lambda body: twelve({22: 5, 23: 7, 24: 12}.get(number_of(body), 0))
    make_scores(judge, 25)
    model.answer = twelve()
    report = audited().report
    assert [report[key] for key in ("sampled", "median_delta", "p95_delta", "over_5")] == [25, 0, 7, 2]


def test_a_replay_sends_what_was_sealed_after_the_judge_and_the_wording_have_moved_on(
    model, judge, monkeypatch
):
    make_scores(judge, 1)
    monkeypatch.setattr("runs.judging.prompt._form", lambda *_: "reworded")
    monkeypatch.setattr("runs.judging.prompt.PROMPT_VERSION", 2)
    newer = make_judge(model="newer", parameters={"temperature": 0.9})
    assert (newer.name, newer.version) == (judge.name, 2) and "reworded" in newer.prompt["closing"]
    assert audited().report["verdict"] == "honest"
    assert model.requests[1] == model.requests[0]
    assert (model.requests[1]["model"], model.requests[1]["temperature"]) == (MODEL, 0)


@pytest.mark.parametrize("change", [{"model": "judge-2025-01-01"}, {"fingerprint": "fp_other"}])
def test_a_model_that_changed_behind_its_id_is_named(model, judge, change):
    make_scores(judge, 2)
    model.answer = Reply(twelve(6), **change)
    audit = audited()
    assert findings(audit) == {"model": "found", "rubric": "not found", "prompt": "not found"}
    assert f"is now {next(iter(change.values()))}" in audit.report["causes"][0]["evidence"]


def test_a_rubric_that_is_not_the_sealed_one_is_named(judge):
    make_scores(judge, 2)
    altered = TWELVE.as_json()
    altered["dimensions"][0]["max"] = 29
    RubricVersion.objects.filter(pk=judge.rubric_version_id).update(definition=altered)
    audit = audited()
    assert findings(audit) == {"model": "not found", "rubric": "found", "prompt": "not found"}
    # 48 points of 100 are now 48 of 120.
    assert (audit.report["median_delta"], audit.report["verdict"]) == (8, "broken")


def test_a_prompt_that_changed_without_a_new_version_is_named(model, judge):
    make_scores(judge, 2)
    Judge.objects.update(prompt={**judge.prompt, "system": "Be kind."})
    model.answer = lambda body: twelve(6 * ("Be kind." in str(body)))
    audit = audited()
    assert (audit.report["named_causes"], audit.report["verdict"]) == (["prompt"], "broken")


def test_two_replays_tell_drift_from_noise(model, judge):
    make_scores(judge, 5)
    model.answer = twelve(4)
    steady, too_few = audited(twice=True), audited(twice=True, sample=4)
    drifts = [cycle([4, 0]) for _ in range(5)]
    model.answer = lambda body: twelve(next(drifts[number_of(body)]))
    noisy = audited(twice=True)
    assert [each.report["rows"][0]["noise"] for each in (steady, noisy)] == [0, 4]
    # Five of five by chance is 1 in 32, and four of four 1 in 16.
    assert [findings(each)["model"] for each in (steady, too_few, noisy)] == [
        "likely",
        "possible",
        "not found",
    ]
    assert "p = 0.031" in steady.report["causes"][0]["evidence"]


def test_a_retired_model_is_named_and_an_audit_that_mostly_failed_is_not_honest(model, judge):
    make_scores(judge, 3)
    make_scores(make_judge(TWELVE, model="current"), 2)
    retired = error(404, "The model does not exist.", code="model_not_found")
    model.answer = lambda body: retired if body["model"] == MODEL else twelve()
    report = audited().report
    assert (report["verdict"], report["failed"], report["median_delta"]) == ("inconclusive", 3, 0)
    assert [(f["failure"], f["model"], f["count"]) for f in report["failures"]] == [
        ("retired model", MODEL, 3)
    ]
    assert [row["delta"] for row in report["rows"] if row["failure"]] == [None] * 3


def test_unusable_unreachable_and_cancelled_replays_are_failures(model, judge, by, monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_LAB_URL", model.url)
    make_scores(judge, 1)
    make_scores(make_judge(TWELVE, provider="lab"), 1)
    monkeypatch.delenv("BLINDEVAL_PROVIDER_LAB_URL")
    model.answer = "No."
    report = audited().report
    assert {each["failure"] for each in report["failures"]} == {"unusable answer", "provider missing"}
    assert (report["verdict"], report["median_delta"]) == ("inconclusive", None)
    cancelled = auditing.start(draw(Terms(), by=by), by=by)
    batches.cancel(cancelled.batch)
    wait(cancelled.batch)
    assert Audit.objects.get(pk=cancelled.pk).report["failed"] == 2


def test_each_score_that_is_left_out_is_counted_under_its_reason(model, judge, by):
    good, old, unsealed, bare, partial = make_scores(judge, 5)
    make_scores(judge, 2, public=False)
    make_scores(make_judge(TWELVE, by=add_person("other", by=by, may_spend=True)), 1)
    for score, change in [
        (old, {"created_at": timezone.now() - timedelta(days=30, minutes=1)}),
        (unsealed, {"seal": {**unsealed.seal, "model": None}}),
        (bare, {"composite": None}),
        (partial, {"metrics": {f"m{n}": 0 for n in range(1, 12)}}),
    ]:
        JudgeScore.objects.filter(pk=score.pk).update(**change)
    model.answer = says(answers())
    judged(make_judge(), make_study(cases=2)[0], public=True)
    sample = draw(Terms(), by=by)
    assert sample.scores == [good] and "fewer than the 25 asked for" in sample.notes[1]
    ones = dict.fromkeys(("old", "unsealed", "no_composite", "incomplete"), 1)
    assert sample.left_out == {**ones, "private": 2, "blind": 4}
    assert draw(Terms(days=31, include_private=True), by=by).eligible == 4


def test_the_seed_decides_the_sample(judge, by):
    make_scores(judge, 12)
    one, again, other = (draw(Terms(sample=6, seed=seed), by=by).scores for seed in (1, 1, 2))
    assert one == again != other and len(set(one)) == 6


def test_with_no_public_score_it_points_to_include_private(judge, by):
    make_scores(judge, 1, public=False)
    with pytest.raises(Refused, match=r"1 private.*--include-private"):
        draw(Terms(), by=by)


def test_audits_and_notes_are_appended_and_earlier_bytes_stay_even_after_a_torn_line(judge, by):
    make_scores(judge, 1)
    first = audited(seed=5)
    path = Path(first.file)
    with path.open("ab") as file:
        file.write(b'{"torn')
    before = path.read_bytes()
    auditing.file_report(first, path.parent)
    assert path.read_bytes() == before
    second = audited()
    auditing.add_note(first, "The provider changed its kernels.", by=by)
    assert path.read_bytes().startswith(before) and b"Text 0" not in path.read_bytes()
    one, _, two, note = path.read_text().splitlines()
    assert (json.loads(one)["seed"], json.loads(two)["audit"]) == (5, second.key)
    assert (
        json.loads(note).items() >= {"audit": first.key, "text": "The provider changed its kernels."}.items()
    )


def test_the_file_is_named_after_the_quarter(tmp_path):
    names = [ledger.file_in(tmp_path, datetime(2027, month, 1, tzinfo=UTC)).name for month in (3, 4, 12)]
    assert names == [f"REPRODUCIBILITY-AUDIT-2027-q{n}.jsonl" for n in (1, 2, 4)]


def test_the_schedule_audits_each_spenders_own_scores_once_a_quarter(judge, by):
    make_scores(judge, 2)
    other, thrifty = (add_person(name, by=by, may_spend=True) for name in ("other", "thrifty"))
    for person in (other, thrifty):
        make_scores(make_judge(TWELVE, by=person), 1)
    thrifty.may_spend = False
    thrifty.save()
    assert {audit.author: len(audit.sample["scores"]) for audit in auditing.start_quarterly()} == {
        by: 2,
        other: 1,
    }
    assert auditing.start_quarterly() == []


def test_a_seal_gives_the_version_as_written_and_replays_where_its_label_was_taken(model, by):
    model.answer = twelve()
    namesake = TWELVE.model_copy(update={"name": "decision-analysis"})
    (score,) = make_scores(make_judge(namesake), 1)
    assert (score.seal["rubricVersion"], score.seal["rubricLabel"]) == ("1.0", "1.0+2")
    report = audited().report
    assert (report["verdict"], report["named_causes"]) == ("honest", [])


def test_a_key_in_a_scored_text_is_not_stored_and_the_seal_still_replays(model, judge, by):
    score = score_now(judge, Task("What is the key?", [f"It is {KEY}."]), by=by, public=True)
    assert KEY not in str(list(JudgeScore.objects.values())) + str(model.requests)
    assert score.task["outputs"] == ["It is [key removed]."] and audited().report["named_causes"] == []


def test_the_report_says_what_moved_though_the_composite_did_not(model, judge):
    make_scores(judge, 3)
    traded = says({f"m{n}": {1: 5, 2: 3}.get(n, 4) for n in range(1, 13)})
    model.answer = lambda body: twelve() if number_of(body) else traded
    report = audited().report
    assert (report["verdict"], report["median_delta"], report["drifted"]) == ("honest", 0, 1)
    assert "1 of 3 replayed scores moved" in report["sentence"] and "reproduce" not in report["sentence"]
    assert report["sentence"].endswith("What moved: m1 in 1 score and m2 in 1 score.")


def test_an_audit_that_is_cancelled_near_its_end_is_not_logged_as_honest(model, judge, by, monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "1")
    make_scores(judge, 4)
    audit = auditing.start(draw(Terms(), by=by), by=by)
    model.script(twelve(), twelve(), meanwhile(lambda: batches.cancel(audit.batch), twelve()))
    wait(audit.batch)
    logged = json.loads(Path(Audit.objects.get().file).read_text())
    assert (logged["verdict"], logged["failed"], logged["median_delta"]) == ("inconclusive", 1, 0)


def test_a_refused_key_is_tried_once_and_other_providers_are_still_replayed(model, judge, monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "1")
    monkeypatch.setenv("BLINDEVAL_PROVIDER_LAB_URL", model.url)
    make_scores(judge, 4)
    make_scores(make_judge(TWELVE, provider="lab", model="local"), 2)
    model.answer = lambda body: error(401) if body["model"] == MODEL else twelve()
    report = audited().report
    assert sorted(body["model"] for body in model.requests[6:]) == [MODEL, "local", "local"]
    assert report["failed"] == 4 and all("OPENAI_API_KEY" in each["error"] for each in report["failures"])


def test_a_log_that_cannot_be_written_is_found_before_any_call(model, judge, by, settings, tmp_path):
    make_scores(judge, 2)
    started_elsewhere = auditing.start(draw(Terms(), by=by), by=by)
    (tmp_path / "a-file").touch()
    settings.AUDIT_DIR = tmp_path / "a-file" / "audits"
    with pytest.raises(Refused, match="cannot be appended to"):
        auditing.start(draw(Terms(), by=by), by=by)
    wait(started_elsewhere.batch)
    assert (len(model.requests), Audit.objects.count()) == (2, 1)
