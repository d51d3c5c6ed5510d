"""What a reader hands over to be stored. It is pickled, which is slow for a class with slots."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from quoth.types.imports import Skip

from ..exports.export_format import ExportedRecord, read_record


@dataclass(frozen=True)
class Said:
    """A record as a file has it."""

    place: str
    fields: dict[str, Any]
    """Those of a `NewRecord`, always with an `external_id`."""
    ids: Literal["file", "session", "global"] = "session"
    """Where its id is sure to name this one message. Row numbers, say, recur in other files."""
    abandoned: bool | None = None
    """None unless its conversation has branches."""
    repeats: bool = False
    """The upload has held it before, in another session."""
    beside: tuple[str, ...] = ()
    """Ids of messages round it. Another session's message is this one only if one is there too."""


@dataclass(frozen=True)
class ExportedItem:
    """A record of a Quoth export. One with links comes `again`, after all that they may name."""

    place: str
    line: bytes
    number: int
    again: bool = False

    @cached_property
    def record(self) -> ExportedRecord:
        """Parsed by the process that first needs it."""
        return read_record(self.line, self.number)


Item = Said | ExportedItem | Skip
