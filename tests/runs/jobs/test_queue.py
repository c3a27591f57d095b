import subprocess
import sys
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from evaluations.core.errors import Refused
from runs import tasks
from runs.jobs import batches, queue
from runs.jobs.batches import Spending
from runs.jobs.lease import Lease
from runs.jobs.waiting import wait
from runs.jobs.workers import WorkerPool, working
from runs.models import Batch, Call, Job
from runs.providers.calls import Request
from runs.providers.parameters import Parameters
from tests.machine import wait_for
from tests.mock_model import Reply, error

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def results(monkeypatch):
    stored = []

    def two_steps(lease):
        texts = []
        for step in "ab":
            messages = [{"role": "user", "content": f"{step}{lease.payload['n']}"}]
            texts.append(lease.ask(step, Request("default", "m", messages, Parameters(max_tokens=5))).text)
        with lease.finishing():
            stored.append(texts)

    functions = {"two": two_steps, "end": lambda lease: stored.append("end"), "bug": lambda lease: 1 / 0}
    for kind, function in functions.items():
        monkeypatch.setitem(tasks.KINDS, kind, function)
    return stored


def start(jobs, kind="two", then="", **spending):
    batch = batches.new_batch(by=None, spending=Spending(**spending))
    batches.enqueue(batch, kind, ({"n": n} for n in range(jobs)), provider="default", then=then)
    return batch


def lapse():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=5))
    queue.recover()


@pytest.mark.quick
def test_every_job_runs_once_and_the_last_follows_the_others(model, results):
    assert wait(start(12, then="end")).done == 12
    assert sorted(model.prompts) == sorted(f"{step}{n}" for step in "ab" for n in range(12))
    assert (len(results), results[-1]) == (13, "end")


def test_a_providers_limit_holds_over_several_batches_and_crews(model, results, monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "3")
    together = threading.Barrier(3)
    model.script(*[lambda body: str(together.wait(60))] * 3)
    model.answer = Reply("Fine", delay=0.03)
    first, second = start(6), start(6)
    with working(first.pk), working(second.pk):
        wait_for(lambda: not (first.busy or second.busy), "both batches")
    assert (model.most_at_once, len(results)) == (3, 12)


def test_a_long_batch_that_fills_every_thread_lets_another_providers_job_in(model, results):
    model.answer = Reply("Fine", delay=0.1)
    long = start(500)
    Batch.objects.update(attended_until=None)
    crew = WorkerPool(threads=1).start()
    try:
        wait_for(lambda: results, "the first job")
        short = batches.new_batch(by=None)
        batches.enqueue(short, "end", [{}])
        wait_for(lambda: not short.busy, "the other job")
        assert long.busy
    finally:
        crew.leave(patience=30)


def test_a_late_attempt_cannot_overwrite_a_newer_one(model, results):
    batch = start(1)
    old = Lease(queue.claim("old", "default", batch.pk), threading.Event())
    asked, overtaken = threading.Event(), threading.Event()
    model.script("first", lambda body: (asked.set(), overtaken.wait(60), "late")[-1], "newer")
    thread = threading.Thread(target=lambda: (old.run(), connection.close()))
    thread.start()
    asked.wait(60)
    lapse()
    wait(batch)
    overtaken.set()
    thread.join()
    assert results == [["first", "newer"]]
    assert model.prompts == ["a0", "b0", "b0"]
    assert list(Call.objects.filter(kept=False).values_list("text", flat=True)) == ["late"]


def test_a_slow_call_keeps_its_lease(model, results, settings):
    settings.LEASE_SECONDS = 2
    model.script(Reply("Slow", delay=3))
    wait(start(1))
    assert (model.prompts, Job.objects.get().attempt) == (["a0", "b0"], 1)


def test_a_job_that_keeps_killing_its_worker_is_given_up(model):
    batch = start(1)
    while queue.claim("doomed", "default", batch.pk):
        lapse()
    assert batches.failures(batch)[0][0].startswith("Its worker vanished 5 times")


