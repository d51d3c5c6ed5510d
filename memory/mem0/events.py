"""Events, which are the audit trail's adds, edits and erasures."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from quoth.types.errors import InvalidInput

from ..services import mem0
from . import shapes
from .base import Mem0View
from .inputs import Paging

RESULTS_IN_A_LIST = 10


class Events(Mem0View):
    def get(self, request: Request) -> Response:
        paging = Paging.parse(self.params)
        count, changes = mem0.changes(
            self.caller, paging.offset, paging.page_size, RESULTS_IN_A_LIST
        )
        return Response(self.page(paging, count, [shapes.event(self.caller, c) for c in changes]))


class OneEvent(Mem0View):
    def get(self, request: Request, event_id: str) -> Response:
        try:
            seq = shapes.seq_of(self.caller, UUID(event_id))
        except ValueError:
            raise InvalidInput("must be a UUID", field="event_id") from None
        return Response(shapes.event(self.caller, mem0.change(self.caller, seq)))
