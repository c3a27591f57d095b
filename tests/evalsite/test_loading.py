"""What a process loads before it is needed, and what it leaves behind."""

import subprocess
import sys

import pytest

from tests.machine import FRESH, Installation


def test_a_command_and_a_stopped_server_leave_the_database_as_one_file(tmp_path):
    installation = Installation(tmp_path / "home", FRESH)

    def files():
        return [path.name for path in (tmp_path / "home").glob("blindeval.sqlite3*")]

    installation.json("token")
    assert files() == ["blindeval.sqlite3"]
    with installation.serving():
        assert "blindeval.sqlite3-wal" in files()
    assert files() == ["blindeval.sqlite3"]


@pytest.mark.slow
def test_a_server_starts_without_the_views_that_know_systems_yet_can_describe_any_job(tmp_path):
    code = """
import sys
from evalsite.database import prepare_database
prepare_database()
from django.urls import reverse
from evaluations.accounts import owner
from runs.jobs import batches
from runs.steps import queue

reverse("api-launch", args=["any"])
print(sorted({"jinja2", "numpy", "runs.judging", "runs.publishing", "runs.steps.studies"} & {*sys.modules}))
batch = batches.new_batch(by=owner())
batches.enqueue(batch, queue.KIND, [{"step": "launch", "state": "draft"}])
print(queue.find(batch.jobs.get().pk, owner()).step.title)
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=Installation(tmp_path / "home").env, text=True
    )
    assert printed.splitlines() == ["[]", "Launching the study"]


def test_a_launch_loads_no_reader_of_files_and_nothing_that_reports(tmp_path):
    code = """
import sys
from evalsite.cli import main
main(["study", "launch", "--help"], standalone_mode=False)
unneeded = {"evaluations.core.tables.reading", "evaluations.analysis.results", "runs.publishing", "numpy"}
print(sorted(unneeded & {*sys.modules}))
import evaluations.core.stats.tells
print("scipy" in sys.modules)
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=Installation(tmp_path / "home").env, text=True
    )
    assert printed.splitlines()[-2:] == ["[]", "False"]
