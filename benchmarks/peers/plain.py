"""The plain methods, which anyone could write in a page. None uses Quoth's terms or ranker."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import regex
import Stemmer

from quoth.engine.embeddings.embedders import Embedder, Vectors
from quoth.engine.text.passages import split_passages

from ..datasets import Corpus

K1, B = 1.2, 0.75
FUSION_K = 60
BM25, FUSED, USER_VECTORS = "Stemmed BM25", "BM25 and vectors, fused", "User's vectors"

_WORD = regex.compile(r"(?V1)([\p{Han}\p{Thai}]+)|([[\p{L}\p{N}\p{M}]--[\p{Han}\p{Thai}]]+)")


def plain_answers(corpus: Corpus, embedder: Embedder, k: int) -> dict[str, list[list[str]]]:
    """For each method, the best `k` ids for each question."""
    ids = np.array([record["external_id"] for record in corpus.records])
    others = np.array([record["role"] != "user" for record in corpus.records])
    by_words, by_meaning = _bm25(corpus), _cosines(corpus, embedder)
    answers: dict[str, list[list[str]]] = {BM25: [], FUSED: [], USER_VECTORS: []}
    for question in corpus.questions:
        words, meaning = by_words(question.text), by_meaning(question.text)
        fused = (words > 0) * _reciprocal(words) + _reciprocal(meaning)
        for name, scores in zip(answers, (words, fused, meaning - 2 * others), strict=True):
            answers[name].append(ids[np.argsort(-scores, kind="stable")[:k]].tolist())
    return answers


def _bm25(corpus: Corpus) -> Callable[[str], Vectors]:
    """Told the corpus's language. Scripts without spaces are cut into pairs of characters."""
    try:
        stem = Stemmer.Stemmer(corpus.language).stemWord
    except KeyError:
        stem = str

    def words(text: str) -> list[str]:
        found = []
        for run, word in _WORD.findall(text.lower()):
            found += [stem(word)] if word else [run[n : n + 2] for n in range(len(run) - 1 or 1)]
        return found

    bags = [Counter(words(f"{r.get('speaker', '')} {r['text']}")) for r in corpus.records]
    lengths = np.array([bag.total() for bag in bags])
    damping = K1 * (1 - B + B * lengths / lengths.mean())

    def scores(query: str) -> Vectors:
        total = np.zeros(len(bags), np.float32)
        for word in set(words(query)):
            counts = np.array([bag.get(word, 0) for bag in bags])
            total += (
                np.log((len(bags) + 1) / (np.count_nonzero(counts) + 0.5))
                * counts
                / (counts + damping)
            )
        return total

    return scores


def _cosines(corpus: Corpus, embedder: Embedder) -> Callable[[str], Vectors]:
    """A long message counts as its closest passage, since the model reads only so far."""
    texts, starts = [], []
    for record in corpus.records:
        who, text = f"{record['speaker']}: " if "speaker" in record else "", record["text"]
        starts.append(len(texts))
        texts += [who + text[start:end] for start, end in split_passages(text)]
    vectors = embedder.embed_passages(texts)
    return lambda query: np.maximum.reduceat(vectors @ embedder.embed_query(query), starts)


def _reciprocal(scores: Vectors) -> Vectors:
    places = np.argsort(-scores, kind="stable").argsort()
    return (1 / (FUSION_K + 1 + places)).astype(np.float32)
