"""Build the engine's table of related English terms: python -m benchmarks.related_words

Each whole word of the models' vocabulary is embedded by itself. Two models are averaged, since each
has quirks of its own. Needs the sentence-transformers extra.
"""

import numpy as np
from sentence_transformers import SentenceTransformer

from quoth.engine.embeddings.embedders import Vectors
from quoth.engine.text.english import FUNCTION_WORDS
from quoth.engine.text.related import TABLE
from quoth.engine.text.terms import terms

MODELS = ("sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2")
NEIGHBOURS = 24
LEAST_COSINE = 0.4
ROWS_AT_ONCE = 1000


def vocabulary(model: SentenceTransformer) -> dict[str, str]:
    """Each term with its commonest spelling. The tokenizer numbers words by how common they are."""
    numbers = model.tokenizer.get_vocab()
    spellings: dict[str, str] = {}
    for word in sorted(numbers, key=numbers.__getitem__):
        if word.isascii() and word.isalpha() and len(word) > 2 and word not in FUNCTION_WORDS:
            spellings.setdefault(terms(word)[0], word)
    return spellings


def centred(vectors: Vectors) -> Vectors:
    moved = vectors - vectors.mean(axis=0)
    unit: Vectors = moved / np.linalg.norm(moved, axis=1, keepdims=True)
    return unit


def write_table(names: list[str], by_model: list[Vectors]) -> None:
    vectors = np.hstack([centred(one) for one in by_model]) / len(by_model) ** 0.5
    neighbours, percents = [], []
    for first in range(0, len(names), ROWS_AT_ONCE):
        cosines = vectors[first : first + ROWS_AT_ONCE] @ vectors.T
        np.fill_diagonal(cosines[:, first:], 0)
        nearest = np.argsort(-cosines, axis=1)[:, :NEIGHBOURS]
        closeness = np.take_along_axis(cosines, nearest, axis=1)
        neighbours.append(nearest * (closeness >= LEAST_COSINE))
        percents.append(np.rint(100 * closeness) * (closeness >= LEAST_COSINE))
    np.savez_compressed(
        TABLE,
        terms=np.frombuffer(" ".join(names).encode(), np.uint8),
        neighbours=np.vstack(neighbours).astype(np.uint16),
        percents=np.vstack(percents).astype(np.uint8),
    )


def main() -> None:
    models = [SentenceTransformer(name) for name in MODELS]
    spellings = vocabulary(models[0])
    words = list(spellings.values())
    vectors = [model.encode(words, batch_size=256, normalize_embeddings=True) for model in models]
    write_table(list(spellings), vectors)
    print(f"Wrote {len(words):,} terms to {TABLE}")


if __name__ == "__main__":
    main()
