"""Work out which turns of a window a session already holds. docs/api.md states the rule.

1. A turn that has a time repeats only a turn of that time.
2. Otherwise the resent turns are those with which a window opens, when they line up with the end
   of the session, or with more of it than would be said again by chance.
3. Whatever is unclear is stored, as a duplicate does little harm and a loss is for good.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import chain, islice
from operator import attrgetter
from typing import Literal

from quoth.types.common.clock import DAY, SECOND

RETRY_PERIOD = 3600 * SECOND
ON_ARRIVAL = 60 * SECOND  # A record that came with no time is stored within this of being dated.

# What is not said again by chance: so many turns in a row, or so many characters in
MANY_TURNS = 8
LONG_EXCHANGE = 200  # an exchange that is sent alone,
LONG_TURN = 40  # a turn of a longer window,
LONG_ERASED_TURN = 20  # or an erased turn that is sent alone.

_TRIED = 16  # Bounds the search in a session that says the same things again and again.

Joined = Literal["alone", "after", "among"]
"""How a new turn came: with no resent ones, behind them, or before the last of them."""


@dataclass(frozen=True, slots=True)
class Sent:
    """A turn of the window."""

    words: Hashable
    """Its role and text."""
    by_user: bool
    length: int
    time: int | None
    place: Hashable
    """Its agent, workspace and scope."""


@dataclass(frozen=True, slots=True)
class Known:
    """A turn of the session, which may have been erased."""

    pk: int
    id: str
    versions: frozenset[Hashable]
    """The words of each."""
    time: int
    arrived: int | None = None
    role: str | None = None
    joined: Joined | None = None
    abandoned: bool = False
    place: Hashable = None
    erased_at: int | None = None

    @property
    def was_dated(self) -> bool:
        """Its sender gave its time, which is then not that of its arrival."""
        return self.arrived is not None and not 0 <= self.arrived - self.time <= ON_ARRIVAL

    def fits(self, sent: Sent) -> bool:
        if sent.words not in self.versions:
            return False
        if sent.time is None or sent.time == self.time:
            return True
        return sent.time < self.time and not self.was_dated


Matches = dict[int, Known]
"""By place in the window."""


@dataclass(frozen=True, slots=True)
class _Reading:
    """One way in which the window's opening may line up with the session."""

    matches: Matches
    end: int
    """The turns from here on are new."""
    breaks: int
    """Places where one side has turns that the other lacks, as after a regenerated reply."""
    at_end: bool
    """It reaches the session's last turn."""
    at_a_fork: bool
    """It stops where a chat may fork: before a new question, or another reply to the last one."""

    @property
    def is_clean(self) -> bool:
        return self.at_end and not self.breaks

    @property
    def rank(self) -> tuple[int, bool, int, int]:
        """A short run that comes round again must not outvote an overlap with the session's end."""
        size = len(self.matches)
        is_strong = self.at_end or size >= MANY_TURNS
        weight = 4 if self.is_clean else 2 if is_strong else 1
        worth = weight * (size - self.breaks)
        return worth, self.at_end, self.end * self.at_a_fork, -self.end


def align(session: Sequence[Known], window: Sequence[Sent], now: int) -> Matches:
    """`session` is in the order of arrival, and need not be whole, but must hold its end."""
    if not session or not window:
        return {}
    times = [turn.time for turn in window if turn.time is not None]
    if 1 < len(times) == len(window) and max(times) - min(times) < SECOND:
        # One time on every turn may be that of the call, which then dates only the last of them.
        undated = [*(replace(turn, time=None) for turn in window[:-1]), window[-1]]
        if matches := _Aligner(session, undated, now).matches():
            last = matches[max(matches)]
            goes_on = last is session[-1] and _exchanges([window[at] for at in matches]) > 1
            if goes_on or 0 <= times[-1] - last.time <= RETRY_PERIOD:
                return matches
    return _Aligner(session, window, now).matches()


