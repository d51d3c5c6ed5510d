"""The part of a move that is done by the node that the project leaves."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import xxhash
from django.conf import settings
from django.db import DatabaseError, transaction

from accounts import audit, nodes
from accounts.models import Move
from quoth.engine import waits
from quoth.types.errors import Busy, Conflict, QuothError

from .. import runs
from ..projects import files
from ..usage import counters
from ..usage.events import EVENTS
from . import moves, peers, placement, receiving, strays
from .fence import NodeDown
from .placement import Owner

logger = logging.getLogger("quoth")

PIECE_BYTES = 4 * 1024**2
PATIENCE_SECONDS = 30
HOLDING_SECONDS = 3  # For each answer, while writers wait.


def send_next() -> bool:
    """A move to a node that is down waits for it."""
    due = moves.under_way().filter(origin=settings.QUOTH_NODE_ID, to__in=nodes.up())
    if (move := due.select_related("project", "origin", "to").first()) is None:
        return False
    try:
        _Shipment(move).send()
    except (QuothError, OSError, DatabaseError) as error:
        # The receiver's fault is not the project's, which is still here.
        is_silent = isinstance(error, NodeDown)
        cause = f"The node {move.to} did not answer at {move.to.url}." if is_silent else str(error)
        logger.error("Moving project %s failed: %s", move.project_id, cause)
        with transaction.atomic():
            moves.under_way().filter(id=move.id).update(error=cause)
    strays.clear()
    return True


class _Shipment:
    def __init__(self, move: Move) -> None:
        self._move, self._project = move, move.project_id
        self._to = Owner(move.to.id, move.to.name, move.to.url, is_up=True)
        self._sent: dict[str, int] = {}
        self._checksums: dict[tuple[str, int], str] = {}
        self._timeout: float = PATIENCE_SECONDS

    def send(self) -> None:
        with files.OPEN.use(self._project) as memory:
            if not waits.until(self._open, PATIENCE_SECONDS):
                raise Busy(f"The node {self._to.name} is too busy to take it.")
            with memory.pinned(PIECE_BYTES) as pieces:
                self._send("db", pieces)
                self._send_folders("index", "uploads")
                self._send_log()
                runs.WAITING.flush_everywhere()
                EVENTS.flush_everywhere()
                with waits.at_most(HOLDING_SECONDS), memory.writers_held():
                    self._timeout = HOLDING_SECONDS
                    self._send_folders("uploads")
                    self._send_log()
                    self._close()
                    self._hand_over()

    def _open(self) -> bool:
        size = sum(path.stat().st_size for path in files.parts_of(self._project)[:2])
        with suppress(Busy):
            opening = {"bytes": size, "is_replicated": bool(settings.QUOTH_REPLICA_URL)}
            self._call("POST", "open", json=opening)
            return True
        return False

    def _send_log(self) -> None:
        """The second time, only the pieces that have changed."""
        with self._path("wal").open("rb") as log:
            self._send("wal", iter(partial(log.read, PIECE_BYTES), b""))

    def _send_folders(self, *folders: str) -> None:
        """Their files never change, but come and go."""
        for folder in folders:
            for path in self._path(folder).glob("*"):
                part = f"{folder}/{path.name}"
                if part not in self._sent and not path.suffix and path.name != "draft":
                    with suppress(FileNotFoundError), path.open("rb") as file:
                        self._send(part, iter(partial(file.read, PIECE_BYTES), b""))

    def _send(self, part: str, pieces: Iterable[bytes]) -> None:
        at = 0
        for piece in pieces:
            checksum = xxhash.xxh3_128_hexdigest(piece)
            if self._checksums.get((part, at)) != checksum:
                where = {"part": part, "at": at, "checksum": checksum}
                self._call("PUT", "piece", params=where, content=piece)
                self._checksums[part, at] = checksum
            at += len(piece)
        self._sent[part] = at

    def _close(self) -> None:
        parts = {part: size for part, size in self._sent.items() if self._path(part).exists()}
        keys = self._move.project.keys.values_list("id", flat=True)
        names = [f"quota-{self._project}", *(f"rate-{key}" for key in keys)]
        self._call("POST", "close", json={"parts": parts, "counters": counters.of(names)})

    @transaction.atomic
    def _hand_over(self) -> None:
        """Retiring either node has deleted the row."""
        move = self._move
        if not moves.under_way().filter(id=move.id).exists():
            raise Conflict("It was called off.")
        placement.change(self._project, move.to.id)
        audit.log(
            "operator", "project.moved", move.project, origin=move.origin.name, node=move.to.name
        )

    def _path(self, part: str) -> Path:
        return receiving.place_of(self._project, part)

    def _call(self, method: str, step: str, **sent: object) -> None:
        route = f"moves/{self._move.id}/{step}"
        peers.call(self._to, method, route, timeout=self._timeout, **sent)
