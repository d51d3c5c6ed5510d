"""The signs of a vector's first dimensions, a bit each: enough to tell which passages are near.

Nothing is trained, so a passage's bits depend on no other passage, hidden or not.
"""

from collections.abc import Sequence

import numpy as np

from .arrays import Array

VAST = 150_000  # Passages. Up to here, comparing every vector costs no more than narrowing down.
DIMENSIONS = 256  # More cost time, and found no more of the nearest passages.
TELLING_SHARE = 0.55  # Of a query's dimensions. The weakest add more noise than they tell.
ROWS_PER_STEP = 32_768  # What a step works on stays in the processor's cache.


def of_vectors(vectors: Array) -> Array:
    """A column of 64 bits for each 64 dimensions."""
    bits = np.packbits(vectors[:, :DIMENSIONS] > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)


def disagreements(columns: Sequence[Array], vector: Array) -> Array:
    """For each row, on how many of the vector's strongest dimensions it has the other sign."""
    strongest = np.zeros_like(vector := vector[:DIMENSIONS])
    strongest[np.abs(vector).argsort(kind="stable")[-round(TELLING_SHARE * len(vector)) :]] = 1
    wanted, masks = of_vectors(np.stack([vector, strongest]))
    totals = np.zeros(len(columns[0]), np.uint8)
    for at in range(0, len(totals), ROWS_PER_STEP):
        step = slice(at, at + ROWS_PER_STEP)
        for column, bits, mask in zip(columns, wanted, masks, strict=True):
            differing = column[step] ^ bits
            differing &= mask
            totals[step] += np.bitwise_count(differing)
    return totals
