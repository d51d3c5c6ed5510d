"""Read and rewrite someone else's file, keeping its link, mode, byte order mark and line ends."""

import codecs
import os
import stat
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

BACKUP = ".quoth-backup"


class UnsafeToEdit(Exception):
    """The file cannot be changed safely."""


@dataclass(frozen=True, slots=True)
class FileEdit:
    path: Path
    before: bytes | None
    after: bytes | None
    """None for no file."""

    def diff(self) -> list[str]:
        """Only the lines that change, since others may hold other servers' tokens."""
        old, new = ((side or b"").decode().splitlines() for side in (self.before, self.after))
        lines = list(unified_diff(old, new, n=0, lineterm=""))[2:]
        return [line for line in lines if not line.startswith("@@")]

    def apply(self) -> None:
        if read(self.path) != self.before:
            raise UnsafeToEdit("another program has just changed it; run this again")
        if self.after is None:
            self.path.unlink()
        else:
            _write(self.path.resolve(), self.after)

    def back_up(self) -> Path | None:
        """An earlier backup is never overwritten."""
        if self.before is None:
            return None
        earlier = backups(self.path)
        if earlier and earlier[-1].read_bytes() == self.before:
            return earlier[-1]
        copy = _backup(self.path, len(earlier))
        _write(copy, self.before)
        return copy


def read(path: Path) -> bytes | None:
    if path.exists() and not path.is_file():
        raise UnsafeToEdit("it is not a file")
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def require_writable(path: Path) -> None:
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise UnsafeToEdit("it is read-only")


def backups(path: Path) -> list[Path]:
    """Oldest first."""
    found: list[Path] = []
    while (copy := _backup(path, len(found))).exists():
        found.append(copy)
    return found


def edited(content: bytes | None, edit: Callable[[str], str]) -> bytes:
    """`edit` sees no byte order mark, and plain line ends unless the file mixes both kinds."""
    content = content or b""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UnsafeToEdit("it is not UTF-8") from None
    if 0 < text.count("\r\n") == text.count("\n"):
        text = edit(text.replace("\r\n", "\n")).replace("\n", "\r\n")
    else:
        text = edit(text)
    return text.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")


def _backup(path: Path, number: int) -> Path:
    return path.with_name(path.name + BACKUP + (f".{number}" if number else ""))


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        new = draft.stat()
        if old and (old.st_nlink, old.st_uid, old.st_gid) != (1, new.st_uid, new.st_gid):
            path.write_bytes(content)  # A new file would lose its other names, or its owner.
            return
        if old:
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
