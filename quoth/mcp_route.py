"""`/mcp`: admit a request, then hand it to the MCP SDK, which is loaded when first needed."""

import asyncio
import importlib
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Any, TypeVar

from django.db import close_old_connections

from .bodies import App, Message, Receive, Scope, Send, refuse

T = TypeVar("T")


class McpRoute:
    def __init__(self, threads: Executor) -> None:
        self._threads = threads
        self._handle: App | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from memory.api.errors import STATUSES
        from memory.mcp import gate

        headers = {n.decode("latin-1"): v.decode(errors="replace") for n, v in scope["headers"]}
        try:
            visit = await self._run(gate.admit, headers, scope["query_string"])
        except gate.TurnedAway as refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.code == "unauthorized" else {}
            reply = partial(_send_with, challenge, send)
            await refuse(reply, STATUSES[refusal.code], refusal.code, str(refusal))
            return
        if self._handle is None:
            loaded = await asyncio.to_thread(importlib.import_module, "memory.mcp.server")
            self._handle = loaded.handle
        scope = {**scope, "as_visitor": lambda work, *given: self._run(work, visit, *given)}
        await self._handle(scope, receive, partial(_send_with, visit.reply_headers, send))

    async def _run(self, work: Callable[..., T], *given: Any) -> T:
        """On Django's threads, whose database connections are looked after as for its requests."""

        def run() -> T:
            close_old_connections()
            try:
                return work(*given)
            finally:
                close_old_connections()

        return await asyncio.get_running_loop().run_in_executor(self._threads, run)


async def _send_with(headers: dict[str, str], send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        added = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        message = {**message, "headers": [*message["headers"], *added]}
    await send(message)
