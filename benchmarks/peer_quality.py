"""Mem0's answers. Indexing takes it a long time, so what it finds is kept on disk."""

import hashlib
import inspect
import json
from contextlib import ExitStack, closing
from pathlib import Path

from .datasets import Corpus, Dataset
from .embedding_cache import cache_folder
from .peers import Mem0, mem0


def mem0_answers(dataset: Dataset, k: int) -> list[list[str]]:
    """The best `k` ids for each question in turn. Mem0 starts only if some are missing."""
    answers: list[list[str]] = []
    peer: Mem0 | None = None
    with ExitStack() as stack:
        for corpus in dataset.corpora:
            path = _answers_path(corpus, k)
            if not path.exists():
                peer = peer or stack.enter_context(closing(Mem0()))
                peer.index(corpus.records)
                path.write_text(json.dumps([peer.search(q.text, k) for q in corpus.questions]))
            answers += json.loads(path.read_text())
    return answers


def _answers_path(corpus: Corpus, k: int) -> Path:
    """A change to the peer's code, the records or the questions makes for a new file."""
    asked = [question.text for question in corpus.questions]
    inputs = repr((inspect.getsource(mem0), corpus.records, asked, k))
    return cache_folder() / f"mem0-{hashlib.sha256(inputs.encode()).hexdigest()[:24]}.json"
