"""A request for each limit of docs/limits.md, in any size."""

import json
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import httpx

from quoth.engine.db.filters import LONGEST_PART
from quoth.engine.records.search import MAX_SEARCH_TERMS
from quoth.types import decisions, limits, sources
from quoth.types.evaluations import CASES_PER_WRITE

from .site import MB, call_tool

REQUEST_BYTES = 32 * MB
LONG, MANY = 30 * MB, 150_000
ID = str(uuid4())
FILE = {"path": "a.md"}
DECISION = {
    "text": "Hi",
    "workspace": "w",
    "anchor": {"path": "a.py", "symbol": "f", "hash": "0" * 64},
}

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
    Limit("request", REQUEST_BYTES, 40 * MB, post("records", lambda n: b" " * n), "32 MB"),
    Limit("request in chunks", REQUEST_BYTES, 40 * MB, in_chunks, "32 MB"),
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
        "files",
        sources.FILES,
        MANY,
        post("syncs", lambda n: {"name": "x", "files": [FILE | {"content_hash": "0" * 64}] * n}),
    ),
    Limit(
        "files at once",
        sources.FILES_PER_WRITE // 2,
        MANY,
        post(f"syncs/{ID}/files", lambda n: {"files": [FILE | {"content": ""}] * n}),
    ),
    Limit(
        "file",
        sources.FILE_BYTES,
        LONG * 3 // 4,
        post(
            f"syncs/{ID}/files",
            lambda n: {"files": [FILE | {"content": b64encode(bytes(n)).decode()}]},
        ),
    ),
    Limit(
        "decision", limits.QUERY_LENGTH, LONG, post("code/decisions", lambda n: {"text": "x" * n})
    ),
    Limit(
        "rules",
        decisions.MOST_RULES,
        999_000,
        post("code/decisions", lambda n: DECISION | {"rules": [{}] * n}),
    ),
    Limit(
        "judged",
        decisions.MOST_JUDGED,
        999_000,
        post("code/judgements", lambda n: {"decisions": [{}] * n}),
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
