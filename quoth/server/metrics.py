"""Prometheus metrics of all of a server's processes.

A process counts in memory, and now and then publishes its figures to a file. A scrape adds the
files up. The library's own way to do that maps files into memory, which kills a process when the
disk is full, and a server on a full disk must go on recalling.
"""

import json
import os
import secrets
import shutil
import threading
import time
from collections import Counter as Sums
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from memory.services import siblings

PUBLISH_SECONDS = 2
SILENT_SECONDS = 15  # A process that has not published for so long has ended.
BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

_OWN = CollectorRegistry()
_REQUESTS = Counter(
    "quoth_requests", "Requests answered.", ["method", "route", "status"], registry=_OWN
)
_SECONDS = Histogram(
    "quoth_request_seconds", "Time to answer.", ["route"], registry=_OWN, buckets=BUCKETS
)
RUNNING = Gauge("quoth_requests_running", "Requests that have a turn.", registry=_OWN)
WAITING = Gauge("quoth_requests_waiting", "Requests in the queue.", registry=_OWN)
ASIDE = Gauge("quoth_requests_aside", "Requests that wait for other work.", registry=_OWN)
UNSENT = Gauge("quoth_replies_bytes", "Memory held by replies being sent.", registry=_OWN)
CACHED = Gauge("quoth_index_cache_bytes", "Memory held by recall's indexes.", registry=_OWN)
Gauge("quoth_processes", "Server processes.", registry=_OWN).set(1)
ProcessCollector(namespace="quoth", registry=_OWN)

_NOT_SUMMED = ("_created", "_start_time_seconds", "_max_fds", "_virtual_memory_bytes")
_publishing = threading.Lock()


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    requests, times = _series(method, route, status)
    requests.inc()
    times.observe(seconds)


def reset() -> None:
    """For a server that is starting."""
    shutil.rmtree(_folder(), ignore_errors=True)


def publish() -> None:
    """On a full disk the last figures stay."""
    with _publishing, suppress(OSError):
        families = [
            (family.name, family.documentation, family.type, _samples(family))
            for family in _OWN.collect()
        ]
        _folder().mkdir(mode=0o700, exist_ok=True)
        (draft := _folder() / f"{_name_of(os.getpid())}.draft").write_text(json.dumps(families))
        draft.replace(draft.with_suffix(".json"))


_publish_everywhere = siblings.everywhere("publish metrics", publish)


def scrape() -> bytes:
    """Only published figures are read, so no count goes back when another process answers."""
    _publish_everywhere()
    return generate_latest(_Server())


class _Server(Collector):
    def collect(self) -> Iterable[Metric]:
        return [*_of_processes(), *_of_projects()]


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(method, route, status), _SECONDS.labels(route)


@cache
def _name_of(process: int) -> str:
    """Not its id, which a later process may be given."""
    return secrets.token_hex(8)


def _folder() -> Path:
    return Path(settings.QUOTH_DATA_DIR) / "metrics"


def _samples(family: Metric) -> list[Any]:
    return [sample[:3] for sample in family.samples if not sample.name.endswith(_NOT_SUMMED)]


def _of_processes() -> Iterator[Metric]:
    """A process that has ended keeps its counts, and loses its gauges."""
    totals: dict[tuple[str, str, str], Sums[Any]] = {}
    for path in _folder().glob("*.json"):
        with suppress(OSError, ValueError):
            has_ended = path.stat().st_mtime < time.time() - SILENT_SECONDS
            for family, about, kind, samples in json.loads(path.read_bytes()):
                for name, labels, value in [] if has_ended and kind == "gauge" else samples:
                    sums = totals.setdefault((family, about, kind), Sums())
                    sums[name, tuple(labels.items())] += value
    for heading, sums in totals.items():
        metric = Metric(*heading)
        for (name, labels), value in sums.items():
            metric.add_sample(name, dict(labels), value)
        yield metric


def _of_projects() -> Iterator[Metric]:
    from memory.services.projects import totals

    found = totals.take()
    for name, about, value in (
        ("projects", "Projects that have a file.", found.projects),
        ("projects_unreadable", "Projects whose file cannot be read.", found.unreadable),
        ("projects_bytes", "The size of the projects' files.", found.bytes),
        ("jobs_pending", "Jobs that wait or are running.", found.pending_jobs),
        ("jobs_failed", "Jobs that have used up their attempts.", found.failed_jobs),
        ("disk_free_bytes", "Room on the data folder's disk.", found.free_bytes),
    ):
        yield GaugeMetricFamily(f"quoth_{name}", about, value)
