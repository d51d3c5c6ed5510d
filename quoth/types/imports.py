"""What an import is asked, what it is given to store, and what it reports."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from .common.validation import Input, Name, Narrowing
from .common.zones import ZoneName

UPLOAD_BYTES = 4 * 1024**3  # For all of a project's unfinished imports together.
UNFINISHED = 100
PREVIEW_HOURS = 24
OWN_SESSION = "imported-"  # Starts the id of a session that its file did not name.
QUOTH = "Quoth export"

DateOrder = Literal["day-first", "month-first"]
ImportStatus = Literal["reading", "ready", "running", "complete", "failed", "cancelled", "undone"]


class ImportChoices(Input):
    user_id: Narrowing[Name] = None
    """Whose memory all of it becomes. Without one, each record goes to the user that the file
    names, or else to the unnamed user."""
    workspace: Name | None = None
    scope: Name | None = None
    dates: DateOrder | None = None
    """How to read a date such as 03/04/2025, where the file does not show it."""
    timezone: ZoneName | None = None
    """Of times that have no offset. The default is the user's zone, or else the project's."""


class NewImport(ImportChoices):
    """Its values may be strings, as they are in a URL."""

    name: Name | None = None
    """The file's name, for lists and provenance. The format is told from the content."""
    start: bool = False
    """Store it without waiting at the preview, unless that has a question about dates."""


@dataclass(frozen=True, slots=True)
class Skip:
    place: str
    reason: str


@dataclass(frozen=True, slots=True)
class Sample:
    text: str
    role: str
    speaker: str | None
    occurred_at: datetime | None


@dataclass(frozen=True, slots=True)
class DateQuestion:
    """A date that can be read in two ways, in a file where no other date settles it."""

    place: str
    written: str
    day_first: str
    month_first: str

    def __str__(self) -> str:
        return f"{self.written} ({self.place}) may be {self.day_first} or {self.month_first}"


@dataclass(slots=True)
class Preview:
    """What was understood, from one reading of the whole upload."""

    formats: list[str] = field(default_factory=list)
    items: int = 0
    """All that an import's `done` will count."""
    records: int = 0
    conversations: int = 0
    abandoned: int = 0
    """Of the records, those on side branches."""
    skipped: int = 0
    reasons: dict[str, int] = field(default_factory=dict)
    first_at: datetime | None = None
    last_at: datetime | None = None
    users: int = 0
    """How many the file names, counted up to 1,000."""
    notes: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    """The first few records. They are dropped when the import ends."""
    date_question: DateQuestion | None = None


@dataclass(frozen=True, slots=True)
class Import:
    id: str
    status: ImportStatus
    """`ready` means that it has a preview, and waits to be started."""
    name: str | None
    bytes: int
    actor: str
    choices: ImportChoices
    preview: Preview | None
    done: int
    stored: int
    updated: int
    """Messages that were here with another text, and got a new version."""
    duplicate: int
    skipped: int
    cut_off: int
    """The characters that blocks which were never closed, such as `<private>`, took with them."""
    reasons: dict[str, int]
    """How many were skipped for each reason."""
    error: str | None
    created_at: datetime
    finished_at: datetime | None


@dataclass(frozen=True, slots=True)
class ImportPage:
    next: str | None
    results: list[Import]


@dataclass(frozen=True, slots=True)
class SkipPage:
    next: str | None
    results: list[Skip]
