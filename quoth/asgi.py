"""The server's one application: Django and MCP on a pool of threads, and the worker beside it."""

import asyncio
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from . import logs, metrics, probes, startup, tracing
from .admission import Admission, turn_away
from .bodies import App, Receive, Scope, Send, with_whole_body
from .mcp_route import McpRoute

THREADS = 8
# Celery workers have their own, or writes that wait for their vectors could shut those out.
THREADS_FOR_WORKERS = 2


class Application:
    def __init__(self) -> None:
        startup.configure()
        logs.capture_strays()
        # Django's own ASGI handler opens a database connection for each request, and is slower.
        handler: Any = WSGIHandler()
        django: Any = WSGIMiddleware(handler, workers=THREADS)
        internal: Any = WSGIMiddleware(handler, workers=THREADS_FOR_WORKERS)
        admission = Admission(THREADS, settings.QUOTH_MAX_WAITING)
        self._django = django, admission
        self._mcp = McpRoute(django.executor), admission
        self._internal = internal, Admission(THREADS_FOR_WORKERS, settings.QUOTH_MAX_WAITING)
        public = urlsplit(settings.QUOTH_PUBLIC_URL)
        self._secure_host = (b"host", public.netloc.encode()) if public.scheme == "https" else None
        metrics.RUNNING.set_function(lambda: admission.running)
        metrics.WAITING.set_function(lambda: admission.waiting)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        else:
            await tracing.traced(self._serve, scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in probes.PATHS:
            await probes.answer(scope, send)
            return
        app, admission = self._destination(scope["path"])
        if admission.is_full:  # Before its body is read.
            await turn_away(send)
            return
        if self._secure_host in scope["headers"]:  # For a proxy that sends no X-Forwarded-Proto.
            scope["scheme"] = "https"
        admitted = partial(admission.run, app)
        await with_whole_body(admitted, scope, receive, send, settings.QUOTH_REQUEST_BYTES)

    def _destination(self, path: str) -> tuple[App, Admission]:
        if path in ("/mcp", "/mcp/"):
            return self._mcp
        return self._internal if path.startswith("/internal/") else self._django

    async def _live(self, receive: Receive, send: Send) -> None:
        from memory.services import background, files

        await receive()
        metrics.CACHED.set_function(lambda: files.OPEN.cached_bytes)
        is_scraped = bool(settings.QUOTH_METRICS_TOKEN)
        background.start({metrics.publish: metrics.PUBLISH_SECONDS} if is_scraped else {})
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await asyncio.to_thread(background.stop)
        if is_scraped:
            metrics.publish()
        await send({"type": "lifespan.shutdown.complete"})
