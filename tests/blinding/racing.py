"""A step that is taken while another, such as a launch, is under way."""

import time
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from runs.studies import launch as launching


def on_another_connection(job):
    def run():
        try:
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def _someone_waits_for_me():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return bool(cursor.fetchone())


def until_done_or_waiting(pool, job):
    """Starts it on another connection, and returns once it has ended or needs a lock that this one holds."""
    started = pool.submit(on_another_connection, job)
    while not (started.done() or _someone_waits_for_me()):
        time.sleep(0.01)


def during_the_launch(step, study, by, monkeypatch, ends_first):
    if ends_first == "the launch":
        with transaction.atomic():
            step()
            on_another_connection(lambda: launching.launch(study, by=by))
    else:
        monkeypatch.setattr(launching, "log_shared_texts", lambda _: on_another_connection(step))
        launching.launch(study, by=by)
