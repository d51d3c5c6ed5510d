"""A stored corpus and its questions as the ranker sees them."""

from contextlib import closing
from pathlib import Path

import numpy as np

from quoth.engine.db.access import Actor, permit_recall
from quoth.engine.db.connection import Database
from quoth.engine.embeddings.embedders import Embedder, can_read
from quoth.engine.embeddings.embedding_jobs import query_vector
from quoth.engine.recall.index.cache import IndexCache
from quoth.engine.recall.index.manager import Index
from quoth.engine.recall.index.view import View
from quoth.engine.recall.query import read_query
from quoth.engine.recall.ranking.candidates import Candidates
from quoth.engine.recall.ranking.first_pass import FirstPass
from quoth.engine.recall.ranking.gist import Gist
from quoth.types import recall as inputs

from ..datasets import Question

DEPTH = 256
HYBRID, KEYWORDS = "on", "off"


def read_views(path: Path) -> tuple[dict[str, View], dict[int, str]]:
    """All of a file's passages, with and without vectors, and the external id of each record."""
    with closing(Database(path)) as database:
        index = Index(database, IndexCache(2**32))
        reach = index.reach(permit_recall(Actor(), inputs.Question.parse({"query": "all"})))
        models = {HYBRID: reach.models[0].pk, KEYWORDS: None}
        views = {mode: index.view(reach, model, [])[0] for mode, model in models.items()}
        with database.read() as db:
            return views, dict(db.execute("SELECT pk, ifnull(external_id, '') FROM records"))


def candidates_for(view: View, question: Question, embedder: Embedder | None) -> Candidates:
    query = read_query(inputs.Question.parse({"query": question.text, "now": question.now}))
    gist = Gist(query, None, None)
    if embedder and can_read(embedder, question.text):
        gist = Gist(query, query_vector(embedder, question.text), embedder.name)
    inquiry = FirstPass(view, query, gist)
    facts = np.flatnonzero(view.column("is_distilled"))
    return Candidates(inquiry, inquiry.promising(DEPTH, facts)[:DEPTH])
