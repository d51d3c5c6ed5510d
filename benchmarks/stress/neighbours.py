"""One project floods, waits, stalls or erases, while another recalls."""

import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

import httpx
import numpy as np

from . import nuisances, talk
from .nuisances import Nuisance
from .promises import Plan, Promise
from .site import Project, Site

USER, MESSAGES, KEYS = "ana", 600, 20
LONGEST_SECONDS = 15
PAUSE_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    nuisance: Nuisance
    clients: int
    keys: int = 1
    backlog: int = 0
    """Records that are stored just before, and so are still being embedded."""


CASES = (
    Case("floods recalls", nuisances.recall, 200),
    Case(f"floods recalls with {KEYS} keys", nuisances.recall, 200, keys=KEYS),
    Case("floods MCP", nuisances.recall_by_mcp, 200),
    Case("invents keys", nuisances.invent_key, 200),
    Case("floods writes", nuisances.write, 16),
    Case("waits for embeddings", nuisances.add_and_wait, 64, backlog=6000),
    Case("stalls", nuisances.stall, 32),
    Case("erases", nuisances.erase, 16, backlog=6000),
)
WITHOUT_REDIS = Case("waits with Redis down", nuisances.add_and_wait, 64)


def run(plan: Plan) -> Iterator[Promise]:
    seconds = min(plan.seconds, LONGEST_SECONDS)
    with Site(plan.folder) as site:
        (quiet,) = site.add_projects(1)
        _store(site, quiet, MESSAGES, USER)
        site.finish_jobs([quiet])
        idle = _idle(site, quiet, seconds)
        for case in CASES:
            yield from _beside(site, quiet, case, idle, seconds)
        with socket.socket() as closed:  # Bound and not listening, so it refuses connections.
            closed.bind(("127.0.0.1", 0))
            site.stop()
            site.environment["QUOTH_REDIS_URL"] = f"redis://127.0.0.1:{closed.getsockname()[1]}"
            site.start()
            yield from _beside(site, quiet, WITHOUT_REDIS, _idle(site, quiet, seconds), seconds)


def _idle(site: Site, quiet: Project, seconds: int) -> float:
    _recalls(site, quiet, 3)  # For the model and the index to load.
    return _recalls(site, quiet, seconds)[0]


def _beside(site: Site, quiet: Project, case: Case, idle: float, seconds: int) -> Iterator[Promise]:
    """Each case has a project of its own, which is deleted with whatever work it has left."""
    (noisy,) = site.add_projects(1)
    keys = [noisy.key, *(site.add_key(noisy.slug) for _ in range(case.keys - 1))]
    _prepare(site, noisy, case)
    with nuisances.going_on(case.nuisance, case.clients, site.port, keys) as outcomes:
        p95, statuses = _recalls(site, quiet, seconds)
    site.delete_project(noisy)
    yield Promise.within(f"Another {case.name}: recall's p95 at most {{}} idle", p95, idle, 3, "ms")
    refused = sum(status != 200 for status in statuses)
    theirs = ", ".join(f"{times:,} {outcome}" for outcome, times in sorted(outcomes.items()))
    result = f"{refused:,} in {len(statuses):,} recalls. The other's: {theirs}"
    yield Promise(f"Another {case.name}: no 503 or other refusal", result, not refused)
    time.sleep(3)  # For its queue to empty.


def _prepare(site: Site, noisy: Project, case: Case) -> None:
    _store(site, noisy, MESSAGES, "bram")
    if case is not WITHOUT_REDIS:
        site.finish_jobs([noisy])
    _store(site, noisy, case.backlog, nuisances.DOOMED_USER)
    if case.nuisance is nuisances.stall:
        large = {"text": "Short.", "metadata": {"pad": "x" * 60_000}, "kind": "message"}
        records = [large | {"user_id": nuisances.LARGE_USER}] * 170
        with site.client(noisy.key) as api:
            api.post("records", json={"records": records}).raise_for_status()


def _store(site: Site, project: Project, messages: int, user: str) -> None:
    chance, numbers = Random(0), count()
    with site.client(project.key) as api:
        for at in range(0, messages, 1000):
            texts = (talk.message(chance) for _ in range(min(1000, messages - at)))
            said = [{"text": f"{text} ({next(numbers)})", "user_id": user} for text in texts]
            api.post("records", json={"records": said}).raise_for_status()


def _recalls(site: Site, quiet: Project, seconds: float) -> tuple[float, list[int]]:
    """Their p95 in milliseconds, and their statuses."""
    chance, deadline = Random(0), time.monotonic() + seconds
    replies: list[httpx.Response] = []
    with site.client(quiet.key) as api:
        while time.monotonic() < deadline:
            time.sleep(PAUSE_SECONDS)
            question = {"query": talk.question(chance), "user_id": USER}
            replies.append(api.post("recall", json=question))
    p95 = np.percentile([reply.elapsed.total_seconds() for reply in replies], 95)
    return 1000 * float(p95), [reply.status_code for reply in replies]
