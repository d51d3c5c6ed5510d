"""Real models in a plain install. test_sentence_transformers.py compares them with PyTorch."""

import json
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from quoth.engine.embeddings import calibration, vectors
from quoth.engine.embeddings.cross_encoder import DEFAULT_RERANKER, RERANKERS
from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS
from quoth.engine.memory import Memory
from quoth.types.errors import ModelUnavailable
from tests.engine.embeddings.models import E5, MINILM, copy_of, loaded

# No question shares a word with its answer.
ANSWERS = {
    "dog damaged furniture": "My puppy chewed the sofa.",
    "delayed plane journey": "Our flight to Oslo left four hours late.",
    "toothache treatment": "The dentist filled a cavity in my molar.",
    "broken computer display": "My laptop screen is cracked.",
}
OFF_TOPIC = ["What is the capital of Peru?", "Explain photosynthesis", "Who wrote Hamlet?"]


@pytest.fixture(autouse=True)
def no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)


def fill(memory):
    memory.remember_many([{"text": text, "kind": "note"} for text in ANSWERS.values()])


def assert_finds_by_meaning(memory):
    assert {query: memory.recall(query).hits[0].text for query in ANSWERS} == ANSWERS


@pytest.fixture(scope="module")
def narrow_folder(tmp_path_factory):
    """MiniLM saved to a folder, with only 256 of its 384 dimensions."""
    folder = copy_of(MINILM, tmp_path_factory.mktemp("narrow"))
    modules = json.loads((folder / "modules.json").read_text())
    modules.append({"path": "3_Dense", "type": "sentence_transformers.models.Dense"})
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "3_Dense").mkdir()
    (folder / "3_Dense/config.json").write_text('{"activation_function": "torch.nn.Identity"}')
    keep = np.eye(256, 384, dtype=np.float32)
    save_file({"linear.weight": keep}, folder / "3_Dense/model.safetensors")
    return str(folder)


def test_a_vector_does_not_depend_on_the_texts_beside_it():
    embedder, own = loaded(EMBEDDERS, MULTILINGUAL_MODEL), "My puppy chewed the sofa."
    together = embedder.embed_passages(["Совсем другой текст! " * 20, own])
    assert np.abs(together[1] - embedder.embed_passages([own])[0]).max() < 1e-6


def test_calibration_aims_at_what_the_default_model_gives(default_model):
    for embedder in (EMBEDDERS[default_model].model, loaded(EMBEDDERS, E5)):
        questions, answers = zip(*calibration.PAIRS, strict=True)
        cosines = np.stack([*map(embedder.embed_query, questions)])
        cosines = cosines @ embedder.embed_passages(answers).T
        assert cosines.diagonal().mean() == pytest.approx(calibration.ANSWER_COSINE, abs=0.015)
        assert cosines.mean() < 0.15


@pytest.mark.parametrize("name", [MINILM, E5, MULTILINGUAL_MODEL])
def test_any_model_finds_by_meaning_and_turns_away_noise(path, name):
    loaded(EMBEDDERS, name)
    with Memory(path, embedding_model=name) as memory:
        fill(memory)
        assert_finds_by_meaning(memory)
        assert [memory.recall(query).status for query in OFF_TOPIC] == ["empty"] * 3


def test_a_multilingual_model_finds_across_languages(path):
    loaded(EMBEDDERS, MULTILINGUAL_MODEL)
    with Memory(path, embedding_model=MULTILINGUAL_MODEL) as memory:
        fill(memory)
        memory.remember("我最喜欢喝乌龙茶。")
        assert memory.recall("What tea do I like?").hits[0].text == "我最喜欢喝乌龙茶。"
        assert memory.recall("秘鲁的首都是哪里?").status == "empty"


@pytest.mark.parametrize("dimensions", [384, 256])
def test_recall_keeps_working_while_a_new_model_is_built(
    path, default_model, narrow_folder, own_cache, monkeypatch, dimensions
):
    name = E5 if dimensions == 384 else narrow_folder
    assert len(loaded(EMBEDDERS, name).embed_query("bees")) == dimensions
    monkeypatch.setattr(vectors, "PASSAGES_PER_JOB", 2)
    with Memory(path, embedding_model=default_model, on_jobs=lambda: None) as memory:
        fill(memory)
        memory.run_jobs()
        memory.configure(embedding_model=name)
        for embedded, serving in [(0, default_model), (2, default_model), (4, name)]:
            status = memory.status().embeddings
            assert (status.model, status.passages) == (name, 4)
            assert (status.embedded, status.serving_model) == (embedded, serving)
            assert_finds_by_meaning(memory)
            memory.run_jobs(most=1)


def test_rerank_adds_to_the_totals_and_keeps_scores_in_order(memory):
    loaded(RERANKERS, DEFAULT_RERANKER)
    answer = "The ferry will leave from the north pier at half past nine."
    echo = "Nobody knows what time the ferry might leave, time will tell."
    others = [f"Ferry photo number {n}." for n in range(40)]
    memory.remember_many([{"text": text, "kind": "note"} for text in [answer, echo, *others]])
    query = "What time does the ferry leave?"
    plain = memory.recall(query, explain=True, limit=50, min_score=0)
    reranked = memory.recall(query, explain=True, limit=50, min_score=0, rerank=True)

    before = {hit.text: hit.signals for hit in plain.hits}
    added = {hit.text: hit.signals.pop("rerank") for hit in reranked.hits}
    assert {hit.text: hit.signals for hit in reranked.hits} == before
    assert added[answer] > added[echo] > min(added.values())
    totals = [sum(hit.signals.values()) + added[hit.text] for hit in reranked.hits]
    assert totals == pytest.approx(sorted(totals, reverse=True), abs=0.01)
    scores = [1, *(hit.score for hit in reranked.hits), 0]
    assert scores == sorted(scores, reverse=True)
    assert "rerank" in reranked.timings


def test_a_missing_reranker_is_an_error_and_never_the_plain_order(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("QUOTH_RERANK_MODEL", str(tmp_path / "absent"))
    memory.remember("The ferry leaves at nine.")
    with pytest.raises(ModelUnavailable, match="absent could not be loaded: there is no such fol"):
        memory.recall("ferry", rerank=True)
