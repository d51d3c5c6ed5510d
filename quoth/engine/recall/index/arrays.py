"""Names for the arrays that recall passes around."""

from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def run_starts(values: Array) -> Mask:
    """True wherever a value differs from the one before it."""
    starts = np.ones(len(values), dtype=np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def places_of(wanted: list[int], values: Ints) -> Ints:
    """Where any of a few numbers stand in a long array."""
    if not wanted:
        return np.empty(0, dtype=np.intp)
    near = np.flatnonzero(values >= min(wanted))  # Recent ones are the usual case, and are few.
    found: Ints = near[np.isin(values[near], wanted)]
    return found


def ranges(firsts: Ints, counts: Ints) -> Ints:
    """Each first number and those that follow it, `counts` in all."""
    ends = counts.cumsum(dtype=np.intp)
    found: Ints = np.arange(ends[-1] if len(ends) else 0) + (firsts - ends + counts).repeat(counts)
    return found


def spare_rows(rows: int) -> int:
    return rows // 8 + 8


def grown(array: Array, rows: int) -> Array:
    """A copy with room for this many rows, and some to spare."""
    larger = np.zeros((rows + spare_rows(rows), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def inverse_lengths(quantized: Array) -> Floats:
    squares = np.einsum("ij,ij->i", quantized, quantized, dtype=np.int32)
    inverses: Floats = 1 / np.sqrt(np.maximum(squares, 1))
    return inverses


def dots(matrix: Array, vector: Array) -> Floats:
    """Of quantized rows with a quantized vector."""
    if not len(matrix):
        return np.empty(0, np.float32)
    return np.asarray(numkong.cdist(matrix, vector[None], metric="dot", out_dtype="float32"))[:, 0]


def length_of(quantized: Array) -> float:
    return max(float(np.square(quantized, dtype=np.float32).sum()) ** 0.5, 1)
