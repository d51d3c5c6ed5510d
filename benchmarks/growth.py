"""Whether a write costs the same however much came before it: python -m benchmarks.growth

Turns are appended over HTTP to a real server, by session sync and by Mem0's add. Notes and
summaries go through the library. Embeddings are off, so that their time cannot hide the file's.
"""

import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

import httpx

from quoth.engine.memory import Memory
from tests.support.server import Server

from .speed.timing import Ratio, in_turns, timed
from .tables import print_heading, print_row

SHORT, LONG = 200, 20_000
WRITES = [f"Here is message number {number}." for number in range(60)]
BATCH = 1000

Send = Callable[[str, list[str]], httpx.Response]


def appending(send: Send, user: str, turns: int) -> Callable[[str], None]:
    """A client with a sliding window of four, whose session already has so many turns."""
    said = [f"Turn {number} was about the weather." for number in range(turns)]
    for at in range(0, turns, BATCH):
        send(user, said[at : at + BATCH]).raise_for_status()

    def append(text: str) -> None:
        said.append(f"{text} {len(said)}")
        send(user, said[-4:]).raise_for_status()

    return append


def report_appends(folder: Path) -> None:
    with Server(folder) as server, server.client(server.create_project()[1]) as api:

        def sync(user: str, texts: list[str]) -> httpx.Response:
            messages = [{"text": text} for text in texts]
            return api.put("sessions/chat", json={"user_id": user, "messages": messages})

        def add(user: str, texts: list[str]) -> httpx.Response:
            body = {"user_id": user, "messages": [{"role": "user", "content": t} for t in texts]}
            return api.post(f"{server.url}/mem0/v3/memories/add/", json=body)

        for name, send in (("Session sync", sync), ("Mem0's add", add)):
            sides = [timed(appending(send, f"{name} {size}", size)) for size in (LONG, SHORT)]
            title = f"{name}, at {LONG:,} turns against {SHORT}"
            print_row(*Ratio.within(title, *in_turns(WRITES, *sides), 1.5).cells)


def noting(memory: Memory, users: int) -> Callable[[str], object]:
    names = map(str, count())
    for _ in range(users // SHORT):
        notes = (
            {"text": "Likes tea", "kind": "note", "user_id": next(names)} for _ in range(SHORT)
        )
        memory.remember_many(notes)
    return lambda _: memory.remember("Likes tea", kind="note", user_id=next(names))


def summarizing(memory: Memory, turns: int) -> Callable[[str], None]:
    last: list[str] = []

    def roll(text: str) -> None:
        sources = [memory.remember(text).id, *last]
        links = [{"type": "derived_from", "record_id": source} for source in sources]
        last[:] = [memory.remember(f"So far: {text}", kind="summary", links=links).id]

    for number in range(turns):
        roll(f"Turn {number}")
    return roll


def report_library(folder: Path) -> None:
    for title, prepare, sizes in (
        (f"One note, for user {LONG:,} against user {SHORT}", noting, (LONG, SHORT)),
        ("A rolling summary, at 2,000 turns against 60", summarizing, (2000, 60)),
    ):
        paths = [folder / f"{prepare.__name__}-{size}.db" for size in sizes]
        memories = [Memory(path, embedding_model="none") for path in paths]
        sides = [timed(prepare(*pair)) for pair in zip(memories, sizes, strict=True)]
        print_row(*Ratio.within(title, *in_turns(WRITES, *sides), 1.5).cells)
        for memory in memories:
            memory.close()
    print(f"\nThe file with 2,000 summaries takes {paths[0].stat().st_size / 1e6:.1f} MB.")


def main() -> None:
    print_heading("", "Target", "Result", "Met", "Large", "Small")
    with tempfile.TemporaryDirectory(prefix="quoth-growth-") as folder:
        report_appends(Path(folder))
        report_library(Path(folder))


if __name__ == "__main__":
    main()
