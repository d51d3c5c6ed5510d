"""Quoth's entries in each kind of file. Each kind can `add` them, `remove` them and list them."""

import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from .files import UnsafeToEdit
from .json_text import JsonText, Route

NAME = "quoth"
CAPTURE = "QUOTH_CAPTURE"
HOOK_SECONDS = 10

# Codex's table with its subtables, up to the comments that lead into the next one.
_TABLE = re.compile(
    r"(?m)(?:^\n)?^[ \t]*\[mcp_servers\.quoth(?:\.[\w.]+)?\].*\n?"
    r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s\[#].*\n?)*"
)


def program() -> list[str]:
    """By its absolute path, since an agent that a desktop starts has another PATH."""
    for script in (Path(sys.executable).with_name(NAME), Path(sys.argv[0])):
        script = script.with_suffix(".exe") if os.name == "nt" else script
        if script.stem == NAME and script.is_file():
            return [script.absolute().as_posix()]
    return [sys.executable, "-P", "-m", NAME]


@dataclass(frozen=True, slots=True)
class Hooks:
    agent: str
    events: tuple[str, ...]

    def add(self, text: str) -> str:
        document = JsonText(text, comments=False)
        command = shlex.join([*program(), "hook", self.agent])
        for event in self.events:
            if found := [route for route, _ in _handlers(document) if route[1] == event]:
                document.set([*found[0], "command"], command)
            else:
                handler = {"type": "command", "command": command, "timeout": HOOK_SECONDS}
                groups = document.get(["hooks", event], list)
                document.set(["hooks", event, len(groups)], {"hooks": [handler]})
        return document.text

    def remove(self, text: str) -> str:
        document = JsonText(text, comments=False)
        found = list(_handlers(document))
        for route, _ in reversed(found):
            is_alone = len(document.get(route[:-1], list)) == 1
            document.remove(route[:-2] if is_alone else route)
        return document.text if found else text

    def programs(self, text: str) -> list[str | None]:
        """What each entry runs, or None for one that is missing."""
        found = {route[1]: words[0] for route, words in _handlers(JsonText(text, comments=False))}
        return [found.get(event) for event in self.events]


@dataclass(frozen=True, slots=True)
class JsonServer:
    section: str = "mcpServers"
    comments: bool = False
    options: tuple[str, ...] = ()

    def add(self, text: str) -> str:
        document = JsonText(text, comments=self.comments)
        route = [self.section, NAME]
        if entry := document.get(route, dict):
            for name, value in _updates(entry, self.options).items():
                document.set([*route, name], value)
        else:
            document.set(route, {"type": "stdio", **_new_server(self.options)})
        return document.text

    def remove(self, text: str) -> str:
        if not self.programs(text)[0]:
            return text
        document = JsonText(text, comments=self.comments)
        document.remove([self.section, NAME])
        return document.text

    def programs(self, text: str) -> list[str | None]:
        servers = JsonText(text, comments=self.comments).get([self.section], dict)
        return [_program_of(servers.get(NAME))]


@dataclass(frozen=True, slots=True)
class TomlServer:
    """A table of its own is added and removed as text, which moves no comment. Other shapes, such
    as an inline table, are left to tomlkit. Either way the result is read back and compared."""

    options: tuple[str, ...] = ()

    def add(self, text: str) -> str:
        wanted = _toml(text)
        entry = wanted["mcp_servers"].setdefault(NAME, {})
        is_new = not entry
        changes = _new_server(self.options) if is_new else _updates(entry, self.options)
        # Codex passes a server only the variables that are listed.
        if isinstance(passed := entry.get("env_vars", []), list) and CAPTURE not in passed:
            changes["env_vars"] = [*passed, CAPTURE]
        entry.update(changes)
        table = tomlkit.dumps({"mcp_servers": {NAME: changes}})
        for simple in (text, f"{text}\n{table}" if text else table):
            if _reads_as(simple, wanted):
                return simple
        with suppress(TOMLKitError, ValueError):
            document: Any = tomlkit.parse(text)
            if is_new:
                document["mcp_servers"][NAME] = tomlkit.inline_table()
            document["mcp_servers"][NAME].update(changes)
            text = document.as_string()
        return _checked(text, wanted)

    def remove(self, text: str) -> str:
        if not self.programs(text)[0]:
            return text
        wanted = _toml(text)
        del wanted["mcp_servers"][NAME]
        if _reads_as(simple := _TABLE.sub("", text), wanted):
            return simple
        with suppress(TOMLKitError, ValueError):
            document: Any = tomlkit.parse(text)
            del document["mcp_servers"][NAME]
            text = document.as_string()
        return _checked(text, wanted)

    def programs(self, text: str) -> list[str | None]:
        return [_program_of(_toml(text)["mcp_servers"].get(NAME))]


def _new_server(options: tuple[str, ...]) -> dict[str, Any]:
    command, *arguments = program()
    entry: dict[str, Any] = {"command": command, "args": [*arguments, "mcp", *options]}
    # Some agents pass a server few of their variables, and this one says where the key is.
    if folder := os.environ.get("XDG_CONFIG_HOME"):
        entry["env"] = {"XDG_CONFIG_HOME": folder}
    return entry


def _updates(entry: Any, options: tuple[str, ...]) -> dict[str, Any]:
    """Options and variables that the user added stay, and have the last word."""
    if not _program_of(entry):
        raise UnsafeToEdit(
            f"it has a server named {NAME} that does not run `quoth mcp`; rename that"
        )
    command, *arguments = program()
    given = entry["args"][entry["args"].index("mcp") + 1 :]
    missing = [option for option in options if option not in given]
    return {"command": command, "args": [*arguments, "mcp", *missing, *given]}


def _program_of(entry: object) -> str | None:
    if isinstance(entry, dict) and isinstance(entry.get("args"), list):
        words = [str(word) for word in (entry.get("command"), *entry["args"])]
        return words[0] if _runs(words, "mcp") else None
    return None


def _handlers(document: JsonText) -> Iterator[tuple[Route, list[str]]]:
    for event, groups in document.get(["hooks"], dict).items():
        for at, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for place, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict) and _runs(words := _words(handler), "hook"):
                    yield ["hooks", event, at, "hooks", place], words


def _words(handler: dict[str, Any]) -> list[str]:
    """Empty for a command that does more than run one program, which is the user's own."""
    with suppress(ValueError):
        words = shlex.split(str(handler.get("command")))
        if "hook" in words[-2:]:
            return words
    return []


def _runs(words: list[str], command: str) -> bool:
    if command not in words:
        return False
    before = words[: words.index(command)]
    is_script = len(before) == 1 and PureWindowsPath(before[0]).stem == NAME
    return is_script or before[1:] in (["-m", NAME], ["-P", "-m", NAME])


def _toml(text: str) -> dict[str, Any]:
    try:
        values: dict[str, Any] = {"mcp_servers": {}} | tomllib.loads(text, parse_float=str)
    except tomllib.TOMLDecodeError as error:
        raise UnsafeToEdit(f"it is not valid TOML ({error})") from None
    if not isinstance(values["mcp_servers"], dict):
        raise UnsafeToEdit("mcp_servers is not a table")
    return values


def _reads_as(text: str, wanted: dict[str, Any]) -> bool:
    with suppress(UnsafeToEdit):
        return _toml(text) == wanted
    return False


def _checked(text: str, wanted: dict[str, Any]) -> str:
    if not _reads_as(text, wanted):
        raise UnsafeToEdit("mcp_servers is written in a way that cannot be edited safely")
    return text
