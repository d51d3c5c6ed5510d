"""Claude Code and Codex transcripts, with the ids that hooks give the same turns."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from quoth import transcripts
from quoth.engine.imports.items import Item
from quoth.engine.records.workspaces import HOME
from quoth.transcripts.exchanges import Line, digest
from quoth.types.imports import OWN_SESSION, Skip

from ..base import OpenFile, label
from ..json_entries import Entry

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BOOKKEEPING = ("queue-operation", "file-history-snapshot", "last-prompt", "custom-title")


def is_claude_code(line: dict[str, Any]) -> bool:
    has_body = any(isinstance(line.get(name), dict) for name in ("message", "attachment"))
    is_turn = has_body and line.get("type") in ("user", "assistant", "attachment")
    has_ids = not {"uuid", "sessionId", "parentUuid"}.isdisjoint(line)
    return (is_turn and has_ids) or line.get("type") in _BOOKKEEPING or "leafUuid" in line


def is_codex(line: dict[str, Any]) -> bool:
    kinds = ("session_meta", "response_item", "event_msg", "turn_context")
    is_early = line.get("record_type") == "state" or {"id", "timestamp", "instructions"} <= {*line}
    return is_early or (line.get("type") in kinds and "payload" in line)


def read(agent: str, entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    reading.note("A transcript gives what you and the agent said, but no tool calls or output.")
    faults: list[Skip] = []
    places: dict[int, str] = {}
    session: str | None = None
    began: object = None  # The time on the line that names the session.

    def lines() -> Iterator[Line]:
        nonlocal session, began
        for number, entry in enumerate(entries):
            if entry.fault or not isinstance(entry.value, dict):
                faults.append(Skip(entry.place, entry.fault or "It is not a JSON object."))
                continue
            if not session and (session := label(transcripts.origin(entry.value)[0])):
                began = entry.value.get("timestamp")
            places[number] = entry.place
            yield number, entry.value

    chat, at = transcripts.read(lines()), None
    has_branches = any(turn.is_abandoned for turn in chat.turns)
    for number, turn in enumerate(chat.turns, start=1):
        session = session or _session_in(reading.name) or OWN_SESSION + turn.id[:200]
        at = reading.times.read_if_any(turn.at) or at or reading.times.read_if_any(began)
        is_unique = agent == "claude-code"  # A forked session repeats the turns before the fork.
        yield from reading.said(
            f"turn {number}",
            turn.text,
            ids="global" if is_unique else "session",
            abandoned=turn.is_abandoned if has_branches else None,
            repeats=is_unique and reading.across_files.count(turn.id + turn.text) > 0,
            part_length=transcripts.LONGEST_TURN,
            role=turn.role,
            session_id=session,
            external_id=label(turn.id) or digest(turn.text),
            occurred_at=at,
            workspace=reading.workspace or HOME,
            provenance={"tool": agent, "model": turn.model},
        )
    yield from faults
    if chat.turns:
        yield from (Skip(places[line], reason) for line, reason in chat.skipped)
    else:
        yield Skip("the whole file", "It is a subagent's transcript, or has no prompt or reply.")


def _session_in(name: str) -> str | None:
    found = _UUID.search(PurePosixPath(name).name)
    return found and found[0]
