"""An inverted index in arrays: for each term, the rows that hold it and how often.

It keeps 64-bit hashes and no words. A write adds a small block, and blocks of like size merge, so
adding a passage costs about the same however many there are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain, count, takewhile

import numpy as np
from xxhash import xxh3_64_intdigest as hashed

from .arrays import Array, Ints, joined, run_starts

LARGEST_MERGE = 4_000_000  # Entries. A merge copies them, and a recall waits for it.
MERGE_RATIO = 8


@dataclass(frozen=True, slots=True)
class _Block:
    keys: Ints
    bounds: Ints
    rows: Ints
    counts: Ints

    @classmethod
    def of_passages(cls, first_row: int, passages: Sequence[str]) -> "_Block":
        # Each word is freed as soon as it is hashed. Holding them all would bloat the heap.
        words = chain.from_iterable(terms.encode().split(b" ") for terms in passages if terms)
        keys = np.fromiter(map(hashed, words), np.uint64)
        rows = np.arange(first_row, first_row + len(passages), dtype=np.int32)
        rows = rows.repeat([terms.count(" ") + 1 if terms else 0 for terms in passages])
        order = keys.argsort(kind="stable")
        keys, rows = keys[order], rows[order]
        entries = np.flatnonzero(run_starts(keys) | run_starts(rows))
        counts = np.minimum(np.diff(entries, append=len(keys)), 255).astype(np.uint8)
        keys, rows = keys[entries], rows[entries]
        starts = np.flatnonzero(run_starts(keys))
        return cls(keys[starts], np.append(starts, len(keys)).astype(np.int32), rows, counts)

    @property
    def nbytes(self) -> int:
        return 12 * len(self.keys) + 5 * len(self.rows)

    def renumbered(self, new_rows: Ints) -> "_Block":
        """Without the rows whose new number is -1, or the terms that only they held."""
        rows = new_rows.take(self.rows)
        kept = rows >= 0
        bounds = self.bounds - np.flatnonzero(~kept).searchsorted(self.bounds).astype(np.int32)
        held = np.diff(bounds) > 0
        return _Block(self.keys[held], bounds[np.append(held, True)], rows[kept], self.counts[kept])

    def merged_with(self, later: "_Block") -> "_Block":
        """Each of the later block's runs goes in after this one's run for the same term."""
        keys = np.union1d(self.keys, later.keys)
        starts = self.bounds[self.keys.searchsorted(keys)]
        starts += later.bounds[later.keys.searchsorted(keys)]
        places = self.bounds[self.keys.searchsorted(later.keys, "right")]
        places = places.repeat(np.diff(later.bounds))
        rows = np.insert(self.rows, places, later.rows)
        bounds = np.append(starts, len(rows)).astype(np.int32)
        return _Block(keys, bounds, rows, np.insert(self.counts, places, later.counts))


@dataclass(frozen=True, slots=True)
class Postings:
    """Never changed in place, so a recall can read one while a write makes the next."""

    blocks: tuple[_Block, ...] = ()

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> "Postings":
        numbers = takewhile(lambda number: f"postings.{number}.keys" in arrays, count())
        parts = ([arrays[f"postings.{n}.{part.name}"] for part in fields(_Block)] for n in numbers)
        return cls(tuple(_Block(*block) for block in parts))

    def arrays(self) -> dict[str, Array]:
        return {
            f"postings.{number}.{part.name}": getattr(block, part.name)
            for number, block in enumerate(self.blocks)
            for part in fields(_Block)
        }

    def renumbered(self, new_rows: Ints) -> "Postings":
        blocks = (block.renumbered(new_rows) for block in self.blocks)
        return Postings(tuple(block for block in blocks if len(block.rows)))

    def extended(self, first_row: int, passages: Sequence[str]) -> "Postings":
        """With more passages, each given as its terms joined by single spaces."""
        block, earlier = _Block.of_passages(first_row, passages), list(self.blocks)
        if not len(block.rows):
            return self
        while earlier and _should_merge(len(earlier[-1].rows), len(block.rows)):
            block = earlier.pop().merged_with(block)
        return Postings((*earlier, block))

    def lookup(self, terms: Sequence[str]) -> tuple[Ints, Ints, Ints]:
        """Every occurrence of the terms, as three arrays: which term, its row and its count."""
        wanted = np.fromiter(map(hashed, map(str.encode, terms)), np.uint64, len(terms))
        which, rows, counts = [], [], []
        for block in self.blocks:
            places = block.keys.searchsorted(wanted)
            held = np.flatnonzero(block.keys.take(places, mode="clip") == wanted)
            places = places[held]
            which += held.tolist()
            spans = zip(
                block.bounds[places].tolist(), block.bounds[places + 1].tolist(), strict=True
            )
            for start, end in spans:
                rows.append(block.rows[start:end])
                counts.append(block.counts[start:end])
        if not which:
            return (np.empty(0, np.intp),) * 3
        return np.repeat(which, [len(run) for run in rows]), joined(rows), joined(counts)


def _should_merge(earlier: int, later: int) -> bool:
    return earlier <= MERGE_RATIO * later and earlier + later <= LARGEST_MERGE
