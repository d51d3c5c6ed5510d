"""What a bad neighbour does. Its clients run in a process of their own, until they are stopped."""

import json
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from multiprocessing import get_context
from random import Random
from typing import Any

from . import talk

LARGE_USER, DOOMED_USER = "large", "doomed"
LONGEST_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Client:
    connection: HTTPConnection
    key: str
    number: int
    chance: Random

    def send(self, method: str, path: str, body: object = None, key: str | None = None) -> None:
        headers = {
            "Authorization": f"Bearer {key or self.key}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self.connection.request(method, path, body and json.dumps(body), headers)

    def call(self, method: str, path: str, body: object = None, key: str | None = None) -> int:
        self.send(method, path, body, key)
        reply = self.connection.getresponse()
        reply.read()
        return reply.status


Nuisance = Callable[[Client], int | None]
"""One request and its status, or None for one that is left hanging."""


def recall(client: Client) -> int:
    return client.call("POST", "/api/v1/recall", {"query": talk.question(client.chance)})


def recall_by_mcp(client: Client) -> int:
    params = {"name": "recall", "arguments": {"query": talk.question(client.chance)}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return client.call("POST", "/mcp", call)


def write(client: Client) -> int:
    records = [{"text": talk.message(client.chance), "user_id": "bulk"} for _ in range(200)]
    return client.call("POST", "/api/v1/records", {"records": records})


def invent_key(client: Client) -> int:
    return client.call("GET", "/api/v1/status", key=f"qth_{client.chance.getrandbits(160):040x}")


def add_and_wait(client: Client) -> int:
    messages = [{"role": "user", "content": talk.message(client.chance)}]
    body = {"messages": messages, "user_id": f"waiter-{client.number}"}
    return client.call("POST", "/mem0/v3/memories/add/", body)


def stall(client: Client) -> None:
    """Half ask for 10 MB and do not read it. The others stop part of the way into an upload."""
    connection = client.connection
    connection.connect()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    if client.number % 2:
        route = "records?limit=200&" if client.number % 4 == 1 else "export?"
        client.send("GET", f"/api/v1/{route}user_id={LARGE_USER}")
    else:
        route = "records" if client.number % 4 else "imports"
        headers = {"Authorization": f"Bearer {client.key}", "Content-Length": str(30 * 1024**2)}
        connection.request("POST", f"/api/v1/{route}", b" " * 8 * 1024**2, headers)


def erase(client: Client) -> int:
    """The first erases thousands of records, and the others wait for that scrub."""
    user = DOOMED_USER if client.number == 0 else f"passer-{client.number}"
    client.call("POST", "/api/v1/records", {"records": [{"text": "Brief.", "user_id": user}]})
    return client.call("POST", "/api/v1/erasures", {"user_id": user, "reason": "Asked"})


@contextmanager
def going_on(
    nuisance: Nuisance, clients: int, port: int, keys: list[str]
) -> Iterator[Counter[str]]:
    """Afterwards, the counter says how its requests had fared."""
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(nuisance, clients, port, keys, theirs))
    process.start()
    theirs.close()
    outcomes: Counter[str] = Counter()
    try:
        ours.recv()
        yield outcomes
        ours.send("stop")
        outcomes.update(ours.recv())
    finally:
        process.kill()
        process.join()


def _run(nuisance: Nuisance, clients: int, port: int, keys: list[str], pipe: Any) -> None:
    latest: list[list[str]] = [["in hand"] for _ in range(clients)]
    stopped = threading.Event()

    def repeat(number: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            client = Client(connection, keys[number % len(keys)], number, Random(number))
            while not stopped.is_set():
                try:
                    if (status := nuisance(client)) is None:
                        stopped.wait()
                    latest[number].append(str(status))
                except (OSError, HTTPException):
                    latest[number].append("cut off")
                    connection.close()
                    time.sleep(1)

    with ThreadPoolExecutor(clients) as pool:
        pool.map(repeat, range(clients))
        pipe.send("begun")
        pipe.poll(LONGEST_SECONDS)
        pipe.send(Counter(outcome for outcomes in latest for outcome in outcomes))
        stopped.set()
