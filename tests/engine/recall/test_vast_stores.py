"""A view that is narrowed to a field. Here 1,000 passages are vast, and the field is a tenth."""

import random
import shutil
import zlib

import numpy as np
import pytest

from quoth.engine.memory import Memory
from quoth.engine.recall import pipeline
from quoth.engine.recall.index import saver, signs
from quoth.engine.recall.index.cache import IndexCache
from quoth.engine.recall.index.segment import Segment
from quoth.engine.recall.ranking import field, first_pass

WORDS = [f"{a}{b}{c}ok" for a in "bdfgklmnprst" for b in "aeiou" for c in "lmnrv"]
ALIKE = {"hound": "terrier"}


class BagEmbedder:
    """A random direction for each word, and the same for two that are alike."""

    name = "bags"

    def embed_query(self, query):
        seeds = (zlib.crc32(ALIKE.get(word, word).encode()) for word in query.split())
        vector = sum(np.random.default_rng(seed).standard_normal(200, "f4") for seed in seeds)
        return vector / np.linalg.norm(vector)

    def embed_passages(self, passages):
        return np.stack([*map(self.embed_query, passages)])


def chatter(count, seed, **fields):
    chance = random.Random(seed)
    return [
        {
            "text": " ".join(chance.choices(WORDS, k=6)),
            "user_id": "ana",
            "session_id": f"{seed}/{n // 8}",
            "occurred_at": f"2023-0{1 + n // 8 % 9}-10",
        }
        | fields
        for n in range(count)
    ]


def opened(path, **options):
    return Memory(path, **{"embedding_model": BagEmbedder(), "cache": IndexCache()} | options)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with opened(path := tmp_path_factory.mktemp("vast") / "memory.db") as memory:
        memory.remember_many(chatter(600, 1))
        memory.remember("terrier", user_id="ana")
        memory.remember("ticket zx-4711 balok", user_id="ana")
        memory.remember("dilok", user_id="ana", occurred_at="2021-11-05")
        memory.remember("fulok", user_id="ana", speaker="Bram")
        memory.remember_many(chatter(600, 2))
    return path


@pytest.fixture
def vast(filled, path, monkeypatch):
    monkeypatch.setattr(signs, "VAST", 1000)
    monkeypatch.setattr(first_pass, "POOL", 4)
    monkeypatch.setattr(first_pass, "SEEDS", 1)
    rank = pipeline.rank
    monkeypatch.setattr(pipeline, "rank", lambda *given: rank(*given[:3], 16, *given[4:]))
    shutil.copyfile(filled, path)
    with opened(path) as memory:
        yield memory


def found(memory, query, **options):
    recall = memory.recall(query, user_id="ana", now="2024-01-01", min_score=0, **options)
    return [(hit.text, hit.score) for hit in recall.hits]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("hound", "terrier"),
        ("zx-4711", "ticket zx-4711 balok"),
        ("What happened on 5 November 2021?", "dilok"),
        ("What did Bram say?", "fulok"),
    ],
)
def test_each_kind_of_evidence_gets_a_passage_into_the_field(vast, query, text):
    assert text in dict(found(vast, query, limit=50))


def test_the_best_hit_is_that_of_an_exact_pass(vast, monkeypatch):
    queries = [" ".join(record["text"].split()[:3]) for record in chatter(600, 2)[::30]]
    narrowed = [found(vast, query)[0][0] for query in queries]
    monkeypatch.setattr(signs, "VAST", 10**6)
    assert narrowed == [found(vast, query)[0][0] for query in queries]


def test_hidden_passages_change_nothing(vast):
    before = [found(vast, query) for query in ("hound", "balok demok")]
    vast.remember_many(chatter(300, 3, scope="legal", text="terrier balok"))
    assert [found(vast, query) for query in ("hound", "balok demok")] == before


def test_writes_edits_and_shared_records_count_at_once(vast):
    old = vast.recall("hound", user_id="ana", min_score=0).hits[0]
    vast.edit(old.record_id, text="gone")
    vast.remember("terrier terrier", user_id="ana")
    vast.remember("terrier terrier terrier", shared=True)
    best = {text for text, _ in found(vast, "hound")[:2]}
    assert best == {"terrier terrier", "terrier terrier terrier"}


def test_a_filter_and_an_exclusion_hold(vast):
    hit = vast.recall("hound", user_id="ana", min_score=0).hits[0]
    for options in (
        {"exclude": {"record_ids": [hit.record_id]}},
        {"filters": {"id": {"ne": hit.record_id}}},
    ):
        assert "terrier" not in dict(found(vast, "hound", **options))


def test_copies_of_one_text_do_not_fill_the_pool(vast):
    vast.remember_many(chatter(200, 4, text="hound"))
    assert "terrier" in dict(found(vast, "hound"))


def test_passages_with_no_vector_are_found_by_their_words(vast, path):
    with opened(path, on_jobs=lambda: None) as waiting:
        waiting.remember("zeppelin", user_id="ana")
        assert found(waiting, "zeppelin")[0][0] == "zeppelin"
    with opened(path, embedding_model="none") as plain:
        assert found(plain, "zeppelin")[0][0] == "zeppelin"


def test_the_signs_are_saved_with_the_index(vast, path, monkeypatch):
    monkeypatch.setattr(saver, "LARGE", 1000)
    with opened(path) as first:
        expected = found(first, "hound")
    monkeypatch.setattr(signs, "ROWS_PER_STEP", 100)
    monkeypatch.setattr(Segment, "_add_signs", lambda _: None)
    with opened(path) as second:
        assert found(second, "hound") == expected


@pytest.mark.parametrize("levels", [2, 50, 10**6])
def test_a_sample_finds_the_same_highest_values_as_sorting(levels):
    values = np.random.default_rng(levels).integers(levels, size=100_000).astype(np.float32)
    values[:: len(values) // field.SAMPLE][:100] += levels  # It misleads the sample.
    assert field._highest(values, 300).tolist() == sorted(values.argsort(kind="stable")[-300:])
