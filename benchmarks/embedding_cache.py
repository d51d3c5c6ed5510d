"""Keep passages' vectors on disk, so that a benchmark embeds each text only once."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import apsw
import numpy as np

from quoth.engine.embeddings.embedders import Embedder, Vectors


def cache_folder() -> Path:
    folder = Path(os.environ.get("QUOTH_BENCH_CACHE", "~/.cache/quoth-bench")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class CachedEmbedder:
    """An `Embedder` that processes may share. Queries are always embedded afresh.

    Vectors are kept by `label`, which is the model's name unless two embedders share that name.
    """

    def __init__(self, embedder: Embedder, label: str | None = None) -> None:
        self.name = embedder.name
        self._embedder = embedder
        self._label = label or embedder.name
        self._db = apsw.Connection(str(cache_folder() / "vectors.db"))
        self._db.set_busy_timeout(60_000)
        self._db.pragma("journal_mode", "wal")
        self._db.pragma("synchronous", "off")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")

    def embed_query(self, query: str) -> Vectors:
        return self._embedder.embed_query(query)

    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        keys = {text: self._key(text) for text in passages}
        sql = "SELECT vector FROM vectors WHERE key = ?"
        found = {text: self._db.execute(sql, (key,)).get for text, key in keys.items()}
        if missing := [text for text, vector in found.items() if vector is None]:
            vectors = self._embedder.embed_passages(missing).astype(np.float32)
            found |= {text: row.tobytes() for text, row in zip(missing, vectors, strict=True)}
            with self._db:
                self._db.executemany(
                    "INSERT OR IGNORE INTO vectors VALUES (?, ?)",
                    [(keys[text], found[text]) for text in missing],
                )
        return np.stack([np.frombuffer(found[text], np.float32) for text in passages])

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(f"{self._label}\0{text}".encode(), digest_size=16).digest()
