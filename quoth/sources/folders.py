"""Walk a folder as git sees it, without leaving it. What is passed over is named, with why."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pathspec import GitIgnoreSpec

from ..charsets import for_git
from . import conversion

FILE_BYTES = 2 * 1024**2
LONGEST_PATH = 2048
UNFIT = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")  # For a path.
NEVER = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__"})

# A link or a pipe may have taken a file's place since it was listed.
_CAREFULLY = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK"))


@dataclass(frozen=True, slots=True)
class File:
    path: str
    """From the folder, with forward slashes."""
    content: bytes
    modified: float


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    """A folder's ends with a slash."""
    reason: Literal["unreadable", "too_large", "binary", "link", "unwanted"]
    detail: str


@dataclass(frozen=True, slots=True)
class _Rules:
    folder: Path
    spec: GitIgnoreSpec


def walk(
    root: Path,
    wanted: Callable[[str], bool] = lambda path: True,
    *,
    hidden: bool = False,
) -> Iterator[File | Skipped]:
    """Each file, in order of name. Raises OSError if the folder itself cannot be read.

    What is ignored, or is `hidden` by a leading dot, is not reported. No link is followed.
    """
    root = root.resolve()
    pending = [(root, _rules_above(root))]
    while pending:
        folder, rules = pending.pop()
        prefix = "" if folder == root else f"{folder.relative_to(root).as_posix()}/"
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            rules = [*rules, *_rules_in(folder, folder / ".gitignore")]
        except OSError as error:
            if folder == root:
                raise
            yield _unreadable(prefix, error)
            continue
        inner = []
        for entry in entries:
            path, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
            is_hidden = entry.name in NEVER or (entry.name.startswith(".") and not hidden)
            if is_hidden or _is_ignored(Path(entry), rules, is_folder=is_folder):
                continue
            if is_folder:
                inner.append((Path(entry), rules))
            elif entry.is_symlink():
                yield Skipped(path, "link", "It is a link, and links are not followed.")
            elif wanted(path):
                yield read(root, path)
            else:
                yield Skipped(path, "unwanted", "It is not a kind of file that is read.")
        pending += reversed(inner)


def read(root: Path, path: str, *, named: str | None = None) -> File | Skipped:
    """`named` is the name of the link that led to it."""
    is_document = bool(conversion.kind_of(named or path))
    most_bytes = conversion.FILE_BYTES if is_document else FILE_BYTES
    if UNFIT.search(path) or len(path) > LONGEST_PATH:
        return Skipped(path, "unreadable", "Its path is too long, or is not text. Rename it.")
    try:
        with open(root / path, "rb", opener=lambda at, how: os.open(at, how | _CAREFULLY)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return Skipped(path, "unreadable", "It is not a regular file.")
            content = file.read(most_bytes + 1) if status.st_size <= most_bytes else None
    except OSError as error:
        return _unreadable(path, error)
    if content is None or len(content) > most_bytes:
        return Skipped(path, "too_large", f"It is larger than {most_bytes:,} bytes.")
    if not is_document and 0 in for_git(content[:8000]):
        return Skipped(path, "binary", "It is not text.")
    return File(path, content, status.st_mtime)


def _unreadable(path: str, error: OSError) -> Skipped:
    return Skipped(path, "unreadable", f"It cannot be read: {error.strerror}.")


def _rules_above(root: Path) -> list[_Rules]:
    """Those of the checkout that holds it. A folder that they ignore was named on purpose."""
    top = next((at for at in (root, *root.parents) if os.path.lexists(at / ".git")), None)
    if top is None:
        return []
    rules = _rules_in(top, top / ".git/info/exclude")
    between = [at for at in reversed(root.parents) if at.is_relative_to(top)]
    for folder, below in zip(between, [*between[1:], root], strict=False):
        rules += _rules_in(folder, folder / ".gitignore")
        if _is_ignored(below, rules, is_folder=True):
            return []
    return rules


def _rules_in(folder: Path, file: Path) -> list[_Rules]:
    """Rules that cannot be read raise OSError: going on without them would send what they hide."""
    if file.is_symlink() or not file.is_file():
        return []
    lines = for_git(file.read_bytes()).decode(errors="replace").splitlines()
    return [_Rules(folder, GitIgnoreSpec.from_lines(filter(is_pattern, lines)))]


def is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:  # Git passes over these too.
        return False
    return True


def _is_ignored(path: Path, rules: list[_Rules], *, is_folder: bool) -> bool:
    """The nearest file with an opinion decides."""
    for each in reversed(rules):
        name = path.relative_to(each.folder).as_posix() + "/" * is_folder
        if (ignored := each.spec.check_file(name).include) is not None:
            return ignored
    return False
