"""Where the agent is working. Editors start a user's servers in the home folder, so ask them."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.request import url2pathname

from mcp import types

from .. import workspace


def at_start() -> Path:
    """Cursor names a window's folders in a variable, with commas between them."""
    named = os.environ.get("WORKSPACE_FOLDER_PATHS", "")
    paths = [named, *named.replace(os.pathsep, ",").split(",")]  # A name may have a comma too.
    return _best((os.path.expanduser(path.strip()) for path in paths), Path.cwd())  # noqa: PTH111


def among(roots: types.ListRootsResult, otherwise: Path) -> Path:
    return _best((url2pathname(root.uri.path or "") for root in roots.roots), otherwise)


def is_checkout(folder: Path) -> bool:
    """A repository of dotfiles in the home folder is none."""
    return workspace.of_file(str(folder)) is not None


def _best(paths: Iterable[str], current: Path) -> Path:
    """The current one if it lies in any, else the first checkout, else the first. Never home."""
    found = [Path(path).resolve() for path in paths if os.path.isabs(path) and os.path.isdir(path)]  # noqa: PTH112, PTH117
    found = [folder for folder in found if workspace.find(str(folder))[1] != "home"]
    if not found or any(map(current.is_relative_to, found)):
        return current
    return next(filter(is_checkout, found), found[0])
