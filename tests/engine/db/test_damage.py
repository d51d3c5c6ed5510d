"""A damaged file or log gives a clear error. What a crash leaves is not taken for damage."""

import os
import re
import shutil
from contextlib import suppress
from random import Random

import pytest

from quoth.engine.db import wal
from quoth.engine.memory import Memory
from quoth.engine.recall.index.cache import IndexCache
from quoth.types.errors import StorageError
from tests.engine.db.test_database import assert_refused_untouched

PAGE = 4096
FRAME = wal.FRAME_HEADER_BYTES + PAGE


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


def crash(path):
    """The file and log as `kill -9` would leave them."""
    copy = path.parent / "crashed" / path.name
    copy.parent.mkdir(exist_ok=True)
    for suffix in ("", "-wal"):
        shutil.copy(f"{path}{suffix}", f"{copy}{suffix}")
    return copy, copy.with_name(f"{copy.name}-wal")


def held(path):
    with Memory(path, embedding_model="none") as memory:
        return memory.status().records


@pytest.fixture
def ends(memory, path, monkeypatch):
    """Where each of three writes ends in the log, which holds nothing else."""
    monkeypatch.setattr(wal, "FRAMES_PER_READ", 7)
    memory._database.empty_log()
    found = []
    for text in ("A kayak", "A canoe", "A raft"):
        memory.remember(text)
        found.append(path.with_name(f"{path.name}-wal").stat().st_size)
    return found


@pytest.mark.parametrize("offset", [0, 9, 17, 31, 33, 42, 50, 100, FRAME + 500, 8 * FRAME])
def test_one_wrong_bit_in_the_log_is_refused_untouched(ends, path, offset):
    crashed, log = crash(path)
    flip(log, offset)
    assert_refused_untouched(crashed, StorageError, "wal is damaged")


def test_the_error_says_how_to_keep_what_came_before(ends, path):
    crashed, log = crash(path)
    flip(log, ends[0] + 100)
    with pytest.raises(StorageError) as refusal:
        held(crashed)
    os.truncate(log, int(re.search(r"cut that file to (\d+) bytes", str(refusal.value))[1]))
    assert held(crashed) == 1


@pytest.mark.parametrize("tear", [os.truncate, flip])
def test_a_torn_last_transaction_is_dropped_without_a_word(ends, path, tear):
    crashed, log = crash(path)
    tear(log, ends[1] + FRAME + 100)
    assert held(crashed) == 2


def test_what_an_earlier_log_or_a_rollback_left_is_not_damage(ends, memory, path):
    with memory._database.alone() as db:
        db.execute("PRAGMA wal_checkpoint(RESTART); PRAGMA cache_size = 2").fetchall()
    memory.remember("A dinghy")
    assert held(crash(path)[0]) == 4
    with suppress(ZeroDivisionError), memory._database.write() as db:
        db.execute("CREATE TABLE spilled AS SELECT randomblob(500000)")
        raise ZeroDivisionError
    memory.remember("A punt")
    assert held(crash(path)[0]) == 5


def test_an_emptied_file_keeps_its_log(ends, path):
    crashed, _ = crash(path)
    os.truncate(crashed, 0)
    assert_refused_untouched(crashed, StorageError, "it is empty")


def test_no_overwritten_page_gives_any_other_error(memory, path):
    memory.remember("A kayak. " * 2000, metadata={"note": "long " * 2000})
    memory.close()
    whole, refused = path.read_bytes(), 0
    for start in range(0, len(whole), PAGE):
        noise = Random(start).randbytes(PAGE) if start % (2 * PAGE) else bytes(PAGE)
        path.write_bytes(whole[:start] + noise + whole[start + PAGE :])
        try:
            with Memory(path, embedding_model="none", cache=IndexCache()) as damaged:
                damaged.records()
                damaged.recall("kayak")
        except StorageError:
            refused += 1
    assert refused > 10
