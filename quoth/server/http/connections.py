"""Drop a connection whose client has stopped reading. uvicorn alone would keep it for ever."""

import asyncio
from collections.abc import Callable
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

STALL_SECONDS = 30


class Connection(HttpToolsProtocol):
    on_lost: Callable[[], None]
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        transport.set_write_buffer_limits(0)  # So that even a reply's last bytes have a deadline.

    def pause_writing(self) -> None:
        super().pause_writing()
        self._deadline = self.loop.call_later(STALL_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        self._lift_deadline()
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._lift_deadline()
        super().connection_lost(exc)
        self.on_lost()

    def _lift_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
