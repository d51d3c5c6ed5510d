"""The steps that a sentence-transformers model declares from token vectors to a text's vector."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .model_files import SAFETENSORS, ModelFiles, NeedsPyTorch

Floats = NDArray[np.float32]
Step = Callable[[Floats], Floats]


def mean(tokens: Floats) -> Floats:
    pooled: Floats = tokens.sum(axis=0) / len(tokens)
    return pooled


def unit(vector: Floats) -> Floats:
    scaled: Floats = vector / max(np.sqrt(vector @ vector), np.float32(1e-12))
    return scaled


_POOLS: dict[str, Step] = {
    "mean": mean,
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}
_ACTIVATIONS: dict[str, Step] = {"Identity": lambda vector: vector, "Tanh": np.tanh}


def declared_steps(files: ModelFiles) -> list[Step]:
    """A model that declares none is pooled by the mean, as sentence-transformers does."""
    modules = files.json("modules.json") or []
    if modules and (_kind(modules[0]), modules[0]["path"]) != ("Transformer", ""):
        raise NeedsPyTorch(f"it begins with the module {modules[0]['path'] or _kind(modules[0])}")
    steps = [_step(files, module) for module in modules[1:]] or [mean]
    width = files.json("config_sentence_transformers.json").get("truncate_dim")
    return [*steps, lambda vector: unit(vector[:width])]


def _kind(module: dict[str, str]) -> str:
    package, _, name = module["type"].rpartition(".")
    return name if package.startswith("sentence_transformers") else module["type"]


def _step(files: ModelFiles, module: dict[str, str]) -> Step:
    kind, folder = _kind(module), module["path"]
    if kind == "Normalize":
        return unit
    if kind not in ("Pooling", "Dense"):
        raise NeedsPyTorch(f"it has the module {kind}")
    config = files.json(f"{folder}/config.json")
    return _pool(config) if kind == "Pooling" else _dense(files, folder, config)


def _pool(config: dict[str, Any]) -> Step:
    """Older files have a flag for each mode, such as `pooling_mode_cls_token`."""
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    flags = [flag.removeprefix("pooling_mode_").split("_token")[0] for flag in flags]
    modes = config.get("pooling_mode") or flags
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLS:
        raise NeedsPyTorch(f"it pools by {mode or 'a mode that it does not declare'}")
    if not config.get("include_prompt", True):
        raise NeedsPyTorch("it leaves its prompts out of pooling")
    return _POOLS[mode]


def _dense(files: ModelFiles, folder: str, config: dict[str, Any]) -> Step:
    from safetensors.numpy import load_file

    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    tensors = load_file(files.path(f"{folder}/{SAFETENSORS}"))
    if activation not in _ACTIVATIONS or config.get("use_residual"):
        raise NeedsPyTorch(f"its module {folder} is not a plain dense layer")
    weight = tensors["linear.weight"].astype(np.float32)
    bias = np.asarray(tensors.get("linear.bias", 0), np.float32)
    return lambda vector: _ACTIVATIONS[activation](weight @ vector + bias)
