"""A tokenizer and a graph on ONNX Runtime, under both the embedders and the cross-encoder."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from .model_files import SAFETENSORS, ModelFiles, NeedsPyTorch

logger = logging.getLogger("quoth.models")

GRAPH_VERSION = 1  # Raise it when `bert_graph` builds something else.
_INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}

Feed = dict[str, NDArray[np.int64]]


class Encoder:
    """Runs one text at a time. A graph with 8-bit weights may scale its activations over a whole
    batch, and then one user's text would nudge another's vector.
    """

    def __init__(
        self, tokenizer: Path, graph: Path | bytes, most_tokens: int, *, lower: bool = False
    ) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self._lower = lower
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(most_tokens)
        # One thread a call, so that embedding a backlog leaves the other cores to recall.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        if unknown := set(self._inputs) - _INPUTS.keys():
            raise NeedsPyTorch(f"its ONNX file asks for {min(unknown)}")

    def run(self, text: str, pair: str | None = None) -> NDArray[np.float32]:
        """The graph's first output, for a text or a pair of them."""
        return self._output(self._feed(text, pair))

    def run_each(self, texts: Iterable[str]) -> Iterator[NDArray[np.float32]]:
        """All are tokenized first: each run pushes the tokenizer out of the processor's cache."""
        return map(self._output, [self._feed(text, None) for text in texts])

    def _feed(self, text: str, pair: str | None) -> Feed:
        if self._lower:
            text, pair = text.lower(), pair and pair.lower()
        tokens = self._tokenizer.encode(text, pair)
        return {name: np.array([getattr(tokens, _INPUTS[name])]) for name in self._inputs}

    def _output(self, feed: Feed) -> NDArray[np.float32]:
        output: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        return output


def load_encoder(files: ModelFiles, *, scores: bool) -> Encoder:
    """It gives a vector for each token or, with `scores`, a classifier's logits."""
    tokenizer, weights = files.path("tokenizer.json"), files.weights()
    lower = files.json("sentence_bert_config.json").get("do_lower_case", False)
    encoder = partial(Encoder, tokenizer, most_tokens=files.most_tokens(), lower=lower)
    if weights.name != SAFETENSORS:
        return encoder(weights)
    path = _place(files, weights, scores)
    if path.is_file():
        try:
            return encoder(path)
        except Exception as error:  # ONNX Runtime's errors have no class in common.
            logger.warning("%s could not be loaded, and is built again: %s", path, error)
            with suppress(OSError):
                path.unlink()
    return encoder(_built(files, weights, path, scores))


def _built(files: ModelFiles, weights: Path, path: Path, scores: bool) -> Path | bytes:
    """The graph is built once and kept. Where it cannot be kept, each process builds its own."""
    from .bert_graph import build  # Only this needs the `onnx` package, which is slow to import.

    logger.info("Converting %s for ONNX Runtime. This happens once.", files.name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.is_file():
                _save(path, build(files.config, weights, scores=scores))
    except OSError as error:
        logger.warning("%s will be converted at every start: %s", files.name, error)
        return build(files.config, weights, scores=scores)
    return path


def _place(files: ModelFiles, weights: Path, scores: bool) -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    # A download's folder is named for its commit, which stays the same when the cache is copied.
    stat = weights.stat()
    source = (weights.resolve(), stat.st_mtime_ns) if files.is_local else files.folder.name
    identity = f"{GRAPH_VERSION} {source} {stat.st_size} {scores} {files.config}"
    label = re.sub(r"[^\w-]", "_", Path(files.name).name)[:60]
    digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
    return Path(HF_ASSETS_CACHE, "quoth", f"{label}-{digest}.onnx")


def _save(path: Path, graph: bytes) -> None:
    draft = path.with_suffix(".draft")
    try:
        with draft.open("wb") as file:
            file.write(graph)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
