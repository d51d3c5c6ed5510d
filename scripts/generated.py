"""What the scripts that write a checked-in file have in common."""

import sys
from pathlib import Path


def write_or_check(target: Path, text: str, source: str) -> None:
    """With `--check` it writes nothing, and fails if the file is stale."""
    if "--check" not in sys.argv:
        target.write_text(text)
    elif target.read_text() != text:
        sys.exit(f"{target.name} is behind {source}. Run `make format`.")
