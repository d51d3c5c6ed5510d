"""Changes of model, and models that fail. The real ones are in test_models.py."""

import sys
import threading

import pytest

from quoth.engine.embeddings import cross_encoder, embedding_jobs, model_cache
from quoth.engine.embeddings.embedders import DEFAULT_MODEL
from quoth.engine.embeddings.vectors import PASSAGES_PER_JOB
from quoth.engine.memory import Memory
from quoth.engine.served import ServedMemory
from quoth.types.errors import ModelUnavailable

PUPPY = "My puppy chewed the sofa."
BY_MEANING = "dog damaged furniture"


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr(model_cache, "FIRST_RETRY_SECONDS", 0)


@pytest.fixture
def hub(monkeypatch, default_model, no_pause):
    """Holds the names that can be loaded. Each gives the real default model."""
    real, names = embedding_jobs.EMBEDDERS[default_model].model, set()

    def load(name):
        if name not in names:
            raise OSError("the hub cannot be reached")
        return real

    monkeypatch.setattr(embedding_jobs, "EMBEDDERS", model_cache.Shelf(load, ""))
    return names


def test_a_model_that_cannot_be_had_leaves_keywords_and_catches_up(path, hub):
    with Memory(path, embedding_model=DEFAULT_MODEL) as memory:
        assert not memory.remember_many([{"text": PUPPY}], wait=True).embedded
        recall, status = memory.recall("puppy"), memory.status()
        assert (recall.mode, recall.hits[0].text) == ("keywords", PUPPY)
        assert (status.embeddings.status, status.embeddings.embedded) == ("unavailable", 0)
        assert "the hub cannot be reached" in status.embeddings.detail
        assert (status.jobs.pending, status.jobs.failed) == (1, 0)

        hub.add(DEFAULT_MODEL)
        memory.run_jobs()
        assert memory.recall(BY_MEANING).hits[0].text == PUPPY
        assert memory.status().embeddings.status == "ready"


def test_a_change_to_a_mistyped_model_keeps_the_old_one_and_can_be_undone(path, hub):
    hub.add(DEFAULT_MODEL)
    with Memory(path, embedding_model=DEFAULT_MODEL) as memory:
        memory.configure(embedding_model=DEFAULT_MODEL)
        memory.remember("The bus was late.")
        memory.configure(embedding_model="mistyped")
        memory.remember(PUPPY)
        status = memory.status().embeddings
        assert (status.status, status.serving_model) == ("unavailable", DEFAULT_MODEL)
        assert memory.recall(BY_MEANING).hits[0].text == PUPPY

        memory.configure(embedding_model=DEFAULT_MODEL)
        assert (memory.status().embeddings.embedded, memory.status().jobs.pending) == (2, 0)


def test_an_embedder_that_fails_on_a_query_says_so_without_quoting_it(path, default_model):
    class Failing:
        name = "failing"
        embed_passages = embedding_jobs.EMBEDDERS[default_model].model.embed_passages

        def embed_query(self, query):
            raise ConnectionError(query)

    with Memory(path, embedding_model=Failing()) as memory:
        memory.remember(PUPPY)
        with pytest.raises(ModelUnavailable, match="failing raised ConnectionError") as raised:
            memory.recall("puppy")
    assert "puppy" not in str(raised.value)


def test_without_the_extra_both_uses_name_it(path, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    monkeypatch.setenv("QUOTH_RERANK_MODEL", str(tmp_path))
    with Memory(path, embedding_model=str(tmp_path)) as memory:
        assert "sentence-transformers extra" in memory.status().embeddings.detail
        with pytest.raises(ModelUnavailable, match="sentence-transformers extra") as raised:
            memory.recall("puppy", rerank=True)
    assert raised.value.field == "rerank"


def test_a_server_waits_a_bounded_time_for_the_reranker(monkeypatch):
    loaded = threading.Event()
    monkeypatch.setattr(
        cross_encoder, "RERANKERS", model_cache.Shelf(lambda name: loaded.wait(30), "")
    )
    monkeypatch.setattr(cross_encoder, "LOADING_WAIT_SECONDS", 0.1)
    with pytest.raises(ModelUnavailable, match="still loading"):
        cross_encoder.reranker(wait=False)
    loaded.set()
    monkeypatch.setattr(cross_encoder, "LOADING_WAIT_SECONDS", 30)
    assert cross_encoder.reranker(wait=False)


def test_a_failed_load_is_not_tried_again_at_every_call():
    tries = []
    slot = model_cache.Slot("broken", lambda name: tries.append(name) or 1 / 0, "")
    assert [slot.get(wait=True) for _ in range(3)] == [None] * 3
    assert tries == ["broken"]


def test_small_writes_share_a_job_until_it_is_full_or_claimed(path, default_model):
    with ServedMemory(path, embedding_model=default_model, on_jobs=lambda: None) as memory:
        memory.remember("The bus was late.")
        claimed = memory.embedding.claim(default_model, "worker")
        for number in range(PASSAGES_PER_JOB + 1):
            memory.remember(f"Hive {number}.")
        assert memory.job_counts().pending == 3
        embedder = embedding_jobs.EMBEDDERS[default_model].model
        assert memory.embedding.commit(claimed, embedding_jobs.compute(claimed, embedder))
        assert memory.run_jobs() == 2
        status = memory.status().embeddings
        assert status.embedded == status.passages == PASSAGES_PER_JOB + 2
