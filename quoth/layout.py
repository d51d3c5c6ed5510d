"""Where the apps are: beside `quoth` in a checkout, and under `quoth/apps` in a wheel."""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

APPS = _PACKAGE / "apps" if (_PACKAGE / "apps").is_dir() else _PACKAGE.parent


def expose_apps() -> None:
    """Make `accounts`, `dashboard` and `memory` importable, ahead of a user's modules so named."""
    if sys.path[:1] != [str(APPS)]:
        sys.path.insert(0, str(APPS))
