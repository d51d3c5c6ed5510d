"""The columns that were chosen for a file's messages, and those that it turns out to have."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from quoth.types.imports import ColumnUse

MOST_COLUMNS, FEW_VALUES, SHORT = 100, 6, 60


@dataclass(slots=True)
class Sightings:
    chosen: Mapping[ColumnUse, str] = field(default_factory=dict)
    values: dict[str, set[str]] = field(default_factory=dict)
    """By column, a few of its short values in the messages that have no role."""
    has_nameless: bool = False
    """Some message has neither a role nor a speaker."""

    def see(self, cells: dict[str, Any], *, has_role: bool, has_speaker: bool) -> None:
        self.has_nameless |= not (has_role or has_speaker)
        if has_role and cells.keys() <= self.values.keys():
            return
        for name, cell in cells.items():
            if name in self.values or (name and len(self.values) < MOST_COLUMNS):
                seen = self.values.setdefault(name, set())
                if not has_role and len(seen) < FEW_VALUES and isinstance(cell, str | int):
                    seen.add(str(cell)[:SHORT])
