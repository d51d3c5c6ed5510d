"""What hooks keep between runs. It is for this user alone, and bounded."""

# ruff: noqa: PTH103, PTH108, PTH110, PTH111, PTH116, PTH118, PTH123, PTH208
from __future__ import annotations

import json
import os
import sys
import time

from ..credentials import write_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    class ChatState(TypedDict, total=False):
        briefed: bool
        profiled: bool
        """It has been given the user's profile."""
        cited: list[list[Any]]
        """The record, version, start and end of each excerpt that the chat has been given."""
        holds_since: str
        """When it was last compacted or cleared. It has lost its turns from before."""
        muted: bool
        """Its transcript may have unread turns that were said with capture off."""
        place: list[Any]
        """The offset, `follows` and id of the prompt at which the next read starts."""
        source: str
        """The `source` of its last event, to know that event if it comes twice."""
        answered: str
        """The id and checksum of the last prompt that was recalled for."""
        forked: bool
        """Its transcript opens with another chat's turns, and has not been read yet."""
        seen: list[str]
        """The ids of its latest turns."""
        awaited: dict[str, str]
        """Ids of replies that an event gave before the transcript did, by their text's digest."""


DAY = 86_400
CHAT_DAYS = 90
MOST_CHATS = 1000
MOST_WITHHELD = 10_000


def path(*names: str) -> str:
    base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_STATE_HOME")
    return os.path.join(base or os.path.expanduser("~/.local/state"), "quoth", *names)


def make(*names: str) -> str:
    os.makedirs(path(), 0o700, exist_ok=True)
    os.makedirs(path(*names), 0o700, exist_ok=True)
    return path(*names)


def listing(*names: str) -> list[str]:
    try:
        return sorted(os.listdir(path(*names)))
    except OSError:
        return []


def read(file: str) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    try:
        with open(file, "rb") as source:
            return {**json.load(source)}
    except (OSError, ValueError, TypeError):
        return {}


def remove(file: str) -> None:
    try:
        os.unlink(file)
    except FileNotFoundError:
        return


def prune(name: str, *, days: int, files: int, size: int) -> None:
    """Keep the newest files under a folder, within an age, a number and a size in bytes."""
    found = []
    for folder, _, names in os.walk(path(name)):
        for file in (os.path.join(folder, each) for each in names):
            try:
                found.append((os.stat(file), file))
            except FileNotFoundError:  # Another hook took it.
                continue
    found.sort(key=lambda pair: (pair[0].st_mtime_ns, pair[1]), reverse=True)
    for count, (about, file) in enumerate(found):
        size -= about.st_size
        if count >= files or size < 0 or about.st_mtime < time.time() - days * DAY:
            remove(file)


def prune_chats() -> None:
    prune("chats", days=CHAT_DAYS, files=2 * MOST_CHATS, size=64 << 20)  # Each has a lock file.
    prune("withheld", days=CHAT_DAYS, files=MOST_WITHHELD, size=0)


def turns_seen() -> set[str]:
    """The ids of every chat's latest turns."""
    files = (name for name in listing("chats") if name.endswith(".json"))
    return {turn for name in files for turn in read(path("chats", name)).get("seen", ())}


def withhold(mark: str) -> None:
    """Note a prompt that was said with capture off, as an empty file."""
    os.close(os.open(os.path.join(make("withheld"), mark), os.O_WRONLY | os.O_CREAT, 0o600))


def is_withheld(mark: str) -> bool:
    return os.path.exists(path("withheld", mark))


def note_fault(message: str | None) -> None:
    """Hooks say nothing to the agent, so `quoth doctor` reports how the last one went."""
    if message is None:
        remove(path("fault.json"))
    else:
        write_private(os.path.join(make(), "fault.json"), json.dumps({"message": message[:500]}))


def last_fault() -> str | None:
    return read(path("fault.json")).get("message")


class Chat:
    """One chat's state, locked for the length of a `with` block and saved if that ends well."""

    def __init__(self, session_id: str) -> None:
        plain = session_id.isascii() and session_id.replace("-", "").isalnum()
        if not plain or len(session_id) > 100:
            from hashlib import sha256

            session_id = sha256(session_id.encode(errors="replace")).hexdigest()
        self._file = os.path.join(make("chats"), session_id)

    def __enter__(self) -> ChatState:
        self._lock = os.open(f"{self._file}.lock", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(self._lock, msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(self._lock, fcntl.LOCK_EX)
        self._values: ChatState = read(f"{self._file}.json")  # type: ignore[assignment]
        self._saved = json.dumps(self._values)
        return self._values

    def __exit__(self, fault: object, *details: object) -> None:
        try:
            if fault is None and (text := json.dumps(self._values)) != self._saved:
                write_private(f"{self._file}.json", text)
        finally:
            os.close(self._lock)
