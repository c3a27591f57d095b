"""Nobody's money is spent against their will, and work that waits says why."""

import threading

import pytest

from evaluations.accounts import add_person, change_person
from runs.generation import lifecycle
from runs.jobs import batches
from runs.jobs.batches import Spending
from runs.jobs.waiting import wait
from runs.jobs.workers import working
from runs.models import Batch, Run
from tests.api_client import Api
from tests.builders import answers
from tests.generating import make_run
from tests.judging import judged, make_judge, says
from tests.machine import wait_for
from tests.mock_model import Reply, error, meanwhile

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _in_turn(monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "1")


@pytest.fixture
def colleague(by):
    return add_person("colleague", by=by, may_spend=True)


@pytest.mark.parametrize("reply", ["Notes", error(429, retry_after=600)])
@pytest.mark.parametrize(("may_spend", "active"), [(False, True), (True, False)])
def test_a_withdrawn_right_stops_a_run_at_the_call_under_way(model, by, colleague, may_spend, active, reply):
    model.script(
        meanwhile(lambda: change_person(colleague, by=by, may_spend=may_spend, active=active), reply)
    )
    run = make_run(cases=5, by=colleague)
    assert (len(model.requests), batches.progress(run.batch).failed) == (1, 5)
    assert "may no longer call model providers" in batches.failures(run.batch)[0][0]
    change_person(colleague, by=by, may_spend=True, active=True)
    lifecycle.retry(run, by=colleague)
    assert wait(run.batch).done == 5


def test_the_owner_sees_and_cancels_anybodys_run_but_not_what_it_runs(model, by, colleague, coordinator):
    ended = make_run(cases=1, by=colleague, spending=Spending(input_price=1e6, output_price=0))
    first, second = (make_run(by=colleague, finish=False) for _ in range(2))
    make_run(by=colleague, mode="deterministic")
    listed = Api(by).all("/spending")
    assert [(row["id"], row["person"], row["state"], row["tokens"], row["cost"]) for row in listed] == [
        (second.key, "colleague", "running", 0, None),
        (first.key, "colleague", "running", 0, None),
        (ended.key, "colleague", "done", 30, 20),
    ]
    shown = coordinator.get("/people/spending").text
    assert first.key in shown and "two-step" not in shown + str(listed)
    Api(colleague).post(f"/spending/{first}/cancel", status=403)
    assert Api(by).post(f"/spending/{first}/cancel")["state"] == "stopped"
    coordinator.post(f"/people/spending/{second}/cancel")
    assert ["owner cancelled" in wait(run.batch).stopped for run in (first, second)] == [True, True]
    assert len(model.requests) == 2


@pytest.mark.quick
def test_the_owner_sees_judgings_too(model, by, colleague):
    run = make_run(by=colleague, mode="deterministic")
    model.answer = says(answers())
    judging = judged(make_judge(by=colleague), run)
    assert [(row["kind"], row["id"]) for row in Api(by).all("/spending")] == [("judging", judging.key)]


def test_a_budget_counts_thinking_that_is_only_in_the_total(model):
    model.answer = Reply("Short", usage=(10, 5, 1000))
    run = make_run(cases=5, spending=Spending(token_budget=1500))
    assert len(model.requests) == 2 and "budget" in Batch.objects.get(run=run).stopped


def test_a_budget_is_not_dropped_because_a_like_run_is_under_way(model, coordinator):
    run = make_run(finish=False)
    body = {"system": run.system_id, "suite": run.suite_id, "mode": "ai_powered", "trials": 1, "start": ""}
    reply = coordinator.post("/runs/new", body | {"token_budget": 500})
    assert (
        reply.status_code == 400 and f"under way as {run}, with other prices or another budget" in reply.text
    )
    assert Run.objects.count() == 1


def test_a_rate_limited_run_says_why_it_waits_and_quotes_no_provider(model):
    model.script(error(429, "It may quote the prompt.", retry_after=600))
    with working():
        run = make_run(finish=False)
        notice = wait_for(lambda: batches.progress(run.batch).notice, "a notice")
        batches.cancel(run.batch)
        assert wait(run.batch).notice == ""
    assert "limits the rate" in notice and "600 seconds" in notice and "quote" not in notice


def test_a_hanging_run_says_why_it_waits_and_so_does_the_one_behind_it(model, monkeypatch):
    monkeypatch.setattr("runs.providers.transport.SLOW_SECONDS", 0.05)
    monkeypatch.setattr("runs.jobs.batches.SECONDS_TO_BE_NOTICED", 0)
    release = threading.Event()
    model.script(lambda body: (release.wait(90), "At last")[1])
    with working():
        first = make_run(cases=1, finish=False)
        wait_for(lambda: "slow to answer" in batches.progress(first.batch).notice, "the first notice")
        second = make_run(cases=1, finish=False)
        wait_for(lambda: "waits its turn" in batches.progress(second.batch).notice, "the second notice")
        release.set()
        assert [(now.done, now.notice) for now in (wait(first.batch), wait(second.batch))] == [(1, "")] * 2
