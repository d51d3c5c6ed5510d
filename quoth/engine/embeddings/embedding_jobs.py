"""One memory's embeddings: which model it uses, and the claim, compute and commit of its jobs."""

import logging
import os
from dataclasses import dataclass

import apsw
import numpy as np
from numpy.typing import NDArray

from quoth.types.errors import InvalidInput, ModelUnavailable
from quoth.types.jobs import EmbeddingStatus

from ..db.connection import Database
from ..db.sql import Where
from ..facts import capture
from ..jobs import store as jobs
from ..settings import store as settings
from . import vectors
from .calibration import Calibrated
from .embedders import DEFAULT_MODEL, Embedder, OnnxEmbedder, load_model, quantize
from .model_cache import Shelf, Slot

logger = logging.getLogger("quoth.jobs")

OFF = "none"
MOST_DIMENSIONS = 16_384
_WITHOUT = "Recall runs on keywords for now, and embeddings catch up once it loads."


def load_embedder(name: str) -> Embedder:
    if name == DEFAULT_MODEL:
        return OnnxEmbedder()
    return Calibrated(load_model(name))


EMBEDDERS: Shelf[Embedder] = Shelf(load_embedder, _WITHOUT)


def default_model() -> str:
    name = os.environ.get("QUOTH_EMBEDDING_MODEL", "").strip() or DEFAULT_MODEL
    return OFF if name.lower() == OFF else name


@dataclass(frozen=True, slots=True)
class EmbedTask:
    """A claimed job with all that computing it takes, so that it can run far from the file."""

    lease: jobs.Lease
    texts: dict[int, str]


def compute(task: EmbedTask, embedder: Embedder) -> dict[int, bytes]:
    if not task.texts:
        return {}
    distinct = list(dict.fromkeys(task.texts.values()))  # A statement may be its whole passage.
    rows = dict(zip(distinct, quantize(embedder.embed_passages(distinct)), strict=True))
    return {key: rows[text].tobytes() for key, text in task.texts.items()}


def query_vector(embedder: Embedder, query: str) -> NDArray[np.int8]:
    try:
        return quantize(embedder.embed_query(query))
    except Exception as error:
        raise ModelUnavailable(f"{describe(embedder.name, error)} on the query.") from error


def describe(model: str, error: Exception) -> str:
    """Only the error's type is kept: its message may quote the text."""
    return f"{model} raised {type(error).__name__}"


