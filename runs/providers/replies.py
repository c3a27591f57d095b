"""What an exchange means: a completion, or a named failure. The client checks none of this."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from evaluations.core.content.replies import problem_of

from ..models import Call
from .environment import Provider, scrub, scrub_message, variable
from .transport import Exchange

EMPTY, REFUSED, CUT_OFF, BROKEN_OFF = "empty", "refused", "cut off", "broken off"
_THOUGHTS = ("thinking", "reasoning", "reasoning_text")
# Providers disagree on statuses, so these causes are known by their words.
_THIS_REQUEST = re.compile(
    r"(?i)context[ _](length|window|size)|too long|maximum (context|model len)|at least 1, got (-|0)"
    r"|moderation|was flagged|content[ _](filter|policy|management)|guardrail"
)
_BAD_KEY = re.compile(
    r"(?i)api[ _-]?key[ _](is )?(not valid|invalid|not found|expired)|(incorrect|valid)[ _](x-)?api[ _-]?key"
)
_NO_CREDIT = re.compile(
    r"(?i)insufficient[ _](quota|credit|balance|funds)|credit balance|billing[ _]hard[ _]limit|api usage limit"
)
_CREDIT_IS_HELD = re.compile(r"(?i)in[ _-]flight")
_NO_MODEL = re.compile(r"(?i)model.{0,200}(not[ _]found|not exist|deprecated|decommissioned|retired)")


@dataclass(frozen=True)
class Failure:
    kind: str
    """`key`, `quota`, `model`, `parameter`, `request`, `rate`, `server`, `broken`, `garbled`, `timeout`,
    `unreachable`, `dropped` or `oversized`."""
    message: str
    retry_after: float | None = None


def parsed(content: bytes) -> Any:
    """NaN and infinities become null, as neither database stores them."""

    def finite(text: str) -> float | None:
        return float(text) if math.isfinite(float(text)) else None

    try:
        return scrub(json.loads(content, parse_constant=finite, parse_float=finite))
    except (ValueError, RecursionError):
        return None


def _choice(reply: Any) -> Mapping[str, Any]:
    choices = reply.get("choices") if isinstance(reply, dict) else None
    return choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}


def _broke_off(reply: Any) -> bool:
    """A provider that fails in mid-answer has sent its 200 already, and can only say so in the body."""
    choice = _choice(reply)
    problem = problem_of(_text(choice.get("finish_reason")))
    failed = choice and (choice.get("error") or reply.get("error"))
    return problem == BROKEN_OFF or bool(failed and problem != REFUSED)


def read_completion(reply: Any, *, into: Call) -> bool:
    """False where this is no chat completion, or one that broke off. Its tokens count all the same."""
    choice = _choice(reply)
    if not isinstance(message := choice.get("message"), dict):
        return False
    into.reply = reply
    _add_usage(reply.get("usage"), into)
    if _broke_off(reply):
        return False
    content = message.get("content")
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict) and part.get("type") not in _THOUGHTS)
        content = "".join(_text(part.get("text")) for part in parts)
    text, refusal, finish = _text(content), _text(message.get("refusal")), _text(choice.get("finish_reason"))
    into.problem = REFUSED if refusal else problem_of(finish) or ("" if text.strip() else EMPTY)
    into.error, into.text, into.finish_reason = "", text or refusal, finish
    into.served_model, into.fingerprint = _text(reply.get("model")), _text(reply.get("system_fingerprint"))
    return True


def _add_usage(usage: Any, call: Call) -> None:
    usage = usage if isinstance(usage, dict) else {}
    sent, received, total = (
        _count(usage.get(f"{name}_tokens")) for name in ("prompt", "completion", "total")
    )
    if sent is not None:
        call.input_tokens = (call.input_tokens or 0) + sent
        # Some providers charge for thinking, but count it only in the total.
        if total is not None and total - sent > (received or 0):
            received = total - sent
    if received is not None:
        call.output_tokens = (call.output_tokens or 0) + received


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 10**9 else None


def failure(provider: Provider, body: Mapping[str, Any], exchange: Exchange, reply: Any) -> Failure:
    who, status = f'The provider "{provider.name}"', exchange.status
    url, at_once = variable(provider.name, "URL"), variable(provider.name, "CONCURRENCY")
    if status is None:
        cause = {
            "timeout": f"gave no whole reply in {provider.timeout:g} seconds. "
            f"Raise {variable(provider.name, 'TIMEOUT')} if it needs longer",
            "unreachable": f"cannot be reached. Check {url}, and that it is running",
            "dropped": "dropped the connection. Try again later",
            "oversized": "sent a reply of more than 20 MB. Set a token limit",
        }[exchange.fault]
        return Failure(exchange.fault, f"{who} {cause}.")
    if status < 300 and _broke_off(reply):
        # The body holds the half-written output, which must not be quoted under its system's name.
        return Failure("broken", f"{who} broke off its reply. Try again later.")
    reply = reply[0] if isinstance(reply, list) and reply else reply  # Gemini puts its error into a list.
    error = reply.get("error", reply) if isinstance(reply, dict) else None
    details = error if isinstance(error, dict) else {"message": error}
    message = str(
        details.get("message") or details.get("detail") or exchange.content.decode(errors="replace")
    )
    message = " ".join(scrub_message(message[:20_000]).split())[:400]
    codes = f"{details.get('code')} {details.get('type')}"
    named = f"{details.get('param')} {message}"
    refused = [
        key for key in body if key not in ("model", "messages") and re.search(rf"\b{re.escape(key)}\b", named)
    ]
    said, wait = f"{codes} {message}", _retry_after(exchange.headers)
    quote = f"It said (HTTP {status}): {message}" if message else f"It answered HTTP {status}."
    if status < 300 and isinstance(code := details.get("code"), int) and 400 <= code < 600:
        status = code
    if status < 300 and not (isinstance(reply, dict) and reply.get("error")):
        kind, cause = "garbled", f"sent something that is no chat completion. Check {url}"
    elif status == 402 and (wait is not None or _CREDIT_IS_HELD.search(said)):
        kind, cause = "rate", f"holds the credit for other calls. Add credit or lower {at_once}, then retry"
    elif status == 402 or _NO_CREDIT.search(said):
        kind, cause = "quota", "says that the quota is used up. Add credit, then retry"
    elif status in (400, 403, 413, 422) and _THIS_REQUEST.search(said):
        kind, cause = "request", "refuses this request"
    elif (
        status == 401
        or (status == 403 and "model_not_found" not in codes)
        or (status == 400 and _BAD_KEY.search(said))
    ):
        kind, cause = "key", f"does not accept the key. Check {variable(provider.name, 'KEY')}"
    elif status == 429:
        kind, cause = "rate", f"limits the rate. Lower {at_once}, then retry"
    elif status < 300 or status >= 500 or status in (408, 409):
        kind, cause = "server", "failed. Try again later"
    elif status in (404, 410) or "model_not_found" in codes or (_NO_MODEL.search(message) and not refused):
        kind, cause = "model", f'does not serve the model "{body["model"]}". Check its name, and {url}'
    elif refused:
        name = str(details["param"]) if details.get("param") in refused else refused[0]
        value = json.dumps(body[name])[:60]
        kind = "parameter"
        way_out = "write `temperature: null` to request none" if name == "temperature" else "remove it"
        cause = f"refuses {name}: {value}. It is requested as pinned, so change it or {way_out}"
        if name == "max_tokens":
            cause += "; newer models take max_completion_tokens"
    else:
        kind, cause = "request", "refuses this request"
    return Failure(kind, f"{who} {cause}. {quote}", wait)


def unquoted(message: str) -> str:
    """A failure's message without the provider's own words, which may quote the text."""
    return message.partition(" It said ")[0]


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0.0, (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds())
    except (KeyError, TypeError, ValueError):
        return None
