"""Apart from recall's other types, so that a command need not load pydantic."""

from collections.abc import Mapping
from typing import Any


def in_file(start_line: int, end_line: int, page: int | None) -> str:
    """What follows a path in a citation: `:12-14`, `, page 3`, or nothing."""
    if not start_line:
        return f", page {page}" if page else ""
    return f":{start_line}" if end_line == start_line else f":{start_line}-{end_line}"


def start_of(document: Mapping[str, Any]) -> str:
    """For a hit's `document` as JSON has it."""
    return in_file(document["start_line"], document["start_line"], document.get("page"))
