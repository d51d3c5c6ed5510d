"""What is measured, and the target for each."""

import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from quoth.engine.embeddings.embedders import OnnxEmbedder
from quoth.engine.memory import Memory
from quoth.engine.recall.index.cache import IndexCache

from ..peers import Baseline, Mem0
from ..peers.peer import spoken
from .cold import cold_start
from .server import Client, serving
from .stores import SMALL, USER, Stores
from .timing import Figure, Ratio, Side, Times, in_turns, timed

HITS = 10
CLIENTS = 8
INDEXED, BATCH = 1200, 100

Results = Iterator[Ratio | Figure]


def embedding(stores: Stores) -> Results:
    with _recalling(stores, "small") as quoth:
        ours, alone = in_turns(stores.questions * 3, quoth, timed(OnnxEmbedder().embed_query))
    yield Ratio.within(f"{SMALL} messages, against embedding the query alone", ours, alone, 3)


def baseline(stores: Stores, name: str) -> Results:
    size, originals = stores.sizes[name], stores.messages[: stores.sizes[name]]
    repeats = np.arange(size) % len(originals)
    with _recalling(stores, name) as quoth, closing(Baseline()) as peer:
        vectors = peer.embedder.embed_passages([*map(spoken, originals)])
        peer.index([originals[at] for at in repeats], vectors[repeats])
        ours, theirs = in_turns(stores.questions, quoth, timed(partial(peer.search, k=HITS)))
    yield Ratio.faster(f"{size:,} messages, against the baseline", ours, theirs, 4)


def mem0(stores: Stores) -> Results:
    with _recalling(stores, "small") as quoth, closing(Mem0()) as peer:

        def search(query: str) -> float:
            peer.search(query, HITS)
            return peer.seconds

        peer.index(stores.messages[:SMALL])
        ours, theirs = in_turns(stores.questions[:100], quoth, search)
    yield Ratio.faster(f"{SMALL} messages, against {peer.name}", ours, theirs, 4)
    yield Figure(f"How {peer.name} ran", peer.setup)


def million(stores: Stores) -> Results:
    size, against = stores.sizes["huge"], stores.sizes["large"]
    with _recalling(stores, "huge") as huge, _recalling(stores, "large") as large:
        ours, theirs = in_turns(stores.questions[:100], huge, large)
    yield Ratio.within(f"{size:,} messages, against {against:,}", ours, theirs, 12)
    first = cold_start(stores.path("huge"), stores.questions)
    yield Figure(f"First recall, {size:,} messages", f"{first.seconds:.1f} s")
    if (held := first.bytes_a_passage) is not None:
        name = f"Memory a passage, at {size:,}"
        yield Ratio(name, held, "at most", 1000, "{:,.0f} bytes", "resident growth", "")


def http(stores: Stores) -> Results:
    with serving({name: stores.path(name) for name in ("small", "medium")}) as (port, keys):
        ask = partial(_asking, stores, port, keys)
        with ask("medium") as medium, ask("small") as small:
            ours, theirs = in_turns(stores.questions, medium, small)
        size = stores.sizes["medium"]
        yield Ratio.within(f"{size:,} messages against {SMALL}, over HTTP", ours, theirs, 2)
        for name in keys:

            def work(client: int, name: str = name) -> list[float]:
                with ask(name) as side:
                    return [*map(side, stores.questions[client % 2 :: 2])]

            started = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as pool:
                times = Times([each for taken in pool.map(work, range(CLIENTS)) for each in taken])
            rate = len(times.seconds) / (time.perf_counter() - started)
            label = f"HTTP, {CLIENTS} clients at once, {stores.sizes[name]:,} messages"
            yield Figure(label, f"{rate:.0f} recalls a second, {times}")


