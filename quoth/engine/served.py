"""`ServedMemory`: what a Quoth server needs beyond the library. None of it is public."""

from .audit.feed import FeedMethods
from .automations.methods import AutomationMethods
from .backups.shipping import ShippingMethods
from .compiler.compile_jobs import CompileJobs
from .compiler.remote_jobs import RemoteCompiling
from .db.connection import Fence
from .embeddings.embedding_jobs import Embedding
from .erasure.replica_methods import ReplicaMethods
from .erasure.retention_methods import ScheduledRetention
from .facts.owners import OwnerMethods
from .imports.methods import ImportMethods
from .mem0 import Mem0Methods
from .memory import Memory
from .records.replays import ReplayMethods
from .records.suggestions import SuggestionMethods
from .runs.recorder import RecorderMethods
from .sessions.rewinds import RewindMethods


class ServedMemory(
    Memory,
    AutomationMethods,
    ScheduledRetention,
    FeedMethods,
    ImportMethods,
    Mem0Methods,
    ReplayMethods,
    RecorderMethods,
    RewindMethods,
    OwnerMethods,
    SuggestionMethods,
    ReplicaMethods,
    ShippingMethods,
):
    """Its properties are the steps of jobs, for workers that claim and commit over HTTP."""

    @property
    def embedding(self) -> Embedding:
        return self._embedding

    @property
    def compiling(self) -> CompileJobs:
        return CompileJobs(self._database)

    @property
    def remote_compiling(self) -> RemoteCompiling:
        return RemoteCompiling(self._database)

    def fence_with(self, fence: Fence | None) -> None:
        self._database.fence = fence

    def drop_cached_pages(self) -> None:
        self._database.drop_cached_pages()
