"""Count what projects use, and hold them to their quotas. Every interface's work passes here."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

from accounts.access import Caller
from quoth.types.recall import Brief, Recall

from . import log_retention, quotas, rate_limits, request_log
from .events import EVENTS, UsageEvent

CHORES: dict[Callable[[], object], float] = {
    log_retention.prune_logs: 3600,
    rate_limits.forget_idle_keys: 3600,
    quotas.reload_all: 3600,
}


def admit(caller: Caller, operation: Literal["recall", "write"], count: int = 1) -> None:
    """Refuse an operation that would pass the project's quota.

    A write of no new records, such as an edit, still needs storage.
    """
    quotas.require_room(caller.project.id, "recalls" if operation == "recall" else "records", count)


def count_recall(
    caller: Caller, user_id: str | None, recall: Recall | Brief, milliseconds: float
) -> None:
    quotas.spend(caller.project.id, "recalls", 1)
    empty = int(recall.status == "empty")
    counts = {"recalls": 1, "empty_recalls": empty, "context_tokens": recall.token_count}
    request_log.note_user(user_id or "")
    EVENTS.add(UsageEvent(caller, counts, user_id or caller.user_id or "", milliseconds))


def count_records(caller: Caller, user_ids: Iterable[str | None]) -> None:
    """Takes the user of each record that was written."""
    written = Counter(user_id or caller.user_id or "" for user_id in user_ids)
    quotas.spend(caller.project.id, "records", written.total())
    for user_id, count in written.items():
        request_log.note_user(user_id)
        EVENTS.add(UsageEvent(caller, {"records": count}, user_id))
