"""Bound the memory that requests' bodies take, all together."""

import asyncio
import gc

from .admission import turn_away
from .bodies import App, Message, Receive, Scope, Send, with_whole_body

MOST_BODIES = 4  # Of the largest size.
SMALL_BYTES = 256 * 1024  # These always pass, so large ones cannot shut out recalls.
COLLECT_AFTER_BYTES = 16 * 1024**2


class _NoRoom(Exception):
    pass


class Intake:
    def __init__(self, largest: int) -> None:
        self._largest = largest
        self._held = self._uncollected = 0

    async def serve(self, app: App, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += (more := len(message.get("body", b"")))
            self._held += more
            if more and size > SMALL_BYTES and self._held > MOST_BODIES * self._largest:
                raise _NoRoom
            return message

        try:
            await with_whole_body(app, scope, counted, send, self._largest)
        except _NoRoom:
            await turn_away(send)
        finally:
            self._release(size)

    def _release(self, size: int) -> None:
        """Django leaves a body in reference cycles, and Python's collector counts no bytes."""
        self._held -= size
        self._uncollected += size
        if self._uncollected >= COLLECT_AFTER_BYTES:
            self._uncollected = 0
            asyncio.get_running_loop().call_soon(gc.collect)  # Once this request's frames are gone.
