"""What callers send to sync a folder of documents, and what they get back."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from . import limits
from .common.paging import Paging
from .common.validation import Flag, Input, Name, Pointer, Reason, Time, UserId, Whole, storable
from .recall import Health

FILE_BYTES = 2 * 1024**2
FILES = 100_000
SECTIONS_PER_FILE = 10_000
FILES_PER_WRITE = 200
PATTERNS = 1000
STALE_AFTER_DAYS = 7


def _relative(path: str) -> str:
    if {"", ".", ".."}.intersection(path.split("/")):
        raise ValueError("must be relative to the source, such as guides/setup.md")
    return path


def _sha256(text: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise ValueError("must be a SHA-256, as 64 hexadecimal digits")
    return text.lower()


def _pattern(text: str) -> str:
    from pathspec import GitIgnoreSpec  # The client alone has these types, but not this package.

    try:
        GitIgnoreSpec.from_lines([text])
    except ValueError:
        raise ValueError("must be a pattern as in .gitignore") from None
    return text


Patterns = Annotated[list[Annotated[Pointer, AfterValidator(_pattern)]], Field(max_length=PATTERNS)]
Path = Annotated[Pointer, AfterValidator(_relative)]
Hash = Annotated[str, Field(strict=True), AfterValidator(_sha256)]
Pages = Annotated[list[Whole], Field(max_length=SECTIONS_PER_FILE, fail_fast=True)]
CiteBy = Literal["line", "page", "file"]
DocumentText = Annotated[str, Field(strict=True, max_length=FILE_BYTES), AfterValidator(storable)]


class ListedFile(Input):
    path: Path
    """A label. The server never opens it."""
    content_hash: Hash
    modified_at: Time | None = None
    """For a source whose `exclude` is null: a file that its last sync passed over stays out."""
    converted: Flag = False
    """The client sends text that it draws from the file. One that was stored raw is needed."""
    only_if_held: Flag = False
    """The client cannot convert it. Text drawn from it earlier stays, or else it is left out."""


class UnreadFile(Input):
    path: Pointer
    """A folder's ends with a slash. What was stored from it earlier is kept."""
    detail: Reason


class SourceName(Input):
    name: Name
    """Unique for a user."""
    user_id: UserId = None


class NewSync(SourceName):
    files: Annotated[list[ListedFile], Field(max_length=FILES, fail_fast=True)]
    """All that the source now has. Any other file is retired when the sync is finished."""
    problems: Annotated[list[UnreadFile], Field(max_length=FILES, fail_fast=True)] = []
    """Files and folders that could not be read."""
    shared: Flag | None = None
    scope: Name | None = None
    """These two are set by a source's first sync."""
    workspace: Name | None = None
    """Or `global`. Once a source has one, only a sync with `force` can name another."""
    checkout: Name | None = None
    """The workspace that the folder is in. The source belongs to it, unless one has been named."""
    include: Patterns | None = None
    """Further files for the client to list. The source keeps them until a sync gives others."""
    exclude: Patterns | None = None
    """Files to leave out, as in .gitignore. They are kept likewise, and `[]` clears them."""
    stale_after_days: Annotated[Whole, Field(ge=0, le=limits.SUMMARY_DAYS)] | None = None
    """At first 7. With 0 it never goes stale."""
    folder: Name | None = None
    """A fingerprint of the folder. Another folder may not replace most of the source's files."""
    force: Flag = False
    """Ask for every file, whether or not it has changed, and from whichever folder."""


class Outage(SourceName):
    detail: Reason
    """Why the folder cannot be read."""


class Document(Input):
    path: Path
    text: DocumentText
    content_hash: Hash | None = None
    """Of the file's bytes. The default is that of the text in UTF-8."""
    modified_at: Time | None = None
    """The date of the sections that are new, unless its front matter or its name has one."""
    cite_by: CiteBy = "line"
    """The other two are for Markdown that was drawn from a file. A form feed ends a page."""
    unread_pages: Pages = []
    """The file is not stored if that would retire text of these, which may be damaged."""


class Documents(Input):
    files: Annotated[list[Document], Field(max_length=FILES_PER_WRITE, fail_fast=True)] = []
    problems: Annotated[list[UnreadFile], Field(max_length=FILES_PER_WRITE, fail_fast=True)] = []


class SourceQuery(Paging):
    user_id: UserId = None
    name: Name | None = None
    degraded: bool = False
    """Only those whose health is not `ok`."""


class FileQuery(Paging):
    q: Name | None = None
    """A part of the path."""


@dataclass(frozen=True, slots=True)
class Source:
    id: str
    name: str
    user_id: str | None
    shared: bool
    scope: str
    workspace: str | None
    include: list[str] | None
    exclude: list[str] | None
    """Both are null for a source that was last synced before patterns were kept."""
    health: Health
    detail: str | None
    """Why its health is not `ok`."""
    synced_at: datetime | None
    """When a sync last finished."""
    stale_after_days: int
    files: int
    sections: int
    problems: int


@dataclass(frozen=True, slots=True)
class SourcePage:
    count: int
    next: str | None
    results: list[Source]


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    content_hash: str | None
    observed_at: datetime | None
    sections: int
    problem: str | None


@dataclass(frozen=True, slots=True)
class SourceFilePage:
    count: int
    next: str | None
    results: list[SourceFile]


@dataclass(frozen=True, slots=True)
class Sync:
    id: str
    source_id: str
    user_id: str | None
    needed: list[str]
    """The paths to send before the sync can be finished."""
    excluded: int
    """How many of the listed files are left out, by the source's patterns or `only_if_held`."""


@dataclass(frozen=True, slots=True)
class Repeat:
    line: int
    first_line: int


@dataclass(frozen=True, slots=True)
class SyncedFile:
    """What became of a file. The counts are of its sections."""

    path: str
    status: Literal["stored", "unreadable"]
    added: int = 0
    kept: int = 0
    retired: int = 0
    suppressed: int = 0
    """Erased for good, so not stored again."""
    redacted: list[str] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)
    """Up to 20 paragraphs that the file says again. They are stored in both places."""
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class SyncedFiles:
    user_id: str | None
    files: list[SyncedFile]


@dataclass(frozen=True, slots=True)
class Retired:
    """A source as a sync left it, or as it was before its removal, and what went."""

    source: Source
    files: int
    sections: int
