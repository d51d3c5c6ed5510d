"""`Memory`: the engine's front door. Each feature's folder has its `methods`."""

import os
from collections.abc import Callable
from typing import Self

from quoth.types.common.nulls import without_nulls
from quoth.types.common.validation import file_path
from quoth.types.errors import InvalidInput
from quoth.types.settings import Settings

from .ask.methods import AskMethods
from .assessments.methods import AssessmentMethods
from .audit.methods import AuditMethods
from .backups.methods import BackupMethods
from .compiler.methods import CompilerMethods
from .db.access import Actor
from .db.connection import Database
from .decisions.methods import DecisionMethods
from .embeddings.embedders import Embedder
from .embeddings.embedding_jobs import OFF, Embedding, default_model
from .erasure.methods import ErasureMethods
from .exports.methods import ExportMethods
from .facts import backfill
from .facts.methods import FactMethods
from .jobs.methods import JobMethods
from .recall.brief import BriefMethods
from .recall.index.cache import SHARED_CACHE, IndexCache
from .recall.index.manager import Index
from .recall.pipeline import Recaller
from .records.handovers import HandoverMethods
from .runs.methods import RunMethods
from .settings import store as settings
from .settings.methods import SettingsMethods
from .sources.methods import SourceMethods
from .tuning.methods import Bench, TuningMethods


class Memory(
    ErasureMethods,
    HandoverMethods,
    AssessmentMethods,
    BriefMethods,
    FactMethods,
    CompilerMethods,
    SourceMethods,
    DecisionMethods,
    AuditMethods,
    SettingsMethods,
    JobMethods,
    RunMethods,
    TuningMethods,
    AskMethods,
    ExportMethods,
    BackupMethods,
):
    """Long-term memory in one SQLite file. Threads may share it, and processes may share the file.

        with Memory("memory.db") as memory:
            memory.remember("I moved to Porto last week.", user_id="ana")
            print(memory.recall("Where does Ana live?", user_id="ana").context)

    Keyword arguments have the names and meanings of the REST API's fields.

    `embedding_model` is a name, a folder, an `Embedder`, or "none" for keywords only. The file
    remembers it. With `on_jobs`, a write calls that and returns, and the caller's own worker runs
    `run_jobs`; without it, a write embeds its records before it returns. With
    `create=False`, a missing file is an error.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        embedding_model: str | Embedder | None = None,
        on_jobs: Callable[[], None] | None = None,
        cache: IndexCache = SHARED_CACHE,
        create: bool = True,
    ) -> None:
        if on_jobs is not None and not callable(on_jobs):
            raise InvalidInput("must be a function of no arguments", field="on_jobs")
        if not isinstance(cache, IndexCache):
            raise InvalidInput("must be an IndexCache", field="cache")
        chosen, own = _model_choice(embedding_model)
        wanted = default_model() if chosen in (None, "default") else chosen
        self.actor = Actor()
        self._has_worker = on_jobs is not None
        self._start_jobs = on_jobs or self.run_jobs
        self._database = Database(file_path(path), create=create)
        self._embedding = Embedding(
            self._database,
            enabled=wanted != OFF,
            own=own,
            wait_for_model=on_jobs is None,
        )
        self._index = Index(self._database, cache, with_vectors=self._embedding.enabled)
        self._recaller = Recaller(self._database, self._index, self._embedding)
        self._bench = Bench()
        try:
            self._adopt(chosen if self._embedding.enabled else None)
            if not self._has_worker and backfill.is_due(self._database):
                self._catch_up()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._index.close()
        self._database.close()

    def acting_as(self, actor: Actor) -> Self:
        """The same memory, seen within an actor's limits."""
        if not isinstance(actor, Actor):
            raise InvalidInput("must be an Actor", field="actor")
        limited = object.__new__(type(self))  # A server makes one for every request.
        vars(limited).update(vars(self), actor=actor)
        return limited

    def _adopt(self, chosen: str | None) -> None:
        with self._database.read() as db:
            unchanged = chosen in (None, settings.load(db).embedding_model)
            if unchanged and self._embedding.is_up_to_date(db):
                return
        self.configure(**without_nulls({"embedding_model": chosen}))


def _model_choice(choice: str | Embedder | None) -> tuple[str | None, Embedder | None]:
    """The name of the model that was asked for, and the caller's own embedder if it is one."""
    if choice is None:
        return None, None
    own = None if isinstance(choice, str) else choice
    parts = ("name", "embed_query", "embed_passages")
    if own is not None and not all(hasattr(own, part) for part in parts):
        raise InvalidInput("must be a model's name or an Embedder", field="embedding_model")
    name = Settings.parse({"embedding_model": choice if own is None else own.name}).embedding_model
    return OFF if name.lower() == OFF else name, own
