"""The peers' recall. Indexing takes them a long time, so what they find is kept on disk."""

import hashlib
import inspect
import json
from contextlib import ExitStack, closing
from pathlib import Path

from .datasets import Corpus, Dataset
from .embedding_cache import cache_folder
from .peers import Baseline, Mem0, Peer

PEERS: dict[str, type[Baseline] | type[Mem0]] = {"baseline": Baseline, "mem0": Mem0}


def peer_recalls(kind: type[Baseline] | type[Mem0], dataset: Dataset, k: int) -> list[float]:
    """For each question in turn. A peer starts only if some of its answers are missing."""
    recalls: list[float] = []
    peer: Peer | None = None
    with ExitStack() as stack:
        for corpus in dataset.corpora:
            path = _answers_path(kind, corpus, k)
            if not path.exists():
                peer = peer or stack.enter_context(closing(kind()))
                peer.index(corpus.records)
                answers = [peer.search(question.text, k) for question in corpus.questions]
                path.write_text(json.dumps({"setup": peer.setup, "answers": answers}))
            pairs = zip(corpus.questions, json.loads(path.read_text())["answers"], strict=True)
            recalls += [question.recall(found) for question, found in pairs]
    return recalls


def peer_setup(kind: type[Baseline] | type[Mem0], dataset: Dataset, k: int) -> str:
    """How the peer was run for `peer_recalls`."""
    return str(json.loads(_answers_path(kind, dataset.corpora[0], k).read_text())["setup"])


def _answers_path(kind: type, corpus: Corpus, k: int) -> Path:
    """A change to the peer's code, the records or the questions makes for a new file."""
    asked = [question.text for question in corpus.questions]
    inputs = repr((inspect.getsource(inspect.getmodule(kind) or kind), corpus.records, asked, k))
    return cache_folder() / f"answers-{hashlib.sha256(inputs.encode()).hexdigest()[:24]}.json"
