"""Work out which turns of a window are already in a session, from their content alone."""

from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

Turns = Sequence[Hashable]

# Runs of unequal windows are looked for among this many of a session's latest turns.
SEARCH_DEPTH = 2000
# Past this many pairs of equal turns, no run starts from a common turn: the search is cubic.
EQUAL_PAIRS = 5000


def align(stored: Turns, window: Turns, distinctive: Sequence[bool]) -> dict[int, int]:
    """Map positions in the window to the positions of the stored turns that they repeat.

    People do say "yes" twice, so one equal turn among different ones is a repeat only when it is
    `distinctive`: too long to have been said again by chance.
    """
    stored, window = list(stored), list(window)
    start, size = _clean_overlap(stored, window)
    overlap = {at: start + at for at in range(size)}
    if size == len(window) or (size and start == 0):
        return overlap
    if not Counter(stored) - Counter(window):
        return _all_of(stored, window)
    runs = _runs(stored, window, distinctive)
    # A short run that comes round again ("Go on?", "yes") must not outvote a clean overlap.
    return runs if not size or len(runs) > size + 2 else overlap


def _clean_overlap(stored: list[Hashable], window: list[Hashable]) -> tuple[int, int]:
    """Where the window starts, if it agrees with the session until one of the two ends."""
    for start, turn in enumerate(stored):
        if (
            turn == window[0]
            and stored[start : start + len(window)] == window[: len(stored) - start]
        ):
            return start, min(len(window), len(stored) - start)
    return 0, 0


def _all_of(stored: list[Hashable], window: list[Hashable]) -> dict[int, int]:
    """The window holds the whole session, perhaps in another order or with turns between."""
    waiting: dict[Hashable, list[int]] = {}
    for position in reversed(range(len(stored))):
        waiting.setdefault(stored[position], []).append(position)
    return {at: waiting[turn].pop() for at, turn in enumerate(window) if waiting.get(turn)}


def _runs(
    stored: list[Hashable], window: list[Hashable], distinctive: Sequence[bool]
) -> dict[int, int]:
    """The longest equal run, then the longest on either side of it, and so on."""
    skipped = max(0, len(stored) - SEARCH_DEPTH)
    repeats = Counter(stored[skipped:])
    repetitive = sum(repeats[turn] for turn in window) > EQUAL_PAIRS
    matcher = SequenceMatcher(None, window, stored[skipped:], autojunk=repetitive)
    blocks = [(at, skipped + to, size) for at, to, size in matcher.get_matching_blocks()]
    sure = {to - at for at, to, size in blocks if size > 1 or (size and distinctive[at])}
    if stored[:1] == window[:1]:
        sure.add(0)
        # A client may pin its opening turns, and follow them with the latest one and the new ones.
        opening = blocks[0][2]
        sure.update(to - at for at, to, _ in blocks if (at, to) == (opening, len(stored) - 1))
    # A lone turn also counts where it lines up with a sure run, as it does past a changed turn.
    found = {at + n: to + n for at, to, size in blocks if to - at in sure for n in range(size)}
    # A changed turn was stored after the turns that follow it, where no run can take it in.
    taken = set(found.values())
    spare = {turn: to for to, turn in enumerate(stored) if to not in taken}
    for at, turn in enumerate(window):
        if distinctive[at] and at not in found and turn in spare:
            found[at] = spare.pop(turn)
    return found
