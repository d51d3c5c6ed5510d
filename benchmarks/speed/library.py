"""What is measured in the library, and the target for each."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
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
from .stores import SMALL, USER, Stores, copy_store
from .timing import Figure, Ratio, Results, Side, in_turns, require_full_search, timed

HITS = 10
INDEXED, BATCH = 1200, 100


def embedding(stores: Stores) -> Results:
    with _recalling(stores, "small") as quoth:
        ours, alone = in_turns(stores.questions * 3, quoth, timed(OnnxEmbedder().embed_query))
    yield Ratio.within(f"{SMALL} messages, against embedding the query alone", ours, alone, 2)


def baseline(stores: Stores, name: str) -> Results:
    size, originals = stores.sizes[name], stores.messages[: stores.sizes[name]]
    repeats = np.arange(size) % len(originals)
    with _recalling(stores, name) as quoth, closing(Baseline()) as peer:
        vectors = peer.embedder.embed_passages([*map(spoken, originals)])
        peer.index([originals[at] for at in repeats], vectors[repeats])
        ours, theirs = in_turns(stores.questions, quoth, timed(partial(peer.search, k=HITS)))
    yield Ratio.faster(f"{size:,} messages, against the baseline", ours, theirs, 10)


def mem0(stores: Stores) -> Results:
    with _recalling(stores, "small") as quoth, closing(Mem0()) as peer:

        def search(query: str) -> float:
            peer.search(query, HITS)
            return peer.seconds

        peer.index(stores.messages[:SMALL])
        ours, theirs = in_turns(stores.questions[:100], quoth, search)
    yield Ratio.faster(f"{SMALL} messages, against {peer.name}", ours, theirs, 10)
    yield Figure(f"How {peer.name} ran", peer.setup)


def million(stores: Stores) -> Results:
    size, against = stores.sizes["huge"], stores.sizes["large"]
    with _recalling(stores, "huge") as huge, _recalling(stores, "large") as large:
        ours, theirs = in_turns(stores.questions[:100], huge, large)
    yield Ratio.within(f"{size:,} messages, against {against:,}", ours, theirs, 3)
    first = cold_start(stores.path("huge"), stores.questions)
    yield Figure(f"First recall, {size:,} messages", f"{1000 * first.seconds:,.0f} ms")
    if (held := first.bytes_a_passage) is not None:
        name = f"Memory a passage, at {size:,}"
        yield Ratio(name, held, "at most", 1000, "{:,.0f} bytes", "resident growth", "")


def crowd(stores: Stores) -> Results:
    with _recalling(stores, "crowd") as among, _recalling(stores, "small") as alone:
        ours, theirs = in_turns(stores.questions * 2, among, alone)
    name = f"One user among {stores.users:,}, against that user alone"
    yield Ratio.within(name, ours, theirs, 1.5)


def after_write(stores: Stores) -> Results:
    path, messages = Path(stores.scratch.name) / "written.db", cycle(stores.messages)
    copy_store(stores.path("large"), path)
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
    require_full_search(first.mode, first.searched, records)
    return timed(recall)


@contextmanager
def _recalling(stores: Stores, name: str) -> Iterator[Side]:
    with Memory(stores.path(name), cache=IndexCache()) as memory:
        yield _recall(stores, memory, stores.sizes.get(name, SMALL))
