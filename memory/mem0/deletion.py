"""Delete memories in bulk. Every delete is an erasure."""

import ast
import json
from contextlib import suppress
from typing import Any

from django.core.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Caller
from quoth.types.common.validation import Input
from quoth.types.erasure import Erasure
from quoth.types.errors import InvalidInput

from ..services import erasure
from . import filters, mapping, shapes
from .base import Mem0View
from .filters import Narrowed
from .inputs import DeleteAll
from .shapes import Json

REASON = "Deleted through Mem0's protocol"


class Deletions(Mem0View):
    def delete(self, request: Request) -> Response:
        self.caller.require("delete")
        Input.parse(self.body)  # A condition in the body would go unread.
        selection = _selection(self.caller, DeleteAll.parse(self.params))
        if not selection.bounded and self.caller.user_id is None:
            require_admin(self.caller, "A delete that is not confined to ids that it names")
        return Response(erase(self.caller, selection))


def erase(caller: Caller, selection: Narrowed) -> Json:
    user_id = selection.user_for(caller.user_id)
    selector: Json = {"user_id": user_id} if user_id else {"all_users": True}
    # With the user alone, the erasure also takes their runs and their name.
    if selection.filters not in ({}, {"user_id": user_id}):
        # A shared record is none of Mem0's memories: no search or list would have shown it.
        selector["filters"] = mapping.joined([selection.filters, {"shared": False}])
    return receipt(caller, erasure.erase(caller, selector | {"reason": REASON}))


def receipt(caller: Caller, erased: Erasure) -> Json:
    memories = "memory" if erased.erased == 1 else "memories"
    return {
        "message": f"Successfully deleted {erased.erased} {memories}",
        "event_id": shapes.event_id(caller, erased.audit_seq),
    }


def require_admin(caller: Caller, what: str) -> None:
    if not caller.can("admin"):
        advice = "With the delete permission, use delete_all and name a user, agent, app or run."
        raise PermissionDenied(f"{what} needs a key with the admin permission. {advice}")


def _selection(caller: Caller, asked: DeleteAll) -> Narrowed:
    ids = asked.model_dump(include=set(mapping.IDS), exclude_none=True)
    conditions = [ids] if ids else []
    if asked.filters is not None:
        conditions.append(_literal(asked.filters, "filters"))
    if asked.metadata is not None:
        conditions.append({"metadata": _literal(asked.metadata, "metadata")})
    if not conditions:
        raise InvalidInput(f"Name what to delete, with {', '.join(mapping.IDS)} or filters.")
    if conditions == [dict.fromkeys(mapping.IDS, mapping.ANY)]:
        return Narrowed({})  # Mem0's way to say everything, even what has no agent, app or run.
    wanted = conditions[0] if len(conditions) == 1 else {"AND": conditions}
    return filters.translate(wanted, caller.user_id)


def _literal(text: str, field: str) -> Any:
    """The Python client sends `str(dict)`. JavaScript's sends "[object Object]", which is lost."""
    for read in (json.loads, ast.literal_eval):
        with suppress(
            ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError
        ):
            return read(text)
    message = "could not be read, so nothing was deleted. Pass it as a string of JSON"
    raise InvalidInput(message, field=field)
