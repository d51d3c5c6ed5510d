"""The passages among which the first pass chooses: all of a view, or a part of a vast one."""

from collections.abc import Iterator

import numpy as np

from ..index.arrays import Array, Floats, Ints, ranges, run_starts
from ..index.view import View

PASSAGES_PER_RECORD = 4  # With more than this on average, long records are crowding others out.
SAMPLE = 8192


class Field:
    """A *place* is an index into the field. Places run in the order of positions."""

    def __init__(self, view: View, positions: Ints | None = None) -> None:
        self._view = view
        self._positions = positions

    def of(self, by_position: Array) -> Array:
        return by_position if self._positions is None else by_position.take(self._positions)

    def best_in_session(self, values: Floats, positions: Ints | None = None) -> Floats:
        """For each place, or for some positions of the field, the highest value in its session."""
        view = self._view
        if self._positions is None:
            sessions = view.session if positions is None else view.session.take(positions)
            return view.best_in_sessions(values).take(sessions)
        starts = np.flatnonzero(run_starts(self.of(view.session)))
        best = np.maximum.reduceat(values, starts).repeat(np.diff(starts, append=len(values)))
        return best if positions is None else best.take(self._positions.searchsorted(positions))

    def best(self, values: Floats, count: int, *, varied_as: int | None = None) -> Ints:
        """The positions of about `count` of the highest values, in order.

        More are added if a few texts or records fill the places, judged as for `varied_as` places.
        """
        view, varied_as = self._view, varied_as or count
        chosen = _highest(values, count)
        if view.kept("has_repeats", lambda: _has_repeats(view)):
            wordings = np.sort(view.take("wording", self._at(chosen)))
            if 2 * len(wordings := wordings[run_starts(wordings)]) <= varied_as:
                chosen = _union(chosen, self._best_besides(values, wordings, count))
        records = np.count_nonzero(run_starts(view.take("record", self._at(chosen))))
        if records < min(varied_as // PASSAGES_PER_RECORD, view.records):
            peaks = _peaks(values, self.of(view.column("record")))
            wanted = min(count // PASSAGES_PER_RECORD, view.records)
            chosen = _union(chosen, peaks[_highest(values[peaks], wanted)])
        return self._at(chosen)

    def _at(self, places: Ints) -> Ints:
        return places if self._positions is None else self._positions.take(places)

    def _best_besides(self, values: Floats, wordings: Ints, count: int) -> Ints:
        for places in _ever_more(values, 4 * count):
            is_other = ~np.isin(self._view.take("wording", self._at(places)), wordings)
            if len(rest := places[is_other & np.isfinite(values[places])]) >= count:
                break
        return rest[_highest(values[rest], count)]


def around(view: View, positions: Ints, reach: int) -> Ints:
    """Some positions, which are in order, and those near them in the same session."""
    sessions, starts = view.session.take(positions), view.session_starts
    ends = np.where(sessions + 1 < len(starts), starts.take(sessions + 1, mode="clip"), view.size)
    firsts = np.maximum(positions - reach, starts.take(sessions))
    ends = np.minimum(positions + reach + 1, ends)
    firsts[1:] = np.maximum(firsts[1:], ends[:-1])
    return ranges(firsts, ends - firsts)


def _highest(values: Floats, count: int) -> Ints:
    """Their places, in order. Of those that tie, the last to be stored stay."""
    if count >= len(values):
        return np.arange(len(values))
    if len(values) > 4 * max(SAMPLE, count):
        near = next(places for places in _ever_more(values, 2 * count) if len(places) >= count)
        return near[_highest_of_all(values[near], count)]
    return _highest_of_all(values, count)


def _highest_of_all(values: Floats, count: int) -> Ints:
    least = np.partition(values, -count)[-count]
    chosen = np.flatnonzero(values >= least)
    if len(chosen) > count:
        tied = np.flatnonzero(values[chosen] == least)
        return np.delete(chosen, tied[: len(chosen) - count])
    return chosen


def _ever_more(values: Floats, count: int) -> Iterator[Ints]:
    """The places above a bar that a sample sets: about `count`, then more, and at last all."""
    step = len(values) // SAMPLE
    if step > 1:
        sample, above = np.sort(values[::step]), count // step + 4
        while above < len(sample):
            yield np.flatnonzero(values >= sample[-above])
            above *= 4
    yield np.arange(len(values))


def _has_repeats(view: View) -> bool:
    """It is taken for granted where finding out would cost more than it saves."""
    return view.size > SAMPLE or not run_starts(np.sort(view.column("wording"))).all()


def _union(some: Ints, others: Ints) -> Ints:
    both = np.sort(np.concatenate([some, others]))
    return both[run_starts(both)]


def _peaks(values: Floats, records: Ints) -> Ints:
    """The place of each record's best passage, unless all of them are skipped."""
    starts = np.flatnonzero(run_starts(records))
    best = np.maximum.reduceat(values, starts).repeat(np.diff(starts, append=len(values)))
    peaks = np.flatnonzero((values == best) & np.isfinite(values))
    return peaks[run_starts(records[peaks])]
