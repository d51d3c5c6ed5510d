"""The whole prompt hook against a bare start of Python, as a ratio. The target is at most 5.

    python -m benchmarks.hook

It starts a server with the default model, stores invented turns, and runs the command that
`quoth setup` installs. Each hook is followed by a `python -c pass`, so both see the same load.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from tests.support.server import Server

TARGET = 5
PROMPTS_A_CHAT = 20
WARM_UPS = 5
PARTS = "billing search login export webhook checkout report upload mailer scheduler".split()
THINGS = "cache queue index timeout migration schema lock retry token config".split()
FAULTS = "drops requests|leaks memory|fails at midnight|runs twice|is slow to start".split("|")


def turn(chance: random.Random, number: int) -> dict[str, str]:
    part, thing, other = chance.choice(PARTS), *chance.sample(THINGS, 2)
    text = (
        f"The {part} {thing} {chance.choice(FAULTS)} since build {number}. We traced it to the "
        f"{other} that {chance.choice(PARTS)} shares, and agreed to raise its limit."
    )
    return {"text": text, "session_id": f"old-{number // 40}"}


def timed(command: list[str], stdin: bytes, environment: dict[str, str]) -> tuple[float, bytes]:
    began = time.perf_counter()
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, check=True)
    return time.perf_counter() - began, done.stdout


def install(server: Server, home: Path) -> tuple[list[str], dict[str, str]]:
    own = ("QUOTH_", "XDG_", "CLAUDE_", "CODEX_", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    # An installed package has its bytecode, which a checkout may lack.
    environment |= {"HOME": str(home), "PYTHONPYCACHEPREFIX": str(home / "bytecode")}
    environment["QUOTH_URL"] = server.url
    setup = [*server.command, "setup", "claude-code"]
    timed(setup, b"", environment | {"QUOTH_DATA_DIR": str(server.data)})
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    return shlex.split(hooks["UserPromptSubmit"][0]["hooks"][0]["command"]), environment


def measure(server: Server, home: Path, turns: int, prompts: int) -> list[tuple[float, float]]:
    chance = random.Random(0)
    with server.client(server.create_project()[1]) as client:
        for first in range(0, turns, 500):
            records = [turn(chance, number) for number in range(first, min(first + 500, turns))]
            client.post("/records", json={"records": records}).raise_for_status()
        while (status := client.get("/status").json())["jobs"]["pending"]:
            time.sleep(0.5)
    print(f"{status['records']:,} turns. Embeddings: {status['embeddings']}")
    command, environment = install(server, home)
    pairs = []
    for number in range(-WARM_UPS, prompts):
        event = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": f"chat-{number // PROMPTS_A_CHAT}",
            "transcript_path": str(home / "transcript.jsonl"),
            "cwd": str(Path(__file__).parent),
            "prompt": f"Why did we change the {chance.choice(PARTS)} {chance.choice(THINGS)}?",
        }
        hook, output = timed(command, json.dumps(event).encode(), environment)
        if number >= 0 and b"quoth-memory" not in output:  # A hook that fails is quick too.
            sys.exit(f"The hook gave no memory for: {event['prompt']}")
        pairs.append((hook, timed([sys.executable, "-c", "pass"], b"", environment)[0]))
    return pairs[WARM_UPS:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5000)
    parser.add_argument("--prompts", type=int, default=200)
    parser.add_argument("--model", default="", help="`none` for keywords alone.")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "server"), QUOTH_EMBEDDING_MODEL=options.model) as server,
    ):
        pairs = measure(server, Path(folder, "home"), options.turns, options.prompts)
    hooks, bare = zip(*pairs, strict=True)
    for name, times in (("prompt hook", hooks), ("python -c pass", bare)):
        print(f"{name:15} median {median(times) * 1e3:6.1f} ms", end="")
        print(f", 95th percentile {quantiles(times, n=20)[-1] * 1e3:6.1f} ms")
    ratio = median(hooks) / median(bare)
    print(f"Ratio of the medians: {ratio:.2f} (the target is at most {TARGET})")
    sys.exit(ratio > TARGET)


if __name__ == "__main__":
    main()
