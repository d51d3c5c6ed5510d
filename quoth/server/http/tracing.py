"""Give each request an id, a line in the log, a place in the metrics, and maybe spans."""

import logging
import os
import re
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from http import HTTPMethod
from typing import TYPE_CHECKING

from django.http import HttpRequest, HttpResponse

from .. import metrics
from ..logs import REQUEST_ID
from .asgi_messages import App, Message, Receive, Scope, Send

if TYPE_CHECKING:
    from ..spans import Spans

logger = logging.getLogger("quoth.requests")

HEADER = b"x-request-id"
CLIENT_LEFT = 499  # As nginx has it.

# A proxy's id is kept. Anything else that is sent in its place could be text.
_GIVEN_ID = re.compile(rb"[0-9a-fA-F-]{16,64}")
_ROUTINE = ("/healthz", "/readyz", "/metrics", "/static/", "/internal/")

Handler = Callable[[HttpRequest], HttpResponse]


@dataclass(slots=True)
class _Trace:
    route: str = "unrouted"
    status: int = CLIENT_LEFT


_TRACE: ContextVar[_Trace | None] = ContextVar("trace", default=None)


def name_route(route: str) -> None:
    """A pattern, never the path: that can hold an end user's name or a one-time link."""
    if trace := _TRACE.get():
        trace.route = route


def route_names(get_response: Handler) -> Handler:
    """Django middleware."""
    from memory.services.usage.request_log import readable

    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.resolver_match:
            name_route(readable(request.resolver_match.route))
        elif request.path_info.startswith("/static/"):
            name_route("/static/{file}")
        return response

    return handle


async def traced(
    app: App, spans: "Spans | None", scope: Scope, receive: Receive, send: Send
) -> None:
    """Each request is a task of its own, so the context variables need no resetting."""
    given = next((value for name, value in scope["headers"] if name == HEADER), b"")
    request_id = given.decode() if _GIVEN_ID.fullmatch(given) else os.urandom(16).hex()
    trace, began = _Trace(), time.perf_counter()
    REQUEST_ID.set(request_id)
    _TRACE.set(trace)
    notes = spans.begin(dict(scope["headers"])) if spans else None

    async def reply(message: Message) -> None:
        if message["type"] == "http.response.start":
            trace.status = message["status"]
            message = {**message, "headers": [*message["headers"], (HEADER, request_id.encode())]}
        await send(message)

    try:
        await app(scope, receive, reply)
    except Exception:
        trace.status = 500
        raise
    finally:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        _report(method, trace.route, trace.status, time.perf_counter() - began)
        if spans and notes and not trace.route.startswith(_ROUTINE):
            spans.end(notes, method, trace.route, trace.status, request_id)


def _report(method: str, route: str, status: int, seconds: float) -> None:
    metrics.count_request(method, route, status, seconds)
    level = logging.DEBUG if status < 400 and route.startswith(_ROUTINE) else logging.INFO
    level = logging.WARNING if status >= 500 else level
    if logger.isEnabledFor(level):
        took = round(seconds * 1000, 1)
        fields = {"method": method, "route": route, "status": status, "milliseconds": took}
        message = f"{method} {route} {status} in {took} ms"
        record = logging.LogRecord(logger.name, level, __file__, 0, message, None, None)
        record.fields = fields
        logger.handle(record)  # `log` would first search the stack for this line.
