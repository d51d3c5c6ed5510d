"""Export a project or one user, and load an export."""

from collections.abc import Iterator, Mapping
from typing import IO, Any

from accounts.access import Caller

from ..engine.verbs.exporting import Imported
from .files import memory_for


def export(caller: Caller, params: Mapping[str, Any]) -> Iterator[bytes]:
    """A refusal is raised at once, while a reply can still carry its status."""

    def pieces() -> Iterator[bytes]:
        with memory_for(caller, "admin") as memory:
            stream = memory.export(**params)
            yield b""
            yield from stream

    next(started := pieces())
    return started


def load(caller: Caller, file: IO[bytes]) -> Imported:
    with memory_for(caller, "write") as memory:
        return memory.load_export(file)
