"""Verifying a bundle, with no database and no network."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import IO

from pydantic import JsonValue

from ..errors import Refused
from .archive import Failed, Reader
from .checks import CHECKS
from .checks.log import published_receipt
from .checks.plan import published_commitment
from .committed import MALFORMED
from .contents import Contents


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class Verification:
    checks: list[Check]
    unproved: list[str]
    """What even a bundle that passes leaves open, for want of a published value."""
    study: dict[str, JsonValue] | None
    """Of a bundle that passes: what it is, and the headline that its ratings give."""

    @property
    def ok(self) -> bool:
        return all(check.ok for check in self.checks)

    def as_json(self) -> dict[str, JsonValue]:
        return {"ok": self.ok, **asdict(self)}


def open_bundle(file: IO[bytes], name: str) -> Contents:
    return Contents(Reader(file, name))


def verify(bundle: Contents, *, commitment: str | None = None, receipt: str | None = None) -> Verification:
    """`commitment` and `receipt` are the values that were published at launch and at close."""
    wanted, unproved = dict(CHECKS), []
    if commitment is None:
        unproved.append("Without the commitment published at launch, nothing shows when the plan was fixed.")
    else:
        wanted["published_commitment"] = partial(published_commitment, given=_hash(commitment, "commitment"))
    if receipt is None:
        unproved.append(
            "Without the receipt published at close, the ratings and the log could have been rewritten together."
        )
    else:
        wanted["published_receipt"] = partial(published_receipt, given=_hash(receipt, "receipt"))
    checks = [_run(name, check, bundle) for name, check in wanted.items()]
    checks = [check for check in checks if check.detail]
    if not all(check.ok for check in checks):
        return Verification(checks, unproved, None)
    stated = ("study", "title", "simulated", "commitment", "receipt", "head")
    study = {name: bundle.reader.manifest[name] for name in stated}
    return Verification(checks, unproved, study | {"headline": bundle.recomputed.headline})


def _hash(given: str, name: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", cleaned := given.strip().lower()):
        raise Refused(f"The {name} must be 64 hexadecimal digits. Copy it again from where it was published.")
    return cleaned


def _run(name: str, check: Callable[[Contents], str], bundle: Contents) -> Check:
    try:
        return Check(name, True, check(bundle))
    except Failed as failure:
        # It may quote the bundle.
        return Check(name, False, "".join(c if c.isprintable() else "\ufffd" for c in str(failure)[:1500]))
    except MALFORMED:
        return Check(name, False, "A value that this check needs is missing or of the wrong kind.")
