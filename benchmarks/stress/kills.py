"""`kill -9` under load: half on a plain server, and half on two processes with a Celery worker."""

import json
import os
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from random import Random

from tests.support.server import eventually
from tests.support.workers import RedisServer, Worker

from .promises import Plan, Promise
from .site import Site
from .traffic import Traffic

CLIENTS, PROJECTS, USERS = 8, 8, 200
WRITES_BETWEEN = 10
LEASE_SECONDS = "5"  # How long the job of a killed worker waits.


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder / "plain") as site:
        yield from _survive(site, "One process", plan.kills // 2, [lambda: _crash(site)])
    with (
        RedisServer(plan.folder) as redis,
        Site(
            plan.folder / "spread",
            arguments=("--workers", "2"),
            QUOTH_REDIS_URL=redis.url,
            QUOTH_JOB_LEASE_SECONDS=LEASE_SECONDS,
        ) as site,
    ):
        worker = Worker(site.folder, site.environment | {"QUOTH_URL": site.url})

        def crash_worker() -> None:
            worker.kill()
            worker.start()

        def crash_one_process() -> None:
            os.kill(min(eventually(lambda: site.workers)), signal.SIGKILL)

        try:
            worker.start()
            crashes = [crash_worker, crash_one_process, lambda: _crash(site)]
            yield from _survive(site, "Two and a worker", plan.kills - plan.kills // 2, crashes)
        finally:
            worker.stop()


def _crash(site: Site) -> None:
    site.kill()
    site.start()


def _survive(
    site: Site, setup: str, kills: int, crashes: list[Callable[[], None]]
) -> Iterator[Promise]:
    traffic, chance = Traffic(site, site.add_projects(PROJECTS), USERS), Random()
    traffic.introduce_everyone()
    writes = traffic.seconds["write"]
    with traffic.running(CLIENTS):
        for crash in islice(cycle(crashes), kills):
            wanted = len(writes) + WRITES_BETWEEN
            eventually(lambda wanted=wanted: len(writes) >= wanted)
            time.sleep(chance.uniform(0, 0.5))
            crash()
    for promise in [*traffic.verdicts(), examine(site)]:
        yield replace(promise, name=f"{setup}, {kills} kills. {promise.name}")


def examine(site: Site) -> Promise:
    checks = json.loads(site.run("doctor", "--full", "--json").stdout)["checks"]
    failed = [check for check in checks if check["status"] == "failed"]
    return Promise.none("`quoth doctor --full` finds no fault", failed, len(checks), "checks")
