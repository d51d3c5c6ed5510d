"""Input past each limit of docs/limits.md: by one, and by as much as a request can hold."""

import json
import resource
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import httpx

from memory.engine import limits
from memory.engine.evaluations import CASES_PER_WRITE
from memory.engine.store.filters import LONGEST_PART
from memory.engine.store.reading import MAX_SEARCH_TERMS

from .promises import Plan, Promise
from .site import MB, Site, call_tool

REQUEST_BYTES = 32 * MB
SECONDS = 2
CAP_MB = 512  # More than the server held when it was idle.
LONG, MANY = 30 * MB, 150_000
ID = str(uuid4())

Send = Callable[[httpx.Client, int], httpx.Response]


@dataclass(frozen=True, slots=True)
class Limit:
    name: str
    most: int
    far: int
    send: Send
    says: str = ""
    """What its refusal holds, if not the number."""


def post(route: str, body: Callable[[int], Any]) -> Send:
    def send(api: httpx.Client, n: int) -> httpx.Response:
        made = body(n)
        return api.post(route, content=made if isinstance(made, bytes) else json.dumps(made))

    return send


def record(fields: Callable[[int], dict[str, Any]]) -> Send:
    return post("records", lambda n: {"records": [{"text": "Hi", **fields(n)}]})


def recall(fields: Callable[[int], dict[str, Any]]) -> Send:
    return post("recall", lambda n: {"query": "Hi", **fields(n)})


def nested(name: str, levels: int, core: Any) -> Any:
    for _ in range(levels):
        core = {name: core}
    return core


def empty_objects(n: int) -> bytes:
    return b'{"records":[' + b"{}," * n + b"{}]}"


def in_chunks(api: httpx.Client, n: int) -> httpx.Response:
    return api.post("records", content=(b" " * min(MB, n - at) for at in range(0, n, MB)))


def words(api: httpx.Client, n: int) -> httpx.Response:
    return api.get("records", params={"q": " ".join(f"w{each}" for each in range(n))})


