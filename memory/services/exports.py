"""Export a project or one user."""

from collections.abc import Iterator, Mapping
from typing import Any

from accounts.access import Caller

from . import runs
from .projects.files import memory_for


def export(caller: Caller, params: Mapping[str, Any]) -> Iterator[bytes]:
    """A refusal is raised at once, while a reply can still carry its status."""

    def pieces() -> Iterator[bytes]:
        with memory_for(caller, "admin") as memory:
            runs.WAITING.flush_everywhere()
            stream = memory.export(**params)
            yield b""
            yield from stream

    next(started := pieces())
    return started
