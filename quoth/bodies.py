"""Read a request's body before a thread takes the request.

A slow sender then holds no thread, and a chunked body, which Django reads as empty, gets a length.
A large upload to import is the exception: its view checks the caller first, and then copies it to
disk piece by piece, under limits of its own.
"""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from functools import partial
from typing import Any

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

_FRAMING = (b"content-length", b"transfer-encoding")
_UPLOAD = re.compile(r"/api/v1/imports|/p/[\w-]+/sources/imports/upload/")
SMALL_UPLOAD_BYTES = 1024**2
STALL_SECONDS = 60


async def with_whole_body(app: App, scope: Scope, receive: Receive, send: Send, most: int) -> None:
    if is_large_upload(scope):
        await app(scope, partial(_more_of_upload, receive), send)
        return
    declared = int(dict(scope["headers"]).get(b"content-length", 0))
    chunks: list[bytes] = []
    size, more = 0, True
    while more and max(size, declared) <= most:
        message = await receive()
        if message["type"] == "http.disconnect":
            return
        chunks.append(message.get("body", b""))
        size, more = size + len(chunks[-1]), message.get("more_body", False)
    if max(size, declared) > most:
        limit = f"A request may be at most {most // 1024**2} MB. Send it in several parts."
        await refuse(send, 413, "too_large", limit)
        return
    waiting: list[Message] = [{"type": "http.request", "body": b"".join(chunks)}]
    chunks.clear()

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    headers = [header for header in scope["headers"] if header[0] not in _FRAMING]
    await app({**scope, "headers": [*headers, (b"content-length", b"%d" % size)]}, replay, send)


def is_large_upload(scope: Scope) -> bool:
    if scope["method"] != "POST" or not _UPLOAD.fullmatch(scope["path"]):
        return False
    headers = dict(scope["headers"])
    # A page's form would be read for its CSRF token, before anyone is known to be signed in.
    is_file = headers.get(b"content-type") == b"application/octet-stream"
    size = int(headers.get(b"content-length", 0))
    is_large = size > SMALL_UPLOAD_BYTES or b"transfer-encoding" in headers
    return is_large and (is_file or scope["path"].startswith("/api/"))


async def _more_of_upload(receive: Receive) -> Message:
    """Raises an OSError in the thread that reads, which would take a lost sender for the end."""
    message = await asyncio.wait_for(receive(), STALL_SECONDS)
    if message["type"] == "http.disconnect":
        raise ConnectionResetError
    return message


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
