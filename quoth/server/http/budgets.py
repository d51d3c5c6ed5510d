"""Share out something scarce, so that whoever holds the most is the first to be refused."""

from collections import Counter

from .parties import Party


class Budget:
    """No one gets more once they hold as much as is left for others.

    So one tenant can have half, and one of its members a third. A tenant that holds next to
    nothing always has room, even if others took more at one go than there was.
    """

    def __init__(self, size: int) -> None:
        self.taken, self._size = 0, size
        self._held: Counter[str | Party] = Counter()

    def has_room(self, party: Party) -> bool:
        if (tenants := self._held[party.tenant]) < self._size / 64:
            return True
        return self._held[party] < self._size - self.taken - tenants

    def take(self, party: Party, amount: int) -> None:
        self.taken += amount
        for holder in (party.tenant, party):
            self._held[holder] += amount
            if not self._held[holder]:
                del self._held[holder]

    def release(self, party: Party, amount: int) -> None:
        self.take(party, -amount)
