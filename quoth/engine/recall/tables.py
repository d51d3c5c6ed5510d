"""Load the word lists and classifiers that a process's first recall would otherwise wait for."""

import numpy as np

from quoth.types.recall import Question

from ..text.related import rarity
from .query import read_query
from .ranking.gist import Gist


def load_tables() -> None:
    query = read_query(Question.parse({"query": "What did Ana say about the garden last week?"}))
    Gist(query, None, None)
    rarity(query.terms[0])
    np.unique([0])  # Its first call imports `numpy.ma`.
