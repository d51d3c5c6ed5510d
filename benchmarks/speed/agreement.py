"""How much of the exact top ten a recall keeps when it narrows a vast store to a field.

    python -m benchmarks.speed.agreement locomo10.json prefeval.json longmemeval_s.json

The other large stores are copies of a few conversations, which would flatter it. Here every history
of the given sets becomes one user's, so the texts and their vectors are real. The pool is cut to
the share that it would be of a million passages.
"""

import argparse
import hashlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from quoth.engine.db.access import Actor, permit_recall
from quoth.engine.db.connection import Database
from quoth.engine.embeddings.embedders import OnnxEmbedder
from quoth.engine.embeddings.embedding_jobs import query_vector
from quoth.engine.memory import Memory
from quoth.engine.recall.index import signs
from quoth.engine.recall.index.arrays import Array
from quoth.engine.recall.index.cache import IndexCache
from quoth.engine.recall.index.manager import Index
from quoth.engine.recall.index.view import View
from quoth.engine.recall.ranking import first_pass
from quoth.types import limits, recall

from .. import datasets
from ..datasets import Corpus, Dataset, Question
from ..embedding_cache import CachedEmbedder, cache_folder
from ..tables import print_table
from .stores import SIZES, USER

HITS, DEPTH = 10, 256


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.agreement")
    parser.add_argument("sets", nargs="+", help="files of question sets in English")
    parser.add_argument("--every", type=int, default=1, help="ask only every nth question")
    options = parser.parse_args()
    corpora = [each for one in map(datasets.load, options.sets) for each in _named_apart(one)]
    questions = [question for corpus in corpora for question in corpus.questions][:: options.every]
    path = _store_of(corpora)
    with patch.object(signs, "VAST", 0), _view_of(path) as view:
        pool = min(max(round(first_pass.POOL * view.size / SIZES["huge"]), 1), first_pass.POOL)
        embedder = OnnxEmbedder()
        vectors = (query_vector(embedder, question.text) for question in questions)
        nearest = [_nearest_kept(view, vector, pool * DEPTH) for vector in vectors]
    with patch.object(signs, "VAST", 0), patch.object(first_pass, "POOL", pool):
        narrowed = _top_tens(path, questions)
    with patch.object(signs, "VAST", sys.maxsize):
        exact = _top_tens(path, questions)
    pairs = list(zip(exact, narrowed, strict=True))
    shares: dict[str, list[float]] = {
        "The ten nearest vectors that the signs put in the pool": nearest,
        "The exact top ten hits that stay": [len({*a} & {*b}) / len(a) for a, b in pairs],
        "The same first hit": [a[0] == b[0] for a, b in pairs],
        "recall@10 of messages, exact": [*map(Question.recall, questions, exact)],
        "recall@10 of messages, narrowed": [*map(Question.recall, questions, narrowed)],
    }
    title = f"{view.size:,} passages, a pool of {pool * DEPTH:,}, {len(questions):,} questions"
    print_table([title, "Mean"], [[name, f"{np.mean(each):.1%}"] for name, each in shares.items()])


def _named_apart(dataset: Dataset) -> Iterator[Corpus]:
    for corpus in dataset.corpora:
        prefix = f"{dataset.name}/{corpus.name}/"
        records = [
            record | {name: prefix + record[name] for name in ("session_id", "external_id")}
            for record in corpus.records
        ]
        questions = [
            replace(question, evidence=frozenset(prefix + name for name in question.evidence))
            for question in corpus.questions
        ]
        yield Corpus(corpus.name, records, questions)


def _store_of(corpora: Sequence[Corpus]) -> Path:
    """It is built once, and a build that was stopped goes on."""
    records = [record | {"user_id": USER} for corpus in corpora for record in corpus.records]
    path = cache_folder() / f"together-{hashlib.sha256(repr(records).encode()).hexdigest()[:12]}.db"
    with Memory(path, embedding_model=CachedEmbedder(OnnxEmbedder())) as memory:
        if not memory.records(external_id=records[-1]["external_id"]).results:
            for at in range(0, len(records), limits.RECORDS_PER_WRITE):
                memory.remember_many(records[at : at + limits.RECORDS_PER_WRITE])
    return path


@contextmanager
def _view_of(path: Path) -> Iterator[View]:
    with closing(Database(path)) as database, closing(Index(database, IndexCache())) as index:
        asked = recall.Question.parse({"query": "anything", "user_id": USER})
        reach = index.reach(permit_recall(Actor(), asked))
        yield index.view(reach, reach.models[0].pk, [])[0]


def _nearest_kept(view: View, vector: Array, pool: int) -> float:
    nearest = np.argpartition(-view.cosines_at(np.arange(view.size), vector), HITS)[:HITS]
    return float(np.isin(nearest, np.argpartition(-view.cosines(vector), pool)[:pool]).mean())


def _top_tens(path: Path, questions: Sequence[Question]) -> list[list[str | None]]:
    """No hit is left out as irrelevant."""
    with Memory(path, cache=IndexCache()) as memory:
        found = (
            memory.recall(one.text, user_id=USER, now=one.now, min_score=0, context=False)
            for one in questions
        )
        return [[hit.external_id for hit in each.hits] for each in found]


if __name__ == "__main__":
    main()
