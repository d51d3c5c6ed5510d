"""What the parts of the ASGI application share: its types, and short replies."""

import json
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from functools import partial
from typing import Any

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]


async def refuse(
    send: Send, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> None:
    body = json.dumps({"error": {"code": code, "message": message}}).encode()
    await reply(partial(send_with, headers or {}, send), status, "application/json", body)


async def reply(send: Send, status: int, kind: str, body: bytes) -> None:
    headers = [(b"content-type", kind.encode()), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


async def send_with(headers: Mapping[str, str], send: Send, message: Message) -> None:
    """Add headers to a reply."""
    if message["type"] == "http.response.start":
        added = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        message = {**message, "headers": [*message["headers"], *added]}
    await send(message)
