"""Starts the `blindeval` command as a fork of one process that has loaded the libraries (`tests/warm.py`).

The command still has a process, an environment and settings of its own, and starts Django itself.
"""

import multiprocessing
import os
import subprocess
import sys

from tests.stack import make_room_below

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.warm"])


class Fork:
    """As much of `subprocess.Popen` as tests use. It prints to the files `out` and `err`."""

    def __init__(self, args, env, cwd, out, err):
        self.args = args
        self._process = _context.Process(target=_command, args=(args, env, cwd, out, err))
        self._process.start()

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


@make_room_below
def _command(args, env, cwd, out, err):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    # The server forks its web processes, as it would anywhere.
    multiprocessing.set_start_method(None, force=True)
    for number, name, path in ((1, "stdout", out), (2, "stderr", err)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
        setattr(sys, name, os.fdopen(number, "w", buffering=1, encoding="utf-8"))
    from django.conf import settings
    from django.db import connections

    from evalsite.cli import main

    assert not settings.configured, "tests/warm.py loads something that reads the settings"
    try:
        main(args, prog_name="blindeval")
    finally:
        if settings.configured:
            connections.close_all()
