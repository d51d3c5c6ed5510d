"""An export: JSON Lines, with a header, a line for each record, and a manifest that seals them.

A user's export has other lines after its records, which are there to be read and not imported.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import IO, Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field

from quoth.types import limits
from quoth.types.common.validation import (
    Flag,
    Input,
    Metadata,
    Name,
    RecordId,
    Tags,
    Time,
    Whole,
    storable,
    to_json,
)
from quoth.types.common.zones import ZoneName
from quoth.types.errors import InvalidInput
from quoth.types.records import Kind, Link, Provenance, Role, Status

FORMAT = "quoth-export"
VERSION = 2
HEADER_BYTES = 64 * 1024
PAGE_RECORDS = 200
PAGE_BYTES = 2 * 1024**2

Line = TypeVar("Line", bound=Input)
Row = dict[str, Whole | float | Annotated[str, AfterValidator(storable)] | None]
# Redaction can leave a text longer than a write may be.
StoredText = Annotated[
    str, Field(min_length=1, max_length=8 * limits.TEXT_BYTES), AfterValidator(storable)
]


class ExportedVersion(Input):
    origin: Literal["write", "edit"]
    recorded_at: Time
    text: StoredText
    tags: Tags = []
    metadata: Metadata = {}


class ExportedRecord(Input):
    type: Literal["record"]
    id: RecordId
    kind: Kind
    status: Status
    status_at: Time | None = None
    shared: Flag
    scope: Name
    user_id: Name | None = None
    user_timezone: ZoneName | None = None
    """If its user has one of their own."""
    session_id: Name | None = None
    agent_id: Name | None = None
    workspace: Name | None = None
    external_id: Name | None = None
    role: Role
    speaker: Name | None = None
    key: Name | None = None
    occurred_at: Time
    recorded_at: Time
    expires_at: Time | None = None
    provenance: Provenance | None = None
    versions: Annotated[list[ExportedVersion], Field(min_length=1)]
    """Oldest first. The first is version 1."""
    links: list[Link] = Field(default_factory=list)  # Pydantic would deep-copy a default.
    parts: dict[Name, list[Row]] = Field(default_factory=dict)
    """Its rows in other tables: `export_parts`."""


class ExportManifest(Input):
    type: Literal["manifest"]
    records: Annotated[Whole, Field(ge=0)]
    others: Annotated[Whole, Field(ge=0)] = 0
    sha256: Name
    """Of every byte before the manifest's line."""


def line(value: dict[str, Any]) -> bytes:
    return f"{to_json(value)}\n".encode()


def sealed(
    about: dict[str, Any], records: Iterable[list[bytes]], others: Iterable[list[bytes]] = ()
) -> Iterator[bytes]:
    """The whole stream, a page at a time."""
    header = line({"type": "header", "format": FORMAT, "version": VERSION, **about})
    digest, counts = hashlib.sha256(header), {"records": 0}
    yield header
    for name, pages in (("records", records), ("others", others)):
        for page in filter(None, pages):
            digest.update(chunk := b"".join(page))
            counts[name] = counts.get(name, 0) + len(page)
            yield chunk
    yield line({"type": "manifest", **counts, "sha256": digest.hexdigest()})


def verify(file: IO[bytes]) -> int:
    """The number of records, if the export is as it was written."""
    last = file.readline(HEADER_BYTES)
    _check_header(_json(last))
    digest, count = hashlib.sha256(), -1
    for following in file:
        digest.update(last)
        last, count = following, count + 1
    if _json(last).get("type") != "manifest":
        raise InvalidInput("The export is cut short: its last line is not the manifest.")
    manifest = _parse(ExportManifest, last, count + 2)
    if (manifest.records + manifest.others, manifest.sha256) != (count, digest.hexdigest()):
        raise InvalidInput("The export does not match its checksum, so it was changed or damaged.")
    return manifest.records


def pages(file: IO[bytes], records: int) -> Iterator[list[ExportedRecord]]:
    """The records of an export that `verify` has counted."""
    file.readline()
    page: list[ExportedRecord] = []
    start = file.tell()
    for number in range(2, records + 2):
        page.append(read_record(file.readline(), number))
        if len(page) == PAGE_RECORDS or file.tell() - start >= PAGE_BYTES:
            yield page
            page, start = [], file.tell()
    if page:
        yield page


def read_record(written: bytes, number: int) -> ExportedRecord:
    return _parse(ExportedRecord, written, number)


def _check_header(header: dict[str, Any]) -> None:
    version = header.get("version")
    if header.get("format") != FORMAT or not isinstance(version, int):
        raise InvalidInput("This is not a Quoth export: its first line is not the header.")
    if version > VERSION:
        raise InvalidInput(
            f"The export has format {version}, and this version of Quoth reads formats up to "
            f"{VERSION}. Upgrade Quoth."
        )


def _json(written: bytes) -> dict[str, Any]:
    """Empty for anything but a JSON object."""
    try:
        value = json.loads(written)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _parse(kind: type[Line], written: bytes, number: int) -> Line:
    if not (value := _json(written)):
        raise InvalidInput(f"Line {number} of the export is not a JSON object with a type.")
    try:
        return kind.parse(value)
    except InvalidInput as error:
        raise InvalidInput(f"Line {number} of the export cannot be read. {error}.") from None
