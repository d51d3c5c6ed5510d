"""Whether there is anyone to run the jobs."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from django.conf import settings
from django.core.cache import caches

from quoth.types.jobs import Finding

if TYPE_CHECKING:
    from .broker import Broker

KEY = "workforce"
FRESH_SECONDS = 30
_SAFE = "Writes are stored and can be found by their words, and their jobs wait."


@dataclass(frozen=True, slots=True)
class Workforce:
    status: Literal["embedded", "ok", "broker_down", "no_worker", "model_unavailable", "unknown"]
    """`embedded` means that the server runs its own jobs."""
    workers: int = 0
    """How many Celery workers are answering."""
    detail: str | None = None
    """What is wrong, if anything is."""
    fix: str | None = None
    lane: str | None = None
    """The one that no worker takes, if the others have workers."""

    def why_waiting(self, lane: str) -> str | None:
        is_stalled = self.status in ("broker_down", "no_worker") and self.lane in (None, lane)
        return self.detail if is_stalled else None


def status() -> Workforce:
    """What the elected process last saw. It reads one small file, and never waits for Redis."""
    if not settings.QUOTH_REDIS_URL:
        return Workforce("embedded")
    found: Workforce = caches["machine"].get(KEY) or Workforce("unknown")
    return found


def share(found: Workforce) -> None:
    caches["machine"].set(KEY, found, FRESH_SECONDS)


def ask(broker: "Broker", needed: Collection[str] = ()) -> Workforce:
    """`needed` are the lanes that have jobs waiting."""
    from .broker import FAULTS

    try:
        answering = broker.answering()
    except FAULTS as error:
        detail = f"Redis cannot be used ({type(error).__name__}). {_SAFE}"
        return Workforce("broker_down", 0, detail, "Start Redis, or correct QUOTH_REDIS_URL.")
    workers = len({one.worker for one in answering})
    if not workers:
        return Workforce("no_worker", 0, f"No worker is answering. {_SAFE}", "Run `quoth worker`.")
    for lane in sorted(set(needed) - {one.lane for one in answering}):
        detail = f"No worker takes {lane} jobs. {_SAFE}"
        return Workforce("no_worker", workers, detail, f"Run `quoth worker --lane {lane}`.", lane)
    for problem in sorted(one.problem for one in answering if one.problem):
        fix = "Let the worker's machine download the model, or copy it there."
        return Workforce("model_unavailable", workers, f"On a worker: {problem}", fix)
    return Workforce("ok", workers)


def check() -> Finding:
    """For the operator. It asks Redis itself, since there may be no server running."""
    if not settings.QUOTH_REDIS_URL:
        return Finding("celery", detail="Not in use: the server runs its own jobs.")
    from .broker import Broker

    found = ask(Broker(settings.QUOTH_REDIS_URL))
    if found.status == "ok" and (seen := status()).status == "no_worker" and seen.workers:
        found = seen  # Only the server knows which lanes have jobs waiting.
    if found.detail:
        return Finding("celery", "failed", found.detail, found.fix)
    return Finding("celery", detail=f"Workers answering: {found.workers}.")
