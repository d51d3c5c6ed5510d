"""A histogram of latencies. Histograms add up exactly, which percentiles do not."""

import math
from collections.abc import Mapping

GROWTH = 1.05  # A bucket's middle is within 2.5% of all that it holds.
LEAST = 0.01


def bucket_of(milliseconds: float) -> str:
    return str(round(math.log(max(milliseconds, LEAST), GROWTH)))


def percentile(histogram: Mapping[str, int], percent: int) -> float | None:
    """In milliseconds, by nearest rank."""
    rank = sum(histogram.values()) * percent / 100
    for bucket in sorted(histogram, key=int):
        if (rank := rank - histogram[bucket]) <= 0:
            return float(f"{GROWTH ** int(bucket):.3g}")
    return None
