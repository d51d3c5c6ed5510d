"""The route that agents' hooks write through. The project's policy decides what is kept."""

from dataclasses import dataclass
from typing import Literal

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from ..engine import NewRecord, Stored
from ..engine.inputs import Batch
from ..engine.text.preferences import find_statements
from ..engine.validation import Input
from ..services import records
from ..services.files import memory_for
from .base import ApiView
from .schema import describe

Policy = Literal["manual", "preferences", "sessions"]


class NewCapture(Input):
    records: Batch


@dataclass(frozen=True, slots=True)
class Captured:
    capture: Policy
    records: list[Stored]
    """Those that the policy kept, in the order they were sent."""


class Capture(ApiView):
    @describe(
        "Capture turns",
        body=NewCapture,
        reply=Captured,
        example={"records": [{"text": "I prefer tabs.", "session_id": "s1", "external_id": "1"}]},
    )
    def post(self, request: Request) -> Response:
        """Stores what the `capture` setting allows: every record, stated preferences, or none."""
        with memory_for(self.caller, "write") as memory:
            policy = memory.settings().capture
        offered = NewCapture.parse(self.body).records
        kept = [record for record in offered if _is_wanted(record, policy)]
        stored = records.add(self.caller, {"records": kept}).records if kept else []
        return Response(Captured(policy, stored))


def _is_wanted(record: NewRecord, policy: Policy) -> bool:
    if policy == "preferences":
        return record.role == "user" and any(find_statements(record.text))
    return policy == "sessions"


urlpatterns = [path("capture", Capture.as_view())]
