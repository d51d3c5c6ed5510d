"""The problem whose solution is the default weights."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from quoth.engine.tuning.newton import Problem

from .. import labelled
from ..datasets import LOCOMO, LONGMEMEVAL, MEMDAILY, load
from ..stores import default_embedder
from .examples import Measured, gather

# Each set counts once, whatever its size, but for these.
SHARES = {LOCOMO: 5.0, LONGMEMEVAL: 1.5, MEMDAILY: 0.7, labelled.CHANGES: 0.5}
# "Send me the Henderson quote" is a request and a look-up. The sets have few of those, so questions
# are also fitted as though they were requests.
LOOK_UP_SHARE = 0.05


def gather_all(files: Sequence[Path]) -> list[Measured]:
    embedder = default_embedder()
    datasets = [*map(load, files), labelled.everyday("fit"), labelled.changes("fit")]
    return [each for dataset in datasets for each in gather(dataset, embedder)]


def weighted(measured: Sequence[Measured]) -> tuple[Problem, list[Measured]]:
    """And what each of its examples was made from."""
    sizes = Counter((each.dataset, each.mode) for each in measured)
    shares = [SHARES.get(each.dataset, 1) / sizes[each.dataset, each.mode] for each in measured]
    asked = [n for n, each in enumerate(measured) if each.request < 0.1][::3]
    every = [*measured, *(replace(measured[n], request=1.0) for n in asked)]
    shares += [3 * LOOK_UP_SHARE * shares[n] for n in asked]
    return Problem([each.example for each in every], shares), every
