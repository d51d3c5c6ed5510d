"""Keep folders of documents in step, say how they stand, and plan the trimming of a file."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.sources import Source, SyncedFiles

from ..importers.documents import SentFiles, TrimPlan, TrimRequest, plan_trim, read_documents
from .projects.files import delegate, memory_for
from .usage import meter

begin_sync = delegate("write", ServedMemory.begin_sync)
finish_sync = delegate("write", ServedMemory.finish_sync)
report_outage = delegate("write", ServedMemory.report_outage)
search = delegate("read", ServedMemory.sources)
get = delegate("read", ServedMemory.source)
files = delegate("read", ServedMemory.source_files)
remove = delegate("delete", ServedMemory.remove_source)


def source_to_sync(caller: Caller, data: Mapping[str, Any]) -> Source:
    """A key that can only write must still learn which files to leave out."""
    with memory_for(caller, "write") as memory:
        return memory.source_to_sync(**data)


def send_files(caller: Caller, sync_id: str, data: Mapping[str, Any]) -> SyncedFiles:
    with memory_for(caller, "write") as memory:
        documents = read_documents(SentFiles.parse(data))
        meter.admit(caller, "write")  # How many sections are new is known once they are stored.
        synced = memory.sync_files(sync_id, **dict(documents))
    meter.count_records(caller, [synced.user_id] * sum(file.added for file in synced.files))
    return synced


def trim_plan(caller: Caller, data: Mapping[str, Any]) -> TrimPlan:
    with memory_for(caller, "read") as memory:
        settings = memory.settings()
    return plan_trim(TrimRequest.parse(data), settings)
