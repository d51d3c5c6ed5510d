"""`/mcp`: admit a request, then hand it to the MCP SDK, which is loaded when first needed."""

import asyncio
import gc
import importlib
from collections.abc import Awaitable, Callable
from functools import partial

from django.db import OperationalError

from . import tracing
from .asgi_messages import Message, Receive, Scope, Send, refuse, reply, send_with
from .turns import Turns


class McpRoute:
    def __init__(self) -> None:
        self._handle: Callable[[bytes, Scope, Send], Awaitable[None]] | None = None

    async def __call__(
        self, turns: Turns, body: bytes, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """The SDK's work is part of the turn, so it gets the whole body and sends to a queue."""
        sent: asyncio.Queue[Message] = asyncio.Queue()
        async with turns.take():
            await self._answer(turns, body, scope, sent.put)
        await send(sent.get_nowait())
        pieces = (sent.get_nowait().get("body", b"") for _ in range(sent.qsize()))
        await turns.send(send, b"".join(pieces))

    async def _answer(self, turns: Turns, body: bytes, scope: Scope, send: Send) -> None:
        from memory.api.errors import OUTAGE, STATUSES
        from memory.mcp import gate

        tracing.name_route("/mcp")
        headers = {n.decode("latin-1"): v.decode(errors="replace") for n, v in scope["headers"]}
        if "origin" in headers and (cors := gate.cors(headers)):
            send = partial(send_with, cors, send)
            if scope["method"] == "OPTIONS":  # A browser asks first, with no token.
                await reply(send, 200, "text/plain", b"")
                return
        try:
            visit = await turns.run(partial(gate.admit, headers, scope["query_string"]))
        except gate.TurnedAway as refusal:
            is_unknown = refusal.code == "unauthorized"
            challenge = gate.challenge(headers, scope["scheme"]) if is_unknown else {}
            await refuse(send, STATUSES[refusal.code], refusal.code, str(refusal), challenge)
            return
        except OperationalError:
            await refuse(send, 503, OUTAGE.code, OUTAGE.message, {"Retry-After": "1"})
            return
        if scope["method"] == "GET":  # Its stream would carry nothing, and hold its turn for ever.
            message = "/mcp takes POST, and has no stream."
            await refuse(send, 405, "method_not_allowed", message, {"Allow": "POST"})
            return
        if self._handle is None:
            loaded = await asyncio.to_thread(importlib.import_module, "memory.mcp.server")
            self._handle = loaded.handle
            gc.freeze()  # As for what was loaded at the start.
        scope = {
            **scope,
            "as_visitor": lambda work, *given: turns.run(partial(work, visit, *given)),
        }
        await self._handle(body, scope, partial(send_with, visit.reply_headers, send))
