"""One request's turns: it runs on a thread during them, and waits or sends between them."""

import asyncio
import contextvars
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections

from quoth.engine import waits

from .admission import SLOW_SECONDS, THREADS, Admission, NoRoom, Ticket
from .asgi_messages import Send
from .parties import Party
from .threads import Threads

T = TypeVar("T")

WAY_SECONDS = 0.002
BULK_STEPS = 16
PIECE_BYTES = 64 * 1024


class Turns:
    """`leave`, `resume` and `give_way` are called on the request's thread, the rest on the loop."""

    def __init__(self, admission: Admission, threads: Threads, party: Party) -> None:
        self.party = party
        self._admission, self._threads = admission, threads
        self.loop = asyncio.get_running_loop()
        self._context = contextvars.copy_context()  # With the request's id.
        self._context.run(waits.TURN.set, self)
        self._ticket: Ticket | None = None
        self._has_begun = self._is_wanted = False
        self._steps, self._gave_way_at = 0, 0.0

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        """Only a request's first can raise `NoRoom`."""
        answer: asyncio.Future[bool] = self.loop.create_future()
        self._ticket = Ticket(self.party, partial(_answer, answer), is_new=not self._has_begun)
        self._has_begun = self._is_wanted = True
        try:
            self._admission.ask(self._ticket)
            if not await answer:
                raise NoRoom
            yield
        finally:
            self._is_wanted = False
            self._admission.end(self._ticket)

    async def run(self, work: Callable[[], T]) -> T:
        return await self._threads.run(partial(self._context.run, _on_sound_connection, work))

    async def send(self, send: Send, body: bytes, *, more: bool = False) -> None:
        """At the client's pace: uvicorn would take a whole body into its buffer at once."""
        if len(body) <= PIECE_BYTES and not more:
            await send({"type": "http.response.body", "body": body})
            return
        self._admission.replies.take(self.party, len(body))
        try:
            for at in range(0, len(body), PIECE_BYTES):
                piece = body[at : at + PIECE_BYTES]
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body", "more_body": more})  # Once all has gone.
        finally:
            self._admission.replies.release(self.party, len(body))

    def leave(self) -> None:
        # PostgreSQL has few connections to give, and hundreds of requests may be waiting.
        is_crowded = self._admission.aside.taken >= THREADS
        if is_crowded and connection.vendor == "postgresql" and not connection.in_atomic_block:
            connection.close()
        self._on_loop(self._leave)

    def resume(self, *, at_once: bool) -> None:
        resumed = threading.Event()
        if self._on_loop(partial(self._resume, resumed, at_once)) and not at_once:
            resumed.wait()

    def give_way(self) -> None:
        """Bulk work pauses for others' quick requests, but keeps a fifth of the time."""
        self._steps += 1
        if not self._ticket or self._steps < BULK_STEPS:
            return
        self._ticket.is_bulk = True
        if (began := time.monotonic()) > self._gave_way_at:
            while self._is_in_the_way() and time.monotonic() - began < SLOW_SECONDS:
                time.sleep(WAY_SECONDS)
            self._gave_way_at = time.monotonic() + (time.monotonic() - began) / 4

    def _is_in_the_way(self) -> bool:
        recent = time.monotonic() - SLOW_SECONDS
        others = (one for one in self._admission.running.copy() if one.party != self.party)
        return any(one.since > recent and not one.is_bulk for one in others)

    def _on_loop(self, step: Callable[[], None]) -> bool:
        with suppress(RuntimeError):  # The server has stopped.
            self.loop.call_soon_threadsafe(step)
            return True
        return False

    def _leave(self) -> None:
        assert self._ticket
        self._admission.aside.take(self.party, 1)
        self._admission.end(self._ticket)

    def _resume(self, resumed: threading.Event, at_once: bool) -> None:
        def go_on(has_turn: bool) -> None:
            self._admission.aside.release(self.party, 1)
            resumed.set()

        if not self._is_wanted:
            go_on(False)
            return
        self._ticket = Ticket(self.party, go_on, is_new=False)
        (self._admission.start if at_once else self._admission.ask)(self._ticket)


def _on_sound_connection(work: Callable[[], T]) -> T:
    """The thread's connection to the control plane may have broken since its last request."""
    connections[DEFAULT_DB_ALIAS].close_if_unusable_or_obsolete()
    return work()


def _answer(answer: asyncio.Future[bool], has_turn: bool) -> None:
    if not answer.cancelled():
        answer.set_result(has_turn)
