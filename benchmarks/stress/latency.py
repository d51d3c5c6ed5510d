"""What HTTP adds to a recall, and what a bulk import beside it adds."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle
from pathlib import Path
from random import Random

import numpy as np

from quoth.engine.embeddings.embedders import DEFAULT_MODEL
from quoth.engine.memory import Memory

from ..speed.server import Client
from ..speed.timing import Side, in_turns, timed
from . import talk
from .promises import Plan, Promise
from .site import Project, Site

USER, MESSAGES, QUESTIONS = "ana", 600, 500
IMPORTED, IMPORT_SECONDS = 50_000, 20
PAUSE_SECONDS = 0.02  # Between recalls, so that they leave the import a share of the server.


def run(plan: Plan) -> Iterator[Promise]:
    chance = Random(0)
    questions = [talk.question(chance) for _ in range(QUESTIONS)]
    with Site(plan.folder) as site:
        (project,) = site.add_projects(1)
        said = [{"text": talk.message(chance), "user_id": USER} for _ in range(MESSAGES)]
        with site.client(project.key) as api:
            api.post("records", json={"records": said}).raise_for_status()
        site.finish_jobs([project])
        with closing(Client(site.port, project.key)) as client:
            recall = timed(lambda query: client.call("recall", {"query": query, "user_id": USER}))
            trivial = timed(lambda query: client.call("settings"))
            with Memory(site.file_of(project), embedding_model=DEFAULT_MODEL) as memory:
                engine = timed(lambda query: memory.recall(query, user_id=USER))
                whole, *parts = in_turns(questions, recall, engine, trivial)
            name = "HTTP recall: at most {} the engine's call plus a trivial request with a key"
            base = sum(part.median for part in parts)
            yield Promise.within(name, 1000 * whole.median, 1000 * base, 2, "ms")
            yield from _beside_an_import(site, project, client, recall, questions, plan)


def _beside_an_import(
    site: Site, project: Project, client: Client, recall: Side, questions: list[str], plan: Plan
) -> Iterator[Promise]:
    """Into the same project. Only recalls between its first record and its last job count."""

    def paced(query: str) -> float:
        time.sleep(PAUSE_SECONDS)
        return recall(query)

    history = _history(site.folder / "history.jsonl")
    idle = [*map(paced, questions)]
    command = [*site.command, "import", str(history), "--user-id", "bram"]
    environment = site.environment | {"QUOTH_URL": site.url, "QUOTH_API_KEY": project.key}
    with (
        (site.folder / "import.log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as importing,
    ):
        while client.call("status")["records"] == MESSAGES and importing.poll() is None:
            time.sleep(0.1)
        busy, asking = [], cycle(questions)
        deadline = time.monotonic() + min(IMPORT_SECONDS, plan.seconds)
        while time.monotonic() < deadline:
            busy += [paced(next(asking)) for _ in range(20)]
            if importing.poll() is not None and not client.call("status")["jobs"]["pending"]:
                break
        imported = client.call("status")["records"] - MESSAGES
        importing.kill()
    name = "The import makes headway meanwhile"
    yield Promise(name, f"{imported:,} records during {len(busy):,} recalls", imported > len(busy))
    ours, base = (1000 * float(np.percentile(times, 95)) for times in (busy, idle))
    yield Promise.within("Recall's p95 during an import: at most {} idle", ours, base, 3, "ms")


def _history(path: Path) -> Path:
    chance = Random(1)
    with path.open("w") as file:
        for number in range(IMPORTED):
            turn = {"text": f"{talk.message(chance)} ({number})", "session_id": f"s{number // 20}"}
            print(json.dumps(turn), file=file)
    return path
