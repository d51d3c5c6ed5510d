"""The models that turn text into vectors."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from quoth.types.errors import ModelUnavailable

logger = logging.getLogger("quoth.models")

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_LAST_LATIN = "\u024f"
EXTRA_NEEDED = 'needs the sentence-transformers extra: pip install ".[sentence-transformers]"'

# Quoth has no telemetry, and turns off that of its libraries. They read these on import.
for _switch in ("HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"):
    os.environ.setdefault(_switch, "1")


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
    """all-MiniLM-L6-v2 with 8-bit weights, on ONNX Runtime."""

    name = DEFAULT_MODEL
    MAX_TOKENS = 256

    def __init__(self) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self._tokenizer = Tokenizer.from_file(_fetch(self.name, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.MAX_TOKENS)
        # One thread a call, so that embedding a backlog leaves the other cores to recall.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            _fetch(self.name, "onnx/model_quantized.onnx"), options, ["CPUExecutionProvider"]
        )

    def embed_query(self, query: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(query).ids])
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        pooled: Vectors = self._session.run(None, feed)[0][0].sum(axis=0)
        pooled /= np.sqrt(pooled @ pooled)
        return pooled

    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        # Not batched: this model scales its activations over a whole batch, so one user's text
        # would nudge another's vector.
        return np.stack([self.embed_query(passage) for passage in passages])


class SentenceTransformerEmbedder:
    """Any sentence-transformers model, by name or folder, on a GPU if there is one."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._model = load_pretrained("SentenceTransformer", name)
        prompts = self._model.prompts
        # The E5 models need these prefixes, but their files do not declare them.
        words = re.split(r"[\W_]", Path(name).name.lower())
        if "e5" in words and "instruct" not in words and not any(prompts.values()):
            prompts.update(query="query: ", document="passage: ")

    def embed_query(self, query: str) -> Vectors:
        return self._encode(self._model.encode_query, query)

    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        return self._encode(self._model.encode_document, list(passages))

    @staticmethod
    def _encode(encode: Any, text: str | list[str]) -> Vectors:
        vectors = encode(text, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)


def load_pretrained(class_name: str, name: str) -> Any:
    """A sentence-transformers model. One that is on disk already is loaded with no request."""
    try:
        import sentence_transformers
    except ImportError:
        raise ModelUnavailable(f"it {EXTRA_NEEDED}") from None
    model_class = getattr(sentence_transformers, class_name)
    if name.startswith(("/", ".", "~")) or Path(name).is_absolute():
        folder = Path(name).expanduser()
        if not folder.is_dir():
            raise ModelUnavailable("there is no such folder")
        return model_class(str(folder), local_files_only=True)
    try:
        return model_class(name, local_files_only=True)
    except (OSError, ValueError):
        logger.info("Downloading %s. This happens once.", name)
        return model_class(name)


def _fetch(repository: str, filename: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, filename), str):
        return cached
    logger.info("Downloading %s of %s. This happens once.", filename, repository)
    return hf_hub_download(repository, filename)
