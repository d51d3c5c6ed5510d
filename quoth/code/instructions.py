"""The block in AGENTS.md that tells an agent about decisions. The rest of the file is not ours."""

import re
from pathlib import Path

from ..agents.configs import files
from .errors import CodeError

START, END = "<!-- quoth:decisions:start -->", "<!-- quoth:decisions:end -->"
BLOCK = f"""{START}
## Code decisions

This repository's decisions are kept in Quoth. Use the MCP tools, or the commands in brackets.

- Before you edit a file, read its decisions: `code_context` (`quoth code context FILE`).
- For a symbol's history and callers: `code_why` (`quoth code why SYMBOL`).
- When the user settles how some code must work, record it: `code_decide` (`quoth code decide`).
- Before you commit: `code_check` (`quoth code check --staged`). If it blocks, change the code or
  ask the user. Never override, supersede or retire a decision unless the user tells you to.
{END}
"""
_OURS = re.compile(rf"^{START}\r?$.*?^{END}(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)


def write(path: Path, *, remove: bool = False) -> bool:
    """False if the file was that way already."""
    try:
        before = files.read(path)
        after: bytes | None = files.edited(before, _without if remove else _with)
        if remove and not before:
            return False
        if remove and not after and not path.is_symlink():
            after = None  # The block was all that it held.
        if after != before:
            files.require_writable(path)
            files.FileEdit(path, before, after).apply()
    except (files.UnsafeToEdit, OSError) as error:
        raise CodeError(f"{path} was left alone: {error}.") from None
    return after != before


def _with(text: str) -> str:
    if found := _find(text):
        return text[: found.start()] + BLOCK + text[found.end() :]
    return f"{text}\n{BLOCK}" if text else BLOCK


def _without(text: str) -> str:
    if not (found := _find(text)):
        return text
    above, below = text[: found.start()], text[found.end() :]
    return above + below if below else above.removesuffix("\n")


def _find(text: str) -> re.Match[str] | None:
    found = _OURS.search(text)
    marks = re.findall(rf"^(?:{START}|{END})\r?$", text, re.MULTILINE)
    if len(marks) != (2 if found else 0):
        raise files.UnsafeToEdit("its Quoth markers do not make one pair")
    return found
