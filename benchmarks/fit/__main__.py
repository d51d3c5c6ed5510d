"""Fit the ranker's weights: python -m benchmarks.fit FILE [FILE ...] [--write]

Signals are measured by the engine's own code, with embeddings on and off, on each file and on the
`fit` part of Quoth's own sets. Give it all six files: weights from one kind do badly on another.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from quoth.engine.embeddings.embedders import Embedder
from quoth.engine.recall.index.arrays import Array, Floats
from quoth.engine.recall.index.view import View
from quoth.engine.recall.ranking import weights as table
from quoth.engine.recall.ranking.signals import SIGNALS, measure

from .. import labelled
from ..datasets import LOCOMO, LONGMEMEVAL, MEMDAILY, Dataset, Question, load
from ..stores import default_embedder, stored
from ..tables import print_table
from .newton import Example, Problem
from .views import HYBRID, candidates_for, read_views

FOLDS = 5

# Each set counts once, whatever its size, but for these.
SHARES = {LOCOMO: 5.0, LONGMEMEVAL: 1.5, MEMDAILY: 0.7, labelled.CHANGES: 0.5}
# "Send me the Henderson quote" is a request and a look-up. The sets have few of those, so questions
# are also fitted as though they were requests.
LOOK_UP_SHARE = 0.05


def measured(
    view: View, names: dict[int, str], question: Question, embedder: Embedder | None
) -> tuple[Array, Floats, float, float]:
    """Each candidate's message, the signals, and what blends the weights."""
    c = candidates_for(view, question, embedder)
    ids = np.array([names[pk] for pk in c["record"].tolist()])
    return ids, measure(c), c.gist.request, c.inquiry.reliance


def gather(dataset: Dataset, embedder: Embedder) -> Iterator[Example]:
    for number, corpus in enumerate(dataset.corpora):
        with stored(corpus, embedder) as path:
            views, names = read_views(path)
        for place, question in enumerate(corpus.questions):
            # XQuAD asks the same in every language, so its folds go by article.
            is_parallel = dataset.k == 1 and not question.outdated
            fold = place * FOLDS // len(corpus.questions) if is_parallel else number % FOLDS
            for mode, view in views.items():
                found = measured(view, names, question, embedder if mode == HYBRID else None)
                yield Example(dataset.name, mode, fold, dataset.k, question, *found)


def weighted(examples: Sequence[Example]) -> Problem:
    sizes = Counter((example.dataset, example.mode) for example in examples)
    shares = [SHARES.get(e.dataset, 1) / sizes[e.dataset, e.mode] for e in examples]
    asked = [n for n, example in enumerate(examples) if example.request < 0.1][::3]
    look_ups = [replace(examples[n], request=1.0) for n in asked]
    return Problem([*examples, *look_ups], shares + [3 * LOOK_UP_SHARE * shares[n] for n in asked])


def print_figures(examples: Sequence[Example], fitted: Floats, folds: list[Floats]) -> None:
    figures = defaultdict(list)
    for example in examples:
        held_out = example.score(folds[example.fold])
        figures[example.dataset, example.mode].append((example.score(fitted)[0], *held_out))
    rows = (
        [*key, len(values), *(f"{mean:.3f}" for mean in np.mean(values, axis=0))]
        for key, values in figures.items()
    )
    print("\nFrom the weighted signals alone. For a changed fact, either value counts.")
    print_table(["Set", "Embeddings", "n", "Recall", "Cross-validated", "Its MRR"], rows)


def written(weights: Floats) -> str:
    rows = zip(SIGNALS, (weights.astype(float).round(2) + 0).tolist(), strict=True)
    return "WEIGHTS = {\n" + "".join(f'    "{name}": {tuple(row)},\n' for name, row in rows) + "}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the engine's table")
    arguments = parser.parse_args()
    embedder = default_embedder()
    datasets = [*map(load, arguments.files), labelled.everyday("fit"), labelled.changes("fit")]
    examples = [example for dataset in datasets for example in gather(dataset, embedder)]
    problem = weighted(examples)
    weights = problem.solve()
    print(written(weights))
    print_figures(examples, weights, [problem.solve(weights, without=n) for n in range(FOLDS)])
    if arguments.write:
        path = Path(table.__file__)
        path.write_text(re.sub(r"WEIGHTS = \{[^}]*\}", written(weights), path.read_text()))


if __name__ == "__main__":
    main()
