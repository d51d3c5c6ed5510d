import pytest

from quoth.engine.embeddings.embedding_jobs import compute
from quoth.engine.jobs.store import LEASE_SECONDS, MAX_ATTEMPTS
from quoth.engine.served import ServedMemory
from quoth.types.common import clock
from tests.engine.embedders import LetterEmbedder


class Breakable(LetterEmbedder):
    broken = False

    def embed_passages(self, passages):
        if self.broken:
            raise RuntimeError(f"Cannot embed {passages}")
        return super().embed_passages(passages)


@pytest.fixture
def model():
    return Breakable()


@pytest.fixture
def queued(path, model):
    """A memory with one job waiting, and no worker."""
    with ServedMemory(path, embedding_model=model, on_jobs=lambda: None) as memory:
        assert not memory.remember_many([{"text": "A kayak"}]).embedded
        yield memory


@pytest.fixture
def skip(monkeypatch):
    """Stop the clock, and move it on by some seconds at each call."""
    times = [clock.now()]
    monkeypatch.setattr(clock, "now", lambda: sum(times))
    return lambda seconds: times.append(seconds * clock.SECOND)


def claim(memory, worker="one"):
    return memory.embedding.claim(LetterEmbedder.name, worker)


def commit(memory, task):
    return memory.embedding.commit(task, compute(task, LetterEmbedder()))


def progress(memory):
    status = memory.status()
    return status.jobs.pending, status.jobs.failed, status.embeddings.embedded


def test_a_job_is_held_by_one_worker_and_takes_effect_once(queued):
    task = claim(queued)
    assert claim(queued, "two") is None
    assert progress(queued) == (1, 0, 0)
    assert [commit(queued, task), commit(queued, task)] == [True, False]
    assert progress(queued) == (0, 0, 1)


def test_a_lease_that_has_passed_can_neither_commit_nor_fail_the_job(queued, skip):
    stale = claim(queued)
    skip(LEASE_SECONDS)
    assert not commit(queued, stale)
    fresh = claim(queued, "two")
    assert not commit(queued, stale)
    queued.embedding.fail(stale, "Too late")
    assert progress(queued) == (1, 0, 0)
    assert commit(queued, fresh)


def test_a_vector_of_text_that_was_edited_meanwhile_is_dropped(queued):
    task = claim(queued)
    queued.edit(queued.records().results[0].id, text="A canoe")
    commit(queued, task)
    assert progress(queued) == (1, 0, 0)
    assert list(claim(queued).texts.values()) == ["A canoe"]


def test_a_failing_job_backs_off_then_fails_and_can_be_retried(queued, model, skip, caplog):
    model.broken = True
    assert queued.run_jobs() == 1
    for pause in (4, 16, 64, 256):
        skip(pause - 1)
        assert (queued.run_jobs(), progress(queued)) == (0, (1, 0, 0))
        skip(1)
        assert queued.run_jobs() == 1
    skip(10**6)
    assert (queued.run_jobs(), progress(queued)) == (0, (0, 1, 0))
    assert queued.recall("kayak").hits
    assert "RuntimeError" in caplog.text
    assert "kayak" not in caplog.text
    model.broken = False
    assert (queued.retry_jobs(), queued.run_jobs(), progress(queued)) == (1, 1, (0, 0, 1))


def test_a_job_that_kills_every_worker_ends_as_failed(queued, skip):
    tasks = []
    for _ in range(MAX_ATTEMPTS):
        tasks.append(claim(queued))
        skip(LEASE_SECONDS)
    assert (claim(queued), progress(queued)) == (None, (0, 1, 0))
    queued.retry_jobs()
    fresh = claim(queued)
    assert [commit(queued, task) for task in (tasks[0], fresh)] == [False, True]


def test_a_burst_of_restarts_does_not_use_up_the_attempts(queued, skip):
    for _ in range(MAX_ATTEMPTS * 2):
        claim(queued)
        queued.release_jobs("one")
        skip(1)
    (job,) = queued.jobs().results
    assert (job.status, job.attempts) == ("pending", 2)
    assert "worker stopped" in job.error
    skip(16)
    assert (queued.run_jobs(), progress(queued)) == (1, (0, 0, 1))


def test_a_job_that_kills_the_server_each_time_ends_as_failed(queued, skip):
    for pause in (0, 16, 64, 256, 10**6):
        assert claim(queued)
        queued.release_jobs("one")
        skip(pause)
    assert (claim(queued), progress(queued)) == (None, (0, 1, 0))


def test_jobs_resume_after_reopening(queued, path, model):
    claim(queued, "stopped")
    queued.remember("A canoe")
    queued.close()
    with ServedMemory(path, embedding_model=model) as memory:
        memory.release_jobs("another")
        assert (memory.run_jobs(), progress(memory)) == (1, (1, 0, 1))
        memory.release_jobs("stopped")
        assert (memory.run_jobs(), progress(memory)) == (1, (0, 0, 2))


def test_what_was_written_with_embeddings_off_catches_up(memory, path, model):
    memory.remember_many([{"text": "A kayak"}] * 100)
    assert progress(memory) == (0, 0, 0)
    with ServedMemory(path, embedding_model=model, on_jobs=lambda: None) as later:
        assert (later.run_jobs(most=1), later.run_jobs(), progress(later)) == (1, 1, (0, 0, 100))


def test_a_stored_write_is_acknowledged_though_its_worker_cannot_be_woken(path, model, caplog):
    def wake():
        raise ConnectionError("The broker is down")

    with ServedMemory(path, embedding_model=model, on_jobs=wake) as memory:
        assert memory.get(memory.remember("A kayak").id).text == "A kayak"
        assert progress(memory) == (1, 0, 0)
    assert "The broker is down" in caplog.text


def test_the_default_model_can_be_none(path, monkeypatch):
    monkeypatch.setenv("QUOTH_EMBEDDING_MODEL", "none")
    with ServedMemory(path, embedding_model="default") as memory:
        memory.remember("A kayak")
        assert (memory.status().embeddings.status, progress(memory)) == ("off", (0, 0, 0))
