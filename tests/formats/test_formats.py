"""Today's code opens, whole, the files that each release wrote. `__main__` writes them."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from quoth.engine.memory import Memory
from tests.engine.embedders import LetterEmbedder
from tests.formats import story
from tests.support.forking import quoth

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
AGAIN = "A released schema needs a migration. Before a release, run `python -m tests.formats`."


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text())


def unpacked(source, path):
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.touch(0o600)
    path.write_bytes(gzip.decompress(source.read_bytes()))
    return path


def as_known(found, expected):
    """Without the fields that later versions have added."""
    if isinstance(expected, dict):
        return {name: as_known(found[name], value) for name, value in expected.items()}
    if isinstance(expected, list):
        return [as_known(*pair) for pair in zip(found, expected, strict=True)]
    return found


def is_drawn(record):
    return record["kind"] == "fact" and (record["provenance"] or {}).get("tool") == "rules"


def assert_whole(memory, expected):
    known = {record["id"] for record, _ in expected["records"]}
    # An upgrade may find statements that the release had missed.
    found = [
        one for one in story.read_back(memory) if one[0]["id"] in known or not is_drawn(one[0])
    ]
    assert as_known(found, expected["records"]) == expected["records"]
    assert as_known(story.read_attached(memory), expected["attached"]) == expected["attached"]
    assert "Braga" in memory.recall("where does Ana live", user_id="ana").context
    assert {finding.status for finding in memory.check(full=True)} == {"ok"}


def schema_of(path):
    with closing(apsw.Connection(str(path))) as db:
        sql = "SELECT s.name, c.name FROM sqlite_schema s LEFT JOIN pragma_table_info(s.name) c"
        return set(db.execute(sql))


def test_there_are_samples():
    assert RELEASES


def test_an_engine_file(release, expected, tmp_path):
    path = unpacked(release / "memory.db.gz", tmp_path / "old.db")
    with Memory(path, embedding_model=LetterEmbedder()) as memory:
        assert memory.status().embeddings.embedded == memory.status().embeddings.passages > 0
        assert_whole(memory, expected)
        assert memory.remember(**story.ERASED).suppressed
        assert memory.verify_audit().broken_at is None
    Memory(tmp_path / "new.db", embedding_model="none").close()
    assert schema_of(path) == schema_of(tmp_path / "new.db"), AGAIN


def test_an_export(release, expected, tmp_path):
    with Memory(tmp_path / "new.db", embedding_model="none") as memory:
        with (release / "export.jsonl").open("rb") as file:
            memory.load_export(file)
        assert_whole(memory, expected)


def test_a_control_plane(release, tmp_path):
    path = unpacked(release / "control.db.gz", tmp_path / "data" / "control.db")
    done = quoth(path.parent, "key", "create", "--project", "support")
    assert done.returncode == 0, (done.stderr, AGAIN)
    assert quoth(path.parent, "doctor").returncode == 0
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM accounts_apikey").fetchone() == (2,)
        assert db.execute("SELECT count(*) FROM accounts_connection").fetchone() == (0,)
        sql = """SELECT password FROM accounts_user u JOIN accounts_member m ON m.user_id = u.id
            WHERE email = ? AND is_owner"""
        (hashed,) = db.execute(sql, (story.OWNER,)).fetchone()
    assert PBKDF2PasswordHasher().verify(story.PASSWORD, hashed)


def test_a_backup(release, expected, tmp_path):
    done = quoth(tmp_path, "restore", release / "backup.zip", "--json")
    assert done.returncode == 0, (done.stderr, AGAIN)
    assert json.loads(done.stdout)["projects"] == ["support"]
    with Memory(tmp_path / f"projects/{expected['project']}.db", embedding_model="none") as memory:
        assert_whole(memory, expected)
