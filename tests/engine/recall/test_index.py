import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from quoth.engine.memory import Memory
from quoth.engine.recall.index.cache import IndexCache
from quoth.engine.recall.index.segment import Segment
from quoth.types.common import clock

NOW = "2025-01-01"


def texts(recall):
    return sorted(hit.text for hit in recall.hits)


def outcome(memory, **options):
    recall = memory.recall("bee hive", limit=200, now=NOW, **options)
    return recall.searched, [(hit.record_id, hit.score) for hit in recall.hits], recall.context


@pytest.fixture
def builds(monkeypatch):
    """The segments that have been read from the file from scratch."""
    made, build = [], Segment.__init__

    def counted(segment, *arguments):
        build(segment, *arguments)
        made.append(segment)

    monkeypatch.setattr(Segment, "__init__", counted)
    return made


def test_an_index_that_caught_up_agrees_with_one_built_afresh(memory, path):
    chance, ids = random.Random(7), []
    permits = [{"user_id": "ana"}, {"user_id": "ana", "agent_id": "x"}, {"all_users": True}]
    for step in range(60):
        words = chance.choices(["bee", "hive", "wax", "why?"], k=chance.choice([2, 5, 300]))
        if ids and chance.random() < 0.3:
            memory.edit(chance.choice(ids), text=" ".join(words))
        else:
            owner = chance.choice([{"user_id": "ana"}, {"user_id": "bram"}, {"shared": True}])
            stored = memory.remember(
                " ".join(words),
                session_id=chance.choice([None, "a", "b"]),
                agent_id=chance.choice([None, "x", "y"]),
                occurred_at=f"2024-01-{chance.randint(10, 20)}",
                **owner,
            )
            ids.append(stored.id)
        with Memory(path, embedding_model="none", cache=IndexCache()) as fresh:
            for permit in permits[: 1 + step % 3]:
                assert outcome(memory, **permit) == outcome(fresh, **permit)


def test_a_write_is_appended_and_nothing_is_rebuilt(memory, builds):
    first = memory.remember("The bee stung me.")
    memory.recall("bee")
    builds.clear()
    memory.remember("A bee got in.")
    memory.edit(first.id, text="The bee missed me.")
    assert texts(memory.recall("bee")) == ["A bee got in.", "The bee missed me."]
    assert builds == []


def test_another_process_s_edit_is_seen_at_once(memory, path):
    stored = memory.remember("The bee stung me.")
    assert memory.recall("bee").hits
    with Memory(path, embedding_model="none", cache=IndexCache()) as other:
        other.edit(stored.id, text="The wasp stung me.")
    assert memory.recall("bee").status == "empty"


def test_vectors_that_arrive_later_join_a_loaded_index(path, default_model):
    with Memory(path, embedding_model=default_model, on_jobs=lambda: None) as memory:
        memory.remember("My puppy chewed the sofa.")
        assert memory.recall("dog damaged furniture").status == "empty"
        memory.run_jobs()
        assert texts(memory.recall("dog damaged furniture")) == ["My puppy chewed the sofa."]


def test_a_record_leaves_a_loaded_index_when_it_expires(memory):
    soon = datetime.now(UTC) + timedelta(seconds=0.5)
    memory.remember("The bee is back.", expires_at=soon)
    memory.recall("bee")
    while clock.now() <= clock.to_micros(soon) + 2000:
        memory.recall("bee")
    assert memory.recall("bee").searched == 0


def test_the_cache_keeps_to_its_cap_and_evicted_users_still_recall(path):
    cache = IndexCache(max_bytes=60_000)
    with Memory(path, embedding_model="none", cache=cache) as memory:
        memory.remember_many([{"text": f"Bee {n}", "user_id": f"u{n}"} for n in range(30)])
        for n in [*range(30), 0]:
            assert texts(memory.recall("bee", user_id=f"u{n}")) == [f"Bee {n}"]
            assert 0 < cache.bytes <= cache.max_bytes
    assert cache.bytes == 0


def test_a_user_too_large_for_the_cache_is_searched_by_keywords(path):
    with Memory(path, embedding_model="none", cache=IndexCache(max_bytes=30_000)) as memory:
        memory.remember_many([{"text": f"Order {n} left.", "user_id": "ana"} for n in range(200)])
        memory.remember("The bee is Ana's.", user_id="ana")
        memory.remember("The bee is Bram's.", user_id="bram")
        recall = memory.recall("bee", user_id="ana")
        assert (texts(recall), recall.searched) == (["The bee is Ana's."], 1)


def test_recalls_stay_whole_while_other_threads_write(memory):
    def work(thread):
        for n in range(25):
            stored = memory.remember(f"Bee t{thread}n{n} flew.", session_id=f"s{n % 3}")
            assert memory.recall(f"t{thread}n{n}").hits[0].record_id == stored.id

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert memory.recall("bee").searched == 100
