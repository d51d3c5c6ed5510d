"""The models that turn text into vectors."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .encoder import Encoder, load_encoder
from .model_files import ModelFiles, NeedsPyTorch, fetch
from .pooler import Step, declared_steps, mean, unit
from .runtimes import load, load_pretrained

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LAST_LATIN = "\u024f"


class Embedder(Protocol):
    """Pass your own to `Memory`. Its name is stored with its vectors."""

    name: str

    def embed_query(self, query: str) -> Vectors:
        """One vector of unit length."""

    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        """One row of unit length for each passage."""


def can_read(embedder: Embedder, query: str) -> bool:
    """The default model knows only the Latin script. It finds any two texts in another one alike,
    which would make every question in that script look relevant.
    """
    if embedder.name != DEFAULT_MODEL or query.isascii():
        return True
    letters = [letter for letter in query if letter.isalpha()]
    return 2 * sum(letter > _LAST_LATIN for letter in letters) <= len(letters)


def quantize(vectors: Vectors) -> NDArray[np.int8]:
    """A signed byte a dimension. Only directions are compared, so each row fills the range."""
    peaks = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    quantized: NDArray[np.int8] = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return quantized


class OnnxEmbedder:
    """The default model, or a sentence-transformers model by name or folder, on ONNX Runtime."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.name = name
        self._steps: list[Step]
        if name == DEFAULT_MODEL:  # Its repository does not declare its length.
            tokenizer = fetch(name, "tokenizer.json")
            self._encoder = Encoder(tokenizer, fetch(name, "onnx/model_quantized.onnx"), 256)
            self._steps, self._prompts = [mean, unit], {}
            return
        files = ModelFiles(name, publisher="sentence-transformers")
        declared = files.json("config_sentence_transformers.json").get("prompts") or {}
        self._steps, self._prompts = declared_steps(files), _prompts(name, declared)
        self._encoder = load_encoder(files, scores=False)
        if self._encoder.run("Is it ready?").ndim != 2:
            raise NeedsPyTorch("its ONNX file does not give a vector for each token")

    def embed_query(self, query: str) -> Vectors:
        return self._pooled(self._encoder.run((self._prompts.get("query") or "") + query))

    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        prompt = self._prompts.get("document") or ""
        outputs = self._encoder.run_each(prompt + passage for passage in passages)
        return np.stack([self._pooled(output) for output in outputs])

    def _pooled(self, vectors: Vectors) -> Vectors:
        for step in self._steps:
            vectors = step(vectors)
        return vectors


class SentenceTransformerEmbedder:
    """Any sentence-transformers model, by name or folder, on a GPU if there is one."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._model = load_pretrained("SentenceTransformer", name)
        self._model.prompts.update(_prompts(name, self._model.prompts))

    def embed_query(self, query: str) -> Vectors:
        return self._encode(self._model.encode_query, query)

    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        return self._encode(self._model.encode_document, list(passages))

    @staticmethod
    def _encode(encode: Any, text: str | list[str]) -> Vectors:
        vectors = encode(text, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)


def load_model(name: str) -> Embedder:
    """Both runtimes give a model nearly the same vectors, so a store can move between them."""
    return load(name, OnnxEmbedder, SentenceTransformerEmbedder)


def _prompts(name: str, declared: dict[str, str]) -> dict[str, str]:
    """The E5 models need prefixes that their files do not declare."""
    words = re.split(r"[\W_]", Path(name).name.lower())
    if "e5" in words and "instruct" not in words and not any(declared.values()):
        return {"query": "query: ", "document": "passage: "}
    return declared
