"""How fast Quoth is, as ratios whose two sides are timed in turns within one run.

python -m benchmarks.speed prepare locomo10.json   # Builds the large stores, once.
python -m benchmarks.speed run locomo10.json [ROW ...] [--against COMMIT]
"""

import argparse
import os
import sys

# Every side gets one thread. NumPy reads this on import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from ..tables import print_table
from .rows import NODE_ROWS, ROWS
from .stores import Stores
from .timing import MACHINE, Figure, Ratio
from .versions import RELEASED, Version

NOTE = (
    "Times are warm medians with the query's embedding included, unless a row says otherwise. "
    "Stores of over 600 messages repeat the conversations under new sessions and dates, and their "
    "vectors are synthetic: copies of the originals'. HTTP clients share the server's cores."
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("step", choices=["prepare", "run"])
    parser.add_argument("locomo", help="the LoCoMo file, for messages and questions")
    usual, others = ", ".join(ROWS), ", ".join(NODE_ROWS)
    parser.add_argument("rows", nargs="*", help=f"by default {usual}; or any of {others}")
    parser.add_argument("--scale", type=float, default=1, help="shrink the stores, for a trial")
    parser.add_argument("--against", default=RELEASED, help="the commit to run beside today's")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(known := ROWS | NODE_ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    rows = {name: known[name] for name in options.rows or ROWS}
    stores = Stores(options.locomo, options.scale)
    needed = dict.fromkeys(store for row in rows.values() for store in row.stores)
    missing = [store for store in needed if not stores.path(store).exists()]
    if options.step == "prepare":
        for store in missing:
            print(f"Building {stores.path(store)}", file=sys.stderr)
            stores.build(store)
        return
    if missing:
        parser.error(f"run `prepare` first: missing or out of date are {', '.join(missing)}")
    results: list[Ratio | Figure] = []
    for name, row in rows.items():
        print(f"Measuring {name}", file=sys.stderr)
        earlier = [Version.at(options.against)] if row.compares else []
        for result in row.measure(stores, *earlier):
            print(" ", *result.cells, sep="  ", file=sys.stderr)
            results.append(result)
    report(results)


def report(results: list[Ratio | Figure]) -> None:
    ratios = [result.cells for result in results if isinstance(result, Ratio)]
    print_table(["Speed", "Target", "Result", "Met", "Measured", "Against"], ratios)
    if figures := [result.cells for result in results if isinstance(result, Figure)]:
        print_table(["Also", "Result"], figures)
    print(f"\n{NOTE} Run on {MACHINE}.")


if __name__ == "__main__":
    main()
