"""What a scenario is given, and what it reports."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Plan:
    folder: Path
    seconds: int = 300
    clients: int = 32
    rate: int = 0
    """Requests a second from all clients together. With 0, each goes as fast as it is answered."""
    projects: int = 100
    users: int = 10_000
    kills: int = 50
    fuzz_seconds: int = 60


@dataclass(frozen=True, slots=True)
class Promise:
    name: str
    result: str
    kept: bool

    @classmethod
    def none(cls, name: str, faults: Collection[object], among: int, what: str) -> "Promise":
        """That there are no faults. It is not kept by checking nothing."""
        for fault in list(faults)[:5]:
            print(f"    {name}: {fault}", file=sys.stderr)
        return cls(name, f"{len(faults):,} in {among:,} {what}", among > 0 and not faults)

    @classmethod
    def within(cls, name: str, ours: float, base: float, times: float, unit: str) -> "Promise":
        result = f"{ours / base:.2f}\u00d7: {ours:,.1f} against {base:,.1f} {unit}"
        return cls(name.format(f"{times}\u00d7"), result, ours <= times * base)
