"""No question can hold unbounded memory or time."""

import gc
import tracemalloc
from uuid import uuid4

import pytest

from quoth.engine.db import deadlines, filters
from quoth.engine.memory import Memory
from quoth.engine.recall.index import held
from quoth.engine.recall.index.cache import IndexCache
from quoth.types import limits
from quoth.types.errors import InvalidInput

HUGE = "x" * 5_000_000
CITED = {"record_id": str(uuid4()), "start": 0, "end": 1}


@pytest.mark.parametrize(
    "options",
    [
        {"filters": {"text": HUGE}},
        {"filters": {"speaker": {"contains": HUGE}}},
        {"filters": {"not": {"tags": ["a", HUGE]}}},
        {"filters": {"metadata.k": {"gt": HUGE}}},
        {"filters": {f"metadata.{HUGE}": 1}},
        {"filters": {"external_id": {"in": [HUGE[:5000]] * 1000}}},
        {"filters": {"or": [{"text": HUGE[:20_000]}] * 99}},
        {"now": f"2026-04-30T15:00:00.{'1' * 5_000_000}"},
        {"exclude": {"record_ids": ["-" * 5_000_000 + CITED["record_id"]]}},
        {"exclude": {"citations": [CITED | {"document": {"path": HUGE}}]}},
    ],
)
def test_a_huge_value_is_refused_by_name(memory, options):
    with pytest.raises(InvalidInput) as refused:
        memory.recall("kayak", **options)
    assert refused.value.field.startswith(*options)
    assert len(str(refused.value)) < 400


def test_the_most_ids_at_their_longest_are_allowed(memory):
    ids = [f"{n:0{limits.NAME_LENGTH}}" for n in range(limits.FILTER_VALUES)]
    memory.remember("A kayak", external_id=ids[-1])
    assert memory.recall("kayak", filters={"external_id": {"in": ids}}).hits


def test_changing_filters_take_no_memory_beyond_what_the_cache_counts(path):
    cache = IndexCache(max_bytes=400_000)
    with Memory(path, embedding_model="none", cache=cache) as memory:
        users = [f"user-{n}" for n in range(10)]
        for user in users:
            memory.remember("A kayak", user_id=user)
        memory.recall("kayak", user_id=users[0])
        tracemalloc.start()
        try:
            for turn in range(160):
                ids = [f"{turn}-{n:036}" for n in range(1000)]
                memory.recall("kayak", user_id=users[turn % 10], filters={"id": {"in": ids}})
            del ids
            gc.collect()
            held, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert cache.bytes <= cache.max_bytes
        assert held < 1.5 * cache.max_bytes


@pytest.mark.parametrize("field", ["text", "speaker", "tags", "metadata.note"])
def test_an_or_of_many_parts_reads_each_value_once(memory, monkeypatch, field):
    words = ["Red KAYAK", "Die Straße", "ÉCOLE 100%", "Nothing here"]
    for text in words:
        memory.remember(text, speaker=text, tags=[text], metadata={"note": text})
    folded = []
    monkeypatch.setattr(filters, "_folded", lambda t, f=filters._folded: folded.append(t) or f(t))
    parts = ["kayak", "STRASSE", "école 100%", *(f"absent {n}" for n in range(96))]
    any_of = [{field: {"icontains": part}} for part in parts]
    hits = memory.query(filters={"or": any_of}).results
    assert {record.text for record in hits} == set(words[:3])
    assert folded.count("Nothing here") == 2  # For the page, and for the count.
    assert [record.text for record in memory.query(filters={"not": any_of}).results] == words[3:]
    for text, one in zip(words, any_of[:3], strict=False):
        assert [record.text for record in memory.query(filters=one).results] == [text]


class TestPastTheDeadline:
    @pytest.fixture
    def slow(self, memory, monkeypatch):
        """Filters that match every record, after 99 searches of its text."""
        for _ in range(2):
            long = {"text": "A kayak " + "on a lake " * 200, "user_id": "ana", "kind": "document"}
            memory.remember_many([long | {"external_id": str(uuid4())} for _ in range(200)])
        memory.recall("kayak", user_id="ana")
        monkeypatch.setattr(limits, "QUERY_SECONDS", 0)
        monkeypatch.setattr(deadlines, "LOOK_SECONDS", 0.001)
        monkeypatch.setattr(deadlines, "_WATCH", deadlines._Watch())  # The old one may be asleep.
        return {"and": [{"not": {"text": {"icontains": f" on a lake {n}"}}} for n in range(99)]}

    @pytest.mark.parametrize(
        "ask",
        [
            lambda memory, **chosen: memory.recall("kayak", **chosen),
            lambda memory, **chosen: memory.query(**chosen),
            lambda memory, **chosen: memory.erase(reason="Asked", **chosen),
            lambda memory, **chosen: memory.erase(reason="Asked", dry_run=True, **chosen),
            lambda memory, **chosen: memory.move(reason="Asked", to_user_id="bo", **chosen),
            lambda memory, **chosen: memory.revoke_many(reason="Asked", **chosen),
        ],
    )
    def test_a_query_is_stopped_and_costs_nothing_else(self, memory, slow, monkeypatch, ask):
        with pytest.raises(InvalidInput, match="was stopped after 0 seconds"):
            ask(memory, user_id="ana", filters=slow)
        monkeypatch.undo()
        monkeypatch.delattr(held, "Segment")  # The index need not be built again.
        assert memory.recall("kayak", user_id="ana").searched == 400

    def test_long_work_goes_on(self, memory, slow, tmp_path):
        assert sum(piece.count(b"A kayak") for piece in memory.export()) == 400
        assert memory.back_up(tmp_path / "copy.db") == 400
        assert {finding.status for finding in memory.check(full=True)} == {"ok"}
        assert memory.erase(user_id="ana", reason="Asked").erased == 400
