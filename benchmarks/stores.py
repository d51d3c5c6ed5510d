"""Put a corpus into a memory of its own, for as long as a benchmark needs it."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quoth.engine.embeddings.embedders import Embedder, OnnxEmbedder
from quoth.engine.memory import Memory
from quoth.types import limits

from .datasets import Corpus
from .embedding_cache import CachedEmbedder


def default_embedder() -> Embedder:
    return CachedEmbedder(OnnxEmbedder())


@contextmanager
def stored(corpus: Corpus, embedder: Embedder) -> Iterator[Path]:
    """The file of a memory that holds the corpus, with all its vectors.

    Files are kept in the folder that `QUOTH_BENCH_STORES` names, if any. Empty it after a change
    to what the engine stores.
    """
    with tempfile.TemporaryDirectory(prefix="quoth-bench-") as passing:
        digest = hashlib.sha256(repr((embedder.name, corpus.records)).encode()).hexdigest()
        folder = Path(os.environ.get("QUOTH_BENCH_STORES") or passing) / digest[:24]
        path, complete = folder / "memory.db", folder / "complete"
        if not complete.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with Memory(path, embedding_model=embedder) as memory:
                for first in range(0, len(corpus.records), limits.RECORDS_PER_WRITE):
                    memory.remember_many(corpus.records[first : first + limits.RECORDS_PER_WRITE])
            complete.touch()
        yield path
