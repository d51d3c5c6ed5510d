"""The bytes that a real server uses on disk and in memory. Linux only.

python -m benchmarks.sizes locomo10.json longmemeval_s.json
"""

import argparse
import re
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import httpx
from pydantic_core import to_json

from quoth.engine.embeddings.embedders import DEFAULT_MODEL
from tests.support.server import Server, eventually

from . import datasets
from .processes import memory_of
from .tables import print_heading, print_row

TOKEN = "t" * 32
BATCH, RECALLS = 100, 1000


def measure(dataset: datasets.Dataset, most: int, folder: Path) -> dict[str, str]:
    """Each history is one end user's. Every step ends with a stop, which empties the log file."""
    every = (record | {"user_id": c.name} for c in dataset.corpora for record in c.records)
    records = list(islice(every, most))
    users = {record["user_id"] for record in records}
    asked = [
        {"user_id": corpus.name, "query": question.text}
        for corpus in dataset.corpora
        if corpus.name in users
        for question in corpus.questions
    ]
    server = Server(folder, QUOTH_EMBEDDING_MODEL=DEFAULT_MODEL, QUOTH_METRICS_TOKEN=TOKEN)
    key = server.create_project()[1]
    with server, server.client(key) as api:
        _embeddings(api)
    empty = _size(server, "projects/*")
    with server, server.client(key) as api:
        for at in range(0, len(records), BATCH):
            body = to_json({"records": records[at : at + BATCH]})
            api.post("records", content=body).raise_for_status()
        passages = _embeddings(api)["passages"]
        embedding = memory_of(server.process.pid, "VmHWM")
    filled, control = _size(server, "projects/*"), _size(server, "control.db*")
    with server, server.client(key) as api:
        _embeddings(api)
        idle = memory_of(server.process.pid)
        for question in [*{one["user_id"]: one for one in asked}.values()]:
            api.post("recall", json=question).raise_for_status()
        cached = _metric(server, "quoth_index_cache_bytes")
        for question in islice(cycle(asked), RECALLS - len(users)):
            api.post("recall", json=question).raise_for_status()
        recalling = memory_of(server.process.pid)
    text = sum(len(record["text"].encode()) for record in records)
    per_recall = (_size(server, "projects/*") - filled) / RECALLS
    per_request = (_size(server, "control.db*") - control) / RECALLS
    return {
        "Messages, and their users": f"{len(records):,} and {len(users)}",
        "Text of a message": f"{text / len(records):,.0f} bytes",
        "Passages in a message": f"{passages / len(records):.1f}",
        "Disk, an empty project": f"{empty / 1000:,.0f} kB",
        "Disk, a message": f"{(filled - empty) / len(records):,.0f} bytes",
        "Disk, a recall's run": f"{per_recall:,.0f} bytes",
        "Disk, a line of the request log": f"{per_request:,.0f} bytes",
        "Index cache, a passage": f"{cached / passages:,.0f} bytes",
        "Resident, idle with the model loaded": f"{idle / 1e6:.0f} MB",
        f"Resident, after {RECALLS:,} recalls": f"{recalling / 1e6:.0f} MB",
        "Resident, at its peak while embedding": f"{embedding / 1e6:.0f} MB",
    }


def _embeddings(api: httpx.Client) -> dict[str, Any]:
    """Once the model is loaded and has nothing left to do."""

    def settled() -> dict[str, Any] | None:
        found = api.get("status").json()["embeddings"]
        is_done = found["status"] == "ready" and found["embedded"] == found["passages"]
        return found if is_done else None

    return eventually(lambda: time.sleep(0.5) or settled(), seconds=1800)


def _size(server: Server, pattern: str) -> int:
    return sum(path.stat().st_size for path in server.data.glob(pattern))


def _metric(server: Server, name: str) -> float:
    with server.client(TOKEN) as monitor:
        return float(re.findall(rf"\n{name} (\S+)", monitor.get(f"{server.url}/metrics").text)[0])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sizes")
    parser.add_argument("files", nargs="+", help="LoCoMo or LongMemEval files")
    parser.add_argument("--messages", type=int, default=2000, help="how many to store of each")
    options = parser.parse_args()
    columns = {}
    for dataset in map(datasets.load, options.files):
        with tempfile.TemporaryDirectory(prefix="quoth-sizes-") as folder:
            columns[dataset.name] = measure(dataset, options.messages, Path(folder))
    print_heading("", *columns)
    for row in next(iter(columns.values())):
        print_row(row, *(column[row] for column in columns.values()))


if __name__ == "__main__":
    main()
