"""What an import is asked, what it is given to store, and what it reports."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from .common.validation import Input, Name, Narrowing
from .common.zones import ZoneName

UPLOAD_BYTES = 4 * 1024**3  # For all of a project's unfinished imports together.
UNFINISHED = 100
PREVIEW_HOURS = 24
OWN_SESSION = "imported-"  # Starts the id of a session that its file did not name.
QUOTH = "Quoth export"

DateOrder = Literal["day-first", "month-first"]
ImportStatus = Literal["reading", "ready", "running", "complete", "failed", "cancelled", "undone"]
ColumnUse = Literal["text", "speaker", "role", "occurred_at", "session_id", "user_id"]
Side = Literal["user", "assistant", "other", "tool", "system"]
MOST_SPEAKERS = 50


def _from_json(value: Any) -> Any:
    """In a URL, an object is written as JSON."""
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(value)
    return value


Columns = Annotated[dict[ColumnUse, Name | Literal[""]], BeforeValidator(_from_json)]
Sides = Annotated[dict[Name, Side], Field(max_length=1000), BeforeValidator(_from_json)]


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
    columns: Columns | None = None
    """The column, or JSON field, that holds each of these. An empty one means none."""
    roles: Sides | None = None
    """By speaker, or by the file's word for a role. `other` is a person who is not the user."""
    compile: bool | None = None
    """False keeps its records from the compiler of Intelligence mode, until a backfill."""


class NewImport(ImportChoices):
    """Its values may be strings, as they are in a URL."""

    name: Name | None = None
    """The file's name, for lists and provenance. The format is told from the content."""
    start: bool = False
    """Store it without waiting at the preview, unless that has a question about dates. It fails
    if the preview has `doubts`."""


@dataclass(frozen=True)  # Slots are slow to pickle.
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


@dataclass(frozen=True, slots=True)
class Doubt:
    """A guess, which is never stored unseen. Giving `option` as `{name: value}` settles it."""

    reason: str
    option: Literal["columns", "roles"]
    name: str
    value: str


@dataclass(frozen=True, slots=True)
class TableLayout:
    """How the upload's first table or message list is read."""

    columns: list[str]
    used: dict[str, str]
    """The column that holds the text, the speaker and so on."""
    is_guessed: bool
    """No heading names the text, so the column with the most words is taken for it."""


@dataclass(frozen=True, slots=True)
class EarlierImport:
    """One whose file began with the same messages."""

    id: str
    at: datetime
    user_id: str | None
    stored: int
    timezone: str


@dataclass(frozen=True, slots=True)
class CompileEstimate:
    """The least that the compiler will be sent. Its answers cost more."""

    compiler: str
    tokens: int
    cost_usd: float | None
    """Null unless the operator has given the compiler's prices."""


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
    characters: int = 0
    """Of the text of its records."""
    table: TableLayout | None = None
    """Dropped when the import ends, like `roles`, `groups` and `doubts`."""
    roles: dict[str, str] = field(default_factory=dict)
    """What each of the first 50 speakers is taken for, as in the choice `roles`."""
    groups: list[int] = field(default_factory=list)
    """Checksums of the users for whom several people speak, none of them the user by default."""
    doubts: list[Doubt] = field(default_factory=list)
    has_local_times: bool = False
    """Some have no offset, so the time zone decides when they were."""
    opening: int | None = None
    """A checksum of its first messages, without their times."""
    imported_before: EarlierImport | None = None
    compiling: CompileEstimate | None = None
    """In Intelligence mode, while it is `ready`. A key with limits is not told."""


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
