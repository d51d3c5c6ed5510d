"""Fit the ranker's weights: python -m benchmarks.fit LOCOMO.json LONGMEMEVAL.json [--write]

Signals are measured by the engine's own code, with embeddings on and off. The loss sets each piece
of evidence against the other candidates. Give it both sets: weights from one do badly on the other.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from quoth.engine.db.access import Actor, permit_recall
from quoth.engine.db.connection import Database
from quoth.engine.embeddings.embedders import Embedder
from quoth.engine.embeddings.embedding_jobs import query_vector
from quoth.engine.recall.index.arrays import Array, Floats, Ints, Mask
from quoth.engine.recall.index.cache import IndexCache
from quoth.engine.recall.index.manager import Index
from quoth.engine.recall.index.view import View
from quoth.engine.recall.query import read_query
from quoth.engine.recall.ranking import weights as table
from quoth.engine.recall.ranking.candidates import Candidates
from quoth.engine.recall.ranking.first_pass import FirstPass
from quoth.engine.recall.ranking.signals import SIGNALS, measure
from quoth.types import recall as inputs

from .datasets import Dataset, Question, load
from .stores import default_embedder, stored

K = 10
DEPTH = 256
FOLDS = 5
PENALTY = 0.01  # On the square of each weight, in units of its signal's spread.
SLACK = 4  # Evidence need only be among the first few, so its rivals count for this much less.
NEWTON_STEPS = 12

_FREE = np.array([name not in table.SET for name in SIGNALS])
_START = np.array([table.SET.get(name, 0.0) for name in SIGNALS])


@dataclass(frozen=True)
class Example:
    dataset: str
    mode: str
    fold: int
    question: Question
    ids: Array
    """The message of each candidate."""
    values: Floats

    @cached_property
    def rivals(self) -> Mask:
        return ~np.isin(self.ids, list(self.question.evidence))

    def targets(self, totals: Floats) -> Ints:
        """The best candidate of each message of the evidence, where it has one."""
        held = [np.flatnonzero(self.ids == name) for name in sorted(self.question.evidence)]
        return np.array([places[totals[places].argmax()] for places in held if len(places)], int)

    def recall(self, weights: Floats) -> float:
        ranked = self.ids[np.argsort(-weights @ self.values, kind="stable")].tolist()
        return self.question.recall(list(dict.fromkeys(ranked))[:K])


def read_view(path: Path) -> tuple[View, dict[int, str]]:
    """All of a file's passages, and the external id of each record."""
    with closing(Database(path)) as database:
        index = Index(database, IndexCache(2**32))
        reach = index.reach(permit_recall(Actor(), inputs.Question.parse({"query": "all"})))
        view, _ = index.view(reach, reach.models[0].pk if reach.models else None, [])
        with database.read() as db:
            return view, dict(db.execute("SELECT pk, external_id FROM records"))


def measured(
    view: View, names: dict[int, str], question: Question, vector: Array | None
) -> tuple[Array, Floats]:
    query = read_query(inputs.Question.parse({"query": question.text, "now": question.now}))
    inquiry = FirstPass(view, query, vector)
    candidates = Candidates(inquiry, inquiry.promising(DEPTH, np.empty(0, np.intp)))
    return np.array([names[pk] for pk in candidates["record"].tolist()]), measure(candidates)


def gather(dataset: Dataset, embedder: Embedder) -> Iterator[Example]:
    for number, corpus in enumerate(dataset.corpora):
        with stored(corpus, embedder) as path:
            view, names = read_view(path)
        for question in corpus.questions:
            vectors = {"hybrid": query_vector(embedder, question.text), "keywords": None}
            for mode, vector in vectors.items():
                ids, values = measured(view, names, question, vector)
                yield Example(dataset.name, mode, number % FOLDS, question, ids, values)


def fit(examples: Sequence[Example]) -> Floats:
    """Newton's method. A set counts by the root of its size, so that the small one is heard."""
    sizes = Counter(example.dataset for example in examples)
    shares = np.array([sizes[example.dataset] ** -0.5 for example in examples])
    shares /= shares.sum()
    spreads = sum(share * e.values.var(axis=1) for share, e in zip(shares, examples, strict=True))
    penalty = np.diag(2 * PENALTY * spreads + 1e-4)
    weights = _START.copy()
    for _ in range(NEWTON_STEPS):
        gradient, curvature = penalty @ weights, penalty.copy()
        for share, example in zip(shares, examples, strict=True):
            slope, bend = _derivatives(example, weights)
            gradient += share * slope
            curvature += share * bend
        step = np.linalg.solve(curvature[np.ix_(_FREE, _FREE)], gradient[_FREE])
        weights[_FREE] -= step / max(1, float(np.sqrt(step @ gradient[_FREE])))
        if np.abs(step).max() < 0.01:
            break
    return weights


def _derivatives(example: Example, weights: Floats) -> tuple[Floats, Floats]:
    totals = weights @ example.values
    targets = example.targets(totals)
    odds = np.exp(totals - totals.max())
    rivals = odds * example.rivals / SLACK + 1e-30
    chances = rivals / rivals.sum()
    apart = example.values - (example.values @ chances)[:, None]
    misses = rivals.sum() / (rivals.sum() + odds[targets])
    ahead = apart[:, targets]
    bend = misses.sum() * (apart * chances) @ apart.T + (ahead * misses * (1 - misses)) @ ahead.T
    pieces = len(example.question.evidence)
    return -(ahead @ misses) / pieces, bend / pieces


def cross_validate(examples: Sequence[Example]) -> dict[tuple[str, str], list[float]]:
    """Each question's recall, under weights fitted without its conversation."""
    recalls = defaultdict(list)
    for fold in sorted({example.fold for example in examples}):
        weights = fit([example for example in examples if example.fold != fold])
        for example in examples:
            if example.fold == fold:
                recalls[example.dataset, example.mode].append(example.recall(weights))
    return recalls


def write(weights: dict[str, float]) -> None:
    path = Path(table.__file__)
    rows = "".join(f'    "{name}": {weight},\n' for name, weight in weights.items())
    path.write_text(re.sub(r"FITTED = \{[^}]*\}", f"FITTED = {{\n{rows}}}", path.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the engine's table")
    arguments = parser.parse_args()
    embedder = default_embedder()
    examples = [example for path in arguments.files for example in gather(load(path), embedder)]

    weights = fit(examples)
    pairs = zip(SIGNALS, weights.round(2).tolist(), strict=True)
    fitted = {name: weight for name, weight in pairs if name not in table.SET}
    for name, weight in fitted.items():
        print(f"{name:22}{weight:6.2f}")
    print(
        f"\nrecall@{K} by message, from the weighted signals alone; {FOLDS} folds by conversation"
    )
    for (dataset, mode), recalls in cross_validate(examples).items():
        seen = [e.recall(weights) for e in examples if (e.dataset, e.mode) == (dataset, mode)]
        figures = f"fitted {np.mean(seen):.3f}  cross-validated {np.mean(recalls):.3f}"
        print(f"{dataset:12} {mode:9} n={len(recalls):<5} {figures}")
    if arguments.write:
        write(fitted)


if __name__ == "__main__":
    main()
