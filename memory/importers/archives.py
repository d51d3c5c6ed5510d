"""The files in an upload, through any ZIP, tar, gzip or Zstandard round them.

Nothing is ever written under a name from an archive, so no name can lead out of a folder. What has
to be unpacked goes to a temporary file that has no name, and counts against one limit.
"""

import gzip
import lzma
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import zstandard

from quoth.types.errors import InvalidInput

CHUNK_BYTES = 256 * 1024
EXPANSION = 200
LEAST_BYTES, MOST_BYTES = 64 * 1024**2, 20 * 1024**3
MEMBERS = 100_000
DEPTH = 3
WORKSPACE = b"workspace="  # Starts a member's comment. `quoth import` writes it for transcripts.

DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zstandard.ZstdError, zlib.error),
    *(lzma.LZMAError, struct.error, EOFError, NotImplementedError, UnicodeDecodeError),
)
DAMAGED = "The archive is damaged or cut short. Download it again."
PASSED_OVER = "The file holds no messages: it is media, account details or the like."

_READABLE = re.compile(
    r"\.(jsonl?|ndjson|csv|tsv|txt|md|af|zip|gz|tgz|zst|tar|jsonl\.reset\.[^/]+)$", re.I
)
# Read in this order, before the rest: an assistant's chats, lists of names, and people's chats.
_FIRST = [
    re.compile(rf"(^|/)({names})$", re.I)
    for names in (
        r"conversations?[^/]*\.(json|zip)",
        r"((org_)?users|channels|groups|dms|mpims|autofill_information)\.json",
        r"(\d{4}-\d\d-\d\d|message_\d+|result)\.json|_chat\.txt|(?=[^/]*whatsapp)[^/]*\.txt",
    )
]


class TooLarge(InvalidInput):
    """It stops the whole import, where other faults skip one file."""


@dataclass(frozen=True, slots=True)
class ArchivedFile:
    name: str
    file: IO[bytes] | None
    """It can go back to its start. None if it cannot be read, and then there is a `fault`."""
    is_inside: bool = False
    fault: str | None = None
    workspace: str | None = None


