"""The index on disk. Here 30 passages are many, and 10 changes are a step."""

import gzip
import shutil
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from xxhash import xxh3_64_intdigest

from quoth.engine.db.connection import Database
from quoth.engine.embeddings.embedders import quantize
from quoth.engine.embeddings.embedding_jobs import Embedding
from quoth.engine.erasure import methods as erasure_methods
from quoth.engine.memory import Memory
from quoth.engine.recall.index import held, saved, saver
from quoth.engine.recall.index.cache import IndexCache
from quoth.engine.recall.index.segment import Segment
from tests.engine.embedders import LetterEmbedder
from tests.support.server import eventually

SECRET = "I am allergic to zanzibarite."
ASKED = [{"user_id": "ana"}, {"user_id": "ana", "session_id": "s1"}]


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    for name, value in {"LARGE": 30, "STEP": 10, "SHORTEST_REST_SECONDS": 60}.items():
        monkeypatch.setattr(saver, name, value)
    monkeypatch.setattr(held, "MAPPED_SECONDS", 0.05)


@pytest.fixture
def builds(monkeypatch):
    """The sizes of the large segments that were read from the records."""
    sizes, build = [], Segment.of_records

    def counted(*arguments):
        if (segment := build(*arguments)).size >= 30:
            sizes.append(segment.size)
        return segment

    monkeypatch.setattr(Segment, "of_records", counted)
    return sizes


def opened(path, **options):
    return Memory(path, **{"embedding_model": LetterEmbedder(), "cache": IndexCache()} | options)


def fill(memory, subject="bee", count=40):
    said = [f"I keep {n} {subject} hives in row {n % 7}." for n in range(count)]
    memory.remember_many(
        {"text": text, "user_id": "ana", "session_id": f"s{n % 3}", "speaker": "Ana"}
        for n, text in enumerate(said)
    )


@pytest.fixture
def secret(path):
    """The id of one record in a store whose index has been saved."""
    with opened(path) as memory:
        stored = memory.remember(SECRET, user_id="ana", speaker="Quillon")
        fill(memory)
    assert len(files_of(path)) == 1
    return stored.id


def files_of(path):
    return [file for file in saved.folder_of(path).glob("*") if file.suffix != ".lock"]


def outcome(path, **options):
    with opened(path, **options) as memory:
        found = [memory.recall("bee hives", limit=99, now="2030-01-01", **one) for one in ASKED]
    return [(r.searched, [(hit.record_id, hit.score) for hit in r.hits], r.context) for r in found]


def afresh(path, **options):
    shutil.rmtree(saved.folder_of(path))
    return outcome(path, **options)


def traces(path):
    """Which marks of the secret record the folder holds."""
    vectors = quantize(LetterEmbedder().embed_passages([f"Quillon: {SECRET}", SECRET]))
    marks = {
        "word": np.uint64(xxh3_64_intdigest(b"zanzibarit")).tobytes(),
        "speaker": b"Quillon",
        "vector": vectors[0].tobytes(),
        "statement": vectors[1].tobytes(),
    }
    held = b"".join(file.read_bytes() for file in files_of(path))
    return {name for name, mark in marks.items() if mark in held}


def test_a_restart_reads_it_and_replays_what_came_since(path, secret, builds):
    with opened(path) as memory:
        memory.edit(secret, text="The bee hives moved.")
        memory.remember("I sold two bee hives.", user_id="ana", session_id="s1")
    found = outcome(path)
    assert builds == []
    assert "sold two" in found[0][2]
    assert found == afresh(path)


def test_one_saved_with_dead_rows_agrees_with_the_records(path, secret, builds):
    with opened(path) as memory:
        for hit in memory.recall("bee hives", user_id="ana", limit=5).hits:
            memory.edit(hit.record_id, text=f"My bee hives are gone. {hit.text}")
        before = files_of(path)
        fill(memory, "wasp")
    assert files_of(path) not in ([], before)
    found = outcome(path)
    assert builds == []
    assert found == afresh(path)