LIMITS = [
    Limit("request", REQUEST_BYTES, 100 * MB, post("records", lambda n: b" " * n), "32 MB"),
    Limit("request in chunks", REQUEST_BYTES, 100 * MB, in_chunks, "32 MB"),
    Limit("JSON values", limits.JSON_VALUES, LONG // 3, post("records", empty_objects)),
    Limit("records", limits.RECORDS_PER_WRITE, 999_000, post("records", empty_objects), "records"),
    Limit(
        "text", limits.TEXT_BYTES, LONG, record(lambda n: {"text": "x" * (n - 4) + "\U0001f600"})
    ),
    Limit("name", limits.NAME_LENGTH, LONG, record(lambda n: {"user_id": "x" * n})),
    Limit(
        "pointer",
        limits.POINTER_LENGTH,
        LONG,
        record(lambda n: {"provenance": {"source": "x" * n}}),
    ),
    Limit("tags", limits.TAGS, 999_000, record(lambda n: {"tags": [0] * n})),
    Limit("links", limits.LINKS, 999_000, record(lambda n: {"links": [{}] * n})),
    Limit("citations", limits.LINKS, 999_000, record(lambda n: {"citations": [{}] * n})),
    Limit("metadata", limits.METADATA_BYTES, LONG, record(lambda n: {"metadata": {"a": "x" * n}})),
    Limit("depth", limits.METADATA_DEPTH, 500, record(lambda n: {"metadata": nested("a", n, 1)})),
    Limit(
        "reason",
        limits.REASON_LENGTH,
        LONG,
        post("erasures", lambda n: {"user_id": "ana", "reason": "x" * n}),
    ),
    Limit(
        "ids",
        limits.RECORDS_PER_WRITE,
        MANY,
        post("erasures", lambda n: {"ids": [ID] * n, "reason": "Why"}),
    ),
    Limit("query", limits.QUERY_LENGTH, LONG, recall(lambda n: {"query": "x" * n})),
    Limit("words", MAX_SEARCH_TERMS, 3000, words),
    Limit("hits", limits.RESULTS, 10**30, recall(lambda n: {"limit": n})),
    Limit("page", limits.RESULTS, 10**30, lambda api, n: api.get("records", params={"limit": n})),
    Limit("budget", limits.TOKEN_BUDGET, 10**30, recall(lambda n: {"token_budget": n}), "1000000"),
    Limit("scopes", limits.SCOPES, 999_000, recall(lambda n: {"scopes": ["x"] * n})),
    Limit(
        "conditions",
        limits.FILTER_CONDITIONS,
        MANY,
        recall(lambda n: {"filters": {"or": [{"tags": "x"}] * n}}),
    ),
    Limit(
        "filter values",
        limits.FILTER_VALUES,
        999_000,
        recall(lambda n: {"filters": {"tags": {"in": ["x"] * n}}}),
    ),
    Limit(
        "filter depth",
        limits.FILTER_DEPTH,
        500,
        recall(lambda n: {"filters": nested("not", n, {"tags": "x"})}),
    ),
    Limit(
        "icontains",
        LONGEST_PART,
        LONG,
        recall(lambda n: {"filters": {"text": {"icontains": "x" * n}}}),
    ),
    Limit(
        "exclusions", limits.EXCLUSIONS, MANY, recall(lambda n: {"exclude": {"texts": ["x"] * n}})
    ),
    Limit("cases", CASES_PER_WRITE, 999_000, post("cases", lambda n: {"cases": [{}] * n})),
    Limit(
        "uploaded cases",
        CASES_PER_WRITE,
        LONG // 4,
        post("cases/upload", lambda n: b"query,expected\n" + b"a,b\n" * n),
    ),
    Limit(
        "JSON values to MCP",
        limits.JSON_VALUES,
        LONG // 3,
        lambda api, n: call_tool(api, "remember_session", empty_objects(n)),
    ),
    Limit(
        "JSON values to Mem0's routes",
        limits.JSON_VALUES,
        LONG // 3,
        lambda api, n: api.post(
            api.base_url.join("/mem0/v3/memories/add/"), content=empty_objects(n)
        ),
    ),
]


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder) as site, site.client(site.add_projects(1)[0].key) as api:
        api.post("records", json={"records": [{"text": "Hi"}], "wait": True}).raise_for_status()
        call_tool(api, "status", b"{}").raise_for_status()
        idle = site.megabytes("VmHWM")
        cap = int(site.megabytes("VmData") + CAP_MB) * MB
        resource.prlimit(site.process.pid, resource.RLIMIT_DATA, (cap, cap))
        seconds, faults = {}, []
        for limit in LIMITS:
            for size in limit.most + 1, limit.far:
                reply = limit.send(api, size)
                seconds[limit.name, size] = reply.elapsed.total_seconds()
                if not is_refusal(limit, reply):
                    faults.append(f"{limit.name}, {size:,}: {reply.status_code} {reply.text[:200]}")
        name = "No input past a limit gets anything but a refusal that names the limit"
        yield Promise.none(name, faults, len(seconds), "requests")
        (name, _), slowest = max(seconds.items(), key=lambda each: each[1])
        result = f"{slowest:.2f} s at most, for {name}"
        yield Promise(f"Each takes under {SECONDS} s", result, slowest < SECONDS)
        grown, held = site.megabytes("VmHWM") - idle, api.get("status").json()["records"]
        name = f"Under a cap of {CAP_MB} MB more memory the server goes on, and stores none of it"
        yield Promise(name, f"{grown:.0f} MB more at its peak; {held - 1} stored", held == 1)


def is_refusal(limit: Limit, reply: httpx.Response) -> bool:
    return reply.status_code in (400, 413) and (limit.says or f"{limit.most:,}") in reply.text
