"""English terms that are close in meaning, so that "instrument" can find "violin" with no model.

`python -m benchmarks.related_words` builds the table, and must run again if stemming changes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TABLE = Path(__file__).with_name("related.npz")


@dataclass(frozen=True, slots=True)
class _Table:
    terms: list[str]
    """The commonest first."""
    rows: dict[str, int]
    neighbours: NDArray[np.uint16]
    percents: NDArray[np.uint8]
    """The cosine of each neighbour, or 0 where a row has run out of them."""


def related_terms(term: str) -> Mapping[str, float]:
    """The closest first, each with its cosine."""
    row = _table().rows.get(term)
    return {} if row is None else _row(row)


def rarity(term: str) -> float:
    """From 0 for the commonest English word to 1 for one that is too rare to be in the table."""
    table = _table()
    return table.rows.get(term, len(table.terms)) / len(table.terms)


@lru_cache(maxsize=2048)
def _row(row: int) -> Mapping[str, float]:
    table = _table()
    pairs = zip(table.neighbours[row].tolist(), table.percents[row].tolist(), strict=True)
    return {table.terms[other]: percent / 100 for other, percent in pairs if percent}


@cache
def _table() -> _Table:
    with np.load(TABLE) as file:
        terms = file["terms"].tobytes().decode().split()
        rows = {term: row for row, term in enumerate(terms)}
        return _Table(terms, rows, file["neighbours"], file["percents"])
