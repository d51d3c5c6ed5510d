"""Of passages in which one author says the very same, only the best keeps its place."""

import numpy as np

from ..index.arrays import Floats, Mask, run_starts
from .candidates import Candidates

BEHIND = 1.0  # How far a repeat falls behind the last of the rest.
TERSE = 2  # Terms. A reply as short as "Yes" says something new each time.


def drops(c: Candidates, totals: Floats, supported: Mask) -> Floats:
    """What to add to each total. In a tally every occasion counts, so nothing drops."""
    wordings = np.sort(c["wording"])
    if c.inquiry.query.wants_all or run_starts(wordings).all():
        return c.zeros
    keys = (c["is_distilled"], c["role"], c["speaker"], c["wording"])
    order = np.lexsort((c["time"], totals, *keys))[::-1]
    repeated = np.zeros_like(supported)
    repeated[order] = ~np.any([run_starts(key[order]) for key in keys], axis=0)
    repeated &= supported & ~((c["length"] <= TERSE) & c.questions.any(axis=0))
    if not repeated.any():
        return c.zeros
    fall = totals[supported & ~repeated].min() - BEHIND - totals[repeated].max()
    values: Floats = repeated * np.float32(min(fall, 0))
    return values
