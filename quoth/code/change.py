"""A change to check, and the code as it was before it."""

from dataclasses import dataclass
from typing import Self

from . import diffs
from .diffs import FileChange
from .errors import WrongUsage
from .repository import Repository


@dataclass
class Change:
    repository: Repository
    files: list[FileChange]
    base: str | None
    """The commit that it was made on."""
    is_exact: bool = True
    """False for a saved diff, which the checkout may or may not have applied."""
    is_staged: bool = False

    @classmethod
    def staged(cls, repository: Repository) -> Self:
        return cls(repository, _between(repository, "--cached"), repository.head, is_staged=True)

    @classmethod
    def since(cls, repository: Repository, revision: str) -> Self:
        if (commit := repository.commit(revision)) is None:
            raise WrongUsage(f"git knows no commit {revision}.")
        fork = repository.fork_from(commit)
        return cls(repository, _between(repository, fork, "HEAD"), fork)

    @classmethod
    def saved(cls, repository: Repository, content: bytes) -> Self:
        files = diffs.parse(content)
        for file in files:
            old, new = (path and repository.inside(path) for path in (file.old, file.new))
            if old and new and (old == new or not file.is_renamed):  # As `a.py.orig` and `a.py`.
                old = new = _placed(repository, new)
            file.old, file.new = old, new
        return cls(repository, files, repository.head, is_exact=False)

    @property
    def texts(self) -> list[FileChange]:
        return [file for file in self.files if not file.binary]

    def before(self, path: str) -> bytes | None:
        committed = self.repository.read(path, self.base) if self.base else None
        if self.is_exact:
            return committed
        file = next((file for file in self.texts if file.old == path), None)
        if file is None or file.new is None:
            if file and committed is None:
                return _joined([text for _, text in file.changed("-")])
            return committed if self.base else self.repository.read(path)
        renamed = self.repository.read(file.new, self.base) if self.base else None
        for content in (committed, renamed, self.repository.read(file.new)):
            if content is not None and (lines := _undone(file, diffs.lines_of(content))):
                return _joined(lines)
        return committed

    def after(self, file: FileChange) -> bytes | None:
        if file.new is None:
            return None
        before = self.before(file.old) if file.old else None
        return _joined(file.applied(diffs.lines_of(before or b""), "-"))


def _between(repository: Repository, *compared: str) -> list[FileChange]:
    """Only its content makes a file binary. An attribute, which a change can set, does not."""
    files = diffs.parse(repository.patch(*compared))
    if not any(file.binary for file in files):
        return files
    hidden = {file.path: file for file in diffs.parse(repository.hidden_patch(*compared))}
    return [hidden.get(file.path, file) if file.binary else file for file in files]


def _undone(file: FileChange, lines: list[str]) -> list[str] | None:
    """The lines before the change. Where both sides fit them, the longer is the better evidence."""
    is_before, is_after = file.fits(lines, "-"), file.fits(lines, "+")
    if is_after and (not is_before or len(file.changed("+")) > len(file.changed("-"))):
        return file.applied(lines, "+")
    return lines if is_before else None


def _placed(repository: Repository, path: str) -> str:
    """A diff that was made in a subfolder may name its files from there."""
    return next((p for p in (path, *repository.meanings(path)) if _exists(repository, p)), path)


def _exists(repository: Repository, path: str) -> bool:
    try:
        return (repository.root / path).is_file()
    except OSError:
        return False


def _joined(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
