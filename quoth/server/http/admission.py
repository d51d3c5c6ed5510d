"""Decide which requests run, which wait in the queue, and which are told to come back.

A request runs only while it has a turn. It gives that up to wait (see `quoth.engine.waits`) and to
send. Turns go round the tenants, and within a tenant round its members. All of this happens on the
event loop, so it needs no lock.
"""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import tracing
from .asgi_messages import Send, refuse
from .budgets import Budget
from .parties import Party

THREADS = 8
RESERVED = 2  # For tenants that have nothing running.
ALONE = 4  # For a party that has had the server to itself for a while.
ALONE_SECONDS = 60
ALONE_SLOW_SECONDS = 0.025
SLOW_SECONDS = 0.1
WAIT_SECONDS = 10
REFUSAL_SECONDS = 0.5
MOST_ASIDE = 384
REPLY_BYTES = 256 * 1024**2


class NoRoom(Exception):
    """Nothing of the request has been done."""


@dataclass(eq=False, slots=True)
class Ticket:
    """A request's claim to a turn."""

    party: Party
    answer: Callable[[bool], object]
    """Told whether it has the turn."""
    is_new: bool
    """One that has begun its work is never refused."""
    since: float = 0
    is_bulk: bool = False
    """It has many steps, so nothing pauses for it."""


class Admission:
    def __init__(self, most_waiting: int) -> None:
        self.running: list[Ticket] = []
        self.aside, self.replies = Budget(MOST_ASIDE), Budget(REPLY_BYTES)
        self._most_waiting = most_waiting
        self._queues: dict[str, dict[str, deque[Ticket]]] = {}  # The last served come last.
        self._places: Counter[Party] = Counter()  # Of new requests.
        self._latest: Party | None = None
        self._shared_until = 0.0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> int:
        return sum(list(self._places.values()))

    def is_full_for(self, party: Party) -> bool:
        if self.waiting < self._most_waiting or self._may_start(party, is_new=True):
            return False
        return self._greedier_than(party) is None

    def ask(self, ticket: Ticket) -> None:
        party, ticket.since = ticket.party, time.monotonic()
        if party != self._latest:
            self._shared_until = ticket.since + ALONE_SECONDS if self._latest else 0
            self._latest = party
        if not self._queues and self._may_start(party, ticket.is_new):
            self.start(ticket)
            return
        queue = self._queues.setdefault(party.tenant, {}).setdefault(party.member, deque())
        if ticket.is_new:
            queue.append(ticket)
            self._places[party] += 1
        else:
            queue.insert(len(queue) - self._places[party], ticket)
        self._advance()
        if self.waiting > self._most_waiting:
            self._shed(party)

    def start(self, ticket: Ticket) -> None:
        ticket.since = time.monotonic()
        self.running.append(ticket)
        ticket.answer(True)

    def end(self, ticket: Ticket) -> None:
        """Take back its turn, or its place in the queue."""
        if ticket in self.running:
            self.running.remove(ticket)
        elif ticket in self._queues.get(ticket.party.tenant, {}).get(ticket.party.member, ()):
            self._dequeue(ticket)
        self._advance()

    def _may_start(self, party: Party, is_new: bool) -> bool:
        """Threads share the interpreter's lock, so each one that a party has slows all others.

        A tenant therefore runs one request at a time. It gets a second only so that a slow
        request cannot hold up its quick ones, nor one member's slow requests another's.
        """
        if len(self.running) >= THREADS:
            return False
        if is_new and not (self.aside.has_room(party) and self.replies.has_room(party)):
            return False
        if not (own := [one for one in self.running if one.party.tenant == party.tenant]):
            return True
        if len(self.running) >= THREADS - RESERVED:
            return False
        now, members = time.monotonic(), {one.party.member for one in own}
        if now > self._shared_until and members == {party.member}:
            return len(own) < ALONE and now - own[-1].since >= ALONE_SLOW_SECONDS
        if any(now - one.since < SLOW_SECONDS for one in own):
            return False
        return len(own) == 1 or (len(members) == 1 and party.member not in members)

    def _advance(self) -> None:
        while ticket := next(self._startable(), None):
            self._dequeue(ticket)
            self._move_back(ticket.party)
            self.start(ticket)
        if self._queues and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(SLOW_SECONDS / 4, self._tick)

    def _startable(self) -> Iterator[Ticket]:
        """Those with the least running come first, and then those that were served longest ago."""
        if not self._queues or len(self.running) >= THREADS:
            return
        parties = [one.party for one in self.running]
        for tenant in sorted(self._queues, key=[party.tenant for party in parties].count):
            if self._should_hold_back(tenant):
                continue
            heads = [queue[0] for queue in self._queues[tenant].values()]
            for head in sorted(heads, key=lambda head: parties.count(head.party)):
                if self._may_start(head.party, head.is_new):
                    yield head

    def _should_hold_back(self, tenant: str) -> bool:
        """A tenant with a backlog lets the one quick request of a tenant with none finish first."""
        if len(self.running) != 1 or (other := self.running[0]).party.tenant in self._queues:
            return False
        has_backlog = sum(map(len, self._queues[tenant].values())) > 1
        return has_backlog and time.monotonic() - other.since < SLOW_SECONDS

    def _tick(self) -> None:
        """Requests turn slow, budgets come free and time runs out, with no event to say so."""
        self._timer, overdue = None, time.monotonic() - WAIT_SECONDS
        queues = [queue for members in self._queues.values() for queue in members.values()]
        for ticket in [one for queue in queues for one in queue if one.since < overdue]:
            self._dequeue(ticket)
            if ticket.is_new:
                ticket.answer(False)
            else:  # It may hold a lock for which those that run are waiting.
                self.start(ticket)
        self._advance()

    def _shed(self, newcomer: Party) -> None:
        """A full queue loses the latest request of whoever has the most places in it."""
        party = self._greedier_than(newcomer, counted=1) or newcomer
        self._dequeue(ticket := self._queues[party.tenant][party.member][-1])
        ticket.answer(False)

    def _greedier_than(self, party: Party, counted: int = 0) -> Party | None:
        """Who would have more places than `party`, once that has one more than before."""
        tenants: Counter[str] = Counter()
        for holder, places in self._places.items():
            tenants[holder.tenant] += places
        tenant = max(tenants, key=tenants.__getitem__, default=party.tenant)
        if tenants[tenant] <= tenants[party.tenant] + 1 - counted:
            tenant = party.tenant
        members = (holder for holder in self._places if holder.tenant == tenant)
        most = max(members, key=self._places.__getitem__, default=party)
        is_greedier = self._places[most] > self._places[party] + 1 - counted
        return most if tenant != party.tenant or is_greedier else None

    def _dequeue(self, ticket: Ticket) -> None:
        tenant, member = ticket.party
        self._queues[tenant][member].remove(ticket)
        if not self._queues[tenant][member]:
            del self._queues[tenant][member]
        if not self._queues[tenant]:
            del self._queues[tenant]
        if ticket.is_new:
            self._places -= Counter([ticket.party])

    def _move_back(self, party: Party) -> None:
        if members := self._queues.pop(party.tenant, None):
            self._queues[party.tenant] = members
            if queue := members.pop(party.member, None):
                members[party.member] = queue


async def turn_away(send: Send) -> None:
    """Not at once, or clients that retry at once would keep the event loop busy."""
    tracing.name_route("overloaded")
    await asyncio.sleep(REFUSAL_SECONDS)
    message = (
        "This key or its project has too many requests in hand. Nothing was done, so send it again."
    )
    await refuse(send, 503, "busy", message, {"Retry-After": "1"})
