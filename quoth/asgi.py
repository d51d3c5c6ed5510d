"""The server's one application: Django and MCP on a pool of threads, and the worker beside it."""

import asyncio
import signal
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from . import processes, startup
from .bodies import Receive, Scope, Send, with_whole_body
from .mcp_route import McpRoute

THREADS = 8


class Application:
    def __init__(self) -> None:
        processes.end_with_parent(signal.SIGTERM)
        startup.configure()
        # Django's own ASGI handler opens a database connection for each request, and is slower.
        self._django: Any = WSGIMiddleware(WSGIHandler(), workers=THREADS)  # type: ignore[arg-type]
        self._mcp = McpRoute(self._django.executor)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        else:
            app = self._mcp if scope["path"] in ("/mcp", "/mcp/") else self._django
            await with_whole_body(app, scope, receive, send, settings.QUOTH_REQUEST_BYTES)

    async def _live(self, receive: Receive, send: Send) -> None:
        from memory.services import background

        await receive()
        background.start()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await asyncio.to_thread(background.stop)
        await send({"type": "lifespan.shutdown.complete"})
