"""What tuning gains on a set that is new to the ranker: python -m benchmarks.fit.tuning FILE...

For each set, it fits default weights to the others, tunes those to 100 of its cases as the engine
would, and scores the rest. Give it all six files.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from quoth.engine.recall.index.arrays import Floats, Ints
from quoth.engine.tuning import refit

from ..datasets import XQUAD
from ..tables import print_table
from .defaults import gather_all, weighted
from .examples import Measured
from .views import HYBRID

CASES = 100
DRAWS = 10


def scores(measured: Sequence[Measured], weights: Floats) -> Floats:
    return np.array([each.score(weights) for each in measured])


def drawn(measured: Sequence[Measured], seed: int) -> tuple[list[Measured], list[Measured]]:
    """The cases to tune to, and the rest. A small set gives half of its own.

    A question that is like a chosen one is in neither part, and nor are XQuAD's translations.
    """
    order = np.random.default_rng(seed).permutation(len(measured))
    chosen = order[: CASES if len(order) > 1.5 * CASES else len(order) // 2]
    groups = groups_of(measured)
    rest = np.flatnonzero(~np.isin(groups, groups[chosen]))
    return [measured[n] for n in chosen], [measured[n] for n in rest]


def groups_of(measured: Sequence[Measured]) -> Ints:
    expected = [
        {(each.dataset == XQUAD or each.corpus, name) for name in each.question.evidence}
        for each in measured
    ]
    return refit.groups_of([each.question.text for each in measured], expected)


def tuned(cases: Sequence[Measured], start: Floats) -> tuple[Floats, bool]:
    """The weights, and whether they would be offered."""
    groups = groups_of(cases)
    folds = refit.folds_of([each.question.text for each in cases], groups)
    whole, *without = refit.fits([each.example for each in cases], groups, folds, start)
    after = np.array([each.score(without[fold]) for each, fold in zip(cases, folds, strict=True)])
    return whole, refit.is_real(refit.compare(scores(cases, start), after, groups))


def row(measured: Sequence[Measured], start: Floats) -> list[object]:
    draws = []
    for seed in range(DRAWS):
        cases, rest = drawn(measured, seed)
        weights, is_offered = tuned(cases, start)
        before, after = (100 * scores(rest, each)[:, 0].mean() for each in (start, weights))
        draws.append((len(rest), before, after, is_offered))
    left, before, after, offered = np.array(draws).T
    gains = after - before
    return [
        f"{measured[0].dataset}, recall@{measured[0].k}",
        *(len(cases), f"{left.mean():.0f}", f"{before.mean():.1f}", f"{after.mean():.1f}"),
        f"{gains.mean():+.1f} ({gains.min():+.1f} to {gains.max():+.1f})",
        f"{offered.sum():.0f} of {DRAWS}",
        f"{(gains * offered).mean():+.1f} (worst {(gains * offered + 0).min():+.1f})",
    ]


def report(measured: Sequence[Measured], names: Sequence[str]) -> None:
    problem, sources = weighted(measured)
    rows = (
        row(
            [each for each in measured if (each.dataset, each.mode) == (name, HYBRID)],
            problem.solve(np.array([each.dataset != name for each in sources])),
        )
        for name in names
    )
    heads = ["Set", "Cases", "Rest", "Before", "After", "Gain", "Offered", "Gain if only offered"]
    print_table(heads, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    measured = gather_all(files)
    report(measured, list(dict.fromkeys(each.dataset for each in measured))[: len(files)])


if __name__ == "__main__":
    main()
