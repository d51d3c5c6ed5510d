"""`Memory`: the engine's front door."""

import copy
import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import apsw

from .enrich.embedders import Embedder
from .enrich.embedding import OFF, Embedding, default_model
from .errors import InvalidInput
from .inputs import (
    Edit,
    Listing,
    NewRecord,
    Period,
    Question,
    SessionName,
    SessionWindow,
    Settings,
    Shift,
    Surroundings,
    Write,
)
from .recall.cache import SHARED_CACHE, IndexCache
from .recall.index import Index
from .recall.pipeline import Recaller
from .results import MemoryStatus, Page, Recall, Receipt, Record, Stored, Summary
from .store import access, drafts, jobs, reading, sessions, settings, vectors, writing
from .store.access import Actor
from .store.database import Database
from .store.sql import one_of
from .validation import storable

logger = logging.getLogger("quoth.jobs")

WAIT_SECONDS = 20

T = TypeVar("T")
Records = Iterable[NewRecord | Mapping[str, Any]]


class Memory:
    """Long-term memory in one SQLite file. Threads may share it, and processes may share the file.

        with Memory("memory.db") as memory:
            memory.remember("I moved to Porto last week.", user_id="ana")
            print(memory.recall("Where does Ana live?", user_id="ana").context)

    Keyword arguments have the names and meanings of the REST API's fields.

    `embedding_model` is a name, a folder, an `Embedder`, or "none" for keywords only. The file
    remembers it. With `on_jobs`, a write calls that and returns, and the caller's own worker runs
    `run_jobs`; without it, a write embeds its records before it returns.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        embedding_model: str | Embedder | None = None,
        on_jobs: Callable[[], None] | None = None,
        cache: IndexCache = SHARED_CACHE,
    ) -> None:
        chosen, own = _model_choice(embedding_model)
        wanted = default_model() if chosen in (None, "default") else chosen
        self.actor = Actor()
        self._on_jobs = on_jobs
        self._database = Database(_file(path))
        self.embedding = Embedding(
            self._database,
            enabled=wanted != OFF,
            own=own,
            wait_for_model=on_jobs is None,
        )
        self._index = Index(self._database, cache)
        self._recaller = Recaller(self._database, self._index, self.embedding)
        try:
            self._adopt(chosen if self.embedding.enabled else None)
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

    def remember(self, /, text: str, **fields: Any) -> Stored:
        """Store one record. `NewRecord` lists the fields."""
        record = NewRecord.parse({"text": text, **fields})
        return self._store([drafts.draft(self.actor, record, "")], wait=False).records[0]

    def remember_many(self, /, records: Records, *, wait: bool = False) -> Receipt:
        """Store up to 1,000 records: all of them, or none."""
        write = Write.parse({"records": records, "wait": wait})
        now = datetime.now(UTC)
        ready = [
            drafts.draft(self.actor, record, f"records[{number}].", now)
            for number, record in enumerate(write.records)
        ]
        return self._store(ready, wait=write.wait)

    def sync_session(self, session_id: str, /, messages: Records, **options: Any) -> Receipt:
        """Store a conversation, or any window of it. Turns that are there already are skipped."""
        SessionName.parse({"session_id": session_id})
        window = SessionWindow.parse({"messages": messages, **options})
        ready = sessions.draft_window(self.actor, session_id, window, datetime.now(UTC))
        stored = self._write(lambda db: sessions.sync(db, self.actor, ready))
        return self._receipt(stored, wait=window.wait)

    def recall(self, /, query: str, **options: Any) -> Recall:
        """Dated, cited excerpts that answer the query. `Question` lists the options."""
        return self._recaller.recall(self.actor, Question.parse({"query": query, **options}))

    def get(self, record_id: str) -> Record:
        with self._database.read() as db:
            return reading.fetch(db, self.actor, [reading.locate(db, self.actor, record_id)])[0]

    def records(self, /, **options: Any) -> Page:
        """One page of records. `Listing` lists the options."""
        listing = Listing.parse(options)
        with self._database.read() as db:
            return reading.list_records(db, self.actor, listing)

    def conversation(self, record_id: str, *, turns: int = 3) -> list[Record]:
        """A record with the turns before and after it."""
        turns = Surroundings.parse({"turns": turns}).turns
        with self._database.read() as db:
            return reading.around(db, self.actor, reading.locate(db, self.actor, record_id), turns)

    def edit(self, record_id: str, /, **changes: Any) -> Record:
        """Add a version with new `text`, `tags` or `metadata`. Only the latest is recalled."""
        change = Edit.parse(changes)
        if not change.model_fields_set - {"version"}:
            raise InvalidInput("An edit needs text, tags or metadata.")
        said_on = self.get(record_id).occurred_at.date()
        content = drafts.analyze(change.text, said_on) if change.text else None

        def apply(db: apsw.Connection) -> Record:
            existing = writing.for_change(db, self.actor, record_id)
            writing.edit(db, existing, change, content)
            return reading.fetch(db, self.actor, [existing.pk])[0]

        return self._write(apply)

    def status(self) -> MemoryStatus:
        visible = reading.listed(self.actor, Listing())
        with self._database.read() as db:
            return MemoryStatus(
                records=reading.count(db, visible),
                jobs=jobs.count(db, ignoring=[] if self.embedding.enabled else [vectors.EMBED]),
                embeddings=self.embedding.status(db, visible),
            )

    def summary(self, *, days: int = 30) -> Summary:
        days = Period.parse({"days": days}).days
        with self._database.read() as db:
            return reading.summarize(db, self.actor, days)

    def settings(self) -> Settings:
        with self._database.read() as db:
            return settings.load(db)

    def configure(self, /, **changes: Any) -> Settings:
        """Change some of the `Settings`, and return them all."""
        access.require_unbound(self.actor)
        parsed = Settings.parse(changes)
        if parsed.embedding_model.lower() == OFF:
            raise InvalidInput(
                "must name a model; QUOTH_EMBEDDING_MODEL=none turns embeddings off",
                field="embedding_model",
            )

        def apply(db: apsw.Connection) -> Settings:
            settings.save(db, parsed)
            self.embedding.follow_settings(db)
            return settings.load(db)

        return self._write(apply)

    def run_jobs(self, *, worker: str = "library", most: int | None = None) -> int:
        """Run the jobs that are due, and say how many there were."""
        Shift.parse({"worker": worker, "most": most})
        done = 0
        while done != most and self.embedding.run_next(worker):
            done += 1
        return done

    def release_jobs(self, worker: str) -> None:
        """Free the jobs of a worker that has stopped, without waiting for its leases to run out."""
        Shift.parse({"worker": worker})
        with self._database.write() as db:
            jobs.release(db, worker)

    def retry_jobs(self) -> int:
        access.require_unbound(self.actor)
        return self._write(jobs.retry_failed)

    def _adopt(self, chosen: str | None) -> None:
        with self._database.read() as db:
            unchanged = chosen in (None, settings.load(db).embedding_model)
            if unchanged and self.embedding.is_up_to_date(db):
                return
        self.configure(embedding_model=chosen)

    def _store(self, ready: list[drafts.Draft], *, wait: bool) -> Receipt:
        stored = self._write(lambda db: [writing.store(db, self.actor, draft) for draft in ready])
        return self._receipt(stored, wait=wait)

    def _write(self, change: Callable[[apsw.Connection], T]) -> T:
        """One durable transaction holds the change and the jobs that follow from it."""
        with self._database.write() as db, vectors.embedding_new_passages(db):
            result = change(db)
        try:
            (self._on_jobs or self.run_jobs)()
        except Exception:  # Raising would tell the caller that a stored change had failed.
            logger.exception("A write was stored, but its jobs must wait for the next run.")
        return result

    def _receipt(self, stored: list[Stored], *, wait: bool) -> Receipt:
        records = one_of("r.id", [record.id for record in stored])
        deadline = time.monotonic() + WAIT_SECONDS
        pause = 0.002
        while True:
            with self._database.read() as db:
                model = next(iter(vectors.models(db)), None)
                passages, embedded = vectors.progress(db, model, records)
            done = passages == embedded
            worth_waiting = wait and self._on_jobs and model and self.embedding.is_coming(model)
            if done or not worth_waiting or time.monotonic() > deadline:
                return Receipt(stored, embedded=done)
            time.sleep(pause)
            pause = min(1.5 * pause, 0.1)


def _file(path: object) -> Path:
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(name, str) or name in ("", ":memory:"):
        raise InvalidInput("must name a file; use a temporary one for tests", field="path")
    try:
        storable(name)
    except ValueError as error:
        raise InvalidInput(str(error), field="path") from None
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path's raises for a stray ~)


def _model_choice(choice: str | Embedder | None) -> tuple[str | None, Embedder | None]:
    """The name of the model that was asked for, and the caller's own embedder if it is one."""
    if choice is None:
        return None, None
    own = None if isinstance(choice, str) else choice
    if own is not None and not all(hasattr(own, part) for part in ("name", "embed_passages")):
        raise InvalidInput("must be a model's name or an Embedder", field="embedding_model")
    name = Settings.parse({"embedding_model": choice if own is None else own.name}).embedding_model
    return OFF if name.lower() == OFF else name, own
