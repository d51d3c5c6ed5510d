import shutil
from contextlib import closing

import apsw
import pytest

from quoth.engine.db import connection
from quoth.engine.memory import Memory
from quoth.types.errors import Busy, NewerFile, StorageError


def run_sql(path, sql):
    with closing(apsw.Connection(str(path))) as db:
        db.execute(sql).fetchall()


def assert_refused_untouched(path, error, message):
    def files():  # The -shm file holds only locks and an index.
        return {
            file: file.read_bytes() for file in path.parent.glob("*") if "-shm" not in file.name
        }

    before = files()
    with pytest.raises(error, match=message):
        Memory(path, embedding_model="none")
    assert files() == before


def test_a_file_from_a_newer_version_is_refused_untouched(memory, path):
    memory.remember("A kayak")
    memory.close()
    run_sql(path, "PRAGMA user_version = 999")
    assert_refused_untouched(path, NewerFile, "Upgrade Quoth")


def test_so_is_one_whose_upgrade_is_still_in_its_log(memory, path):
    run_sql(path, "PRAGMA user_version = 999")
    crashed = path.parent / "crashed" / path.name
    crashed.parent.mkdir()
    for suffix in ("", "-wal"):
        shutil.copy(f"{path}{suffix}", f"{crashed}{suffix}")
    assert_refused_untouched(crashed, NewerFile, "Upgrade Quoth")


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE records (text)",
        "PRAGMA journal_mode = WAL; CREATE TABLE notes (text); PRAGMA user_version = 1",
        "PRAGMA application_id = 7",
        "PRAGMA user_version = 1",
    ],
)
def test_another_programs_file_is_refused_untouched(path, sql):
    run_sql(path, sql)
    assert_refused_untouched(path, StorageError, "another program")


@pytest.mark.parametrize("content", [b"\n", b"{}", b"Dear diary\n" * 999, b"SQLite format 3\0junk"])
def test_a_file_that_is_not_sqlite_is_refused_untouched(path, content):
    path.write_bytes(content)
    assert_refused_untouched(path, StorageError, "not a Quoth memory")


def test_a_place_that_cannot_hold_a_file_is_explained(path):
    path.write_text("A file, not a folder")
    for place in (path.parent, path / "memory.db", path.with_name("x" * 300)):
        with pytest.raises(StorageError, match="cannot be"):
            Memory(place, embedding_model="none")


def test_a_new_file_is_private_and_keeps_its_records(tmp_path):
    path = tmp_path / "new folder" / "what?#100%.db"
    with Memory(path, embedding_model="none") as memory:
        stored = memory.remember("A kayak")
        assert {file.stat().st_mode & 0o077 for file in tmp_path.rglob("*")} == {0}
    with Memory(str(path), embedding_model="none") as memory:
        assert memory.recall("kayak").hits[0].record_id == stored.id


def test_a_closed_memory_says_so(memory):
    memory.close()
    for call in (memory.remember, memory.recall, memory.get):
        with pytest.raises(StorageError, match="closed"):
            call("kayak")


def test_a_lock_that_is_never_given_up_stops_writes_but_not_reads(memory, path, monkeypatch):
    monkeypatch.setattr(connection, "LOCK_WAIT_SECONDS", 0.02)
    memory.remember("A kayak")
    with closing(apsw.Connection(str(path))) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Busy):
            memory.remember("A canoe")
        assert memory.recall("kayak").hits
    memory.remember("A canoe")
    assert memory.status().records == 2
