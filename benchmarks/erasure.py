"""What erasing one user costs in a large project, and what other users feel of it.

    python -m benchmarks.erasure locomo10.json

The store is the speed benchmark's, which is built once and kept outside the repository. A copy of
it is dealt out among users, a few turns at a time, so that each user's rows lie all over the file.
"""

import argparse
import multiprocessing
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import cycle
from multiprocessing.connection import Connection
from pathlib import Path

import apsw
import numpy as np

from quoth.engine.memory import Memory

from .speed.stores import USER, Stores
from .speed.timing import Times
from .tables import print_heading, print_row

SMALL_USERS, SMALL_USER = 5, 100
TURNS = 20
BYSTANDER = "bram"
QUIET_SECONDS = 3
PAUSE_SECONDS = 0.02


def deal(source: Path, copy: Path, shares: dict[str, int]) -> Path:
    """The small users hold the same messages in every store. Whatever is left stays `USER`'s."""
    shutil.copyfile(source, copy)
    with closing(apsw.Connection(str(copy))) as db, db:
        last = db.execute("SELECT max(pk) FROM records").get
        first = SMALL_USERS * SMALL_USER
        owned = {f"small-{n}": range(n + 1, first + 1, SMALL_USERS) for n in range(SMALL_USERS)}
        for user, pks in owned.items():
            _give(db, user, pks)
        starts = iter(np.random.default_rng(0).permutation(range(first + 1, last - TURNS, TURNS)))
        for user, size in shares.items():
            runs = [int(next(starts)) for _ in range(size // TURNS)]
            _give(db, user, [start + turn for start in runs for turn in range(TURNS)])
    return copy


def _give(db: apsw.Connection, user: str, pks: Sequence[int]) -> None:
    audience = db.execute("INSERT INTO users (user_id) VALUES (?) RETURNING pk", (user,)).get
    sql = "UPDATE records SET user_id = ?, audience = ? WHERE pk = ?"
    db.executemany(sql, [(user, audience, pk) for pk in pks])


def opened(path: Path) -> Memory:
    """As a server opens it. With no model, its time cannot hide a wait for the file."""
    return Memory(path, embedding_model="none", on_jobs=lambda: None)


def seconds(call: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - started


def erase_fully(memory: Memory, user: str) -> None:
    receipt = memory.erase(user_id=user, reason="Benchmark")
    assert receipt.id
    while memory.erasure(receipt.id).status != "complete":
        memory.run_jobs()


def stand_by(path: Path, questions: list[str], parent: Connection) -> None:
    """Write and recall until told to stop, then send the times."""
    writes, recalls = [], []
    with opened(path) as memory:
        memory.recall(questions[0], user_id=BYSTANDER)
        parent.send("ready")
        for question in cycle(questions):
            writes.append(seconds(memory.remember, question, user_id=BYSTANDER))
            recalls.append(seconds(memory.recall, question, user_id=BYSTANDER))
            if parent.poll(PAUSE_SECONDS):
                break
    parent.send((writes, recalls))


@contextmanager
def bystander(path: Path, questions: list[str]) -> Iterator[dict[str, Times]]:
    """Another user at work in another process. Their times are there when the block has ended."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=stand_by, args=(path, questions, theirs), daemon=True)
    process.start()
    theirs.close()
    ours.recv()
    times: dict[str, Times] = {}
    yield times
    ours.send("stop")
    times["write"], times["recall"] = map(Times, ours.recv())
    process.join()


def report_cost(small: Memory, large: Memory, sizes: list[int]) -> None:
    users = [f"small-{n}" for n in range(SMALL_USERS)]
    pairs = [[seconds(erase_fully, memory, user) for memory in (small, large)] for user in users]
    in_small, in_large = np.median(pairs, axis=0)
    rows = [(SMALL_USER, "small", in_small), (SMALL_USER, "large", in_large)]
    rows += [(size, "large", seconds(erase_fully, large, f"user-{size}")) for size in sizes]
    print_heading("User's records", "Project", "Seconds", "Time per record, against the first row")
    for size, project, taken in rows:
        ratio = (taken / size) / (in_small / SMALL_USER)
        print_row(f"{size:,}", project, f"{taken:.2f}", f"{ratio:.2f}\u00d7")


def report_waits(large: Memory, path: Path, questions: list[str]) -> None:
    with bystander(path, questions) as quiet:
        time.sleep(QUIET_SECONDS)
    with bystander(path, questions) as busy:
        receipt = large.erase(user_id=USER, reason="Benchmark")
    print(f"\nWhile a user with {receipt.erased:,} records is erased, until the call returns:")
    print_heading("Another user's", "Quiet", "Meanwhile", "Median against quiet", "Slowest")
    for name, times in busy.items():
        ratio, slowest = times.median / quiet[name].median, 1000 * max(times.seconds)
        print_row(name, quiet[name], times, f"{ratio:.2f}\u00d7", f"{slowest:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the erasure of users from a large project.")
    parser.add_argument("locomo", help="the LoCoMo file")
    parser.add_argument("--scale", type=float, default=1.0, help="of the 100,000 records")
    arguments = parser.parse_args()
    stores = Stores(arguments.locomo, arguments.scale)
    if not stores.path("large").exists():
        stores.build("large")
    total, folder = stores.sizes["large"], Path(stores.scratch.name)
    sizes = [total // share // TURNS * TURNS for share in (100, 10)]
    shares = {BYSTANDER: 600} | {f"user-{size}": size for size in sizes}
    few = deal(stores.path("small"), folder / "few.db", {})
    many = deal(stores.path("large"), folder / "many.db", shares)
    print(f"The small project holds {stores.sizes['small']:,} records, the large one {total:,}.")
    with opened(few) as small, opened(many) as large:
        report_cost(small, large, sizes)
        report_waits(large, many, stores.questions)


if __name__ == "__main__":
    main()
