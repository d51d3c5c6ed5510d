"""The cross-encoder behind `rerank: true`. It reads a query and a passage together."""

import os
from collections.abc import Sequence
from typing import Protocol

from quoth.types.errors import ModelUnavailable

from .encoder import load_encoder
from .model_cache import Shelf
from .model_files import ModelFiles, NeedsPyTorch
from .runtimes import load, load_pretrained

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
LOADING_WAIT_SECONDS = 20
_SEVERAL_LABELS = "it gives several labels, and reranking needs one score"


class Reranker(Protocol):
    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        """The log-odds that each passage answers the query."""


class OnnxReranker:
    def __init__(self, name: str) -> None:
        files = ModelFiles(name, publisher="cross-encoder")
        kinds = files.config.get("architectures") or []
        if not any(kind.endswith("ForSequenceClassification") for kind in kinds):
            raise NeedsPyTorch("it is not a sequence classifier")
        self._encoder = load_encoder(files, scores=True)
        if self._encoder.run("Is it ready?", "It is ready.").size != 1:
            raise ModelUnavailable(_SEVERAL_LABELS)

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        return [self._encoder.run(query, passage).item() for passage in passages]


class PyTorchReranker:
    def __init__(self, name: str) -> None:
        self._model = load_pretrained("CrossEncoder", name)
        if self._model.num_labels != 1:
            raise ModelUnavailable(_SEVERAL_LABELS)
        self.logits("Is it ready?", ["It is ready."])  # The first call is not safe to share.

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        if not passages:
            return []
        pairs = [(query, passage) for passage in passages]
        # Small batches of like length waste little on padding.
        logits = self._model.predict(
            pairs, batch_size=8, activation_fn=lambda raw: raw, show_progress_bar=False
        )
        return [float(logit) for logit in logits]


def load_reranker(name: str) -> Reranker:
    return load(name, OnnxReranker, PyTorchReranker)


RERANKERS: Shelf[Reranker] = Shelf(load_reranker, "A recall with `rerank` fails until it loads.")


def reranker(*, wait: bool) -> Reranker:
    """A caller who asked for reranking gets it or an error, never the plain order."""
    slot = RERANKERS[os.environ.get("QUOTH_RERANK_MODEL", "").strip() or DEFAULT_RERANKER]
    if model := slot.get(wait=True) if wait else slot.get_within(LOADING_WAIT_SECONDS):
        return model
    problem = slot.error or f"The model {slot.name} is still loading. Try again shortly."
    raise ModelUnavailable(problem, field="rerank")
