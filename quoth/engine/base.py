"""What all of `Memory`'s methods stand on."""

import logging
from collections.abc import Callable
from typing import TypeVar

import apsw

from quoth.types.settings import Settings

from .db import idempotency
from .db.access import Actor
from .db.connection import Database
from .embeddings import vectors
from .embeddings.embedding_jobs import Embedding
from .settings import store as settings

logger = logging.getLogger("quoth.jobs")

T = TypeVar("T")

WAIT_SECONDS = 20


class Methods:
    actor: Actor
    _embedding: Embedding
    _database: Database
    _start_jobs: Callable[[], object]
    """Wakes the caller's worker, or runs the jobs if there is none."""
    _has_worker: bool

    def settings(self) -> Settings:
        with self._database.read() as db:
            return settings.load(db)

    def _write(self, change: Callable[[apsw.Connection], T]) -> T:
        """One durable transaction holds the change, its audit entry and the jobs that follow."""
        with self._database.write() as db, vectors.embedding_new_passages(db):
            if attempt := idempotency.CURRENT.get():
                idempotency.require_first(db, attempt)
            result = change(db)
            if attempt:
                idempotency.note(db, attempt, result)
        try:
            self._start_jobs()
        except Exception:  # Raising would tell the caller that a stored change had failed.
            logger.exception("A write was stored, but its jobs must wait for the next run.")
        return result
