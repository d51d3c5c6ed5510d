"""Files that 0.1.0 indexed with its one English stemmer."""

import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from quoth.engine.memory import Memory
from tests.engine.embedders import LetterEmbedder
from tests.formats.test_formats import RELEASES, unpacked

from .languages_story import SAID

KILLED_MIDWAY = """
import itertools, os, sys
from quoth.engine import waits
from quoth.engine.memory import Memory
passages = itertools.count()
waits.give_way = lambda: next(passages) == 3 and os.kill(os.getpid(), 9)
Memory(sys.argv[1], embedding_model="none")
"""


@pytest.fixture
def path(tmp_path):
    return unpacked(Path(__file__).with_name("languages.db.gz"), tmp_path / "old" / "memory.db")


def rows(path, sql):
    with closing(apsw.Connection(str(path))) as db:
        return db.execute(sql).fetchall()


def assert_reindexed(path):
    with Memory(path, embedding_model="none") as memory:
        for query, text in SAID.items():
            assert memory.recall(query, user_id="ana").hits[0].text == text
        assert memory.recall("Wo ist das Haus?").hits[0].text == "Zweiter Stock."
        assert {finding.status for finding in memory.check(full=True)} == {"ok"}


def test_old_text_is_found_by_its_stems(path):
    assert_reindexed(path)


def test_a_kill_leaves_the_old_file_to_be_upgraded_again(path):
    before = rows(path, "SELECT * FROM passages")
    killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, path], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert rows(path, "PRAGMA user_version") == [(1,)]
    assert rows(path, "SELECT * FROM passages") == before
    assert_reindexed(path)


def test_an_erasure_leaves_neither_old_terms_nor_new(path):
    def on_disk():
        data = b"".join(file.read_bytes() for file in path.parent.iterdir() if file.is_file())
        return {word for word in ("rdnuss", "llergi", "siostr", "רושל") if word.encode() in data}

    with Memory(path, embedding_model="none") as memory:
        assert len(on_disk()) == 4
        memory.erase(user_id="ana", reason="asked")
        assert on_disk() == set()


def test_passages_keep_their_vectors(tmp_path):
    path = unpacked(RELEASES[0] / "memory.db.gz", tmp_path / "memory.db")
    sql = "SELECT pk, record, start, end, vector FROM passages JOIN vectors ON passage = pk"
    before = set(rows(path, sql))
    Memory(path, embedding_model=LetterEmbedder()).close()
    messages = {pk for (pk,) in rows(path, "SELECT pk FROM records WHERE kind = 'message'")}
    assert set(rows(path, sql)) >= {row for row in before if row[1] in messages} != set()
