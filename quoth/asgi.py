"""The server's one application: Django and MCP on a pool of threads, and the worker beside it."""

import asyncio
import gc
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.conf import settings

from quoth.server import heap, logs, metrics, startup, telemetry
from quoth.server.http import intake, probes, tracing
from quoth.server.http.admission import THREADS, Admission, NoRoom, turn_away
from quoth.server.http.asgi_messages import Receive, Scope, Send, refuse
from quoth.server.http.django_route import DjangoRoute
from quoth.server.http.mcp_route import McpRoute
from quoth.server.http.parties import Parties
from quoth.server.http.threads import Threads
from quoth.server.http.turns import Turns

if TYPE_CHECKING:
    from quoth.server.http.forwarding import Forwarding
    from quoth.server.spans import Spans

# A recall lets go of the interpreter's lock about a hundred times. Beside a busy thread it would
# wait Python's usual 5 ms to get it back, each time.
SWITCH_SECONDS = 0.0002
# At Python's usual 700, collections go again and again through runs that wait to be written.
COLLECT_AFTER_OBJECTS = 20_000


class Application:
    def __init__(self) -> None:
        startup.configure()
        logs.capture_strays()
        heap.limit_arenas()
        self._parties, self._threads = Parties(), Threads(THREADS)
        self._admission = Admission(settings.QUOTH_MAX_WAITING)
        self._intake = intake.Intake(settings.QUOTH_REQUEST_BYTES)
        self._django, self._mcp = DjangoRoute(), McpRoute()
        self._spans: Spans | None = None
        self._forwarding: Forwarding | None = None
        if settings.QUOTH_NODE:
            from quoth.server.http import forwarding

            self._forwarding = forwarding.Forwarding(self._parties)
        public = urlsplit(settings.QUOTH_PUBLIC_URL)
        self._secure_host = (b"host", public.netloc.encode()) if public.scheme == "https" else None
        metrics.RUNNING.set_function(lambda: len(self._admission.running))
        metrics.WAITING.set_function(lambda: self._admission.waiting)
        metrics.ASIDE.set_function(lambda: self._admission.aside.taken)
        metrics.UNSENT.set_function(lambda: self._admission.replies.taken)
        import_module(settings.ROOT_URLCONF)
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.set_threshold(COLLECT_AFTER_OBJECTS)
        gc.freeze()  # What is loaded by now stays, so no collection need go through it.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        else:
            await tracing.traced(self._serve, self._spans, scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in probes.PATHS:
            await probes.answer(scope, send)
            return
        if self._forwarding and not self._forwarding.unwrap(scope):
            await refuse(send, 401, "unauthorized", "Only a node may forward a request.")
            return
        if self._secure_host in scope["headers"]:  # For a proxy that sends no X-Forwarded-Proto.
            scope["scheme"] = "https"
        party = await self._parties.of(scope)
        turns = Turns(self._admission, self._threads, party)
        if not self._admission.is_full_for(party):  # Before its body is read.
            with suppress(NoRoom):
                await self._route(turns, scope, receive, send)
                return
        await turn_away(send)

    async def _route(self, turns: Turns, scope: Scope, receive: Receive, send: Send) -> None:
        if intake.is_large_upload(scope):
            await self._answer(turns, None, scope, partial(intake.more_of_upload, receive), send)
        else:
            await self._intake.serve(
                partial(self._answer, turns), turns.party, scope, receive, send
            )

    async def _answer(
        self, turns: Turns, body: bytes | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        passing = self._forwarding
        if passing and await passing.answers(turns.party, body, scope, receive, send):
            return
        if body is not None and scope["path"] in ("/mcp", "/mcp/"):
            await self._mcp(turns, body, scope, receive, send)
        else:
            await self._django(turns, body, scope, receive, send)

    async def _live(self, receive: Receive, send: Send) -> None:
        from memory.services.jobs import background
        from memory.services.projects import files

        await receive()
        self._spans = telemetry.start()
        metrics.CACHED.set_function(lambda: files.OPEN.cache.bytes)
        is_scraped = bool(settings.QUOTH_METRICS_TOKEN)
        chores = {files.OPEN.cool_down: heap.TRIM_SECONDS / 2, heap.trim: heap.TRIM_SECONDS}
        background.start(
            chores | ({metrics.publish: metrics.PUBLISH_SECONDS} if is_scraped else {})
        )
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await asyncio.to_thread(background.stop)
        if is_scraped:
            metrics.publish()
        if self._spans:
            await asyncio.to_thread(self._spans.close)
        await send({"type": "lifespan.shutdown.complete"})
