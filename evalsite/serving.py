"""The production web server."""

import multiprocessing
import os
import socket
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

import click
from django.conf import settings
from django.db import DatabaseError, connection, connections
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server import Server

from evaluations.core.errors import Refused
from runs.providers.environment import configured

from .loading import for_good, without

THREADS = 4
UNUSED_EXTRAS = ("django.contrib.postgres", "requests", "markdown", "pygments")
"""Django REST framework loads them where they are installed, for what we do not use: a sixth of the start."""


def check_port(host: str, port: int) -> str:
    """The address to listen on. Granian would share a port that is taken, and half the requests with it."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.create_server((host, port), family=family):
            return str(address[0])
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refused(
            f"Cannot listen on {host}:{port}: {cause}. Choose another with --host or --port."
        ) from None


def run_server(address: str, port: int, workers: int, greeting: str) -> None:
    connections.close_all()
    server = Server(
        "evalsite.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        # A score waits for a model on a thread of its own. Threads that nothing needs would slow the others.
        blocking_threads=THREADS + (settings.SCORES_AT_ONCE if configured() else 0),
        # It counts connections, and each open browser keeps several.
        backpressure=2048,
        backlog=2048,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    )
    server.on_startup(lambda: click.echo(greeting))
    server.serve(target_loader=_load_application)
    if connection.vendor == "sqlite":
        # The web processes end without closing theirs. The last to close leaves the database as one file.
        with suppress(DatabaseError):
            connection.ensure_connection()


def load_routes() -> None:
    with without(*UNUSED_EXTRAS):
        import_module("rest_framework.compat")
    import_module(settings.ROOT_URLCONF)


def _load_application(target: str) -> Any:
    """Runs in each web process."""
    with for_good():
        from .wsgi import application

        load_routes()

    threading.Thread(target=_end_with_parent, daemon=True).start()
    threading.Thread(target=_take_jobs, daemon=True).start()
    return application


def _take_jobs() -> None:
    """Without Redis the server is its own worker. Until there is work, that is one read a second."""
    if not settings.REDIS_URL:
        from runs.jobs.workers import WorkerPool

        WorkerPool().start()


def _end_with_parent() -> None:
    """A web process that outlived a killed parent would keep the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
