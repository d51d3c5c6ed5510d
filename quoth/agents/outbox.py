"""Turns on their way to the server, a file each. A rewind waits in line with them.

A file goes only once the server has answered for it. Each turn has an external id, so sending one
twice, as two hooks may, stores it once.
"""

# ruff: noqa: PTH105, PTH110, PTH118, PTH120
from __future__ import annotations

import json
import os
import time
import zlib

from ..credentials import write_private
from . import state
from .wire import RequestFailure, Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Batch = dict[str, dict[str, Any]]  # Records, by the path of each one's file.

DAYS = 30
MOST_TURNS = 10_000
MOST_BYTES = 64 << 20
BATCH_TURNS = 50
BATCH_BYTES = 128 << 10
SET_ASIDE = ".later"
MOST_RETRIES = 20
UNWANTED = {"manual": ("user", "assistant"), "preferences": ("assistant",)}


def prune() -> None:
    state.prune("outbox", days=DAYS, files=MOST_TURNS, size=MOST_BYTES)


def count() -> int:
    return sum(len(state.listing("outbox", name)) for name in state.listing("outbox"))


class Outbox:
    """One for each server and each key from the environment, so no turn goes astray."""

    def __init__(self, url: str) -> None:
        destination = f"{url} {os.environ.get('QUOTH_API_KEY', '').strip()}"
        self._place = ("outbox", f"{zlib.crc32(destination.encode(errors='replace')):08x}")

    def put(self, records: list[dict[str, Any]]) -> None:
        state.make("outbox")
        stem = os.path.join(state.make(*self._place), _new_name())
        for number, record in enumerate(records):
            write_private(f"{stem}-{number:06}.json", json.dumps(record))

    def send(self, server: Server, until: float, *, retry: bool = False) -> None:
        """With `retry`, turns that were set aside before are tried after the rest.

        If the server refuses any, that is raised once the others have gone.
        """
        files = [state.path(*self._place, name) for name in state.listing(*self._place)]
        fresh = [file for file in files if file.endswith(".json")]
        old = [file for file in files if retry and file.endswith(SET_ASIDE)]
        if not (fresh or old):
            return
        unwanted = self._unwanted(server, until, fresh)
        refusals: list[RequestFailure] = []
        for group in (fresh, old[:MOST_RETRIES]):
            for batch in _batches(group, unwanted):
                refusals += _deliver(server, batch, until)
        if refusals:
            raise refusals[0]

    def _unwanted(self, server: Server, until: float, waiting: list[str]) -> tuple[str, ...]:
        """The server applies the policy. Asking first keeps at home what it would not store.

        With no answer, the policy that it last gave decides which turns may wait on this disk.
        """
        file = os.path.join(state.make("policies"), self._place[1])
        last = state.read(file).get("capture", "")
        try:
            policy = server.ask("status", until=until).get("capture", "")
        except RequestFailure:
            for turn in waiting if last in UNWANTED else ():
                if state.read(turn).get("role") in UNWANTED[last]:
                    state.remove(turn)
            raise
        if policy != last:
            write_private(file, json.dumps({"capture": policy}))
        return UNWANTED.get(policy, ())


def _batches(files: list[str], unwanted: tuple[str, ...]) -> Iterator[Batch]:
    """A file that is damaged, or has a turn of an unwanted role, is removed."""
    batch: Batch = {}
    size = 0
    for file in files:
        record = state.read(file)
        if "external_ids" in record:
            yield from filter(None, (batch, {file: record}))
            batch, size = {}, 0
            continue
        if "text" not in record or record["role"] in unwanted:
            state.remove(file)
            continue
        batch[file] = record
        size += len(record["text"])
        if len(batch) == BATCH_TURNS or size >= BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _deliver(server: Server, batch: Batch, until: float) -> Iterator[RequestFailure]:
    """Yields the refusal of each turn that it sets aside.

    A batch that fails by what it holds is halved, until the turn at fault stands alone.
    """
    files, records = list(batch), list(batch.values())
    is_rewind = "external_ids" in records[0]
    body: dict[str, Any] = {"rewind": records[0]} if is_rewind else {"records": records}
    try:
        server.ask("capture", body, until=until)
    except RequestFailure as failure:
        if not _blames_a_turn(failure):
            raise
        if len(files) > 1:
            for half in (files[: len(files) // 2], files[len(files) // 2 :]):
                yield from _deliver(server, {file: batch[file] for file in half}, until)
        elif os.path.exists(files[0]):
            last_in_line = os.path.join(os.path.dirname(files[0]), _new_name() + SET_ASIDE)
            os.replace(files[0], last_in_line)
            yield failure
    else:
        for file in files:
            state.remove(file)


def _blames_a_turn(failure: RequestFailure) -> bool:
    """A 403 does if it names a field, such as a `user_id` that is not the key's."""
    names_a_fault = bool(failure.field) or failure.code in ("invalid", "conflict")
    return names_a_fault or failure.status in (413, 500)


def _new_name() -> str:
    return f"{time.time_ns()}-{os.getpid()}"
