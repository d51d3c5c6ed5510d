"""Far more writes at once than a server can take."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from random import Random

from quoth.server.http.admission import WAIT_SECONDS

from . import talk
from .promises import Plan, Promise
from .site import Project, Site

CLIENTS, TRIES, RECORDS = 400, 3, 20
LONGEST_SECONDS = WAIT_SECONDS + 5


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    retry_after: str
    seconds: float


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder) as site, ThreadPoolExecutor(CLIENTS) as pool:
        (project,) = site.add_projects(1)
        each = pool.map(lambda seed: list(_insist(site, project, seed)), range(CLIENTS))
        replies = [reply for some in each for reply in some]
        with site.client(project.key) as api:
            stored = api.get("status").raise_for_status().json()["records"]
    yield from verdicts(replies, stored)


def verdicts(replies: list[Reply], stored: int) -> Iterator[Promise]:
    refused = [reply for reply in replies if reply.status != 201]
    bad = [r for r in refused if r.status not in (429, 503) or not r.retry_after.isdigit()]
    name = f"{CLIENTS} writers at once: no refusal but 429 or 503 with `Retry-After`"
    yield Promise.none(name, bad, len(refused), "refusals")
    longest = max(reply.seconds for reply in replies)
    name = f"No request waits over {LONGEST_SECONDS} s"
    yield Promise(name, f"{longest:.1f} s at most", longest <= LONGEST_SECONDS)
    accepted = RECORDS * (len(replies) - len(refused))
    name = "What was accepted is stored, and nothing else"
    yield Promise(name, f"{stored:,} of {accepted:,} records", 0 < stored == accepted)


def _insist(site: Site, project: Project, seed: int) -> Iterator[Reply]:
    chance = Random(seed)
    body = json.dumps({"records": [{"text": talk.message(chance)} for _ in range(RECORDS)]})
    for _ in range(TRIES):
        started = time.monotonic()
        with closing(HTTPConnection(site.url.removeprefix("http://"), timeout=60)) as connection:
            connection.request("POST", "/api/v1/records", body, project.headers)
            reply = connection.getresponse()
            reply.read()
        yield Reply(reply.status, reply.getheader("Retry-After", ""), time.monotonic() - started)