@pytest.mark.parametrize(
    ("reply", "words"), [(error(401), "the key"), (error(429, code="insufficient_quota"), "quota")]
)
def test_a_bad_key_or_no_quota_stops_the_batch_and_a_retry_goes_on(model, results, monkeypatch, reply, words):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "1")
    model.script("first", reply)
    batch = start(5)
    ended = wait(batch)
    assert (ended.failed, ended.cancelled, model.prompts) == (1, 4, ["a0", "b0"])
    assert words in ended.stopped
    assert batches.retry(batch) == 5
    assert wait(batch).done == 5
    assert model.prompts.count("a0") == 1


def test_cancelling_ends_a_wait_for_the_rate_limit(model, results):
    model.answer = error(429, retry_after=600)
    batch = start(20)
    with working(batch.pk):
        wait_for(lambda: model.requests, "a request")
        batches.cancel(batch)
        wait_for(lambda: not batch.busy, "the end")
    assert batches.progress(batch).cancelled == 20


@pytest.mark.parametrize(
    "budget", [{"token_budget": 100}, {"cost_budget": 100, "input_price": 1e6, "output_price": 1e6}]
)
def test_a_budget_is_passed_by_at_most_one_call_however_many_run_at_once(model, results, budget):
    model.answer = Reply("Fine", delay=0.05, usage=(10, 5))
    batch = start(30, **budget)
    ended = wait(batch)
    assert len(model.requests) == 7  # 6 calls of 15 tokens are under 100.
    assert (ended.failed, ended.done + ended.cancelled) == (0, 30)
    assert "budget of 100" in ended.stopped
    batches.retry(batch, Spending.of(batch, **dict.fromkeys(budget, 1000000.0)))
    assert (wait(batch).done, len(model.requests)) == (30, 60)


def test_a_budget_holds_where_the_provider_counts_no_tokens(model, results):
    model.answer = Reply("word " * 80, usage=None)
    assert "budget" in wait(start(30, token_budget=200)).stopped


@pytest.mark.parametrize(
    "given", [{"cost_budget": 1}, {"input_price": 1}, {"token_budget": -1}, {"cost_budget": float("nan")}]
)
def test_spending_that_makes_no_sense_is_refused(given):
    with pytest.raises(Refused):
        Spending(**given)


@pytest.mark.parametrize(("kind", "words"), [("bug", "ZeroDivisionError"), ("future", "Upgrade")])
def test_a_job_that_cannot_run_fails_with_its_cause(model, results, kind, words):
    batch = start(2, kind)
    assert wait(batch).failed == 2
    assert words in batches.failures(batch)[0][0]


def test_a_server_leaves_a_batch_to_its_command_until_that_is_gone(model, results):
    batch = start(1)
    assert queue.claim("server", "default", None) is None
    Batch.objects.update(attended_until=timezone.now() - timedelta(seconds=5))
    with working():
        wait_for(lambda: not batch.busy, "the batch")
    assert len(results) == 1


def test_a_server_without_work_loads_neither_the_client_nor_celery(installation):
    installation.run("login-link")
    script = """
import sys, threading, time
from evalsite.serving import _load_application
_load_application("")
from django.urls import resolve
resolve("/runs")
while "job keeper" not in [thread.name for thread in threading.enumerate()]:
    time.sleep(0.05)
time.sleep(0.3)
print(sorted({"openai", "celery", "numpy", "scipy", "runs.generation.pipeline"} & set(sys.modules)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=installation.env, timeout=120) == b"[]\n"
    )


def test_a_batch_that_no_worker_can_take_says_so(model, monkeypatch):
    batch = start(1)
    Batch.objects.update(attended_until=None, queued_at=timezone.now() - timedelta(minutes=1))
    assert batches.progress(batch).notice.startswith("No worker is running.")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    with working():
        wait_for(lambda: 'with the provider "default"' in batches.progress(batch).notice, "the notice")
