"""The embedded worker."""

import threading
from contextlib import ExitStack

import pytest

from accounts import projects
from memory.services.jobs import idleness
from memory.services.jobs.scheduler import Worker
from memory.services.projects import files
from quoth.engine.embeddings import embedding_jobs, vectors
from quoth.engine.erasure import methods as erasing
from quoth.engine.memory import Memory
from tests.support.providers import NAME, SlowModel
from tests.support.server import eventually


@pytest.fixture
def model(monkeypatch):
    with SlowModel() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        running.ready.clear()
        yield running


@pytest.fixture
def new_project(settings, tmp_path, monkeypatch, default_model, db):
    settings.QUOTH_DATA_DIR = tmp_path
    worker = Worker(stopping := threading.Event())
    monkeypatch.setattr(files.OPEN, "on_jobs", worker.wake)
    (thread := threading.Thread(target=worker.run)).start()
    with ExitStack() as opened:
        yield lambda: opened.enter_context(files.OPEN.use(projects.create(None, "Jobs").id))
        stopping.set()
        thread.join()
    files.OPEN.close_idle()


def tell(memory, city):
    """A backfill is due at once, where a live session would be given time to settle."""
    memory.configure(capture="manual")
    memory.remember(f"I live in {city}.", user_id="ana")
    memory.configure(mode="intelligence", compiler=NAME)
    memory.backfill()


def facts(memory):
    return [record.text for record in memory.records(kind="fact").results]


def test_a_model_that_hangs_holds_up_nothing_else(model, new_project, monkeypatch):
    monkeypatch.setattr(erasing, "WAIT_SECONDS", 0)  # So that the worker does the scrubbing.
    hung, other = new_project(), new_project()
    tell(hung, "Slowville")
    eventually(lambda: model.asked)
    tell(other, "Porto")
    assert eventually(lambda: facts(other)) == ["The user lives in Porto."]
    note = {"text": "A zebra crossed.", "kind": "document", "user_id": "bram"}
    assert hung.remember_many([note], wait=True).embedded
    erasure = hung.erase(user_id="bram", reason="Asked")
    eventually(lambda: hung.erasure(erasure.id).status == "complete")
    assert (facts(hung), hung.job_counts().pending) == ([], 1)
    model.ready.set()
    assert eventually(lambda: facts(hung)) == ["The user lives in Slowville."]


def test_a_backlog_takes_a_second_core_only_while_nobody_recalls(request, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(vectors, "PASSAGES_PER_JOB", 1)
    compute, threads, both = embedding_jobs.compute, [], threading.Barrier(2)

    def watched(task, embedder):
        threads.append(threading.get_ident())
        if len(threads) <= 2:
            both.wait(10)
            idleness.interrupt()
        return compute(task, embedder)

    monkeypatch.setattr(embedding_jobs, "compute", watched)
    monkeypatch.setattr(idleness, "QUIET_SECONDS", 600)
    memory = request.getfixturevalue("new_project")()
    notes = [{"text": f"Zebra {n} crossed.", "kind": "document"} for n in range(12)]
    assert memory.remember_many(notes, wait=True).embedded
    assert (len(set(threads[:2])), len(set(threads[2:])), both.broken) == (2, 1, False)


def test_a_library_write_calls_no_provider_and_run_jobs_does(model, tmp_path):
    with Memory(tmp_path / "memory.db", embedding_model="none") as memory:
        tell(memory, "Porto")
        memory.remember("A zebra crossed.", kind="document")
        assert (model.asked, memory.job_counts().pending) == ([], 1)
        assert memory.run_jobs() == 1
        assert facts(memory) == ["The user lives in Porto."]
