"""Of passages in which one author says the very same, only the best keeps its place."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from ..index.arrays import Floats, Mask, run_starts
from ..slices import Slice
from .candidates import Candidates

Key = TypeVar("Key")

BEHIND = 1.0  # How far a repeat falls behind the last of the rest.
# A reply as short as "Yes" says something new each time.
TERSE_TERMS, TERSE_CHARACTERS = 2, 10


def drops(c: Candidates, totals: Floats, supported: Mask) -> Floats:
    """What to add to each total. In a tally every occasion counts, so nothing drops."""
    wordings = np.sort(c["wording"])
    if c.inquiry.query.wants_all or run_starts(wordings).all():
        return c.zeros
    keys = (c["is_distilled"], c["role"], c["speaker"], c["wording"])
    order = np.lexsort((c["time"], totals, *keys))[::-1]
    repeated = np.zeros_like(supported)
    repeated[order] = ~np.any([run_starts(key[order]) for key in keys], axis=0)
    repeated &= supported & ~((c["length"] <= TERSE_TERMS) & c.questions.any(axis=0))
    if not repeated.any():
        return c.zeros
    fall = totals[supported & ~repeated].min() - BEHIND - totals[repeated].max()
    values: Floats = repeated * np.float32(min(fall, 0))
    return values


def said_once(found: Mapping[Key, Slice], *, labelled: bool = False) -> dict[Key, Slice]:
    """Without the later repeats. `drops` goes by a hash, and only the text can prove one.

    With `labelled`, records that differ in tags or metadata are kept apart.
    """
    firsts: dict[tuple[object, ...], Key] = {}
    for key, passage in found.items():
        source, text = passage.source, passage.text
        labels = (source.tags, source.metadata) if labelled else ()
        who = (source.user_id, source.role, source.speaker, source.kind, source.place)
        firsts.setdefault((key,) if len(text) <= TERSE_CHARACTERS else (text, *who, *labels), key)
    return {key: found[key] for key in firsts.values()}
