"""ONNX Runtime runs a model if it can. PyTorch, an extra, takes the others, and any on a GPU."""

import logging
import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from quoth.types.errors import ModelUnavailable

from .model_files import NeedsPyTorch, has_extra, local_folder

logger = logging.getLogger("quoth.models")

A = TypeVar("A")
B = TypeVar("B")

EXTRA_NEEDED = 'needs the sentence-transformers extra: pip install ".[sentence-transformers]"'
_GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/dri", "/dev/accel")


def load(name: str, on_onnx: Callable[[str], A], on_pytorch: Callable[[str], B]) -> A | B:
    if has_extra() and _has_gpu():
        return on_pytorch(name)
    try:
        return on_onnx(name)
    except ModelUnavailable:
        raise
    except Exception as error:  # Hubs, runtimes and file formats each raise their own.
        if has_extra():
            logger.info("Trying %s on PyTorch, as ONNX Runtime did not load it: %s", name, error)
        elif isinstance(error, NeedsPyTorch):
            raise ModelUnavailable(f"{error}, so it {EXTRA_NEEDED}") from None
        else:
            raise
    return on_pytorch(name)


def load_pretrained(class_name: str, name: str) -> Any:
    """A sentence-transformers model. One that is on disk already is loaded with no request."""
    import sentence_transformers

    model_class = getattr(sentence_transformers, class_name)
    if folder := local_folder(name):
        return model_class(str(folder), local_files_only=True)
    try:
        return model_class(name, local_files_only=True)
    except (OSError, ValueError):
        logger.info("Downloading %s. This happens once.", name)
        return model_class(name)


def _has_gpu() -> bool:
    """PyTorch takes seconds to import, so it is asked only on a machine that may have one."""
    if platform.system() == "Linux" and not any(Path(one).exists() for one in _GPU_DEVICES):
        return False
    from sentence_transformers.util import get_device_name

    return bool(get_device_name() != "cpu")
