"""Runs in any version's environment. Each line in is a call of `Memory`, and each out its time."""

import json
import sys
import time

from quoth import Memory

if __name__ == "__main__":
    with Memory(sys.argv[1]) as memory:
        for line in sys.stdin:
            method, given, options = json.loads(line)
            started = time.perf_counter()
            getattr(memory, method)(given, **options)
            print(time.perf_counter() - started, flush=True)
