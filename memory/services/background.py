"""Start and stop all that a server does between requests."""

import logging

from ..engine.enrich.embedding import EMBEDDERS, OFF, default_model
from . import files
from .worker import Worker

logger = logging.getLogger("quoth")

_worker = Worker()


def start() -> None:
    if default_model() == OFF:
        logger.info("Embeddings are turned off, so recall runs on keywords.")
    else:
        EMBEDDERS[default_model()].get(wait=False)
    files.OPEN.on_jobs = _worker.wake
    _worker.start()


def stop() -> None:
    _worker.stop()
    files.OPEN.close_idle()
