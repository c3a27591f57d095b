"""The process in which a queued step is taken."""

import subprocess
import sys

WHILE_DJANGO_LOADS = """
import os, time
from runs.steps import process

def loading():
    print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True)
    time.sleep(90)

process.django.setup = loading
process.main("unused", "unused", "1")
"""


def test_it_ends_with_its_parent_and_does_not_watch_it_on_standard_input():
    """On Windows, a thread that reads standard input hangs the loading of libraries."""
    command = [sys.executable, "-c", WHILE_DJANGO_LOADS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "True\n" and child.poll() is None
            child.stdin.close()
            assert child.wait(60) == 1
        finally:
            child.kill()
