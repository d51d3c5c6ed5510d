"""Fit the ranker's weights: python -m benchmarks.fit FILE [FILE ...] [--write]

Signals are measured by the engine's own code, with embeddings on and off, on each file and on the
`fit` part of Quoth's own sets. Give it all six files: weights from one kind do badly on another.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from quoth.engine.recall.index.arrays import Floats
from quoth.engine.recall.ranking import weights as table
from quoth.engine.recall.ranking.signals import SIGNALS

from ..tables import print_table
from .defaults import gather_all, weighted
from .examples import FOLDS, Measured


def print_figures(examples: Sequence[Measured], fitted: Floats, folds: list[Floats]) -> None:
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
    examples = gather_all(arguments.files)
    problem, sources = weighted(examples)
    folds = np.array([each.fold for each in sources])
    weights = problem.solve(folds >= 0)
    print(written(weights))
    print_figures(examples, weights, [problem.solve(folds != n, weights) for n in range(FOLDS)])
    if arguments.write:
        path = Path(table.__file__)
        path.write_text(re.sub(r"WEIGHTS = \{[^}]*\}", written(weights), path.read_text()))


if __name__ == "__main__":
    main()
