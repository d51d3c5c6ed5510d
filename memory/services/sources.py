"""Keep folders of documents in step, say how they stand, and plan the trimming of a file."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.sources import Retired, Source, SourceFilePage, SourcePage, Sync, SyncedFiles

from ..importers.documents import SentFiles, TrimPlan, TrimRequest, plan_trim, read_documents
from .projects.files import memory_for
from .usage import meter


def source_to_sync(caller: Caller, data: Mapping[str, Any]) -> Source:
    """A key that can only write must still learn which files to leave out."""
    with memory_for(caller, "write") as memory:
        return memory.source_to_sync(**data)


def begin_sync(caller: Caller, data: Mapping[str, Any]) -> Sync:
    with memory_for(caller, "write") as memory:
        return memory.begin_sync(**data)


def send_files(caller: Caller, sync_id: str, data: Mapping[str, Any]) -> SyncedFiles:
    with memory_for(caller, "write") as memory:
        documents = read_documents(SentFiles.parse(data))
        meter.admit(caller, "write")  # How many sections are new is known once they are stored.
        synced = memory.sync_files(sync_id, **dict(documents))
    meter.count_records(caller, [synced.user_id] * sum(file.added for file in synced.files))
    return synced


def finish_sync(caller: Caller, sync_id: str) -> Retired:
    with memory_for(caller, "write") as memory:
        return memory.finish_sync(sync_id)


def report_outage(caller: Caller, data: Mapping[str, Any]) -> Source:
    with memory_for(caller, "write") as memory:
        return memory.report_outage(**data)


def search(caller: Caller, params: Mapping[str, Any]) -> SourcePage:
    with memory_for(caller, "read") as memory:
        return memory.sources(**params)


def get(caller: Caller, source_id: str) -> Source:
    with memory_for(caller, "read") as memory:
        return memory.source(source_id)


def files(caller: Caller, source_id: str, params: Mapping[str, Any]) -> SourceFilePage:
    with memory_for(caller, "read") as memory:
        return memory.source_files(source_id, **params)


def remove(caller: Caller, source_id: str, data: Mapping[str, Any]) -> Retired:
    with memory_for(caller, "delete") as memory:
        return memory.remove_source(source_id, **data)


def trim_plan(caller: Caller, data: Mapping[str, Any]) -> TrimPlan:
    with memory_for(caller, "read") as memory:
        settings = memory.settings()
    return plan_trim(TrimRequest.parse(data), settings)
