"""Serve a port, in this process or in several."""

import gc
import socket
from contextlib import suppress
from functools import partial
from importlib import import_module

import uvicorn
from django.conf import settings

from memory.services.siblings import Table
from quoth.engine.recall.tables import load_tables

from . import processes, startup

APPLICATION = "quoth.asgi"
SHUTDOWN_SECONDS = 25


def run(port: socket.socket, count: int) -> bool:
    """Until it is told to stop. False if a process failed."""
    table = Table.of(count, processes.shared_numbers)
    serve = partial(_serve, port, table)
    load_tables()
    if count == 1:
        serve(0)
        return True
    for module in (APPLICATION, settings.ROOT_URLCONF):
        import_module(module)
    gc.freeze()  # Or a collection would copy the pages that the processes share.
    patience = 2 * SHUTDOWN_SECONDS
    return processes.supervise(serve, count, patience, on_end=table.vacate, on_stop=port.close)


def _serve(port: socket.socket, table: Table, place: int) -> None:
    with suppress(KeyboardInterrupt):
        startup.configure()
        from .http.listener import Listener  # It needs Django set up.

        config = uvicorn.Config(
            f"{APPLICATION}:Application",
            factory=True,
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        Listener(config, port, table, place).run()
