"""A LangGraph store over a Quoth server or an embedded `Memory`.

An item is one record. Its value is the record's metadata, and its indexed fields are the text.
Namespace and key go in the fields that name a record, as redaction never alters those.
"""

import asyncio
import hashlib
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from langgraph.store import base

from ..client import AsyncClient, Client
from . import owners, value_filters
from .pages import PAGE, every

if TYPE_CHECKING:
    from ..engine.memory import Memory

Namespace = tuple[str, ...]

NAME_LENGTH = 256
UNINDEXED = "unindexed"


class QuothStore(base.BaseStore):
    """Pass it to `compile(store=…)`. Graphs that run on asyncio use the same store.

    `user_label` is the place in a namespace that names the end user, such as 1 in
    `("memories", "ana")`. Their items are then erased, exported and counted with them. It has no
    default: give None to say that no namespace names a user.
    `index` lists the fields that a query searches, unless a `put` says otherwise; the default is
    all. With `min_score=None` a query returns only what is relevant, not simply the nearest.
    """

    def __init__(
        self,
        memory: "Client | Memory",
        *,
        user_label: int | None,
        scope: str = "langgraph",
        index: Sequence[str] | None = None,
        min_score: float | None = 0.0,
    ) -> None:
        if isinstance(memory, AsyncClient):
            raise TypeError("Give QuothStore a Client. Its async methods run that on a thread.")
        if user_label is not None and (type(user_label) is not int or user_label < 0):
            raise ValueError("user_label is a place in a namespace, counted from 0, or else None.")
        if ":" in scope:  # Or the stores of `a` and `a:b` would list each other's namespaces.
            raise ValueError("A store's scope cannot hold a colon, which ends it in a workspace.")
        if isinstance(memory, Client):
            memory = memory._logged_as("quoth-langgraph")
        self._memory: Any = memory
        self._user_label, self._scope = user_label, scope
        self._index, self._min_score = index, min_score
        self._setting_up, self._is_set_up = threading.Lock(), user_label is None

    def setup(self) -> None:
        """Give items that were stored with no user to the users that their namespaces name.

        A store does this by itself before its first operation.
        """
        with self._setting_up:
            if not self._is_set_up:
                owners.assign(self._memory, self._scope, self._owner)
                self._is_set_up = True

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        self.setup()
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: base.Op) -> base.Result:
        base.validate_op_namespace(op)
        if isinstance(op, base.GetOp):
            found = self._find(op.namespace, op.key, "active")
            return base.Item(**self._item(found)) if found else None
        if isinstance(op, base.SearchOp):
            return self._search(op)
        if isinstance(op, base.ListNamespacesOp):
            return self._namespaces(op)
        if op.value is not None:
            self._put(op, op.value)
        elif found := self._find(op.namespace, op.key, "all"):
            with suppress(LookupError):  # Another delete came first.
                self._memory.forget(found.id, tombstone=False)
        return None

    def _put(self, op: base.PutOp, value: Mapping[str, Any]) -> None:
        now, name = datetime.now(UTC), self._name(op.namespace, op.key)
        text = _text(value, self._index if op.index is None else op.index)
        prefixes = [self._place(op.namespace[: n + 1]) for n in range(len(op.namespace))]
        metadata = {"value": dict(value), "updated_at": now.timestamp()}
        content: dict[str, Any] = {
            "text": text or name,
            "tags": prefixes if text else [*prefixes, UNINDEXED],
            "metadata": metadata if name.endswith(f"..{op.key}") else metadata | {"item": op.key},
        }
        where = {"external_id": name, "workspace": prefixes[-1], **self._whose(op.namespace)}
        record = {"kind": "document", "scope": self._scope, "occurred_at": now, **where}
        while (stored := self._remember(record | content)).suppressed:
            content["text"] += "\n"  # Its user was erased, and this is said anew: it is no resend.
        if stored.version == 1 and not stored.duplicate:
            return
        with suppress(LookupError):  # It was deleted meanwhile, which comes to a put and a delete.
            memory = self._memory  # The same text is a duplicate, though its value may differ.
            kept = memory.edit(stored.id, **content) if stored.duplicate else memory.get(stored.id)
            if kept.status != "active":
                raise ValueError(f"Record {kept.id} is {kept.status}. Restore it, or delete it.")

    def _remember(self, record: dict[str, Any]) -> Any:
        return self._memory.remember_many([record], wait=True).records[0]

    def _find(self, namespace: Namespace, key: str, status: str) -> Any:
        wanted = {"external_id": self._name(namespace, key), **self._whose(namespace)}
        page = self._memory.records(scope=self._scope, status=status, limit=1, **wanted)
        return next(iter(page.results), None)

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        conditions = value_filters.conditions(op.filter or {})
        found = self._ranked(op, conditions) if (op.query or "").strip() else self._listed(op)
        fitting = (one for one in found if value_filters.fits(one.metadata["value"], conditions))
        return [
            base.SearchItem(**self._item(one), score=getattr(one, "score", None))
            for one in islice(fitting, op.offset, op.offset + op.limit)
        ]

    def _listed(self, op: base.SearchOp) -> Iterator[Any]:
        prefix = op.namespace_prefix
        return every(
            self._memory.records,
            scope=self._scope,
            **self._whose(prefix),
            tag=self._place(prefix) if prefix else None,
            order="oldest",
            limit=PAGE if op.filter else max(1, min(op.offset + op.limit, PAGE)),
        )

    def _ranked(self, op: base.SearchOp, conditions: list[value_filters.Condition]) -> list[Any]:
        prefix, whose = op.namespace_prefix, self._whose(op.namespace_prefix)
        filters = [
            {"not": {"tags": UNINDEXED}},
            *value_filters.as_filters(conditions, "metadata.value"),
        ]
        recall = self._memory.recall(
            op.query,
            **whose,
            all_users=not whose and self._user_label is not None,
            scopes=[self._scope],
            filters={"and": filters} | ({"tags": self._place(prefix)} if prefix else {}),
            limit=PAGE if conditions else max(1, min(op.offset + op.limit, PAGE)),
            min_score=self._min_score,
            context=False,
        )
        return list(recall.hits)

    def _namespaces(self, op: base.ListNamespacesOp) -> list[Namespace]:
        wanted = op.match_conditions or ()
        prefix = next((one.path for one in wanted if one.match_type == "prefix"), ())
        start = self._place(tuple(takewhile(lambda label: label != "*", prefix)))
        places = every(self._memory.entities, type="workspace", q=start, order="name", limit=PAGE)
        held = (self._namespace(p.name) for p in places if p.records and p.name.startswith(start))
        found = {one[: op.max_depth] for one in held if all(_matches(one, c) for c in wanted)}
        return sorted(found)[op.offset : op.offset + op.limit]

    def _item(self, found: Any) -> dict[str, Any]:
        """From a record or a hit."""
        place = max((tag for tag in found.tags if tag.startswith(self._place(()))), key=len)
        return {
            "namespace": self._namespace(place),
            "key": found.metadata.get("item", found.external_id[len(place) + 2 :]),
            "value": found.metadata["value"],
            "created_at": found.occurred_at,
            "updated_at": datetime.fromtimestamp(found.metadata["updated_at"], UTC),
        }

    def _whose(self, namespace: Namespace) -> dict[str, str]:
        """The `user_id` option, unless the namespace ends before it names a user."""
        at = self._user_label
        return {"user_id": namespace[at]} if at is not None and at < len(namespace) else {}

    def _owner(self, record: Any) -> str | None:
        """The user that a record's namespace names. A scope may hold other records than items."""
        if not ((record.workspace or "").startswith(self._place(())) and record.external_id):
            return None
        user = self._whose(self._namespace(record.workspace)).get("user_id", "")
        return user if user.strip() else None

    def _place(self, namespace: Namespace) -> str:
        """Such as `langgraph:notes.ana`. It is an item's workspace, and each prefix is a tag."""
        if not _is_name(place := f"{self._scope}:{'.'.join(namespace)}"):
            room = NAME_LENGTH - len(self._scope) - 1
            raise base.InvalidNamespaceError(f"A namespace is at most {room} printable characters.")
        return place

    def _namespace(self, place: str) -> Namespace:
        return tuple(place.removeprefix(self._place(())).split("."))

    def _name(self, namespace: Namespace, key: str) -> str:
        """An item's external id. No label is empty or has a dot, so two dots end the namespace."""
        name = f"{self._place(namespace)}..{key}"
        return name if _is_name(name) else hashlib.sha256(name.encode()).hexdigest()


def _is_name(text: str) -> bool:
    return len(text) <= NAME_LENGTH and text.isprintable()


def _text(value: Mapping[str, Any], index: Sequence[str] | bool | None) -> str:
    if isinstance(index, Sequence):
        found = (text for path in index for text in base.get_text_at_path(value, path))
        return "\n".join(found).strip()
    return "" if index is False else "\n".join(_lines(value, "")).strip()


def _lines(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _lines(inner, key)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _lines(inner, name)
    elif value is not None:
        yield f"{name}: {value}"


def _matches(namespace: Namespace, condition: base.MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[::-1][:size][::-1]
    pairs = zip(condition.path, part, strict=False)
    return len(part) == size and all(wanted in ("*", label) for wanted, label in pairs)
