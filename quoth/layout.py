"""Where the apps are: beside `quoth` in a checkout, and under `quoth/apps` in a wheel."""

import importlib.util
import sys
import threading
from pathlib import Path
from types import ModuleType

_PACKAGE = Path(__file__).resolve().parent
_loading = threading.RLock()

APPS = _PACKAGE / "apps" if (_PACKAGE / "apps").is_dir() else _PACKAGE.parent


def expose_apps() -> None:
    """Make `accounts`, `dashboard` and `memory` importable, ahead of a user's modules so named."""
    if sys.path[:1] != [str(APPS)]:
        sys.path.insert(0, str(APPS))


def load_engine() -> ModuleType:
    return load("engine")


def load(package: str) -> ModuleType:
    """A plain package of `memory`, without taking that name from the program that embeds Quoth."""
    folder, own = APPS / "memory" / package, f"quoth.{package}"
    with _loading:
        for name in (own, f"memory.{package}"):  # A server has it under the second name.
            module = sys.modules.get(name)
            if module and Path(module.__file__ or "").resolve().parent == folder:
                return module
        spec = importlib.util.spec_from_file_location(own, folder / "__init__.py")
        assert spec is not None and spec.loader is not None  # noqa: PT018
        module = sys.modules[own] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[own]
            raise
        return module
