"""Keep the queue in front of a pool of threads short. What does not fit is told to come back."""

import asyncio

from . import tracing
from .bodies import App, Receive, Scope, Send, refuse

WAIT_SECONDS = 10


class Admission:
    """Runs `app` for as many requests at once as it has threads, in order of arrival."""

    def __init__(self, threads: int, most_waiting: int) -> None:
        self.running = self.waiting = 0
        self._room = threads + most_waiting
        self._threads = asyncio.Semaphore(threads)

    @property
    def is_full(self) -> bool:
        return self.running + self.waiting >= self._room

    async def run(self, app: App, scope: Scope, receive: Receive, send: Send) -> None:
        if self.is_full or not await self._take_thread():
            await turn_away(send)
            return
        self.running += 1
        try:
            await app(scope, receive, send)
        finally:
            self.running -= 1
            self._threads.release()

    async def _take_thread(self) -> bool:
        if not self._threads.locked():  # Most requests need no timer.
            return await self._threads.acquire()
        self.waiting += 1
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                return await self._threads.acquire()
        except TimeoutError:
            return False
        finally:
            self.waiting -= 1


async def turn_away(send: Send) -> None:
    tracing.name_route("overloaded")
    message = "The server has too many requests in hand. Nothing was done, so send it again."
    await refuse(send, 503, "busy", message, {"Retry-After": "1"})
