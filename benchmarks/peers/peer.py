"""What every peer offers, and what they have in common."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

MODEL = "sentence-transformers/all-MiniLM-L6-v2"

Message = Mapping[str, Any]
"""A record as `Memory.remember_many` takes it. Peers read `external_id`, `text` and `speaker`."""


class Peer(Protocol):
    name: str
    setup: str
    """How it was run, to print beside its figures."""

    def index(self, messages: Sequence[Message]) -> None:
        """Hold these messages, in place of any from before."""

    def search(self, query: str, k: int) -> list[str]:
        """The external ids of the best `k` messages, best first."""

    def close(self) -> None: ...


def spoken(message: Message) -> str:
    """Peers have no field for a speaker, so they get the name as part of the text."""
    speaker, text = message.get("speaker"), message["text"]
    return f"{speaker}: {text}" if speaker else str(text)
