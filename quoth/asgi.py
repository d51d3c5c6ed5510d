"""The server's one application: Django and MCP on a pool of threads, and the worker beside it."""

import asyncio
import gc
from functools import partial
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from . import logs, metrics, probes, startup, tracing
from .admission import Admission, turn_away
from .bodies import Receive, Scope, Send, is_large_upload, with_whole_body
from .intake import Intake
from .mcp_route import McpRoute

THREADS = 8
# Celery workers have their own, or writes that wait for their vectors could shut those out.
THREADS_FOR_WORKERS = 2
THREADS_FOR_UPLOADS = 2  # An upload holds its thread for as long as its sender takes.


class _Pool:
    def __init__(self, threads: int) -> None:
        # Django's own ASGI handler opens a database connection for each request, and is slower.
        self.django: Any = WSGIMiddleware(WSGIHandler(), workers=threads)  # type: ignore[arg-type]
        self.admission = Admission(threads, settings.QUOTH_MAX_WAITING)


class Application:
    def __init__(self) -> None:
        startup.configure()
        logs.capture_strays()
        self._pages = _Pool(THREADS)
        self._workers, self._uploads = _Pool(THREADS_FOR_WORKERS), _Pool(THREADS_FOR_UPLOADS)
        self._mcp = McpRoute(self._pages.django.executor)
        self._intake = Intake(settings.QUOTH_REQUEST_BYTES)
        public = urlsplit(settings.QUOTH_PUBLIC_URL)
        self._secure_host = (b"host", public.netloc.encode()) if public.scheme == "https" else None
        metrics.RUNNING.set_function(lambda: self._pages.admission.running)
        metrics.WAITING.set_function(lambda: self._pages.admission.waiting)
        import_module(settings.ROOT_URLCONF)
        gc.freeze()  # What is loaded by now stays, so no collection need go through it.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        else:
            await tracing.traced(self._serve, scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in probes.PATHS:
            await probes.answer(scope, send)
            return
        if self._secure_host in scope["headers"]:  # For a proxy that sends no X-Forwarded-Proto.
            scope["scheme"] = "https"
        pool = self._pool_for(scope)
        app = self._mcp if scope["path"] in ("/mcp", "/mcp/") else pool.django
        admitted = partial(pool.admission.run, app)
        if pool.admission.is_full:  # Before its body is read.
            await turn_away(send)
        elif pool is self._uploads:  # These go to disk as they come.
            await with_whole_body(admitted, scope, receive, send, settings.QUOTH_REQUEST_BYTES)
        else:
            await self._intake.serve(admitted, scope, receive, send)

    def _pool_for(self, scope: Scope) -> _Pool:
        if is_large_upload(scope):
            return self._uploads
        return self._workers if scope["path"].startswith("/internal/") else self._pages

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
