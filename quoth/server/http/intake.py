"""Read a request's body before it takes a turn, within its party's share of memory.

A slow sender then holds no thread, and a chunked body, which Django reads as empty, gets a length.
A large upload to import is the exception: its view checks the caller first, and then copies it to
disk piece by piece, under limits of its own.
"""

import asyncio
import gc
import re
from collections.abc import Awaitable, Callable

from . import connections
from .admission import NoRoom
from .asgi_messages import Message, Receive, Scope, Send, refuse
from .budgets import Budget
from .parties import Party

MOST_BODIES = 8  # Of the largest size.
SMALL_BYTES = 256 * 1024  # These have a budget of their own, so large ones cannot shut out recalls.
MOST_SMALL = 512
SMALL_UPLOAD_BYTES = 1024**2
SLOWEST_BYTES_A_SECOND = 2048
COLLECT_AFTER_BYTES = 16 * 1024**2

_FRAMING = (b"content-length", b"transfer-encoding")
_UPLOAD = re.compile(r"/api/v1/imports|/p/[\w-]+/sources/imports/upload/")

Route = Callable[[bytes, Scope, Receive, Send], Awaitable[None]]


class _TooLarge(Exception):
    pass


class _Share:
    """What one body holds of the two budgets."""

    def __init__(self, small: Budget, large: Budget, party: Party) -> None:
        self.size = 0
        self._small, self._large, self._party = small, large, party

    def grow(self, more: int) -> None:
        if more and not self._budget(self.size + more).has_room(self._party):
            raise NoRoom
        self.release()
        self.size += more
        self._budget(self.size).take(self._party, self.size)

    def release(self) -> None:
        self._budget(self.size).release(self._party, self.size)

    def _budget(self, size: int) -> Budget:
        return self._large if size > SMALL_BYTES else self._small


class Intake:
    def __init__(self, largest: int) -> None:
        self._largest = largest
        self._budgets = Budget(MOST_SMALL * SMALL_BYTES), Budget(MOST_BODIES * largest)
        self._uncollected = 0

    async def serve(
        self, route: Route, party: Party, scope: Scope, receive: Receive, send: Send
    ) -> None:
        share = _Share(*self._budgets, party)
        try:
            if (body := await self._body(share, scope, receive, send)) is not None:
                headers = [header for header in scope["headers"] if header[0] not in _FRAMING]
                headers.append((b"content-length", b"%d" % len(body)))
                await route(body, {**scope, "headers": headers}, receive, send)
        finally:
            share.release()
            self._collect(share.size)

    async def _body(
        self, share: _Share, scope: Scope, receive: Receive, send: Send
    ) -> bytes | None:
        """None if it was refused, or its sender left."""
        try:
            if int(dict(scope["headers"]).get(b"content-length", 0)) > self._largest:
                raise _TooLarge
            return await self._read(share, receive)
        except _TooLarge:
            most = self._largest // 1024**2
            limit = f"A request may be at most {most} MB. Send it in several parts."
            await refuse(send, 413, "too_large", limit)
        except TimeoutError:
            message = "The request's body came too slowly. Nothing was done, so send it again."
            await refuse(send, 408, "timeout", message, {"Connection": "close"})
        return None

    async def _read(self, share: _Share, receive: Receive) -> bytes | None:
        """Each piece earns time, so a sender that trickles runs out as one that stops does."""
        pieces: list[bytes] = []
        now = asyncio.get_running_loop().time
        deadline = now() + connections.STALL_SECONDS
        while True:
            async with asyncio.timeout_at(deadline):
                message = await receive()
            if message["type"] == "http.disconnect":
                return None
            pieces.append(piece := message.get("body", b""))
            if share.size + len(piece) > self._largest:
                raise _TooLarge
            share.grow(len(piece))
            if not message.get("more_body"):
                return b"".join(pieces)
            earned = deadline + len(piece) / SLOWEST_BYTES_A_SECOND
            deadline = min(earned, now() + connections.STALL_SECONDS)

    def _collect(self, size: int) -> None:
        """Django leaves a body in reference cycles, and Python's collector counts no bytes."""
        self._uncollected += size
        if self._uncollected >= COLLECT_AFTER_BYTES:
            self._uncollected = 0
            asyncio.get_running_loop().call_soon(gc.collect)  # Once this request's frames are gone.


def is_large_upload(scope: Scope) -> bool:
    if scope["method"] != "POST" or not _UPLOAD.fullmatch(scope["path"]):
        return False
    headers = dict(scope["headers"])
    # A page's form would be read for its CSRF token, before anyone is known to be signed in.
    is_file = headers.get(b"content-type") == b"application/octet-stream"
    size = int(headers.get(b"content-length", 0))
    is_large = size > SMALL_UPLOAD_BYTES or b"transfer-encoding" in headers
    return is_large and (is_file or scope["path"].startswith("/api/"))


async def more_of_upload(receive: Receive) -> Message:
    """Raises an OSError in the thread that reads, which would take a lost sender for the end."""
    message = await asyncio.wait_for(receive(), connections.STALL_SECONDS)
    if message["type"] == "http.disconnect":
        raise ConnectionResetError
    return message
