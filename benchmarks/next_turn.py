"""Follow-ups, changes of topic and long pastes: python -m benchmarks.next_turn [--misses]

Each is recalled from `messages`, and by the plain ways of making a query from a chat.
"""

import re
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from quoth import Memory

SET = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
PASTE_LENGTHS = (2000, 21_600)

Case = tuple[str, list[str]]  # The memory that is needed, and a chat that ends with the user.


def as_messages(turns: list[str]) -> dict[str, Any]:
    roles = ["user", "assistant"] * len(turns)
    messages = [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)]
    return {"messages": messages, "profile": False}


def pasted(asks: list[list[str]]) -> Iterator[Case]:
    """Each ask before, amid and after each paste. Every other one has no blank line around it."""
    for number, (needed, ask) in enumerate(asks):
        for kind, body in enumerate(SET["pastes"].values()):
            length, gap = PASTE_LENGTHS[(number + kind) % 2], "\n" * (1 + number % 2)
            copies = [_varied(body, copy) for copy in range(length // len(body) + 1)]
            for place in (0, len(copies) // 2, len(copies)):
                before, after = "".join(copies[:place]).strip(), "".join(copies[place:]).strip()
                yield needed, [gap.join([before, ask, after]).strip()]


def _varied(body: str, copy: int) -> str:
    """Each copy's sentences are numbered, as exact repeats would give the paste away."""
    return re.sub(r"(?<=[a-z])(?=[.?]\s)", f" {copy}", body)


METHODS: dict[str, Callable[[list[str]], dict[str, Any]]] = {
    "messages": as_messages,
    "last turn": lambda turns: {"query": _ends(turns[-1])},
    "last three turns": lambda turns: {"query": _ends("\n".join(turns[-3:]))},
}


def _ends(text: str) -> str:
    return text if len(text) <= 1000 else f"{text[:499]}\n{text[-499:]}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
        memory.remember_many(
            [
                {"text": text, "external_id": name, "session_id": name}
                for name, text in SET["memories"].items()
            ],
            wait=True,
        )
        for part in ("development", "held_out"):
            kinds = {
                kind: [(needed, turns) for needed, *turns in SET[part][kind]]
                for kind in ("follow_ups", "new_topics")
            }
            for kind, cases in (kinds | {"pastes": list(pasted(SET[part]["asks"]))}).items():
                figures = [f"{name} {score(memory, name, cases)}" for name in METHODS]
                print(f"{part}, {len(cases)} {kind}: {'; '.join(figures)}")


def score(memory: Memory, method: str, cases: list[Case]) -> str:
    """In how many cases the memory is the first hit, and in how many among the first three."""
    first = near = 0
    for needed, turns in cases:
        recall = memory.recall(**METHODS[method](turns), limit=3, context=False)
        found = [hit.external_id for hit in recall.hits]
        first, near = first + (found[:1] == [needed]), near + (needed in found)
        if "--misses" in sys.argv and method == "messages" and found[:1] != [needed]:
            print(f"  {needed}: {recall.asked!r:.300} found {found}")
    return f"{first}/{near}"


if __name__ == "__main__":
    main()
