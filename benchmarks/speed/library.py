"""What is measured in the library, and the target for each."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np
from pydantic_core import to_json

from quoth.engine.embeddings.embedders import OnnxEmbedder
from quoth.engine.memory import Memory
from quoth.engine.recall.index.cache import IndexCache

from ..peers import Baseline, Mem0
from ..peers.peer import spoken
from .cold import cold_start
from .stores import SMALL, USER, Stores, copy_store
from .timing import Figure, Ratio, Results, Side, in_turns, require_full_search, timed
from .versions import TODAY, Version

HITS = 10
INDEXED, BATCH = 1200, 100


def embedding(stores: Stores) -> Results:
    with _recalling(stores, "small") as quoth:
        ours, alone = in_turns(stores.questions * 3, quoth, timed(OnnxEmbedder().embed_query))
    yield Ratio.within(f"{SMALL} messages, against embedding the query alone", ours, alone, 2)


def earlier(stores: Stores, against: Version) -> Results:
    records = [message | {"user_id": USER} for message in stores.messages[:SMALL]]
    with _driven(stores, TODAY) as today, _driven(stores, against) as before:
        stored = [
            [call("remember_many", records[at : at + BATCH // 2]) for call in (today, before)]
            for at in range(0, SMALL, BATCH // 2)
        ]
        sides = [partial(call, "recall", user_id=USER, now=stores.now) for call in (today, before)]
        ours, theirs = in_turns(stores.questions * 3, *sides)
    yield Ratio.within(f"{SMALL} messages, against {against.name}", ours, theirs, 1.15)
    now, then = np.sum(stored[1:], axis=0)  # The first batch loads the model.
    name = f"Indexing them, against {against.name}"
    yield Ratio(name, now / then, "at most", 1.5, "{:.2f}\u00d7", f"{now:.2f} s", f"{then:.2f} s")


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


@contextmanager
def _driven(stores: Stores, version: Version) -> Iterator[Callable[..., float]]:
    """An empty memory in that version's own process, and a way to time its methods there."""

    def call(method: str, given: object, **options: object) -> float:
        assert process.stdin
        assert process.stdout
        print(to_json([method, given, options]).decode(), file=process.stdin, flush=True)
        return float(process.stdout.readline())

    path = Path(tempfile.mkdtemp(dir=stores.scratch.name), "driven.db")
    command = [version.python, "-P", Path(__file__).with_name("driver.py"), path]
    with Popen(command, stdin=PIPE, stdout=PIPE, encoding="utf-8") as process:
        yield call
