"""How the replica stands, as the elected process last saw it."""

from dataclasses import dataclass

from django.conf import settings
from django.core.cache import caches

KEY = "replica"
FRESH_SECONDS = 60
LATE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class ReplicaStatus:
    lag_seconds: float | None = None
    """The age of the oldest change that the store is not known to have."""
    erasures_waiting: int = 0
    fault: str | None = None

    @property
    def is_late(self) -> bool:
        return bool(self.fault) or (self.lag_seconds or 0) > LATE_SECONDS


def status() -> ReplicaStatus | None:
    """None with no replica."""
    if not settings.QUOTH_REPLICA_URL:
        return None
    found: ReplicaStatus = caches["machine"].get(KEY) or ReplicaStatus(fault="It is not running.")
    return found


def share(found: ReplicaStatus) -> None:
    caches["machine"].set(KEY, found, FRESH_SECONDS)
