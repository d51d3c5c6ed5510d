"""Steady load from many clients, over many projects and users, on the default processes."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..speed.timing import Times
from .promises import Plan, Promise
from .site import Site
from .traffic import Traffic

LEVEL = 1.15
SAMPLES = 100
CACHE_MB = "64"  # A cache grows until it is full. This one is full early, so a leak stands out.


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder, QUOTH_INDEX_CACHE_MB=CACHE_MB, QUOTH_WORKERS="") as site:
        traffic = Traffic(site, site.add_projects(plan.projects), plan.users)
        traffic.introduce_everyone()
        site.finish_jobs(traffic.projects)
        memory, files = [], []
        with traffic.running(plan.clients, plan.rate):
            deadline = time.monotonic() + plan.seconds
            while time.monotonic() < deadline:
                time.sleep(plan.seconds / SAMPLES)
                memory.append(site.all_megabytes())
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
    fifths = [float(np.median(part)) for part in np.array_split(samples, 5)]
    name = f"{what} in the last fifth of the run: at most {{}} the middle fifth"
    found = Promise.within(name, fifths[4], fifths[2], LEVEL, unit)
    course = ", ".join(f"{fifth:,.0f}" for fifth in fifths)
    return replace(found, result=f"{found.result}; by fifths {course}")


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
