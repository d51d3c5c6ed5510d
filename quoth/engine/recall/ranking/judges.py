"""The models that tell a changed fact from other news. `python -m scripts.changes` fits them.

A sentence's vector is mostly about its value: "We moved to Denver" is far from "I live in Austin".
A projection keeps its *topic*, such as a home or a car, and plays the value down.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...embeddings.embedders import DEFAULT_MODEL
from ...statements import classifier
from ...statements.classifier import WEIGHTS, WORDS, Classifier, Head
from ..index.arrays import Floats, Mask
from .candidates import Candidates

ANY_MODEL = "vectors"
KINDS = (WORDS, ANY_MODEL, DEFAULT_MODEL)
PROBES = 2
FILE = WEIGHTS / "judges.npz"


@dataclass(frozen=True, slots=True)
class Lens:
    """How messages are read."""

    wording: Classifier
    """Its first chance is that a text tells of a change."""
    projection: Floats | None
    """From the default model's vectors to the probes, and then the topic."""
    has_vectors: bool = True

    def of_kind(self, kind: str) -> "Lens":
        return self if kind == DEFAULT_MODEL else Lens(self.wording, None, kind != WORDS)

    def project(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Each one's log-odds of stating a value and of stating a change, and its topic."""
        if self.projection is None:
            return np.zeros((PROBES, len(vectors)), np.float32), vectors
        seen = vectors @ self.projection
        topics = seen[:, PROBES:]
        lengths = np.sqrt(np.einsum("ij,ij->i", topics, topics)) + 1e-9
        return seen[:, :PROBES].T, topics / lengths[:, None]


class Clues(NamedTuple):
    """About some messages, oldest first."""

    own: Floats
    """A row for each."""
    shared: Floats
    """A row for each pair: the earlier, then the later."""
    may_follow: Mask
    may_answer: Mask


class Judge(NamedTuple):
    answers: Head
    follows: Head

    def chances(self, clues: Clues) -> tuple[Floats, Floats]:
        """That each message answers the question, now or once, and which then gives today's value.

        The second has a row for each message. Its own column is the chance that it still stands.
        """
        own, shared, may_follow, may_answer = clues
        count = len(own)
        pairs = (own[:, None].repeat(count, 1), own[None].repeat(count, 0), shared)
        odds = np.where(may_follow, _odds(self.follows, np.concatenate(pairs, 2)), 0)
        np.fill_diagonal(odds, 1)
        answers = _odds(self.answers, own) * may_answer
        return answers / answers.sum(), odds / odds.sum(axis=1, keepdims=True)


def kind_for(c: Candidates, lead: int) -> str:
    if c.inquiry.trust < 1 or c.gist.vector is None or not c["scale"][lead]:
        return WORDS
    is_known = classifier.load("prompts").knows(DEFAULT_MODEL, len(c.gist.vector))
    return DEFAULT_MODEL if is_known and c.gist.model == DEFAULT_MODEL else ANY_MODEL


@cache
def load(kind: str) -> tuple[Lens, Judge]:
    with np.load(FILE) as saved:
        lens = Lens(classifier.load("changes"), saved["projection"].astype(np.float32))
        heads = (
            Head(*(saved[_key(kind, head, part)] for part in Head._fields))
            for head in Judge._fields
        )
        return lens.of_kind(kind), Judge(*heads)


def save(lens: Lens, judges: dict[str, Judge]) -> None:
    arrays: dict[str, Any] = {
        _key(kind, name, part): weights
        for kind, judge in judges.items()
        for name, head in judge._asdict().items()
        for part, weights in head._asdict().items()
    }
    np.savez_compressed(FILE, projection=np.asarray(lens.projection, np.float16), **arrays)
    lens.wording.save(WEIGHTS / "changes.npz")


def _key(kind: str, head: str, part: str) -> str:
    return f"{head}_{part}{KINDS.index(kind)}"


def _odds(head: Head, clues: Floats) -> Floats:
    logits = np.maximum(clues @ head.hidden + head.hidden_bias, 0) @ head.output + head.output_bias
    odds: Floats = np.exp(logits[..., 0], dtype=np.float64)
    return odds
