"""What Linux says of a process's memory. psutil does not give its peak."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

Figure = Literal["VmRSS", "VmHWM", "VmData"]
"""What is resident, the most that has been, and the size of its heap."""


def memory_of(pid: int, figure: Figure = "VmRSS") -> int:
    """In bytes. 0 if the process has ended, or this is not Linux."""
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        return 1024 * int(re.findall(rf"{figure}:\s+(\d+) kB", status)[0])
    return 0


def share_of(pid: int) -> int:
    """Its resident bytes, with a shared page divided between the processes that have it."""
    with suppress(OSError, IndexError):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return 1024 * int(re.findall(r"Pss:\s+(\d+) kB", rollup)[0])
    return 0


def children_of(pid: int) -> list[int]:
    """Whichever of its threads started them."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]