class Unpacker:
    def __init__(self, upload: Path) -> None:
        self._upload, self._count = upload, 0
        self._limit = min(max(EXPANSION * upload.stat().st_size, LEAST_BYTES), MOST_BYTES)
        self._left = self._limit

    def members(self, name: str) -> Iterator[ArchivedFile]:
        with self._upload.open("rb") as file:
            yield from self._within(ArchivedFile(name, file), DEPTH)

    @contextmanager
    def spooled(self, pieces: Iterator[bytes]) -> Iterator[IO[bytes]]:
        with TemporaryFile(dir=self._upload.parent) as spool:
            spool.writelines(pieces)
            spool.seek(0)
            yield spool

    def _within(self, member: ArchivedFile, depth: int) -> Iterator[ArchivedFile]:
        assert member.file
        try:
            head = member.file.read(512)
            member.file.seek(0)
            if (unpack := self._unpacker(head)) is None:
                yield member
            elif not depth:
                raise InvalidInput(f"Archives are opened {DEPTH} deep, and this lies deeper.")
            else:
                for inner in unpack(member):
                    yield from self._within(inner, depth - 1) if inner.file else [inner]
        except TooLarge:
            raise
        except (InvalidInput, *DAMAGE) as fault:
            said = fault.message if isinstance(fault, InvalidInput) else DAMAGED
            yield ArchivedFile(member.name, None, member.is_inside, said)

    def _unpacker(self, head: bytes) -> Callable[[ArchivedFile], Iterator[ArchivedFile]] | None:
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return self._zip
        if head.startswith(b"\x1f\x8b"):
            return partial(self._compressed, gzip.open)
        if head.startswith(b"\x28\xb5\x2f\xfd"):
            reader = zstandard.ZstdDecompressor().stream_reader
            return partial(
                self._compressed, partial(reader, read_across_frames=True, closefd=False)
            )
        return self._tar if head[257:263] in (b"ustar\0", b"ustar ") else None

    def _compressed(
        self, opener: Callable[[Any], Any], outer: ArchivedFile
    ) -> Iterator[ArchivedFile]:
        with opener(outer.file) as stream, self.spooled(self._counted(stream)) as spool:
            yield ArchivedFile(outer.name, spool, outer.is_inside, workspace=outer.workspace)

    def _zip(self, outer: ArchivedFile) -> Iterator[ArchivedFile]:
        assert outer.file
        if isinstance(outer.file, zipfile.ZipExtFile):  # Going back in it would be slow.
            with self.spooled(iter(partial(outer.file.read, CHUNK_BYTES), b"")) as spool:
                yield from self._zip(replace(outer, file=spool))
            return
        with _faults_as_damage():
            archive = zipfile.ZipFile(outer.file)
        with archive:
            listed = {_name(info): info for info in archive.infolist() if info.filename[-1:] != "/"}
            _require_no_document(listed)
            wanted, others = self._sorted(outer, list(listed))
            for name in wanted:
                self._spend((info := listed[name]).file_size)  # No more than this is ever read.
                place, comment = _path(outer, name), info.comment.partition(WORKSPACE)[2]
                if info.flag_bits & 1:
                    yield ArchivedFile(
                        place, None, True, "It is locked with a password. Unzip it first."
                    )
                elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    yield ArchivedFile(
                        place, None, True, "Its compression is unusual. Unzip it first."
                    )
                else:
                    with _faults_as_damage():
                        file = archive.open(info)
                    with file:
                        yield ArchivedFile(
                            place, file, True, None, comment.decode(errors="replace")
                        )
            yield from others

    def _tar(self, outer: ArchivedFile) -> Iterator[ArchivedFile]:
        with tarfile.open(fileobj=outer.file, mode="r:") as archive:
            listed = {}
            for number, info in enumerate(archive):
                self._require_few(number)
                if info.isfile():
                    listed[info.name.removeprefix("./")] = info
            wanted, others = self._sorted(outer, list(listed))
            for name in wanted:
                self._spend(listed[name].size)
                yield ArchivedFile(_path(outer, name), archive.extractfile(listed[name]), True)
            yield from others

    def _sorted(
        self, outer: ArchivedFile, names: list[str]
    ) -> tuple[list[str], list[ArchivedFile]]:
        """Those to read, and those whose names show that they hold no history.

        Conversations come first, then the deepest, so that what lies beside them is known.
        """
        self._count += len(names)
        self._require_few(self._count)
        tidy = [name for name in names if not re.search(r"(^|/)(__MACOSX/|\._)", name)]
        wanted = [name for name in tidy if _READABLE.search(name) or len(tidy) == 1]
        wanted.sort(
            key=lambda name: ([not one.search(name) for one in _FIRST], -name.count("/"), name)
        )
        others = sorted({*tidy} - {*wanted})
        return wanted, [ArchivedFile(_path(outer, n), None, True, PASSED_OVER) for n in others]

    def _counted(self, stream: IO[bytes]) -> Iterator[bytes]:
        while piece := stream.read(CHUNK_BYTES):
            self._spend(len(piece))
            yield piece

    def _spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise TooLarge(
                f"The archive unpacks to more than {self._limit // 1024**2:,} MB, the limit for "
                f"its size ({EXPANSION} times, and {MOST_BYTES // 1024**3} GB at most). "
                "Unpack it, and import the files themselves."
            )

    def _require_few(self, count: int) -> None:
        if count > MEMBERS:
            raise TooLarge(f"An archive may hold {MEMBERS:,} files. Import it in parts.")


@contextmanager
def _faults_as_damage() -> Iterator[None]:
    """An offset that is wrong shows as a failed seek."""
    try:
        yield
    except (OSError, ValueError, OverflowError) as fault:
        raise zipfile.BadZipFile from fault


def _name(info: zipfile.ZipInfo) -> str:
    """Slack and macOS write names in UTF-8 without saying so."""
    with suppress(UnicodeError):
        if not info.flag_bits & 0x800:
            return info.filename.encode("cp437").decode()
    return info.filename


def _path(outer: ArchivedFile, name: str) -> str:
    return f"{outer.name}/{name}" if outer.is_inside else name


def _require_no_document(names: dict[str, Any]) -> None:
    if "xl/workbook.xml" in names or {"mimetype", "content.xml"} <= names.keys():
        raise InvalidInput("This is a spreadsheet or a document. Save its messages as CSV.")
    if "[Content_Types].xml" in names:
        raise InvalidInput("This is an Office document. Save it as text, and use `quoth sync`.")
    if "secret_key" in names and "manifest.json" in names:
        raise InvalidInput("This is a Quoth backup. Use `quoth restore`, or import an export.")