class _Aligner:
    def __init__(self, session: Sequence[Known], window: Sequence[Sent], now: int) -> None:
        self.session, self.window, self.now = session, window, now
        self.timed = _by_time(session, window)
        habit = next((turn.joined for turn in reversed(session) if turn.joined), None)
        self.resends = habit and habit != "alone"
        """Whether this client's last new turns came behind resent ones. None until it shows."""

    def matches(self) -> Matches:
        readings = (one for order in self._orders() for one in _readings(order, self.window))
        best = max(filter(self._is_convincing, readings), key=attrgetter("rank"), default=None)
        found = (best.matches if best else {}) | self.timed
        # What comes before a resent turn is not new either, even if its place has changed.
        spare = _Spare(self.session, found)
        for at in range(max(found, default=0)):
            if at not in found and (turn := spare.take(self.window[at])):
                found[at] = turn
        return found

    def _orders(self) -> list[list[Known]]:
        """As the turns came, as they were said, and either without the branches left behind."""
        arrived = [turn for turn in self.session if turn.joined != "among"]
        orders = [arrived, sorted(arrived, key=attrgetter("time"))]
        orders += [[turn for turn in order if not turn.abandoned] for order in orders]
        return [order for at, order in enumerate(orders) if order and order not in orders[:at]]

    def _is_convincing(self, reading: _Reading) -> bool:
        matches, resent = reading.matches, [self.window[at] for at in reading.matches]
        if reading.end <= max(self.timed, default=-1):
            return False
        if any(self.timed.get(at) is turn for at, turn in matches.items()):
            return True
        if self._is_erased_run(reading, resent):
            return True
        if _exchanges(self.window) < 2:
            return self._is_retry(reading, resent)
        if reading.is_clean:
            return True
        return len(resent) > 1 and self._is_beyond_chance(reading, resent)

    def _is_beyond_chance(self, reading: _Reading, resent: list[Sent]) -> bool:
        size, breaks = len(resent), reading.breaks
        has_long_turn = any(turn.length >= LONG_TURN for turn in resent)
        if size >= MANY_TURNS and MANY_TURNS * breaks <= size:
            return True
        if self.resends is False:
            return has_long_turn and not breaks
        if 2 * breaks > size and not (self.resends or has_long_turn):
            return False
        leads_to_new = size == reading.end < len(self.window)
        is_expected = reading.at_end or self.resends or has_long_turn
        return _exchanges(resent) > 1 or bool(leads_to_new and is_expected)

    def _is_retry(self, reading: _Reading, resent: list[Sent]) -> bool:
        """One exchange may well be said twice, so it has to be what the client last sent."""
        first, last = (reading.matches[pick(reading.matches)] for pick in (min, max))
        is_whole = len(resent) == len(self.window)
        if is_whole and last.place not in (None, self.window[-1].place):
            return False  # It was said to another agent, say.
        is_soon = last.arrived is None or self.now - last.arrived <= RETRY_PERIOD
        if not reading.is_clean:  # A client that resends everything once sent the opening alone.
            opens = is_whole and not reading.breaks and first is self.session[0]
            return opens and is_soon and bool(self.resends)
        is_dated = any(turn.time is not None for turn in resent)
        is_long = sum(turn.length for turn in resent) >= LONG_EXCHANGE
        return not is_whole or is_soon or is_dated or is_long

    def _is_erased_run(self, reading: _Reading, resent: list[Sent]) -> bool:
        """Here doubt goes the other way, for as long as a late retry might come."""
        erased = [turn.erased_at for turn in reading.matches.values() if turn.erased_at]
        if not erased or reading.breaks:
            return False
        if _exchanges(resent) > 1:
            return True
        is_telling = len(resent) > 1 or resent[0].length >= LONG_ERASED_TURN
        return is_telling and self.now - max(erased) <= DAY


class _Spare:
    """The session's turns that nothing in the window has been matched with yet."""

    def __init__(self, session: Sequence[Known], taken: Matches) -> None:
        self._taken = {turn.pk for turn in taken.values()}
        self._session, self._places = session, _places(session)

    def take(self, sent: Sent) -> Known | None:
        for at in reversed(self._places[sent.words]):
            if (turn := self._session[at]).pk not in self._taken and turn.fits(sent):
                self._taken.add(turn.pk)
                return turn
        return None


