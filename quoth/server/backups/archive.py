"""A backup file: a ZIP of the data folder's databases and secret key, and a manifest."""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated
from uuid import UUID
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, Field

from quoth import __version__
from quoth.types.errors import InvalidInput, NewerFile

from . import control_plane
from .swap import PROJECTS, SECRET

FORMAT = "quoth-backup"
VERSION = 1
MANIFEST = "manifest.json"
CHUNK = 1024**2
NAME_OFFSET = 30  # In a ZIP member's header.

# Nothing else is ever unpacked, so no name can lead out of the folder.
Member = Annotated[
    str, Field(pattern=rf"^({control_plane.NAME}|{SECRET}|{PROJECTS}/[0-9a-f-]{{36}}\.db)$")
]


class SavedProject(BaseModel):
    id: UUID
    slug: str
    records: int


class Manifest(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    quoth: str = __version__
    created_at: datetime
    projects: list[SavedProject] = []
    left_out: list[str] = []
    """The slugs of projects that were too damaged to copy."""
    deleted_meanwhile: list[UUID] = []
    """Projects that the control plane's copy may still name, though their files are gone."""
    sha256: dict[Member, str] = {}


def member_of(project: UUID) -> str:
    return f"{PROJECTS}/{project}.db"


def add(backup: ZipFile, manifest: Manifest, name: str, path: Path) -> None:
    """Move a closed file into the backup."""
    with path.open("rb") as source, backup.open(name, "w", force_zip64=True) as member:
        manifest.sha256[name] = _pour(source, member)
    path.unlink()


def seal(backup: ZipFile, manifest: Manifest) -> None:
    """The manifest holds the files' checksums, and the ZIP's comment holds the manifest's."""
    written = manifest.model_dump_json(indent=2).encode()
    backup.writestr(MANIFEST, written)
    backup.comment = hashlib.sha256(written).hexdigest().encode()


def verify(path: Path) -> Manifest:
    return unpack(path, None)


def begins_as_backup(path: Path) -> bool:
    """By the name of its first member, which even a backup that was cut short still has."""
    with path.open("rb") as file:
        head = file.read(NAME_OFFSET + len(control_plane.NAME))
    return head.startswith(b"PK") and head[NAME_OFFSET:] == control_plane.NAME.encode()


def manifest_of(path: Path) -> Manifest:
    with _opened(path) as backup:
        return _manifest(backup)


def unpack(path: Path, folder: Path | None, *, only: str | None = None) -> Manifest:
    """Check every byte, or those of one file, and write them to the folder if there is one."""
    with _opened(path) as backup:
        manifest = _manifest(backup)
        for name, expected in manifest.sha256.items():
            if only not in (None, name):
                continue
            with backup.open(name) as member:
                if folder is None:
                    found = _pour(member, None)
                else:
                    with (folder / name).open("wb") as target:
                        found = _pour(member, target)
            if found != expected:
                raise BadZipFile(f"{name} does not match its checksum")
    return manifest


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as backup:
            yield backup
    except (BadZipFile, EOFError, KeyError, RuntimeError, ValueError, zlib.error) as error:
        reason = str(error).splitlines()[0].strip("\"'") if str(error) else "it is cut short"
        raise InvalidInput(f"{path} is damaged, or is not a Quoth backup: {reason}.") from None


def _manifest(backup: ZipFile) -> Manifest:
    written = backup.read(MANIFEST)
    if backup.comment != hashlib.sha256(written).hexdigest().encode():
        raise BadZipFile("its manifest does not match its checksum")
    if (version := json.loads(written)["version"]) > VERSION:
        raise NewerFile(
            f"The backup has format {version}, and this version of Quoth reads formats up to "
            f"{VERSION}. Upgrade Quoth."
        )
    manifest = Manifest.model_validate_json(written)
    if missing := {control_plane.NAME, SECRET} - manifest.sha256.keys():
        raise BadZipFile(f"it has no {min(missing)}")
    return manifest


def _pour(source: IO[bytes], target: IO[bytes] | None) -> str:
    digest = hashlib.sha256()
    while chunk := source.read(CHUNK):
        digest.update(chunk)
        if target:
            target.write(chunk)
    return digest.hexdigest()
