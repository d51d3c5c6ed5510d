"""A model's files, in a folder of the user's or in Hugging Face's cache, and what they declare."""

import importlib.util
import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from quoth.types.errors import ModelUnavailable

logger = logging.getLogger("quoth.models")

# Quoth has no telemetry, and turns off that of its libraries. They read these on import.
for _switch in ("HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"):
    os.environ.setdefault(_switch, "1")

SAFETENSORS = "model.safetensors"
_EIGHT_BIT_ONNX = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx")
_FULL_ONNX = ("onnx/model.onnx", "model.onnx")
_SMALL_FILES = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "[0-9]*/config.json",
    f"[0-9]*_Dense/{SAFETENSORS}",
)


class NeedsPyTorch(Exception):
    """Says why ONNX Runtime cannot run a model that sentence-transformers may."""


class ModelFiles:
    """Downloads what is missing. Once the weights are on disk, it makes no request."""

    def __init__(self, name: str, publisher: str) -> None:
        self.name = name
        self._repository = name if "/" in name else f"{publisher}/{name}"
        self._remote: list[str] = []
        own = local_folder(name)
        self.is_local = own is not None
        self.folder = own or self._downloaded() or self._download_small_files()
        self.config = self.json("config.json")
        if not self.config:
            raise NeedsPyTorch("it has no config.json")

    def json(self, filename: str) -> Any:
        """Empty when the model has no such file."""
        path = self.folder / filename
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def path(self, filename: str) -> Path:
        if not (self.folder / filename).is_file():
            raise NeedsPyTorch(f"it has no {filename}")
        return self.folder / filename

    def weights(self) -> Path:
        """The publisher's ONNX file if there is one, or else safetensors to build a graph from."""
        if found := _best_weights(self.config, lambda name: (self.folder / name).is_file()):
            return self.folder / found
        if found := _best_weights(self.config, self._remote.__contains__):
            # A large graph has its weights beside it. The file that marks the end comes last.
            parts = sorted((name for name in self._remote if name.startswith(found)), reverse=True)
            return [fetch(self._repository, part) for part in parts][-1]
        if is_bert(self.config):
            raise NeedsPyTorch(f"it has neither an ONNX file nor {SAFETENSORS}")
        raise NeedsPyTorch("it has no ONNX file and is not built like BERT")

    def most_tokens(self) -> int:
        declared = self.json("sentence_bert_config.json").get("max_seq_length")
        declared = declared or self.json("tokenizer_config.json").get("model_max_length")
        places = self.config.get("max_position_embeddings", 512) - first_position(self.config)
        return int(min(declared or places, places))

    def _downloaded(self) -> Path | None:
        if not (config := _cached(self._repository, "config.json")):
            return None
        folder = config.parent
        runnable = _best_weights(
            json.loads(config.read_bytes()), lambda name: (folder / name).is_file()
        )
        for_pytorch = any(folder.glob("*.safetensors")) or any(folder.glob("*.bin"))
        if runnable and (folder / "tokenizer.json").is_file():
            return folder
        return folder if for_pytorch and has_extra() else None

    def _download_small_files(self) -> Path:
        from huggingface_hub import hf_hub_download, list_repo_files

        logger.info("Downloading %s. This happens once.", self._repository)
        self._remote = list_repo_files(self._repository)
        if "config.json" not in self._remote:
            raise NeedsPyTorch("it has no config.json")
        small = [name for name in self._remote if any(fnmatch(name, one) for one in _SMALL_FILES)]
        paths = {name: hf_hub_download(self._repository, name) for name in small}
        return Path(paths["config.json"]).parent


def local_folder(name: str) -> Path | None:
    """None if the name is one on Hugging Face."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    if name.startswith(("/", ".", "~")) or folder.is_absolute():
        raise ModelUnavailable("there is no such folder")
    return None


def fetch(repository: str, filename: str) -> Path:
    if cached := _cached(repository, filename):
        return cached
    from huggingface_hub import hf_hub_download

    logger.info("Downloading %s of %s. This happens once.", filename, repository)
    return Path(hf_hub_download(repository, filename))


def has_extra() -> bool:
    return importlib.util.find_spec("sentence_transformers") is not None


def is_bert(config: dict[str, Any]) -> bool:
    """Whether `bert_graph` can build the model."""
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta", "camembert")
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa and its kin count a text's positions from after the padding token's number."""
    offset = config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
    return config.get("pad_token_id", 1) + 1 if offset else 0


def _best_weights(config: dict[str, Any], exists: Callable[[str], bool]) -> str | None:
    # Other architectures can lose much at 8 bits, and their vectors would not match PyTorch's.
    names = (*_EIGHT_BIT_ONNX, *_FULL_ONNX, SAFETENSORS) if is_bert(config) else _FULL_ONNX
    return next(filter(exists, names), None)


def _cached(repository: str, filename: str) -> Path | None:
    """By the cache's documented layout. The hub's own look-up imports its whole HTTP client, which
    takes longer than loading the default model."""
    from huggingface_hub import constants

    folder = Path(constants.HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))
    with suppress(OSError, ValueError):
        path = folder / "snapshots" / (folder / "refs" / "main").read_text() / filename
        return path if path.is_file() else None
    return None
