"""Give an agent memory: a brief when a chat starts, and what bears on each prompt."""

from __future__ import annotations

import json
import sys
import zlib

from ..workspace import GLOBAL
from .event import HookEvent, agent_name, is_capturing, now, number_from, storable
from .wire import Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .state import ChatState

TOKENS = 800
MOST_TOKENS = 1900  # Claude Code takes 10,000 characters, and a token is at most five.
LONGEST_PROMPT = 100_000
LONGEST_FOLLOW_UP = 200
EARLIER_TURNS = 6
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
        reply = server.ask(
            "resume", asked | {"for_agent": agent_name() or event.agent}, until=until
        )
        chat["briefed"] = True
    elif prompt := _ends_of(event.prompt):
        # With both the plugin and `quoth setup`, each event comes twice.
        mark = f"{event.turn} {zlib.crc32(prompt.encode())}"
        if event.turn and chat.get("answered") == mark:
            return
        chat["answered"] = mark
        may_lean = len(prompt) <= LONGEST_FOLLOW_UP and chat.get("seen") and is_capturing()
        earlier = _earlier(event, chat, asked.get("user_id", ""), server, until) if may_lean else []
        asked["messages"] = [*earlier, {"role": "user", "text": prompt}]
        asked |= {"profile": not chat.get("profiled"), "limit": 1, **_leaving_out(event, chat)}
        asked["keep_query"] = "if_captured" if event.may_keep_prompt() else "never"
        reply = server.ask("recall", asked, until=until)
        chat["profiled"] = True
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
    chat.update({"cited": [], "briefed": False, "profiled": False, "holds_since": now()})


def _ends_of(prompt: str) -> str:
    """The server finds the ask in a paste, but it must get there within the hook's time."""
    if len(prompt) > LONGEST_PROMPT:
        prompt = f"{prompt[: LONGEST_PROMPT // 2]}\n\n{prompt[-LONGEST_PROMPT // 2 :]}"
    return storable(prompt).strip()


def _earlier(
    event: HookEvent, chat: ChatState, user_id: str, server: Server, until: float
) -> list[Any]:
    """The turns that a short prompt may lean on. They come from the server, so that no words wait
    in the hook's state, where no erasure would reach them."""
    wanted = {"session_id": event.session_id, "since": chat.get("holds_since", "")}
    wanted |= {"user_id": user_id, "kind": "message", "order": "newest"}
    given = "&".join(f"{name}={_escaped(value)}" for name, value in wanted.items() if value)
    turns = server.ask(f"records?{given}&limit={EARLIER_TURNS}", until=until)["results"]
    return [{"role": turn["role"], "text": turn["text"]} for turn in reversed(turns)]


def _escaped(value: str) -> str:
    """For a URL. The standard library's function takes longer to import than the hook to run."""
    return "".join(f"%{byte:02X}" for byte in value.encode(errors="replace"))


def _leaving_out(event: HookEvent, chat: ChatState) -> dict[str, Any]:
    cited = {"citations": [dict(zip(_CITED, each, strict=True)) for each in chat.get("cited", ())]}
    if since := chat.get("holds_since"):
        held = {"session_id": event.session_id, "occurred_at": {"gte": since}}
        return {"exclude": cited, "filters": {"not": held}}
    return {"exclude": {**cited, "session_ids": [event.session_id]}}
