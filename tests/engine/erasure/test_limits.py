"""A key's limits hold for its tombstones, and when a restore repeats its erasures."""

import io

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.memory import Memory
from tests.engine.erasure.test_erasure import on_disk
from tests.engine.runs.test_runs import WHY, ask, queries

SUPPORT, ANA = Actor("support", scopes=frozenset({"support"})), Actor("ana's key", user_id="ana")
TEXT = "Salary band C"
SENDS = {
    "id": lambda memory, **how: memory.remember(TEXT, external_id="e", **how),
    "time": lambda memory, **how: memory.remember(TEXT, occurred_at="2026-03-01T09:00Z", **how),
    "turn": lambda memory, **how: memory.sync_session("s", [{"text": TEXT, **how}]).records[0],
}
each_way = pytest.mark.parametrize("send", SENDS.values(), ids=SENDS)


@each_way
def test_a_key_learns_nothing_of_what_was_erased_in_a_hidden_scope(memory, send):
    memory.forget(send(memory, scope="hr").id)
    key = memory.acting_as(SUPPORT)
    own = send(key, scope="support")
    assert not own.duplicate
    key.forget(own.id)
    assert send(key, scope="support").suppressed
    assert send(memory, scope="hr").suppressed


@each_way
def test_a_keys_erasure_keeps_nothing_out_of_other_scopes(memory, send):
    key = memory.acting_as(SUPPORT)
    key.forget(send(key, scope="support").id)
    assert not send(memory, scope="hr").duplicate


@each_way
def test_a_record_that_was_moved_and_erased_stays_out(memory, send):
    moved = send(memory, scope="support").id
    memory.move(ids=[moved], to_scope="hr", **WHY)
    memory.forget(moved)
    assert send(memory, scope="support").suppressed


@pytest.fixture
def restore(memory, tmp_path):
    """Backs up, makes the change, and gives the backup with that change's erasures repeated."""
    path = tmp_path / "restored" / "memory.db"
    path.parent.mkdir()

    def after(change):
        memory.back_up(path)
        change()
        restored = Memory(path, embedding_model="none")
        restored.repeat_erasures(memory)
        return restored

    return after


def test_a_restore_repeats_an_erasure_within_its_keys_limits(memory, restore):
    memory.remember("The office opens at nine.", user_id="ana", shared=True)
    key = memory.acting_as(ANA)
    record = key.remember("Where do I live?")
    ask(memory, "Where do I live?", all_users=True, filters={"user_id": "bo"})
    with restore(lambda: (key.forget(record.id), key.erase(user_id="ana", **WHY))) as restored:
        assert [one.text for one in restored.records().results] == ["The office opens at nine."]
        assert queries(restored) == queries(memory) == ["Where do I live?"]


def test_a_bound_keys_erasure_does_not_keep_the_users_shared_records_from_an_import(
    memory, tmp_path
):
    with Memory(tmp_path / "other.db", embedding_model="none") as other:
        other.remember("The office opens at nine.", user_id="ana", shared=True)
        other.remember("It rained in Oslo.", user_id="ana")
        export = io.BytesIO(b"".join(other.export()))
    memory.acting_as(ANA).erase(user_id="ana", **WHY)
    loaded = memory.load_export(export)
    assert (loaded.added, loaded.suppressed) == (1, 1)


def test_a_restore_deletes_a_deleted_run_again(memory, restore, tmp_path):
    ask(memory, "Stays?")
    run = ask(memory, "Who is Norvik?")
    with restore(lambda: memory.delete_run(run)) as restored:
        assert queries(restored) == ["Stays?"]
        assert not on_disk(tmp_path / "restored", "norvik")
