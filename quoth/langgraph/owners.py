"""Give a store's items their users, so that erasing a user takes those that were put with none."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from .pages import PAGE, every

REASON = "A LangGraph namespace names this user"
_ALL = {"kind": "document", "status": "all", "limit": PAGE}


def assign(memory: Any, scope: str, owner_of: Callable[[Any], str | None]) -> None:
    """Several processes may do this at once, and one that is cut short can do it again."""
    by_user: dict[str, dict[str, str]] = defaultdict(dict)
    for record in _unowned(memory, scope):
        if user := owner_of(record):
            by_user[user][record.external_id] = record.id
    for user, items in by_user.items():
        for held in list(every(memory.records, scope=scope, user_id=user, **_ALL)):
            if items.get(held.external_id, held.id) != held.id:
                _keep_later(memory, held.id, items[held.external_id])
        ids = list(items.values())
        for at in range(0, len(ids), PAGE):
            memory.move(ids=ids[at : at + PAGE], to_user_id=user, reason=REASON)


def _unowned(memory: Any, scope: str) -> Iterator[Any]:
    try:
        yield from every(memory.records, scope=scope, unnamed=True, **_ALL)
    except Exception as error:  # The client and the library each have their own `Forbidden`.
        if getattr(error, "field", None) != "unnamed":  # A bound key's items are all its user's.
            raise


def _keep_later(memory: Any, *record_ids: str) -> None:
    """One key was put both with a user and without, and a put replaces what came before it."""
    with suppress(LookupError):  # Another process came first.
        both = map(memory.get, record_ids)
        earlier = min(both, key=lambda record: record.metadata["updated_at"])
        memory.forget(earlier.id, tombstone=False, reason="A later put replaced it")
