"""Reading never uses up the room for writing."""

import os

from quoth.engine.runs import run_space, traces
from tests.engine.runs.test_runs import WHY, ask, queries


def noise(characters):
    return os.urandom(characters // 2).hex()


def flood(memory, count, **asked):
    for _ in range(count // 50):
        questions = [{"query": noise(3000), "user_id": noise(200)} | asked for _ in range(50)]
        memory.keep_runs([memory.trace("rest", **question) for question in questions])


def test_a_run_has_a_bounded_size_and_says_what_it_lacks(memory, path, monkeypatch):
    monkeypatch.setattr(traces, "CITATIONS", 1)
    memory.remember_many([{"text": "A grey cat."}, {"text": "My cat sleeps all day."}])
    memory._database.empty_log()
    before = path.stat().st_size
    filters = {"not": {"metadata.a": {"in": [noise(200) for _ in range(900)]}}}
    exclude = {"session_ids": [noise(200) for _ in range(5000)]}
    run = memory.run(ask(memory, "cat", filters=filters, exclude=exclude, min_score=0))
    assert (run.query, run.parameters, len(run.citations)) == ("cat", {"min_score": 0}, 1)
    assert sorted(run.omitted) == ["citations", "exclude", "filters"]
    memory._database.empty_log()
    assert path.stat().st_size - before < 20_000


def test_runs_neither_count_as_storage_nor_hide_it(memory):
    memory.remember("A grey cat.", user_id="ana")
    before = memory.stored_bytes()
    flood(memory, 200)
    flood(memory, 200, user_id="bo")
    assert memory.stored_bytes() == before
    memory.erase(user_id="bo", **WHY)
    memory.cap_runs(0)
    assert abs(memory.stored_bytes() - before) < 20_000


def test_the_oldest_runs_make_room_and_those_with_feedback_go_last(memory, path):
    memory.rate_run(ask(memory, "rated"), rating="down")
    ask(memory, "oldest")
    for _ in range(20):
        flood(memory, 50, user_id="bo")
        memory.cap_runs(run_space.LEAST_BYTES)
    ask(memory, "newest")
    assert [queries(memory, q=q) for q in ("rated", "oldest", "newest")] == [
        ["rated"],
        [],
        ["newest"],
    ]
    memory._database.empty_log()
    assert path.stat().st_size < 2 * run_space.LEAST_BYTES
