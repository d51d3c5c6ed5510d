"""Read, update, rate and delete memories by id."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Caller
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import InvalidInput
from quoth.types.records import DISTILLED_KINDS, Edit, Record, Version
from quoth.types.runs import NewFeedback

from ..services import erasure, mem0, records
from ..services.mem0 import Amendment
from . import deletion, shapes
from .base import Mem0View
from .inputs import BatchDelete, BatchUpdate, DeleteOne, Deletion, MemoryFeedback, OneMemory, Update

_EDITS = {
    "text": "text",
    "metadata": "metadata",
    "categories": "tags",
    "expiration_date": "expires_at",
}
_RATINGS = {"POSITIVE": "up", "NEGATIVE": "down", "VERY_NEGATIVE": "down", None: None}


class Memories(Mem0View):
    def get(self, request: Request, memory_id: str) -> Response:
        record = records.get(self.caller, _record_id(self.caller, "read", memory_id))
        return Response(shapes.memory(record, _replacement(self.caller, record)))

    def put(self, request: Request, memory_id: str) -> Response:
        amendment = _amendment(_record_id(self.caller, "write", memory_id), Update.parse(self.body))
        return Response(shapes.memory(mem0.amend(self.caller, [amendment])[0]))

    def delete(self, request: Request, memory_id: str) -> Response:
        """What was derived from it always goes with it, so `delete_linked` only counts that."""
        linked = DeleteOne.parse(self.params).delete_linked
        record_id = _record_id(self.caller, "delete", memory_id)
        erased = erasure.forget(self.caller, record_id, {"reason": deletion.REASON})
        cascade = {"cascade_count": erased.erased_derived} if linked else {}
        return Response(deletion.receipt(self.caller, erased) | cascade)


class Histories(Mem0View):
    def get(self, request: Request, memory_id: str) -> Response:
        record = records.get(self.caller, _record_id(self.caller, "read", memory_id))
        versions: list[Version] = []
        paging: dict[str, Any] = {"cursor": record.version + 1, "limit": 50}
        while paging["cursor"]:
            page = records.history(self.caller, record.id, paging)
            versions += page.results
            paging["cursor"] = page.next
        return Response(list(shapes.history(record, versions[::-1])))


class Batches(Mem0View):
    def put(self, request: Request) -> Response:
        items = BatchUpdate.parse(self.body).memories
        ids = mem0.record_ids(self.caller, "write", [item.memory_id for item in items])
        mem0.amend(self.caller, list(map(_amendment, ids, items)))
        return Response({"message": f"Successfully updated {len(items)} memories"})

    def delete(self, request: Request) -> Response:
        Deletion.parse(self.params)
        items = BatchDelete.parse(self.body).memories
        ids = mem0.record_ids(self.caller, "delete", [item.memory_id for item in items])
        erased = mem0.erase_each(self.caller, ids, deletion.REASON)
        return Response(deletion.receipt(self.caller, erased))


class Ratings(Mem0View):
    def post(self, request: Request) -> Response:
        sent = MemoryFeedback.parse(self.body)
        feedback = NewFeedback.parse(
            {"rating": _RATINGS[sent.feedback], "note": sent.feedback_reason}
        )
        record_id = _record_id(self.caller, "write", sent.memory_id)
        seq, run_id = mem0.rate(self.caller, record_id, feedback)
        event_id = shapes.event_id(self.caller, seq)
        return Response({"id": event_id, **sent.model_dump(), "rated_run": run_id})


def _record_id(caller: Caller, permission: str, memory_id: str) -> str:
    checked = OneMemory.parse({"memory_id": memory_id}).memory_id
    return mem0.record_ids(caller, permission, [checked])[0]


def _replacement(caller: Caller, record: Record) -> str | None:
    """The id of the fact that is current in this one's place, as a list gives it."""
    if record.kind not in DISTILLED_KINDS:
        return None
    itself = {"user_id": record.user_id, "scopes": [record.scope], "filters": {"id": record.id}}
    return mem0.query(caller, without_nulls(itself)).replaced_by.get(record.id)


def _amendment(memory_id: str, update: Update) -> Amendment:
    given = update.model_fields_set
    changes = {field: getattr(update, name) for name, field in _EDITS.items() if name in given}
    if not changes and not update.timestamp:
        raise InvalidInput(f"The update of {memory_id} needs {', '.join(_EDITS)} or timestamp.")
    return Amendment(memory_id, Edit.parse(changes), update.timestamp)
