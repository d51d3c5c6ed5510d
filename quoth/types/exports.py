"""Exports, and what came of loading one."""

from dataclasses import dataclass

from .common.validation import Input, Name, Narrowing, Reason


@dataclass(frozen=True, slots=True)
class Imported:
    """What became of an export's records."""

    added: int = 0
    existing: int = 0
    """Already here, and left as they are."""
    suppressed: int = 0
    """Erased here, so not brought back."""
    skipped: int = 0
    """Another record has their `external_id`, or one that they were derived from is not here."""
    redacted: int = 0
    """Of those added, how many this project's redaction changed."""
    cut_off: int = 0
    """The characters that `<private>` blocks which were never closed took from those."""


class ExportRequest(Input):
    user_id: Narrowing[Name] = None
    """Export this user alone, with their runs, cases and all else that erasing them removes."""
    reason: Reason | None = None
    """Kept in the audit trail."""
