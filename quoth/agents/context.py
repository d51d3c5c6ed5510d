"""Give an agent memory: a brief when a chat starts, and what bears on each prompt."""

from __future__ import annotations

import json
import sys

from ..workspace import GLOBAL
from .event import HookEvent, is_capturing, now, number_from, storable
from .wire import Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .state import ChatState

TOKENS = 800
MOST_TOKENS = 1900  # Claude Code takes 10,000 characters, and a token is at most five.
LONGEST_QUERY = 2000
MOST_CITATIONS = 5000
_CITED = ("record_id", "version", "start", "end")


def answer(event: HookEvent, chat: ChatState, server: Server, until: float) -> None:
    budget = max(1, int(min(number_from("QUOTH_HOOK_TOKENS", TOKENS), MOST_TOKENS)))
    asked: dict[str, Any] = {**event.owner(), "token_budget": budget}
    if asked["workspace"] == GLOBAL:  # A chat that is stored for every workspace reads from all.
        del asked["workspace"]
    if event.name == "SessionStart":
        if chat.get("briefed"):
            return
        reply = server.ask("resume", asked, until=until)
        chat["briefed"] = True
    elif query := _query(event.prompt):
        asked |= {"query": query, "limit": 1, **_leaving_out(event, chat)}
        asked["keep_query"] = "if_captured" if is_capturing() else "never"
        reply = server.ask("recall", asked, until=until)
    else:
        return
    if reply["context"]:
        output = {"hookEventName": event.name, "additionalContext": reply["context"]}
        sys.stdout.write(json.dumps({"hookSpecificOutput": output}))
        sys.stdout.flush()
        cited = [[each[name] for name in _CITED] for each in reply.get("citations", ())]
        chat["cited"] = [*chat.get("cited", ()), *cited][-MOST_CITATIONS:]


def start_over(chat: ChatState) -> None:
    """The chat has lost what it held, so all of that may be given again."""
    chat.update({"cited": [], "briefed": False, "holds_since": now()})


def _query(prompt: str) -> str:
    """The question in a long paste is at its start or its end."""
    if len(prompt) > LONGEST_QUERY:
        prompt = f"{prompt[: LONGEST_QUERY // 2]}\n{prompt[-LONGEST_QUERY // 2 :]}"
    return storable(prompt).strip()


def _leaving_out(event: HookEvent, chat: ChatState) -> dict[str, Any]:
    cited = {"citations": [dict(zip(_CITED, each, strict=True)) for each in chat.get("cited", ())]}
    if since := chat.get("holds_since"):
        held = {"session_id": event.session_id, "occurred_at": {"gte": since}}
        return {"exclude": cited, "filters": {"not": held}}
    return {"exclude": {**cited, "session_ids": [event.session_id]}}
