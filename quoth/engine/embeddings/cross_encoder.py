"""The cross-encoder behind `rerank: true`. It reads a query and a passage together."""

import os
from collections.abc import Sequence

from quoth.types.errors import ModelUnavailable

from .embedders import load_pretrained
from .model_cache import Shelf

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
LOADING_WAIT_SECONDS = 20


class Reranker:
    def __init__(self, name: str) -> None:
        self._model = load_pretrained("CrossEncoder", name)
        if self._model.num_labels != 1:
            raise ModelUnavailable("it gives several labels, and reranking needs one score")
        self.logits("Is it ready?", ["It is ready."])  # The first call is not safe to share.

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        """The log-odds that each passage answers the query."""
        if not passages:
            return []
        pairs = [(query, passage) for passage in passages]
        # Small batches of like length waste little on padding.
        logits = self._model.predict(
            pairs, batch_size=8, activation_fn=lambda raw: raw, show_progress_bar=False
        )
        return [float(logit) for logit in logits]


RERANKERS: Shelf[Reranker] = Shelf(Reranker, "A recall with `rerank` fails until it loads.")


def reranker(*, wait: bool) -> Reranker:
    """A caller who asked for reranking gets it or an error, never the plain order."""
    slot = RERANKERS[os.environ.get("QUOTH_RERANK_MODEL", "").strip() or DEFAULT_RERANKER]
    if model := slot.get(wait=True) if wait else slot.get_within(LOADING_WAIT_SECONDS):
        return model
    problem = slot.error or f"The model {slot.name} is still loading. Try again shortly."
    raise ModelUnavailable(problem, field="rerank")