def _by_time(session: Sequence[Known], window: Sequence[Sent]) -> Matches:
    """The same words at the same time are the same turn, once the session has left that time.

    Until then it may be a day, or the start of the chat, and so the time of turns yet to come.
    """
    current = next((turn.time for turn in reversed(session) if turn.was_dated), session[-1].time)
    is_a_moment = sum(turn.time == current for turn in session) == 1 and any(
        sent.time not in (None, current) for sent in window
    )
    waiting = defaultdict(list)
    for turn in session:
        for words in turn.versions if turn.time != current or is_a_moment else ():
            waiting[words, turn.time].append(turn)
    found = {}
    for at, sent in reversed(list(enumerate(window))):
        if sent.time is not None and (turns := waiting[sent.words, sent.time]):
            found[at] = turns.pop()
    return found


def _readings(session: list[Known], window: Sequence[Sent]) -> Iterator[_Reading]:
    places, last = _places(session), len(session) - 1

    def agreement(end: int) -> tuple[int, bool, int]:
        pairs = zip(reversed(session), reversed(window[max(0, end - _TRIED) : end]), strict=False)
        size = next((n for n, (turn, sent) in enumerate(pairs) if not turn.fits(sent)), _TRIED)
        return size, end <= len(session), end

    ends = [at + 1 for at, sent in enumerate(window) if session[last].fits(sent)]
    anchors = {(end, last) for end in nlargest(_TRIED, ends, key=agreement)}
    runs = list(_runs(session, window, places))
    anchors.update(run[1:] for run in nlargest(_TRIED, runs))
    anchors.update(run[1:] for run in nlargest(_TRIED, runs, key=lambda run: run[::-1]))
    for end, place in sorted(anchors):
        yield _read_back(session, window, end, place, places)


def _runs(
    session: list[Known], window: Sequence[Sent], places: dict[Hashable, list[int]]
) -> Iterator[tuple[int, int, int]]:
    """Stretches that both sides have: the size, the end in the window, and the last place."""
    sizes: dict[int, int] = {}
    for at, sent in enumerate(window):
        starts = places[sent.words]
        tried = {*(place + 1 for place in sizes), *starts[:1], *starts[-_TRIED:]} - {len(session)}
        going = {place: sizes.get(place - 1, 0) + 1 for place in tried if session[place].fits(sent)}
        yield from ((size, at, place) for place, size in sizes.items() if place + 1 not in going)
        sizes = going
    yield from ((size, len(window), place) for place, size in sizes.items())


def _read_back(
    session: list[Known],
    window: Sequence[Sent],
    end: int,
    last: int,
    places: dict[Hashable, list[int]],
) -> _Reading:
    """Match the turn before `end` with that place, and each before it with the nearest."""
    matches: Matches = {}
    place, breaks, was_found = last + 1, 0, True
    for at in reversed(range(end)):
        same = places[window[at].words]
        earlier = reversed(same[: bisect_left(same, place)][-_TRIED:])
        found = next((one for one in earlier if session[one].fits(window[at])), None)
        breaks += was_found and found != place - 1
        was_found = found is not None
        if found is not None:
            place, matches[at] = found, session[found]
    replies = chain(
        (turn.role != "user" for turn in islice(session, last + 1, None)),
        (not turn.by_user for turn in window[end:]),
    )
    if end == len(window):
        at_a_fork = False
    elif window[end - 1].by_user:
        at_a_fork = all(replies)
    else:
        at_a_fork = window[end].by_user and end - 2 in matches
    return _Reading(matches, end, breaks, last == len(session) - 1, at_a_fork)


def _places(session: Sequence[Known]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for at, turn in enumerate(session):
        for words in turn.versions:
            places[words].append(at)
    return places


def _exchanges(turns: Sequence[Sent]) -> int:
    return sum(turn.by_user for turn in turns)
