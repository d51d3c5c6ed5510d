"""Routes for imports."""

from typing import IO

from django.http import HttpRequest
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import imports
from quoth.types.common.paging import Paging
from quoth.types.erasure import Erasure
from quoth.types.errors import InvalidInput
from quoth.types.imports import Import, ImportChoices, ImportPage, NewImport, SkipPage
from quoth.types.selections import Explained

from ..base import ApiView
from ..schema import describe
from .erasure import receipt


def body_of(request: HttpRequest) -> tuple[IO[bytes], int | None]:
    """Unread, and its size. Django would take one that comes in chunks for empty."""
    if length := request.META.get("CONTENT_LENGTH"):
        return request, int(length)  # type: ignore[return-value]
    is_chunked = "HTTP_TRANSFER_ENCODING" in request.META
    return (request.META["wsgi.input"], None) if is_chunked else (request, 0)  # type: ignore[return-value]


class Imports(ApiView):
    @describe(
        "Upload a history",
        query=NewImport,
        uploads=("application/zip", "application/x-ndjson", "text/csv"),
        reply=Import,
        statuses=(202,),
    )
    def post(self, request: Request) -> Response:
        """The body is the file. Poll the import until it is `ready`, or has a `finished_at`."""
        if request.content_type.startswith("multipart/"):
            raise InvalidInput("Send the file itself as the body, as `curl --data-binary` does.")
        return Response(imports.upload(self.caller, *body_of(request._request), self.params), 202)

    @describe("List imports", query=Paging, reply=ImportPage)
    def get(self, request: Request) -> Response:
        return Response(imports.search(self.caller, self.params))


class OneImport(ApiView):
    @describe("Get an import", reply=Import)
    def get(self, request: Request, import_id: str) -> Response:
        return Response(imports.get(self.caller, import_id))


class Start(ApiView):
    @describe(
        "Start an import",
        body=ImportChoices,
        reply=Import,
        statuses=(202,),
        example={"user_id": "ana", "dates": "day-first"},
    )
    def post(self, request: Request, import_id: str) -> Response:
        """Stores what its preview showed. Poll it until it has a `finished_at`."""
        return Response(imports.start(self.caller, import_id, self.body), 202)


class Revise(ApiView):
    @describe(
        "Preview an import again",
        body=ImportChoices,
        reply=Import,
        statuses=(202,),
        example={"columns": {"text": "Notes"}, "roles": {"Sam": "assistant"}},
    )
    def post(self, request: Request, import_id: str) -> Response:
        """With these choices in place of the earlier ones. Poll it until it is `ready`."""
        return Response(imports.revise(self.caller, import_id, self.body), 202)


class Cancel(ApiView):
    @describe("Cancel an import", reply=Import)
    def post(self, request: Request, import_id: str) -> Response:
        """Removes its upload. What it has stored stays."""
        return Response(imports.cancel(self.caller, import_id))


class Undo(ApiView):
    @describe("Undo an import", body=Explained, reply=Erasure, statuses=(200, 202))
    def post(self, request: Request, import_id: str) -> Response:
        """Erases the records that it added. They can be imported again."""
        return receipt(imports.undo(self.caller, import_id, self.body))


class Skips(ApiView):
    @describe("List an import's skips", query=Paging, reply=SkipPage)
    def get(self, request: Request, import_id: str) -> Response:
        """The place and the reason of each, in the order of the file."""
        return Response(imports.skips(self.caller, import_id, self.params))


urlpatterns = [
    path("imports", Imports.as_view()),
    path("imports/<str:import_id>", OneImport.as_view()),
    path("imports/<str:import_id>/start", Start.as_view()),
    path("imports/<str:import_id>/revise", Revise.as_view()),
    path("imports/<str:import_id>/cancel", Cancel.as_view()),
    path("imports/<str:import_id>/undo", Undo.as_view()),
    path("imports/<str:import_id>/skips", Skips.as_view()),
]
