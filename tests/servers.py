"""Throwaway PostgreSQL and Redis servers. As a script: runs a command with DATABASE_URL set to one."""

import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.machine import free_port, program, wait_for


class Postgres:
    def __init__(self, folder, port, durable):
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")), reverse=True)
        self.bin = Path(program(*debian, "pg_ctl")).resolve().parent
        self.folder, self.port, self.durable = folder, port, durable
        self.url = f"postgres://postgres@127.0.0.1:{port}/postgres"
        # PostgreSQL refuses to run as root.
        self.user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None

    @property
    def pid(self):
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def call(self, name, *args):
        command = [self.bin / name, "-D", self.folder / "data", *args]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def control(self, action):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c max_connections=300"
        options += f" -c fsync={self.durable}"
        self.call("pg_ctl", action, "--wait", "-m", "fast", "-l", self.folder / "log", "-o", options)


@contextmanager
def postgres(durable=True):
    """One that is not durable never waits for the disk, which only a loss of power could tell."""
    folder = Path(tempfile.mkdtemp(prefix="blindeval-postgres-"))
    try:
        server = Postgres(folder, free_port(), durable)
        if server.user is not None:
            os.chown(folder, server.user, -1)
        server.call(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"
        )
        server.control("start")
        try:
            yield server
        finally:
            server.control("stop")
    finally:
        shutil.rmtree(folder)


@contextmanager
def redis():
    """Yields the process, with its address as `url`."""
    port = free_port()
    command = [
        program("redis-server", "valkey-server"),
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        "--save",
        "",
    ]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
    server.url = f"redis://127.0.0.1:{port}/0"
    try:
        wait_for(lambda: _listening(port), "Redis")
        yield server
    finally:
        server.kill()
        server.wait()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


if __name__ == "__main__":
    with postgres(durable=False) as database:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "DATABASE_URL": database.url}))
