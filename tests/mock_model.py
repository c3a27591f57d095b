"""An OpenAI-compatible model on loopback, which records what it is asked.

Import the `model` fixture into a conftest.py. It sets OPENAI_BASE_URL and OPENAI_API_KEY; for a command in
a process of its own, pass `**model.env` to `Installation`.

    model.answer = lambda body: "some text"               # or a Reply; the default echoes the prompt
    model.script(error(429, retry_after=1), "and then")   # used up first, one for each request
    model.requests, model.prompts, model.most_at_once
"""

import hashlib
import json
import socket
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.db import connection

KEY = "sk-mock-5f0c1d9e7b3a4c68"


@dataclass
class Reply:
    text: str | None = ""
    finish_reason: str = "stop"
    refusal: str | None = None
    model: str | None = None
    """The served model. By default, the one that was asked for."""
    fingerprint: str | None = "fp_mock"
    usage: tuple[int, ...] | None = (10, 5)
    """Tokens of the prompt, of the completion and, where there is a third, in all."""
    error: dict | None = None
    """Inside the choice."""
    status: int = 200
    body: dict | bytes | None = None
    """Sent in place of a completion."""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    drip: float = 0
    """Seconds between the body's bytes."""
    drop: bool = False
    """Close the connection without a word."""

    def content(self, request):
        if self.body is not None:
            return self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()
        message = {"role": "assistant", "content": self.text, "refusal": self.refusal}
        counts = ("prompt_tokens", "completion_tokens", "total_tokens")
        usage = self.usage and dict(zip(counts, self.usage, strict=False))
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        completion = {
            "id": "chatcmpl-mock",
            "object": "chat.completion",
            "created": 0,
            "model": self.model or request["model"],
            "system_fingerprint": self.fingerprint,
            "choices": [choice | ({"error": self.error} if self.error else {})],
            "usage": usage,
        }
        return json.dumps(completion).encode()


def error(status, message="It went wrong.", *, code=None, param=None, retry_after=None):
    body = {"error": {"message": message, "type": "error", "code": code, "param": param}}
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Reply(status=status, body=body, headers=headers)


def meanwhile(step, reply="Fine"):
    """A reply, during the wait for which someone takes this step."""

    def answer(body):
        step()
        connection.close()
        return reply

    return answer


def echo(body):
    """The same for the same messages, and another for others."""
    digest = hashlib.sha256(json.dumps(body["messages"]).encode()).hexdigest()[:8]
    return f"Reply {digest} to: {body['messages'][-1]['content'][:60]}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        mock = self.server.mock
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with mock.lock:
            mock.requests.append(body)
            mock.headers.append({name.lower(): value for name, value in self.headers.items()})
            mock.paths.append(self.path)
            mock.times.append(time.monotonic())
            mock.at_once += 1
            mock.most_at_once = max(mock.most_at_once, mock.at_once)
            reply = mock.scripted.popleft() if mock.scripted else mock.answer
        try:
            reply = reply(body) if callable(reply) else reply
            reply = Reply(reply) if isinstance(reply, str) else reply
            if self.path.partition("?")[0] != "/v1/chat/completions":
                reply = error(404, "No such route.")
            time.sleep(reply.delay)
        finally:
            with mock.lock:
                mock.at_once -= 1
        self.close_connection = reply.drop
        if not reply.drop:
            with suppress(OSError):
                self._send(reply, reply.content(body))

    def _send(self, reply, content):
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        for piece in [content[i : i + 1] for i in range(len(content))] if reply.drip else [content]:
            self.wfile.write(piece)
            time.sleep(reply.drip)

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, *args):
        self.connections = []
        super().__init__(*args)

    def process_request(self, request, client_address):
        self.connections.append(request)
        super().process_request(request, client_address)

    def server_close(self):
        """The product keeps its clients, and each of their connections would keep a thread here."""
        super().server_close()
        for kept in self.connections:
            with suppress(OSError):
                kept.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request, client_address):
        """A client that was killed is no error of the mock's."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class MockModel:
    def __init__(self, answer=echo):
        self.answer, self.scripted, self.lock = answer, deque(), threading.Lock()
        self.requests, self.headers, self.paths, self.times = [], [], [], []
        self.at_once = self.most_at_once = 0
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}

    def script(self, *replies):
        self.scripted.extend(replies)

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.requests]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture
def model(monkeypatch):
    with MockModel() as mock, pytest.MonkeyPatch.context() as own:
        own.setattr("runs.providers.calls.FIRST_WAIT_SECONDS", 0.01)
        # An earlier mock may have had this port, and its client has read that test's environment.
        own.setattr("runs.providers.transport._clients", {})
        for name, value in mock.env.items():
            monkeypatch.setenv(name, value)
        yield mock
