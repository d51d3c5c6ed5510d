"""Make one upload of the file or folder that `quoth import` is given."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_STORED, ZipFile, ZipInfo

from .. import transcripts, workspace
from ..types.common.plurals import counted

HEAD_LINES = 50
_WANTED = re.compile(
    r"[^.].*\.(jsonl?|ndjson|csv|tsv|af|zip|gz|tgz|zst|jsonl\.reset\..+)|mem0-export.*\.md"
    r"|_chat\.txt|(?!\.).*whatsapp.*\.txt",
    re.I,
)
_SECRET = re.compile(
    r"(auth|auth-profiles|credentials|settings|config|models|openclaw)(\..*)?\.json|.*\.meta\.json",
    re.I,
)
_AGENT_FOLDERS = ("projects", "sessions", "archived_sessions", "agents")


@contextmanager
def packed(path: Path, unread: list[str]) -> Iterator[IO[bytes]]:
    """A file goes as it is. `unread` gains the files of a folder that are not sent."""
    with TemporaryFile() as spool:
        if path.is_file() and not _workspace_of(path):
            with path.open("rb") as file:
                yield file
            return
        if path.is_dir() or path.is_file():
            _pack(path, spool, unread)
        else:  # A pipe, whose size is known only at its end.
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, spool)
        spool.seek(0)
        yield spool


def _pack(path: Path, spool: IO[bytes], unread: list[str]) -> None:
    root, found = (path, _histories(path, unread)) if path.is_dir() else (path.parent, [path])
    with ZipFile(spool, "w", ZIP_STORED) as archive:
        for file in found:
            name = file.relative_to(root).as_posix().encode(errors="replace").decode()
            try:
                source = file.open("rb")
            except OSError as error:
                unread.append(f"{name}: {error.strerror}")
                continue
            info = ZipInfo(name)
            if place := _workspace_of(file):
                info.comment = f"workspace={place}".encode(errors="replace")
            with source, archive.open(info, "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member)
        if not archive.filelist:
            none = "it has no JSON, JSON Lines, CSV, TSV or ZIP file in it"
            raise FileNotFoundError(0, f"{none}. For notes and documents, use `quoth sync`")


def _histories(folder: Path, unread: list[str]) -> list[Path]:
    """Of an agent's own folder only the transcripts are sent, and never its keys or settings."""
    own = [folder / name for name in _AGENT_FOLDERS if any((folder / name).rglob("*.jsonl*"))]
    found, count = [], 0
    for top in own or [folder]:
        walk = os.walk(
            top, onerror=lambda error: unread.append(f"{error.filename}: {error.strerror}")
        )
        for parent, folders, names in walk:
            folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
            wanted = (n for n in names if _WANTED.fullmatch(n) and not _SECRET.fullmatch(n))
            found += [Path(parent, name) for name in wanted if ".jsonl" in name or not own]
            count += len(names)
    if others := count - len(found):
        unread.append(f"{counted(others, 'file')} that cannot be history, by name")
    return sorted(file for file in found if file.is_file() and not file.is_symlink())


def _workspace_of(file: Path) -> str | None:
    """What a hook would call the folder that a transcript was made in.

    One that is gone keeps its path, or its chats would be global and turn up in every workspace.
    """
    with suppress(OSError, ValueError), file.open("rb") as lines:
        head = transcripts.lines(islice(lines, HEAD_LINES)) if file.suffix == ".jsonl" else ()
        for _, entry in head:
            session, folder = transcripts.origin(entry)
            if session and folder:
                return workspace.find(folder)[0]
    return None
