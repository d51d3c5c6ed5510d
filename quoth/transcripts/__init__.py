"""Read what the user and the agent said in a Claude Code or Codex transcript.

    with open(path, "rb") as file:
        for turn in transcripts.read(transcripts.lines(file)).turns:
            ...

Neither format is a published contract, so whatever is not understood is passed over. A turn has the
same id however often, and from whichever prompt, its file is read.

Hooks load this package by itself, so it imports only the standard library.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from . import claude_code, codex
from .exchanges import Chat, Line, Turn, digest, part, spoken, string

LONGEST_TURN = 100_000  # Characters. A hook sends no more of one, and an import cuts it there.

__all__ = [
    "LONGEST_TURN",
    "Chat",
    "Line",
    "Turn",
    "digest",
    "lines",
    "origin",
    "read",
    "spoken",
]


def lines(file: Iterable[bytes], offset: int = 0) -> Iterator[Line]:
    """Each line that is a JSON object, with its place in the file."""
    for raw in file:
        try:
            entry = json.loads(raw.decode(errors="replace").removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            entry = None
        if isinstance(entry, dict):
            yield offset, entry
        offset += len(raw)


def origin(entry: dict[str, Any]) -> tuple[str, str]:
    """The session and the working folder that a line names, as a hook would be told them."""
    if entry.get("type") == "session_meta":
        return string(part(entry, "payload"), "id"), string(part(entry, "payload"), "cwd")
    is_early_codex = "instructions" in entry
    return string(entry, "id" if is_early_codex else "sessionId"), string(entry, "cwd")


def read(source: Iterable[Line], follows: str = "") -> Chat:
    """To go on from a prompt, give the lines from its `offset`, and its `follows`."""
    source = iter(source)
    for line in source:
        for agent in (codex, claude_code):
            if agent.wrote(line[1]):
                return Chat(agent.steps(chain([line], source)), follows)
    return Chat((), follows)
