"""A step that is taken while a launch is being stored."""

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


def during_the_launch(step, study, by, monkeypatch, ends_first):
    if ends_first == "the launch":
        with transaction.atomic():
            step()
            on_another_connection(lambda: launching.launch(study, by=by))
    else:
        monkeypatch.setattr(launching, "log_shared_texts", lambda _: on_another_connection(step))
        launching.launch(study, by=by)
