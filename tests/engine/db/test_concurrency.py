import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier, Event

import apsw
import pytest

from quoth import Memory
from tests.engine.embedders import LetterEmbedder

OPENING = """
import itertools, sys
from quoth import Memory
name = sys.argv[2]
print("ready", flush=True)
sys.stdin.readline()
memory = Memory(sys.argv[1], embedding_model="none")
"""


@pytest.fixture
def processes(path):
    """Start processes that open the file at the same moment, and then run a script."""
    with ExitStack() as stack:

        def start(script, count=1):
            started = []
            for name in range(count):
                command = [sys.executable, "-u", "-c", OPENING + script, path, str(name)]
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
                started.append(stack.enter_context(subprocess.Popen(command, **pipes)))
                stack.callback(started[-1].kill)
            assert [process.stdout.readline() for process in started] == ["ready\n"] * count
            for process in started:
                print(file=process.stdin, flush=True)
            return started

        yield start


def at_once(count, work):
    barrier = Barrier(count)

    def run(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def test_parallel_adds_of_one_note_make_one_record(memory):
    stored = at_once(8, lambda _: memory.remember("Ana keeps bees", kind="note"))
    assert len({outcome.id for outcome in stored}) == memory.status().records == 1
    assert sum(outcome.duplicate for outcome in stored) == 7


def test_parallel_syncs_of_one_window_store_it_once(memory):
    at_once(8, lambda _: memory.sync_session("s", [{"text": text} for text in "abc"]))
    assert memory.status().records == 3


def test_each_thread_recalls_what_it_has_just_written(memory):
    def work(thread):
        for number in range(1000 * thread + 100, 1000 * thread + 110):
            stored = memory.remember(f"Parcel {number}", user_id="ana")
            assert memory.recall(str(number), user_id="ana").hits[0].record_id == stored.id

    at_once(6, work)
    assert memory.recall("parcel", user_id="ana").searched == 60


def test_many_can_create_one_file_at_once(path):
    def work(_):
        with Memory(path, embedding_model="none") as memory:
            return memory.remember("Ana keeps bees", kind="note").id

    assert len(set(at_once(8, work))) == 1


def test_four_processes_write_while_a_job_waits_on_its_model(path, processes):
    entered, may_finish = Event(), Event()

    class Slow(LetterEmbedder):
        def embed_passages(self, passages):
            entered.set()
            assert may_finish.wait(120)
            return super().embed_passages(passages)

    script = """
for number in range(20):
    memory.remember(f"Parcel {name} {number}")
    memory.remember("Ana keeps bees", kind="note")
"""
    with Memory(path, embedding_model=Slow()) as memory, ThreadPoolExecutor() as pool:
        waiting = pool.submit(memory.remember, "The first")
        try:
            assert entered.wait(60)
            assert [writer.wait(60) for writer in processes(script, 4)] == [0] * 4
        finally:
            may_finish.set()
        waiting.result()
        status = memory.status()
    assert status.records == status.embeddings.embedded == 1 + 4 * 20 + 1


def test_recall_sees_another_process_write_and_edit(memory, processes):
    def recalled():
        return [hit.text for hit in memory.recall("kayak", user_id="ana").hits]

    memory.remember("It rained", user_id="ana")
    assert recalled() == []
    script = """
stored = memory.remember("The kayak is red", user_id="ana")
for text in ("The kayak is green", "The canoe is green"):
    input("done\\n")
    memory.edit(stored.id, text=text)
print("done")
"""
    (other,) = processes(script)
    for expected in (["The kayak is red"], ["The kayak is green"], []):
        assert other.stdout.readline() == "done\n"
        assert recalled() == expected
        if expected:
            print(file=other.stdin, flush=True)


def test_killing_writers_loses_nothing_acknowledged_and_splits_no_batch(path, processes):
    script = """
for number in itertools.count():
    batch = f"{name}-{number}"
    memory.remember_many([{"text": f"Parcel {n}", "session_id": batch} for n in range(20)])
    print(batch)
"""
    acknowledged = set()
    for writer in processes(script, 2):
        acknowledged.update(writer.stdout.readline().strip() for _ in range(3))
        writer.kill()
        acknowledged.update(line.strip() for line in writer.stdout if line.endswith("\n"))
    assert len(acknowledged) >= 6
    with Memory(path, embedding_model="none") as memory:
        assert {memory.records(session_id=batch).count for batch in acknowledged} == {20}
        stored = 20 * memory.summary().sessions
        assert memory.records(q="parcel").count == memory.recall("parcel").searched == stored
    assert apsw.Connection(str(path)).pragma("integrity_check") == "ok"
