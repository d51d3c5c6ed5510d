"""What a reader hands over to be stored."""

from dataclasses import dataclass
from typing import Any, Literal

from quoth.types.imports import Skip

from ..exports.export_format import ExportedRecord


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True, slots=True)
class ExportedItem:
    """A record of a Quoth export. One with links comes `again`, after all that they may name."""

    place: str
    record: ExportedRecord
    again: bool = False


Item = Said | ExportedItem | Skip
