"""Wording that commands and their reports share. They may not import the engine's `counted`."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
