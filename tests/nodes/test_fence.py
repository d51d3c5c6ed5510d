"""A write that is under way as its node loses the project."""

import pytest

from memory.services.nodes import fence
from memory.services.nodes.fence import Elsewhere, NodeFence, inode_of
from quoth.engine.served import ServedMemory
from quoth.types.errors import Busy, StorageError
from tests.support.nodes import Cluster

RETIRE = "UPDATE accounts_node SET retired_at = now()"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    made = Cluster(tmp_path_factory.mktemp("fence"), postgres, "a")
    made.nodes[0].create_project()
    return made


@pytest.fixture
def memory(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("QUOTH_DATABASE_URL", cluster.settings["QUOTH_DATABASE_URL"])
    monkeypatch.setattr(fence, "_LINE", fence._Line())
    cluster.ask("UPDATE accounts_node SET retired_at = NULL")
    ((project, node),) = cluster.ask("SELECT id, node_id FROM accounts_project")
    with ServedMemory(file := tmp_path / "memory.db", embedding_model="none") as opened:
        opened.fence_with(NodeFence(node, project, file, inode_of(file)))
        opened.remember("Before.")
        yield opened


def test_a_retired_node_stores_nothing(cluster, memory):
    cluster.ask(RETIRE)
    with pytest.raises(Elsewhere):
        memory.remember("After.")
    assert memory.status().records == 1


def test_a_node_that_is_retired_in_the_middle_of_a_write_does_not_acknowledge_it(cluster, memory):
    with pytest.raises(StorageError, match="cut off or replaced"), memory._database.write():
        cluster.ask(RETIRE)


def test_a_change_of_owner_that_is_yet_to_commit_stops_writes(cluster, memory):
    with cluster.postgres.connect(cluster.database) as mover, mover.transaction():
        mover.execute(
            "SELECT pg_advisory_xact_lock(%s)", [fence.lock_of(memory._database.fence.project)]
        )
        with pytest.raises(Elsewhere):
            memory.remember("After.")
    memory.remember("It was rolled back.")


def test_a_file_that_has_left_and_come_back_is_not_the_one_that_is_open(memory):
    (file := memory._database.path).unlink()
    file.touch()
    with pytest.raises(Elsewhere):
        memory.remember("After.")


def test_a_node_that_is_cut_off_writes_again_once_it_can_ask(cluster, memory):
    cluster.postgres.stop()
    try:
        with pytest.raises(Busy, match="cannot reach PostgreSQL"):
            memory.remember("Meanwhile.")
    finally:
        cluster.postgres.start()
    memory.remember("After.")
    assert memory.status().records == 2
