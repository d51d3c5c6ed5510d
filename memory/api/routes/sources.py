"""Routes for document sources. The caller sends the files: the server opens no path."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.importers.documents import SentFiles, TrimPlan, TrimRequest
from memory.services import sources
from quoth.types.selections import Explained
from quoth.types.sources import (
    FileQuery,
    NewSync,
    Outage,
    Retired,
    Source,
    SourceFilePage,
    SourceName,
    SourcePage,
    SourceQuery,
    Sync,
    SyncedFiles,
)

from ..base import ApiView
from ..schema import describe


class Syncs(ApiView):
    @describe(
        "Begin a sync",
        body=NewSync,
        reply=Sync,
        statuses=(201,),
        example={"name": "handbook", "files": [{"path": "refunds.md", "content_hash": "0" * 64}]},
    )
    def post(self, request: Request) -> Response:
        """Lists a source's files, and registers it if it is new. The reply says which to send."""
        return Response(sources.begin_sync(self.caller, self.body), 201)


class SyncSource(ApiView):
    @describe("Get the source that a sync would change", body=SourceName, reply=Source)
    def post(self, request: Request) -> Response:
        """Gives the patterns to list its files by, to a key that may sync it."""
        return Response(sources.source_to_sync(self.caller, self.body))


class SyncFiles(ApiView):
    @describe("Send a sync's files", body=SentFiles, reply=SyncedFiles)
    def post(self, request: Request, sync_id: str) -> Response:
        """Stores each file's new sections, and retires those that it no longer has."""
        return Response(sources.send_files(self.caller, sync_id, self.body))


class SyncFinish(ApiView):
    @describe("Finish a sync", reply=Retired)
    def post(self, request: Request, sync_id: str) -> Response:
        """Retires the files that were not listed. A 409 while any are still to be sent."""
        return Response(sources.finish_sync(self.caller, sync_id))


class Outages(ApiView):
    @describe("Report a source as unavailable", body=Outage, reply=Source)
    def post(self, request: Request) -> Response:
        """For a folder that cannot be read. Nothing is retired."""
        return Response(sources.report_outage(self.caller, self.body))


class Sources(ApiView):
    @describe("List sources", query=SourceQuery, reply=SourcePage)
    def get(self, request: Request) -> Response:
        return Response(sources.search(self.caller, self.params))


class OneSource(ApiView):
    @describe("Get a source", reply=Source)
    def get(self, request: Request, source_id: str) -> Response:
        return Response(sources.get(self.caller, source_id))

    @describe("Remove a source", body=Explained, reply=Retired)
    def delete(self, request: Request, source_id: str) -> Response:
        """Retires all of its files. The folder can be synced again."""
        return Response(sources.remove(self.caller, source_id, self.body))


class SourceFiles(ApiView):
    @describe("List a source's files", query=FileQuery, reply=SourceFilePage)
    def get(self, request: Request, source_id: str) -> Response:
        """Those with a problem come first."""
        return Response(sources.files(self.caller, source_id, self.params))


class TrimPlans(ApiView):
    @describe("Plan the trimming of a file", body=TrimRequest, reply=TrimPlan)
    def post(self, request: Request) -> Response:
        """Which parts of a file such as MEMORY.md to move out, for it to fit. Stores nothing."""
        return Response(sources.trim_plan(self.caller, self.body))


urlpatterns = [
    path("syncs", Syncs.as_view()),
    path("syncs/source", SyncSource.as_view()),
    path("syncs/outage", Outages.as_view()),
    path("syncs/<str:sync_id>/files", SyncFiles.as_view()),
    path("syncs/<str:sync_id>/finish", SyncFinish.as_view()),
    path("sources", Sources.as_view()),
    path("sources/<str:source_id>", OneSource.as_view()),
    path("sources/<str:source_id>/files", SourceFiles.as_view()),
    path("trim-plans", TrimPlans.as_view()),
]
