"""The usual hybrid design: BM25 from FTS5, a float32 scan, and reciprocal-rank fusion."""

import re
from collections import defaultdict
from collections.abc import Sequence

import apsw
import numpy as np

from quoth.engine.embeddings.embedders import SentenceTransformerEmbedder, Vectors
from quoth.engine.text.english import FUNCTION_WORDS

from ..embedding_cache import CachedEmbedder
from .peer import MODEL, Message, spoken

CANDIDATES = 200
FUSION_K = 60


class Baseline:
    name = "Baseline"
    setup = "FTS5 BM25 and a float32 scan of all-MiniLM-L6-v2 on PyTorch, fused by reciprocal rank"

    def __init__(self) -> None:
        import torch

        torch.set_num_threads(1)  # As many as Quoth uses.
        self.embedder = CachedEmbedder(SentenceTransformerEmbedder(MODEL))
        self._keywords = apsw.Connection(":memory:")
        self._ids: list[str] = []
        self._vectors: Vectors = np.empty((0, 0), np.float32)

    def index(self, messages: Sequence[Message], vectors: Vectors | None = None) -> None:
        texts = [spoken(message) for message in messages]
        self._ids = [message["external_id"] for message in messages]
        self._vectors = self.embedder.embed_passages(texts) if vectors is None else vectors
        with self._keywords as db:
            db.execute("DROP TABLE IF EXISTS texts")
            db.execute("CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = porter)")
            db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))

    def search(self, query: str, k: int) -> list[str]:
        fused: dict[int, float] = defaultdict(float)
        for ranking in (self._by_words(query), self._by_meaning(query)):
            for place, row in enumerate(ranking, start=1):
                fused[row] += 1 / (FUSION_K + place)
        return [self._ids[row] for row in sorted(fused, key=fused.__getitem__, reverse=True)[:k]]

    def close(self) -> None:
        self._keywords.close()

    def _by_words(self, query: str) -> list[int]:
        # Function words would slow FTS5 down many times over, and make for an unfair comparison.
        words = dict.fromkeys(re.findall(r"\w+", query.lower()))
        match = " OR ".join(f'"{word}"' for word in words if word not in FUNCTION_WORDS)
        sql = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT ?"
        return [row[0] for row in self._keywords.execute(sql, (match, CANDIDATES))] if match else []

    def _by_meaning(self, query: str) -> list[int]:
        distances = -(self._vectors @ self.embedder.embed_query(query))
        nearest = distances.argpartition(min(CANDIDATES, len(distances) - 1))[:CANDIDATES]
        rows: list[int] = nearest[distances[nearest].argsort()].tolist()
        return rows