class Embedding:
    def __init__(
        self, database: Database, *, enabled: bool, own: Embedder | None, wait_for_model: bool
    ) -> None:
        self.enabled = enabled
        self._database = database
        self.waits = wait_for_model
        self._own = own and Slot(own.name, lambda name: own, _WITHOUT)
        if self._own:
            self._own.get(wait=True)

    def follow_settings(self, db: apsw.Connection) -> None:
        """Start building vectors if the wanted model is not the one that the file has."""
        if wanted := self._wanted(db):
            vectors.switch_model(db, wanted)

    def is_up_to_date(self, db: apsw.Connection) -> bool:
        latest = [model.name for model in vectors.models(db)[-1:]]
        return (wanted := self._wanted(db)) is None or latest == [wanted]

    def serving(self, models: list[vectors.Model]) -> tuple[vectors.Model, Embedder] | None:
        """The model for a recall: the complete one or, if that cannot be had, its successor."""
        for model in models if self.enabled else []:
            if embedder := self._slot(model.name).get(wait=self.waits):
                return model, embedder
        return None

    def claim(self, model: str, worker: str) -> EmbedTask | None:
        with self._database.read() as db:  # Most polls find nothing, and need no lock.
            if jobs.next_due(db, vectors.EMBED, model) is None:
                return None
        with self._database.write(durable=False) as db:
            lease = jobs.claim(db, vectors.EMBED, model, worker)
            return EmbedTask(lease, vectors.texts_to_embed(db, lease)) if lease else None

    def commit(self, task: EmbedTask, result: dict[int, bytes]) -> bool:
        """False means that the lease had passed, and nothing was stored."""
        with self._database.write(durable=False) as db, vectors.embedding_new_passages(db):
            if held := jobs.finish(db, task.lease):
                vectors.save(db, task.lease, task.texts, result)
                capture.settle(db, [-key for key in result if key < 0])
            return held

    def fail(self, task: EmbedTask, error: str) -> None:
        logger.warning("Job %s failed on attempt %s: %s", task.lease.job, task.lease.attempt, error)
        with self._database.write() as db:
            jobs.fail(db, task.lease, error)

    def run_next(self, worker: str) -> bool:
        """Run one job for each model that is ready. False when there was none to run."""
        ran = [self.run(model, worker) for model in self.due_models()]
        return any(ran)

    def run(self, model: str, worker: str) -> bool:
        embedder = self._slot(model).get(wait=self.waits)
        if not (embedder and (task := self.claim(model, worker))):
            return False
        try:
            result = compute(task, embedder)
        except Exception as error:
            self.fail(task, describe(model, error))
        else:
            self.commit(task, result)
        return True

    def due_models(self) -> list[str]:
        with self._database.read() as db:
            models = vectors.models(db) if self.enabled else []
            return [one.name for one in models if jobs.next_due(db, vectors.EMBED, one.name)]

    def check(self, task: EmbedTask, result: dict[int, bytes]) -> None:
        """For a result that was computed elsewhere. One odd vector would break every recall."""
        if result.keys() != task.texts.keys():
            raise InvalidInput("must have one vector for each passage of the job", field="result")
        if sizes := {len(vector) for vector in result.values()}:
            known = self._dimensions(task.lease.model or "")
            if len(sizes) > 1 or not 0 < min(sizes) <= MOST_DIMENSIONS or known not in (0, *sizes):
                wanted = known or f"the same number, up to {MOST_DIMENSIONS:,}, of"
                raise InvalidInput(f"must have {wanted} dimensions in each vector", field="result")

    def status(self, db: apsw.Connection, records: Where) -> EmbeddingStatus:
        models = vectors.models(db) if self.enabled else []
        passages, embedded = vectors.progress(db, models[-1] if models else None, records)
        if not models:
            detail = "Embeddings are turned off, so recall runs on keywords."
            return EmbeddingStatus("off", None, detail, passages, embedded, None)
        serving = self.serving(models)
        wanted = self._slot(models[-1].name)
        wanted.get(wait=self.waits)
        problem = wanted.error or f"The model {wanted.name} is loading."
        meanwhile = f"Recall uses {serving[0].name} for now." if serving else _WITHOUT
        return EmbeddingStatus(
            status=wanted.status,
            model=wanted.name,
            detail=None if wanted.model else f"{problem} {meanwhile}",
            passages=passages,
            embedded=embedded,
            serving_model=serving[0].name if serving else None,
        )

    def is_coming(self, model: vectors.Model) -> bool:
        """Whether waiting for this model's vectors can do any good."""
        return self.enabled and self._slot(model.name).status != "unavailable"

    def _dimensions(self, model: str) -> int:
        """0 while the file has none of the model's vectors, and this process cannot load it."""
        sql = """
            SELECT length(vector) FROM vectors
            WHERE model = (SELECT pk FROM models WHERE name = ?) LIMIT 1"""
        with self._database.read() as db:
            stored: int | None = db.execute(sql, (model,)).get
        if not stored and (embedder := self._slot(model).get(wait=self.waits)):
            return len(query_vector(embedder, "size"))
        return stored or 0

    def _wanted(self, db: apsw.Connection) -> str | None:
        if not self.enabled:
            return None
        chosen = settings.load(db).embedding_model
        return default_model() if chosen == "default" else chosen

    def _slot(self, name: str) -> Slot[Embedder]:
        return self._own if self._own and self._own.name == name else EMBEDDERS[name]
