import argparse
import signal
import sys
import tempfile
import time
from dataclasses import fields
from importlib import import_module
from pathlib import Path

from ..speed.timing import MACHINE
from ..tables import print_heading, print_row
from .promises import Plan

SCENARIOS = ("load", "overload", "neighbours", "latency", "kills", "damage", "oversize", "fuzzing")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stress")
    parser.add_argument("scenarios", nargs="*", help=f"any of {', '.join(SCENARIOS)}, or all")
    for option in fields(Plan)[1:]:
        flag = f"--{option.name.replace('_', '-')}"
        parser.add_argument(flag, type=int, default=option.default, help="default: %(default)s")
    options = vars(parser.parse_args())
    chosen = options.pop("scenarios") or SCENARIOS
    if unknown := set(chosen) - set(SCENARIOS):
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")
    least = {"rate": 0, "seconds": 5}
    for name, value in options.items():
        if value < least.get(name, 1):
            parser.error(f"--{name.replace('_', '-')} must be at least {least.get(name, 1)}")
    if sys.platform != "linux":
        parser.error("it watches processes through /proc, and so needs Linux")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that its servers are stopped.
    print_heading("Scenario", "Promise", "Result", "Kept")
    kept = [run(name, options) for name in chosen]
    print(f"\nRun on {MACHINE}. The clients share the server's cores.")
    return 0 if all(kept) else 1


def run(name: str, options: dict[str, int]) -> bool:
    started, kept = time.monotonic(), True
    with tempfile.TemporaryDirectory(prefix="quoth-stress-") as folder:
        for promise in import_module(f".{name}", __package__).run(Plan(Path(folder), **options)):
            print_row(name, promise.name, promise.result, "yes" if promise.kept else "NO")
            kept &= promise.kept
        for log in () if kept else Path(folder).rglob("*.log"):
            errors = [
                line[:300] for line in log.read_text().splitlines() if "error" in line.lower()
            ]
            print(*errors[:10], sep="\n", file=sys.stderr)
    print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return kept


if __name__ == "__main__":
    sys.exit(main())
