"""Whether anything answers the query at all, judged on evidence that is the same for any query."""

import math

import numpy as np

from ..text.wording import SMALL_TALK
from .arrays import Floats, Ints, Mask
from .candidates import SELF, Candidates

GATE = 0.3
SMALL_STORE = 40
RELATED_MEANING = 1.0


def confidence(c: Candidates, best: Ints, vectors: Floats | None) -> float:
    """From 0 to 1: how sure it is that the best candidates are about what the query asks."""
    query, words = c.inquiry.query, c.inquiry.words
    if SMALL_TALK.issuperset(query.terms):
        return 0.02
    cover = float((words.weights @ np.minimum(c.counts[:, best], 1)).max() / words.weights.sum())
    margin = 8 * (cover - 0.3)
    if vectors is not None and (vector := c.inquiry.vector) is not None:
        cosine = float((vectors @ vector).max() / np.linalg.norm(vector))
        margin = max(margin, 15 * (cosine - 0.3))
    if c.inquiry.subjects or c.holds(c.inquiry.identifiers).any():
        margin = max(margin, 2)
    return 1 / (1 + math.exp(-margin))


def supported(c: Candidates, values: dict[str, Floats]) -> Mask:
    """Whether anything but a prior speaks for each candidate."""
    found: Mask = (c.words[SELF] + values["words_in_question"] > 0) | (
        c.meaning[SELF] >= RELATED_MEANING
    )
    found |= values["said_in_period"] + values["tells_of_period"] > 0.3
    if c.inquiry.view.size > SMALL_STORE:
        found |= (c.context_words > 0) | (values["speaker"] > 0)
    return found
