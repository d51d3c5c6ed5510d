"""Meter a request, whichever interface it came through, and read the log of them."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from http import HTTPMethod
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Case, Q, QuerySet, When
from pydantic import AfterValidator

from accounts.access import Authority, Caller
from memory.models import LoggedRequest, Sighting
from quoth.types.common.paging import KeyPaging
from quoth.types.common.validation import Input, Name, Time

from .. import pagination
from . import events, rate_limits
from .rate_limits import Allowance, LimitReached, Resource

_PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")
# A product's name, and a second word unless it is a version: `quoth-hook/claude-code`.
_CLIENT = re.compile(r"[a-z][a-z0-9_.-]{0,31}(/(?!v\d)[a-z][a-z0-9_-]{0,29})?")


@dataclass(slots=True)
class LogEntry:
    status: int = 500
    """For the adapter to set. Left alone, the request is taken to have failed."""
    allowances: dict[Resource, Allowance] = field(default_factory=dict)
    users: set[str] = field(default_factory=set)
    """The end users that it was for."""

    @property
    def headers(self) -> dict[str, str]:
        """For the reply: the key's rate limit, and a warning of any limit that is close."""
        rate = self.allowances.get("requests")
        near = [f"{a.resource}={a.used}/{a.limit}" for a in self.allowances.values() if a.is_near]
        warning = {"X-RateLimit-Warning": ", ".join(near)} if near else {}
        return (rate.headers() if rate else {}) | warning


_SERVING: ContextVar[LogEntry] = ContextVar("serving")


def note_user(user_id: str) -> None:
    """The request that is being served counts as theirs, unless it is for other users too."""
    if entry := _SERVING.get(None):
        entry.users.add(user_id)


@cache
def readable(pattern: str) -> str:
    """One of Django's routes, as logs and metrics name it."""
    return "/" + _PARAMETER.sub(r"{\1\2}", pattern).strip("^$")


@contextmanager
def metered(by: Authority, method: str, route: str, user_agent: str = "") -> Iterator[LogEntry]:
    """Hold a request to its key's rate limit, time it and log it.

    `route` is a pattern or a tool's name, and never holds what the caller sent. An organization
    key has the server's rate limit, and is in no project's log.
    """
    entry, began = LogEntry(), time.perf_counter()
    token, serving = rate_limits.MET.set(entry.allowances), _SERVING.set(entry)
    try:
        if by.key:
            rate_limits.take_turn(by.key)
        yield entry
    except LimitReached:
        entry.status = 429
        raise
    finally:
        rate_limits.MET.reset(token)
        _SERVING.reset(serving)
        if isinstance(by, Caller):
            _log(by, entry, method, route, user_agent, (time.perf_counter() - began) * 1000)


def _log(
    caller: Caller, entry: LogEntry, method: str, route: str, user_agent: str, milliseconds: float
) -> None:
    client, rate = _CLIENT.match(user_agent[:100].lower()), entry.allowances.get("requests")
    status_class = entry.status // 100
    fields = {
        "method": method if method in HTTPMethod.__members__ else "OTHER",
        "route": route[:200],
        "status": entry.status,
        "status_class": status_class,
        "milliseconds": round(milliseconds, 2),
        "interface": caller.interface,
        "client": client[0] if client else "",
    }
    counts = {"requests": 1, "refused": int(status_class == 4), "failed": int(status_class == 5)}
    strained = rate is not None and rate.is_near
    user_id = caller.user_id or (entry.users.pop() if len(entry.users) == 1 else "")
    events.EVENTS.add(events.UsageEvent(caller, counts, user_id, request=fields, strained=strained))


def _status(text: str) -> str:
    if not re.fullmatch("[1-5]([0-9]{2}|xx)", text):
        raise ValueError("must be a status such as 429, or a class of them such as 4xx")
    return text


class RequestFilter(Input):
    status: Annotated[str, AfterValidator(_status)] | None = None
    """Such as `429` or `4xx`."""
    route: Name | None = None
    """As the log has it, such as `/api/v1/records/{record_id}`."""
    key_id: UUID | None = None
    interface: Name | None = None
    since: Time | None = None
    until: Time | None = None


class RequestQuery(KeyPaging, RequestFilter):
    """Which requests to list, newest first."""


@dataclass(frozen=True, slots=True)
class ServedRequest:
    at: datetime
    method: str
    route: str
    status: int
    milliseconds: float
    key_id: UUID | None
    key_name: str | None
    interface: str
    client: str | None
    key_prefix: str | None


@dataclass(frozen=True, slots=True)
class RequestPage:
    next: str | None
    results: list[ServedRequest]


@dataclass(frozen=True, slots=True)
class SeenClient:
    interface: str
    client: str | None
    """From `User-Agent`, in lower case and without its version."""
    last_seen_at: datetime


@dataclass(frozen=True, slots=True)
class SeenClients:
    results: list[SeenClient]

    def last_seen(self, *, interface: str | None = None, client: str = "") -> datetime | None:
        """`client` is a label or its beginning, so `quoth-hook` covers every agent's hook."""
        matching = (
            seen.last_seen_at
            for seen in self.results
            if interface in (None, seen.interface) and (seen.client or "").startswith(client)
        )
        return max(matching, default=None)


def search(caller: Caller, params: Mapping[str, Any]) -> RequestPage:
    caller.require("admin")
    query = RequestQuery.parse(params)
    if not query.cursor:
        events.EVENTS.flush_everywhere()
    rows = _matching(query).filter(project=caller.project).prefetch_related("key")
    found, cursor = pagination.page(rows, "at", query)
    return RequestPage(cursor, [_served(row) for row in found])


def clients(caller: Caller) -> SeenClients:
    """Each kind of client that has called, the latest first."""
    events.prepare_to_read(caller)
    seen = Sighting.objects.filter(project=caller.project).order_by("-at")
    return SeenClients([SeenClient(one.interface, one.client or None, one.at) for one in seen])


def _matching(query: RequestFilter) -> QuerySet[LoggedRequest]:
    status_class = int(query.status[0]) if query.status else None
    exact = int(query.status) if query.status and query.status.isdecimal() else None
    rows = LoggedRequest.objects.filter(
        _given(status_class=status_class, status=exact, at__gte=query.since, at__lt=query.until)
    )
    source = _given(route=query.route, key=query.key_id, interface=query.interface)
    if source and status_class not in (None, 2):
        # Errors are few, so theirs is the index to read. Inside CASE, no other one can be chosen.
        return rows.filter(Case(When(source, then=True), default=False))
    return rows.filter(source)


def _given(**tests: Any) -> Q:
    return Q(**{test: value for test, value in tests.items() if value is not None})


def _served(row: LoggedRequest) -> ServedRequest:
    what = (row.at, row.method, row.route, row.status, row.milliseconds)
    name, prefix = (row.key.name, row.key.prefix) if row.key else (None, None)
    return ServedRequest(*what, row.key_id, name, row.interface, row.client or None, prefix)
