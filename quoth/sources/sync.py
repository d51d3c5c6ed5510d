"""Send a folder to a server as a source: list it, send what has changed, and finish."""

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from pathspec import GitIgnoreSpec

from quoth.types.common.nulls import without_nulls

from ..cli import obsidian
from ..client.calls import Call, route_to
from ..client.connection import Connection
from ..types.errors import NotFound, QuothError
from . import folders
from .folders import File, Skipped

SUFFIXES = frozenset(
    """md markdown mdx mdc txt text rst adoc org tex py pyi js jsx mjs cjs ts tsx vue svelte go rs
    java kt kts scala swift c h cc cpp cxx hpp cs m rb php pl lua r jl dart ex exs erl hs ml clj
    zig sh bash zsh ps1 sql graphql proto tf html css scss toml yaml yml ini cfg""".split()
)
NAMES = frozenset({"readme", "changelog", "notes", "todo", "makefile", "dockerfile"})
GENERATED = ("*.min.js", "*.min.css", "pnpm-lock.yaml")
FILES_PER_CALL = 100
BYTES_PER_CALL = 256 * 1024

_DERIVED = obsidian.MARK.encode()


class Unavailable(Exception):
    """The folder cannot be read, so nothing was changed."""


@dataclass
class SyncReport:
    source: dict[str, Any] = field(default_factory=dict)
    files: Counter[str] = field(default_factory=Counter)
    """How many were `sent`, `unchanged` and `retired`."""
    sections: Counter[str] = field(default_factory=Counter)
    problems: list[dict[str, str]] = field(default_factory=list)
    notes: list[dict[str, str]] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    """Files of kinds that are not read, by suffix."""


@dataclass(slots=True)
class Syncer:
    server: Connection
    target: Path
    """A folder, or one file."""
    name: str
    user_id: str | None = None
    include: list[str] | None = None
    exclude: list[str] | None = None
    """With None, the source's own patterns apply."""
    report: SyncReport = field(default_factory=SyncReport)
    before: dict[str, Any] = field(default_factory=dict)
    """The source as this sync found it. It is empty for a new one."""

    def run(self, progress: Callable[[int, int], None], **options: Any) -> SyncReport:
        """`options` are the rest of those that begin a sync."""
        report, who = self.report, without_nulls({"name": self.name, "user_id": self.user_id})
        with suppress(NotFound):
            self.before = self.server.send(Call.post("syncs/source", who))
        options |= {"include": self.include, "exclude": self.exclude}
        try:
            is_folder = self.target.is_dir()
            root = self.target.resolve() if is_folder else self.target.resolve().parent
            listed = self._list(self._walk(root) if is_folder else self._alone(root))
            asked = {"files": listed, "problems": report.problems, "folder": _fingerprint(root)}
        except OSError as error:
            raise self._outage(f"It cannot be read: {error.strerror}.") from None
        try:
            sync = self.server.send(Call.post("syncs", who | asked | options))
        except QuothError as error:
            if error.field == "folder" and not listed:
                raise self._outage("It is empty, and not the folder that was synced.") from None
            raise
        route, needed = route_to("sync", sync["id"]), sync["needed"]
        report.files.update(sent=0, unchanged=len(listed) - len(needed) - sync["excluded"])
        report.sections.update(added=0, kept=0, retired=0, suppressed=0)
        done = 0
        for batch in _batches(self._read(root, path, is_folder=is_folder) for path in needed):
            progress(done, len(needed))
            self._send(route, batch)
            done += len(batch)
        if not self.target.exists():
            raise self._outage("It went away during the sync.")
        end = self.server.send(Call.post(f"{route}/finish", {}))
        report.source, report.files["retired"] = end["source"], end["files"]
        report.sections["retired"] += end["sections"]
        return report

    def _walk(self, root: Path) -> Iterator[File | Skipped]:
        included = GitIgnoreSpec.from_lines(self._patterns("include", self.include))
        excluded = GitIgnoreSpec.from_lines([*GENERATED, *self._patterns("exclude", self.exclude)])

        def wanted(path: str) -> bool:
            return not excluded.match_file(path) and (_is_text(path) or included.match_file(path))

        return (one for one in folders.walk(root, wanted) if not excluded.match_file(one.path))

    def _patterns(self, which: str, given: list[str] | None) -> list[str]:
        return self.before.get(which) or [] if given is None else given

    def _alone(self, root: Path) -> list[File | Skipped]:
        self.target.stat()
        return [self._read(root, self.target.name, is_folder=False)]

    def _read(self, root: Path, path: str, *, is_folder: bool) -> File | Skipped:
        """A link that was named itself is followed, and keeps its own name."""
        if is_folder:
            return folders.read(root, path)
        return replace(folders.read(root, self.target.resolve().name), path=path)

    def _list(self, found: Iterable[File | Skipped]) -> list[dict[str, Any]]:
        listed = []
        needs_times = bool(self.before) and self.before["exclude"] is None
        for one in found:
            if isinstance(one, File) and one.content[:99].replace(b"\r", b"").startswith(_DERIVED):
                self.report.passed_over["exported by Quoth"] += 1
            elif isinstance(one, File):
                digest = hashlib.sha256(one.content).hexdigest()
                time = {"modified_at": _modified_at(one)} if needs_times else {}
                listed.append({"path": one.path, "content_hash": digest, **time})
            elif one.reason == "unwanted":
                self.report.passed_over[PurePosixPath(one.path).suffix.lower() or "no suffix"] += 1
            else:
                is_note = one.reason == "link"
                (self.report.notes if is_note else self.report.problems).append(_problem(one))
        return listed

    def _send(self, route: str, batch: list[File | Skipped]) -> None:
        files = [_sent(one) for one in batch if isinstance(one, File)]
        problems = [_problem(one) for one in batch if isinstance(one, Skipped)]
        reply = self.server.send(
            Call.post(f"{route}/files", {"files": files, "problems": problems})
        )
        report = self.report
        for file in reply["files"]:
            if file["problem"]:
                problem = {"path": file["path"], "detail": file["problem"]}
                report.problems.append(problem | {"status": file["status"]})
            if file["status"] == "unreadable":
                continue
            report.files["sent"] += 1
            report.sections.update({count: file[count] for count in report.sections})
            report.notes += [{"path": file["path"], "detail": note} for note in _notes(file)]

    def _outage(self, detail: str) -> Unavailable:
        outage = without_nulls({"name": self.name, "user_id": self.user_id, "detail": detail})
        with suppress(NotFound):
            self.server.send(Call.post("syncs/outage", outage))
            detail += f" The source {self.name} is marked unavailable, and nothing was retired."
        return Unavailable(f"{self.target}: {detail}")


