"""Erasing, importing, embedding a backlog and `quoth recall`, each as a ratio from one run.

    python -m benchmarks.speed.bulk locomo10.json [erasure import backlog command]

Each row starts servers with default flags, and uses them as a user does.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from quoth.engine.embeddings.embedders import OnnxEmbedder
from quoth.types import limits

from .. import datasets
from ..erasure import TURNS, seconds
from ..imports import MB, write_export
from ..tables import print_heading, print_row
from .versions import RELEASED, TODAY, Version

USER, QUESTION = "ana", "What did she paint last summer?"
ERASED, PROJECTS = 10_000, (10_600, 100_000)
EXPORT_BYTES = 50 * MB
BACKLOG = 12_000
COMMANDS = 30


@dataclass(frozen=True, slots=True)
class Site:
    """A running server, with one project."""

    api: httpx.Client
    command: tuple[str, ...]
    environment: dict[str, str]

    def write(self, records: list[dict[str, Any]]) -> None:
        for at in range(0, len(records), limits.RECORDS_PER_WRITE):
            some = records[at : at + limits.RECORDS_PER_WRITE]
            self.api.post("/records", json={"records": some}).raise_for_status()

    def run(self, *command: str | Path) -> bytes:
        done = subprocess.run(command, env=self.environment, capture_output=True, check=True)
        return done.stdout

    def quoth(self, *arguments: str | Path) -> bytes:
        return self.run(*self.command, *arguments)

    def embedded(self) -> tuple[int, bool]:
        """How many passages are, and whether that is all."""
        status = self.api.get("/status").json()
        return status["embeddings"]["embedded"], not status["jobs"]["pending"]


@contextmanager
def site(version: Version, **settings: str) -> Iterator[Site]:
    with (
        tempfile.TemporaryDirectory() as folder,
        version.server(Path(folder), **settings) as server,
    ):
        key = server.create_project()[1]
        environment = server.environment | {"QUOTH_URL": server.url, "QUOTH_API_KEY": key}
        with server.client(key) as api:
            api.timeout = httpx.Timeout(None)
            yield Site(api, version.command, environment)


class Rows:
    def __init__(self, locomo: str, against: Version, scale: float) -> None:
        said = [one for corpus in datasets.load(locomo).corpora for one in corpus.records]
        self._said = json.loads(json.dumps(said, default=str))
        self._versions, self._scale = (against, TODAY), scale

    def erasure(self) -> None:
        for size in PROJECTS:
            records, theirs = self._messages(size), round(ERASED * self._scale)
            for at, record in enumerate(records):  # Their rows lie all over the file.
                is_theirs = (at // TURNS * theirs) % len(records) < theirs
                record["user_id"] = USER if is_theirs else f"user-{at // 1000}"
            times = [_erase(version, records) for version in self._versions]
            _print(f"Erasing {theirs:,} of {len(records):,} records, seconds", *times)

    def imports(self) -> None:
        size = round(EXPORT_BYTES * self._scale)
        with tempfile.TemporaryDirectory() as folder:
            write_export(chats := Path(folder, "conversations.json"), size)
            own = self._own_export(Path(folder, "own.jsonl"), size)
            for name, path in (("ChatGPT's", chats), ("Quoth's own", own)):
                times = [_import(version, path) for version in self._versions]
                _print(f"Importing {path.stat().st_size / MB:.0f} MB of {name}, seconds", *times)

    def backlog(self) -> None:
        records = self._messages(BACKLOG)
        texts = [
            f"{one['speaker']}: {one['text']}" for one in records[:: max(len(records) // 600, 1)]
        ]
        raw = seconds(OnnxEmbedder().embed_passages, texts) / len(texts)
        with site(TODAY, QUOTH_EMBEDDING_MODEL="") as served:
            recall = partial(served.api.post, "/recall", json={"query": QUESTION, "user_id": USER})
            served.write([one | {"user_id": USER} for one in records[:600]])
            _embed_all(served)
            quiet = median(seconds(recall) for _ in range(50))
            served.write(records)
            busy = median(seconds(recall) for _ in range(50))
            time.sleep(3)  # Until the server counts as idle.
            if served.embedded()[1]:
                sys.exit("The backlog was gone before it could be timed. Raise --scale.")
            each = _embed_all(served)
        _print(
            "Embedding a passage, one core's raw rate and a backlog's, ms", raw * 1e3, each * 1e3
        )
        _print("A recall, during a backlog and without, ms", busy * 1e3, quiet * 1e3)

    def command(self) -> None:
        with site(TODAY, QUOTH_EMBEDDING_MODEL="") as served:
            served.write([one | {"user_id": USER} for one in self._messages(600 / self._scale)])
            _embed_all(served)
            served.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installation has it.
            installed = TODAY.python.with_name("quoth")
            pairs = [
                (
                    seconds(served.run, installed, "recall", QUESTION, "--user-id", USER),
                    seconds(served.run, sys.executable, "-c", "pass"),
                )
                for _ in range(COMMANDS)
            ]
        command, bare = (median(times) * 1e3 for times in zip(*pairs, strict=True))
        _print("`quoth recall` and `python -c pass`, ms", command, bare)

    def _messages(self, count: float) -> list[dict[str, Any]]:
        said = enumerate(islice(cycle(self._said), round(count * self._scale)))
        return [one | {"session_id": f"s{n // TURNS}", "external_id": f"m{n}"} for n, one in said]

    def _own_export(self, path: Path, size: int) -> Path:
        """By the earlier version, so that both can read it. A record takes about 600 bytes."""
        with site(self._versions[0]) as served:
            served.write(self._messages(size / 600 / self._scale))
            served.quoth("export", path)
        return path


def _erase(version: Version, records: list[dict[str, Any]]) -> float:
    with site(version) as served:
        served.write(records)
        began = time.perf_counter()
        receipt = served.api.post("/erasures", json={"user_id": USER, "reason": "Timed"}).json()
        while receipt["status"] != "complete":
            time.sleep(0.05)
            receipt = served.api.get(f"/erasures/{receipt['id']}").json()
        return time.perf_counter() - began


def _import(version: Version, path: Path) -> float:
    with site(version) as served:
        began = time.perf_counter()
        found = json.loads(served.quoth("import", path, "--yes", "--json"))
        if found["stored"] < found["preview"]["records"]:
            sys.exit(f"{version.name} did not store it all: {found}")
        return time.perf_counter() - began


def _embed_all(served: Site) -> float:
    """The seconds for each passage that was left."""
    before, began = served.embedded()[0], time.perf_counter()
    while not (now := served.embedded())[1]:
        time.sleep(0.2)
    return (time.perf_counter() - began) / max(now[0] - before, 1)


def _print(name: str, first: float, second: float) -> None:
    print_row(name, f"{first:.2f}", f"{second:.2f}", f"{first / second:.2f}\u00d7")


ROWS = {
    "erasure": Rows.erasure,
    "import": Rows.imports,
    "backlog": Rows.backlog,
    "command": Rows.command,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.bulk")
    parser.add_argument("locomo", help="the LoCoMo file, for messages")
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; the default is all")
    parser.add_argument("--scale", type=float, default=1, help="shrink the inputs, for a trial")
    parser.add_argument("--against", default=RELEASED, help="the commit to run beside today's")
    asked = parser.parse_args()
    if unknown := set(asked.rows) - ROWS.keys():
        parser.error(f"There is no row {min(unknown)}.")
    rows = Rows(asked.locomo, Version.at(asked.against), asked.scale)
    print_heading("", f"{asked.against}, or the first named", "Today, or the second", "Ratio")
    for name in asked.rows or ROWS:
        ROWS[name](rows)


if __name__ == "__main__":
    main()
