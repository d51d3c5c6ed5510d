"""What nodes and a replica cost, and what a lost disk loses. All of it runs on loopback."""

import os
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPException
from itertools import count, pairwise
from pathlib import Path
from random import Random
from threading import Event

from tests.support.nodes import Cluster, descendants, succeeded
from tests.support.postgres import Postgres
from tests.support.server import Server, eventually
from tests.support.stores import S3, Replica

from .served import PROJECT, asking, writes, writing
from .server import SETTINGS, Client, serving
from .stores import SMALL, USER, Stores, copy_store
from .timing import Figure, Ratio, Results, in_turns

WRITE_SECONDS = 0.02
CRASHES = 12
ERASURES = 200


def forwarding(stores: Stores) -> Results:
    with (
        _two_nodes(stores, "small") as (owner, other, key),
        serving({PROJECT: stores.path("small")}) as site,
        closing(Client(owner.port, key)) as direct,
        closing(Client(other.port, key)) as forwarded,
        site.client(PROJECT) as alone,
    ):
        clients = (forwarded, direct, alone)
        recalls = in_turns(stores.questions * 3, *(asking(stores, one, SMALL) for one in clients))
        written = writes(stores, *clients)
    yield Ratio.within("A forwarded recall, against a direct one", recalls[0], recalls[1], 1.5)
    for name, (far, near, single) in {"recall": recalls, "write": written}.items():
        ratios = f"{far.median / single.median:.2f}\u00d7, {near.median / single.median:.2f}\u00d7"
        yield Figure(f"A {name} forwarded and on its node, against alone", f"{ratios} of {single}")


def move(stores: Stores) -> Results:
    with _two_nodes(stores, "large") as (owner, other, key), _kept_busy(other, key) as told:
        eventually(lambda: told)
        began = time.monotonic()
        succeeded(owner.run("project", "move", PROJECT, "b"))
        ended = time.monotonic()
        eventually(lambda: max(told.copy().values()) > ended)
    longest = max(after - before for before, after in pairwise(told.values()))
    yield Figure(
        f"Moving {_described(stores, 'large')}",
        f"{ended - began:.1f} s, with at most {longest:.2f} s between two acknowledged writes",
    )


def replica(stores: Stores) -> Results:
    small = {PROJECT: stores.path("small")}
    with _bucket() as bucket, ExitStack() as stack:
        sites = [stack.enter_context(serving(small, **given)) for given in (bucket.settings, {})]
        clients = [stack.enter_context(site.client(PROJECT)) for site in sites]
        eventually(bucket.generations)
        recalls = in_turns(stores.questions * 3, *(asking(stores, one, SMALL) for one in clients))
        written = writes(stores, *clients)
    for name, (kept, bare) in {"recall": recalls, "write": written}.items():
        ratio = f"{kept.median / bare.median:.2f}\u00d7: {kept} and {bare}"
        yield Figure(f"A {name} with a replica, against without", ratio)


def loss(stores: Stores) -> Results:
    """The server and Litestream are killed at once, at a random time, and the folder is deleted."""
    chance, windows = Random(0), []
    with _bucket() as bucket, serving({PROJECT: stores.path("small")}, **bucket.settings) as site:
        server, key = site.server, site.keys[PROJECT]
        for _ in range(CRASHES):
            with _kept_busy(server, key) as told:
                eventually(lambda: told and bucket.latest_has(next(iter(told.copy()))))
                time.sleep(chance.uniform(1, 4))
                for pid in [server.process.pid, *descendants(server.process.pid)]:
                    os.kill(pid, signal.SIGKILL)
                killed = time.monotonic()
            server.process.wait()
            shutil.rmtree(server.data)
            succeeded(server.run("recover"))
            with server.start().client(key) as api:
                exported = api.get("export").raise_for_status().text
            lost = [at for text, at in told.items() if text not in exported]
            windows.append(killed - min(lost, default=killed))
    windows.sort()
    yield Figure(
        f"The age of the oldest write that a lost disk took, in {CRASHES} crashes",
        f"{windows[CRASHES // 2]:.2f} s in the middle, and at most {windows[-1]:.2f} s",
    )


def erasures(stores: Stores) -> Results:
    with _bucket() as bucket, serving({PROJECT: stores.path("large")}, **bucket.settings) as site:
        server, copies = site.server, set(eventually(bucket.generations))
        with server.client(site.keys[PROJECT]) as api:

            def is_complete(receipt: dict[str, str]) -> bool:
                copies.update(bucket.generations())
                return bool(api.get(f"erasures/{receipt['id']}").json()["status"] == "complete")

            for record in api.get(f"records?kind=message&limit={ERASURES}").json()["results"]:
                asked = {"ids": [record["id"]], "reason": "Asked"}
                is_complete(last := api.post("erasures", json=asked).raise_for_status().json())
            began = time.monotonic()
            eventually(lambda: is_complete(last), 600)
            waited = time.monotonic() - began
        server.stop()
        shutil.rmtree(server.data)
        began = time.monotonic()
        succeeded(server.run("recover"))
        recovering = time.monotonic() - began
    yield Figure(
        f"{ERASURES} erasures, one after another, from {_described(stores, 'large')}",
        f"{len(copies) - 1} full copies, and the last was complete after {waited:.0f} s",
    )
    yield Figure("`quoth recover` of that project", f"{recovering:.1f} s")


@contextmanager
def _two_nodes(stores: Stores, store: str) -> Iterator[tuple[Server, Server, str]]:
    """The first has the project, whose key this is."""
    with tempfile.TemporaryDirectory(prefix="quoth-speed-") as folder, Postgres() as postgres:
        cluster = Cluster(Path(folder), postgres, QUOTH_WORKERS="", **SETTINGS)
        owner, other = cluster
        _, key = owner.create_project(PROJECT)
        ((project,),) = cluster.ask("SELECT id FROM accounts_project")
        (projects := owner.data / "projects").mkdir(exist_ok=True)
        copy_store(stores.path(store), projects / f"{project}.db")
        with cluster:
            with closing(Client(owner.port, key)) as client:
                client.settle()
            yield owner, other, key


@contextmanager
def _bucket() -> Iterator[Replica]:
    with tempfile.TemporaryDirectory(prefix="quoth-speed-") as folder, S3(Path(folder)) as s3:
        yield s3.new_replica("speed")


@contextmanager
def _kept_busy(server: Server, key: str) -> Iterator[dict[str, float]]:
    """Gives when each text was acknowledged."""
    told: dict[str, float] = {}
    stopping, names = Event(), count(time.time_ns())

    def write() -> None:
        with closing(Client(server.port, key)) as client:
            while not stopping.wait(WRITE_SECONDS):
                with suppress(RuntimeError, OSError, HTTPException):
                    writing(client)(text := f"{USER} wrote note {next(names)}")
                    told[text] = time.monotonic()

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            yield told
        finally:
            stopping.set()
            writer.result()


def _described(stores: Stores, name: str) -> str:
    return f"{stores.sizes[name]:,} messages ({stores.path(name).stat().st_size / 1e6:.0f} MB)"
