import io
import resource
import stat

import apsw
import pytest

from quoth.engine.db import snapshots
from quoth.engine.erasure import scrub
from quoth.engine.memory import Memory
from quoth.types.errors import DiskFull, InvalidInput, StorageError
from tests.engine.embedders import LetterEmbedder
from tests.formats import story

SECRET = {"text": "My code word is zebrafinch.", "user_id": "ana", "external_id": "m1"}


def opened(path):
    return Memory(path, embedding_model="none")


def failures(memory, **options):
    failed = [finding for finding in memory.check(**options) if finding.status != "ok"]
    assert all(finding.detail and finding.fix for finding in failed)
    return [finding.check for finding in failed]


def bytes_of(path):
    return b"".join(part.read_bytes() for part in path.parent.glob(f"{path.name}*"))


@pytest.mark.parametrize(
    ("harm", "check"),
    [
        ("UPDATE records SET version = 9 WHERE pk = 1", "orphans"),
        ("INSERT INTO links VALUES (1, 'replies_to', 999)", "orphans"),
        ("DELETE FROM vectors WHERE passage = 2", "vectors"),
        ("PRAGMA foreign_keys = ON; DELETE FROM passages WHERE record = 2", "passages"),
        (
            """UPDATE keywords_mark SET passage = 3;
            INSERT INTO keywords (keywords) VALUES ('delete-all')""",
            "keywords",
        ),
        ("UPDATE versions SET text = 'Altered' WHERE record = 2", "texts"),
        ("UPDATE tallies SET held = held + 1", "counts"),
        ("UPDATE erasures SET completed_at = NULL, requested_at = 0", "erasures"),
        (
            """INSERT INTO jobs (kind, payload, priority, status, due_at, created_at)
            VALUES ('x', '{}', 0, 'failed', 0, 0)""",
            "jobs",
        ),
    ],
)
def test_each_kind_of_harm_fails_its_own_check(path, harm, check):
    with Memory(path, embedding_model=LetterEmbedder()) as memory:
        story.tell(memory)
        assert failures(memory, full=True) == []
        apsw.Connection(str(path)).execute(harm).fetchall()
        assert failures(memory, full=True) == [check]


def test_a_damaged_page_fails_the_check_and_the_backup(path, tmp_path):
    with opened(path) as memory:
        story.tell(memory)
    story.damage(path, "versions")
    with opened(path) as memory:
        assert "integrity" in failures(memory)
        with pytest.raises(StorageError, match="damaged"):
            memory.back_up(tmp_path / "copy.db")
    assert list(tmp_path.glob("copy*")) == []


def test_a_backup_is_one_private_file_and_replaces_nothing(memory, tmp_path):
    story.tell(memory)
    copy = tmp_path / "copy.db"
    assert memory.back_up(copy) == story.RECORDS
    assert list(tmp_path.glob("copy*")) == [copy]
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    with pytest.raises(InvalidInput, match="exists"):
        memory.back_up(copy)
    with opened(copy) as restored:
        assert story.read_back(restored) == story.read_back(memory)


def test_no_room_for_the_copy_is_not_taken_for_damage(memory, tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, usual[1]))
    try:
        with pytest.raises(DiskFull, match="The copy cannot be written"):
            memory.back_up(tmp_path / "copy.db")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not (tmp_path / "copy.db").exists()


@pytest.fixture
def meanwhile(monkeypatch):
    """`meanwhile(act)` has each look that a long read takes for erasures call `act` first."""
    monkeypatch.setattr(snapshots, "PAGES_PER_STEP", 10)
    monkeypatch.setattr(snapshots, "LOOK_SECONDS", 0)
    monkeypatch.setattr("quoth.engine.erasure.methods.WAIT_SECONDS", 0)
    look = snapshots._is_erasing
    return lambda act: monkeypatch.setattr(
        snapshots, "_is_erasing", lambda database: (act(), look(database))[1]
    )


def test_a_backup_is_one_moment_though_writes_go_on(memory, tmp_path, meanwhile):
    memory.remember("Before")
    meanwhile(lambda: memory.remember("During"))
    assert memory.back_up(tmp_path / "copy.db") == 1
    assert memory.status().records > 2


def test_a_backup_gives_way_to_an_erasure(memory, tmp_path, meanwhile):
    waiting, receipts = [memory.remember(**SECRET).id], []
    meanwhile(lambda: waiting and receipts.append(memory.forget(waiting.pop())))
    assert memory.back_up(copy := tmp_path / "copy.db") == 0
    assert receipts[0].status == "scrubbing"
    assert memory.erasure(receipts[0].id).status == "complete"
    assert b"zebrafinch" not in bytes_of(copy)


def test_an_unfinished_erasure_is_finished_in_the_copy(memory, tmp_path, monkeypatch):
    with monkeypatch.context() as stopped:
        stopped.setattr(scrub, "step", lambda database: False)
        stopped.setattr("quoth.engine.erasure.methods.WAIT_SECONDS", 0)
        memory.forget(memory.remember(**SECRET).id)
    monkeypatch.setattr(snapshots, "TIMES_TO_GIVE_WAY", 0)
    memory.back_up(copy := tmp_path / "copy.db")
    assert b"zebrafinch" not in bytes_of(copy)


def test_later_erasures_are_repeated_with_their_receipts_and_tombstones(memory, tmp_path):
    said = memory.remember(**SECRET).id
    memory.remember_many([{"text": f"Quokka {n}", "user_id": "bo-quokka"} for n in range(600)])
    memory.remember("This stays.", user_id="ana")
    memory.back_up(copy := tmp_path / "copy.db")
    newer = {"text": "Said after the backup.", "user_id": "ana", "external_id": "m2"}
    receipts = [memory.forget(said), memory.forget(memory.remember(**newer).id)]
    receipts.append(memory.erase(user_id="bo-quokka", reason="He asked"))
    memory.remember("Bo is back.", user_id="bo-quokka")
    export = b"".join(memory.export(user_id="bo-quokka"))
    with opened(copy) as restored:
        assert restored.repeat_erasures(memory) == 601
        assert restored.repeat_erasures(memory) == 0
        assert [record.text for record in restored.records().results] == ["This stays."]
        assert all(restored.erasure(one.id).status == "complete" for one in receipts)
        assert restored.remember(**SECRET).suppressed
        assert restored.remember(**newer).suppressed
        assert failures(restored, full=True) == []
        assert restored.verify_audit().broken_at is None
    assert not any(word in bytes_of(copy).lower() for word in (b"zebrafinch", b"quokka"))
    with opened(copy) as restored:
        assert restored.load_export(io.BytesIO(export)).added == 1


def test_tombstones_reach_a_project_that_was_unused_when_it_was_backed_up(memory, tmp_path):
    memory.forget(memory.remember(**SECRET).id)
    with opened(tmp_path / "fresh.db") as restored:
        restored.repeat_erasures(memory)
        assert restored.remember(**SECRET).suppressed
