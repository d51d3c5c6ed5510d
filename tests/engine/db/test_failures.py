"""A full disk, and `kill -9` in the middle of an erasure or a migration."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from quoth.engine.db import schema
from quoth.engine.erasure import scrub
from quoth.engine.memory import Memory
from quoth.types.errors import DiskFull
from tests.engine.erasure.test_erasure import SECRET, on_disk, texts

BATCH = [{"text": f"Parcel {number} " + "is heavy. " * 200} for number in range(50)]

DYING = """
import os, signal, sys
from pathlib import Path
from quoth import Memory
from quoth.engine.db import connection as database, schema
from quoth.engine.erasure import scrub as scrubbing, store as erasure

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def die_after(owner, name, calls=1):
    real, results = getattr(owner, name), []
    def counted(*arguments, **options):
        results.append(real(*arguments, **options))
        return die() if len(results) == calls else results[-1]
    setattr(owner, name, counted)
"""


def run_until_killed(path, script):
    done = subprocess.run([sys.executable, "-c", DYING + script, path], capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr


def assert_sound(memory):
    with memory._database.write() as db:
        assert db.pragma("integrity_check") == "ok"
        db.execute("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")
    assert memory.verify_audit().broken_at is None


@contextmanager
def file_size_limit(memory):
    """The system itself refuses the write, as it does for a quota."""
    resource = pytest.importorskip("resource")
    memory._database.empty_log()
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def page_limit(memory):
    """SQLite gives the error that it gives for a disk with no space left."""
    with memory._database.alone() as db:
        db.pragma("max_page_count", db.pragma("page_count"))
    yield
    with memory._database.alone() as db:
        db.pragma("max_page_count", 2**30)


@pytest.mark.parametrize("full_disk", [file_size_limit, page_limit])
def test_a_full_disk_is_explained_loses_nothing_and_passes(memory, full_disk):
    kept = memory.remember("A kayak")
    with full_disk(memory):
        with pytest.raises(DiskFull, match=r"is full\. Nothing was stored"):
            memory.remember_many(BATCH)
        with pytest.raises(DiskFull):
            memory.edit(kept.id, text="A canoe. " * 20_000)
        assert [hit.text for hit in memory.recall("kayak").hits] == texts(memory) == ["A kayak"]
    memory.remember_many(BATCH)
    assert (memory.records().count, memory.verify_audit().entries) == (1 + len(BATCH), 2)
    assert_sound(memory)


def test_an_erasure_that_runs_out_of_disk_gives_its_receipt_and_ends_later(path, monkeypatch):
    with Memory(path, embedding_model="none", on_jobs=lambda: None) as memory:
        record, step = memory.remember((SECRET + " ") * 4000), scrub.step

        def cramped(database):
            with file_size_limit(memory):
                return step(database)

        with monkeypatch.context() as patch:
            patch.setattr(scrub, "step", cramped)
            receipt = memory.forget(record.id)
        assert (receipt.status, texts(memory)) == ("scrubbing", [])
        memory.run_jobs()
        assert memory.erasure(receipt.id).status == "complete"
        assert not on_disk(path.parent, "zqxwombat")


@pytest.mark.parametrize(
    ("moment", "has_begun"),
    [
        ("erasure, 'begin'", False),
        ("erasure, 'hide_more', 2", True),
        ("scrubbing, '_delete_some', 2", True),
        ("database.Database, 'empty_log'", True),
    ],
)
def test_a_killed_erasure_never_began_or_is_finished_later(memory, path, moment, has_begun):
    said = [{"text": SECRET, "user_id": "ana", "external_id": str(n)} for n in range(60)]
    memory.remember_many([*said, {"text": "Bram stays.", "user_id": "bram"}])
    memory.close()
    run_until_killed(
        path,
        f"""
erasure.RECORDS_PER_BATCH = 25
die_after({moment})
Memory(sys.argv[1], embedding_model="none").erase(user_id="ana", reason="Asked")
""",
    )
    with Memory(path, embedding_model="none") as again:
        assert again.job_counts().pending == has_begun
        assert again.recall("locker", user_id="ana").searched == (0 if has_begun else 60)
        again.run_jobs()
        assert (again.job_counts().pending, again.records().count) == (0, 1 if has_begun else 61)
        assert {stored.suppressed for stored in again.remember_many(said).records} == {has_begun}
        assert on_disk(path.parent, "zqxwombat") != has_begun
        assert_sound(again)


def test_a_killed_migration_leaves_the_old_format_whole(memory, path, tmp_path, monkeypatch):
    memory.remember_many(BATCH)
    memory.close()
    upgrade = tmp_path / "upgrade"
    upgrade.mkdir()
    # With so small a cache, the half-done work reaches the disk before the kill.
    (upgrade / "10_colours.sql").write_text(
        """PRAGMA cache_size = 2; ALTER TABLE records ADD COLUMN colour TEXT;
        UPDATE versions SET text = text || '!'"""
    )
    run_until_killed(
        path,
        f"""
schema.MIGRATIONS.append(Path({str(upgrade)!r}))
die_after(schema, "migrate")
Memory(sys.argv[1], embedding_model="none")
""",
    )
    assert path.with_name(f"{path.name}-wal").stat().st_size > 0
    shutil.copytree(tmp_path, copy := tmp_path / "copy")
    with Memory(copy / path.name, embedding_model="none") as old:
        assert set(texts(old)) == {record["text"] for record in BATCH}
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, upgrade])
    with Memory(path, embedding_model="none") as new:
        assert set(texts(new)) == {record["text"] + "!" for record in BATCH}
        assert_sound(new)
