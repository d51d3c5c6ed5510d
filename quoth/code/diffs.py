"""Read unified diffs, as git, diff, Mercurial and Subversion write them and as editors save them.

What cannot be read is an error. A guard must not pass lines that it never saw.
"""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass, field

from ..charsets import for_git
from .errors import CodeError

Line = tuple[int, str]

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_QUOTED = r'"(?:[^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*"'
_STAMP = re.compile(r"\s+\d{4}-\d\d-\d\d[ T]\d\d:\d\d.*")
_ABSENT = re.compile(r"\t(?:1970-01-01|1969-12-31|\(nonexistent\)|\(revision 0\))")
_BINARY = re.compile(r"Binary files (?:.+ and )?(?:b/)?(.+) differ$|Binary file (.+) has changed$")
_CONTEXT = 3


@dataclass
class Hunk:
    old_start: int
    new_start: int
    """Each counts the lines that come before it."""
    lines: list[str] = field(default_factory=list)
    """Each starts with a space, `+` or `-`."""

    def side(self, mark: str) -> list[str]:
        """`-` gives it as it was, and `+` as it becomes."""
        return [line[1:] for line in self.lines if line[0] in (" ", mark)]

    def start(self, mark: str) -> int:
        return self.old_start if mark == "-" else self.new_start


@dataclass
class FileChange:
    old: str | None
    new: str | None
    """None where there is no file."""
    hunks: list[Hunk] = field(default_factory=list)
    binary: bool = False
    is_renamed: bool = False

    @property
    def path(self) -> str:
        return self.new or self.old or ""

    def changed(self, mark: str) -> list[Line]:
        """The added or the removed lines, with their numbers."""
        return [
            (number, line[1:])
            for hunk in self.hunks
            for number, line in enumerate(
                (line for line in hunk.lines if line[0] in (" ", mark)), hunk.start(mark) + 1
            )
            if line[0] == mark
        ]

    def fits(self, lines: list[str], mark: str) -> bool:
        sides = ((hunk.start(mark), hunk.side(mark)) for hunk in self.hunks)
        return all(lines[start : start + len(side)] == side for start, side in sides)

    def applied(self, lines: list[str], mark: str) -> list[str]:
        """The other side, from the side that `mark` names."""
        lines = list(lines)
        for hunk in reversed(self.hunks):
            start = hunk.start(mark)
            lines[start : start + len(hunk.side(mark))] = hunk.side("+" if mark == "-" else "-")
        return lines


def lines_of(content: bytes) -> list[str]:
    """Only a line feed ends a line, as in git."""
    text = content.decode(errors="surrogateescape").removesuffix("\n")
    return [line.rstrip("\r") for line in text.split("\n")] if content else []


def fingerprint(changes: list[FileChange]) -> str:
    """The same for one change, whichever tool or settings wrote its diff."""
    net: dict[str, Counter[str]] = {}
    for change in changes:
        net.setdefault(change.path, Counter()).update(text for _, text in change.changed("+"))
        net[change.path].subtract(text for _, text in change.changed("-"))
    said = {path: {text: n for text, n in lines.items() if n} for path, lines in net.items()}
    return hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()


