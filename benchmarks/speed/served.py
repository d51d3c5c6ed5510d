"""What is measured through a server, and the target for each."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle, takewhile
from pathlib import Path
from typing import Any

from quoth.engine.embeddings.embedders import OnnxEmbedder

from .server import Client, Serving, serving
from .stores import SMALL, USER, Stores
from .timing import Figure, Ratio, Results, Side, Times, in_turns, require_full_search, timed
from .versions import TODAY, Version

PROJECT = "small"
CLIENTS, CROWDS = 8, (1, 2, 4, 8, 16, 32)
ROUNDS, ROUND_SECONDS = 3, 1.5
WRITES, WRITES_A_TURN = 300, 50
RESTARTS = 3
PASTED_MESSAGES = 40


def interfaces(stores: Stores) -> Results:
    with _filled(stores, TODAY) as site, site.client(PROJECT) as client:
        rest = asking(stores, client, SMALL)
        ours, alone = in_turns(stores.questions * 3, rest, timed(OnnxEmbedder().embed_query))
        yield Ratio.within("Recall over HTTP, against embedding the query alone", ours, alone, 2.7)
        paste = " ".join(message["text"] for message in stores.messages[-PASTED_MESSAGES:])
        others = {
            "mcp": timed(lambda query: client.send("/mcp", _tool_call(query))),
            "mem0": timed(lambda query: client.send("/mem0/v3/memories/search/", _search(query))),
            "chat": timed(lambda query: client.send("/api/v1/recall", _chat(stores, query))),
            "paste": lambda query: rest(f"{paste}\n\n{query}"),
            "empty": timed(lambda query: client.send("/api/v1/settings")),
        }
        _require_results(stores, client)
        plain, mcp, mem0, chat, pasted, empty = in_turns(stores.questions, rest, *others.values())
    yield Ratio.within("Recall through MCP, against REST", mcp, plain, 1.3)
    yield Ratio.within("Recall through Mem0's protocol, against REST", mem0, plain, 1.3)
    yield Figure("Recall for a chat's next turn, with the profile, over HTTP", chat)
    yield Figure(f"Recall for a paste of {len(paste):,} characters, over HTTP", pasted)
    yield Figure("`GET /settings`", empty)


def medium(stores: Stores) -> Results:
    size = stores.sizes["medium"]
    with (
        serving({name: stores.path(name) for name in ("small", "medium")}) as site,
        site.client("medium") as larger,
        site.client("small") as small,
    ):
        sides = asking(stores, larger, size), asking(stores, small, SMALL)
        ours, theirs = in_turns(stores.questions, *sides)
    yield Ratio.within(f"{size:,} messages against {SMALL}, over HTTP", ours, theirs, 2)


def throughput(stores: Stores, against: Version) -> Results:
    with _filled(stores, TODAY) as today, _filled(stores, against) as earlier:
        with today.client(PROJECT) as one, earlier.client(PROJECT) as other:
            sides = asking(stores, one, SMALL), asking(stores, other, SMALL)
            now, before = in_turns(stores.questions, *sides)
        loads = [(earlier, CLIENTS), *((today, clients) for clients in CROWDS)]
        times = [Times([]) for _ in loads]
        for _ in range(ROUNDS):
            for (site, clients), taken in zip(loads, times, strict=True):
                taken.seconds.extend(_under_load(stores, site, clients))
    yield Figure(f"Recall over HTTP, today and at {against.name}", f"{now}; {before}")
    theirs, ours = times[0], times[1 + CROWDS.index(CLIENTS)]
    gain = len(ours.seconds) / len(theirs.seconds)
    name = f"Recalls a second with {CLIENTS} clients, against {against.name}"
    yield Ratio(name, gain, "at least", 2.5, "{:.1f}\u00d7", _rate(ours), _rate(theirs))
    for clients, taken in zip(CROWDS, times[1:], strict=True):
        yield Figure(f"Clients at once: {clients}", _rate(taken))


def durable_write(stores: Stores, against: Version) -> Results:
    with ExitStack() as stack:
        sites = [stack.enter_context(_filled(stores, version)) for version in (TODAY, against)]
        ours, theirs = writes(stores, *(stack.enter_context(one.client(PROJECT)) for one in sites))
    yield Ratio.faster(f"One durable write over HTTP, against {against.name}", ours, theirs, 1.8)


def writes(stores: Stores, *clients: Client) -> list[Times]:
    """Each server embeds what it was sent meanwhile, and finishes before the next one's turn."""
    times = [Times([]) for _ in clients]
    for first in range(SMALL, SMALL + WRITES, WRITES_A_TURN):
        texts = [message["text"] for message in stores.messages[first : first + WRITES_A_TURN]]
        for client, taken in zip(clients, times, strict=True):
            taken.seconds.extend(map(writing(client), texts))
            client.settle()
    return times


