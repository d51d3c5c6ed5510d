"""What the signal bars of a hit are given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from quoth.types.signals import MEANINGS

from .formatting import words


class Explained(Protocol):
    @property
    def signals(self) -> dict[str, float] | None: ...


@dataclass(frozen=True, slots=True)
class Signal:
    name: str
    value: float

    @property
    def label(self) -> str:
        """An earlier version's run may have a signal that is no longer known."""
        return MEANINGS[self.name][0] if self.name in MEANINGS else words(self.name)

    @property
    def meaning(self) -> str:
        return MEANINGS[self.name][1] if self.name in MEANINGS else ""

    @property
    def size(self) -> float:
        return abs(self.value)

    @property
    def tone(self) -> str:
        return "bad" if self.value < 0 else ""


def with_signals(hits: Iterable[Explained]) -> dict[str, Any]:
    """Each hit beside the signals that moved it, strongest first, and one scale for them all."""
    pairs = [(hit, _signals(hit)) for hit in hits]
    sizes = (signal.size for _, signals in pairs for signal in signals)
    return {"hits": pairs, "strongest": max(sizes, default=0)}


def _signals(hit: Explained) -> list[Signal]:
    moved = [Signal(name, value) for name, value in (hit.signals or {}).items() if round(value, 2)]
    return sorted(moved, key=lambda signal: -signal.size)
