"""How a limit is reported to a caller, and the rate limit of a key."""

import math
import time
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from django.conf import settings

from accounts.models import ApiKey, Key
from quoth.types.errors import Forbidden

from . import counters

Resource = Literal["requests", "recalls", "records", "storage"]

WARN_FROM = 0.8
WINDOW_SECONDS = 60
STORAGE_RETRY_SECONDS = 3600  # Time frees no storage. This only keeps a client from hammering.


@dataclass(frozen=True, slots=True)
class Allowance:
    """How much of one limit has been used. Storage is in bytes."""

    resource: Resource
    used: int
    limit: int | None
    resets_at: datetime | None

    @property
    def is_near(self) -> bool:
        return self.limit is not None and self.used >= self.limit * WARN_FROM

    @property
    def is_spent(self) -> bool:
        return self.limit is not None and self.used >= self.limit

    def headers(self) -> dict[str, str]:
        reset = self.resets_at and {"X-RateLimit-Reset": str(math.ceil(self.resets_at.timestamp()))}
        return {
            "X-RateLimit-Resource": self.resource,
            "X-RateLimit-Limit": str(self.limit),
            "X-RateLimit-Remaining": str(max(0, (self.limit or 0) - self.used)),
            **(reset or {}),
        }


class LimitReached(Forbidden):
    """Nothing was done. Every interface answers it with 429 and these headers."""

    def __init__(self, message: str, allowance: Allowance) -> None:
        super().__init__(message)
        self.code = "rate_limited" if allowance.resource == "requests" else "quota_exceeded"
        end = allowance.resets_at
        wait = math.ceil(end.timestamp() - time.time()) if end else STORAGE_RETRY_SECONDS
        self.headers = allowance.headers() | {"Retry-After": str(max(1, wait))}


MET: ContextVar[dict[Resource, Allowance] | None] = ContextVar("allowances", default=None)
"""The limits that the request in hand has met, for its reply's headers."""


def note(allowance: Allowance) -> None:
    if allowance.limit is not None and (met := MET.get()) is not None:
        met[allowance.resource] = allowance


def rate_of(key: Key) -> int | None:
    own = key.requests_per_minute if isinstance(key, ApiKey) else None
    return (settings.QUOTH_REQUESTS_PER_MINUTE if own is None else own) or None


def take_turn(key: Key) -> None:
    """Count a request, or refuse it. A key's minute begins with its first request."""
    if (limit := rate_of(key)) is None:
        return
    name = f"rate-{key.id}"
    # All that a project's key asks is answered by one node.
    is_spread = settings.QUOTH_NODE and not isinstance(key, ApiKey)
    with (
        counters.across_nodes(name, WINDOW_SECONDS)
        if is_spread
        else counters.shared(name) as window
    ):
        now = time.time()
        if not 0 <= now - window.get("began", 0) < WINDOW_SECONDS:
            window.update(began=now, used=0)
        is_spent = window["used"] >= limit
        window["used"] += not is_spent
    resets_at = datetime.fromtimestamp(window["began"] + WINDOW_SECONDS, UTC)
    note(allowance := Allowance("requests", window["used"], limit, resets_at))
    if is_spent:
        raise LimitReached(f"This key's limit of requests is {limit:,} a minute.", allowance)


def forget_idle_keys() -> None:
    counters.drop("rate-", idle_seconds=10 * WINDOW_SECONDS)
