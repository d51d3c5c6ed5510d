"""`quoth hook`. Whatever happens it exits 0, and soon: another status can block the prompt."""

from __future__ import annotations

import _thread
import os
import sys
import time

from .. import credentials
from . import context, outbox, state
from .event import HookEvent, is_capturing, number_from
from .wire import RequestFailure, Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

PROMPT_SECONDS = 2
OTHER_SECONDS = 5
GRACE_SECONDS = 0.5
RECALLS = ("SessionStart", "UserPromptSubmit")
SYNCS = ("Stop", "PreCompact", "SessionEnd")


class Deadline:
    """It ends the process, so it also covers a stdin that stays open, a lock and a name lookup."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self.allow(PROMPT_SECONDS)
        _thread.start_new_thread(self._watch, ())

    def allow(self, seconds: float) -> None:
        self.at = self._began + number_from("QUOTH_HOOK_TIMEOUT", seconds)

    def halfway(self) -> float:
        return (time.monotonic() + self.at) / 2

    def _watch(self) -> None:
        while (left := self.at + GRACE_SECONDS - time.monotonic()) > 0:
            time.sleep(left)
        os._exit(0)


def main(arguments: list[str]) -> NoReturn:
    try:
        deadline = Deadline()
        event = HookEvent(sys.stdin.buffer.read(), arguments)
        if event.name in RECALLS + SYNCS and event.session_id and not event.in_subagent:
            state.note_fault(_outcome(event, deadline))
    finally:
        os._exit(0)


def _outcome(event: HookEvent, deadline: Deadline) -> str | None:
    try:
        _handle(event, deadline)
    except (RequestFailure, credentials.NoCredentials) as error:
        return str(error)
    except Exception as error:
        return f"{event.name}: {type(error).__name__}: {error}"
    return None


def _handle(event: HookEvent, deadline: Deadline) -> None:
    if event.name != "UserPromptSubmit":
        deadline.allow(OTHER_SECONDS)
    _take_note(event, deadline.halfway())
    url, key = credentials.find()
    server, box = Server(url, key, f"quoth-hook/{event.agent}"), outbox.Outbox(url)
    if event.name in SYNCS:
        state.prune_chats()
        outbox.prune()
        if is_capturing():
            box.send(server, deadline.at, retry=True)
        return
    try:
        if is_capturing():  # First, so that this recall can find what was waiting.
            box.send(server, deadline.halfway())
    finally:
        with state.Chat(event.session_id) as chat:
            context.answer(event, chat, server, deadline.at)


def _take_note(event: HookEvent, until: float) -> None:
    """All that needs no server, so that it is done even when the server is down."""
    with state.Chat(event.session_id) as chat:
        is_repeat, chat["source"] = chat.get("source") == event.source, event.source
        if event.name == "PreCompact" or (event.source in ("compact", "clear") and not is_repeat):
            context.start_over(chat)
        if event.source == "fork":
            chat["forked"] = True
        # What was said while capture was off stays out, even if the chat is resumed with it on.
        muted = not is_capturing() or chat.get("muted", False)
        if event.name in SYNCS or (muted and is_capturing()):
            from . import capture

            box = None if muted else outbox.Outbox(credentials.find()[0])
            caught_up = capture.collect(event, chat, box, until)
            muted = muted and not caught_up
        chat["muted"] = muted
