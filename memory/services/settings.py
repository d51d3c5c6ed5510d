"""A project's settings."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.conf import settings as server

from accounts.access import Caller
from quoth.engine.embeddings.embedders import DEFAULT_MODEL, MULTILINGUAL_MODEL
from quoth.engine.embeddings.embedding_jobs import default_model
from quoth.engine.served import ServedMemory
from quoth.types.common.nulls import without_nulls
from quoth.types.common.zones import DEFAULT_ZONE, in_zone
from quoth.types.errors import InvalidInput
from quoth.types.settings import Settings

from . import compiler
from .projects.files import delegate, memory_for

get = delegate("admin", ServedMemory.settings)
of_user = delegate("read", ServedMemory.user_settings)
change_user = delegate("write", ServedMemory.configure_user)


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
            compiler.require_offered(data.get("compiler"))
        return memory.configure(**data)


def start_in_zone(caller: Caller, timezone: str) -> None:
    """For a project that was just made, or one that waited for its first owner with no zone."""
    if timezone not in ("", DEFAULT_ZONE) and get(caller).timezone == DEFAULT_ZONE:
        change(caller, {"timezone": timezone})


def local_time(caller: Caller, user_id: str | None, moment: datetime) -> datetime:
    """For a write whose time has no offset of its own, such as a Unix timestamp."""
    with memory_for(caller, "write") as memory:
        theirs = memory.user_settings(**without_nulls({"user_id": user_id}))
    return in_zone(moment, theirs.effective_timezone)


def offered_models() -> list[str]:
    """Loading a model reads the server's disk and network, so its operator decides which."""
    own = [DEFAULT_MODEL] if default_model() == DEFAULT_MODEL else []
    others = server.QUOTH_EMBEDDING_MODELS or [MULTILINGUAL_MODEL]
    return list(dict.fromkeys(["default", *own, *others]))
