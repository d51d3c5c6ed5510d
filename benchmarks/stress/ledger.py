"""What clients were told, and whether the server kept to it.

Every text ends in a mark that names its owner, so that it can be recognised wherever it turns up.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

MARK = re.compile(r"zq\d+x\d+x\d+q")


@dataclass
class Account:
    """One end user of one project. Only one client acts for it, so its history has one order."""

    project: int
    user: int
    written: int = 0
    held: dict[str, str] = field(default_factory=dict)
    """Texts by record id: acknowledged, and not asked to be erased."""
    erased: set[str] = field(default_factory=set)
    """The marks of texts whose erasure was acknowledged."""
    unanswered: list[list[str]] = field(default_factory=list)
    """Writes that got no reply. Each may be there or not, but only as a whole."""

    @property
    def user_id(self) -> str:
        return f"user-{self.user}"  # Every project has users of the same names.

    @property
    def _prefix(self) -> str:
        return f"zq{self.project}x{self.user}x"

    def mark(self, text: str) -> str:
        self.written += 1
        return f"{text} {self._prefix}{self.written}q"

    def note_erased(self, texts: Iterable[str]) -> None:
        self.erased.update(MARK.findall(" ".join(texts)))

    def strays(self, reply: str) -> list[str]:
        """The marks in a reply that are someone else's, or were erased."""
        marks = MARK.findall(reply)
        return [mark for mark in marks if not mark.startswith(self._prefix) or mark in self.erased]

    def losses(self, stored: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
        """`stored` is all of its project's records, by id."""
        for record_id, text in self.held.items():
            found = stored.get(record_id, {})
            if (found.get("text"), found.get("user_id")) != (text, self.user_id):
                yield f"{record_id} was acknowledged as {text!r}, and is now {found or 'missing'}"
        texts = {record["text"] for record in stored.values()} if self.unanswered else set()
        for batch in self.unanswered:
            if 0 < len(texts.intersection(batch)) < len(batch):
                yield f"Only a part of this write was stored: {batch}"
