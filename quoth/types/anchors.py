"""Apart from the other results of decisions, so that a commit hook need not load pydantic."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Anchor:
    path: str
    symbol: str
    hash: str
    base_commit: str | None
    landed: bool
    """The default branch has been seen with this code."""

    def __str__(self) -> str:
        return f"{self.path}::{self.symbol}"
