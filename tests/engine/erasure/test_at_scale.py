"""Work is counted in steps of SQLite's virtual machine, which a busy computer does not change."""

from contextlib import contextmanager

import pytest

from quoth.engine.erasure import scrub
from quoth.engine.erasure import store as erasure
from quoth.engine.served import ServedMemory

WHY = {"reason": "Asked"}
COMMON = {"agent_id": "helper", "session_id": "chat"}
ANAS = {"user_id": "ana", **WHY}
CHANGES = {
    "erase a user": lambda memory, ids: memory.erase(**ANAS),
    "erase a session": lambda memory, ids: memory.erase(session_id="chat", **ANAS),
    "erase by id": lambda memory, ids: memory.erase(ids=ids, session_id="chat", **WHY),
    "erase by filter": lambda memory, ids: memory.erase(filters={"agent_id": "helper"}, **ANAS),
    "revoke": lambda memory, ids: memory.revoke_many(filters={"session_id": "chat"}, **ANAS),
    "restore": lambda memory, ids: memory.restore_many(**ANAS),
    "abandon": lambda memory, ids: memory.abandon(ids[0], **WHY),
    "move to a user": lambda memory, ids: memory.move(to_user_id="bram", **ANAS),
    "move to a scope": lambda memory, ids: memory.move(ids=ids, to_scope="private", **WHY),
}


@contextmanager
def counting_steps(memory):
    """Yields the steps of each write transaction. Reads are counted with the write before them."""
    steps = [0]

    def count():
        steps[-1] += 1
        return False

    def commit():
        steps.append(0)
        return False

    with memory._database.alone() as writer, memory._database.read() as reader:
        connections = (writer, reader)
    writer.set_commit_hook(commit)
    for db in connections:
        db.set_progress_handler(count, 10)
    yield steps
    writer.set_commit_hook(None)
    for db in connections:
        db.set_progress_handler(None)


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    """A small project and a large one."""
    folder = tmp_path_factory.mktemp("projects")
    with (
        ServedMemory(folder / "small.db", embedding_model="none") as small,
        ServedMemory(folder / "large.db", embedding_model="none") as large,
    ):
        for memory, size in ((small, 1), (large, 1000)):
            memory.remember_many([{"text": "Tea", "user_id": "carla", **COMMON}] * size)
        yield small, large


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_one_user_costs_the_same_in_a_large_project(projects, change):
    def cost(memory):
        said = memory.remember_many([{"text": "Bees", "user_id": "ana", **COMMON}] * 2).records
        links = [{"type": "derived_from", "record_id": said[0].id}]
        memory.remember("Keeps bees", kind="fact", user_id="ana", links=links)
        with counting_steps(memory) as steps:
            CHANGES[change](memory, [stored.id for stored in said])
        memory.erase(**ANAS)
        return sum(steps)

    small, large = map(cost, projects)
    assert 0 < large < small + 100  # One pass over the large project would take 300 more.


def test_no_transaction_takes_much_of_a_large_erasure(memory, monkeypatch):
    monkeypatch.setattr(erasure, "RECORDS_PER_BATCH", 20)
    monkeypatch.setattr(scrub, "UNINDEXED_PASSAGES_PER_STEP", 40)
    memory.remember_many([{"text": f"Note {n}", "user_id": "ana", **COMMON} for n in range(400)])
    with counting_steps(memory) as steps:
        assert memory.erase(**ANAS).status == "complete"
    assert max(steps) < sum(steps) / 8


def test_what_is_derived_while_an_erasure_is_under_way_goes_too(path, monkeypatch):
    monkeypatch.setattr(erasure, "RECORDS_PER_BATCH", 1)
    with ServedMemory(path, embedding_model="none", on_jobs=lambda: None) as memory:
        last = memory.remember_many([{"text": "Bees"}] * 2).records[1]
        with memory._database.write() as db:
            erasure.begin(db, memory.actor, [1, 2], "Asked")
        links = [{"type": "derived_from", "record_id": last.id}]
        memory.remember("Keeps bees", kind="fact", links=links)
        memory.run_jobs()
        with memory._database.read() as db:
            assert db.execute("SELECT count(*) FROM versions").get == 0


def test_nor_of_a_user_with_many_runs(memory, monkeypatch):
    monkeypatch.setattr(erasure, "RUNS_PER_BATCH", 20)
    memory.remember("Bees", user_id="ana")
    memory.keep_runs([memory.trace("rest", query="Peru", user_id="ana") for _ in range(300)])
    with counting_steps(memory) as steps:
        memory.erase(**ANAS)
    assert max(steps) < sum(steps) / 4
    assert memory.runs().results == []
