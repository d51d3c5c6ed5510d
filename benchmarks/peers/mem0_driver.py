"""Runs inside Mem0's environment. Each line in is a call, and each line out is its result."""

import json
import os
import sys
import tempfile
import time
from importlib import import_module
from typing import Any

USER = "benchmark"


class Driver:
    def start(self, model: str, stop_words: list[str]) -> bool:
        """Says whether keywords count in a search, which Mem0 would skip with only a warning."""
        self._model, self._stop_words = model, stop_words
        self.index({"probe": "bees"})
        found = self._memory.vector_store.keyword_search("bees", filters={"user_id": USER})
        return bool(found)

    def index(self, texts: dict[str, str]) -> None:
        folder = tempfile.mkdtemp(dir=os.environ["MEM0_DIR"])
        store = {"path": f"{folder}/qdrant", "embedding_model_dims": 384}
        self._memory: Any = import_module("mem0").Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": self._model}},
                "vector_store": {"provider": "qdrant", "config": store},
                "llm": {"provider": "openai", "config": {"api_key": "never used"}},
                "history_db_path": f"{folder}/history.db",
            }
        )
        # The encoder that Mem0 would make, but with its stop words given and not downloaded.
        self._memory.vector_store._bm25_encoder = import_module("fastembed").SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=folder, stopwords=set(self._stop_words)
        )
        for external_id, text in texts.items():
            self._memory.add(text, user_id=USER, metadata={"source": external_id}, infer=False)

    def search(self, query: str, k: int) -> tuple[list[str], float]:
        started = time.perf_counter()
        found = self._memory.search(query, top_k=k, filters={"user_id": USER}, threshold=0)
        seconds = time.perf_counter() - started
        return [hit["metadata"]["source"] for hit in found["results"]], seconds


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # What libraries print must not reach the pipe.
    driver = Driver()
    for line in sys.stdin:
        method, arguments = json.loads(line)
        print(json.dumps(getattr(driver, method)(**arguments)), file=replies, flush=True)


if __name__ == "__main__":
    main()
