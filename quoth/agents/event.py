"""What an agent tells a hook, and the settings that the hook takes from the environment."""

from __future__ import annotations

import json
import os
import time

from .. import workspace


class HookEvent:
    """A field that is missing, or is not text, is empty."""

    def __init__(self, sent: bytes, arguments: list[str]) -> None:
        given = json.loads(sent.decode(errors="replace").removeprefix("\ufeff"))
        fields = {name: value for name, value in {**given}.items() if isinstance(value, str)}
        self.name: str = fields.get("hook_event_name", "")
        self.source: str = fields.get("source", "")
        self.prompt: str = fields.get("prompt", "")
        self.reply: str = fields.get("last_assistant_message", "")
        self.session_id = one_line(fields.get("session_id", ""))
        self.transcript = os.path.expanduser(fields.get("transcript_path", ""))  # noqa: PTH111
        self.turn: str = fields.get("prompt_id") or fields.get("turn_id", "")
        self.in_subagent = bool(fields.get("agent_id"))
        like_codex = "turn_id" in fields or "rollout-" in self.transcript
        named = [agent for agent in ("claude-code", "codex") if agent in arguments]
        self.agent = named[0] if named else "codex" if like_codex else "claude-code"
        # Claude Code's `cwd` follows its shell's `cd`. This variable stays where the chat began.
        began = os.environ.get("CLAUDE_PROJECT_DIR") if self.agent == "claude-code" else None
        self.folder: str = began or fields.get("cwd") or os.getcwd()  # noqa: PTH109

    def may_keep_prompt(self) -> bool:
        """Claude Code names a transcript that it will never write, so its variable has to tell."""
        is_saved = self.transcript and not os.environ.get("CLAUDE_CODE_STARTER_SAVES_NOTHING")
        return bool(is_saved) and is_capturing()

    def owner(self) -> dict[str, str]:
        """It has no `agent_id`, which would hide one agent's turns from the other."""
        owner = {
            "user_id": os.environ.get("QUOTH_USER_ID", "").strip(),
            "workspace": workspace.named() or workspace.find(self.folder)[0] or workspace.HOME,
        }
        return {name: value for name, value in owner.items() if value}


def agent_name() -> str:
    """What work is handed to this agent under, if not its product's name."""
    return one_line(os.environ.get("QUOTH_AGENT", ""))


def is_capturing() -> bool:
    """A value that is not understood stops capture, since whoever set it meant something."""
    return os.environ.get("QUOTH_CAPTURE", "").strip().lower() in ("", "on", "1", "true", "yes")


def number_from(variable: str, default: float) -> float:
    """A bad value gives the default, as a hook must not fail."""
    try:
        value = float(os.environ.get(variable, ""))
    except ValueError:
        return default
    return value if 0 < value < 1e6 else default


def storable(text: str) -> str:
    """Without the NULs and halves of surrogate pairs that the server refuses."""
    return text.encode(errors="replace").decode().replace("\0", "")


def one_line(name: str) -> str:
    return "".join(filter(str.isprintable, name[:256])).strip()


def now() -> str:
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{nanoseconds // 1000:06}Z"
