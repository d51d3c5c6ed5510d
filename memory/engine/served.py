"""`ServedMemory`: what a Quoth server needs beyond the library. None of it is public."""

from .enrich.compiling import CompileJobs
from .enrich.embedding import Embedding
from .enrich.remote import RemoteCompiling
from .memory import Memory
from .verbs.following import Following
from .verbs.histories import Histories
from .verbs.querying import Querying
from .verbs.repeating import Repeating
from .verbs.tracing import Tracing


class ServedMemory(Memory, Following, Histories, Querying, Repeating, Tracing):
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
