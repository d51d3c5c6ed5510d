"""Run Celery workers: a process for each lane, so that a hung model fills only its own threads."""

import logging.config
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import wait

from celery import signals  # type: ignore[import-untyped]

from memory.services.jobs.broker import FAULTS, WAKE_UP, Broker, Presence, queue_of
from memory.services.jobs.protocol import Lane
from memory.services.jobs.worker_client import ServerRefused, ServerUnreachable, WorkerClient
from memory.tasks import Runner
from quoth import __version__
from quoth import environment as env

from ..orphans import end_with_parent
from . import logs, processes, worker_settings

logger = logging.getLogger("quoth.jobs")

ANNOUNCE_SECONDS = 2
STOP_SECONDS = 25


def wait_for_server() -> None:
    """A worker may start first. A wrong token or version raises `ServerRefused`."""
    _start_logging()
    server, said = WorkerClient(worker_settings.find_server, __version__), None
    while True:
        try:
            server.greet()
            return
        except ServerUnreachable as error:
            if said != (said := str(error)):
                logger.warning("%s Waiting for it.", error)
            time.sleep(1)


def run(threads: Mapping[Lane, int]) -> int:
    """Work until told to stop, or until a lane dies. Gives the exit status."""
    name = f"{socket.gethostname()[:64]}:{os.getpid()}"
    lanes = [multiprocessing.Process(target=_work, args=(name, *one)) for one in threads.items()]
    for process in lanes:
        process.start()
    status = 0
    with suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        wait([process.sentinel for process in lanes])
        logger.error("One of this worker's processes has died, so the worker is stopping.")
        status = 1
    processes.stop(lanes, STOP_SECONDS)
    return status


def _work(name: str, lane: Lane, threads: int) -> None:
    if os.name == "posix":
        os.setpgrp()  # Or Ctrl-C would arrive twice, and Celery would drop the jobs in hand.
    _start_logging()
    end_with_parent()
    broker = Broker(worker_settings.redis_url())
    runner = Runner(WorkerClient(worker_settings.find_server, __version__), name, lane)

    # Acknowledged on receipt: it is the lease that recovers a job, not the broker.
    @broker.app.task(name=WAKE_UP)  # type: ignore[untyped-decorator]
    def wake_up(project: str, model: str | None) -> None:
        runner.take_turn(project, model)

    stopping = threading.Event()
    announcer = threading.Thread(target=_announce, args=(broker, runner, stopping), daemon=True)
    signals.worker_ready.connect(lambda **_: announcer.start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    broker.app.Worker(
        hostname=f"{lane}@{name}",
        queues=[queue_of(lane)],
        pool_cls="threads",  # Models are shared, and PyTorch can hang after a fork.
        concurrency=threads,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
    if announcer.is_alive():
        announcer.join(ANNOUNCE_SECONDS)


def _announce(broker: Broker, runner: Runner, stopping: threading.Event) -> None:
    """A worker counts as answering only while it can reach both the server and Redis."""
    said, last = None, None
    while not stopping.is_set():
        news = f"Worker {runner.name} is taking {runner.lane} jobs."
        try:
            presence = Presence(runner.name, runner.lane, runner.greet())
            broker.announce(presence)
            if last and last != presence:
                broker.withdraw(last)
            last = presence
        except (ServerUnreachable, ServerRefused, env.BadSetting, *FAULTS) as error:
            news = f"Worker {runner.name} cannot take {runner.lane} jobs. {error}"
            if news != said:
                logger.warning(said := news)
        if news != said:
            logger.info(said := news)
        stopping.wait(ANNOUNCE_SECONDS)
    if last:
        with suppress(*FAULTS):
            broker.withdraw(last)


def _start_logging() -> None:
    logging.config.dictConfig(logs.configuration())
    logs.capture_strays()
