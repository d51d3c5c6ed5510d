"""How many processes a server starts when it is not told."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import loky

from quoth import environment as env

MOST_PROCESSES = 4
MOST_ON_POSTGRES = 3  # Their connections then fit in PostgreSQL's default of 100.
BYTES_EACH = 512 * 1024**2

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_LIMITS = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # In version 2, and in version 1.


def default_processes() -> int:
    """One for each core that it may use, by its affinity and a container's limit."""
    if sys.platform == "win32":
        return 1
    most = MOST_ON_POSTGRES if env.text("QUOTH_DATABASE_URL") else MOST_PROCESSES
    return max(1, min(int(loky.cpu_count()), memory_bytes() // BYTES_EACH, most))


def memory_bytes() -> int:
    """The machine's, or the lowest limit on a control group that this process is in."""
    limits = []
    if sys.platform != "win32":
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _limit_files():
        with suppress(OSError, ValueError):  # There is none, or it says "max".
            limits.append(int(path.read_text()))
    return min(limits)


def _limit_files() -> list[Path]:
    lines = OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []
    groups = {kind: Path(group.lstrip("/")) for _, kind, group in (x.split(":", 2) for x in lines)}
    return [
        CGROUPS / kind / folder / _LIMITS[kind]
        for kind in groups.keys() & _LIMITS.keys()
        for folder in (groups[kind], *groups[kind].parents)
    ]
