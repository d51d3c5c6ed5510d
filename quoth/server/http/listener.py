"""One process of the server, which takes its share of the connections to the port.

Left to the system, most would go to whichever process woke first, and stay there while kept alive.
"""

import asyncio
import multiprocessing
import os
import socket
import sys
import time
from contextlib import suppress
from multiprocessing.connection import wait

import uvicorn

from memory.services import siblings
from memory.services.jobs import background
from memory.services.projects import files
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS, OFF, default_model

from .connections import Connection

PAUSE_SECONDS = 0.001
PATIENCE_SECONDS = 0.05  # With a process whose turn it is, and which may have hung.
TICKS_A_SECOND = 10  # uvicorn's.

# What makes up a load. Between equals, a client is kept away from the process that runs the jobs.
ELECTED, CONNECTION, LOADING_MODEL = 1, 2, 2**32


class Listener(uvicorn.Server):
    """The process with the least load accepts. A lone client so always meets one warm cache."""

    def __init__(
        self, config: uvicorn.Config, port: socket.socket, table: siblings.Table, place: int
    ) -> None:
        super().__init__(config)
        self._port, self._table, self._place = port, table, place
        self._surplus = 0

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        siblings.join(self._table, self._place)
        self._port.setblocking(False)
        self._show_load()
        self._accepting = asyncio.create_task(self._accept_for_ever())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._table.vacate(self._place)
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        await super().shutdown([self._port])

    async def on_tick(self, counter: int) -> bool:
        supervisor = multiprocessing.parent_process()
        if supervisor and supervisor.pid != os.getppid():  # An orphan would keep port and jobs.
            self.should_exit = True
        if self._accepting.done():
            self._accepting.result()  # Raises its fault. A deaf process must not seem to serve.
        self._show_load()
        self._share_cache()
        if counter % TICKS_A_SECOND == 0:
            self._even_out()
        return await super().on_tick(counter)

    async def _accept_for_ever(self) -> None:
        while sys.platform == "win32":  # It is alone there, and its loop cannot watch a port.
            await self._accept()
        while True:
            await _readable(self._port)
            others, began = self._other_loads(), time.monotonic()
            while wait([self._port], 0):
                if others != (others := self._other_loads()):
                    began = time.monotonic()
                if self._has_least_load() or time.monotonic() - began > PATIENCE_SECONDS:
                    await self._accept()
                else:
                    await asyncio.sleep(PAUSE_SECONDS)

    async def _accept(self) -> None:
        try:
            if sys.platform == "win32":
                client, _ = await asyncio.get_running_loop().sock_accept(self._port)
            else:
                client, _ = self._port.accept()
        except OSError:  # Another process was quicker, or this one has no file to spare.
            await asyncio.sleep(PAUSE_SECONDS)
            return
        with suppress(OSError):  # The client has left.
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().connect_accepted_socket(self._connection, client)
        self._show_load()

    def _connection(self) -> Connection:
        connection = Connection(self.config, self.server_state, self.lifespan.state)
        connection.on_lost = self._show_load
        return connection

    def _show_load(self) -> None:
        if not self.should_exit:
            is_loading = default_model() != OFF and EMBEDDERS[default_model()].status == "loading"
            self._table.loads[self._place] = (
                CONNECTION * len(self.server_state.connections)
                + ELECTED * background.ELECTED.is_set()
                + LOADING_MODEL * is_loading
            )

    def _other_loads(self) -> list[int]:
        return [load for place, load in enumerate(self._table.loads) if place != self._place]

    def _has_least_load(self) -> bool:
        loads = list(self._table.loads)
        return loads.index(min(loads)) == self._place

    def _even_out(self) -> None:
        """Where a surplus lasts, as beside a new process, some clients are asked to reconnect."""
        lead = self._table.loads[self._place] - min(self._table.loads)
        surplus = lead // (2 * CONNECTION) if lead < LOADING_MODEL // 2 else 0
        for connection in list(self.server_state.connections)[: min(surplus, self._surplus)]:
            connection.retire(within=0)
        self._surplus = 0 if self._surplus else surplus

    def _share_cache(self) -> None:
        """The cap is the server's. A process keeps what the others leave, or an equal part."""
        cache, held = files.OPEN.cache, self._table.cached_bytes
        left = cache.max_bytes - (sum(held) - held[self._place])
        cache.trim(max(left, cache.max_bytes // len(held)))
        held[self._place] = cache.bytes


async def _readable(port: socket.socket) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(port.fileno(), ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(port.fileno())
