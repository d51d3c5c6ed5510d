"""Start and stop all that a server does between requests."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import DatabaseError, close_old_connections
from filelock import FileLock, Timeout

from accounts import nodes
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS, OFF, default_model
from quoth.engine.jobs import store as jobs

from .. import compiler, evaluations, imports, retention, runs
from ..nodes import reach, reports, sending, strays
from ..projects import files
from ..replica.replicator import Replicator
from ..usage import buffers, meter
from ..webhooks import endpoints
from . import doorbell
from .scheduler import Worker

logger = logging.getLogger("quoth")

STOP_SECONDS = 10

# What one process of the server does for all, and the seconds between its turns. Each has a thread
# of its own, so a slow one holds up no other.
CHORES: dict[Callable[[], object], float] = {
    **retention.CHORES,
    **runs.CHORES,
    **evaluations.CHORES,
    **compiler.CHORES,
    **imports.CHORES,
    **meter.CHORES,
    **endpoints.CHORES,
}

NODE_CHORES: dict[Callable[[], object], float] = {
    reports.beat: nodes.BEAT_SECONDS,
    reach.probe: reach.PROBE_SECONDS,
    sending.send_next: 0.25,
    strays.clear: 0.5,
}

ELECTED = threading.Event()
_stopping = threading.Event()
_threads: list[threading.Thread] = []
_replicators: list[Replicator] = []


def start(own_chores: Mapping[Callable[[], object], float]) -> None:
    """`own_chores` are done by this process, whether or not it is elected."""
    jobs.LEASE_SECONDS = settings.QUOTH_JOB_LEASE_SECONDS
    if default_model() == OFF:
        logger.info("Embeddings are turned off, so recall runs on keywords.")
    else:
        EMBEDDERS[default_model()].get(wait=False)
    files.OPEN.on_jobs = doorbell.ring  # Until this process is elected.
    _threads.append(_in_thread(_stand_for_election))
    own = {buffers.flush_all: buffers.FLUSH_SECONDS, files.OPEN.close_deleted: 2.0, **own_chores}
    _threads.extend(_in_thread(partial(_repeat, *chore)) for chore in own.items())


def stop() -> None:
    _stopping.set()
    deadline = time.monotonic() + STOP_SECONDS
    for thread in _threads:
        thread.join(max(0, deadline - time.monotonic()))
    buffers.flush_all()
    for replicator in _replicators:
        replicator.stop()
    files.OPEN.close_idle()
    if settings.QUOTH_NODE and ELECTED.is_set():
        with suppress(DatabaseError):
            nodes.leave()


def _stand_for_election() -> None:
    """The system frees the lock when its holder dies, and another process then takes over."""
    while not _stopping.is_set():
        with suppress(Timeout), FileLock(settings.QUOTH_DATA_DIR / "worker.lock", timeout=1):
            ELECTED.set()
            duties = _job_duties() | CHORES | (NODE_CHORES if settings.QUOTH_NODE else {})
            if settings.QUOTH_REPLICA_URL:
                _replicators.append(replicator := Replicator())
                duties |= replicator.chores
            for thread in [_in_thread(partial(_repeat, *duty)) for duty in duties.items()]:
                thread.join()


def _job_duties() -> dict[Callable[[], object], float]:
    duties: dict[Callable[[], object], float] = {}
    dispatch = None
    if settings.QUOTH_REDIS_URL:
        from .dispatch import WATCH_SECONDS, Dispatcher  # Celery is slow to import.

        dispatcher = Dispatcher(_stopping)
        duties = {dispatcher.run: 1.0, dispatcher.watch: WATCH_SECONDS}
        dispatch = dispatcher.offer
    worker = Worker(_stopping, dispatch)
    files.OPEN.on_jobs = worker.wake
    return {worker.run: 1.0, partial(doorbell.listen, worker.wake, _stopping): 5.0, **duties}


def _in_thread(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="quoth-background", daemon=True)
    thread.start()
    return thread


def _repeat(chore: Callable[[], object], seconds: float) -> None:
    while not _stopping.is_set():
        try:
            close_old_connections()  # The database may have restarted.
            if chore() is True:  # It has more to do at once.
                continue
        except Exception:
            logger.exception("Background work failed, and will be tried again.")
        _stopping.wait(seconds)
