"""Keep glibc's allocator from holding on to memory that has been freed.

It gives threads up to eight heaps a core, and by itself returns only a heap's free end.
"""

import ctypes
import platform

TRIM_SECONDS = 10
MOST_ARENAS = 2
_M_ARENA_MAX = -8

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_arenas() -> None:
    """Call it before threads start."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, MOST_ARENAS)


def trim() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
