"""Move a chat's new turns from its transcript to the outbox.

Each read starts at the last prompt of the read before. So a line that was half written, or a reply
that had not arrived, is met again, and a long chat costs no more than a short one.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from datetime import datetime

from .. import transcripts
from ..transcripts import LONGEST_TURN
from ..transcripts.exchanges import Chat, Line, Turn, digest, spoken
from . import state
from .event import HookEvent, now, one_line, storable
from .outbox import Outbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .state import ChatState

MOST_KEPT = 200
MOST_REWOUND = 10_000


def collect(event: HookEvent, chat: ChatState, box: Outbox | None, until: float) -> bool:
    """With no box the turns are passed over. False if there was no time to read them all."""
    if not os.path.isfile(event.transcript):  # noqa: PTH113
        return True  # The agent does not save this chat, which may not even be a person's.
    read = _read(event.transcript, chat.get("place"), until)
    turns, whole = read.turns, time.monotonic() < until
    early = _reply_to_come(event, read) if whole else None
    if turns and turns[-1].is_open and (early or not whole):
        turns.pop()  # It may be a remark on the way to a tool call.
    new = _unseen(turns, early, chat)
    if chat.get("forked") and turns:
        new, chat["forked"] = _without_copies(new, event), not whole
    if not box:
        _withhold(new)
    else:
        # Only a reading from the start shows how far back a rewind went.
        since_start = _read(event.transcript, None, until).turns if read.was_rewound else []
        left = [turn.id for turn in [*since_start, *turns] if turn.is_abandoned]
        _queue(event, box, _not_withheld(new, turns), left)
    if prompts := [turn for turn in turns if turn.is_prompt]:
        chat["place"] = [prompts[-1].offset, prompts[-1].follows, prompts[-1].id]
    return whole


def _without_copies(new: list[Turn], event: HookEvent) -> list[Turn]:
    """Claude Code's fork opens with copies of turns, ids and all, which their own chat has dealt
    with up to the last that it saw. Codex's fork copies nothing, and its ids are not one chat's."""
    seen = state.turns_seen() if event.agent == "claude-code" else ()
    last = max((at for at, turn in enumerate(new) if turn.id in seen), default=-1)
    return new[last + 1 :]


def _queue(event: HookEvent, box: Outbox, new: list[Turn], left: list[str]) -> None:
    """The rewind goes before the turns after it, or a rule said again would pass for a repeat."""
    owner = event.owner()
    entries = [_record(turn, event) | owner for turn in new if turn.id in left]
    if left:
        ids = [one_line(name) for name in dict.fromkeys(left)][-MOST_REWOUND:]
        rewind = {"user_id": owner["user_id"]} if "user_id" in owner else {}
        entries.append({**rewind, "session_id": event.session_id, "external_ids": ids})
    entries += [_record(turn, event) | owner for turn in new if turn.id not in left]
    if entries:
        box.put(entries)


def _read(path: str, place: list[Any] | None, until: float) -> Chat:
    offset, follows, first = place or (0, "", None)

    def in_time() -> Iterator[Line]:
        with open(path, "rb") as file:  # noqa: PTH123
            file.seek(offset)
            for line in transcripts.lines(file, offset):
                if time.monotonic() >= until:
                    return
                yield line

    try:
        read = transcripts.read(in_time(), follows)
    except FileNotFoundError:
        return Chat((), follows)
    if offset and not (read.turns and read.turns[0].id == first):  # The file has been rewritten.
        return _read(path, None, until)
    return read


def _reply_to_come(event: HookEvent, read: Chat) -> Turn | None:
    """The reply that the event quotes, if the transcript has not caught up with it."""
    if not (text := spoken(event.reply)):
        return None
    last = read.turns[-1] if read.turns else None
    if last and last.role == "assistant" and _squeezed(last.text).endswith(_squeezed(text)):
        return None
    return read.reply(text, now())


def _unseen(turns: list[Turn], early: Turn | None, chat: ChatState) -> list[Turn]:
    """An early reply is known again by its words too, as its prompt may have lagged with it."""
    seen, awaited = dict.fromkeys(chat.get("seen", ())), chat.get("awaited", {})
    new = []
    for turn in turns:
        words = digest(turn.text) if awaited and turn.role == "assistant" else None
        if words in awaited and (turn.id not in seen or turn.id == awaited[words]):
            del awaited[words]
        elif turn.id not in seen:
            new.append(turn)
        seen[turn.id] = None
    if early and early.id not in seen:
        new.append(early)
        seen[early.id], awaited[digest(early.text)] = None, early.id
    chat["seen"] = list(seen)[-MOST_KEPT:]
    chat["awaited"] = dict(list(awaited.items())[-MOST_KEPT:])
    return new


def _withhold(turns: list[Turn]) -> None:
    """A fork copies a chat's turns into another chat, whose capture may be on."""
    for turn in turns:
        if turn.role == "user":
            state.withhold(_mark(turn))


def _not_withheld(new: list[Turn], read: list[Turn]) -> list[Turn]:
    """A reply goes with its prompt."""
    prompts = {turn.id for turn in read if turn.role == "user" and state.is_withheld(_mark(turn))}
    return [
        turn for turn in new if (turn.id if turn.role == "user" else turn.follows) not in prompts
    ]


def _mark(prompt: Turn) -> str:
    """Codex gives the same opening words the same id in every chat, so the time counts too."""
    return digest(prompt.id, prompt.at or "")


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _in_local_time(at: str) -> str:
    """Transcripts give UTC, and "tomorrow" means the day after the developer's own."""
    try:
        return datetime.fromisoformat(at).astimezone().isoformat()
    except (ValueError, OverflowError, OSError):  # The server names the fault.
        return at


def _record(turn: Turn, event: HookEvent) -> dict[str, Any]:
    record: dict[str, Any] = {
        "text": storable(turn.text[:LONGEST_TURN]),
        "role": turn.role,
        "session_id": event.session_id,
        "external_id": one_line(turn.id),
        "occurred_at": _in_local_time(turn.at or now()),
        "provenance": {"tool": event.agent, "model": one_line(turn.model) or None},
    }
    if len(turn.text) > LONGEST_TURN:
        record["metadata"] = {"truncated": True}
    return record