def crowd(stores: Stores) -> Results:
    with _recalling(stores, "crowd") as among, _recalling(stores, "small") as alone:
        ours, theirs = in_turns(stores.questions * 2, among, alone)
    name = f"One user among {stores.users:,}, against that user alone"
    yield Ratio.within(name, ours, theirs, 1.5)


def after_write(stores: Stores) -> Results:
    path, messages = Path(stores.scratch.name) / "written.db", cycle(stores.messages)
    shutil.copyfile(stores.path("large"), path)
    with Memory(path, cache=IndexCache()) as memory:
        recall = _recall(stores, memory, stores.sizes["large"])

        def write_then_recall(query: str) -> float:
            memory.remember_many([next(messages) | {"user_id": USER, "external_id": None}])
            return recall(query)

        ours, warm = in_turns(stores.questions, write_then_recall, recall)
    name = f"A recall straight after a write, against a warm one, at {stores.sizes['large']:,}"
    yield Ratio.within(name, ours, warm, 2)


def indexing(stores: Stores) -> Results:
    embedder, messages = OnnxEmbedder(), stores.messages[:INDEXED]
    ours = raw = 0.0
    with Memory(Path(stores.scratch.name) / "indexed.db", embedding_model=embedder) as memory:
        for at in range(0, len(messages), BATCH):
            batch, started = messages[at : at + BATCH], time.perf_counter()
            if not memory.remember_many(batch, wait=True).embedded:
                raise RuntimeError("A batch was not embedded.")
            stored = time.perf_counter()
            embedder.embed_passages([*map(spoken, batch)])
            ours, raw = ours + stored - started, raw + time.perf_counter() - stored
    rates = [f"{len(messages) / seconds:.0f} messages a second" for seconds in (ours, raw)]
    name = "Indexing, against the embedder's raw rate"
    yield Ratio(name, raw / ours, "at least", 0.75, "{:.0%}", *rates)


def cold(stores: Stores) -> Results:
    for name in ("small", "large"):
        first = cold_start(stores.path(name), stores.questions)
        label = f"First recall, {stores.sizes[name]:,} messages"
        yield Figure(label, f"{1000 * first.seconds:,.0f} ms")


def _recall(stores: Stores, memory: Memory, records: int) -> Side:
    recall = partial(memory.recall, user_id=USER, limit=HITS, now=stores.now)
    first = recall(stores.questions[0])
    _require_full_search(first.mode, first.searched, records)
    return timed(recall)


@contextmanager
def _recalling(stores: Stores, name: str) -> Iterator[Side]:
    with Memory(stores.path(name), cache=IndexCache()) as memory:
        yield _recall(stores, memory, stores.sizes.get(name, SMALL))


@contextmanager
def _asking(stores: Stores, port: int, keys: dict[str, str], name: str) -> Iterator[Side]:
    def recall(query: str) -> None:
        body = {"query": query, "user_id": USER, "now": stores.now.isoformat()}
        reply = client.call("recall", body)
        _require_full_search(reply["mode"], reply["searched"], stores.sizes[name])

    with closing(Client(port, keys[name])) as client:
        yield timed(recall)


def _require_full_search(mode: str, searched: int, records: int) -> None:
    if mode != "hybrid" or searched < records:  # Captured facts come on top.
        raise RuntimeError(f"Recall searched {searched} of {records} records, in {mode} mode.")


@dataclass(frozen=True, slots=True)
class Row:
    measure: Callable[[Stores], Results]
    stores: tuple[str, ...] = ()
    """Those that must be prepared for it."""


ROWS = {
    "baseline": Row(partial(baseline, name="small")),
    "mem0": Row(mem0),
    "embedding": Row(embedding),
    "large": Row(partial(baseline, name="large"), ("large",)),
    "million": Row(million, ("large", "huge")),
    "http": Row(http, ("medium",)),
    "crowd": Row(crowd, ("crowd",)),
    "write": Row(after_write, ("large",)),
    "indexing": Row(indexing),
    "cold": Row(cold, ("large",)),
}