def parse(content: bytes) -> list[FileChange]:
    lines = lines_of(for_git(content))
    if any(line.startswith("\x1b[") for line in lines):
        lines = [_COLOUR.sub("", line).rstrip("\r") for line in lines]
    changes = _Reader(lines).read()
    if not changes and any(line.strip() for line in lines):
        raise CodeError("That is not a unified diff. `git diff` and `diff -u` write one.")
    return changes


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines, self._at = lines, 0
        self._changes: list[FileChange] = []
        self._open: FileChange | None = None  # One whose git header is still being read.

    def read(self) -> list[FileChange]:
        while self._at < len(self._lines):
            line = self._lines[self._at]
            if line.startswith(("diff --cc ", "diff --combined ", "@@@", "***************")):
                raise self._fault("is not in unified form. Compare with one parent, using -u")
            if line.startswith("@@"):
                self._hunk()
                continue
            if line.startswith("diff --git "):
                self._open = FileChange(*_git_names(line.removeprefix("diff --git ")))
                self._changes.append(self._open)
            elif self._is_header():
                self._header()
            else:
                self._detail(line)
            self._at += 1
        if not all(change.path for change in self._changes):
            raise CodeError("The diff has a change that names no file.")
        return self._changes

    def _is_header(self) -> bool:
        pair = self._lines[self._at : self._at + 2]
        return [line[:4] for line in pair] == ["--- ", "+++ "]

    def _header(self) -> None:
        old, new = (_name(line[4:]) for line in self._lines[self._at : self._at + 2])
        self._at += 1
        if not (self._open and self._open.path):
            self._changes[len(self._changes) - bool(self._open) :] = [FileChange(*_plain(old, new))]
        else:
            self._open.old, self._open.new = old and self._open.old, new and self._open.new
        self._open = None

    def _detail(self, line: str) -> None:
        change, binary = self._open, _BINARY.match(line)
        if change is None:
            if binary:
                self._changes.append(FileChange(None, binary[1] or binary[2], binary=True))
        elif binary or line == "GIT binary patch":
            change.binary, self._open = True, None
        elif line.startswith("copy from "):
            raise self._fault("copies a file without showing its lines. Use git's --find-renames")
        elif line.startswith("new file mode"):
            change.old = None
        elif line.startswith("deleted file mode"):
            change.new = None
        elif line.startswith("rename from "):
            change.old, change.is_renamed = _unquoted(line.removeprefix("rename from ")), True
        elif line.startswith("rename to "):
            change.new = _unquoted(line.removeprefix("rename to "))

    def _hunk(self) -> None:
        if not (header := _HUNK.match(self._lines[self._at])) or not self._changes:
            raise self._fault("starts a hunk that has no file or no line numbers")
        old_start, old, new_start, new = (int(number or 1) for number in header.groups())
        hunk = Hunk(max(0, old_start - bool(old)), max(0, new_start - bool(new)))
        self._at += 1
        while self._at < len(self._lines):
            line, is_owed = self._lines[self._at], old > 0 or new > 0
            # Lines past the header's count are kept too: a diff edited by hand often has them.
            if not is_owed and (line in ("", "--", "-- ") or self._is_header()):
                break
            if (mark := line[:1] or " ") not in " +-\\":
                break
            if mark != "\\":
                hunk.lines.append(line or " ")
                old, new = old - (mark != "+"), new - (mark != "-")
            self._at += 1
        if max(old, new) > 0 and not old == new <= _CONTEXT:  # Editors trim blank lines at the end.
            raise self._fault("should be part of a hunk. The diff is cut short or damaged")
        change = self._changes[-1]
        change.hunks.append(hunk)
        change.binary |= any("\0" in line for line in hunk.lines)
        self._open = None

    def _fault(self, what: str) -> CodeError:
        return CodeError(f"Line {self._at + 1} of the diff {what}.")


def _unquoted(name: str) -> str:
    if not re.fullmatch(_QUOTED, name):
        return name
    escaped = name[1:-1].encode(errors="surrogateescape").decode("unicode_escape")
    return escaped.encode("latin-1").decode(errors="surrogateescape")


def _name(header: str) -> str | None:
    name = _unquoted(_STAMP.sub("", header.partition("\t")[0]))
    return None if name in ("/dev/null", "nul", "") or _ABSENT.search(header) else name


def _git_names(both: str) -> tuple[str | None, str | None]:
    """Names may hold spaces, so look for where two equal ones part. A rename's come later."""
    for space in re.finditer(" ", both):
        old, new = _unquoted(both[: space.start()]), _unquoted(both[space.end() :])
        if old == new:
            return old, new
        if _is_prefixed(old, new):
            return _bare(old), _bare(new)
    return None, None


def _plain(old: str | None, new: str | None) -> tuple[str | None, str | None]:
    if old and new and old != new and _is_prefixed(old, new):
        return _bare(old), _bare(new)
    if (old or "a/").startswith("a/") and (new or "b/").startswith("b/"):
        return old and _bare(old), new and _bare(new)
    return old, new


def _is_prefixed(old: str, new: str) -> bool:
    """As `a/x` and `b/x` are, or `before/x` and `after/x`."""
    climbs = any(name.startswith(("/", "../")) for name in (old, new))
    return not climbs and _bare(old) == _bare(new) != ""


def _bare(name: str) -> str:
    return name.partition("/")[2]
