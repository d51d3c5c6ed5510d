"""Refit the weights to one project's examples, and judge the result on those that it did not see.

Every example is held out once. Questions that are alike share a fold, and count as one in both the
fit and the test, so that asking one thing twenty times proves no more than asking it once.
"""

import zlib
from collections.abc import Collection, Hashable, Iterator, Sequence

import numpy as np

from quoth.types.tuning import Comparison, Figures

from ..recall.index.arrays import Floats, Ints, Mask
from ..text.terms import query_terms
from .newton import Example, Problem

FOLDS = 5
PULL = 1000  # With this many questions, the pull is the one that the defaults were fitted under.
SAME_WORDS = 0.75  # The share of two questions' words that both have,
SOME_WORDS = 0.3  # and what is enough where they also expect one same record.
CHANCE = 0.05
LEAST_GAIN = 0.01
SHUFFLES = 4000


def groups_of(queries: Sequence[str], expected: Sequence[Collection[Hashable]]) -> Ints:
    """For each question, the place of the first that it is like, directly or through others."""
    words = _overlaps([query_terms(query) or [query] for query in queries])
    records = _overlaps(expected)
    alike = (words >= SAME_WORDS) | (records == 1) | ((records > 0) & (words >= SOME_WORDS))
    groups = np.arange(len(queries))
    for row in alike:
        joined = groups[row]
        groups[np.isin(groups, joined)] = joined.min()
    return groups


def folds_of(queries: Sequence[str], groups: Ints) -> Ints:
    """They follow from the wording, so a question stays in its fold as others are added."""
    return np.array([zlib.crc32(queries[first].encode()) % FOLDS for first in groups.tolist()])


def fits(examples: Sequence[Example], groups: Ints, folds: Ints, prior: Floats) -> Iterator[Floats]:
    """The weights that all the examples give, and then those without each fold."""
    problem = Problem(examples, (1 / np.bincount(groups)[groups]).tolist(), prior)

    def solve(among: Mask) -> Floats:
        return problem.solve(among, pull=PULL / max(len(set(groups[among].tolist())), 1))

    yield solve(np.ones(len(folds), np.bool_))
    for fold in range(FOLDS):
        yield solve(folds != fold)


def compare(before: Floats, after: Floats, groups: Ints) -> Comparison:
    """Each has a row for each example: its recall, and its reciprocal rank.

    The test is paired. If the new weights were no better, each group's change would be as likely
    to have the other sign, so it counts how often random signs do as well.
    """
    changes = (after - before).mean(axis=1)
    _, members = np.unique(groups, return_inverse=True)
    gains = np.bincount(members, changes) / np.bincount(members)
    moved = gains[gains != 0]
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (SHUFFLES, len(moved)))
    as_good = np.count_nonzero(signs @ moved >= moved.sum() - 1e-9)
    return Comparison(
        questions=len(gains),
        before=Figures(*before.mean(axis=0).round(6).tolist()),
        after=Figures(*after.mean(axis=0).round(6).tolist()),
        better=int((changes > 0).sum()),
        worse=int((changes < 0).sum()),
        p_value=round((int(as_good) + 1) / (SHUFFLES + 1), 4),
    )


def is_real(found: Comparison) -> bool:
    """Neither figure falls, one rises enough to notice, and chance is unlikely to be why."""
    gains = (found.after.recall - found.before.recall, found.after.mrr - found.before.mrr)
    return min(gains) >= 0 and max(gains) >= LEAST_GAIN and found.p_value < CHANCE


def _overlaps(sets: Sequence[Collection[Hashable]]) -> Floats:
    """For each pair, the share of their members that both have."""
    holders: dict[Hashable, list[int]] = {}
    for place, members in enumerate(sets):
        for member in set(members):
            holders.setdefault(member, []).append(place)
    shared = np.zeros((len(sets), len(sets)), np.float32)
    for places in holders.values():
        shared[np.ix_(places, places)] += 1
    sizes = shared.diagonal()
    shares: Floats = shared / (sizes[:, None] + sizes - shared)
    return shares
