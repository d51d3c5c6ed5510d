"""How much longer each page of the dashboard takes in a project a hundred times as large.

    python -m benchmarks.pages

The large one has 100,000 records, 10,000 users, 20,000 runs and 1,000,000 logged requests. Each is
served by a process of its own, and the two take turns. A time is the median CPU time of a request,
from the first middleware to the rendered page. Downloads and the check of the audit chain read
everything by design, and are left out.
"""

import argparse
import hashlib
import multiprocessing
import os
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from statistics import median
from string import Template
from typing import Any

import apsw

from quoth.engine.embeddings.embedders import DEFAULT_MODEL
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS
from quoth.server import startup

from .embedding_cache import cache_folder
from .tables import print_heading, print_row

SCALE, TARGET, ROUNDS = 100, 3, 7

PAGES = """
    ?window=24h ?window=30d health/ attention/ start/ search/?q=user-7 search/?q=marathon
    search/?q=mar search/?q=the+mar records/?q=mar records/?q=chat-1
    records/ records/?order=oldest records/?q=marathon records/?user_id=user-7
    records/?kind=message records/?tag=topic-3 records/?agent_id=agent-1 records/?status=revoked
    records/?kind=note records/?tag=absent
    records/$record/ records/$record/runs/ records/$record/edit/ selection/erase/?ids=$record
    selection/erase/?whole_user=user-7
    entities/ entities/?type=session entities/?type=scope entities/?q=user-7 entities/?order=name
    entities/user/?id=user-7 entities/session/?id=chat-1&user_id=user-7
    facts/ facts/?user_id=user-7 facts/?history=true facts/?q=absent facts/review/ facts/verdicts/
    facts/$fact/timeline/ decisions/ decisions/runs/ sources/ sources/imports/
    lab/ lab/?query=marathon&user_id=user-7
    runs/ runs/failing/ runs/?only=empty runs/?q=marathon runs/?user_id=user-7 runs/$run/
    evaluations/ evaluations/cases/ evaluations/$evaluation/ integrations/
    activity/ activity/?status=4xx activity/?route=/api/v1/recall activity/jobs/ activity/audit/
    activity/audit/accounts/ keys/ team/ usage/ usage/?by=key usage/?by=user
    settings/ settings/delete/ settings/memory/ settings/mode/ settings/retention/ settings/quotas/
    settings/webhooks/ settings/export/ automation/
""".split()

_statements: list[str] = []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("only", nargs="*", help="Measure the pages that begin with these.")
    parser.add_argument("--scale", type=int, default=SCALE, help="How many times as large.")
    options = parser.parse_args()
    if options.scale < 2:
        parser.error("--scale must be at least 2.")
    only = tuple(options.only) or ("",)
    small, large = (_process(scale) for scale in (1, options.scale))
    for ready in [small.submit(_fill, 1), large.submit(_fill, options.scale)]:
        ready.result()
    print_heading("Page", f"Ratio (at most {TARGET})", "Small, ms", "Large, ms", "Queries of each")
    pages, missed = [page for page in PAGES if page.startswith(only)], 0
    for page in pages:
        turns = [[s.submit(_visit, page).result() for s in (small, large)] for _ in range(ROUNDS)]
        before, after = (median(turn[side][0] for turn in turns[1:]) for side in (0, 1))
        (_, few), (_, many) = turns[-1]
        met = after / before <= TARGET and many <= few
        missed += not met
        ratio = f"{after / before:.2f}{'' if met else ' **missed**'}"
        print_row(
            f"`{page}`", ratio, f"{1000 * before:.1f}", f"{1000 * after:.1f}", f"{few}, {many}"
        )
    print(f"\n{len(pages) - missed} of {len(pages)} are within the ratio, with no more queries.")
    return int(missed > 0)


def _process(scale: int) -> ProcessPoolExecutor:
    """Folders are kept until the schema or the data changes, or the day: charts end at today."""
    root = Path(__file__).parent.parent
    sources = [*root.glob("quoth/engine/db/migrations/*/[0-9]*"), *root.glob("*/migrations/*.py")]
    sources += [root / "benchmarks/busy_project.py", root / "memory/services/projects/sample.json"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    kept = cache_folder() / "pages" / f"{datetime.now(UTC):%F}-{digest[:12]}"
    kept.mkdir(parents=True, exist_ok=True)
    for outdated in set(kept.parent.iterdir()) - {kept}:
        shutil.rmtree(outdated)
    folder = kept / str(scale)
    if not (folder / "filled").exists():
        shutil.rmtree(folder, ignore_errors=True)
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), partial(_start, folder))


def _start(folder: Path) -> None:
    os.environ["QUOTH_DATA_DIR"] = str(folder)
    startup.prepare()
    if EMBEDDERS[DEFAULT_MODEL].get(wait=True) is None:
        raise RuntimeError(EMBEDDERS[DEFAULT_MODEL].error)


def _fill(scale: int) -> None:
    from . import busy_project

    if not (filled := Path(os.environ["QUOTH_DATA_DIR"]) / "filled").exists():
        busy_project.fill(scale)
        filled.touch()
        print(f"Built \u00d7{scale} in {time.process_time():.0f} s of CPU.", file=sys.stderr)


def _visit(page: str) -> tuple[float, int]:
    """Its CPU time, and how many statements it ran in both databases."""
    from memory.services.usage import buffers

    get = _browser()
    _statements.clear()
    started = time.process_time()
    status = get(page)
    spent = time.process_time() - started
    buffers.clear_all()  # The lab's recalls must not grow the folder that is kept.
    if status != 200:
        raise RuntimeError(f"{page} answered {status}.")
    return spent, len(_statements)


@cache
def _browser() -> Callable[[str], int]:
    from django.db import connection
    from django.test import Client

    from accounts import access
    from accounts.models import User
    from memory.services import evaluations, facts, records, runs

    def counted(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        _statements.append(sql)
        return execute(sql, *rest)

    connection.execute_wrappers.append(counted)
    apsw.connection_hooks.append(_count_statements)
    caller, client = access.caller_for_operator("busy"), Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get())
    ids = {
        "record": records.search(caller, {"user_id": "user-7"}).results[0].id,
        "fact": next(
            one.record_id for one in facts.search(caller, {"limit": 200}).results if one.key
        ),
        "run": runs.search(caller, {"user_id": "user-7"}).results[0].id,
        "evaluation": evaluations.search(caller, {}).results[0].id,
    }

    def get(page: str) -> int:
        headers = {"HX-Request": "true"} if "$record" in page else {}
        return client.get(f"/p/busy/{Template(page).substitute(ids)}", headers=headers).status_code

    return get


def _count_statements(db: apsw.Connection) -> None:
    def count(cursor: apsw.Cursor, sql: str, values: Any) -> bool:
        _statements.append(sql)
        return True

    db.exec_trace = count


if __name__ == "__main__":
    sys.exit(main())
