"""Steady load from many clients, over many projects and users."""

import time
from collections.abc import Iterator, Sequence
from statistics import median

from ..speed.timing import Times
from .promises import Plan, Promise
from .site import Site
from .traffic import Traffic

LEVEL = 1.15
CACHE_MB = "64"  # A cache grows until it is full. This one is full early, so a leak stands out.


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder, QUOTH_INDEX_CACHE_MB=CACHE_MB) as site:
        traffic = Traffic(site, site.add_projects(plan.projects), plan.users)
        traffic.introduce_everyone()
        site.finish_jobs(traffic.projects)
        memory, files = [], []
        with traffic.running(plan.clients):
            deadline = time.monotonic() + plan.seconds
            while time.monotonic() < deadline:
                time.sleep(0.5)
                memory.append(site.megabytes())
                files.append(site.open_files())
        stopped = time.monotonic()
        site.finish_jobs(traffic.projects)
        caught_up = time.monotonic() - stopped
        yield _served(plan, traffic)
        yield from traffic.verdicts()
        result = f"done {caught_up:.0f} s after the load"
        yield Promise("Jobs keep up, to within a minute", result, caught_up <= 60)
        yield level("Memory", memory, "MB")
        yield level("Open files", files, "files")


def level(what: str, samples: Sequence[float], unit: str) -> Promise:
    fifth = len(samples) // 5
    middle, last = median(samples[2 * fifth : 3 * fifth]), median(samples[-fifth:])
    name = f"{what} in the last fifth of the run: at most {{}} the middle fifth"
    return Promise.within(name, last, middle, LEVEL, unit)


def _served(plan: Plan, traffic: Traffic) -> Promise:
    name = (
        f"{plan.clients} clients, {plan.projects} projects, {plan.users:,} users, "
        f"{plan.seconds} s: every request is answered"
    )
    dropped = Promise.none(name, traffic.broken_connections, traffic.answered, "dropped")
    times = ", ".join(f"{kind} {Times(taken)}" for kind, taken in traffic.seconds.items())
    rate = f"{traffic.answered / plan.seconds:.0f} a second"
    return Promise(
        name, f"{len(traffic.broken_connections)} dropped; {rate}; {times}", dropped.kept
    )
