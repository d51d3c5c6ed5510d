"""Whether an import's memory stays flat, and its time in step, as the file grows tenfold.

    python -m benchmarks.imports

Each size gets a new `quoth serve`, and is imported by `quoth import`. The time is that command's:
upload, preview, and storing with redaction and the keyword index. Embedding is off, as it follows
in the background. Memory is each process's peak resident size, from /proc, so this needs Linux.

The files are generated ChatGPT exports, on one line. About a tenth of their bytes is text that is
stored, and the rest is tool output and metadata that is parsed and skipped.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any
from uuid import UUID

from tests.support.server import Server

from .processes import children_of, memory_of
from .stress import talk
from .tables import print_heading, print_row

MB = 10**6
GROWTH = 10
MOST_MEMORY, MOST_TIME = 1.5, 12
EXCHANGES = 6


@dataclass(frozen=True, slots=True)
class Cost:
    records: int
    seconds: float
    megabytes: dict[str, float]


def conversation(chance: Random) -> dict[str, Any]:
    def new_id() -> str:
        return str(UUID(int=chance.getrandbits(128)))

    mapping: dict[str, Any] = {}
    last, at = None, chance.uniform(1.67e9, 1.76e9)
    for role, sentences in [("user", 2), ("tool", 85), ("assistant", 9)] * EXCHANGES:
        text = " ".join(talk.message(chance) for _ in range(min(sentences, 17)))
        content = {"content_type": "text", "parts": [text] * max(1, sentences // 17)}
        message = {"author": {"role": role}, "create_time": (at := at + 9), "content": content}
        message |= {"status": "finished_successfully", "metadata": {"request_id": new_id()}}
        own = new_id()
        mapping[own] = {"id": own, "parent": last, "message": message}
        last = own
    return {
        "id": new_id(),
        "title": talk.question(chance),
        "current_node": last,
        "mapping": mapping,
    }


def write_export(path: Path, size: int) -> int:
    """Returns how many messages an import should store."""
    chance, count = Random(0), 0
    with path.open("w") as file:
        while file.tell() < size:
            file.write(("," if count else "[") + json.dumps(conversation(chance)))
            count += 1
        file.write("]")
    return 2 * EXCHANGES * count


def peak(pid: int) -> float:
    return memory_of(pid, "VmHWM") / MB


def measure(size: int) -> Cost:
    with tempfile.TemporaryDirectory(prefix="quoth-imports-") as folder:
        expected = write_export(export := Path(folder, "conversations.json"), size)
        with Server(Path(folder)) as server:
            key = server.create_project()[1]
            environment = server.environment | {"QUOTH_URL": server.url, "QUOTH_API_KEY": key}
            command = [*server.command, "import", str(export), "--yes", "--json"]
            began, own = time.monotonic(), 0.0
            with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as client:
                while client.poll() is None:
                    own = max(own, peak(client.pid))
                    time.sleep(0.05)
                seconds, found = time.monotonic() - began, json.loads(client.communicate()[0])
            if (found["status"], found["stored"]) != ("complete", expected):
                sys.exit(f"It should have stored {expected:,} records: {found}")
            importer = max(map(peak, children_of(server.process.pid)))
            peaks = {"server": peak(server.process.pid), "import process": importer, "command": own}
    return Cost(expected, seconds, peaks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50, help="Of the smaller export.")
    size = parser.parse_args().megabytes
    small, large = measure(size * MB), measure(GROWTH * size * MB)
    rows = [("Seconds", small.seconds, large.seconds, MOST_TIME)]
    rows += [
        (f"Peak MB, {name}", used, large.megabytes[name], MOST_MEMORY)
        for name, used in small.megabytes.items()
    ]
    print_heading("", f"{size} MB", f"{GROWTH * size} MB", "Ratio", "At most")
    print_row("Records", f"{small.records:,}", f"{large.records:,}", "", "")
    for name, less, more, most in rows:
        print_row(name, f"{less:.1f}", f"{more:.1f}", f"{more / less:.2f}", most)
    sys.exit(any(more / less > most for _, less, more, most in rows))


if __name__ == "__main__":
    main()
