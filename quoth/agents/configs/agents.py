"""Where each agent keeps its configuration, and what setup and uninstall do to those files."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from . import files
from .entries import Hooks, JsonServer, TomlServer
from .files import FileEdit, UnsafeToEdit

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact")
HOOKED = ("--no-brief",)  # A hook gives the brief.


class LeftAlone(Exception):
    """A file was not changed. The message names it, and says why."""


@dataclass(frozen=True, slots=True)
class Config:
    path: Path
    entries: Hooks | JsonServer | TomlServer

    def to_install(self) -> FileEdit:
        with naming(self.path):
            before = files.read(self.path)
            return self._change(before, files.edited(before, self.entries.add))

    def to_uninstall(self) -> FileEdit:
        with naming(self.path):
            before = files.read(self.path)
            if not any(self.programs()):
                return FileEdit(self.path, before, before)
            return self._change(before, self._without_quoth(before))

    def programs(self) -> list[str | None]:
        with naming(self.path):
            content = files.read(self.path) or b""
            return self.entries.programs(content.decode("utf-8-sig", "replace"))

    def mentions_quoth(self) -> bool:
        with suppress(OSError, UnsafeToEdit):
            return b"quoth" in (files.read(self.path) or b"")
        return False

    def _without_quoth(self, content: bytes | None) -> bytes | None:
        """If nothing else has changed since setup, the file is exactly what it was before."""
        originals: list[bytes | None] = [copy.read_bytes() for copy in files.backups(self.path)]
        for original in reversed(originals or [None]):
            with suppress(UnsafeToEdit):
                is_clean = files.edited(original, self.entries.remove) == (original or b"")
                if is_clean and files.edited(original, self.entries.add) == content:
                    return original
        return files.edited(content, self.entries.remove)

    def _change(self, before: bytes | None, after: bytes | None) -> FileEdit:
        if before != after:
            files.require_writable(self.path)
        if after is None and self.path.is_symlink():
            after = files.edited(before, self.entries.remove)
        return FileEdit(self.path, before, after)


def configs() -> dict[str, list[Config]]:
    home = Path.home()
    claude = _folder("CLAUDE_CONFIG_DIR", home / ".claude")
    codex = _folder("CODEX_HOME", home / ".codex")
    return {
        "claude-code": [
            Config(claude / "settings.json", Hooks("claude-code", (*EVENTS, "SessionEnd"))),
            Config(_folder("CLAUDE_CONFIG_DIR", home) / ".claude.json", JsonServer(options=HOOKED)),
        ],
        "codex": [
            Config(codex / "hooks.json", Hooks("codex", EVENTS)),
            Config(codex / "config.toml", TomlServer(HOOKED)),
        ],
        "cursor": [Config(home / ".cursor/mcp.json", JsonServer(comments=True))],
        "vscode": [
            Config(_applications() / "Code/User/mcp.json", JsonServer("servers", comments=True))
        ],
    }


def has_server(agent: str) -> bool:
    """Whether setup gave the agent an MCP server whose program is still there."""
    with suppress(LeftAlone):
        servers = (each for each in configs()[agent] if not isinstance(each.entries, Hooks))
        return any(name and shutil.which(name) for each in servers for name in each.programs())
    return False


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn a fault in reading or editing a file into a `LeftAlone` that has its path."""
    try:
        yield
    except UnsafeToEdit as error:
        raise LeftAlone(f"{path} was left alone: {error}.") from None
    except OSError as error:
        raise LeftAlone(f"{path} was left alone: {error.strerror}.") from None


def _applications() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return _folder("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME", Path.home() / ".config")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