def _is_text(path: str) -> bool:
    file = PurePosixPath(path.lower())
    return file.suffix[1:] in SUFFIXES or file.name in NAMES


def _fingerprint(folder: Path) -> str:
    """It tells two folders of one name apart, and a drive from the empty folder that it covers."""
    return hashlib.sha256(b"%d %s" % (folder.stat().st_ino, os.fsencode(folder))).hexdigest()


def _batches(files: Iterable[File | Skipped]) -> Iterator[list[File | Skipped]]:
    batch: list[File | Skipped] = []
    size = 0
    for file in files:
        batch.append(file)
        size += len(file.content) if isinstance(file, File) else 0
        if len(batch) == FILES_PER_CALL or size >= BYTES_PER_CALL:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _modified_at(file: File) -> datetime | None:
    """Archives and build tools leave times of 1970 and 1980, which say nothing."""
    is_dated = 400_000_000 < file.modified < 2**33
    return datetime.fromtimestamp(file.modified, UTC) if is_dated else None


def _sent(file: File) -> dict[str, Any]:
    content = base64.b64encode(file.content).decode()
    return {"path": file.path, "content": content, "modified_at": _modified_at(file)}


def _problem(skipped: Skipped) -> dict[str, str]:
    path = folders.UNFIT.sub("?", skipped.path)[-folders.LONGEST_PATH :]
    return {"path": path, "detail": skipped.detail}


def _notes(file: dict[str, Any]) -> Iterator[str]:
    if file["redacted"]:
        yield f"Removed from it: {', '.join(file['redacted'])}."
    if file["suppressed"]:
        yield f"Sections that were erased, and so are not stored again: {file['suppressed']}."
    for repeat in file["repeats"]:
        yield f"Line {repeat['line']} repeats the paragraph at line {repeat['first_line']}."
