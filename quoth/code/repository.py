"""A git checkout, read through git itself."""

import os
import posixpath
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from pathlib import Path

from .. import workspace
from .errors import CodeError

# Whatever the user's settings, the patch has one form, and git starts no program to make it.
_PLAIN_PATCH = (
    *("--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--ignore-submodules"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--find-renames", "--unified=3", "--patch"),
)
_USUAL_BRANCHES = ("main", "master", "trunk")


@dataclass(frozen=True, slots=True)
class Tip:
    branch: str
    commit: str
    committed_at: datetime


class Repository:
    def __init__(self, folder: Path, name: str | None = None) -> None:
        self._name = name
        self.folder = self.root = folder.resolve()
        self._looked_up = cache(partial(self._text, must=False))
        try:
            self.root = Path(self._text("rev-parse", "--show-toplevel")).resolve()
        except CodeError as error:
            raise CodeError(f"Run this in a git checkout. {error}") from None

    @cached_property
    def git_folder(self) -> Path:
        return Path(self._text("rev-parse", "--absolute-git-dir"))

    @cached_property
    def workspaces(self) -> list[str]:
        """Its name, and then those it may have had before it was given a remote."""
        name, origin = workspace.find(str(self.root), self._name)
        if name and origin == "explicit":
            return [name]
        names = [name] if origin == "remote" else []
        shared = (self.root / self._text("rev-parse", "--git-common-dir")).resolve()
        names.append(workspace.as_id(str(shared.parent if shared.name == ".git" else self.root)))
        return [name for name in dict.fromkeys(names) if name]

    @cached_property
    def head(self) -> str | None:
        """None before the first commit."""
        return self.commit("HEAD")

    @property
    def branch(self) -> str | None:
        return self._text("symbolic-ref", "--quiet", "--short", "HEAD", must=False) or None

    def commit(self, revision: str) -> str | None:
        asked = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self._looked_up("rev-parse", *asked) or None

    def setting(self, name: str) -> str:
        return self._text("config", "--get", name, must=False)

    def default_tip(self) -> Tip | None:
        """The default branch as the remote has it. Only a repository with none uses its own."""
        fields = "--format=%(refname) %(objectname) %(committerdate:unix) %(symref)"
        listed = self._text("for-each-ref", fields, "refs/heads", "refs/remotes")
        refs = {ref: rest for ref, *rest in (row.split(" ") for row in listed.split("\n") if row)}
        remotes = sorted({ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")})
        remote = "origin" if "origin" in remotes else next(iter(remotes), None)
        prefix = f"refs/remotes/{remote}/" if remote else "refs/heads/"
        names = [refs.get(f"{prefix}HEAD", [""])[-1].removeprefix(prefix), *_USUAL_BRANCHES]
        if not remote and len(refs) == 1:
            names.append(next(iter(refs)).removeprefix(prefix))
        chosen = self.setting("quoth.defaultBranch")
        for name in [chosen] if chosen else names:
            if found := refs.get(prefix + name):
                return Tip(name, found[0], datetime.fromtimestamp(int(found[1] or 0), UTC))
        return None

    def descends(self, commit: str, ancestor: str) -> bool:
        return self._looked_up("merge-base", ancestor, commit) == ancestor

    def files(self) -> list[str]:
        """Tracked, or else not ignored."""
        return self._paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def files_holding(self, word: str, commit: str, globs: list[str]) -> list[str]:
        found = self._paths("grep", "-lzF", "--no-color", "-e", word, commit, "--", *globs)
        return [path.removeprefix(f"{commit}:") for path in found]

    def read(self, path: str, commit: str | None = None) -> bytes | None:
        """From a commit, or else from the working tree. Nothing outside the checkout is read."""
        if commit is not None:
            done = self._run("cat-file", "blob", f"{commit}:{path}")
            return None if done.returncode else done.stdout
        try:
            file = (self.root / path).resolve()
            return file.read_bytes() if file.is_relative_to(self.root) and file.is_file() else None
        except (OSError, RuntimeError, ValueError):
            return None

    def patch(self, *compared: str) -> bytes:
        return self._output("diff", *_PLAIN_PATCH, *compared, "--")

    def hidden_patch(self, *compared: str) -> bytes:
        """Of the files that `.gitattributes` keeps out of diffs, whatever they hold."""
        return self._output("diff", *_PLAIN_PATCH, "--text", *compared, "--", ":(attr:-diff)")

    def fork_from(self, commit: str) -> str:
        """Where this branch left that commit's line."""
        if not (fork := self._text("merge-base", commit, "HEAD", must=False)):
            raise CodeError(f"HEAD shares no history with {commit[:12]}. Is the clone shallow?")
        return fork

    def meanings(self, typed: str) -> list[str]:
        """The paths that a user may mean: from where they stand, and then from the root."""
        found = []
        for start in (self.folder, self.root):
            path = Path(os.path.realpath(start / typed.replace("\0", "")))
            if path.is_relative_to(self.root) and path != self.root:
                found.append(path.relative_to(self.root).as_posix())
        return list(dict.fromkeys(found))

    def inside(self, path: str) -> str:
        """A path of a diff, from the root."""
        if "\0" in path:
            raise CodeError("The diff names a file with a NUL character in its name.")
        if posixpath.isabs(path):
            path = next(iter(self.meanings(path)), path)
        plain = posixpath.normpath(path)
        first = plain.replace("\\", "/").partition("/")[0]
        if first in ("", ".", "..") or plain[1:3] in (":/", ":\\"):
            raise CodeError(f"The diff names {path}, which is outside the repository.")
        return plain

    def _paths(self, *arguments: str) -> list[str]:
        done = self._run(*arguments)
        if done.returncode > 1:  # One is grep's "none".
            raise _failure(arguments, done)
        return list(dict.fromkeys(os.fsdecode(done.stdout).split("\0")[:-1]))

    def _text(self, *arguments: str, must: bool = True) -> str:
        return os.fsdecode(self._output(*arguments, must=must)).removesuffix("\n")

    def _output(self, *arguments: str, must: bool = True) -> bytes:
        done = self._run(*arguments)
        if done.returncode and must:
            raise _failure(arguments, done)
        return b"" if done.returncode else done.stdout

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
        try:
            return subprocess.run(
                command, cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
        except (OSError, ValueError) as error:
            raise CodeError(f"git could not be run: {error}") from None


def _failure(arguments: tuple[str, ...], done: subprocess.CompletedProcess[bytes]) -> CodeError:
    return CodeError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
