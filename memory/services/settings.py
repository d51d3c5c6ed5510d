"""A project's settings."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings as server

from accounts.access import Caller

from ..engine import InvalidInput, Settings
from . import compiling
from .files import memory_for


def get(caller: Caller) -> Settings:
    with memory_for(caller, "admin") as memory:
        return memory.settings()


def change(caller: Caller, data: Mapping[str, Any]) -> Settings:
    with memory_for(caller, "admin") as memory:
        offered = offered_models()
        if data.get("embedding_model") not in (None, memory.settings().embedding_model, *offered):
            raise InvalidInput(
                f"must be one of {', '.join(offered)}. "
                "The server's operator can offer more in QUOTH_EMBEDDING_MODELS",
                field="embedding_model",
            )
        if data.get("compiler") != memory.settings().compiler:
            compiling.require_offered(data.get("compiler"))
        return memory.configure(**data)


def offered_models() -> list[str]:
    """Loading a model reads the server's disk and network, so its operator decides which."""
    return ["default", *server.QUOTH_EMBEDDING_MODELS]
