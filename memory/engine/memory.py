"""`Memory`: the engine's front door. Its methods are in `verbs`, by subject."""

import copy
import os
from collections.abc import Callable
from typing import Any, Self

from .enrich.embedders import Embedder
from .enrich.embedding import OFF, Embedding, default_model
from .errors import InvalidInput
from .inputs import Question
from .recall.cache import SHARED_CACHE, IndexCache
from .recall.index import Index
from .recall.pipeline import Recaller
from .results import Recall
from .settings import Settings
from .store import settings
from .store.access import Actor
from .store.database import Database
from .validation import file_path
from .verbs.auditing import Auditing
from .verbs.browsing import Browsing
from .verbs.checking import Checking
from .verbs.compiling import Compiling
from .verbs.configuring import Configuring
from .verbs.decisions import Decisions
from .verbs.editing import Editing
from .verbs.erasing import Erasing
from .verbs.evaluating import Evaluating
from .verbs.exporting import Exporting
from .verbs.facts import Facts
from .verbs.remembering import Remembering
from .verbs.resuming import Resuming
from .verbs.reviewing import Reviewing
from .verbs.runs import Runs
from .verbs.sources import Sources
from .verbs.working import Working


class Memory(
    Remembering,
    Browsing,
    Editing,
    Erasing,
    Resuming,
    Facts,
    Reviewing,
    Compiling,
    Sources,
    Decisions,
    Auditing,
    Configuring,
    Working,
    Runs,
    Evaluating,
    Exporting,
    Checking,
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
        self._index = Index(self._database, cache)
        self._recaller = Recaller(self._database, self._index, self._embedding)
        try:
            self._adopt(chosen if self._embedding.enabled else None)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._index.forget()
        self._database.close()

    def acting_as(self, actor: Actor) -> Self:
        """The same memory, seen within an actor's limits."""
        if not isinstance(actor, Actor):
            raise InvalidInput("must be an Actor", field="actor")
        limited = copy.copy(self)
        limited.actor = actor
        return limited

    def recall(self, /, query: str, **options: Any) -> Recall:
        """Dated, cited excerpts that answer the query. `Question` lists the options."""
        return self._recaller.recall(self.actor, Question.parse({"query": query, **options}))

    def _adopt(self, chosen: str | None) -> None:
        with self._database.read() as db:
            unchanged = chosen in (None, settings.load(db).embedding_model)
            if unchanged and self._embedding.is_up_to_date(db):
                return
        self.configure(embedding_model=chosen)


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
