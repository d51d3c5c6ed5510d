"""Routes that export records, and import an export."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.urls import path
from django.utils import timezone
from django.utils.http import content_disposition_header
from rest_framework.request import Request

from accounts.access import Caller
from memory.services import exports
from quoth.types.exports import ExportRequest

from ..base import ApiView
from ..schema import FILE, describe

JSON_LINES = "application/x-ndjson"


def download(caller: Caller, pieces: Iterator[bytes]) -> StreamingHttpResponse:
    """The file's name never holds a user's id, as browsers keep a history of names."""
    name = f"{caller.project.slug}-{timezone.now():%Y%m%d-%H%M%S}.jsonl"
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "no-store",
    }
    return StreamingHttpResponse(pieces, content_type=JSON_LINES, headers=headers)


class Export(ApiView):
    http_method_names = ["get"]  # A HEAD would be audited as an export that nobody received.

    @describe("Export records", query=ExportRequest, reply=FILE, replies_as=JSON_LINES)
    def get(self, request: Request) -> StreamingHttpResponse:
        """Streams JSON Lines. It is whole only if its last line is the manifest."""
        return download(self.caller, exports.export(self.caller, self.params))


urlpatterns = [path("export", Export.as_view())]
