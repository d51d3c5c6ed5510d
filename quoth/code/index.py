"""The working tree's symbols, imports and calls, in a file under `.git`.

Each source file's rows depend on that file alone, and names are resolved only when asked about.
So one edit costs one parse.
"""

import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from .errors import CodeError
from .languages import language_of
from .languages.table import ImportedName
from .outline import Call, last_word, outline_of
from .repository import Repository

LARGEST_FILE = 1024 * 1024  # Anything larger is generated.
_SETTLED_NS = 20_000_000  # A file changed within one tick of the clock may change again unseen.
_FILE = "index-3.db"  # Another schema or another way of hashing takes another name.
_SCHEMA = """
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS files (pk INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT);
CREATE TABLE IF NOT EXISTS symbols (
    file INTEGER REFERENCES files ON DELETE CASCADE,
    name TEXT, word TEXT, kind TEXT, line INTEGER, hash TEXT, PRIMARY KEY (file, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS symbols_by_word ON symbols (word);
CREATE TABLE IF NOT EXISTS imports (
    file INTEGER REFERENCES files ON DELETE CASCADE,
    alias TEXT, module TEXT, name TEXT, word TEXT
);
CREATE INDEX IF NOT EXISTS imports_by_file ON imports (file);
CREATE INDEX IF NOT EXISTS imports_by_word ON imports (word);
CREATE TABLE IF NOT EXISTS calls (
    file INTEGER REFERENCES files ON DELETE CASCADE,
    caller TEXT, callee TEXT, word TEXT, line INTEGER
);
CREATE INDEX IF NOT EXISTS calls_by_file ON calls (file);
CREATE INDEX IF NOT EXISTS calls_by_word ON calls (word);
"""


@dataclass(frozen=True, slots=True)
class Refreshed:
    files: int
    parsed: int
    removed: int
    too_large: int
    symbols: int

    def __str__(self) -> str:
        skipped = f", {self.too_large:,} too large to read" if self.too_large else ""
        work = f"{self.parsed:,} parsed, {self.removed:,} removed{skipped}"
        return f"Files: {self.files:,} ({work}). Symbols: {self.symbols:,}."


@dataclass(frozen=True, slots=True)
class Definition:
    path: str
    name: str
    kind: str
    line: int
    hash: str


class CodeIndex:
    def __init__(self, repository: Repository, db: sqlite3.Connection) -> None:
        self._repository, self._db = repository, db

    def refresh(self) -> Refreshed:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            known = dict(self._rows("SELECT path, stamp FROM files"))
            present = dict(self._stamps())
            wanted = {path: stamp for path, stamp in present.items() if stamp is not None}
            changed = [
                path for path, stamp in wanted.items() if not stamp or known.get(path) != stamp
            ]
            gone = known.keys() - wanted.keys()
            self._db.executemany(
                "DELETE FROM files WHERE path = ?", [(path,) for path in (*gone, *changed)]
            )
            for path in changed:
                self._add(path, wanted[path])
        [(symbols,)] = self._rows("SELECT count(*) FROM symbols")
        return Refreshed(len(wanted), len(changed), len(gone), len(present) - len(wanted), symbols)

    def paths(self) -> list[str]:
        return [path for (path,) in self._rows("SELECT path FROM files ORDER BY path")]

    def named(self, name: str) -> list[Definition]:
        """Those whose qualified name is this, or ends in it."""
        found = self._definitions("word = ?", last_word(name))
        return [one for one in found if f".{one.name}".endswith(f".{name}")]

    def defined_in(self, path: str) -> list[Definition]:
        return self._definitions("path = ?", path)

    def imports_of(self, path: str) -> list[ImportedName]:
        sql = "SELECT alias, module, name FROM imports JOIN files ON pk = file WHERE path = ?"
        return [ImportedName(*row) for row in self._rows(sql, path)]

    def aliases(self, name: str) -> set[str]:
        """The other names that anything so named is imported or exported under."""
        return {alias for (alias,) in self._rows("SELECT alias FROM imports WHERE word = ?", name)}

    def calls_to(self, word: str) -> list[tuple[str, Call]]:
        """Each call whose name ends in the word, with the path of its file."""
        sql = "SELECT path, caller, callee, line FROM calls JOIN files ON pk = file WHERE word = ?"
        return [(path, Call(*call)) for path, *call in self._rows(sql, word)]

    def _definitions(self, condition: str, value: str) -> list[Definition]:
        sql = f"""SELECT path, name, kind, line, hash FROM symbols JOIN files ON pk = file
            WHERE {condition} ORDER BY path, line"""
        return [Definition(*row) for row in self._rows(sql, value)]

    def _rows(self, sql: str, *values: str) -> list[Any]:
        return self._db.execute(sql, values).fetchall() if all(map(is_text, values)) else []

    def _stamps(self) -> Iterator[tuple[str, str | None]]:
        """None for a file that is too large, and empty for one that must be read again."""
        root, settled = f"{self._repository.root}/", time.time_ns() - _SETTLED_NS
        for path in self._repository.files():
            if not language_of(path) or not is_text(path) or "/node_modules/" in f"/{path}":
                continue
            try:
                its = os.lstat(root + path)
            except OSError:
                continue
            if its.st_size > LARGEST_FILE:
                yield path, None
            elif stat.S_ISREG(its.st_mode):
                stamp = f"{its.st_size} {its.st_mtime_ns} {its.st_ctime_ns} {its.st_ino}"
                changed = max(its.st_ctime_ns, its.st_mtime_ns)  # Windows's ctime is its birth.
                yield path, stamp if changed < settled else ""

    def _add(self, path: str, stamp: str) -> None:
        pk = self._db.execute("INSERT INTO files VALUES (NULL, ?, ?)", (path, stamp)).lastrowid
        if (outline := outline_of(path, self._repository.read(path))) is None:
            return
        self._db.executemany(
            "INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?)",
            [(pk, n, last_word(n), s.kind, s.line, s.hash) for n, s in outline.symbols.items()],
        )
        self._db.executemany(
            "INSERT INTO imports VALUES (?, ?, ?, ?, ?)",
            [(pk, i.alias, i.module, i.name, last_word(i.name)) for i in outline.imports],
        )
        self._db.executemany(
            "INSERT INTO calls VALUES (?, ?, ?, ?, ?)",
            [(pk, c.caller, c.callee, last_word(c.callee), c.line) for c in outline.calls],
        )


def is_text(name: str) -> bool:
    """False for a name whose bytes are not UTF-8."""
    return name.isascii() or name.encode(errors="replace").decode() == name


@contextmanager
def opened(repository: Repository) -> Iterator[CodeIndex]:
    """It is only a cache, so one that is damaged is made again."""
    file = repository.git_folder / "quoth" / _FILE
    try:
        file.parent.mkdir(exist_ok=True)
        try:
            db = _connect(str(file))
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            file.unlink()
            db = _connect(str(file))
        with closing(db):
            yield CodeIndex(repository, db)
    except (OSError, sqlite3.Error) as error:
        raise CodeError(
            f"The index {file} cannot be used: {error}. It is safe to delete."
        ) from None


def _connect(file: str) -> sqlite3.Connection:
    db = sqlite3.connect(file, timeout=120, isolation_level=None)
    try:
        db.executescript(_SCHEMA)
    except sqlite3.Error:
        db.close()
        raise
    return db