def restart(stores: Stores, against: Version) -> Results:
    """Each server has loaded its model, and its files are in the system's cache."""
    sides = [(TODAY, stores.path("large")), (against, stores.of_version(against, "large"))]
    rounds = [[_first_recall(stores, *side) for side in sides] for _ in range(RESTARTS)]
    ours, theirs = (Times([*seconds]) for seconds in zip(*rounds, strict=True))
    name = f"The first recall after a restart at {stores.sizes['large']:,}, against {against.name}"
    yield Ratio.faster(name, ours, theirs, 5)


def _first_recall(stores: Stores, version: Version, store: Path) -> float:
    with serving({PROJECT: store}, version) as site, site.client(PROJECT) as client:
        client.settle()  # This connection may have come to another of the server's processes.
        began = time.perf_counter()
        asking(stores, client, stores.sizes["large"])
        return time.perf_counter() - began


@contextmanager
def _filled(stores: Stores, version: Version) -> Iterator[Serving]:
    """The small store, written through the API, which any version can do."""
    records = [message | {"user_id": USER} for message in stores.messages[:SMALL]]
    with serving({PROJECT: None}, version) as site:
        with site.client(PROJECT) as client:
            for at in range(0, SMALL, 200):
                client.call("records", {"records": records[at : at + 200]})
            client.settle()
        yield site


def _under_load(stores: Stores, site: Serving, clients: int) -> list[float]:
    """Each client asks as fast as it is answered. Only replies within the round count."""

    def work(number: int) -> list[float]:
        with site.client(PROJECT) as client:
            asked = map(asking(stores, client, SMALL), cycle(stores.questions[number::3]))
            return list(takewhile(lambda _: time.perf_counter() < end, asked))

    end = time.perf_counter() + ROUND_SECONDS
    with ThreadPoolExecutor(clients) as pool:
        return [seconds for taken in pool.map(work, range(clients)) for seconds in taken]


def _rate(times: Times) -> str:
    return f"{len(times.seconds) / (ROUNDS * ROUND_SECONDS):.0f} a second, {times}"


def asking(stores: Stores, client: Client, records: int) -> Side:
    """Its first reply is checked. No other is parsed, as that is the client's time."""
    body = {"user_id": USER, "now": stores.now.isoformat()}
    reply = client.call("recall", body | {"query": stores.questions[0]})
    require_full_search(reply["mode"], reply["searched"], records)
    return timed(lambda query: client.send("/api/v1/recall", body | {"query": query}))


def writing(client: Client) -> Side:
    return timed(
        lambda text: client.send("/api/v1/records", {"records": [{"text": text, "user_id": USER}]})
    )


def _tool_call(query: str) -> dict[str, Any]:
    params = {"name": "recall", "arguments": {"query": query, "user_id": USER}}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def _search(query: str) -> dict[str, Any]:
    return {"query": query, "filters": {"user_id": USER}}


def _chat(stores: Stores, query: str) -> dict[str, Any]:
    earlier = zip(cycle(("user", "assistant")), stores.messages[-6:])
    turns = [{"role": role, "content": message["text"]} for role, message in earlier]
    return {"messages": [*turns, {"role": "user", "content": query}], "user_id": USER}


def _require_results(stores: Stores, client: Client) -> None:
    """A tool's error comes with a 200, and is quick."""
    query = stores.questions[0]
    if b"<quoth-memory>" not in client.send("/mcp", _tool_call(query)):
        raise RuntimeError("MCP's recall gave no context.")
    if b'"memory"' not in client.send("/mem0/v3/memories/search/", _search(query)):
        raise RuntimeError("Mem0's search found nothing.")
