"""Time several sides in turns, and write what came of it as rows of a Markdown table."""

import os
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

MACHINE = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
WARM_UP = 10
TURN = 10  # Queries. Short enough that a busy spell of the machine falls on every side.

Side = Callable[[str], float]
"""Answers a query, and says how many seconds that took."""


def timed(call: Callable[[str], object]) -> Side:
    def side(query: str) -> float:
        started = time.perf_counter()
        call(query)
        return time.perf_counter() - started

    return side


@dataclass(frozen=True, slots=True)
class Times:
    seconds: list[float]

    @property
    def median(self) -> float:
        return float(np.median(self.seconds))

    def __str__(self) -> str:
        p95 = np.percentile(self.seconds, 95)
        return f"{1000 * self.median:.2f} ms (p95 {1000 * p95:.2f})"


def in_turns(queries: Sequence[str], *sides: Side) -> list[Times]:
    for side in sides:
        for query in queries[-WARM_UP:]:
            side(query)
    times = [Times([]) for _ in sides]
    for at in range(0, len(queries), TURN):
        for side, taken in zip(sides, times, strict=True):
            taken.seconds.extend(map(side, queries[at : at + TURN]))
    return times


@dataclass(frozen=True, slots=True)
class Ratio:
    name: str
    value: float
    bound: Literal["at least", "at most"]
    target: float
    form: str
    ours: object
    theirs: object

    @classmethod
    def faster(cls, name: str, ours: Times, theirs: Times, target: float) -> "Ratio":
        value = theirs.median / ours.median
        return cls(name, value, "at least", target, "{:.1f}\u00d7 faster", ours, theirs)

    @classmethod
    def within(cls, name: str, ours: Times, theirs: Times, target: float) -> "Ratio":
        value = ours.median / theirs.median
        return cls(name, value, "at most", target, "{:.2f}\u00d7", ours, theirs)

    @property
    def cells(self) -> list[object]:
        met = self.value >= self.target if self.bound == "at least" else self.value <= self.target
        target, value = self.form.format(self.target), self.form.format(self.value)
        verdict = [f"{self.bound} {target}", f"**{value}**", "yes" if met else "NO"]
        return [self.name, *verdict, self.ours, self.theirs]


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    result: object

    @property
    def cells(self) -> list[object]:
        return [self.name, self.result]


Results = Iterator[Ratio | Figure]


def require_full_search(mode: str, searched: int, records: int) -> None:
    if mode != "hybrid" or searched < records:  # Captured facts come on top.
        raise RuntimeError(f"Recall searched {searched} of {records} records, in {mode} mode.")
