"""The memory files that are measured. They are built once, and kept outside the repository.

The conversations are written and embedded through the engine. A large store then copies those
rows in SQL, which takes minutes where writing and embedding them would take hours.
"""

import hashlib
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import apsw

from quoth.engine.embeddings.embedders import OnnxEmbedder
from quoth.engine.memory import Memory
from quoth.engine.recall.index import saved
from quoth.types import limits

from .. import datasets
from ..embedding_cache import CachedEmbedder, cache_folder
from .versions import Version

USER = "ana"
SMALL = 600
SIZES = {"medium": 30_000, "large": 100_000, "huge": 1_000_000}
CROWD = 10_000
MESSAGES_EACH = 10  # Of each other user in the crowd.

_SECONDS_BETWEEN_COPIES = 7 * 86_400
_NEW_ID = "printf('%08x-%04x%s', random() & 0xffffffff, random() & 0xffff, substr(id, 14))"
_WRITE = """
import json, sys, quoth
with quoth.Memory(sys.argv[1]) as memory:
    for batch in json.load(sys.stdin):
        memory.remember_many(batch)
"""


class Stores:
    def __init__(self, locomo: str, scale: float) -> None:
        corpora = sorted(datasets.load(locomo).corpora, key=lambda each: -len(each.records))
        self.messages = [
            record | {name: f"{n}/{record[name]}" for name in ("session_id", "external_id")}
            for n, corpus in enumerate(corpora)
            for record in corpus.records
        ]
        self.questions = [question.text for question in corpora[0].questions]
        self.now = corpora[0].questions[0].now
        self.sizes = {"small": SMALL} | {
            name: max(round(size * scale), len(self.messages)) for name, size in SIZES.items()
        }
        self.users = max(round(CROWD * scale), 2)
        self.scratch = tempfile.TemporaryDirectory(prefix="quoth-speed-")
        self._small = self._write("small", self.messages[:SMALL])
        self._seed = self._write("seed", self.messages)
        self._folder = cache_folder() / "speed" / _fingerprint(self._seed)

    def path(self, name: str) -> Path:
        if name == "small":
            return self._small
        return self._folder / f"{name}-{self.users if name == 'crowd' else self.sizes[name]}.db"

    def build(self, name: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for outdated in set(self._folder.parent.iterdir()) - {self._folder}:
            shutil.rmtree(outdated)
        self._grow(self._small if name == "crowd" else self._seed, name, self.path(name))
        with Memory(self.path(name)) as memory:  # Writing through the engine would have saved it.
            memory.recall(self.questions[0], user_id=USER)

    def of_version(self, version: Version, name: str) -> Path:
        """The same store in an earlier version's format. It is built when it is first asked for."""
        batches = json.dumps([*_batches(self.messages)], default=str).encode()
        digest = hashlib.sha256(batches).hexdigest()[:12]
        path = version.python.parents[1] / f"{name}-{self.sizes[name]}-{digest}.db"
        if not path.exists():
            seed = Path(self.scratch.name) / "earlier.db"
            subprocess.run([version.python, "-P", "-c", _WRITE, seed], input=batches, check=True)
            self._grow(seed, name, path)
        return path

    def _grow(self, seed: Path, name: str, path: Path) -> None:
        shutil.copyfile(seed, unfinished := path.with_suffix(".unfinished"))
        with closing(apsw.Connection(str(unfinished))) as db:
            for pragma, value in (
                ("journal_mode", "off"),
                ("synchronous", 0),
                ("cache_size", -(2**21)),
            ):
                db.pragma(pragma, value)
            with db:
                for copy in self._crowd(db) if name == "crowd" else self._repeats(name):
                    _copy(db, *copy)
            db.pragma("journal_mode", "wal")
        unfinished.replace(path)

    def _repeats(self, name: str) -> Iterator[tuple[int, dict[str, str]]]:
        step, size = len(self.messages), self.sizes[name]
        for number, held in enumerate(range(step, size, step), start=1):
            changes = {
                "session_id": f"session_id || '/{number}'",
                "occurred_at": f"occurred_at - {number * _SECONDS_BETWEEN_COPIES} * 1000000",
            }
            yield min(step, size - held), changes

    def _crowd(self, db: apsw.Connection) -> Iterator[tuple[int, dict[str, str]]]:
        for number in range(self.users - 1):
            user = f"user-{number}"
            pk = db.execute("INSERT INTO users (user_id) VALUES (?) RETURNING pk", (user,)).get
            yield MESSAGES_EACH, {"user_id": repr(user), "audience": str(pk)}

    def _write(self, name: str, messages: list[dict[str, Any]]) -> Path:
        path = Path(self.scratch.name) / f"{name}.db"
        with Memory(path, embedding_model=CachedEmbedder(OnnxEmbedder())) as memory:
            for batch in _batches(messages):
                memory.remember_many(batch)
        return path


def copy_store(source: Path, target: Path) -> None:
    """With its saved index, if it has one."""
    shutil.copyfile(source, target)
    if saved.folder_of(source).exists():
        shutil.copytree(saved.folder_of(source), saved.folder_of(target))


def _batches(messages: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    for at in range(0, len(messages), limits.RECORDS_PER_WRITE):
        yield [each | {"user_id": USER} for each in messages[at : at + limits.RECORDS_PER_WRITE]]


def _copy(db: apsw.Connection, count: int, changes: dict[str, str]) -> None:
    """Add the first `count` messages again, without the facts that were captured from them."""
    sql = "SELECT (SELECT max(pk) FROM records), (SELECT max(pk) FROM passages)"
    held, passages = db.execute(sql).get
    first = f"(SELECT pk FROM records NOT INDEXED WHERE NOT derived ORDER BY pk LIMIT {count})"
    theirs = f"(SELECT pk FROM passages WHERE record IN {first})"
    record = {"pk": f"pk + {held}", "thread": f"thread + {held}", "id": _NEW_ID, **changes}
    for table, which, replaced in [
        ("records", f"pk IN {first}", record),
        ("versions", f"record IN {first}", {"record": f"record + {held}"}),
        ("passages", f"pk IN {theirs}", {"pk": f"pk + {passages}", "record": f"record + {held}"}),
        ("vectors", f"passage IN {theirs}", {"passage": f"passage + {passages}"}),
    ]:
        names = [row[0] for row in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        values = ", ".join(replaced.get(name, f'"{name}"') for name in names)
        db.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {which}")


def _fingerprint(seed: Path) -> str:
    """It changes with the schema, the messages, and the way that the engine analyzes them."""
    with closing(apsw.Connection(str(seed))) as db:
        rows = db.execute("SELECT sql FROM sqlite_schema; SELECT * FROM passages").fetchall()
    return hashlib.sha256(repr(rows).encode()).hexdigest()[:12]