def test_it_serves_a_process_with_another_hash_seed(path):
    with opened(path, embedding_model="none") as memory:
        fill(memory)
    script = f"""
from quoth import Memory
from quoth.engine.recall.index.segment import Segment
del Segment.of_records
memory = Memory({str(path)!r}, embedding_model="none")
assert memory.recall("bee hives", user_id="ana", include_shared=False).hits"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_it_is_saved_while_the_memory_stays_open(path, monkeypatch):
    monkeypatch.setattr(saver, "SHORTEST_REST_SECONDS", 0.01)
    with opened(path) as memory:
        fill(memory)
        eventually(lambda: files_of(path))


def test_a_small_audience_leaves_no_folder(path):
    with opened(path) as memory:
        memory.remember_many({"text": "A bee.", "user_id": f"u{n}"} for n in range(40))
    assert not saved.folder_of(path).exists()


@pytest.mark.parametrize("spoil", [lambda b: b[:-99], lambda b: b"", lambda b: b"\xff" + b[1:]])
def test_a_damaged_one_is_reported_and_made_again(path, secret, builds, spoil):
    def finding():
        with opened(path) as memory:
            return next(one.status for one in memory.check() if one.check == "saved indexes")

    whole, (file,) = outcome(path), files_of(path)
    file.write_bytes(spoil(file.read_bytes()))
    assert finding() == "failed"
    assert outcome(path) == outcome(path) == whole
    assert (len(builds), finding()) == (1, "ok")


def test_a_file_put_in_its_place_does_not_take_it_up(path, secret, tmp_path):
    with opened(other := tmp_path / "other.db") as memory:
        memory.remember(SECRET, user_id="ana")
        fill(memory, "wasp")
    expected = outcome(other)
    shutil.copyfile(other, path)
    assert outcome(path) == expected
    assert "speaker" not in traces(path)


def test_a_new_file_clears_what_a_deleted_one_left(path, secret):
    path.unlink()
    opened(path).close()
    assert files_of(path) == []


def test_one_that_the_log_has_left_behind_is_not_used(path, secret):
    with opened(path, cache=IndexCache(0)) as memory:
        memory.edit(secret, text="The bee hives moved.")
        memory.remember("Hello.", user_id="bram")
    with closing(Database(path)) as database, database.write() as db:
        db.execute("DELETE FROM changes WHERE audience = 1")
    assert outcome(path) == afresh(path)


def test_an_idle_audience_keeps_up_with_the_log(path, secret, builds, monkeypatch):
    monkeypatch.setattr(saver, "FURTHEST_BEHIND", 10)
    with opened(path) as memory:
        memory.remember_many({"text": "A bee.", "user_id": f"u{n}"} for n in range(20))
    with closing(Database(path)) as database, database.write() as db:
        db.execute("DELETE FROM changes WHERE seq < (SELECT max(seq) FROM changes)")
    outcome(path)
    assert builds == []


def test_another_model_gets_its_own(path, secret, builds):
    other = LetterEmbedder()
    other.name = "other"
    opened(path, embedding_model=other).close()
    builds.clear()
    outcome(path, embedding_model=other)
    assert builds == []
    with closing(Database(path)) as database, database.read() as db:
        assert [entry.key.model for entry in saved.entries(db)] == [2]


def test_it_serves_while_its_model_cannot_be_had(path, secret, builds, monkeypatch):
    monkeypatch.setattr(Embedding, "serving", lambda *_: None)
    with opened(path) as memory:
        recall = memory.recall("bee hives", user_id="ana")
    assert (recall.mode, bool(recall.hits), recall.coverage.complete) == ("keywords", True, False)
    assert builds == []


def test_an_upgrade_saves_it(tmp_path, monkeypatch):
    monkeypatch.setattr(saver, "LARGE", 2)
    released = Path(__file__).parents[2] / "formats/0.1.0/memory.db.gz"
    (path := tmp_path / "old.db").write_bytes(gzip.decompress(released.read_bytes()))
    opened(path, embedding_model="none").close()
    assert files_of(path)


@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize("is_edited", [False, True])
def test_erasure_reaches_it_before_the_receipt_is_complete(path, secret, is_loaded, is_edited):
    assert traces(path) == {"word", "speaker", "vector", "statement"}
    shutil.copyfile(files_of(path)[0], saved.folder_of(path) / "draft")  # As a crash leaves.
    with opened(path) as memory:
        if is_loaded:
            memory.recall("bee", user_id="ana")
        if is_edited:
            memory.edit(secret, text="Never mind.")
        assert memory.forget(secret).status == "complete"
        assert traces(path) == set()
    assert (len(files_of(path)), traces(path)) == (1, set())


def test_a_receipt_waits_for_whoever_has_it_mapped(path, secret, monkeypatch):
    monkeypatch.setattr(held, "MAPPED_SECONDS", 60)
    monkeypatch.setattr(erasure_methods, "WAIT_SECONDS", 0.05)
    with opened(path) as memory:
        with opened(path) as other:
            other.recall("bee", user_id="ana")
            assert (receipt := memory.forget(secret)).status != "complete"
            assert "zanzibarite" not in other.recall(SECRET, user_id="ana").context
        memory.run_jobs()
        assert (memory.erasure(receipt.id).status, traces(path)) == ("complete", set())


def test_a_process_soon_needs_the_file_no_more(path, secret, builds):
    with opened(path) as memory:
        memory.remember("I sold two bee hives.", user_id="ana")
        before = memory.recall("bee hives", user_id="ana").context
        (file,) = files_of(path)
        with file.open("r+b") as handle:
            eventually(lambda: saved._delete(file))
            handle.truncate(0)
        assert memory.recall("bee hives", user_id="ana").context == before
    assert builds == []


def test_erasing_another_user_leaves_it(path, secret):
    with opened(path) as memory:
        memory.remember("Hello.", user_id="bram")
        memory.erase(user_id="bram", reason="Asked")
        assert files_of(path)
        memory.erase(user_id="ana", reason="Asked")
    assert files_of(path) == []


def test_a_save_under_way_holds_up_a_receipt_and_nothing_else(path, secret, monkeypatch):
    began, may_end, write = threading.Event(), threading.Event(), saved.write

    def slow(*arguments):
        began.set()
        may_end.wait(30)
        write(*arguments)

    monkeypatch.setattr(saved, "write", slow)
    monkeypatch.setattr(saver, "SHORTEST_REST_SECONDS", 0.01)
    monkeypatch.setattr(erasure_methods, "WAIT_SECONDS", 0.05)
    with opened(path) as memory:
        fill(memory, "wasp")
        assert began.wait(30)
        assert memory.recall("wasp hives", user_id="ana").hits
        receipt = memory.forget(secret)
        assert receipt.status != "complete"
        may_end.set()
        eventually(lambda: (memory.run_jobs(), memory.erasure(receipt.id))[1].status == "complete")
        monkeypatch.undo()
    assert traces(path) == set()


@pytest.mark.parametrize("fault", ["no room", "no folder"])
def test_a_disk_that_will_not_take_it_fails_nothing(path, monkeypatch, caplog, fault):
    if fault == "no room":
        monkeypatch.setattr(saved, "LEFT_FREE_BYTES", 2**62)
    else:
        saved.folder_of(path).touch()
    with opened(path) as memory:
        fill(memory)
    assert outcome(path)[0][1]
    assert (files_of(path), "was not saved" in caplog.text) == ([], True)
