"""A memory provider for Hermes Agent. `python -m quoth.frameworks.hermes` adds it as a plugin."""

import os
from concurrent.futures import wait
from typing import Any

from ..client import Client
from ..credentials import DEFAULT_URL
from ..extras import require
from ..types.errors import InvalidInput
from .agent_memory import CHAT_TURNS, AgentMemory, Said, Turn

require("hermes_constants", "hermes-agent")

from agent.memory_provider import MemoryProvider
from agent.secret_scope import get_secret
from hermes_constants import get_hermes_home

UNATTENDED = ("cron", "subagent", "curator")
PLUGIN = {
    "__init__.py": "from quoth.frameworks.hermes import QuothMemoryProvider, register\n",
    "plugin.yaml": "name: quoth\ndescription: Self-hosted memory, verbatim, dated and cited\n",
}


class _Memory(AgentMemory[None]):
    _agent = "quoth-hermes"

    def recall(self, thread: str, chat: list[Said]) -> str:
        session = self._session_of(None, thread)
        return self._context(Turn(session, recall=self._recall(session, chat)))

    def store(self, thread: str, new: list[Said]) -> None:
        """Hermes calls this on a thread of its own, which it waits for when it exits."""
        wait(self._store(self._session_of(None, thread), new), self._timeout)


class QuothMemoryProvider(MemoryProvider):  # type: ignore[misc]
    """Hermes places the context itself, and hands over a turn only once it is complete."""

    name = "quoth"
    _memory: _Memory | None = None

    def is_available(self) -> bool:
        return bool(get_secret("QUOTH_API_KEY"))

    def get_config_schema(self) -> list[dict[str, Any]]:
        fields: list[dict[str, Any]] = [
            {"key": "url", "description": "Quoth's address", "default": DEFAULT_URL},
            {"key": "api_key", "description": "A key that may read and write", "secret": True},
            {"key": "user_id", "description": "Your user id in Quoth"},
        ]
        return [
            one | {"env_var": f"QUOTH_{one['key'].upper()}", "required": True} for one in fields
        ]

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        return []

    def initialize(self, session_id: str, **run: Any) -> None:
        self.on_session_switch(session_id)
        # They come from Hermes, as one gateway may serve several profiles, each with its own key.
        url, key = get_secret("QUOTH_URL") or DEFAULT_URL, get_secret("QUOTH_API_KEY")
        with Client(url, key) as client:
            self._memory = _Memory(client, user_id=_user_of(run), store=_is_attended(run))

    def on_session_switch(self, new_session_id: str, **how: Any) -> None:
        self._thread = new_session_id
        self._chat: list[Said] = []

    def on_pre_compress(self, messages: list[dict[str, Any]]) -> str:
        self._chat = []  # What leaves the prompt must be recalled again.
        return ""

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        chat = [*self._chat, Said("user", query)]
        return self._memory.recall(session_id or self._thread, chat) if self._memory else ""

    def sync_turn(
        self, user_content: str, assistant_content: str, *, session_id: str = "", **rest: Any
    ) -> None:
        new = [Said("user", user_content), Said("assistant", assistant_content)]
        self._chat = [*self._chat, *new][-CHAT_TURNS:]
        if self._memory:
            self._memory.store(session_id or self._thread, new)


def register(plugins: Any) -> None:
    plugins.register_memory_provider(QuothMemoryProvider())


def _user_of(run: dict[str, Any]) -> str:
    """Each person who writes to a gateway is a user, and never the owner by default."""
    if sender := run.get("user_id"):
        return f"{run['platform']}:{sender}" if run.get("platform") else str(sender)
    if owner := get_secret("QUOTH_USER_ID"):
        return str(owner)
    raise InvalidInput(
        "is missing. Set QUOTH_USER_ID, or run `hermes memory setup`.", field="user_id"
    )


def _is_attended(run: dict[str, Any]) -> bool:
    """Hermes calls every run `primary`, so the platform and a board's worker are looked at too."""
    is_primary = run.get("agent_context", "primary") == "primary"
    is_worker = run.get("platform") in UNATTENDED or os.environ.get("HERMES_KANBAN_TASK")
    return is_primary and not is_worker


def add_plugin() -> None:
    folder = get_hermes_home() / "plugins" / "quoth"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in PLUGIN.items():
        (folder / name).write_text(text, encoding="utf-8")
    print(f"Added {folder}. Now run `hermes memory setup`, and choose quoth.")


if __name__ == "__main__":
    add_plugin()
