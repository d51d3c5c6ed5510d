from collections.abc import Callable

CHORES: dict[Callable[[], object], float] = {}
