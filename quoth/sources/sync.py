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
from ..types.errors import InvalidInput, NotFound, QuothError
from . import conversion, folders
from .folders import File, Skipped

SUFFIXES = frozenset(
    """md markdown mdx mdc txt text rst adoc org tex py pyi js jsx mjs cjs ts tsx vue svelte go rs
    java kt kts scala swift c h cc cpp cxx hpp cs m rb php pl lua r jl dart ex exs erl hs ml clj
    zig sh bash zsh ps1 sql graphql proto tf css scss toml yaml yml ini cfg""".split()
)
NAMES = frozenset({"readme", "changelog", "notes", "todo", "makefile", "dockerfile"})
GENERATED = ("*.min.js", "*.min.css", "pnpm-lock.yaml", "~$*")  # The last is Word's lock.
FILES_PER_CALL = 100
BYTES_PER_CALL = 256 * 1024

_DERIVED = obsidian.MARK.encode()

Sent = dict[str, Any]  # A file, as the server takes it.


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
    needs_extra: list[str] = field(default_factory=list)
    """Files that only the `documents` extra reads."""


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
        read = (self._read(root, path, is_folder=is_folder) for path in needed)
        for batch in _batches(self._prepared(one, options.get("force", False)) for one in read):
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
            return not excluded.match_file(path) and (_is_read(path) or included.match_file(path))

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
        return replace(folders.read(root, self.target.resolve().name, named=path), path=path)

    def _list(self, found: Iterable[File | Skipped]) -> list[dict[str, Any]]:
        listed = []
        needs_times = bool(self.before) and self.before["exclude"] is None
        for one in found:
            if isinstance(one, File) and one.content[:99].replace(b"\r", b"").startswith(_DERIVED):
                self.report.passed_over["exported by Quoth"] += 1
            elif isinstance(one, File):
                digest = hashlib.sha256(one.content).hexdigest()
                entry: dict[str, Any] = {"path": one.path, "content_hash": digest}
                if needs_times:
                    entry["modified_at"] = _modified_at(one)
                if kind := conversion.kind_of(one.path):
                    can_convert = conversion.can_convert(kind)
                    entry |= {"converted": True, "only_if_held": not can_convert}
                    self.report.needs_extra += [] if can_convert else [one.path]
                listed.append(entry)
            elif one.reason == "unwanted":
                self.report.passed_over[PurePosixPath(one.path).suffix.lower() or "no suffix"] += 1
            else:
                is_note = one.reason == "link"
                (self.report.notes if is_note else self.report.problems).append(_problem(one))
        return listed

    def _prepared(self, file: File | Skipped, is_forced: bool) -> Sent | Skipped:
        if isinstance(file, Skipped):
            return file
        sent: Sent = {"path": file.path, "modified_at": _modified_at(file)}
        content = file.content
        if kind := conversion.kind_of(file.path):
            try:
                converted = conversion.convert(kind, content)
            except InvalidInput as fault:
                return Skipped(file.path, "unreadable", str(fault))
            sent["content_hash"] = hashlib.sha256(content).hexdigest()
            sent["cite_by"] = "page" if converted.has_pages else "file"
            sent["unread_pages"] = [] if is_forced else list(converted.textless_pages)
            if len(content := converted.text.encode()) > folders.FILE_BYTES:
                detail = f"Its text is longer than {folders.FILE_BYTES:,} bytes. Split it."
                return Skipped(file.path, "too_large", detail)
            if pages := ", ".join(map(str, converted.textless_pages)):
                detail = f"Pages with no text, which may be scans: {pages}."
                self.report.notes.append({"path": file.path, "detail": detail})
        return sent | {"content": base64.b64encode(content).decode()}

    def _send(self, route: str, batch: list[Sent | Skipped]) -> None:
        files = [one for one in batch if not isinstance(one, Skipped)]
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


def _is_read(path: str) -> bool:
    file = PurePosixPath(path.lower())
    return file.suffix[1:] in SUFFIXES or file.name in NAMES or file.suffix in conversion.KINDS


def _fingerprint(folder: Path) -> str:
    """It tells two folders of one name apart, and a drive from the empty folder that it covers."""
    return hashlib.sha256(b"%d %s" % (folder.stat().st_ino, os.fsencode(folder))).hexdigest()


def _batches(files: Iterable[Sent | Skipped]) -> Iterator[list[Sent | Skipped]]:
    batch: list[Sent | Skipped] = []
    size = 0
    for file in files:
        batch.append(file)
        size += 0 if isinstance(file, Skipped) else len(file["content"])
        if len(batch) == FILES_PER_CALL or size >= BYTES_PER_CALL:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _modified_at(file: File) -> datetime | None:
    """Archives and build tools leave times of 1970 and 1980, which say nothing."""
    is_dated = 400_000_000 < file.modified < 2**33
    return datetime.fromtimestamp(file.modified, UTC) if is_dated else None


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
